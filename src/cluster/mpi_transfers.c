#include "cluster/mpi_transfers.h"

#include <limits.h>
#include <stdio.h>

#include "util/clock.h"
#include "util/signals.h"

bool bws_transfer_is_over(bws_mpi_transfer *item)
{
    int done = 0;
    if (item->request == MPI_REQUEST_NULL || item->has_failed)
        return true;
    item->has_failed = MPI_Test(&item->request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    return done || item->has_failed;
}

static void report_probe_error(int error, bool is_fatal)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int rank, length;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Error_string(error, text, &length);
    if (is_fatal && rank > 0) /* so that only the root speaks if every rank has this error */
        bws_sleep_ns(3 * BWS_SECOND);
    if (!bws_stop_signal())
        fprintf(stderr, "bwsurvey: MPI_Improbe failed on rank %d: %s%s\n", rank, text,
                is_fatal ? ". Choose another MPI transport, or survey with --no-mpi" : "");
    if (is_fatal) {
        bws_sleep_ns(BWS_SECOND); /* the launcher may drop words that it has not yet passed on */
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

bool bws_probe_message(int source, int tag, MPI_Message *handle, MPI_Status *status)
{
    static bool has_worked, has_failed;
    int found = 0, error = MPI_SUCCESS;
    /* Twice, since the first call may only make the progress that lets the second see it. */
    for (int tries = 0; tries < 2 && !found && error == MPI_SUCCESS; tries++)
        error = MPI_Improbe(source, tag, MPI_COMM_WORLD, &found, handle, status);
    if (error != MPI_SUCCESS && !has_failed)
        report_probe_error(error, !has_worked);
    has_worked |= error == MPI_SUCCESS;
    has_failed |= error != MPI_SUCCESS;
    return error == MPI_SUCCESS && found;
}

void bws_start_send(bws_mpi_transfers *sends, int to, int tag, char *data, size_t bytes)
{
    bws_mpi_transfer item = {MPI_REQUEST_NULL, to, bytes, data};
    /* The largest message is a schedule or one device's samples, far below what an int counts. */
    item.has_failed = bytes > INT_MAX || MPI_Isend(data, (int)bytes, MPI_BYTE, to, tag,
                                                   MPI_COMM_WORLD, &item.request) != MPI_SUCCESS;
    BWS_PUSH(sends->all, item);
}

void bws_reap_sends(bws_mpi_transfers *sends)
{
    for (int unfinished = 0; unfinished < 2 && sends->all.count;) {
        bws_mpi_transfer *item = &sends->all.at[sends->next_to_test % sends->all.count];
        if (bws_transfer_is_over(item)) {
            free(item->data);
            *item = sends->all.at[--sends->all.count];
        } else {
            sends->next_to_test++;
            unfinished++;
        }
    }
}

void bws_transfers_free(bws_mpi_transfers *transfers)
{
    BWS_EACH (item, transfers->all)
        free(item->data);
    free(transfers->all.at);
}
