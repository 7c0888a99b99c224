/* Which hosts are retested in a network round, and with whom. */
#include "cluster/network.h"
#include "judge/observe/pairs/links.h"

#define ALIKE 0.1 /* suspects whose rates are this close may have the same cause */

/* What the rounds so far have shown of a host. */
typedef struct {
    const bws_net_host *host;
    double rate; /* of its slowest link; 0 if one failed or has no figure */
    size_t kind;
    bool is_sound;
} standing;

typedef struct {
    const bws_network *network;
    standing *hosts;
    int *host_of_name; /* by the id of a name */
    bool pairs_suspects;
} retest;

static bws_link_kind kind_of(const void *context, const char *name, const char *device)
{
    const retest *known = context;
    (void)device;
    return (bws_link_kind){known->hosts[known->host_of_name[bws_name_id(name)]].host->model};
}

static bool has_failed(const bws_net_host *host)
{
    BWS_EACH (device, host->devices)
        if (!bws_is_closed(device) && (bws_latest_timeouts(device) || device->corrupt))
            return true;
    return false;
}

static void weigh_hosts(retest *known)
{
    const bws_network *network = known->network;
    bws_pair_list pairs = {0};
    BWS_EACH (pair, network->survey->pairs)
        if (pair->round > network->earlier_rounds && pair->status == BWS_OK)
            BWS_PUSH(pairs, pair);
    double tolerance = network->tolerance > 0 ? network->tolerance : BWS_DEFAULT_TOLERANCE;
    bws_links links = bws_weigh_links(pairs, tolerance, kind_of, known);
    for (int pass = 0; pass < 2; pass++)
        BWS_EACH (link, links.all) {
            standing *own = &known->hosts[known->host_of_name[bws_name_id(link->host)]];
            double rate = fmin(link->rates[BWS_SENT].kindest, link->rates[BWS_RECEIVED].kindest);
            if (!pass)
                *own =
                    (standing){own->host, has_failed(own->host) ? 0 : INFINITY, link->kind, true};
            own->rate = fmin(own->rate, rate);
            own->is_sound &= own->rate > 0 && !link->is_suspect;
        }
    bws_links_free(&links);
    free(pairs.at);
}

static int cost_of_partner(const void *context, int suspect, int other)
{
    const retest *known = context;
    const standing *x = &known->hosts[suspect], *y = &known->hosts[other];
    int meetings = 0;
    for (int round = 0; round < known->network->rounds; round++)
        meetings += x->host->partners[round] == other;
    if (y->host->is_silent)
        return -1;
    /* With no topology, two suspects may be each other's only neighbours. */
    bool may_be_neighbours = known->pairs_suspects && !*x->host->switches && x->rate > 0;
    if (!y->is_sound)
        return may_be_neighbours && !meetings && x->kind == y->kind &&
                       fabs(y->rate / x->rate - 1) < ALIKE
                   ? 0
                   : -1;
    return may_be_neighbours + 8 * (x->kind != y->kind) + 2 * meetings +
           3 * (x->host->switches != y->host->switches);
}

static bool has_open_failure(const bws_net_host *host)
{
    BWS_EACH (device, host->devices)
        if ((bws_latest_timeouts(device) || device->corrupt) && bws_may_take_part(device))
            return true;
    return false;
}

static int compare_rates(const void *a, const void *b)
{
    const standing *x = a, *y = b;
    return x->rate != y->rate ? BWS_COMPARE(x->rate, y->rate) : BWS_COMPARE(x->host, y->host);
}

bool bws_pair_suspects(const bws_network *network, bool only_failures, int *partner)
{
    size_t count = network->hosts.count;
    /* The first retest is with a sound host, which clears those that only had bad partners. */
    retest known = {network, bws_alloc(count, sizeof(standing)),
                    bws_alloc(bws_names_count(network->survey->names), sizeof(int)),
                    !only_failures && network->retest_rounds == 2};
    for (size_t i = 0; i < count; i++) {
        known.hosts[i].host = &network->hosts.at[i];
        known.host_of_name[bws_name_id(network->hosts.at[i].name)] = (int)i;
    }
    weigh_hosts(&known);
    standing *worst_first = bws_duplicate(known.hosts, count * sizeof(standing));
    bws_sort(worst_first, count, sizeof(standing), compare_rates);
    BWS_LIST(int) suspects = {0};
    for (const standing *each = worst_first; each < worst_first + count; each++)
        if (!each->host->is_silent && !each->is_sound &&
            (!only_failures || has_open_failure(each->host)))
            BWS_PUSH(suspects, (int)(each->host - network->hosts.at));
    bool any = bws_pair_retests(
        (int)count, &(bws_retest_wish){suspects.at, suspects.count, &known, cost_of_partner},
        partner);
    free(suspects.at);
    free(worst_first);
    free(known.hosts);
    free(known.host_of_name);
    return any;
}
