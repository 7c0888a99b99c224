/* What the network rounds' pairs say, beyond each device's figures. */
#include "judge/observe/sources.h"
#include "util/stats.h"

/* A transfer's peers ran at the same time, and crossed as many switches. */
static void observe_transfer(bws_judged_host *host, const bws_pair *pair)
{
    bool is_measured = pair->status == BWS_OK && pair->bandwidth_bytes_per_s > 0;
    bws_observe(host, (bws_observation){.quantity = BWS_Q_TRANSFER_BANDWIDTH,
                                        .part = pair->peer_host,
                                        .variant = bws_words(host->judgement, "%d %d %d", pair->run,
                                                             pair->round, pair->switches),
                                        .value = is_measured ? pair->bandwidth_bytes_per_s : NAN});
}

typedef struct {
    const bws_pair *at;
    size_t count;
} pair_rows;

static bool has_latency(const bws_pair *pair, const bws_device *device)
{
    return pair->device == device->name && pair->status == BWS_OK && pair->latency_ns > 0;
}

/* The least number of switches across which it met two partners, since one may be at fault itself.
 * That is -1 where the topology is unknown, and INT32_MAX where it met no two. */
static int32_t nearest_distance(pair_rows pairs, const bws_device *device)
{
    int32_t nearest = INT32_MAX;
    BWS_EACH (one, pairs)
        BWS_EACH (other, pairs)
            if (has_latency(one, device) && has_latency(other, device) &&
                one->peer_host != other->peer_host && one->switches == other->switches)
                nearest = BWS_MIN(nearest, one->switches);
    return nearest;
}

/* Its median latency at that distance sets the standard for its peers, but it is slow only if its
 * best latency at any distance is. So a host that is merely far from the others is not accused. */
static void observe_latency(bws_judged_host *host, const bws_device *device, pair_rows pairs)
{
    int32_t distance = nearest_distance(pairs, device);
    bws_reals latencies = {0};
    double best = INFINITY;
    BWS_EACH (pair, pairs) {
        best = has_latency(pair, device) ? fmin(best, pair->latency_ns) : best;
        if (has_latency(pair, device) && pair->switches == distance)
            BWS_PUSH(latencies, pair->latency_ns);
    }
    bws_sort_reals(latencies.at, latencies.count);
    /* With no topology, the second worst stands for a far partner. The worst may be at fault. */
    size_t usual = distance < 0 ? latencies.count - 2 : (latencies.count - 1) / 2;
    if (latencies.count)
        bws_observe(host,
                    (bws_observation){
                        .quantity = BWS_Q_NETWORK_LATENCY,
                        .device = device,
                        .variant = bws_words(host->judgement, "%d %d", host->row->run, distance),
                        .value = latencies.at[usual],
                        .kindest = best,
                        .attempts = (uint16_t)BWS_MIN(latencies.count, UINT16_MAX)});
    free(latencies.at);
}

void bws_observe_network(bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    BWS_EACH (host, judgement->hosts) {
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host->row);
        if (rows.first == rows.end)
            continue;
        pair_rows pairs = {&survey->pairs.at[rows.first], rows.end - rows.first};
        BWS_EACH (pair, pairs)
            observe_transfer(host, pair);
        BWS_EACH (device, host->devices)
            if (device->kind == BWS_KIND_NET)
                observe_latency(host, device, pairs);
    }
}
