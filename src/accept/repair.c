#include "accept/repair.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "accept/steps.h"
#include "util/hostlist.h"

int bws_add_renaming(bws_renamings *renamings, const char *text, bws_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return bws_fail(err, "'%s' is not OLD=NEW, such as cn7=cn251", text);
    BWS_PUSH(*renamings,
             (bws_renaming){bws_phrase_of("%.*s", (int)(equals - text), text), equals + 1});
    return 0;
}

/* Leaves `old` NULL for a host that had no result. */
static int find_predecessor(const bws_acceptance *before, const char *name,
                            bws_renamings *renamings, const bws_host **old, bws_error *err)
{
    *old = bws_accept_find_host(before->survey, name, before->run);
    BWS_EACH (each, *renamings) {
        if (each->is_used || !bws_same_host(each->new_name, name))
            continue;
        if (*old)
            return bws_fail(err, "%s cannot replace %s, since it has a result of its own", name,
                            each->old_name.text);
        each->is_used = true;
        *old = bws_accept_find_host(before->survey, each->old_name.text, before->run);
        if (!*old)
            return bws_fail(err, "%s cannot replace %s, which is in no earlier survey", name,
                            each->old_name.text);
    }
    return 0;
}

/* Another profile would escape the run rules, and an older survey says nothing of a repair. */
static int check_runs(const bws_run *then, const bws_run *now, bws_error *err)
{
    if (strcmp(then->profile, now->profile) != 0)
        return bws_fail(
            err, "its profile is %s, but the earlier survey's is %s; survey the same way",
            *now->profile ? now->profile : "unknown", *then->profile ? then->profile : "unknown");
    if (now->start_unix_ns >= 0 && now->start_unix_ns < then->start_unix_ns)
        return bws_fail(err, "it started at %s, before the survey of %s that it is to replace",
                        now->start_time, then->start_time);
    return 0;
}

/* Puts into `successors`, by the index of an earlier host, the name of the one that replaces it. */
static int match_hosts(const bws_acceptance *before, const bws_survey *retest,
                       bws_renamings *renamings, const char **successors, bws_repair *repair,
                       bws_error *err)
{
    const bws_survey *earlier = before->survey;
    const bws_host *old, *again = bws_find_repeated_host(retest, &old);
    if (again)
        return bws_fail(err, "it has %s in two runs; give each survey with its own --repaired",
                        again->name);
    BWS_EACH (host, retest->hosts) {
        if (find_predecessor(before, host->name, renamings, &old, err))
            return -1;
        if (old && successors[old - earlier->hosts.at])
            return bws_fail(err, "two of its hosts would replace %s", old->name);
        int32_t run = old ? old->run : before->run ? before->run : earlier->hosts.at->run;
        if (check_runs(bws_survey_find_run(earlier, run), bws_survey_find_run(retest, host->run),
                       err))
            return -1;
        if (old)
            successors[old - earlier->hosts.at] = host->name;
        BWS_PUSH(repair->hosts, (bws_replacement){host->name, old ? old->name : ""});
    }
    return 0;
}

static bool is_kept(const bws_survey *from, int32_t chosen, const char **successors,
                    const char *host, int32_t run)
{
    const bws_host *row = bws_survey_find_host(from, host, run);
    return row && (!chosen || run == chosen) && !(successors && successors[row - from->hosts.at]);
}

/* The rows of the run `chosen`, or of all for 0, and without the hosts that have a
 * successor. Each run's number grows by `shift`. */
static void copy_rows(bws_survey *to, const bws_survey *from, int32_t chosen,
                      const char **successors, int32_t shift)
{
    BWS_EACH (run, from->runs)
        if (!chosen || run->run == chosen)
            ((bws_run *)bws_survey_add(to, BWS_RUNS, run))->run += shift;
    BWS_EACH (label, from->labels)
        if ((!chosen || label->run == chosen) && bws_survey_find_run(from, label->run))
            ((bws_label *)bws_survey_add(to, BWS_LABELS, label))->run += shift;
    BWS_EACH (row, from->measurements)
        if (is_kept(from, chosen, successors, row->host, row->run))
            bws_survey_copy_measurement(to, from, row)->run += shift;
    for (bws_table_id table = 0; table < BWS_TABLES; table++) {
        const bws_column *host = bws_find_column(table, table == BWS_HOSTS ? "name" : "host"),
                         *run = bws_find_column(table, "run");
        if (!host || !run || table == BWS_MEASUREMENTS || table == BWS_PAIRS ||
            bws_tables[table].flags & BWS_TABLE_DERIVED)
            continue;
        for (size_t i = 0; i < bws_survey_row_count(from, table); i++) {
            const void *row = bws_survey_row(from, table, i);
            int32_t number = (int32_t)bws_cell_count(row, run);
            if (is_kept(from, chosen, successors, bws_cell_text(row, host), number))
                bws_cell_set_count(bws_survey_add(to, table, row), run, number + shift);
        }
    }
    /* All of them: what a replaced host sent is what a kept one received. */
    BWS_EACH (pair, from->pairs)
        ((bws_pair *)bws_survey_add(to, BWS_PAIRS, pair))->run += shift;
}

