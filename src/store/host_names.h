/* Surveys that are merged may name one host with and without its domain. */
#ifndef BWS_STORE_HOST_NAMES_H
#define BWS_STORE_HOST_NAMES_H

#include "model/survey.h"
#include "util/text.h"

/* Removes from `expected` the hosts that the survey has, under either form of their name. */
void bws_drop_present_hosts(const bws_survey *survey, bws_strings *expected);

/* Gives each such host the name that it has in its latest run, in every table. Names stay apart
 * where a short one fits several, and where one run has both. Runs must be numbered in time order,
 * and the survey must be sorted afterwards. */
void bws_unify_host_names(bws_survey *survey);

#endif
