/* Differences that go with a device's name on most hosts, which are the design and no fault. */

#include "judge/compare/steps.h"
#include "util/stats.h"

#define MIN_DIFFERENCE 0.02
#define MAX_SAMPLE 4096
#define STANDARD_ERRORS 4

typedef struct {
    const char *name;
    double median;
    size_t hosts;
} namesakes;

typedef struct {
    const char *name;
    double score;
} named_score;

static int compare_names(const void *a, const void *b)
{
    const named_score *x = a, *y = b;
    return x->name != y->name ? BWS_COMPARE(bws_name_id(x->name), bws_name_id(y->name))
                              : BWS_COMPARE(x->score, y->score);
}

static int compare_medians(const void *a, const void *b)
{
    return BWS_COMPARE(((const namesakes *)a)->median, ((const namesakes *)b)->median);
}

bws_name_list bws_distinct_devices(const bws_peers *peers)
{
    /* Every so many hosts, which settles these medians as well as all would. */
    BWS_LIST(named_score) sample = {0};
    size_t stride = 1 + peers->count / MAX_SAMPLE;
    BWS_EACH (peer, *peers)
        if (stride == 1 || (size_t)(peer->host - peers->at->host) % stride == 0)
            BWS_PUSH(sample, (named_score){peer->observation->device->name, peer->score});
    named_score *sorted = sample.at;
    bws_sort(sorted, sample.count, sizeof *sorted, compare_names);
    BWS_LIST(namesakes) all = {0};
    bws_reals rates = {0};
    double spreads = 0;
    for (size_t i = 0; i < sample.count; i++) {
        const char *name = sorted[i].name;
        BWS_PUSH(rates, sorted[i].score);
        if (i + 1 < sample.count && sorted[i + 1].name == name)
            continue;
        if (rates.count >= BWS_MIN_COHORT) {
            BWS_PUSH(all, (namesakes){name, bws_sorted_median(rates.at, rates.count), rates.count});
            spreads += bws_robust_spread(rates.at, rates.count);
        }
        rates.count = 0;
    }
    bws_sort(all.at, all.count, sizeof *all.at, compare_medians);
    bws_name_list distinct = {0};
    BWS_EACH (each, all) {
        const namesakes *usual = &all.at[all.count / 2];
        /* A median's error is a quarter more than a mean's. */
        double error = 1.25 * spreads / (double)all.count *
                       sqrt(1 / (double)each->hosts + 1 / (double)usual->hosts);
        if (fabs(each->median / usual->median - 1) > fmax(MIN_DIFFERENCE, STANDARD_ERRORS * error))
            BWS_PUSH(distinct, each->name);
    }
    free(all.at);
    free(rates.at);
    free(sorted);
    return distinct;
}
