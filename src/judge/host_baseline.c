/* The part of a fleet's survey that one host needs as its baseline. */
#include "judge/judge.h"

#define SAMPLE_DEVICES 101 /* of a cohort: one for each percentile */

static int compare_speeds(const void *a, const void *b)
{
    return BWS_COMPARE((*(bws_observation *const *)a)->value,
                       (*(bws_observation *const *)b)->value);
}

static void keep_attempts(const bws_survey *survey, const bws_observation *figure, bool *is_kept)
{
    BWS_EACH (row, figure->host->measurements)
        if (row->device == figure->row->device && row->access == figure->row->access &&
            row->working_set_bytes == figure->row->working_set_bytes)
            is_kept[row - survey->measurements.at] = true;
}

/* Evenly spaced by speed, so that the sample has the cohort's median, spread and modes. */
static void keep_sample(const bws_survey *survey, const bws_cohort *cohort,
                        const bws_judged_host *host, bool *is_kept)
{
    bws_members sorted = {0};
    BWS_EACH (peer, cohort->peers)
        BWS_PUSH(sorted, peer->observation);
    bws_sort(sorted.at, sorted.count, sizeof(bws_observation *), compare_speeds);
    size_t picks = BWS_MIN(sorted.count, SAMPLE_DEVICES);
    for (size_t i = 0; i < picks; i++)
        keep_attempts(survey, sorted.at[(2 * i + 1) * sorted.count / (2 * picks)], is_kept);
    /* The other hosts next to it in speed show whether it was in a slower group. */
    for (size_t i = 1; i < sorted.count; i++)
        if ((sorted.at[i - 1]->host == host) != (sorted.at[i]->host == host))
            keep_attempts(survey, sorted.at[i - (sorted.at[i]->host == host)], is_kept);
    free(sorted.at);
}

bool *bws_rows_of_baseline(bws_survey *fleet, const char *host_name)
{
    bws_judgement *judgement = bws_judge_by_default(fleet);
    bool *is_kept = bws_alloc(fleet->measurements.count, sizeof *is_kept);
    const bws_judged_host *host = bws_judged_host_named(judgement, host_name);
    BWS_EACH (cohort, judgement->cohorts)
        if (bws_is_figure((*cohort)->key.quantity) && !(*cohort)->key.is_cached)
            keep_sample(fleet, *cohort, host, is_kept);
    if (host)
        BWS_EACH (row, host->measurements)
            is_kept[row - fleet->measurements.at] = true;
    bws_judgement_destroy(judgement);
    return is_kept;
}
