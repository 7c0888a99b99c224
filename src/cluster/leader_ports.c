/* A leader during the ports' rounds. It only relays between the root and a worker for each port, so
 * a port that hangs cannot make its host fall silent. */
#include "cluster/leader.h"
#include "cluster/rank_network.h"

static void command(const bws_leader *leader, size_t port, int type, const void *data, size_t bytes)
{
    const bws_workers *workers = &leader->session->workers;
    workers->command(workers->pool, BWS_FIRST_PORT_WORKER + (int)port, type, data, bytes);
}

void bws_leader_open_ports(bws_leader *leader, const bws_message *message)
{
    const bws_phrase *names = message->data;
    leader->rounds.port_orders = bws_alloc(message->bytes / sizeof *names, sizeof(bws_pair_order));
    for (size_t port = 0; port < message->bytes / sizeof *names; port++)
        if (*names[port].text)
            command(leader, port, BWS_COMMAND_OPEN_PORT, &names[port], sizeof *names);
}

void bws_leader_order_ports(bws_leader *leader, const bws_message *message)
{
    const bws_pair_order *orders = message->data;
    for (size_t i = 0; leader->rounds.port_orders && i < message->bytes / sizeof *orders; i++) {
        const bws_pair_order *order = &orders[i];
        leader->rounds.port_orders[order->index] = *order;
        bws_port_order own = {order->round, order->sends_first,
                              bws_own_instant(leader->session, order, leader->clock.offset_ns),
                              order->peer_address};
        command(leader, (size_t)order->index, BWS_COMMAND_EXCHANGE, &own, sizeof own);
    }
}

static bws_port_state state_after(const bws_outcome *end)
{
    bws_port_state state = {.is_blameless = end->is_blameless};
    (void)bws_port_fail(&state,
                        end->status == BWS_TIMEOUT  ? BWS_DEVICE_TIMEOUT
                        : end->status == BWS_FAILED ? BWS_DEVICE_FAILED
                                                    : BWS_DEVICE_SKIPPED,
                        "%s", end->reason);
    return state;
}

void bws_leader_take_port_event(bws_leader *leader, const bws_message *event)
{
    bws_session *session = leader->session;
    int port = event->subject - BWS_FIRST_PORT_WORKER;
    if (event->type == BWS_EVENT_PAIR) {
        const bws_pair_order *order = &leader->rounds.port_orders[port];
        const bws_pair_result *result = event->data;
        bws_report(session, BWS_PORT_RESULT, port, result, sizeof *result);
        if (result->round == order->round)
            bws_put_pair_rows(session->host.text, order, result, &leader->rounds.rows);
    } else if (event->type == BWS_EVENT_PORT || event->type == BWS_EVENT_GONE) {
        bws_port_state state = event->type == BWS_EVENT_GONE ? state_after(event->data)
                                                             : *(const bws_port_state *)event->data;
        bws_report(session, BWS_PORT_STATE, port, &state, sizeof state);
    }
}
