#include "util/stats.h"

static int compare_reals(const void *a, const void *b)
{
    return BWS_COMPARE(*(const double *)a, *(const double *)b);
}

void bws_sort_reals(double *values, size_t count)
{
    bws_sort(values, count, sizeof *values, compare_reals);
}

double bws_median(double *values, size_t count)
{
    bws_sort_reals(values, count);
    return bws_sorted_median(values, count);
}
