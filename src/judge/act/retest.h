/* What is measured again before anybody is accused. */
#ifndef BWS_JUDGE_ACT_RETEST_H
#define BWS_JUDGE_ACT_RETEST_H

#include "judge/judge.h"

/* The slots that hold a suspect observation or, with `all`, any that decides; in rising order.
 * The caller frees. */
int32_t *bws_slots_to_retest(const bws_judgement *judgement, bool all, size_t *count);

#endif
