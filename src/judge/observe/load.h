/* Whether other work ran beside a measurement. */
#ifndef BWS_JUDGE_OBSERVE_LOAD_H
#define BWS_JUDGE_OBSERVE_LOAD_H

#include "model/survey.h"

/* The other load, in cores, that is usual for each model's hosts, by the id of the model's pooled
 * name; NaN under three hosts. Where `baseline` is not NULL, the lower of the two surveys' counts.
 * Both must be sorted. The caller frees. */
double *bws_usual_loads(const bws_survey *survey, const bws_survey *baseline);

bool bws_is_busy(const bws_measurement *row, const bws_device *device, const double *usual_loads);

#endif
