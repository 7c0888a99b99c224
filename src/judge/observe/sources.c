#include "judge/observe/sources.h"

#include "judge/observe/health.h"

/* Host by host, so that each one's facts grow in place. */
static void observe_hosts(bws_judgement *judgement, bool with_speeds)
{
    bws_port_census *ports = bws_count_ports(judgement);
    BWS_EACH (host, judgement->hosts) {
        if (!judgement->is_detailed) /* a host's page has that from its row */
            bws_observe_inventory(host);
        bws_observe_health(host);
        bws_observe_ports(judgement, ports, host);
        if (with_speeds) {
            bws_observe_cores(judgement, host);
            bws_observe_soaks(host);
        }
    }
    bws_end_port_census(judgement, ports);
}

void bws_observe_all(bws_judgement *judgement)
{
    bws_observe_probes(judgement);
    bws_observe_network(judgement);
    bws_find_soaks(judgement);
    observe_hosts(judgement, true);
}

void bws_observe_hardware(bws_judgement *judgement)
{
    observe_hosts(judgement, false);
}

static void fill(const bws_judgement *judgement, bws_observation *added,
                 const bws_observation *observation)
{
    const char *none = judgement->survey->no_text;
    *added = *observation;
    added->part = observation->part ? observation->part : none;
    added->variant = observation->variant ? observation->variant : none;
    added->kindest = observation->kindest != 0 ? observation->kindest : observation->value;
    added->attempts = BWS_MAX(observation->attempts, 1);
}

bws_observation *bws_observe(bws_judged_host *host, bws_observation observation)
{
    const bws_quantity *quantity = bws_quantity_of(&observation);
    int kind = !bws_is_figure(observation.quantity);
    bws_observations *list = &host->observations[kind];
    list->at = bws_arena_extend(&host->judgement->arenas[kind], list->at,
                                list->count * sizeof observation, sizeof observation);
    bws_observation *added = &list->at[list->count++];
    fill(host->judgement, added, &observation);
    added->host = host;
    if (kind && !host->first_fact[observation.quantity])
        host->first_fact[observation.quantity] = (uint32_t)list->count;
    added->decides = quantity->role == BWS_DECIDES;
    if (host->row->virtual_machine > 0)
        added->allowance = fmaxf(added->allowance, (float)quantity->min_loss_in_vm);
    return added;
}

void bws_add_stand_in(bws_judgement *judgement, bws_observation observation)
{
    size_t at = BWS_PUSH(judgement->stand_ins, observation);
    fill(judgement, &judgement->stand_ins.at[at], &observation);
}

const char *bws_model_of(const bws_device *device, bws_device_rows rows)
{
    return rows.count ? bws_device_class_of(device, rows.at).model : device->model;
}
