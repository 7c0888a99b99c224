#include "accept/run_rules.h"

#include <string.h>

#include "model/query.h"
#include "util/text.h"

#define CACHE_FACTOR 4
#define MIN_SAMPLES 10 /* the sampler always runs, and drops, a pass before them */

const char *const bws_run_rule_state_names[] = {"held", "unknown", "broken"};

static bool is_bound(const bws_run *run, int32_t chosen)
{
    return run && (!chosen || run->run == chosen) && !strcmp(run->profile, "acceptance");
}

static bws_run_rule_state array_size(const bws_survey *survey, const bws_measurement *row,
                                     int64_t cache_bytes)
{
    if (bws_level_is_cached(row->level))
        return BWS_RUN_RULE_BROKEN;
    if (cache_bytes < 0)
        return BWS_RUN_RULE_UNKNOWN;
    int64_t array_bytes =
        row->working_set_bytes / bws_access_kind_buffers(bws_access_of(survey, row)->kind);
    return array_bytes / CACHE_FACTOR >= cache_bytes ? BWS_RUN_RULE_HELD : BWS_RUN_RULE_BROKEN;
}

static void record(bws_run_rule *rule, bws_run_rule_state state, const bws_measurement *row)
{
    if (state > rule->state)
        *rule = (bws_run_rule){rule->name, rule->meaning, state, 0, row};
    rule->count += state == rule->state && state != BWS_RUN_RULE_HELD;
}

/* Returns whether the row is one of STREAM's kind that ran to its end. */
static bool check_row(const bws_survey *survey, const bws_measurement *row, bws_run_rule *rules)
{
    const bws_device *device = bws_survey_find_device(survey, row->host, row->run, row->device);
    if (row->status == BWS_CORRUPT)
        record(&rules[BWS_RULE_VALIDATION], BWS_RUN_RULE_BROKEN, row);
    /* Neither a network round nor a soak's intervals are STREAM's arrays and repeats. */
    if (row->status != BWS_OK || device->kind == BWS_KIND_NET || bws_access_of(survey, row)->soak)
        return false;
    /* Files of 0.1.0 have only the last level. */
    int64_t cache_bytes = BWS_MAX(device->cache_total_bytes, device->last_level_bytes);
    record(&rules[BWS_RULE_ARRAY_SIZE], array_size(survey, row, cache_bytes), row);
    if (row->samples < MIN_SAMPLES)
        record(&rules[BWS_RULE_REPEATS], BWS_RUN_RULE_BROKEN, row);
    return true;
}

bool bws_check_run_rules(const bws_survey *survey, int32_t run, bws_run_rule rules[BWS_RUN_RULES])
{
    rules[BWS_RULE_ARRAY_SIZE] =
        (bws_run_rule){"array_size", "each array is at least four times the L2 and L3 caches"};
    rules[BWS_RULE_REPEATS] =
        (bws_run_rule){"repeats", "at least ten timed samples follow a first that is dropped"};
    rules[BWS_RULE_VALIDATION] = (bws_run_rule){"validation", "the arrays read back right"};
    bool apply = false;
    BWS_EACH (each, survey->runs)
        apply |= is_bound(each, run);
    if (!apply)
        return false;
    size_t finished = 0;
    BWS_EACH (row, survey->measurements)
        if (is_bound(bws_survey_find_run(survey, row->run), run))
            finished += check_row(survey, row, rules);
    for (int i = 0; !finished && i < BWS_RUN_RULES; i++)
        rules[i].state = BWS_MAX(rules[i].state, BWS_RUN_RULE_UNKNOWN);
    return true;
}

void bws_record_run_rules(bws_survey *survey)
{
    bws_run_rule rules[BWS_RUN_RULES];
    char name[64];
    survey->attributes.count = 0;
    if (!bws_check_run_rules(survey, 0, rules))
        return;
    for (int i = 0; i < BWS_RUN_RULES; i++)
        BWS_PUSH(survey->attributes,
                 (bws_label){.key = bws_intern(survey->names,
                                               BWS_FORMAT(name, "run_rule_%s", rules[i].name)),
                             .value = bws_run_rule_state_names[rules[i].state]});
}
