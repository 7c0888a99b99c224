/* The network rounds' pairs, as text. Each prints nothing for a survey that has none. */
#ifndef BWS_REPORT_SHOW_NETWORK_H
#define BWS_REPORT_SHOW_NETWORK_H

#include <stdio.h>

#include "model/survey.h"

/* A line for each round and distance, and any doubt about what was measured. */
void bws_print_rounds(FILE *out, const bws_survey *survey);

/* Every transfer from and to the host. */
void bws_print_pairs_of(FILE *out, const bws_survey *survey, const bws_host *host);

#endif
