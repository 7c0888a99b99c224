#include "accept/accept.h"

#include <inttypes.h>
#include <string.h>

#include "accept/steps.h"
#include "judge/judge.h"
#include "util/hostlist.h"

static const char *name_of_host(const void *hosts, size_t index)
{
    return ((const bws_host *)hosts)[index].name;
}

const bws_host *bws_accept_find_host(const bws_survey *survey, const char *name, int32_t run)
{
    ptrdiff_t found = bws_find_host(name, survey->hosts.at, survey->hosts.count, name_of_host);
    if (found < 0)
        return NULL;
    const bws_host *first = &survey->hosts.at[found];
    return run ? bws_survey_find_host(survey, first->name, run) : first;
}

const bws_host *bws_find_repeated_host(const bws_survey *survey, const bws_host **first)
{
    BWS_EACH (host, survey->hosts) {
        *first = bws_accept_find_host(survey, host->name, 0);
        if (*first == host)
            *first = bws_accept_find_host(survey, bws_short_host_name(host->name).text, 0);
        if (*first && (*first)->run != host->run)
            return host;
    }
    return NULL;
}

/* So that measuring again never improves a contractual figure unasked. */
static int check_choice_of_run(const bws_survey *survey, int32_t run, bws_error *err)
{
    if (run) {
        BWS_EACH (host, survey->hosts)
            if (host->run == run)
                return 0;
        return bws_fail(err, "the survey has no run %" PRId32, run);
    }
    const bws_host *first, *again = bws_find_repeated_host(survey, &first);
    return again
               ? bws_fail(err, "%s is in run %" PRId32 " and in run %" PRId32 "; choose with --run",
                          again->name, first->run, again->run)
               : 0;
}

static void add_flaw(bws_acceptance *result, bws_flaw_kind kind, int32_t run, const char *host)
{
    if (result->run && run != result->run)
        return;
    result->passed = false;
    result->flaws[kind].is_present = true;
    if (host)
        BWS_PUSH(result->flaws[kind].hosts, host);
}

static bws_flaw_kind flaw_of_loss(int8_t blameless)
{
    return blameless > 0 ? BWS_FLAW_INCOMPLETE : BWS_FLAW_MISSING;
}

/* A host that is both slow and odd has the verdict slow, so each finding is looked at. */
static void find_odd_hosts(const bws_survey *survey, bws_acceptance *result)
{
    bws_host_rows rows = {0};
    BWS_EACH (host, survey->hosts)
        if (!result->run || host->run == result->run)
            BWS_PUSH(rows, host);
    bws_judgement *judgement = bws_judge_hardware(survey, &rows);
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (finding, host->findings)
            if (finding->verdict == BWS_VERDICT_ODD)
                add_flaw(result, BWS_FLAW_ODD, host->row->run, host->row->name);
    bws_judgement_destroy(judgement);
    free(rows.at);
}

/* A host that had a result `before` a repair, and has none now, was replaced under another name. */
static void find_absent_hosts(const bws_rules *rules, const bws_acceptance *before,
                              bws_acceptance *result)
{
    BWS_EACH (rule, *rules)
        BWS_EACH (name, rule->host_names)
            if (!bws_accept_find_host(result->survey, *name, result->run) &&
                (!before || bws_find_listed_host(*name, &before->absent_names) >= 0))
                bws_strings_add(&result->absent_names, *name);
    bws_sort_hosts(&result->absent_names);
    BWS_EACH (name, result->absent_names)
        add_flaw(result, BWS_FLAW_ABSENT, result->run, *name);
}

