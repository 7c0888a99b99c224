#include "judge/judge.h"

#include <math.h>

#include "judge/compare/exact.h"
#include "judge/explain/evidence_notes.h"
#include "judge/explain/network.h"
#include "judge/internal.h"
#include "judge/observe/soak.h"
#include "util/hostlist.h"
#include "util/units.h"

static bws_judgement *with_figures(const bws_survey *survey, const bws_survey *baseline,
                                   const bws_host_groups *groups, double tolerance)
{
    bws_judgement *judgement = bws_alloc(1, sizeof *judgement);
    judgement->survey = survey;
    judgement->tolerance = tolerance;
    judgement->words = bws_names_create();
    bws_collect_figures(judgement, baseline);
    BWS_EACH (host, judgement->hosts) {
        const char *group = bws_declared_group(groups, host->row->name);
        host->group = group ? group : survey->no_text;
    }
    return judgement;
}

static bool is_worse(const bws_finding *x, const bws_finding *y)
{
    if (x->verdict != y->verdict)
        return x->verdict < y->verdict;
    if (x->is_symptom != y->is_symptom)
        return y->is_symptom;
    return x->verdict == BWS_VERDICT_SLOW && x->bandwidth_bytes_per_s / x->expected_bytes_per_s <
                                                 y->bandwidth_bytes_per_s / y->expected_bytes_per_s;
}

/* By insertion, which keeps equals in the order in which they were found. */
static void put_worst_first(bws_finding *findings, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        bws_finding moved = findings[next];
        size_t at = next;
        for (; at && is_worse(&moved, &findings[at - 1]); at--)
            findings[at] = findings[at - 1];
        findings[at] = moved;
    }
}

static void compare_figures(bws_judgement *judgement)
{
    bws_find_mismatches(judgement);
    bws_form_cohorts(judgement);
    if (judgement->past)
        bws_match_baseline(judgement);
    bws_choose_links(judgement);
    bws_weigh_losses(judgement);
    bws_collect_soaks(judgement);
}

bws_judgement *bws_judge_survey(const bws_survey *survey, const bws_survey *baseline,
                                double tolerance)
{
    return bws_judge_in_groups(survey, baseline, NULL, tolerance);
}

bws_judgement *bws_judge_in_groups(const bws_survey *survey, const bws_survey *baseline,
                                   const bws_host_groups *groups, double tolerance)
{
    bws_judgement *judgement = with_figures(survey, baseline, groups, tolerance);
    if (baseline) {
        judgement->past = with_figures(baseline, NULL, groups, tolerance);
        compare_figures(judgement->past);
    }
    compare_figures(judgement);
    bws_find_slow_switches(judgement);
    bws_judge_soaks(judgement);
    judgement->facts = bws_gather_facts(judgement, false);
    BWS_EACH (host, judgement->hosts) {
        host->shared_skip = bws_first_shared_skip(judgement, host);
        host->evidence_notes = bws_evidence_notes(judgement, host);
        bws_add_findings(judgement, host);
        bws_add_soak_notes(judgement, host);
        put_worst_first(host->findings.at, host->findings.count);
        host->verdict = host->findings.count ? host->findings.at->verdict : BWS_VERDICT_OK;
        if (host->verdict == BWS_VERDICT_UNJUDGED)
            host->detectable_loss = NAN;
        judgement->counts[host->verdict]++;
    }
    return judgement;
}

bws_judgement *bws_judge_by_default(bws_survey *survey)
{
    bws_survey_sort(survey);
    return bws_judge_survey(survey, NULL, BWS_DEFAULT_TOLERANCE);
}

void bws_judgement_destroy(bws_judgement *judgement)
{
    if (!judgement)
        return;
    bws_fleet_facts_destroy(judgement->facts);
    bws_judgement_destroy(judgement->past);
    BWS_EACH (host, judgement->hosts) {
        free(host->findings.at);
        free(host->past_figures);
    }
    BWS_EACH (cohort, judgement->cohorts) {
        free((*cohort)->groups.at);
        free(*cohort);
    }
    free(judgement->hosts.at);
    free(judgement->figures.at);
    free(judgement->soaks.at);
    free(judgement->cohorts.at);
    bws_names_destroy(judgement->words);
    free(judgement);
}

static const char *name_at(const void *hosts, size_t index)
{
    return ((const bws_judged_host *)hosts)[index].row->name;
}

const bws_judged_host *bws_judged_host_named(const bws_judgement *judgement, const char *name)
{
    ptrdiff_t at = bws_find_host(name, judgement->hosts.at, judgement->hosts.count, name_at);
    return at < 0 ? NULL : &judgement->hosts.at[at];
}

bws_sentence bws_finding_detail(const bws_finding *finding)
{
    static const char *const references[] = {"its cohort's", "its baseline's",
                                             "its model's baseline of"};
    double measured = finding->bandwidth_bytes_per_s, expected = finding->expected_bytes_per_s;
    char figures[120] = "", shortfall[80] = "";
    if (measured < 0.99 * expected || finding->verdict == BWS_VERDICT_SLOW)
        BWS_FORMAT(shortfall, ", %.*f%% below %s %s", measured > 0.9005 * expected,
                   100 * (1 - measured / expected), references[finding->against],
                   bws_gbps_text(expected).text);
    if (!isnan(measured))
        BWS_FORMAT(figures, " at %s GB/s%s", bws_gbps_text(measured).text, shortfall);
    bws_sentence detail;
    BWS_FORMAT(detail.text, "%.40s%s%s%s%s%s%s%s", finding->device, *finding->access ? " " : "",
               finding->access, figures, *finding->device ? ": " : "", finding->why,
               finding->changes ? "; changed since the baseline: " : "",
               finding->changes ? finding->changes : "");
    return detail;
}
