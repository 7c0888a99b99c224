/* What is measured again before anybody is accused. */
#ifndef BWS_JUDGE_ACT_RETEST_H
#define BWS_JUDGE_ACT_RETEST_H

#include "judge/judge.h"

/* The slots that hold a suspect figure, in rising order. The caller frees. */
int32_t *bws_slots_to_retest(const bws_judgement *judgement, size_t *count);

#endif
