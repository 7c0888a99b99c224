#include "cluster/network.h"

#include "model/switch_path.h"
#include "util/text.h"

#define MAX_IDLE_RANKS 8 /* with more on a host, only those that drive a device take part */
#define MAX_TIMEOUTS 3   /* in a row, after which a device gets no more partners */

static bool drives_a_device(const bws_survey *survey, const bws_host *host, int rank)
{
    bws_row_range rows = bws_rows_of_host(survey, BWS_DEVICES, host);
    for (size_t i = rows.first; i < rows.end; i++)
        if (survey->devices.at[i].rank == rank && survey->devices.at[i].status == BWS_DEVICE_OK)
            return true;
    return false;
}

void bws_network_add_host(bws_network *network, const bws_host *host, const int *ranks,
                          size_t count)
{
    bws_survey *survey = network->survey;
    bws_net_host added = {host->name, host->switches,
                          bws_network_model(survey, host, survey->names), ranks[0]};
    for (size_t i = 0; i < count; i++)
        if (count <= MAX_IDLE_RANKS || drives_a_device(survey, host, ranks[i]) ||
            (i + 1 == count && !added.devices.count))
            BWS_PUSH(added.devices,
                     (bws_net_device){.rank = ranks[i], .best = {{BWS_SKIPPED}, {BWS_SKIPPED}}});
    BWS_PUSH(network->hosts, added);
}

/* Only the ports of like hosts can meet, so those hosts stay together. */
static int compare_layouts(const bws_net_host *x, const bws_net_host *y)
{
    return x->devices.at->port && x->model != y->model ? strcmp(x->model, y->model) : 0;
}

static int compare_places(const void *a, const void *b)
{
    const bws_net_host *x = a, *y = b;
    int order = compare_layouts(x, y);
    return order ? order : bws_compare_places(x->switches, x->name, y->switches, y->name);
}

void bws_network_put_in_order(bws_network *network)
{
    bws_sort(network->hosts.at, network->hosts.count, sizeof(bws_net_host), compare_places);
    network->leaves = bws_alloc(network->hosts.count, sizeof *network->leaves);
    BWS_EACH (host, network->hosts) {
        int *leaf = &network->leaves[host - network->hosts.at];
        if (host > network->hosts.at)
            *leaf =
                leaf[-1] + (host->switches != host[-1].switches || compare_layouts(host, host - 1));
        char name[24];
        BWS_EACH (device, host->devices)
            device->name = bws_intern(network->survey->names,
                                      BWS_FORMAT(name, "%s%td", device->port ? "port" : "net",
                                                 device - host->devices.at));
    }
}

uint32_t bws_latest_timeouts(const bws_net_device *device)
{
    uint32_t through = device->met & ~device->timed_out;
    return through ? device->timed_out & ~0U << (32 - __builtin_clz(through)) : device->timed_out;
}

bool bws_may_take_part(const bws_net_device *device)
{
    return !bws_is_closed(device) && __builtin_popcount(bws_latest_timeouts(device)) < MAX_TIMEOUTS;
}

static bool choose_partners(bws_network *network, bool has_spare_time, int *partner)
{
    bws_host_order order = {(int)network->hosts.count, network->leaves};
    if (network->near_rounds < BWS_NEAR_ROUNDS) {
        bws_pair_near(order, network->near_rounds++, partner);
        return true;
    }
    bws_retire_lone_ports(network);
    if (network->retest_rounds++ < BWS_RETEST_ROUNDS && bws_pair_suspects(network, false, partner))
        return true;
    network->retest_rounds = BWS_RETEST_ROUNDS;
    if (has_spare_time && bws_pair_far(order, network->far_rounds++, partner))
        return true;
    network->far_rounds = BWS_MAX_FAR_ROUNDS;
    return network->closing_rounds++ < BWS_CLOSING_ROUNDS &&
           bws_pair_suspects(network, true, partner);
}

/* A second timeout with the same partner would not tell which end is at fault. */
static bool timed_out_with(const bws_net_host *host, size_t device, int round)
{
    for (int earlier = 0; earlier < round; earlier++)
        if (host->partners[earlier] == host->partners[round] &&
            bws_latest_timeouts(&host->devices.at[device]) >> earlier & 1)
            return true;
    return false;
}

