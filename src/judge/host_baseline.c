#include "judge/host_baseline.h"

#include "judge/judge.h"

#define SAMPLE_DEVICES 101 /* of a cohort: one for each percentile */

static int compare_in_cohort(const void *a, const void *b)
{
    const bws_observation *x = *(const bws_observation *const *)a,
                          *y = *(const bws_observation *const *)b;
    if (x->cohort != y->cohort)
        return BWS_COMPARE((uintptr_t)x->cohort, (uintptr_t)y->cohort);
    return x->value != y->value ? BWS_COMPARE(x->value, y->value) : BWS_COMPARE(x, y);
}

static void keep_attempts(const bws_survey *survey, const bws_observation *figure, bool *is_kept)
{
    BWS_EACH (row, figure->host->measurements)
        if (row->device == figure->row->device && row->access == figure->row->access &&
            row->working_set_bytes == figure->row->working_set_bytes)
            is_kept[row - survey->measurements.at] = true;
}

/* Evenly spaced in order of speed, so that the sample has the cohort's median, spread and modes.
 */
static void keep_sample(const bws_judgement *judgement, bool *is_kept)
{
    BWS_LIST(const bws_observation *) sorted = {0};
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (figure, host->figures)
            if (!figure->cohort->key.is_cached && bws_counts_in_cohort(figure))
                BWS_PUSH(sorted, figure);
    bws_sort(sorted.at, sorted.count, sizeof *sorted.at, compare_in_cohort);
    for (size_t first = 0, end; first < sorted.count; first = end) {
        for (end = first; end < sorted.count && sorted.at[end]->cohort == sorted.at[first]->cohort;)
            end++;
        size_t count = end - first, picks = BWS_MIN(count, SAMPLE_DEVICES);
        for (size_t i = 0; i < picks; i++)
            keep_attempts(judgement->survey, sorted.at[first + (2 * i + 1) * count / (2 * picks)],
                          is_kept);
    }
    free(sorted.at);
}

bool *bws_rows_of_baseline(bws_survey *fleet, const char *host_name)
{
    bws_judgement *judgement = bws_judge_by_default(fleet);
    bool *is_kept = bws_alloc(fleet->measurements.count, sizeof *is_kept);
    keep_sample(judgement, is_kept);
    const bws_judged_host *host = bws_judged_host_named(judgement, host_name);
    if (host)
        BWS_EACH (row, host->measurements)
            is_kept[row - fleet->measurements.at] = true;
    bws_judgement_destroy(judgement);
    return is_kept;
}
