#include "judge/observe/sources.h"

void bws_observe_all(bws_judgement *judgement)
{
    static bws_source *const sources[] = {
        bws_observe_probes, bws_observe_inventory, bws_observe_health,  bws_observe_cores,
        bws_observe_soaks,  bws_observe_network,   bws_observe_switches};
    for (size_t i = 0; i < BWS_COUNT(sources); i++)
        sources[i](judgement);
}

static bws_observation with_defaults(const bws_judgement *judgement, bws_observation observation)
{
    const char *none = judgement->survey->no_text;
    observation.part = observation.part ? observation.part : none;
    observation.variant = observation.variant ? observation.variant : none;
    observation.kindest = observation.kindest != 0 ? observation.kindest : observation.value;
    observation.attempts = BWS_MAX(observation.attempts, 1);
    return observation;
}

bws_observation *bws_observe(bws_judged_host *host, bws_observation observation)
{
    bws_observations *list = bws_is_figure(observation.quantity) ? &host->figures : &host->facts;
    observation.host = host;
    observation.decides = bws_quantity_of(&observation)->role == BWS_DECIDES;
    if (host->row->virtual_machine > 0)
        observation.allowance =
            fmaxf(observation.allowance, (float)bws_quantity_of(&observation)->min_loss_in_vm);
    BWS_PUSH(*list, with_defaults(host->judgement, observation));
    return &list->at[list->count - 1];
}

void bws_add_stand_in(bws_judgement *judgement, bws_observation observation)
{
    BWS_PUSH(judgement->stand_ins, with_defaults(judgement, observation));
}

bws_device_rows bws_rows_of_device(const bws_judged_host *host, const bws_device *device)
{
    const bws_measurement *rows = host->measurements.at;
    size_t first = 0, count = host->measurements.count, end = count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (bws_name_id(rows[middle].device) < bws_name_id(device->name))
            first = middle + 1;
        else
            end = middle;
    }
    while (end < count && rows[end].device == device->name)
        end++;
    return (bws_device_rows){first < end ? rows + first : NULL, end - first};
}

const char *bws_model_of(const bws_device *device, bws_device_rows rows)
{
    return rows.count ? bws_device_class_of(device, rows.at).model : device->model;
}
