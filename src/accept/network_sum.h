/* A rule's figure from the pairs. A device's row holds only its best transfer. */
#ifndef BWS_ACCEPT_NETWORK_SUM_H
#define BWS_ACCEPT_NETWORK_SUM_H

#include "accept/steps.h"

/* The highest sum that these devices of one host had in one round, or for `worst` the lowest. NaN
 * where the survey has no pairs of theirs. */
double bws_sum_of_a_round(bws_trial *trial, const bws_term *terms, size_t count);

/* Of the terms' run. Refuses terms that are not all of its network devices, and a run that has no
 * bisection. */
int bws_sum_across_halves(const bws_trial *trial, const bws_term *terms, size_t count,
                          double *bytes_per_s, bws_error *err);

/* With any partner, so that a slow or a far one does not fail it. NaN where none was timed. */
double bws_lowest_latency(bws_trial *t, const bws_term *term);

#endif
