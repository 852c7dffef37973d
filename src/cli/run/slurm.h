#ifndef KILN_CLI_RUN_SLURM_H
#define KILN_CLI_RUN_SLURM_H

#include <stdbool.h>

/* Has Slurm put the job that we run in back in its queue. False outside Slurm, and, with a
 * message, if the job was cancelled or Slurm refuses. Slurm then sends us SIGTERM, which the
 * caller must have blocked. */
bool slurm_requeue(void);

#endif
