/* The runs of a merged survey that are not their hosts' latest. */
#ifndef BWS_JUDGE_EARLIER_H
#define BWS_JUDGE_EARLIER_H

#include "judge/judgement.h"

/* Compares them, the newest first, and calls `visit` with each batch. `is_wanted` may be NULL; it
 * leaves out the batches in which it holds for no earlier row. */
void bws_visit_earlier_runs(const bws_judgement *latest,
                            bool (*is_wanted)(const bws_survey *survey, const bws_host *row),
                            void (*visit)(const bws_judgement *earlier, void *context),
                            void *context);

/* Sets each host's `old_fault`. */
void bws_find_old_faults(bws_judgement *latest);

#endif