static bool meet(const bws_network *network, bws_net_host *x, bws_net_host *y, int round)
{
    bool any = false, saves_tries = !network->retest_rounds && network->hosts.count > 2;
    for (size_t i = 0; i < BWS_MIN(x->devices.count, y->devices.count); i++) {
        bws_net_device *ends[] = {&x->devices.at[i], &y->devices.at[i]};
        if (!bws_may_take_part(ends[0]) || !bws_may_take_part(ends[1]) ||
            (ends[0]->port && !bws_ports_match(ends[0]->port, ends[1]->port)) ||
            (saves_tries && timed_out_with(x, i, round)))
            continue;
        for (size_t end = 0; end < BWS_COUNT(ends); end++) {
            ends[end]->met |= 1U << round;
            ends[end]->result = (bws_pair_result){round, {BWS_TIMEOUT}, {BWS_TIMEOUT}};
            ends[end]->has_reported = false;
        }
        any = true;
    }
    return any;
}

/* Returns whether any device has a peer. */
static bool assign(bws_network *network, const int *partner)
{
    bool any = false;
    bws_net_host *hosts = network->hosts.at;
    for (int host = 0; host < (int)network->hosts.count; host++) {
        int other = hosts[host].partners[network->rounds] = partner[host];
        if (other > host && !compare_layouts(&hosts[host], &hosts[other]) &&
            !hosts[host].is_silent && !hosts[other].is_silent)
            any |= meet(network, &hosts[host], &hosts[other], network->rounds);
    }
    return any;
}

bool bws_network_begin_round(bws_network *network, bool has_spare_time)
{
    if (!network->leaves)
        bws_network_put_in_order(network);
    int *partner = bws_alloc(network->hosts.count, sizeof *partner);
    bool has_pairs = false;
    while (!has_pairs && choose_partners(network, has_spare_time, partner))
        has_pairs = assign(network, partner);
    free(partner);
    network->rounds += has_pairs;
    return has_pairs;
}

bws_net_device *bws_network_peer(const bws_network *network, const bws_net_host *host,
                                 size_t device, int round)
{
    return host->devices.at[device].met >> round & 1
               ? &network->hosts.at[host->partners[round]].devices.at[device]
               : NULL;
}

bool bws_sends_first(const bws_network *network, const bws_net_host *host, int round)
{
    return host->partners[round] > host - network->hosts.at;
}

static void take_transfer(bws_net_device *device, int direction, const bws_transfer *transfer,
                          int round)
{
    bws_transfer *best = &device->best[direction];
    device->timed_out |= (uint32_t)(transfer->status == BWS_TIMEOUT) << round;
    device->corrupt |= (uint32_t)(transfer->status == BWS_CORRUPT) << round;
    if (transfer->status == BWS_OK &&
        (best->status != BWS_OK || transfer->bytes_per_s > best->bytes_per_s))
        *best = *transfer;
}

void bws_network_end_round(bws_network *network, bool was_cut_short)
{
    int round = network->rounds - 1;
    BWS_EACH (host, network->hosts)
        BWS_EACH (sender, host->devices) {
            bws_net_device *receiver =
                bws_network_peer(network, host, (size_t)(sender - host->devices.at), round);
            if (!receiver)
                continue;
            const bws_net_host *peer = &network->hosts.at[host->partners[round]];
            const bws_transfer *transfer = sender->result.sent.status != BWS_TIMEOUT
                                               ? &sender->result.sent
                                               : &receiver->result.received;
            if (was_cut_short && transfer->status == BWS_TIMEOUT)
                continue;
            take_transfer(sender, BWS_SENT, transfer, round);
            take_transfer(receiver, BWS_RECEIVED, transfer, round);
            bws_pair row = {.host = host->name,
                            .device = sender->name,
                            .peer_host = peer->name,
                            .peer_device = receiver->name,
                            .round = network->earlier_rounds + round + 1,
                            .turn = bws_sends_first(network, host, round) ? 1 : 2,
                            .run = 1,
                            .switches = bws_switches_between(host->switches, peer->switches)};
            bws_set_transfer(&row, transfer);
            bws_survey_add_pooled(network->survey, BWS_PAIRS, &row);
        }
}

void bws_network_free(bws_network *network)
{
    BWS_EACH (host, network->hosts) {
        BWS_EACH (device, host->devices)
            free(device->port);
        free(host->devices.at);
    }
    free(network->hosts.at);
    free(network->leaves);
}
