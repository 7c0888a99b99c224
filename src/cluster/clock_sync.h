/* Each leader's estimate of the root's clock, passed down a binomial tree: log2(hosts) rounds. */
#ifndef BWS_CLUSTER_CLOCK_SYNC_H
#define BWS_CLUSTER_CLOCK_SYNC_H

#include "cluster/protocol.h"

typedef struct {
    int64_t offset_ns;      /* the root's clock minus this host's */
    int64_t uncertainty_ns; /* the sum of half round trips from the root; -1 if unknown */
} bws_clock_offset;

/* These take and return host indexes. The root's parent is -1; `round` numbers the children. */
int bws_clock_parent(int host);
int64_t bws_clock_child(int host, int round);

/* Where the parent does not answer, it falls back on the wall clocks, with unknown uncertainty. */
bws_clock_offset bws_sync_clock(bws_session *session);

#endif