static void find_flaws(const bws_survey *survey, bws_acceptance *result)
{
    find_odd_hosts(survey, result);
    BWS_EACH (run, survey->runs)
        if (run->complete == 0)
            add_flaw(result, BWS_FLAW_INCOMPLETE, run->run, NULL);
    BWS_EACH (host, survey->hosts)
        if (host->status != BWS_HOST_OK)
            add_flaw(result,
                     host->status == BWS_HOST_MISSING ? BWS_FLAW_MISSING : BWS_FLAW_INCOMPLETE,
                     host->run, host->name);
    BWS_EACH (device, survey->devices)
        if (device->status == BWS_DEVICE_FAILED || device->status == BWS_DEVICE_TIMEOUT)
            add_flaw(result, flaw_of_loss(device->blameless), device->run, device->host);
    BWS_EACH (row, survey->measurements)
        if (row->status != BWS_OK && row->status != BWS_SKIPPED)
            add_flaw(result,
                     row->status == BWS_CORRUPT ? BWS_FLAW_CORRUPT : flaw_of_loss(row->blameless),
                     row->run, row->host);
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        bws_accept_hosts_settle(&result->flaws[kind].hosts);
}

/* The hosts of a repair did not run together with the others, so there is no new sum. */
static void keep_earlier_sum(bws_rule_result *result, const bws_rule_result *before)
{
    static const char remark[] = "this is the result from before the repair: a new sum takes a "
                                 "survey of all its hosts at once";
    bws_rule_result_free(result);
    bws_rule_result_copy(result, before);
    if (!result->remarks.count ||
        strcmp(result->remarks.at[result->remarks.count - 1], remark) != 0)
        bws_strings_add(&result->remarks, remark);
}

static void conclude(bws_trial *t)
{
    bws_rule_result *result = t->result;
    /* It is no host's fault that the survey lacks what a rule is about. */
    if (t->rows == t->cached_rows && t->rule->statistic != BWS_STATISTIC_COUNT)
        bws_drop_failures(result);
    bws_add_remarks(t);
    bws_hold_against_limits(result);
    bool has_figure =
        t->rule->statistic == BWS_STATISTIC_MEMORY ? result->figures.count : t->terms.count;
    if (!has_figure && !result->failures.count)
        bws_add_gap(result, "", "",
                    result->remarks.count ? result->remarks.at[0] : "no device gave a figure");
    bws_settle_failures(result);
}

static int apply_rule(const bws_accept_input *input, const bws_rules *rules, size_t index,
                      bws_rule_result *result, bws_error *err)
{
    bws_trial t = {input->survey, &rules->at[index], input->run, .result = result};
    int rc = bws_find_figures(&t, err);
    if (!rc && bws_rule_has_limit(t.rule, BWS_OF_BASELINE))
        rc = bws_look_up_baseline(result, input->baseline, err);
    if (!rc && input->baseline && bws_rule_has_limit(t.rule, BWS_OF_PEAK))
        bws_compare_peaks(result, input->baseline);
    if (!rc) {
        conclude(&t);
    } else if (t.spans_runs && input->before) {
        keep_earlier_sum(result, &input->before->rules.at[index]);
        rc = 0;
    }
    bws_end_trial(&t);
    return rc ? bws_fail_in_rule(err, t.rule) : 0;
}

int bws_accept(const bws_accept_input *input, const bws_rules *rules, bws_acceptance *result,
               bws_error *err)
{
    const bws_survey *survey = input->survey;
    int32_t run = input->run;
    *result = (bws_acceptance){.survey = survey, .passed = true, .run = run};
    if (check_choice_of_run(survey, run, err))
        return -1;
    find_absent_hosts(rules, input->before, result);
    find_flaws(survey, result);
    result->has_run_rules = bws_check_run_rules(survey, run, result->run_rules);
    for (int i = 0; i < BWS_RUN_RULES; i++)
        result->passed &= result->run_rules[i].state != BWS_RUN_RULE_BROKEN;
    for (size_t i = 0; i < rules->count; i++) {
        BWS_PUSH(result->rules, (bws_rule_result){0});
        if (apply_rule(input, rules, i, &result->rules.at[i], err))
            return -1;
        result->passed &= result->rules.at[i].passed;
    }
    return 0;
}

void bws_acceptance_free(bws_acceptance *result)
{
    BWS_EACH (rule, result->rules)
        bws_rule_result_free(rule);
    free(result->rules.at);
    bws_strings_free(&result->absent_names);
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        free(result->flaws[kind].hosts.at);
}
