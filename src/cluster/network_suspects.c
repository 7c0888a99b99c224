/* Which hosts are retested in a network round, and with whom. */
#include <math.h>

#include "cluster/network.h"
#include "judge/judgement.h"
#include "util/stats.h"

static bool are_alike(const bws_net_host *x, const bws_net_host *y)
{
    return x->model == y->model && x->devices.count == y->devices.count;
}

typedef struct {
    const bws_net_host *host;
    double share; /* its lowest ratio of rate to par; 0 if it failed or has no figure */
} standing;

static int compare_kinds(const void *a, const void *b)
{
    const bws_net_host *x = ((const standing *)a)->host, *y = ((const standing *)b)->host;
    return x->model != y->model ? strcmp(x->model, y->model)
                                : BWS_COMPARE(x->devices.count, y->devices.count);
}

static double rate_of(const bws_net_device *device, int direction)
{
    bool has_failed = bws_latest_timeouts(device) || device->corrupt;
    return has_failed || device->best[direction].status != BWS_OK
               ? 0
               : device->best[direction].bytes_per_s;
}

/* Compares each host's rate with par, which is the upper quartile of like hosts. The median could
 * be too low, since each slow host also slows its partner. */
static void hold_to_par(standing *alike, size_t count, size_t device, int direction)
{
    double *rates = bws_alloc(count, sizeof *rates);
    for (size_t i = 0; i < count; i++)
        rates[i] = rate_of(&alike[i].host->devices.at[device], direction);
    bws_sort_reals(rates, count);
    double par = fmax(rates[3 * count / 4], 1);
    for (size_t i = 0; i < count; i++)
        alike[i].share =
            fmin(alike[i].share, rate_of(&alike[i].host->devices.at[device], direction) / par);
    free(rates);
}

static int compare_shares(const void *a, const void *b)
{
    const standing *x = a, *y = b;
    return x->share != y->share ? BWS_COMPARE(x->share, y->share) : BWS_COMPARE(x->host, y->host);
}

/* The worst first. The caller frees. */
static standing *rank_hosts(const bws_network *network)
{
    size_t count = network->hosts.count;
    standing *all = bws_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (standing){&network->hosts.at[i], 1};
    bws_sort(all, count, sizeof *all, compare_kinds);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && are_alike(all[first].host, all[end].host);)
            end++;
        for (size_t device = 0; device < all[first].host->devices.count; device++)
            for (int direction = 0; direction < BWS_DIRECTIONS; direction++)
                hold_to_par(all + first, end - first, device, direction);
    }
    bws_sort(all, count, sizeof *all, compare_shares);
    return all;
}

typedef struct {
    const bws_network *network;
    bool *is_sound;
} retest;

static int cost_of_partner(const void *context, int suspect, int other)
{
    const retest *known = context;
    if (!known->is_sound[other])
        return -1;
    const bws_net_host *x = &known->network->hosts.at[suspect],
                       *y = &known->network->hosts.at[other];
    int meetings = 0;
    for (int round = 0; round < known->network->rounds; round++)
        meetings += x->partners[round] == other;
    return 8 * !are_alike(x, y) + 2 * meetings + 3 * (x->switches != y->switches);
}

static bool has_open_failure(const bws_net_host *host)
{
    BWS_EACH (device, host->devices)
        if ((bws_latest_timeouts(device) || device->corrupt) && bws_may_take_part(device))
            return true;
    return false;
}

bool bws_pair_suspects(const bws_network *network, bool only_failures, int *partner)
{
    standing *worst_first = rank_hosts(network);
    retest known = {network, bws_alloc(network->hosts.count, sizeof(bool))};
    BWS_LIST(int) suspects = {0};
    for (const standing *each = worst_first; each < worst_first + network->hosts.count; each++) {
        int host = (int)(each->host - network->hosts.at);
        if (each->host->is_silent)
            continue;
        known.is_sound[host] = each->share >= 1 - BWS_DEFAULT_TOLERANCE;
        if (!known.is_sound[host] && (!only_failures || has_open_failure(each->host)))
            BWS_PUSH(suspects, host);
    }
    bool any = bws_pair_retests(
        (int)network->hosts.count,
        &(bws_retest_wish){suspects.at, suspects.count, &known, cost_of_partner}, partner);
    free(suspects.at);
    free(known.is_sound);
    free(worst_first);
    return any;
}
