/* The times and the results of a pair's exchange in a network round, over MPI or between ports. */
#ifndef BWS_PROBE_TRANSFER_H
#define BWS_PROBE_TRANSFER_H

#include "model/rows.h"
#include "util/clock.h"

#define BWS_TURN_NS (300 * BWS_MILLISECOND) /* how long each direction sends */
#define BWS_TURN_GAP_NS (50 * BWS_MILLISECOND)
#define BWS_EXCHANGE_NS (2 * BWS_TURN_NS + BWS_TURN_GAP_NS)
#define BWS_PAIR_TIMEOUT_NS (2 * BWS_SECOND) /* past the planned end */

/* One direction, as its sender timed it. Its figures hold only where the status is ok. */
typedef struct {
    bws_status status;
    int32_t samples;
    int64_t bytes, duration_ns, start_skew_ns;
    double bytes_per_s, best_bytes_per_s, worst_bytes_per_s, latency_ns;
} bws_transfer;

/* Both ends report both directions, so that a result survives the loss of either. */
typedef struct {
    int32_t round;
    bws_transfer sent, received;
} bws_pair_result;

#endif
