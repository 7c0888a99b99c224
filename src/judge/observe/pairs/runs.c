#include "judge/observe/pairs/runs.h"

#include "util/key_index.h"

static int compare_runs(const void *a, const void *b)
{
    return BWS_COMPARE((*(const bws_pair *const *)a)->run, (*(const bws_pair *const *)b)->run);
}

static bws_pair_list judged_pairs(const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    bws_pair_list pairs = {0};
    bws_key_index runs = {sizeof(int64_t)};
    BWS_EACH (host, judgement->hosts)
        bws_key_number(&runs, &(int64_t){host->row->run});
    /* A history has many batches of whole runs, and must not read all hosts for each. */
    size_t count = judgement->has_whole_runs ? judgement->hosts.count : survey->hosts.count;
    for (size_t at = 0; at < count; at++) {
        const bws_host *host =
            judgement->has_whole_runs ? judgement->hosts.at[at].row : &survey->hosts.at[at];
        if (bws_find_key(&runs, &(int64_t){host->run}) == BWS_NO_KEY)
            continue;
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host);
        for (size_t i = rows.first; i < rows.end; i++)
            BWS_PUSH(pairs, &survey->pairs.at[i]);
    }
    if (runs.keys.count > 1)
        bws_stable_sort(pairs.at, pairs.count, sizeof(bws_pair *), compare_runs);
    bws_key_index_free(&runs);
    return pairs;
}

void bws_visit_runs(bws_judgement *judgement,
                    void (*visit)(bws_judgement *judgement, bws_pair_list pairs, void *context),
                    void *context)
{
    bws_pair_list pairs = judged_pairs(judgement);
    for (size_t first = 0, end; first < pairs.count; first = end) {
        for (end = first; end < pairs.count && pairs.at[end]->run == pairs.at[first]->run;)
            end++;
        visit(judgement, (bws_pair_list){pairs.at + first, end - first}, context);
    }
    free(pairs.at);
}
