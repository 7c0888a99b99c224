#include "judge/observe/sources.h"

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

static void make_room(bws_judged_host *host, int kind, size_t more)
{
    bws_observations *list = &host->observations[kind];
    if (list->count + more <= list->capacity)
        return;
    size_t size = sizeof *list->at, needed = list->count + more;
    list->at = bws_arena_extend(&host->judgement->arenas[kind], list->at, list->capacity * size,
                                (needed - list->capacity) * size);
    list->capacity = needed;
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
        make_room(host, 1, later);
    }
    bws_end_port_census(judgement, ports);
    bws_observe_soaks(judgement);
    bws_observe_network(judgement);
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
    make_room(host, kind, 1);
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
