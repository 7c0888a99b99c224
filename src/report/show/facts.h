/* Single facts of a survey, so that no script has to pick them out of a table. */
#ifndef BWS_REPORT_SHOW_FACTS_H
#define BWS_REPORT_SHOW_FACTS_H

#include <stdio.h>

#include "model/survey.h"

bool bws_has_measurements(const bws_survey *survey);

/* One line. `host` is for the fact "cpus" alone, and otherwise NULL. */
int bws_print_fact(FILE *out, const bws_survey *survey, const char *name, const char *host,
                   bws_error *err);

#endif
