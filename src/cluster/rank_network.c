#include "cluster/rank_network.h"

#include "model/wire.h"

#define MAX_LEAD_NS (2 * BWS_SECOND) /* a start further off means a wrong clock */
#define STUCK_NS (BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS / 4)

typedef struct {
    const bws_pair_end *end;
    int64_t stuck_at_ns;
} waiting;

static bool go_on(void *context)
{
    const waiting *wait = context;
    bws_session *session = wait->end->session;
    if (wait->end->while_stuck && session->clock.now_ns() > wait->stuck_at_ns)
        wait->end->while_stuck(wait->end->context);
    bws_keep_alive(session);
    return !session->clock.stop_signal() && !session->is_over;
}

int64_t bws_own_instant(const bws_session *session, const bws_pair_order *order,
                        int64_t clock_offset_ns)
{
    int64_t now = session->clock.now_ns(), instant_ns = order->instant_ns - clock_offset_ns;
    return llabs(instant_ns - now) > MAX_LEAD_NS ? now : instant_ns;
}

void bws_put_pair_rows(const char *host, const bws_pair_order *order, const bws_pair_result *result,
                       bws_buffer *rows)
{
    for (int sends = 0; sends < 2; sends++) {
        bws_pair row;
        bws_row_clear(BWS_PAIRS, &row);
        row.host = sends ? host : order->peer_host.text;
        row.peer_host = sends ? order->peer_host.text : host;
        row.device = sends ? order->device : order->peer_device;
        row.peer_device = sends ? order->peer_device : order->device;
        row.run = 1;
        row.round = order->earlier_rounds + order->round + 1;
        row.turn = sends == order->sends_first ? 1 : 2;
        row.switches = order->switches;
        bws_set_transfer(&row, sends ? &result->sent : &result->received);
        if (row.status != BWS_TIMEOUT)
            bws_wire_put_row(rows, BWS_PAIRS, &row, NULL);
    }
}

void bws_follow_pair_orders(const bws_pair_end *end, const bws_message *orders, bws_buffer *rows)
{
    bws_session *session = end->session;
    bws_pair_order own = {.rank = -1};
    for (size_t i = 0; i < orders->bytes / sizeof own; i++) {
        bws_pair_order order = ((const bws_pair_order *)orders->data)[i];
        order.instant_ns = bws_own_instant(session, &order, end->clock_offset_ns);
        if (order.rank == session->transport.rank)
            own = order;
        else
            bws_send(session, order.rank, BWS_IN_HOST, BWS_PAIR_ORDERS, 0, &order, sizeof order);
    }
    if (own.rank < 0)
        return;
    bws_pair_result result = bws_exchange(&own, go_on, &(waiting){end, own.instant_ns + STUCK_NS});
    if (!session->is_over)
        bws_send(session, 0, BWS_TO_ROOT, BWS_PAIR_RESULT, session->clock.stop_signal(), &result,
                 sizeof result);
    bws_put_pair_rows(session->host.text, &own, &result, rows);
}
