/* Figures and latencies: each probe's attempts combined, and which probes decide. */
#include "judge/observe/load.h"
#include "judge/observe/sources.h"
#include "util/stats.h"

static bool is_same_probe(const bws_measurement *x, const bws_measurement *y)
{
    return x->access == y->access && x->working_set_bytes == y->working_set_bytes &&
           x->device == y->device;
}

/* NaN for an attempt that has no such value. */
static double value_in(const bws_measurement *row, bws_quantity_id quantity)
{
    double value = bws_is_figure(quantity) ? row->bandwidth_bytes_per_s : row->latency_ns;
    return row->status == BWS_OK && (bws_is_figure(quantity) || value > 0) ? value : NAN;
}

/* The one retest rule: it takes two low attempts of three to make the median low. Of an even
 * number, both middle ones must be low. Attempts made beside other work count only where they are
 * the majority, which makes the figure busy. */
static bws_observation combine(const bws_judged_host *host, const bws_device *device,
                               bws_quantity_id quantity, bws_device_rows attempts, bws_reals *rates)
{
    const double *usual_loads = host->judgement->usual_loads;
    size_t good = 0, busy = 0;
    BWS_EACH (row, attempts) {
        bool is_good = !isnan(value_in(row, quantity));
        good += is_good;
        busy += is_good && bws_is_busy(row, device, usual_loads);
    }
    bws_observation figure = {.device = device,
                              .quantity = quantity,
                              .is_partly_owned = bws_is_partly_owned(device),
                              .attempts = (uint16_t)BWS_MIN(good, UINT16_MAX),
                              .is_busy = 2 * busy >= good};
    rates->count = 0;
    BWS_EACH (row, attempts)
        if (!isnan(value_in(row, quantity)) &&
            bws_is_busy(row, device, usual_loads) == figure.is_busy) {
            figure.row = figure.row ? figure.row : row;
            BWS_PUSH(*rates, value_in(row, quantity));
        }
    figure.value = bws_median(rates->at, rates->count);
    bool is_lower_better = bws_quantities[quantity].better == BWS_LOWER_IS_BETTER;
    figure.kindest = rates->count ? rates->at[(rates->count - is_lower_better) / 2] : NAN;
    return figure;
}

/* The network's latency comes from its pairs, so only an imported row of it counts here. */
static void observe_latency(bws_judged_host *host, const bws_observation *figure,
                            bws_device_rows attempts, bws_reals *values)
{
    const bws_survey *survey = host->judgement->survey;
    bool is_network = figure->device->kind == BWS_KIND_NET;
    bws_observation latency =
        combine(host, figure->device, is_network ? BWS_Q_NETWORK_LATENCY : BWS_Q_MEMORY_LATENCY,
                attempts, values);
    if (!latency.row || !bws_is_memory_figure(survey, latency.row))
        return;
    if (is_network) {
        bws_row_range pairs = bws_rows_of_host(survey, BWS_PAIRS, host->row);
        if (pairs.first < pairs.end)
            return;
        latency.variant = bws_words(host->judgement, "%s %s %lld", latency.row->model,
                                    latency.row->access, (long long)latency.row->working_set_bytes);
    }
    bws_observe(host, latency);
}

static void observe_device(bws_judged_host *host, const bws_device *device, bws_reals *rates)
{
    const bws_survey *survey = host->judgement->survey;
    bws_device_rows rows = bws_rows_of_device(survey, device);
    BWS_EACH (row, rows)
        host->all_rows_ok &= row->status == BWS_OK;
    for (size_t first = 0, end; first < rows.count; first = end) {
        for (end = first + 1; end < rows.count && is_same_probe(&rows.at[end], &rows.at[first]);)
            end++;
        bws_device_rows attempts = {rows.at + first, end - first};
        /* Its bandwidth is held down on purpose, and its latency rises with the memory's speed. */
        const bws_access *access = bws_access_of(survey, attempts.at);
        if (access && access->load_share > 0)
            continue;
        bws_observation figure = combine(host, device, BWS_Q_BANDWIDTH, attempts, rates);
        if (!figure.row)
            continue;
        figure.quantity = device->kind == BWS_KIND_NET             ? BWS_Q_NETWORK_BANDWIDTH
                          : bws_level_is_cached(figure.row->level) ? BWS_Q_CACHE_BANDWIDTH
                                                                   : BWS_Q_BANDWIDTH;
        figure.is_link = bws_is_link(survey, device, figure.row);
        bws_observe(host, figure)->decides =
            bws_can_decide(survey, device, figure.row) && bws_is_memory_figure(survey, figure.row);
        if (figure.row->latency_ns > 0)
            observe_latency(host, &figure, attempts, rates);
    }
}

void bws_observe_probes(bws_judged_host *host)
{
    bws_reals rates = {0};
    host->all_rows_ok = true;
    BWS_EACH (device, host->devices)
        observe_device(host, device, &rates);
    free(rates.at);
}

double bws_lowest_attempt(const bws_observation *figure)
{
    const double *usual_loads = figure->host->judgement->usual_loads;
    double (*worse)(double, double) =
        bws_quantity_of(figure)->better == BWS_LOWER_IS_BETTER ? fmax : fmin;
    double worst = figure->value;
    if (figure->attempts > 1)
        BWS_EACH (row, figure->host->measurements)
            if (is_same_probe(row, figure->row) &&
                (figure->is_busy || !bws_is_busy(row, figure->device, usual_loads)))
                worst = worse(worst, value_in(row, figure->quantity));
    return worst;
}
