/* The order in which the sources run. */
#include "judge/observe/health.h"
#include "judge/observe/soak.h"

static void observe_hardware(bws_judgement *judgement, bws_port_census *ports,
                             bws_judged_host *host)
{
    if (!judgement->is_detailed) /* a host's page has that from its row */
        bws_observe_inventory(host);
    bws_observe_health(host);
    bws_observe_ports(judgement, ports, host);
}

void bws_observe_hardware(bws_judgement *judgement)
{
    bws_port_census *ports = bws_count_ports(judgement);
    BWS_EACH (host, judgement->hosts)
        observe_hardware(judgement, ports, host);
    bws_end_port_census(judgement, ports);
}

/* Each host's rows are read once. What needs all hosts comes after that, into room that was left
 * for it, so that the facts need not move. */
void bws_observe_all(bws_judgement *judgement)
{
    bws_port_census *ports = bws_count_ports(judgement);
    BWS_EACH (host, judgement->hosts) {
        bws_observe_probes(host);
        observe_hardware(judgement, ports, host);
        bws_observe_cores(judgement, host);
        bws_find_soaks(host);
        size_t later = BWS_SOAK_FACTS * host->soaks.count;
        BWS_EACH (device, host->devices)
            later += device->kind == BWS_KIND_NET;
        bws_make_room(host, true, later);
    }
    bws_end_port_census(judgement, ports);
    bws_observe_soaks(judgement);
    bws_observe_network(judgement);
}