/* A run is incomplete for want of some host. Once a host that it lost, or every host, has been
 * replaced, those that are left answer for themselves. */
static void excuse_runs(bws_survey *to, const bws_survey *from, const char **successors)
{
    BWS_EACH (run, to->runs) {
        bool lost_one_is_replaced = false, any_is_left = false;
        BWS_EACH (host, from->hosts) {
            bool dropped = successors[host - from->hosts.at];
            lost_one_is_replaced |= host->run == run->run && dropped && host->status != BWS_HOST_OK;
            any_is_left |= host->run == run->run && !dropped;
        }
        if (lost_one_is_replaced || !any_is_left)
            run->complete = 1;
    }
}

static int combine(const bws_acceptance *before, const bws_survey *retest, const char **successors,
                   bws_survey *to, bws_error *err)
{
    const bws_survey *earlier = before->survey;
    int32_t shift = earlier->runs.at[earlier->runs.count - 1].run;
    if (shift > INT32_MAX - retest->runs.at[retest->runs.count - 1].run)
        return bws_fail(err, "the runs' numbers are too large");
    copy_rows(to, earlier, before->run, successors, 0);
    excuse_runs(to, earlier, successors);
    copy_rows(to, retest, 0, NULL, shift);
    return bws_survey_validate(to, err);
}

static const char *listed_host(const void *hosts, size_t index)
{
    return ((const char *const *)hosts)[index];
}

static bool fails(const bws_acceptance *result, const char *host)
{
    bool found = false;
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        found |= bws_find_host(host, result->flaws[kind].hosts.at, result->flaws[kind].hosts.count,
                               listed_host) >= 0;
    BWS_EACH (rule, result->rules)
        found |= bws_find_failure(rule, host, "") != NULL;
    return found;
}

static void add_changes(bws_replacement *host, const bws_rule_result *then,
                        const bws_rule_result *now)
{
    const bws_rule_failure *first = bws_find_failure(then, host->replaces, "");
    if (!first || then->rule->per == BWS_PER_CLUSTER)
        return;
    for (const bws_rule_failure *each = first;
         each < then->failures.at + then->failures.count && each->host == first->host; each++) {
        const char *device = then->rule->per == BWS_PER_DEVICE ? each->device : "";
        const bws_rule_figure *figure = bws_find_figure(now, host->host, device);
        if (each == first || *device)
            BWS_PUSH(host->changes, (bws_figure_change){then->rule, device, each->figure,
                                                        figure ? figure->value : NAN});
    }
}

static void compare_results(const bws_acceptance *before, bws_repair *repair)
{
    BWS_EACH (host, repair->hosts) {
        host->fails_now = fails(&repair->result, host->host);
        host->failed_before = *host->replaces && fails(before, host->replaces);
        for (size_t i = 0; host->failed_before && i < before->rules.count; i++)
            add_changes(host, &before->rules.at[i], &repair->result.rules.at[i]);
    }
}

int bws_accept_repair(const bws_acceptance *before, const bws_survey *retest,
                      const bws_survey *baseline, const bws_rules *rules, bws_renamings *renamings,
                      bws_repair *repair, bws_error *err)
{
    *repair = (bws_repair){bws_survey_create()};
    bws_accept_input input = {repair->survey, .baseline = baseline, .before = before};
    const char **successors = bws_alloc(before->survey->hosts.count, sizeof *successors);
    int rc = match_hosts(before, retest, renamings, successors, repair, err) ||
             combine(before, retest, successors, repair->survey, err) ||
             bws_accept(&input, rules, &repair->result, err) ||
             bws_add_retest_gaps(before, successors, &repair->result, err);
    free(successors);
    if (rc)
        return -1;
    compare_results(before, repair);
    return 0;
}

void bws_repair_free(bws_repair *repair)
{
    BWS_EACH (host, repair->hosts)
        free(host->changes.at);
    free(repair->hosts.at);
    bws_acceptance_free(&repair->result);
    bws_survey_destroy(repair->survey);
}
