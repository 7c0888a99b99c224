/* Surveys that are merged may name one host with and without its domain. */
#ifndef BWS_STORE_HOST_NAMES_H
#define BWS_STORE_HOST_NAMES_H

#include "model/survey.h"
#include "util/text.h"

/* Removes from `expected` the hosts that the survey has, under either form of their name. */
void bws_drop_present_hosts(const bws_survey *survey, bws_strings *expected);

/* Gives a host with two names the one that it has in its latest run, in every table. The two names
 * are kept if the short one fits several hosts, or if one run has both. Runs must be numbered in
 * time order. Sort the survey afterwards. */
void bws_unify_host_names(bws_survey *survey);

#endif
