/* The network rounds' pairs, as text. Nothing is printed for a survey that has none. */
#include <math.h>

#include "judge/explain/network_advice.h"
#include "report/grid.h"
#include "report/show/views.h"
#include "util/stats.h"
#include "util/units.h"

static int compare_rounds(const void *a, const void *b)
{
    const bws_pair *x = *(const bws_pair *const *)a, *y = *(const bws_pair *const *)b;
    int order = BWS_COMPARE(x->run, y->run);
    order = order ? order : BWS_COMPARE(x->round, y->round);
    return order ? order : BWS_COMPARE(x->switches, y->switches);
}

static void add_latency(bws_grid *grid, double latency_ns)
{
    bws_grid_add(grid, isnan(latency_ns) ? "-" : "%.1f us", latency_ns / 1000);
}

static void add_round(bws_grid *grid, const bws_pair *const *pairs, size_t count)
{
    bws_reals rates = {0}, latencies = {0};
    for (size_t i = 0; i < count; i++)
        if (pairs[i]->status == BWS_OK) {
            BWS_PUSH(rates, pairs[i]->bandwidth_bytes_per_s);
            BWS_PUSH(latencies, pairs[i]->latency_ns);
        }
    double median = bws_median(rates.at, rates.count);
    bws_grid_add(grid, "%d", pairs[0]->round);
    bws_grid_text(grid, bws_count_text(pairs[0]->switches).text);
    bws_grid_add(grid, "%zu", count);
    bws_grid_add(grid, "%zu", count - rates.count);
    bws_grid_text(grid, bws_gbps_text(rates.count ? rates.at[0] : NAN).text);
    bws_grid_text(grid, bws_gbps_text(median).text);
    add_latency(grid, bws_median(latencies.at, latencies.count));
    free(rates.at);
    free(latencies.at);
}

void bws_print_rounds(FILE *out, const bws_survey *survey)
{
    BWS_LIST(const bws_pair *) pairs = {0};
    BWS_EACH (pair, survey->pairs)
        if (pair->run == survey->runs.at[survey->runs.count - 1].run)
            BWS_PUSH(pairs, pair);
    bws_sort(pairs.at, pairs.count, sizeof *pairs.at, compare_rounds);
    bws_grid grid = bws_grid_with(">round|>switches|>transfers|>failed|>lowest|>median|>latency");
    for (size_t first = 0, end; first < pairs.count; first = end) {
        for (end = first; end < pairs.count && !compare_rounds(&pairs.at[first], &pairs.at[end]);)
            end++;
        add_round(&grid, pairs.at + first, end - first);
    }
    bws_grid_print_if_filled(out, &grid,
                             "The network rounds in GB/s, by the number of switches between the "
                             "two hosts:");
    free(pairs.at);
    bws_strings advice = bws_network_advice(survey);
    BWS_EACH (text, advice)
        bws_print_folded(out, 2, "warning: %s", *text);
    bws_strings_free(&advice);
}

void bws_print_pairs_of(FILE *out, const bws_survey *survey, const bws_host *host)
{
    BWS_LIST(const bws_pair *) pairs = {0};
    BWS_EACH (pair, survey->pairs)
        if (pair->run == host->run && (pair->host == host->name || pair->peer_host == host->name))
            BWS_PUSH(pairs, pair);
    bws_sort(pairs.at, pairs.count, sizeof *pairs.at, compare_rounds);
    bws_grid grid = bws_grid_with(">round|from|to|>switches|>GB/s|>latency");
    BWS_EACH (each, pairs) {
        const bws_pair *pair = *each;
        bws_grid_add(&grid, "%d", pair->round);
        bws_grid_add(&grid, "%.40s %.20s", pair->host, pair->device);
        bws_grid_add(&grid, "%.40s %.20s", pair->peer_host, pair->peer_device);
        bws_grid_text(&grid, bws_count_text(pair->switches).text);
        bws_grid_text(&grid, pair->status == BWS_OK
                                 ? bws_gbps_text(pair->bandwidth_bytes_per_s).text
                                 : bws_status_names[pair->status]);
        add_latency(&grid, pair->latency_ns);
    }
    bws_grid_print_if_filled(out, &grid, "Its transfers in the network rounds:");
    free(pairs.at);
}
