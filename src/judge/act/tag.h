/* The reason that a node is drained with: "bwsurvey: ", a sentence for people, and a tag for each
 * fault, such as [slow_core:numa0/cores]. A tag is a cause and a key: see coverage.h. */
#ifndef BWS_JUDGE_ACT_TAG_H
#define BWS_JUDGE_ACT_TAG_H

#include "judge/judge.h"

/* The manual promises this prefix, and the scripts know it too. */
#define BWS_OUR_REASON "bwsurvey:"
/* An extended regular expression for a tag and the space before it. */
#define BWS_TAG_PATTERN " \\[[a-z_]+:[^] ]+\\]"
/* What a reason with no tag stands for. */
#define BWS_UNTAGGED_CAUSE "earlier"
#define BWS_KEY_ALL "all"

/* Both are among the judgement's words, so equal texts are equal pointers. */
typedef struct {
    const char *cause, *key;
} bws_tag;

typedef BWS_LIST(bws_tag) bws_tags;

/* Unless one has that key already. Returns whether it was added. */
bool bws_add_tag(bws_tags *tags, bws_tag tag);

/* Adds those of one of our reasons. Text may follow them, since Slurm appends to reasons. */
void bws_read_tags(const bws_judgement *judgement, const char *reason, bws_tags *tags);

/* One line. The sentence is cut to leave room for the tags, which are never cut. */
const char *bws_drain_reason(const bws_judgement *judgement, const bws_finding *worst,
                             const bws_tags *tags);

#endif
