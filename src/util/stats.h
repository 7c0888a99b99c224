/* Order statistics. Each gives NaN for no values. */
#ifndef BWS_UTIL_STATS_H
#define BWS_UTIL_STATS_H

#include <math.h>

#include "util/alloc.h"

typedef BWS_LIST(double) bws_reals;

void bws_sort_reals(double *values, size_t count);

/* Up to 8,192 of them, in rising order. That many give a quantile to within a few hundredths of the
 * standard deviation. Frees `all`; the caller frees the result. */
bws_reals bws_sorted_sample(bws_reals all);

static inline double bws_sorted_median(const double *sorted, size_t count)
{
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
}

/* Sorts `values`. */
double bws_median(double *values, size_t count);

#endif
