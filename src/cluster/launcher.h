/* What the environment says of how this process was started. Read before MPI is. */
#ifndef BWS_CLUSTER_LAUNCHER_H
#define BWS_CLUSTER_LAUNCHER_H

#include "build_config.h"
#include "core/text.h"

typedef struct {
    bool launched;   /* by srun or mpirun */
    bool has_mpi;    /* and with a process manager that MPI can talk to */
    int rank, tasks; /* as the launcher counts them: 0 and 1 when alone */
} bws_launcher;

/* Also corrects SLURMD_NODENAME where the launcher copied it from another node. */
bws_launcher bws_detect_launcher(void);

/* BWSURVEY_HOST, else SLURMD_NODENAME, else the short host name. */
bws_phrase bws_host_name(void);

#define BWS_WRONG_MPI_FORMAT                                                                       \
    "%d tasks were started that MPI cannot join into one job. Use srun --mpi=" BWS_SRUN_MPI        \
    " ('srun --mpi=list' shows the choices), the mpirun of the MPI that bwsurvey was built with, " \
    "or --no-mpi for one file a host"

#endif
