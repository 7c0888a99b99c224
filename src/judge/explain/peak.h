/* How near a device comes to what its own memory could carry in theory. */
#ifndef BWS_JUDGE_EXPLAIN_PEAK_H
#define BWS_JUDGE_EXPLAIN_PEAK_H

#include "judge/judgement.h"

#define BWS_LOW_SHARE_OF_PEAK 0.5

/* The device's fastest figure in its own memory. NULL unless some probe could have filled that
 * memory: one on an idle device, with enough threads and bytes. */
const bws_observation *bws_best_memory_figure(const bws_judged_host *host,
                                              const bws_device *device);

/* NaN where the peak is unknown. Accepts NULL. */
double bws_share_of_peak(const bws_observation *figure);

#endif
