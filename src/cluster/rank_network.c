#include "cluster/rank_network.h"

#include "cluster/exchange.h"

#define MAX_LEAD_NS (2 * BWS_SECOND) /* a start further off means a wrong clock */

static bool go_on(void *session)
{
    bws_keep_alive(session);
    return !((bws_session *)session)->clock.stop_signal();
}

void bws_follow_pair_orders(bws_session *session, const bws_message *orders,
                            int64_t clock_offset_ns)
{
    bws_pair_order own = {.rank = -1};
    for (size_t i = 0; i < orders->bytes / sizeof own; i++) {
        bws_pair_order order = ((const bws_pair_order *)orders->data)[i];
        int64_t now = session->clock.now_ns();
        order.instant_ns -= clock_offset_ns;
        if (llabs(order.instant_ns - now) > MAX_LEAD_NS)
            order.instant_ns = now;
        if (order.rank == session->transport.rank)
            own = order;
        else
            bws_send(session, order.rank, BWS_IN_HOST, BWS_PAIR_ORDERS, 0, &order, sizeof order);
    }
    if (own.rank < 0)
        return;
    bws_pair_result result = bws_exchange(&own, go_on, session);
    /* An exchange that a signal interrupted says nothing about the link, so do not report it. */
    if (go_on(session))
        bws_send(session, 0, BWS_TO_ROOT, BWS_PAIR_RESULT, 0, &result, sizeof result);
}
