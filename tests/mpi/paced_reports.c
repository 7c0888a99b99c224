/* Under a launcher: ranks report far more than their window to a root that does not listen yet.
 *   paced-reports WINDOW
 * It prints what the root saw, or ends the job at the first thing that is wrong. */
#include <stdio.h>

#include "cluster/mpi_reports.h"
#include "util/clock.h"

enum { MESSAGES = 40, SENT_TAG = 1000 };

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "not true: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static size_t fragments_sent;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm world,
              MPI_Request *request)
{
    fragments_sent += tag == BWS_FRAGMENT_TAG;
    return PMPI_Isend(data, count, type, to, tag, world, request);
}

/* Around each multiple of a fragment, and one of many windows. */
static size_t size_of(int message)
{
    return message == 7 ? 200000 : (size_t)(message / 3 + 1) * BWS_FRAGMENT_BYTES + message % 3 - 1;
}

static char byte_at(int rank, int message, size_t index)
{
    return (char)(index % 251 + (size_t)(7 * rank + message));
}

static void report(int rank, size_t window, bws_mpi_transfers *sends)
{
    bws_report_sender sender = {window};
    for (int message = 0; message < MESSAGES; message++) {
        char *data = bws_alloc(size_of(message), 1);
        for (size_t i = 0; i < size_of(message); i++)
            data[i] = byte_at(rank, message, i);
        bws_queue_report(&sender, data, size_of(message));
        bws_send_reports(&sender, sends);
        free(data);
    }
    require(fragments_sent == window, "a host sends one window, and then waits");
    MPI_Send(NULL, 0, MPI_BYTE, 0, SENT_TAG, MPI_COMM_WORLD);
    while (bws_send_reports(&sender, sends))
        bws_sleep_ns(50 * BWS_MICROSECOND);
    bws_report_sender_free(&sender);
}

static void receive(bws_report_receiver *receiver, int ranks, bws_mpi_transfers *sends)
{
    /* Each comes after the fragments that its rank has sent. */
    for (int rank = 1; rank < ranks; rank++)
        MPI_Recv(NULL, 0, MPI_BYTE, rank, SENT_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int *counts = bws_alloc((size_t)ranks, sizeof *counts), total = 0;
    while (total < (ranks - 1) * MESSAGES) {
        bws_mpi_transfer whole;
        if (!bws_take_report(receiver, sends, &whole)) {
            bws_sleep_ns(50 * BWS_MICROSECOND);
            continue;
        }
        int message = counts[whole.peer]++;
        require(whole.bytes == size_of(message), "a message has its size");
        for (size_t i = 0; i < whole.bytes; i++)
            require(whole.data[i] == byte_at(whole.peer, message, i), "a message has its bytes");
        free(whole.data);
        total++;
    }
    printf("%d messages, whole and in order\n", total);
    free(counts);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t window = argc > 1 ? strtoul(argv[1], NULL, 10) : bws_report_window(ranks);
    bws_report_receiver *receiver = rank ? NULL : bws_report_receiver_create(ranks, window);
    MPI_Barrier(MPI_COMM_WORLD);
    bws_mpi_transfers sends = {0};
    if (rank)
        report(rank, window, &sends);
    else
        receive(receiver, ranks, &sends);
    while (sends.all.count)
        bws_reap_sends(&sends);
    bws_transfers_free(&sends);
    bws_report_receiver_destroy(receiver);
    MPI_Finalize();
    return 0;
}
