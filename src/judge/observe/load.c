#include "judge/observe/load.h"

#include <math.h>

#include "judge/judgement.h"
#include "util/stats.h"

/* Daemons take a little from every core of an idle package. One other thread that shares a core
 * with the probe takes half of it and can halve the figure, so the limit stays below that. */
#define BUSY_CORES 0.2
#define BUSY_CORES_PER_CORE 0.002
#define MAX_BUSY_CORES 0.4
/* A kernel with CONFIG_IRQ_TIME_ACCOUNTING leaves interrupts out of a thread's CPU time, so every
 * timer tick looks like other work. Up to this much is excused where the peers have it too. */
#define MAX_USUAL_LOAD_PER_CORE 0.01
#define ENOUGH_VOTES 1024 /* in the whole fleet */
#define MIN_VOTES 32      /* of a model, before any host is left out */

typedef BWS_LIST(const char *) model_list;

/* Each host has one vote: the median of its rows. In a large fleet only every so many hosts of a
 * model vote. Adds the models that have a load to `models`. */
static double *median_loads(const bws_survey *survey, model_list *models)
{
    size_t names = bws_names_count(survey->names);
    bws_reals *of_hosts = bws_alloc(names, sizeof *of_hosts), of_rows = {0};
    size_t *seen = bws_alloc(names, sizeof *seen), hosts = 0;
    BWS_EACH (host, survey->hosts)
        hosts += bws_is_latest_run(survey, host->name, host->run);
    size_t stride = 1 + hosts / ENOUGH_VOTES;
    const bws_measurement *rows = survey->measurements.at;
    for (size_t first = 0, end; first < survey->measurements.count; first = end) {
        const bws_measurement *latest = NULL;
        for (end = first; end < survey->measurements.count && rows[end].host == rows[first].host;
             end++) {
            if (rows[end].threads <= 0 || isnan(rows[end].evidence.other_load_cores))
                continue;
            if (!latest || latest->run != rows[end].run)
                of_rows.count = 0;
            latest = &rows[end];
            BWS_PUSH(of_rows, latest->evidence.other_load_cores);
        }
        if (!latest)
            continue;
        bws_reals *votes = &of_hosts[bws_name_id(latest->model)];
        if (seen[bws_name_id(latest->model)]++ % stride && votes->count >= MIN_VOTES)
            continue;
        BWS_PUSH(*votes, bws_median(of_rows.at, of_rows.count));
        if (votes->count == BWS_MIN_COHORT)
            BWS_PUSH(*models, latest->model);
    }
    double *loads = bws_alloc(names, sizeof *loads);
    for (size_t id = 0; id < names; id++) {
        bws_reals *votes = &of_hosts[id];
        loads[id] = votes->count < BWS_MIN_COHORT ? NAN : bws_median(votes->at, votes->count);
        free(votes->at);
    }
    free(seen);
    free(of_hosts);
    free(of_rows.at);
    return loads;
}

double *bws_usual_loads(const bws_survey *survey, const bws_survey *baseline)
{
    model_list models = {0}, past_models = {0};
    double *loads = median_loads(survey, &models);
    double *past = baseline ? median_loads(baseline, &past_models) : NULL;
    bws_sort(past_models.at, past_models.count, sizeof *past_models.at, bws_compare_texts);
    for (size_t i = 0; past && past_models.count && i < survey->measurements.count; i++) {
        const char *model = survey->measurements.at[i].model;
        if (i && model == survey->measurements.at[i - 1].model)
            continue;
        const char **then = bsearch(&model, past_models.at, past_models.count,
                                    sizeof *past_models.at, bws_compare_texts);
        if (then)
            loads[bws_name_id(model)] = fmin(loads[bws_name_id(model)], past[bws_name_id(*then)]);
    }
    free(models.at);
    free(past_models.at);
    free(past);
    return loads;
}

bool bws_is_busy(const bws_measurement *row, const bws_device *device, const double *usual_loads)
{
    if (!(row->evidence.other_load_cores >= BUSY_CORES))
        return row->evidence.gpu_processes > 0;
    /* The load is summed over the package, so its limit goes by the package's cores. */
    double cores =
        fmax(fmax(device->cores_total, row->threads), 0) * fmax(device->domains_per_package, 1);
    double usual =
        fmin(fmax(usual_loads[bws_name_id(row->model)], 0), MAX_USUAL_LOAD_PER_CORE * cores);
    return row->evidence.gpu_processes > 0 ||
           row->evidence.other_load_cores >=
               usual + fmin(BUSY_CORES + BUSY_CORES_PER_CORE * cores, MAX_BUSY_CORES);
}
