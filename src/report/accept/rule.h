/* One rule of a contract, and its result, as text. */
#ifndef BWS_REPORT_ACCEPT_RULE_H
#define BWS_REPORT_ACCEPT_RULE_H

#include <stdio.h>

#include "accept/result.h"

/* "at least 189 GB/s (90% of 210 GB/s), at most 231 GB/s" */
bws_phrase bws_limits_text(const bws_rule *rule);
/* A host's or a device's, in the rule's unit where that is a rate. */
bws_phrase bws_own_figure_text(const bws_rule *rule, double figure);

/* A line for each, as it was understood. */
void bws_print_rules(FILE *out, const bws_rules *rules);
void bws_print_rule_result(FILE *out, const bws_rule_result *result);
void bws_print_failing_hosts(FILE *out, const bws_accept_hosts *hosts);

#endif
