/* Finds each device's and each cohort's past. */
#include <string.h>

#include "judge/internal.h"
#include "judge/judge.h"
#include "util/stats.h"

typedef BWS_LIST(const bws_figure *) gpu_index; /* the first figure of each GPU, by UUID */

static int compare_uuids(const void *a, const void *b)
{
    return strcmp((*(const bws_figure *const *)a)->device->uuid,
                  (*(const bws_figure *const *)b)->device->uuid);
}

static gpu_index index_gpus(const bws_judgement *past)
{
    gpu_index gpus = {0};
    BWS_EACH (figure, past->figures)
        if (*figure->device->uuid &&
            (figure == past->figures.at || figure[-1].device != figure->device))
            BWS_PUSH(gpus, figure);
    bws_sort(gpus.at, gpus.count, sizeof *gpus.at, compare_uuids);
    return gpus;
}

/* A UUID that two hosts claim, as after a move between merged runs, names neither. */
static const bws_figure *first_by_uuid(const gpu_index *gpus, const bws_figure *figure)
{
    const bws_figure **found =
        gpus->count ? bsearch(&figure, gpus->at, gpus->count, sizeof *gpus->at, compare_uuids)
                    : NULL;
    if (!found || (found > gpus->at && !compare_uuids(found - 1, found)) ||
        (found + 1 < gpus->at + gpus->count && !compare_uuids(found + 1, found)))
        return NULL;
    return *found;
}

static const bws_figure *first_by_name(const bws_judged_host *then, const bws_figure *figure)
{
    for (size_t i = 0; then && i < then->figures.count; i++)
        if (strcmp(then->figures.at[i].device->name, figure->device->name) == 0)
            return &then->figures.at[i];
    return NULL;
}

static bool is_same_probe(const bws_figure *now, const bws_figure *then)
{
    if (strcmp(now->row->access, then->row->access) != 0)
        return false;
    bws_peer_key key = now->cohort->key;
    /* These follow from who else was surveyed. */
    key.device = then->cohort->key.device;
    key.group = then->cohort->key.group;
    key.host_memory_bytes = then->cohort->key.host_memory_bytes;
    if (bws_is_odd(now->host, BWS_CORES) && key.threads < then->cohort->key.threads)
        key.threads = then->cohort->key.threads;
    /* What a tier is called, and so how many of its kind there are, changes with hwloc's version
     * and ours. The domain is still the same one. */
    bool is_renamed = strcmp(key.like.memory_kind, then->cohort->key.like.memory_kind) != 0 ||
                      key.like.domains_per_package != then->cohort->key.like.domains_per_package;
    if (is_renamed && key.like.kind == BWS_KIND_NUMA &&
        bws_has_same_domains(now->host, then->host)) {
        key.like.memory_kind = then->cohort->key.like.memory_kind;
        key.like.domains_per_package = then->cohort->key.like.domains_per_package;
    }
    return bws_compare_peer_keys(&key, &then->cohort->key) == 0;
}

/* Among the figures of the device that `first` begins. */
static const bws_figure *same_probe(const bws_figure *first, const bws_figure *now)
{
    if (!first)
        return NULL;
    const bws_figure *end = first->host->figures.at + first->host->figures.count;
    for (const bws_figure *then = first; then < end && then->device == first->device; then++)
        if (bws_counts_in_cohort(then) && is_same_probe(now, then))
            return then;
    return NULL;
}

static void match_host(const bws_judgement *past, const gpu_index *gpus, bws_judged_host *host)
{
    const bws_judged_host *then = bws_judged_host_named(past, host->row->name);
    const bws_figure *by_name = NULL, *by_uuid = NULL;
    host->past_figures = bws_alloc(host->figures.count, sizeof(bws_figure *));
    BWS_EACH (figure, host->figures) {
        if (figure == host->figures.at || figure[-1].device != figure->device) {
            by_name = first_by_name(then, figure);
            by_uuid = first_by_uuid(gpus, figure);
        }
        /* A link's speed belongs to the slot, and does not move with the card. */
        host->past_figures[figure - host->figures.at] =
            same_probe(by_uuid && !figure->is_link ? by_uuid : by_name, figure);
    }
}

typedef struct {
    bws_cohort *cohort;
    double ratio;
} change;

static int compare_changes(const void *a, const void *b)
{
    const change *x = a, *y = b;
    return x->cohort != y->cohort ? BWS_COMPARE((uintptr_t)x->cohort, (uintptr_t)y->cohort)
                                  : BWS_COMPARE(x->ratio, y->ratio);
}

static void measure_changes(bws_judgement *judgement)
{
    BWS_LIST(change) changes = {0};
    BWS_EACH (figure, judgement->figures)
        if (bws_past_of(figure) && figure->decides && bws_counts_in_cohort(figure))
            BWS_PUSH(changes, (change){figure->cohort,
                                       figure->bytes_per_s / bws_past_of(figure)->bytes_per_s});
    bws_sort(changes.at, changes.count, sizeof(change), compare_changes);
    bws_reals ratios = {0};
    BWS_EACH (each, changes) {
        BWS_PUSH(ratios, each->ratio);
        if (each + 1 < changes.at + changes.count && each[1].cohort == each->cohort)
            continue;
        each->cohort->change_spread = bws_robust_spread(ratios.at, ratios.count);
        ratios.count = 0;
    }
    free(ratios.at);
    free(changes.at);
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
    /* A name that only this survey sets apart was with the others then. */
    key.device = judgement->survey->no_text;
    return then ? then : bws_find_past_cohort(judgement->past, key);
}

const char *bws_changes_since_baseline(const bws_judgement *judgement, const bws_figure *figure)
{
    static const struct {
        const char *name;
        size_t offset;
    } settings[] = {{"BIOS", offsetof(bws_host, bios_version)},
                    {"microcode", offsetof(bws_host, microcode)},
                    {"OS kernel", offsetof(bws_host, os_kernel)},
                    {"governor", offsetof(bws_host, governor)},
                    {"driver", offsetof(bws_host, driver)}};
    if (!judgement->past)
        return NULL;
    const bws_judged_host *past = bws_judged_host_named(judgement->past, figure->row->host);
    const bws_figure *peer = bws_compare_with_baseline(judgement, figure).peer;
    past = past ? past : peer ? peer->host : NULL;
    bws_buffer text = {0};
    for (size_t i = 0; past && i < BWS_COUNT(settings); i++) {
        const char *now =
                       *(const char *const *)((const char *)figure->host->row + settings[i].offset),
                   *then = *(const char *const *)((const char *)past->row + settings[i].offset);
        if (*now && *then && strcmp(now, then) != 0)
            bws_buffer_printf(&text, "%s%s %.40s to %.40s", text.count ? ", " : "",
                              settings[i].name, then, now);
    }
    const char *changes = text.count ? bws_intern(judgement->words, text.at) : NULL;
    free(text.at);
    return changes;
}

void bws_match_baseline(bws_judgement *judgement)
{
    gpu_index gpus = index_gpus(judgement->past);
    BWS_EACH (host, judgement->hosts)
        match_host(judgement->past, &gpus, host);
    free(gpus.at);
    BWS_EACH (cohort, judgement->cohorts)
        (*cohort)->past = past_of(judgement, *cohort);
    measure_changes(judgement);
}
