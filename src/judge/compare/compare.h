/* Observations against their peers and their past. Only this folder knows of medians, noise,
 * directions and baselines. */
#ifndef BWS_JUDGE_COMPARE_COMPARE_H
#define BWS_JUDGE_COMPARE_COMPARE_H

#include "judge/judgement.h"

#define BWS_TOO_NOISY 0.25 /* where such a loss would pass, nothing can be called ok */

/* Forms the cohorts, matches the baseline, and sets each deciding observation's `loss`. */
void bws_compare_all(bws_judgement *judgement);

/* An observation against one reference. Its numbers are NaN where there is no reference. */
typedef struct {
    const bws_quantity *quantity;
    bws_reference against;
    const bws_observation *peer; /* one that has the expected value, or NULL */
    double expected, threshold;  /* in the quantity's unit; a value beyond the second is low */
    /* Of a noisy quantity only. */
    double noise;
    double max_loss;        /* the largest loss that passes */
    double detectable_loss; /* more, where such a loss would change what it is compared with */
} bws_comparison;

bws_comparison bws_compare_with_cohort(const bws_observation *observation);
bws_comparison bws_compare_with_baseline(const bws_observation *observation);
/* With whichever of those two it falls short of; else with the one that can show a smaller loss. */
bws_comparison bws_compare(const bws_observation *observation);
/* The same choice, for a caller that has both. */
const bws_comparison *bws_choose_reference(const bws_observation *own, const bws_comparison *cohort,
                                           const bws_comparison *past);

/* 0.9 where the value is ten times worse than expected, whichever way is better. */
double bws_loss_of(double value, const bws_comparison *with);
/* The loss divided by `max_loss`, so that over 1 is low; NaN where there is no reference. */
double bws_depth_of_loss(double value, const bws_comparison *with);
bool bws_falls_short(double value, const bws_comparison *with);
/* Whether even its `kindest` value falls short. Accepts NULL. */
bool bws_is_low(const bws_observation *observation, const bws_comparison *with);
/* Whether it is worth a retest, which takes less proof than a finding. */
bool bws_is_suspect(const bws_observation *observation);

/* Its own cohort or, where that is too small, the baseline's if there is one. */
const bws_cohort *bws_usual_cohort(const bws_observation *observation);
/* A member of that cohort that has the usual value; NULL where none is known. */
const bws_observation *bws_usual(const bws_observation *observation);

/* By its cohort, or else by the baseline; NaN where there is neither. */
double bws_expected(const bws_observation *observation);
bool bws_has_baseline(const bws_observation *observation);

/* Of a noisy observation. */
const bws_mode *bws_mode_of(const bws_observation *observation);
const bws_mode *bws_mode_at(const bws_cohort *cohort, double score);
/* The mode that leaves its own in doubt, or NULL. */
const bws_mode *bws_faster_mode(const bws_observation *observation);
/* Whether it is sound, or else large and of one speed. A few unrelated faults are neither. */
bool bws_is_population(const bws_cohort *cohort, const bws_mode *mode);

#endif
