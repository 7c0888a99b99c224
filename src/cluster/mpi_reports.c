#include "cluster/mpi_reports.h"

#include <string.h>

#define MIN_WINDOW 2
#define MAX_WINDOW 64
#define FRAGMENTS_PER_JOB 4096 /* shared among the hosts' windows */
/* The same few at any size of job. Open MPI hangs once libfabric's receive queue is full, and each
 * posted receive slows the matching of the messages that the root times. */
#define POSTED_RECEIVES 8

size_t bws_report_window(int ranks)
{
    return (size_t)BWS_MAX(BWS_MIN(FRAGMENTS_PER_JOB / ranks, MAX_WINDOW), MIN_WINDOW) / 2 * 2;
}

/* The last fragment of a message is never full, so it may be empty. */
void bws_queue_report(bws_report_sender *sender, const char *data, size_t bytes)
{
    for (size_t done = 0; done <= bytes; done += BWS_FRAGMENT_BYTES) {
        size_t part = BWS_MIN(bytes - done, BWS_FRAGMENT_BYTES);
        BWS_PUSH(sender->waiting,
                 (bws_mpi_transfer){.bytes = part, .data = bws_duplicate(data + done, part)});
    }
}

bool bws_is_last_waiting(const bws_report_sender *sender, const char *data, size_t bytes)
{
    if (sender->next == sender->waiting.count)
        return false;
    const bws_mpi_transfer *last = &sender->waiting.at[sender->waiting.count - 1];
    return last->bytes == bytes && memcmp(last->data, data, bytes) == 0;
}

static bool take_credit(void)
{
    MPI_Message handle;
    MPI_Status status;
    /* A credit is an empty message, so receiving it does not block. */
    return bws_probe_message(0, BWS_CREDIT_TAG, &handle, &status) &&
           MPI_Mrecv(NULL, 0, MPI_BYTE, &handle, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* Each credit acknowledges half a window of fragments. */
bool bws_send_reports(bws_report_sender *sender, bws_mpi_transfers *sends)
{
    size_t half = sender->window / 2;
    while (sender->unanswered >= half && take_credit())
        sender->unanswered -= half;
    for (; sender->next < sender->waiting.count && sender->unanswered < sender->window;
         sender->unanswered++) {
        const bws_mpi_transfer *fragment = &sender->waiting.at[sender->next++];
        bws_start_send(sends, 0, BWS_FRAGMENT_TAG, fragment->data, fragment->bytes);
    }
    if (sender->next == sender->waiting.count)
        sender->next = sender->waiting.count = 0;
    return sender->unanswered >= half;
}

void bws_report_sender_free(bws_report_sender *sender)
{
    for (size_t i = sender->next; i < sender->waiting.count; i++)
        free(sender->waiting.at[i].data);
    free(sender->waiting.at);
}

typedef struct {
    MPI_Request request; /* MPI_REQUEST_NULL if posting it failed */
    char data[BWS_FRAGMENT_BYTES];
} posted_receive;

typedef struct {
    bws_buffer message; /* the fragments so far */
    size_t uncredited;
} sender_record;

/* MPI fills identical receives in the order in which they were posted, so only the oldest one is
 * tested, and each rank's fragments come in the order in which they were sent. */
struct bws_report_receiver {
    size_t window, oldest;
    posted_receive ring[POSTED_RECEIVES];
    int ranks;
    sender_record *senders;
};

static void post(posted_receive *receive)
{
    if (MPI_Irecv(receive->data, BWS_FRAGMENT_BYTES, MPI_BYTE, MPI_ANY_SOURCE, BWS_FRAGMENT_TAG,
                  MPI_COMM_WORLD, &receive->request) != MPI_SUCCESS)
        receive->request = MPI_REQUEST_NULL;
}

bws_report_receiver *bws_report_receiver_create(int ranks, size_t window)
{
    bws_report_receiver *receiver = bws_alloc(1, sizeof *receiver);
    receiver->window = window;
    receiver->ranks = ranks;
    receiver->senders = bws_alloc((size_t)ranks, sizeof *receiver->senders);
    for (size_t i = 0; i < POSTED_RECEIVES; i++)
        post(&receiver->ring[i]);
    return receiver;
}

bool bws_take_report(bws_report_receiver *receiver, bws_mpi_transfers *sends,
                     bws_mpi_transfer *whole)
{
    for (;;) {
        posted_receive *oldest = &receiver->ring[receiver->oldest];
        int done = 0, bytes = 0;
        MPI_Status status;
        bool has_failed = oldest->request == MPI_REQUEST_NULL ||
                          MPI_Test(&oldest->request, &done, &status) != MPI_SUCCESS;
        if (!done && !has_failed)
            return false;
        receiver->oldest = (receiver->oldest + 1) % POSTED_RECEIVES;
        if (has_failed) {
            post(oldest);
            return false;
        }
        sender_record *from = &receiver->senders[status.MPI_SOURCE];
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        bws_buffer_add(&from->message, oldest->data, (size_t)bytes);
        post(oldest);
        if (++from->uncredited == receiver->window / 2) {
            from->uncredited = 0;
            bws_start_send(sends, status.MPI_SOURCE, BWS_CREDIT_TAG, NULL, 0);
        }
        if (bytes == BWS_FRAGMENT_BYTES)
            continue;
        *whole = (bws_mpi_transfer){MPI_REQUEST_NULL, status.MPI_SOURCE, from->message.count,
                                    from->message.at};
        from->message = (bws_buffer){0};
        return true;
    }
}

void bws_report_receiver_destroy(bws_report_receiver *receiver)
{
    if (!receiver)
        return;
    /* Each receive is either cancelled or holds a whole fragment, so no rank can block the wait. */
    for (size_t i = 0; i < POSTED_RECEIVES; i++) {
        bws_mpi_transfer receive = {receiver->ring[i].request};
        if (receive.request != MPI_REQUEST_NULL)
            MPI_Cancel(&receive.request);
        while (!bws_transfer_is_over(&receive))
            continue;
    }
    for (int rank = 0; rank < receiver->ranks; rank++)
        free(receiver->senders[rank].message.at);
    free(receiver->senders);
    free(receiver);
}
