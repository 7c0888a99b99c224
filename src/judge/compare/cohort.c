/* Which observations ought to agree, and how well they do. */
#include <string.h>

#include "judge/compare/compare.h"
#include "judge/compare/steps.h"
#include "util/key_index.h"
#include "util/stats.h"

typedef struct {
    bws_judgement *judgement;
    bws_key_index keys;             /* within one survey, a key's bytes identify it */
    BWS_LIST(bws_cohort *) cohorts; /* by the numbers of the keys */
} cohort_index;

static int compare_cohorts(const void *a, const void *b)
{
    return bws_compare_peer_keys(&(*(bws_cohort *const *)a)->key, &(*(bws_cohort *const *)b)->key);
}

static bws_cohort *cohort_for(cohort_index *index, const bws_peer_key *key)
{
    size_t number = bws_key_number(&index->keys, key);
    if (number == index->cohorts.count)
        BWS_PUSH(index->cohorts, bws_duplicate(&(bws_cohort){*key}, sizeof(bws_cohort)));
    return index->cohorts.at[number];
}

/* `key` begins as that of its probe or its device. */
static void complete_key(bws_peer_key *key, const bws_observation *each, const char *none)
{
    unsigned by = bws_quantity_of(each)->peers;
    key->quantity = each->quantity;
    key->variant = each->variant;
    /* A network link's source names the model whose links are its peers. */
    if (each->quantity == BWS_Q_NETWORK_BANDWIDTH && *each->variant) {
        key->like.model = each->variant;
        key->variant = none;
    }
    key->group = *each->host->group ? each->host->group : none;
    if (by & BWS_BY_PROBE && key->like.kind == BWS_KIND_NUMA && !key->is_cached)
        key->host_memory_bytes = each->host->usual_memory_bytes;
    if (by & BWS_BY_NAME)
        key->device = each->device && !*each->part ? each->device->name : each->part;
    if (by & BWS_BY_CPU_MODEL)
        key->cpu_model = each->host->row->cpu_model;
    if (by & BWS_BY_GPU_COUNT)
        key->gpus = each->host->row->gpus;
}

static size_t size_of(const bws_cohort *cohort)
{
    return cohort->peers.count + cohort->others.count;
}

/* A device that lost cores has fewer threads than its peers, but is still held to their figure. */
static int32_t threads_of_peers(const cohort_index *index, bws_peer_key key, int64_t lost)
{
    int32_t best = key.threads;
    size_t most = 0;
    int64_t max_threads = key.threads + 2 * BWS_MIN(lost, 4096);
    for (; key.threads > 0 && key.threads <= max_threads; key.threads++) {
        size_t number = bws_find_key(&index->keys, &key);
        if (number < index->cohorts.count && size_of(index->cohorts.at[number]) > most) {
            most = size_of(index->cohorts.at[number]);
            best = key.threads;
        }
    }
    return best;
}

static void join(bws_cohort *into, bws_observation *each)
{
    each->cohort = into;
    into->decides |= each->decides;
    if (!bws_counts_in_cohort(each)) {
        BWS_PUSH(into->others, each);
        return;
    }
    into->allowance = BWS_MAX(into->allowance, each->allowance);
    BWS_PUSH(into->peers,
             (bws_peer){each, each->host, bws_is_noisy(each) ? bws_score(each) : each->value});
}

static void place(cohort_index *index, bws_observation *each)
{
    const bws_survey *survey = index->judgement->survey;
    bws_peer_key key = bws_device_key_of(survey, each->device);
    if (bws_quantity_of(each)->peers & BWS_BY_PROBE)
        key = bws_peer_key_of(survey, each->device, each->row);
    complete_key(&key, each, survey->no_text);
    if (each->host->lost_cores)
        key.threads = threads_of_peers(index, key, each->host->lost_cores);
    join(cohort_for(index, &key), each);
}

static void gather(cohort_index *index, bool noisy)
{
    for (int has_lost_cores = 0; has_lost_cores <= 1; has_lost_cores++)
        BWS_EACH (host, index->judgement->hosts) {
            if ((host->lost_cores > 0) != has_lost_cores)
                continue;
            for (size_t i = 0; noisy && i < host->figures.count; i++)
                place(index, &host->figures.at[i]);
            BWS_EACH (fact, host->facts)
                if (bws_is_noisy(fact) == noisy)
                    place(index, fact);
        }
    BWS_EACH (each, index->judgement->stand_ins)
        if (bws_is_noisy(each) == noisy)
            place(index, each);
}

static void count_lost_cores(bws_judged_host *host)
{
    const bws_observation *cores = bws_find_fact(host, BWS_Q_CORES, NULL);
    if (!cores)
        return;
    bws_comparison with = bws_compare(cores);
    host->lost_cores = bws_is_low(cores, &with) ? (int64_t)(with.expected - cores->value) : 0;
}

/* A host counts as having the usual memory, unless it has clearly more. Each such step up is a
 * configuration of its own. */
static void set_usual_memory(bws_judgement *judgement, const bws_cohort *hosts)
{
    bws_judged_host *all = judgement->hosts.at;
    double usual = hosts->peers.count ? hosts->all.typical->value : 0;
    BWS_EACH (unknown, hosts->others)
        all[(*unknown)->host - all].usual_memory_bytes = (int64_t)fmin(usual, 0x1p62);
    BWS_EACH (peer, hosts->peers) {
        usual = peer->score > BWS_MORE_MEMORY * usual ? peer->score : usual;
        all[peer->host - all].usual_memory_bytes = (int64_t)fmin(usual, 0x1p62);
    }
}

