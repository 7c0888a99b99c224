#include "util/stats.h"

#define MAX_SAMPLE 8192
/* A prime falls in with no pattern of devices, rounds or racks. */
#define SAMPLE_STEP UINT64_C(4294967291)

static int compare_reals(const void *a, const void *b)
{
    return BWS_COMPARE(*(const double *)a, *(const double *)b);
}

void bws_sort_reals(double *values, size_t count)
{
    bws_sort(values, count, sizeof *values, compare_reals);
}

bws_reals bws_sorted_sample(bws_reals all)
{
    bws_reals sample = {0};
    for (size_t i = 0; i < BWS_MIN(all.count, MAX_SAMPLE); i++)
        BWS_PUSH(sample, all.at[i * SAMPLE_STEP % all.count]);
    free(all.at);
    bws_sort_reals(sample.at, sample.count);
    return sample;
}

double bws_median(double *values, size_t count)
{
    bws_sort_reals(values, count);
    return bws_sorted_median(values, count);
}
