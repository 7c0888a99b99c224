/* The hosts' messages to the root, with flow control.
 *
 * The root does not listen while its own host samples, and MPI must buffer whatever arrives then.
 * So a message goes in fragments, and a host may have only a window of fragments that the root has
 * not taken. The rest wait at the host until the root sends it a credit. */
#ifndef BWS_CLUSTER_MPI_REPORTS_H
#define BWS_CLUSTER_MPI_REPORTS_H

#include "cluster/mpi_transfers.h"

/* MPI sends this much eagerly, so a host that freezes cannot leave a fragment half sent. */
#define BWS_FRAGMENT_BYTES 1024

/* The number of fragments in a window, which is even. */
size_t bws_report_window(int ranks);

/* Set `window`, and zero the rest. */
typedef struct {
    size_t window;
    BWS_LIST(bws_mpi_transfer) waiting; /* fragments, from `next` on */
    size_t next;
    size_t unanswered; /* sent, and not yet covered by a credit */
} bws_report_sender;

void bws_queue_report(bws_report_sender *sender, const char *data, size_t bytes);
/* Sends what the window allows. Returns whether anything still waits, or a credit is still due. */
bool bws_send_reports(bws_report_sender *sender, bws_mpi_transfers *sends);
/* Whether the last fragment in the queue has exactly these bytes. */
bool bws_is_last_waiting(const bws_report_sender *sender, const char *data, size_t bytes);
void bws_report_sender_free(bws_report_sender *sender);

typedef struct bws_report_receiver bws_report_receiver;

bws_report_receiver *bws_report_receiver_create(int ranks, size_t window);
/* Gives the next whole message, whose data the caller frees. */
bool bws_take_report(bws_report_receiver *receiver, bws_mpi_transfers *sends,
                     bws_mpi_transfer *whole);
/* Cancels the receives, as MPI_Finalize requires. Accepts NULL. */
void bws_report_receiver_destroy(bws_report_receiver *receiver);

#endif
