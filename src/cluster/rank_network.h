/* A rank's part in a network round. */
#ifndef BWS_CLUSTER_RANK_NETWORK_H
#define BWS_CLUSTER_RANK_NETWORK_H

#include "cluster/protocol.h"

typedef struct {
    bws_session *session;
    int64_t clock_offset_ns; /* the clock of the orders' sender, less this host's */
    /* Called often once the exchange is well past its planned end. May be NULL. */
    void (*while_stuck)(void *context);
    void *context;
} bws_pair_end;

/* Passes on the orders for the host's other ranks, then carries out this rank's own and reports to
 * the root. Appends the rows of the finished transfers, for the journal. */
void bws_follow_pair_orders(const bws_pair_end *end, const bws_message *orders, bws_buffer *rows);

#endif
