/* What the environment says of how this process was started. Read before MPI is. */
#ifndef BWS_CLUSTER_LAUNCHER_H
#define BWS_CLUSTER_LAUNCHER_H

#include "core/text.h"

typedef struct {
    bool launched;   /* by srun or mpirun */
    bool has_mpi;    /* and with a process manager that MPI can talk to */
    int rank, tasks; /* as the launcher counts them: 0 and 1 when alone */
} bws_launcher;

bws_launcher bws_detect_launcher(void);

/* BWSURVEY_HOST, else SLURMD_NODENAME, else the short host name. */
bws_phrase bws_host_name(void);

#define BWS_WRONG_MPI_FORMAT                                                                       \
    "srun started %d tasks that MPI cannot join into one job. Use srun --mpi=pmix ('srun "         \
    "--mpi=list' shows the choices), or --no-mpi for one file a host"

#endif
