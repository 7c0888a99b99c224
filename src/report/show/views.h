/* What `run`, `show`, `plan` and `classify` print. */
#ifndef BWS_REPORT_SHOW_VIEWS_H
#define BWS_REPORT_SHOW_VIEWS_H

#include <stdio.h>

#include "classify/ceiling.h"
#include "judge/judge.h"
#include "plan/plan.h"

/* Leaves one line of the screen for the file's name. */
void bws_print_run_screen(FILE *out, const bws_judgement *judgement);
/* One object, in two pieces. */
void bws_print_run_json_start(FILE *out, const char *path);
void bws_print_run_json_rest(FILE *out, const bws_judgement *judgement);

bool bws_has_measurements(const bws_survey *survey);
/* One line. `host` is for the fact "cpus" alone, and otherwise NULL. */
int bws_print_fact(FILE *out, const bws_survey *survey, const char *name, const char *host,
                   bws_error *err);

void bws_print_survey(FILE *out, const bws_survey *survey);
void bws_print_survey_json(FILE *out, const bws_survey *survey);

/* The bisection, the slowest round and each distance's rate. Returns the lines. */
int bws_print_fabric(FILE *out, const bws_survey *survey);
/* A line for each network round and distance, and any doubt about what was measured. */
void bws_print_rounds(FILE *out, const bws_survey *survey);
/* Every transfer from and to the host. */
void bws_print_pairs_of(FILE *out, const bws_survey *survey, const bws_host *host);

/* One host on one page, for a vendor's ticket. */
void bws_print_host_page(FILE *out, const bws_judgement *judgement, const bws_judged_host *host);
void bws_print_host_json(FILE *out, const bws_judgement *judgement, const bws_judged_host *host);

void bws_print_plan(FILE *out, const bws_plan *plan);
void bws_print_plan_json(FILE *out, const bws_plan *plan);

void bws_print_pattern(FILE *out, const bws_classification *result, const bws_ceiling *ceiling);
void bws_print_pattern_json(FILE *out, const bws_classification *result,
                            const bws_ceiling *ceiling);

#endif
