/* A pair's exchange on the virtual clock, which the linker puts in front of MPI's. */
#include <signal.h>

#include "cluster/exchange.h"
#include "virtual/rank.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
__typeof__(bws_exchange) __wrap_bws_exchange;

static bool is_cut_off(const virtual_rank *rank)
{
    virtual_fault fault = rank->host->is_struck ? rank->host->fault : HEALTHY;
    return rank->is_dead || fault == LOSES_OUTGOING || fault == LOSES_INCOMING ||
           fault == LINK_DROPS_DATA || rank->paused_until_ns > virtual_time_ns();
}

static bool wait_until(int64_t end_ns, bool (*go_on)(void *), void *context)
{
    while (virtual_time_ns() < end_ns && go_on(context))
        virtual_work_ns(BWS_MIN(end_ns - virtual_time_ns(), 250 * BWS_MILLISECOND));
    return virtual_time_ns() >= end_ns;
}

static void crash_if_follower(virtual_rank *rank)
{
    virtual_rank *leader = rank - 1;
    if (!rank->number || leader->host != rank->host)
        return;
    enqueue(leader, &leader->inboxes[BWS_IN_HOST], virtual_time_ns(),
            (bws_message){BWS_CRASHED, SIGSEGV, rank->number});
    rank->is_dead = true;
}

bws_pair_result __wrap_bws_exchange(const bws_pair_order *order, bool (*go_on)(void *),
                                    void *context)
{
    virtual_rank *own = current_rank();
    const virtual_rank *peer = own - own->number + order->peer_rank;
    int from_round = own->host->from_stage - FIRST_ROUND;
    if (order->round >= from_round && !(own->rounds_joined >> from_round)) {
        strike(own, -1);
        if (own->host->fault == FOLLOWER_CRASHES)
            crash_if_follower(own);
    }
    own->rounds_joined |= 1U << order->round;
    double rate = own->host->fault == SLOW_LINK || peer->host->fault == SLOW_LINK ? 5e9 : 10e9;
    bws_pair_result result = {order->round, {BWS_TIMEOUT}, {BWS_TIMEOUT}};
    int64_t end_ns = order->instant_ns - own->clock_offset_ns + BWS_EXCHANGE_NS;
    for (int turns_left = 1; turns_left >= 0; turns_left--) {
        if (!wait_until(end_ns - turns_left * BWS_TURN_NS, go_on, context) ||
            loses_send(own, peer) || is_cut_off(own) || is_cut_off(peer) ||
            !(peer->rounds_joined >> order->round & 1)) {
            wait_until(end_ns + BWS_PAIR_TIMEOUT_NS, go_on, context);
            return result;
        }
        *(turns_left == order->sends_first ? &result.sent : &result.received) =
            (bws_transfer){BWS_OK, 10, (int64_t)rate, BWS_SECOND, 0, rate, rate, rate, 1500};
    }
    BWS_PUSH(current_job()->pairs,
             (virtual_pair){own->host, peer->host, order->round,
                            own->number && own[-1].host == own->host, virtual_time_ns()});
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
