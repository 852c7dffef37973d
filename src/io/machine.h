/* What the processor and the process have to offer. */
#ifndef KILN_IO_MACHINE_H
#define KILN_IO_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int64_t machine_memory(void);

/* How many descriptors the process may have open. */
int64_t machine_descriptor_limit(void);
/* Judging by one just opened, which is always the lowest that was free. */
bool machine_descriptors_are_scarce(int fd);

/* Drops memory from the processor's caches, where it has a fast way to. */
bool machine_can_evict(void);
void machine_evict(char *data, size_t bytes);

#endif
