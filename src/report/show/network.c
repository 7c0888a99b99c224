/* The network rounds' pairs, as text. Nothing is printed for a survey that has none. */
#include <math.h>

#include "judge/explain/network_advice.h"
#include "model/device_kind.h"
#include "model/fabric.h"
#include "model/probe_words.h"
#include "report/grid.h"
#include "report/show/views.h"
#include "util/key_index.h"
#include "util/stats.h"
#include "util/units.h"

static int compare_rounds(const void *a, const void *b)
{
    return BWS_COMPARE((*(const bws_pair *const *)a)->round, (*(const bws_pair *const *)b)->round);
}

static int compare_distances(const void *a, const void *b)
{
    return BWS_COMPARE((*(const bws_pair *const *)a)->switches,
                       (*(const bws_pair *const *)b)->switches);
}

static int compare_both(const void *a, const void *b)
{
    return compare_rounds(a, b) ? compare_rounds(a, b) : compare_distances(a, b);
}

/* Transfers that are alike in some way. The figures are of those that are ok. `first` comes first,
 * so that groups can be compared as pairs. */
typedef struct {
    const bws_pair *first, *lowest; /* the second may be NULL */
    size_t count, failed;
    double median_bytes_per_s, latency_ns;
} transfer_group;

typedef BWS_LIST(transfer_group) transfer_groups;

static transfer_group describe(bws_pair_list pairs)
{
    transfer_group group = {pairs.at[0], .count = pairs.count};
    bws_reals rates = {0}, latencies = {0};
    BWS_EACH (each, pairs) {
        const bws_pair *pair = *each;
        group.failed += pair->status != BWS_OK && pair->status != BWS_SKIPPED;
        if (pair->status != BWS_OK)
            continue;
        BWS_PUSH(rates, pair->bandwidth_bytes_per_s);
        if (!isnan(pair->latency_ns))
            BWS_PUSH(latencies, pair->latency_ns);
        if (!group.lowest || pair->bandwidth_bytes_per_s < group.lowest->bandwidth_bytes_per_s)
            group.lowest = pair;
    }
    group.median_bytes_per_s = bws_median(rates.at, rates.count);
    group.latency_ns = bws_median(latencies.at, latencies.count);
    free(rates.at);
    free(latencies.at);
    return group;
}

enum { BY_ROUND = 1, BY_DISTANCE = 2 };

/* In the order of the rounds, and then of the distances. The caller frees. */
static transfer_groups group_by(const bws_survey *survey, int32_t run, bool with_ports, unsigned by)
{
    bws_key_index keys = {sizeof(int32_t[2])};
    BWS_LIST(bws_pair_list) alike = {0}; /* by the numbers of the keys */
    BWS_EACH (pair, survey->pairs) {
        if (pair->run != run || (!with_ports && bws_is_port(pair->device)))
            continue;
        int32_t key[] = {by & BY_ROUND ? pair->round : 0, by & BY_DISTANCE ? pair->switches : 0};
        size_t number = bws_key_number(&keys, key);
        if (number >= alike.count)
            BWS_PUSH(alike, (bws_pair_list){0});
        BWS_PUSH(alike.at[number], pair);
    }
    transfer_groups groups = {0};
    BWS_EACH (pairs, alike) {
        BWS_PUSH(groups, describe(*pairs));
        free(pairs->at);
    }
    bws_sort(groups.at, groups.count, sizeof *groups.at,
             by & BY_ROUND ? compare_both : compare_distances);
    free(alike.at);
    bws_key_index_free(&keys);
    return groups;
}

/* Each part ends in "; ". */
static void add_rounds(bws_buffer *text, transfer_groups rounds)
{
    const transfer_group *slowest = NULL;
    const bws_pair *lowest = NULL;
    BWS_EACH (each, rounds) {
        if (!each->lowest)
            continue;
        if (!slowest || each->median_bytes_per_s < slowest->median_bytes_per_s)
            slowest = each;
        if (!lowest || each->lowest->bandwidth_bytes_per_s < lowest->bandwidth_bytes_per_s)
            lowest = each->lowest;
    }
    if (slowest && slowest->first->round > 0)
        bws_buffer_printf(text, "slowest round %s a transfer, in round %d; ",
                          bws_bare_rate_text(slowest->median_bytes_per_s, true).text,
                          slowest->first->round);
    if (lowest)
        bws_buffer_printf(text, "lowest transfer %s, from %.40s to %.40s; ",
                          bws_bare_rate_text(lowest->bandwidth_bytes_per_s, true).text,
                          lowest->host, lowest->peer_host);
}

