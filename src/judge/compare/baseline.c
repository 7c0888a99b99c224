/* Finds each observation's and each cohort's past. */
#include <string.h>

#include "judge/compare/steps.h"
#include "util/stats.h"

/* A host or one of its devices, in the baseline. */
typedef struct {
    const bws_judged_host *host; /* NULL where the baseline lacks it */
    const bws_device *device;
} owner;

typedef BWS_LIST(owner) gpu_index; /* by UUID */

static int compare_uuids(const void *a, const void *b)
{
    return strcmp(((const owner *)a)->device->uuid, ((const owner *)b)->device->uuid);
}

static gpu_index index_gpus(const bws_judgement *past)
{
    gpu_index gpus = {0};
    BWS_EACH (host, past->hosts)
        BWS_EACH (figure, host->figures)
            if (*figure->device->uuid &&
                (figure == host->figures.at || figure[-1].device != figure->device))
                BWS_PUSH(gpus, (owner){host, figure->device});
    bws_sort(gpus.at, gpus.count, sizeof *gpus.at, compare_uuids);
    return gpus;
}

/* A UUID that two hosts claim, as after a move between merged runs, names neither. */
static owner by_uuid(const gpu_index *gpus, const bws_device *device)
{
    const owner key = {.device = device};
    const owner *found = gpus->count && device
                             ? bsearch(&key, gpus->at, gpus->count, sizeof key, compare_uuids)
                             : NULL;
    if (!found || (found > gpus->at && !compare_uuids(found - 1, found)) ||
        (found + 1 < gpus->at + gpus->count && !compare_uuids(found + 1, found)))
        return (owner){0};
    return *found;
}

static owner by_name(const bws_judged_host *then, const bws_device *device)
{
    for (size_t i = 0; then && device && i < then->devices.count; i++)
        if (strcmp(then->devices.at[i].name, device->name) == 0)
            return (owner){then, &then->devices.at[i]};
    return (owner){device ? NULL : then};
}

/* Whether it has several NUMA domains, and as many as it had. */
static bool has_same_domains(const bws_judged_host *host, const bws_judged_host *past)
{
    const bws_observation *now = bws_find_fact(host, BWS_Q_NUMA_DOMAINS, NULL),
                          *then = bws_find_fact(past, BWS_Q_NUMA_DOMAINS, NULL);
    return now && then && now->value > 1 && now->value == then->value;
}

static bool is_same_probe(const bws_observation *now, const bws_observation *then)
{
    if (strcmp(now->row->access, then->row->access) != 0)
        return false;
    bws_peer_key key = now->cohort->key;
    /* These follow from who else was surveyed. */
    key.device = then->cohort->key.device;
    key.group = then->cohort->key.group;
    key.host_memory_bytes = then->cohort->key.host_memory_bytes;
    if (now->host->lost_cores && key.threads < then->cohort->key.threads)
        key.threads = then->cohort->key.threads;
    /* What a kind of memory is called, and so how many domains have it, changes with hwloc's
     * version and ours. The domain is still the same one. */
    bool is_renamed = strcmp(key.like.memory_kind, then->cohort->key.like.memory_kind) != 0 ||
                      key.like.domains_per_package != then->cohort->key.like.domains_per_package;
    if (is_renamed && key.like.kind == BWS_KIND_NUMA && has_same_domains(now->host, then->host)) {
        key.like.memory_kind = then->cohort->key.like.memory_kind;
        key.like.domains_per_package = then->cohort->key.like.domains_per_package;
    }
    return bws_compare_peer_keys(&key, &then->cohort->key) == 0;
}

static bool is_same(const bws_observation *now, const bws_observation *then)
{
    return now->quantity == then->quantity && bws_counts_in_cohort(then) &&
           !strcmp(now->part, then->part) && !strcmp(now->variant, then->variant) &&
           (!(bws_quantity_of(now)->peers & BWS_BY_PROBE) || is_same_probe(now, then));
}

/* The two surveys have nearly the same order, so each search starts where the last one ended. */
static const bws_observation *find_past(const bws_observation *now, owner then, size_t *next)
{
    if (!then.host)
        return NULL;
    const bws_observations *all =
        bws_is_figure(now->quantity) ? &then.host->figures : &then.host->facts;
    for (size_t tried = 0; tried < all->count; tried++, ++*next) {
        *next = *next < all->count ? *next : 0;
        if (all->at[*next].device == then.device && is_same(now, &all->at[*next]))
            return &all->at[(*next)++];
    }
    return NULL;
}

static void match_host(const gpu_index *gpus, bws_judged_host *host, bool noisy)
{
    const bws_judged_host *then = bws_judged_host_named(host->judgement->past, host->row->name);
    const bws_device *device = NULL;
    owner slot = {then}, card = {0};
    size_t next = 0;
    BWS_EACH_OBSERVATION (each, host) {
        if (bws_is_noisy(each) != noisy || !(bws_quantity_of(each)->past & BWS_OWN_PAST))
            continue;
        if (each->device != device) {
            device = each->device;
            slot = by_name(then, device);
            card = by_uuid(gpus, device);
        }
        /* A link's speed belongs to the slot, and does not move with the card. */
        each->past = find_past(each, card.host && !each->is_link ? card : slot, &next);
    }
}

static double spread_of_changes(const bws_cohort *cohort)
{
    bws_reals ratios = {0};
    BWS_EACH (peer, cohort->peers)
        if (peer->observation->past && peer->observation->decides)
            BWS_PUSH(ratios, peer->score / bws_score(peer->observation->past));
    bws_sort_reals(ratios.at, ratios.count);
    double spread = ratios.count ? bws_robust_spread(ratios.at, ratios.count) : 0;
    free(ratios.at);
    return spread;
}

const bws_cohort *bws_find_past_cohort(const bws_judgement *past, bws_peer_key key)
{
    double own = (double)key.host_memory_bytes;
    key.host_memory_bytes = 0;
    size_t first = 0;
    for (size_t end = past->cohorts.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (bws_compare_peer_keys(&past->cohorts.at[middle]->key, &key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < past->cohorts.count; first++) {
        const bws_cohort *then = past->cohorts.at[first];
        key.host_memory_bytes = then->key.host_memory_bytes;
        if (bws_compare_peer_keys(&then->key, &key))
            break;
        if (!key.host_memory_bytes || own <= BWS_MORE_MEMORY * (double)key.host_memory_bytes)
            return then;
    }
    return NULL;
}

static const bws_cohort *past_of(const bws_judgement *judgement, const bws_cohort *cohort)
{
    bws_peer_key key = cohort->key;
    const bws_cohort *then = bws_find_past_cohort(judgement->past, key);
    if (!(bws_quantities[key.quantity].peers & BWS_BY_PROBE))
        return then;
    /* A name that only this survey sets apart was with the others then. */
    key.device = judgement->survey->no_text;
    return then ? then : bws_find_past_cohort(judgement->past, key);
}

void bws_match_baseline(bws_judgement *judgement, bool noisy)
{
    gpu_index gpus = index_gpus(judgement->past);
    BWS_EACH (host, judgement->hosts)
        match_host(&gpus, host, noisy);
    free(gpus.at);
    BWS_EACH (cohort, judgement->cohorts) {
        (*cohort)->past = past_of(judgement, *cohort);
        const bws_quantity *quantity = &bws_quantities[(*cohort)->key.quantity];
        if (quantity->scale == BWS_NOISY && quantity->past & BWS_OWN_PAST)
            (*cohort)->change_spread = spread_of_changes(*cohort);
    }
}
