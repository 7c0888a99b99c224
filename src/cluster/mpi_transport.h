/* Messages between ranks, over MPI. */
#ifndef BWS_CLUSTER_MPI_TRANSPORT_H
#define BWS_CLUSTER_MPI_TRANSPORT_H

#include "cluster/ports.h"

/* Without `use_mpi`, MPI is never started and the job has one rank. If MPI has not started
 * within the timeout, the process ends with exit code 3, after printing `last_words`. */
bws_transport bws_mpi_open(bool use_mpi, int64_t timeout_ns, const char *last_words);

/* Unless `everyone_answers`, MPI_Finalize would hang, so this aborts the job and does not return.
 */
void bws_mpi_close(bws_transport *transport, bool everyone_answers, int exit_code);

bws_phrase bws_mpi_library(void);

/* If Open MPI's settings turn off both UCX and libfabric, a sentence that says so; otherwise "". */
bws_phrase bws_mpi_why_no_rdma(void);

#endif