int bws_print_fabric(FILE *out, const bws_survey *survey)
{
    int32_t run = bws_network_run(survey);
    if (!run)
        return 0;
    bws_buffer text = {0};
    double bisection = bws_bisection(survey, run);
    if (!isnan(bisection))
        bws_buffer_printf(&text, "bisection %s; ", bws_bare_rate_text(bisection, true).text);
    transfer_groups rounds = group_by(survey, run, false, BY_ROUND),
                    distances = group_by(survey, run, false, BY_DISTANCE);
    add_rounds(&text, rounds);
    BWS_EACH (each, distances)
        if (each->lowest && each->first->switches > 0)
            bws_buffer_printf(&text, "%s across %d switch%s; ",
                              bws_bare_rate_text(each->median_bytes_per_s, true).text,
                              each->first->switches, each->first->switches > 1 ? "es" : "");
    int lines =
        text.count ? bws_print_folded(out, 2, "Network in GB/s: %.*s", (int)text.count - 2, text.at)
                   : 0;
    free(rounds.at);
    free(distances.at);
    free(text.at);
    return lines;
}

static void add_latency(bws_grid *grid, double latency_ns)
{
    bws_grid_add(grid, isnan(latency_ns) ? "-" : "%.1f us", latency_ns / 1000);
}

void bws_print_rounds(FILE *out, const bws_survey *survey)
{
    transfer_groups groups =
        group_by(survey, bws_network_run(survey), true, BY_ROUND | BY_DISTANCE);
    bws_grid grid = bws_grid_with(">round|>switches|>transfers|>failed|>lowest|>median|>latency");
    BWS_EACH (each, groups) {
        bws_grid_text(&grid, bws_count_text(each->first->round).text);
        bws_grid_text(&grid, bws_count_text(each->first->switches).text);
        bws_grid_add(&grid, "%zu", each->count);
        bws_grid_add(&grid, "%zu", each->failed);
        bws_grid_text(&grid,
                      bws_gbps_text(each->lowest ? each->lowest->bandwidth_bytes_per_s : NAN).text);
        bws_grid_text(&grid, bws_bare_rate_text(each->median_bytes_per_s, true).text);
        add_latency(&grid, each->latency_ns);
    }
    bws_grid_print_if_filled(out, &grid,
                             "The network rounds in GB/s, by the number of switches between the "
                             "two hosts:");
    free(groups.at);
    bws_print_fabric(out, survey);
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
    bws_sort(pairs.at, pairs.count, sizeof *pairs.at, compare_both);
    bws_grid grid = bws_grid_with(">round|from|to|>switches|>GB/s|>Gb/s|>latency");
    BWS_EACH (each, pairs) {
        const bws_pair *pair = *each;
        bws_grid_text(&grid, bws_count_text(pair->round).text);
        bws_grid_add(&grid, "%.40s %.20s", pair->host, pair->device);
        bws_grid_add(&grid, "%.40s %.20s", pair->peer_host, pair->peer_device);
        bws_grid_text(&grid, bws_count_text(pair->switches).text);
        bws_grid_text(&grid, pair->status == BWS_OK
                                 ? bws_gbps_text(pair->bandwidth_bytes_per_s).text
                                 : bws_status_names[pair->status]);
        bws_grid_text(
            &grid,
            bws_gigabits_text(pair->status == BWS_OK ? pair->bandwidth_bytes_per_s : NAN).text);
        add_latency(&grid, pair->latency_ns);
    }
    bws_grid_print_if_filled(out, &grid, "Its transfers in the network rounds:");
    free(pairs.at);
}
