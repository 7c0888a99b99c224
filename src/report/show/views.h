/* What `show`, `plan` and `classify` print. */
#ifndef BWS_REPORT_SHOW_VIEWS_H
#define BWS_REPORT_SHOW_VIEWS_H

#include <stdio.h>

#include "classify/ceiling.h"
#include "judge/judge.h"
#include "plan/plan.h"

void bws_print_survey(FILE *out, const bws_survey *survey);
void bws_print_survey_json(FILE *out, const bws_survey *survey);

/* One host on one page, for a vendor's ticket. */
void bws_print_host_page(FILE *out, const bws_judgement *judgement, const bws_judged_host *host);
void bws_print_host_json(FILE *out, const bws_judgement *judgement, const bws_judged_host *host);

void bws_print_plan(FILE *out, const bws_plan *plan);
void bws_print_plan_json(FILE *out, const bws_plan *plan);

void bws_print_pattern(FILE *out, const bws_classification *result, const bws_ceiling *ceiling);
void bws_print_pattern_json(FILE *out, const bws_classification *result,
                            const bws_ceiling *ceiling);

#endif
