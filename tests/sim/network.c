/* A scripted network in place of MPI's, which the linker puts in front of bws_exchange.
 *
 *   SIM_NETWORK  "real" for the product's own exchange; or RANK:FAULT[:VALUE],...
 *
 * Every transfer takes no time and reads 10 GB/s, but for these faults of a rank:
 *   sends:0.5, receives:0.5  at that share    corrupt  what it sends arrives wrong
 *   dead     nothing gets through to it       signal:9 it gets that signal in the second round
 *   latency:10  times the usual 20 us         errors:5 each round adds that many to its ports */
#include <math.h>
#include <signal.h>
#include <stdio.h>

#include "cluster/exchange.h"
#include "sim/host.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(bws_exchange) __real_bws_exchange, __wrap_bws_exchange;

static const char *script(void)
{
    return getenv("SIM_NETWORK") ? getenv("SIM_NETWORK") : "";
}

/* Its value, 1 where it has none, or NaN where the rank does not have it. */
static double fault_of(int rank, const char *name)
{
    char all[1000], wanted[64];
    const char *found =
        strstr(BWS_FORMAT(all, ",%s", script()), BWS_FORMAT(wanted, ",%d:%s", rank, name));
    found = found ? found + strlen(wanted) : NULL;
    return !found ? NAN : *found == ':' ? strtod(found + 1, NULL) : 1;
}

static bws_transfer transfer(int from, int to)
{
    if (fault_of(from, "dead") > 0 || fault_of(to, "dead") > 0)
        return (bws_transfer){BWS_TIMEOUT};
    if (fault_of(from, "corrupt") > 0)
        return (bws_transfer){BWS_CORRUPT};
    double rate = 1e10 * fmin(1, fmin(fault_of(from, "sends"), fault_of(to, "receives")));
    /* The delays of two slow links add up. */
    double latency_ns =
        20000 * (fmax(1, fault_of(from, "latency")) + fmax(1, fault_of(to, "latency")) - 1);
    return (bws_transfer){BWS_OK, 10, (int64_t)rate, BWS_SECOND, 0, rate, rate, rate, latency_ns};
}

bws_pair_result __wrap_bws_exchange(const bws_pair_order *order, bool (*go_on)(void *),
                                    void *context)
{
    if (strcmp(script(), "real") == 0)
        return __real_bws_exchange(order, go_on, context);
    if (order->round == 1 && fault_of(order->rank, "signal") > 0)
        raise((int)fault_of(order->rank, "signal"));
    if (fault_of(order->rank, "errors") > 0)
        sim_add_port_errors((int64_t)fault_of(order->rank, "errors"));
    return (bws_pair_result){order->round, transfer(order->rank, order->peer_rank),
                             transfer(order->peer_rank, order->rank)};
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
