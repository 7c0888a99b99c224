/* What is said of an acceptance. The text prints it, and the JSON carries it to the report. */
#ifndef BWS_REPORT_ACCEPT_WORDING_H
#define BWS_REPORT_ACCEPT_WORDING_H

#include "accept/repair.h"

#define BWS_RUN_RULES_UNCHECKED                                                                    \
    "STREAM's run rules were not checked: that takes 'run --profile acceptance'."

typedef struct {
    const char *name, *meaning;
} bws_flaw_text;

extern const bws_flaw_text bws_flaw_texts[BWS_FLAWS];

/* "FAILED: 1 of 2 rules is not met" */
bws_phrase bws_headline_text(const bws_acceptance *result);
/* "The first result was FAILED: ...". Repairs count from 0. */
bws_phrase bws_before_repair_text(const bws_acceptance *before, size_t repair);
/* "" where there were none. */
bws_phrase bws_after_repairs_text(size_t repairs);

/* "median of copy per host" */
bws_phrase bws_subject_text(const bws_rule *rule);
/* "at least 189 GB/s (90% of 210 GB/s), at most 231 GB/s" */
bws_phrase bws_limits_text(const bws_rule *rule);

/* In the rule's unit. A part that does not apply is "". */
typedef struct {
    bws_phrase figure, limit, margin;
} bws_margin_text;

bws_margin_text bws_rule_margin_text(const bws_rule_result *result);
bws_margin_text bws_failure_margin_text(const bws_rule *rule, const bws_rule_failure *failure);

/* "triad, numa1: from 152 GB/s to 203 GB/s". The caller frees. */
char *bws_change_text(const bws_figure_change *change);

/* Of the numbers in the sheet and in JSON. */
const char *bws_figure_unit(const bws_rule *rule);

/* "355 GB/s is 6.08% under the limit of 378 GB/s"; "" where there is no figure. */
bws_phrase bws_miss_text(const bws_rule *rule, const bws_rule_failure *failure);
/* "under the limit" or "over the limit", of a failure that has a figure. */
const char *bws_side_text(const bws_rule_failure *failure);

#endif
