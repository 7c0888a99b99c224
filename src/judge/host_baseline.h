/* The part of a fleet's survey that one host needs as its baseline. */
#ifndef BWS_JUDGE_HOST_BASELINE_H
#define BWS_JUDGE_HOST_BASELINE_H

#include "model/survey.h"

/* For each measurement, whether it is needed to judge that host against the fleet: its own, and a
 * sample of each cohort. Sorts the survey. The caller frees. */
bool *bws_rows_of_baseline(bws_survey *fleet, const char *host_name);

#endif
