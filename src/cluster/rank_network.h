/* A rank's part in a network round. */
#ifndef BWS_CLUSTER_RANK_NETWORK_H
#define BWS_CLUSTER_RANK_NETWORK_H

#include "cluster/exchange.h"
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

/* The order's start on this host's clock. */
int64_t bws_own_instant(const bws_session *session, const bws_pair_order *order,
                        int64_t clock_offset_ns);

/* Both ends keep both directions, so that either journal will do. A timeout is left out, since only
 * the root can tell whether the partner was there. */
void bws_put_pair_rows(const char *host, const bws_pair_order *order, const bws_pair_result *result,
                       bws_buffer *rows);

#endif