/* The baseline may know of a difference that a host or two cannot show. */
static void place_by_name(cohort_index *index, bws_name_list distinct, bws_observation *each)
{
    const bws_judgement *past = index->judgement->past;
    bws_peer_key key = each->cohort->key;
    key.device = each->device->name;
    bool is_apart = past && past->has_distinct_devices && bws_find_past_cohort(past, key);
    BWS_EACH (name, distinct)
        is_apart |= *name == key.device;
    index->judgement->has_distinct_devices |= is_apart;
    join(is_apart ? cohort_for(index, &key) : each->cohort, each);
}

static void set_apart_by_name(cohort_index *index, bws_cohort *from)
{
    bws_name_list distinct = bws_distinct_devices(&from->peers);
    const bws_judgement *past = index->judgement->past;
    if (!distinct.count && !(past && past->has_distinct_devices))
        return;
    bws_cohort all = *from;
    *from = (bws_cohort){all.key};
    BWS_EACH (peer, all.peers)
        place_by_name(index, distinct, peer->observation);
    BWS_EACH (other, all.others)
        place_by_name(index, distinct, *other);
    free(all.peers.at);
    free(all.others.at);
    free(distinct.at);
}

static void describe_noisy(const bws_judgement *judgement, bws_cohort *cohort, bws_reals scores)
{
    bws_find_modes(cohort, scores, judgement);
    bws_measure_noise(cohort, judgement);
    bws_reals others = {0};
    BWS_EACH (other, cohort->others) {
        (*other)->noise = (*other)->host_noise = cohort->noise;
        if (!cohort->peers.count && !isnan((*other)->value))
            BWS_PUSH(others, bws_score(*other));
    }
    cohort->par = cohort->peers.count ? cohort->all.median : bws_median(others.at, others.count);
    double min_loss = bws_min_loss(judgement, &bws_quantities[cohort->key.quantity]);
    cohort->detectable_loss = isnan(cohort->noise) ? NAN : fmax(min_loss, cohort->noise);
    free(others.at);
}

/* A sample will do for a cohort that accuses nobody. */
static bws_reals sorted_scores(const bws_cohort *cohort)
{
    bws_reals scores = {0};
    BWS_RESERVE(scores, cohort->peers.count);
    BWS_EACH (peer, cohort->peers)
        scores.at[scores.count++] = peer->score;
    if (!cohort->decides && bws_is_figure(cohort->key.quantity))
        return bws_sorted_sample(scores);
    bws_sort_reals(scores.at, scores.count);
    return scores;
}

static void describe(bws_judgement *judgement, bws_cohort *cohort, bws_reals scores)
{
    if (bws_quantities[cohort->key.quantity].scale == BWS_NOISY)
        describe_noisy(judgement, cohort, scores);
    else
        bws_find_usual(cohort);
    if (cohort->key.quantity == BWS_Q_MEMORY)
        set_usual_memory(judgement, cohort);
}

/* Five, and a little more where there are so many figures that chance alone would reach five. */
static double sigmas_for(const bws_judgement *judgement)
{
    double deciding = 1;
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (figure, host->figures)
            deciding += figure->decides;
    return fmax(BWS_SIGMAS, sqrt(2 * log(deciding)) + 0.4);
}

void bws_form_cohorts(bws_judgement *judgement, bool noisy)
{
    if (noisy) {
        judgement->sigmas = fmax(judgement->sigmas, sigmas_for(judgement));
        BWS_EACH (host, judgement->hosts)
            count_lost_cores(host);
    }
    cohort_index index = {judgement, {sizeof(bws_peer_key)}};
    gather(&index, noisy);
    for (size_t i = 0, count = index.cohorts.count; i < count; i++) {
        const bws_cohort *cohort = index.cohorts.at[i];
        if (cohort->decides && !*cohort->key.device &&
            bws_quantities[cohort->key.quantity].peers & BWS_BY_PROBE)
            set_apart_by_name(&index, index.cohorts.at[i]);
    }
    bws_reals *scores = bws_alloc(index.cohorts.count, sizeof *scores);
    for (size_t i = 0; noisy && i < index.cohorts.count; i++) {
        scores[i] = sorted_scores(index.cohorts.at[i]);
        index.cohorts.at[i]->all.median = bws_sorted_median(scores[i].at, scores[i].count);
        index.cohorts.at[i]->all.devices = index.cohorts.at[i]->peers.count;
    }
    if (noisy)
        bws_measure_tails(judgement, index.cohorts.at, index.cohorts.count);
    BWS_EACH (cohort, index.cohorts) {
        bws_reals own = scores[cohort - index.cohorts.at];
        if (size_of(*cohort)) {
            describe(judgement, *cohort, own);
            BWS_PUSH(judgement->cohorts, *cohort);
        } else {
            free(*cohort);
        }
        free(own.at);
    }
    free(scores);
    free(index.cohorts.at);
    bws_key_index_free(&index.keys);
    bws_sort(judgement->cohorts.at, judgement->cohorts.count, sizeof(bws_cohort *),
             compare_cohorts);
}
