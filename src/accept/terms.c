/* The measurement that stands for each device of a rule. */
#include <inttypes.h>
#include <math.h>

#include "accept/steps.h"
#include "model/query.h"
#include "util/units.h"

bool bws_trial_covers_host(const bws_trial *t, const char *host, int32_t run)
{
    bool counts =
        t->is_baseline ? bws_is_latest_run(t->survey, host, run) : !t->run || t->run == run;
    return counts && bws_rule_covers_host(t->rule, host);
}

/* The largest working set, even where it has no figure: a smaller one must not stand in. */
static const bws_measurement *choose_row(const bws_trial *t, bws_device_rows rows)
{
    const bws_measurement *chosen = NULL;
    BWS_EACH (row, rows) {
        bool any_will_do = !*t->rule->access && chosen && chosen->status == BWS_OK;
        if (!any_will_do && bws_rule_covers_measurement(t->rule, row))
            chosen = row;
    }
    return chosen;
}

static bool is_cached(const bws_trial *t, const bws_measurement *row)
{
    return bws_level_is_cached(row->level) ||
           (row->level == BWS_LEVEL_UNKNOWN && row->working_set_bytes < BWS_SURELY_CACHED_BYTES &&
            bws_access_of(t->survey, row)->memory == BWS_AT_LOCAL);
}

/* Why the row gives no figure, or "" where it does. */
static bws_phrase find_obstacle(bws_trial *t, const bws_device *device, const bws_measurement *row)
{
    if (!row)
        return bws_phrase_of("%s", *device->reason
                                       ? device->reason
                                       : "it has no measurement of this access and size");
    if (row->status != BWS_OK)
        return bws_phrase_of("%s", *row->reason ? row->reason : bws_status_names[row->status]);
    if (bws_rule_is_about_memory(t->rule) && is_cached(t, row)) {
        t->cached_rows++;
        return bws_phrase_of("its largest working set, %s, fits wholly or partly in cache",
                             bws_bytes_text(row->working_set_bytes).text);
    }
    if (t->rule->min_samples && row->samples < t->rule->min_samples)
        return bws_phrase_of("%" PRId32 " samples, not %" PRId32, row->samples,
                             t->rule->min_samples);
    if (row->duration_ns < (double)t->rule->min_soak_ns)
        return bws_phrase_of("it soaked for %.0f s, not %.0f s", floor(row->duration_ns / 1e9),
                             ceil((double)t->rule->min_soak_ns / 1e9));
    return (bws_phrase){""};
}

static int add_device(bws_trial *t, const bws_device *device, const bws_measurement *row,
                      bws_error *err)
{
    t->rows += row != NULL;
    if (row && row->status == BWS_OK && t->rule->min_samples && row->samples < 0)
        return bws_fail(err, "the survey does not say how many samples %s %s had", row->host,
                        row->device);
    if (row && row->status == BWS_OK && t->rule->min_soak_ns && !(row->duration_ns >= 0))
        return bws_fail(err, "the survey does not say how long %s %s soaked", row->host,
                        row->device);
    bws_phrase why = find_obstacle(t, device, row);
    if (row && !*why.text) {
        BWS_PUSH(t->terms, (bws_term){device, row});
    } else if (device->status == BWS_DEVICE_EXCLUDED) {
        t->excluded_devices++;
    } else if (bws_is_unsupported_gpu(device)) {
        t->unsupported_gpus++;
    } else if (t->rule->statistic != BWS_STATISTIC_COUNT && device->memory_bytes != 0) {
        t->has_gap[bws_name_id(device->host)] = true;
        bws_add_gap(t->result, device->host, device->name, why.text);
    }
    return 0;
}

int bws_gather_terms(bws_trial *t, bws_error *err)
{
    t->has_gap = bws_alloc(bws_names_count(t->survey->names), sizeof *t->has_gap);
    BWS_EACH (device, t->survey->devices)
        if (bws_rule_covers_device(t->rule, device) &&
            bws_trial_covers_host(t, device->host, device->run) &&
            add_device(t, device, choose_row(t, bws_rows_of_device(t->survey, device)), err))
            return -1;
    bws_rule_result *result = t->result;
    BWS_EACH (term, t->terms) {
        int64_t bytes = term->row->working_set_bytes;
        result->hosts += term == t->terms.at || term[-1].row->host != term->row->host;
        if (!result->devices++ || bytes < result->min_working_set_bytes)
            result->min_working_set_bytes = bytes;
        result->max_working_set_bytes = BWS_MAX(result->max_working_set_bytes, bytes);
    }
    return 0;
}
