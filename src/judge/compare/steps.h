/* What the files of this folder share. bws_compare_all calls the first four. */
#ifndef BWS_JUDGE_COMPARE_STEPS_H
#define BWS_JUDGE_COMPARE_STEPS_H

#include "judge/judgement.h"
#include "util/stats.h"

#define BWS_MANY_HOSTS 32 /* enough to know their noise */
#define BWS_SIGMAS 5
#define BWS_MAD_TO_SIGMA 1.4826
#define BWS_MORE_MEMORY 1.2 /* clearly more: a configuration of its own */

/* These two take either the noisy observations or the exact ones. */
void bws_form_cohorts(bws_judgement *judgement, bool noisy);
void bws_match_baseline(bws_judgement *judgement, bool noisy);
void bws_choose_links(bws_judgement *judgement);
void bws_weigh_losses(bws_judgement *judgement);

static inline bool bws_is_noisy(const bws_observation *observation)
{
    return bws_quantity_of(observation)->scale == BWS_NOISY;
}

/* Higher is better in every score, so one set of statistics serves both directions. This also
 * turns a score back into a value. */
static inline double bws_score_of(const bws_quantity *quantity, double value)
{
    return quantity->better == BWS_LOWER_IS_BETTER ? 1 / value : value;
}

static inline double bws_score(const bws_observation *observation)
{
    return bws_score_of(bws_quantity_of(observation), observation->value);
}

/* The loss that is never low, however small the noise. */
static inline double bws_min_loss(const bws_judgement *judgement, const bws_quantity *quantity)
{
    return fmax(judgement->tolerance, quantity->min_loss);
}

/* The median absolute deviation, scaled to a normal distribution's standard deviation, over the
 * median. NaN for no values. This and bws_find_cuts take positive values in rising order. */
double bws_robust_spread(const double *sorted, size_t count);

/* The loss that chance explains, where `peers` others lie `spread` apart. */
double bws_noise_among(size_t peers, double spread, double sigmas);

/* Where each distinct population begins, and then `count`. */
typedef struct {
    size_t at[17], count;
} bws_cuts;

bws_cuts bws_find_cuts(const double *sorted, size_t count, size_t hosts, double min_gap);

typedef BWS_LIST(const char *) bws_name_list;

/* The names under which devices differ from the rest on most hosts. The caller frees `at`. */
bws_name_list bws_distinct_devices(const bws_peers *peers);

/* Sets the `tail_spread` of noisy cohorts, which their modes and their noise allow for. It needs
 * the `median` and the `devices` of their `all`. */
void bws_measure_tails(const bws_judgement *judgement, bws_cohort **cohorts, size_t count);

/* For exact values. Sorts the peers. */
void bws_find_usual(bws_cohort *cohort);
/* For noisy values. The scores are those of all its peers, or of a sample. */
void bws_find_modes(bws_cohort *cohort, bws_reals sorted_scores, const bws_judgement *judgement);
void bws_measure_noise(bws_cohort *cohort, const bws_judgement *judgement);

/* With the same key, and the least configuration that has about as much memory or more. NULL where
 * there is none. */
const bws_cohort *bws_find_past_cohort(const bws_judgement *past, bws_peer_key key);

#endif
