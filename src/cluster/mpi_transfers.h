/* Messages on their way through MPI, with the memory that they hold until then. */
#ifndef BWS_CLUSTER_MPI_TRANSFERS_H
#define BWS_CLUSTER_MPI_TRANSFERS_H

#include <mpi.h>

#include "cluster/ports.h"

/* The MPI tag of a bws_channel is its number, and these two follow. */
enum { BWS_FRAGMENT_TAG = BWS_CHANNELS, BWS_CREDIT_TAG };

typedef struct {
    MPI_Request request;
    int peer;
    size_t bytes;
    char *data;
    bool has_failed;
} bws_mpi_transfer;

typedef struct {
    BWS_LIST(bws_mpi_transfer) all;
    size_t next_to_test;
} bws_mpi_transfers;

bool bws_transfer_is_over(bws_mpi_transfer *item);

/* MPI_Improbe, which returns whether it found a message. An error is printed once. If the call has
 * never worked in this process, no message can ever arrive, so the job is aborted. */
bool bws_probe_message(int source, int tag, MPI_Message *handle, MPI_Status *status);

/* `data` is freed when the send has ended. */
void bws_start_send(bws_mpi_transfers *sends, int to, int tag, char *data, size_t bytes);
/* Frees the sends that have ended. It stops after two that have not, so that sends to frozen ranks
 * do not slow every call. */
void bws_reap_sends(bws_mpi_transfers *sends);

void bws_transfers_free(bws_mpi_transfers *transfers);

#endif
