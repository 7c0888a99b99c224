/* Merges surveys and journals into one survey. Each survey's runs stay runs of their own; the
 * journals of one job become one run. Runs are numbered from 1 in time order. */
#ifndef BWS_STORE_MERGE_H
#define BWS_STORE_MERGE_H

#include "model/survey.h"
#include "util/text.h"

typedef struct bws_merger bws_merger;

bws_merger *bws_merger_create(void);

/* Copies the runs of a validated survey, except those that an earlier input gave. Returns how many
 * it left out. */
size_t bws_merge_survey(bws_merger *merger, const bws_survey *survey);
/* Copies a decoded journal, and returns true, unless an earlier input gave the same. Add journals
 * after surveys, since a job's own file holds more. For the root's journal, `expected` lists the
 * job's hosts. */
bool bws_merge_journal(bws_merger *merger, const bws_survey *part, const bws_strings *expected);

/* Destroys the merger. A host of `expected` that is in no input is recorded as missing from
 * the latest run. Returns NULL if nothing was added. */
bws_survey *bws_merger_finish(bws_merger *merger, const bws_strings *expected, bws_error *err);

/* A new survey of the measurements marked in `is_kept`, without their samples, and of the devices,
 * hosts, runs and labels that they belong to. `from` must be sorted. NULL where none is marked. */
bws_survey *bws_survey_subset(const bws_survey *from, const bool *is_kept, bws_error *err);

/* host_names.c: surveys that are merged may name one host with and without its domain. */

/* Removes from `expected` the hosts that the survey has, under either form of their name. */
void bws_drop_present_hosts(const bws_survey *survey, bws_strings *expected);

/* Gives a host with two names the one that it has in its latest run, in every table. The two names
 * are kept if the short one fits several hosts, or if one run has both. Runs must be numbered in
 * time order. Sort the survey afterwards. */
void bws_unify_host_names(bws_survey *survey);

#endif
