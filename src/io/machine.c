#include "io/machine.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/number.h"

int64_t machine_memory(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

int64_t machine_descriptor_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int64_t)MIN(limit.rlim_cur, (rlim_t)INT32_MAX);
}

/* A low number may be one of a few holes in a full table. */
bool machine_descriptors_are_scarce(int fd)
{
    int half = (int)(machine_descriptor_limit() / 2);
    return fd >= half || fcntl(half, F_GETFD) >= 0;
}

#ifdef __x86_64__
bool machine_can_evict(void)
{
    unsigned a, b, c, d;
    __cpuid_count(7, 0, a, b, c, d);
    return (b & bit_CLFLUSHOPT) && __get_cpuid_max(0, NULL) >= 7;
}

__attribute__((target("clflushopt"))) void machine_evict(char *data, size_t bytes)
{
    const size_t cache_line = 64;
    for (size_t at = 0; at < bytes; at += cache_line)
        __builtin_ia32_clflushopt(data + at);
}
#else
bool machine_can_evict(void)
{
    return false;
}

void machine_evict(char *data, size_t bytes)
{
    (void)data, (void)bytes;
}
#endif
