#include "judge/observe/sources.h"

void bws_make_room(bws_judged_host *host, bool for_facts, size_t more)
{
    bws_observations *list = &host->observations[for_facts];
    if (list->count + more <= list->capacity)
        return;
    size_t size = sizeof *list->at, needed = list->count + more;
    list->at = bws_arena_extend(&host->judgement->arenas[for_facts], list->at,
                                list->capacity * size, (needed - list->capacity) * size);
    list->capacity = needed;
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
    bool is_fact = !bws_is_figure(observation.quantity);
    bws_observations *list = &host->observations[is_fact];
    bws_make_room(host, is_fact, 1);
    bws_observation *added = &list->at[list->count++];
    fill(host->judgement, added, &observation);
    added->host = host;
    if (is_fact && !host->first_fact[observation.quantity])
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
