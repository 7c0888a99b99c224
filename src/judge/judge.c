/* The judge's stages, in order: observe, compare, explain. act/ takes it from there. */
#include "judge/judge.h"

#include "judge/explain/causes.h"
#include "judge/observe/load.h"
#include "judge/observe/sources.h"

static bws_judgement *create(const bws_survey *survey, double tolerance)
{
    bws_judgement fresh = {survey, tolerance, .words = bws_names_create(),
                           .arenas = bws_alloc(2, sizeof(bws_arena))};
    return bws_duplicate(&fresh, sizeof fresh);
}

static void add_host(bws_judgement *judgement, const bws_host *row, const char *group)
{
    const bws_survey *survey = judgement->survey;
    bws_row_range devices = bws_rows_of_host(survey, BWS_DEVICES, row),
                  rows = bws_rows_of_host(survey, BWS_MEASUREMENTS, row);
    bws_judged_host host = {row, judgement, .group = group ? group : survey->no_text};
    if ((host.devices.count = devices.end - devices.first))
        host.devices.at = &survey->devices.at[devices.first];
    if ((host.measurements.count = rows.end - rows.first))
        host.measurements.at = &survey->measurements.at[rows.first];
    BWS_PUSH(judgement->hosts, host);
}

static bws_judgement *compare_latest_runs(const bws_survey *survey, bws_judgement *past,
                                          const bws_host_groups *groups, double tolerance)
{
    bws_judgement *judgement = create(survey, tolerance);
    judgement->past = past;
    judgement->groups = groups;
    judgement->usual_loads = bws_usual_loads(survey, past ? past->survey : NULL);
    BWS_EACH (row, survey->hosts)
        if (bws_is_latest_run(survey, row->name, row->run))
            add_host(judgement, row, bws_declared_group(groups, row->name));
    bws_observe_all(judgement);
    bws_compare_all(judgement);
    return judgement;
}

bws_judgement *bws_compare_baseline(const bws_survey *baseline, const bws_host_groups *groups,
                                    double tolerance)
{
    return baseline ? compare_latest_runs(baseline, NULL, groups, tolerance) : NULL;
}

bws_judgement *bws_judge_against(const bws_survey *survey, bws_judgement *past,
                                 const bws_host_groups *groups, double tolerance)
{
    bws_judgement *judgement = compare_latest_runs(survey, past, groups, tolerance);
    bws_find_old_faults(judgement);
    bws_give_verdicts(judgement);
    return judgement;
}

bws_judgement *bws_judge_survey(const bws_survey *survey, const bws_survey *baseline,
                                const bws_host_groups *groups, double tolerance)
{
    return bws_judge_against(survey, bws_compare_baseline(baseline, groups, tolerance), groups,
                             tolerance);
}

bws_judgement *bws_judge_by_default(bws_survey *survey)
{
    bws_survey_sort(survey);
    return bws_judge_survey(survey, NULL, NULL, BWS_DEFAULT_TOLERANCE);
}

bws_judgement *bws_compare_runs(const bws_judgement *like, const bws_host_rows *rows)
{
    bws_judgement *judgement = create(like->survey, like->tolerance);
    judgement->has_whole_runs = true;
    judgement->usual_loads = like->usual_loads;
    BWS_EACH (row, *rows)
        add_host(judgement, *row, bws_declared_group(like->groups, (*row)->name));
    bws_observe_all(judgement);
    bws_compare_all(judgement);
    return judgement;
}

bws_judgement *bws_judge_hardware(const bws_survey *survey, const bws_host_rows *rows)
{
    bws_judgement *judgement = create(survey, BWS_DEFAULT_TOLERANCE);
    BWS_EACH (row, *rows)
        add_host(judgement, *row, NULL);
    bws_observe_hardware(judgement);
    bws_compare_all(judgement);
    bws_give_verdicts(judgement);
    return judgement;
}

static bws_judgement *create_like(const bws_judgement *like)
{
    bws_judgement *judgement = create(like->survey, like->tolerance);
    BWS_EACH (host, like->hosts)
        add_host(judgement, host->row, host->group);
    return judgement;
}

bws_judgement *bws_compare_transfers(const bws_judgement *like)
{
    bws_judgement *judgement = create_like(like);
    judgement->sigmas = like->sigmas;
    bws_observe_transfers(judgement);
    bws_compare_all(judgement);
    return judgement;
}

bws_judgement *bws_compare_health(const bws_judgement *like, const bws_host *shown)
{
    bws_judgement *judgement = create_like(like);
    judgement->is_detailed = true;
    judgement->shown = shown;
    judgement->past = like->past ? bws_compare_health(like->past, NULL) : NULL;
    bws_observe_hardware(judgement);
    bws_compare_all(judgement);
    return judgement;
}

void bws_judgement_destroy(bws_judgement *judgement)
{
    if (!judgement)
        return;
    bws_judgement_destroy(judgement->past);
    BWS_EACH (host, judgement->hosts) {
        free(host->soaks.at);
        free(host->findings.at);
    }
    BWS_EACH (cohort, judgement->cohorts) {
        free((*cohort)->peers.at);
        free((*cohort)->others.at);
        free((*cohort)->modes.at);
        free(*cohort);
    }
    bws_arena_free(&judgement->arenas[0]);
    bws_arena_free(&judgement->arenas[1]);
    free(judgement->arenas);
    free(judgement->hosts.at);
    free(judgement->stand_ins.at);
    free(judgement->cohorts.at);
    if (!judgement->has_whole_runs) /* that borrows them */
        free(judgement->usual_loads);
    bws_names_destroy(judgement->words);
    free(judgement);
}
