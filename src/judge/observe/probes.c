/* Figures: each probe's attempts combined, and which probes decide. */
#include "judge/observe/load.h"
#include "judge/observe/sources.h"
#include "util/stats.h"

static bool is_same_probe(const bws_measurement *x, const bws_measurement *y)
{
    return x->access == y->access && x->working_set_bytes == y->working_set_bytes &&
           x->device == y->device;
}

/* The one retest rule: it takes two low attempts of three to make the median low. Of an even
 * number, both middle ones must be low. Attempts made beside other work count only where they are
 * the majority, which makes the figure busy. */
static bws_observation combine(const bws_judged_host *host, const bws_device *device,
                               bws_device_rows attempts, bws_reals *rates)
{
    const double *usual_loads = host->judgement->usual_loads;
    size_t good = 0, busy = 0;
    BWS_EACH (row, attempts) {
        good += row->status == BWS_OK;
        busy += row->status == BWS_OK && bws_is_busy(row, device, usual_loads);
    }
    bws_observation figure = {.device = device,
                              .attempts = (uint16_t)BWS_MIN(good, UINT16_MAX),
                              .is_busy = 2 * busy >= good};
    rates->count = 0;
    BWS_EACH (row, attempts)
        if (row->status == BWS_OK && bws_is_busy(row, device, usual_loads) == figure.is_busy) {
            figure.row = figure.row ? figure.row : row;
            BWS_PUSH(*rates, row->bandwidth_bytes_per_s);
        }
    figure.value = bws_median(rates->at, rates->count);
    figure.kindest = rates->count ? rates->at[rates->count / 2] : NAN;
    return figure;
}

static void observe_device(bws_judged_host *host, const bws_device *device, bws_reals *rates)
{
    const bws_survey *survey = host->judgement->survey;
    bws_device_rows rows = bws_rows_of_device(host, device);
    for (size_t first = 0, end; first < rows.count; first = end) {
        for (end = first + 1; end < rows.count && is_same_probe(&rows.at[end], &rows.at[first]);)
            end++;
        bws_observation figure =
            combine(host, device, (bws_device_rows){rows.at + first, end - first}, rates);
        if (!figure.row)
            continue;
        figure.quantity = device->kind == BWS_KIND_NET             ? BWS_Q_NETWORK_BANDWIDTH
                          : bws_level_is_cached(figure.row->level) ? BWS_Q_CACHE_BANDWIDTH
                                                                   : BWS_Q_BANDWIDTH;
        figure.is_link = bws_is_link(survey, device, figure.row);
        figure.is_partly_owned = bws_is_partly_owned(device);
        bws_observe(host, figure)->decides =
            bws_can_decide(survey, device, figure.row) && bws_is_memory_figure(survey, figure.row);
    }
}

void bws_observe_probes(bws_judgement *judgement)
{
    bws_reals rates = {0};
    BWS_EACH (host, judgement->hosts) {
        size_t probes = 0;
        BWS_EACH (row, host->measurements)
            probes += row == host->measurements.at || !is_same_probe(row, row - 1);
        BWS_RESERVE(host->figures, probes);
        BWS_EACH (device, host->devices)
            observe_device(host, device, &rates);
    }
    free(rates.at);
}

double bws_lowest_attempt(const bws_observation *figure)
{
    double lowest = figure->value;
    if (figure->attempts > 1)
        BWS_EACH (row, figure->host->measurements)
            if (row->status == BWS_OK && is_same_probe(row, figure->row))
                lowest = fmin(lowest, row->bandwidth_bytes_per_s);
    return lowest;
}
