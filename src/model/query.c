#include "model/query.h"

#include "util/text.h"

static const bws_name_facts *facts_of(const bws_survey *survey, const char *name)
{
    bws_require_sorted(survey);
    return &survey->facts.at[bws_name_id(name)];
}

int32_t bws_latest_run(const bws_survey *survey, const char *host)
{
    return facts_of(survey, host)->latest_run;
}

bool bws_is_latest_run(const bws_survey *survey, const char *host, int32_t run)
{
    return bws_latest_run(survey, host) == run;
}

bool bws_is_current(const bws_survey *survey, const bws_measurement *row)
{
    return row->status == BWS_OK && row->attempt == 1 &&
           bws_is_latest_run(survey, row->host, row->run);
}

const bws_access *bws_access_of(const bws_survey *survey, const bws_measurement *row)
{
    uint32_t number = facts_of(survey, row->access)->access_number;
    return number ? &survey->accesses.at[number - 1] : NULL;
}

/* No modifier, unless it is +memory. */
static bool is_plain_anywhere(bws_access access)
{
    return !access.loop && !access.streaming && access.pattern == BWS_PATTERN_SEQUENTIAL &&
           !access.offset_bytes && !access.threads && !access.sync && !access.has_l2_window &&
           !access.soak;
}

bool bws_is_plain(bws_access access)
{
    return is_plain_anywhere(access) && access.memory == BWS_AT_LOCAL;
}

bool bws_is_link(const bws_survey *survey, const bws_device *device, const bws_measurement *row)
{
    const bws_access *access = bws_access_of(survey, row);
    bool is_imported_link = access->memory != BWS_AT_LOCAL && row->level == BWS_LEVEL_UNKNOWN &&
                            row->status == BWS_OK &&
                            (device->kind == BWS_KIND_GPU || device->kind == BWS_KIND_NET);
    bool is_remote_read = access->memory == BWS_AT_NUMA && access->kind == BWS_READ &&
                          row->status == BWS_OK && !bws_level_is_cached(row->level);
    return is_plain_anywhere(*access) &&
           (row->level == BWS_LEVEL_LINK || is_imported_link || is_remote_read);
}

bool bws_can_decide(const bws_survey *survey, const bws_device *device, const bws_measurement *row)
{
    return bws_is_link(survey, device, row) ||
           (bws_is_plain(*bws_access_of(survey, row)) && !bws_level_is_cached(row->level));
}

bool bws_is_memory_figure(const bws_survey *survey, const bws_measurement *row)
{
    bws_require_sorted(survey);
    if (row->status != BWS_OK || bws_level_is_cached(row->level))
        return false;
    const bws_measurement *end = survey->measurements.at + survey->measurements.count;
    for (const bws_measurement *next = row + 1;
         next < end && next->access == row->access && next->device == row->device &&
         next->run == row->run && next->host == row->host;
         next++)
        if (next->status == BWS_OK && next->working_set_bytes > row->working_set_bytes)
            return false;
    return true;
}

bool bws_is_partly_owned(const bws_device *device)
{
    return bws_device_kinds[device->kind].has_cores &&
           bws_is_too_few_cores(device->cores_owned, device->cores_total);
}

bws_device_class bws_device_class_of(const bws_device *device, const bws_measurement *row)
{
    return (bws_device_class){.model = *row->model ? row->model : device->model,
                              .memory_kind = device->memory_kind,
                              .kind = (int32_t)device->kind,
                              .domains_per_package = device->domains_per_package};
}

static int compare_texts(const char *x, const char *y)
{
    return x == y ? 0 : strcmp(x, y);
}

int bws_compare_device_classes(const bws_device_class *x, const bws_device_class *y)
{
    int order = BWS_COMPARE(x->kind, y->kind);
    order = order ? order : compare_texts(x->model, y->model);
    order = order ? order : compare_texts(x->memory_kind, y->memory_kind);
    return order ? order : BWS_COMPARE(x->domains_per_package, y->domains_per_package);
}

bws_peer_key bws_peer_key_of(const bws_survey *survey, const bws_device *device,
                             const bws_measurement *row)
{
    bws_peer_key key = bws_device_key_of(survey, NULL);
    key.like = bws_device_class_of(device, row);
    key.access = row->access;
    key.size_class = row->size_class;
    key.kernel_id = row->kernel_id;
    if (bws_access_of(survey, row)->memory != BWS_AT_LOCAL)
        key.device = device->name;
    key.working_set_bytes = *row->size_class ? -1 : row->working_set_bytes;
    key.threads = row->threads;
    key.is_cached = bws_level_is_cached(row->level);
    return key;
}

int bws_compare_peer_keys(const bws_peer_key *x, const bws_peer_key *y)
{
    int order = bws_compare_device_classes(&x->like, &y->like);
    order = order ? order : BWS_COMPARE(x->is_cached, y->is_cached);
    order = order ? order : compare_texts(x->access, y->access);
    order = order ? order : bws_natural_compare(x->size_class, y->size_class);
    order = order ? order : BWS_COMPARE(x->working_set_bytes, y->working_set_bytes);
    order = order ? order : bws_natural_compare(x->device, y->device);
    order = order ? order : BWS_COMPARE(x->threads, y->threads);
    order = order ? order : compare_texts(x->kernel_id, y->kernel_id);
    order = order ? order : compare_texts(x->group, y->group);
    order = order ? order : BWS_COMPARE(x->quantity, y->quantity);
    order = order ? order : compare_texts(x->variant, y->variant);
    order = order ? order : compare_texts(x->cpu_model, y->cpu_model);
    order = order ? order : BWS_COMPARE(x->gpus, y->gpus);
    return order ? order : BWS_COMPARE(x->host_memory_bytes, y->host_memory_bytes);
}
