/* Each leader's estimate of the root's clock, passed down a binomial tree: log2(hosts) rounds. */
#ifndef BWS_CLUSTER_CLOCK_SYNC_H
#define BWS_CLUSTER_CLOCK_SYNC_H

#include "cluster/protocol.h"

typedef struct {
    int64_t offset_ns;      /* the root's clock less this host's */
    int64_t uncertainty_ns; /* half the round trips on the way from the root; -1 where unknown */
} bws_clock_offset;

/* The tree, over host indexes. The root has no parent, and `round` counts a host's children. */
int bws_clock_parent(int host);
int64_t bws_clock_child(int host, int round);

/* Where the parent does not answer, it falls back on the wall clocks, with unknown uncertainty. */
bws_clock_offset bws_sync_clock(bws_session *session);

#endif
