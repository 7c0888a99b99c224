/* What one rank does in a network round: latency, and then bandwidth in each direction in turn. */
#ifndef BWS_CLUSTER_EXCHANGE_H
#define BWS_CLUSTER_EXCHANGE_H

#include <math.h>
#include <stdbool.h>

#include "probe/port.h"
#include "util/text.h"

typedef struct {
    int32_t round, rank, peer_rank;
    int32_t sends_first;
    int64_t instant_ns;            /* the start: on the root's clock, until a leader converts it */
    int32_t index;                 /* among the host's devices */
    bws_port_address peer_address; /* only between ports */
    /* For the journal's rows. */
    int32_t earlier_rounds, switches;
    char device[16], peer_device[16];
    bws_phrase peer_host;
} bws_pair_order;

static inline void bws_set_transfer(bws_pair *row, const bws_transfer *transfer)
{
    bool is_ok = transfer->status == BWS_OK;
    row->status = transfer->status;
    row->bandwidth_bytes_per_s = is_ok ? transfer->bytes_per_s : NAN;
    row->latency_ns = is_ok ? transfer->latency_ns : NAN;
    row->start_skew_ns = is_ok ? transfer->start_skew_ns : -1;
}

/* Returns by the pair's timeout, whatever the peer does. It calls `go_on` often, and gives up when
 * that returns false. */
bws_pair_result bws_exchange(const bws_pair_order *order, bool (*go_on)(void *), void *context);

#endif
