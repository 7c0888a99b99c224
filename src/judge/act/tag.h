/* The reason that a node is drained with: "bwsurvey: ", a sentence for people, and a tag for us,
 * such as [slow_core numa0 read]. */
#ifndef BWS_JUDGE_ACT_TAG_H
#define BWS_JUDGE_ACT_TAG_H

#include "judge/judge.h"

/* The manual promises this prefix, and slurm/retest.sh knows it too. */
#define BWS_OUR_REASON "bwsurvey:"

/* `device` and `access` are "" where the fault is not about one. */
typedef struct {
    char cause[32], device[32], access[96];
} bws_tag;

bws_tag bws_tag_of(const bws_finding *finding);

/* One short line. The sentence is cut to leave room for the tag. */
bws_phrase bws_drain_reason(const bws_finding *finding);

/* Returns whether the reason has a tag. Text may follow it, since Slurm appends to reasons. */
bool bws_read_tag(const char *reason, bws_tag *tag);

#endif
