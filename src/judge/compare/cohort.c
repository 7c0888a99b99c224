/* Which figures ought to agree, and how well they do. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "judge/internal.h"
#include "judge/judge.h"
#include "util/key_index.h"
#include "util/stats.h"

typedef struct {
    bws_cohort cohort; /* first, so that the two share an address */
    bws_figure_list figures;
    size_t figure_count; /* of hosts with all their cores */
} cohort_builder;

typedef struct {
    bws_judgement *judgement;
    bws_key_index keys; /* as judgement->cohorts; within one survey a key's bytes identify it */
} cohort_index;

int bws_compare_cohorts(const void *a, const void *b)
{
    return bws_compare_peer_keys(&(*(bws_cohort *const *)a)->key, &(*(bws_cohort *const *)b)->key);
}

const char *bws_cohort_size(const bws_peer_key *key, bws_phrase *room)
{
    return *key->size_class ? key->size_class
                            : BWS_FORMAT(room->text, "%" PRId64, key->working_set_bytes);
}

static cohort_builder *find_builder(const cohort_index *index, const bws_peer_key *key)
{
    size_t number = bws_find_key(&index->keys, key);
    return number == BWS_NO_KEY ? NULL : (cohort_builder *)index->judgement->cohorts.at[number];
}

static cohort_builder *builder_for(cohort_index *index, const bws_peer_key *key)
{
    size_t number = bws_key_number(&index->keys, key);
    if (number == index->judgement->cohorts.count)
        BWS_PUSH(index->judgement->cohorts,
                 bws_duplicate(&(cohort_builder){.cohort.key = *key}, sizeof(cohort_builder)));
    return (cohort_builder *)index->judgement->cohorts.at[number];
}

/* A device that lost cores has fewer threads than its peers, but is still held to their figure. */
static bws_peer_key key_with_lost_cores(const cohort_index *index, const bws_figure *figure,
                                        bws_peer_key key)
{
    const bws_mismatch *cores = &figure->host->mismatches[BWS_CORES];
    bws_peer_key best = key;
    size_t max_figures = 0;
    int64_t max_threads = key.threads + 2 * BWS_MIN(cores->expected - cores->found, 4096);
    for (; key.threads > 0 && key.threads <= max_threads; key.threads++) {
        const cohort_builder *peers = find_builder(index, &key);
        if (peers && peers->figure_count > max_figures) {
            max_figures = peers->figure_count;
            best = key;
        }
    }
    return best;
}

static void join(cohort_builder *into, bws_figure *figure)
{
    figure->cohort = &into->cohort;
    into->cohort.decides |= figure->decides;
    BWS_PUSH(into->figures, figure);
}

static void gather(cohort_index *index, bool lost_cores)
{
    BWS_EACH (figure, index->judgement->figures) {
        if (bws_is_odd(figure->host, BWS_CORES) != lost_cores)
            continue;
        bws_peer_key key = bws_peer_key_of(index->judgement->survey, figure->device, figure->row);
        key.group = figure->host->group;
        if (key.like.kind == BWS_KIND_NUMA && !key.is_cached)
            key.host_memory_bytes = figure->host->usual_memory_bytes;
        if (lost_cores)
            key = key_with_lost_cores(index, figure, key);
        cohort_builder *into = builder_for(index, &key);
        into->figure_count += !lost_cores;
        join(into, figure);
    }
}

/* The baseline may know of a difference that a host or two cannot show. */
static void set_apart_by_name(cohort_index *index, cohort_builder *from)
{
    bws_name_list names = bws_distinct_devices(&from->figures);
    const bws_judgement *past = index->judgement->past;
    bool may_inherit = past && past->has_distinct_devices;
    if (!names.count && !may_inherit)
        return;
    size_t kept = 0;
    BWS_EACH (figure, from->figures) {
        bws_peer_key key = from->cohort.key;
        key.device = (*figure)->row->device;
        bool is_apart = may_inherit && bws_find_past_cohort(past, key);
        BWS_EACH (name, names)
            is_apart |= *name == key.device;
        if (is_apart)
            join(builder_for(index, &key), *figure);
        else
            from->figures.at[kept++] = *figure;
    }
    index->judgement->has_distinct_devices |= kept < from->figures.count;
    from->figures.count = kept;
    free(names.at);
}

static void describe_cohort(const bws_judgement *judgement, cohort_builder *each)
{
    bws_cohort *cohort = &each->cohort;
    bws_figure_list counted = {0};
    bws_reals other_rates = {0};
    BWS_EACH (figure, each->figures) {
        if (bws_counts_in_cohort(*figure))
            BWS_PUSH(counted, *figure);
        else
            BWS_PUSH(other_rates, (*figure)->bytes_per_s);
    }
    bws_find_groups(cohort, &counted, judgement);
    bws_measure_noise(cohort, &counted, judgement);
    cohort->par_bytes_per_s = counted.count ? cohort->all.median_bytes_per_s
                                            : bws_median(other_rates.at, other_rates.count);
    cohort->detectable_loss =
        isnan(cohort->noise) ? NAN : fmax(judgement->tolerance, cohort->noise);
    BWS_EACH (figure, each->figures)
        if (other_rates.count && !bws_counts_in_cohort(*figure))
            (*figure)->noise = (*figure)->host_noise = cohort->noise;
    free(counted.at);
    free(other_rates.at);
}

/* Five, and a little more where there are so many figures that chance alone would reach five. */
static double sigmas_for(const bws_judgement *judgement)
{
    double deciding = 1;
    BWS_EACH (figure, judgement->figures)
        deciding += figure->decides;
    return fmax(BWS_SIGMAS, sqrt(2 * log(deciding)) + 0.4);
}

void bws_form_cohorts(bws_judgement *judgement)
{
    cohort_index index = {judgement, {sizeof(bws_peer_key)}};
    gather(&index, false);
    gather(&index, true);
    for (size_t i = 0, count = judgement->cohorts.count; i < count; i++)
        if (judgement->cohorts.at[i]->decides && !*judgement->cohorts.at[i]->key.device)
            set_apart_by_name(&index, (cohort_builder *)judgement->cohorts.at[i]);
    bws_key_index_free(&index.keys);
    judgement->sigmas = sigmas_for(judgement);
    size_t kept = 0;
    BWS_EACH (cohort, judgement->cohorts) {
        cohort_builder *builder = (cohort_builder *)*cohort;
        if (builder->figures.count) {
            judgement->cohorts.at[kept++] = *cohort;
        } else {
            free(builder->figures.at);
            free(builder);
        }
    }
    judgement->cohorts.count = kept;
    BWS_EACH (cohort, judgement->cohorts) {
        describe_cohort(judgement, (cohort_builder *)*cohort);
        bws_figure_list *figures = &((cohort_builder *)*cohort)->figures;
        bws_list_hosts_of_groups(*cohort, figures, judgement->words);
        free(figures->at);
    }
    bws_sort(judgement->cohorts.at, judgement->cohorts.count, sizeof(bws_cohort *),
             bws_compare_cohorts);
}
