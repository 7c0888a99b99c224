/* What one rank does in a network round: latency, and then bandwidth in each direction in turn. */
#ifndef BWS_CLUSTER_EXCHANGE_H
#define BWS_CLUSTER_EXCHANGE_H

#include <math.h>
#include <stdbool.h>

#include "model/fabric.h"
#include "util/clock.h"
#include "util/text.h"

#define BWS_TURN_NS (300 * BWS_MILLISECOND) /* how long each direction sends */
#define BWS_TURN_GAP_NS (50 * BWS_MILLISECOND)
#define BWS_EXCHANGE_NS (2 * BWS_TURN_NS + BWS_TURN_GAP_NS)
#define BWS_PAIR_TIMEOUT_NS (2 * BWS_SECOND) /* past the planned end */

typedef struct {
    int32_t round, rank, peer_rank;
    int32_t sends_first;
    int64_t instant_ns; /* the start: on the root's clock, until a leader converts it */
    /* For the journal's rows. */
    int32_t switches;
    char device[16], peer_device[16];
    bws_phrase peer_host;
} bws_pair_order;

/* One direction, as its sender timed it. Its figures hold only where the status is ok. */
typedef struct {
    bws_status status;
    int32_t samples;
    int64_t bytes, duration_ns, start_skew_ns;
    double bytes_per_s, best_bytes_per_s, worst_bytes_per_s, latency_ns;
} bws_transfer;

static inline void bws_set_transfer(bws_pair *row, const bws_transfer *transfer)
{
    bool is_ok = transfer->status == BWS_OK;
    row->status = transfer->status;
    row->bandwidth_bytes_per_s = is_ok ? transfer->bytes_per_s : NAN;
    row->latency_ns = is_ok ? transfer->latency_ns : NAN;
    row->start_skew_ns = is_ok ? transfer->start_skew_ns : -1;
}

/* Both ends report both directions, so that a result survives the loss of either. */
typedef struct {
    int32_t round;
    bws_transfer sent, received;
} bws_pair_result;

/* Returns by the pair's timeout, whatever the peer does. It calls `go_on` often, and gives up when
 * that returns false. */
bws_pair_result bws_exchange(const bws_pair_order *order, bool (*go_on)(void *), void *context);

#endif
