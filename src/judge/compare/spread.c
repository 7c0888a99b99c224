/* Robust statistics of positive values in rising order. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "judge/compare/steps.h"
#include "util/stats.h"

#define QUARTILES_TO_SIGMA 1.349
#define CUT_DEPTH 4 /* bws_cuts has room for this */

double bws_robust_spread(const double *sorted, size_t count)
{
    /* Deviations rise on both sides of the median, so merging the sides puts them in order. */
    double median = bws_sorted_median(sorted, count), middle[2] = {NAN, NAN};
    size_t below = count / 2, above = count / 2;
    for (size_t taken = 0; count && taken <= count / 2; taken++) {
        bool goes_down =
            below && (above == count || median - sorted[below - 1] < sorted[above] - median);
        middle[1] = goes_down ? median - sorted[--below] : sorted[above++] - median;
        if (taken == (count - 1) / 2)
            middle[0] = middle[1];
    }
    return BWS_MAD_TO_SIGMA * (middle[0] + middle[1]) / 2 / median;
}

/* A few peers may agree by luck, so the factor is about Student's t at 3.8 normal deviations. That
 * is 650 for two peers, which would pass any loss, so it is capped by what healthy hardware does:
 * the margin is set for hosts that differ by up to 5%, and bench/scorecard.c checks it. */
double bws_noise_among(size_t peers, double spread, double sigmas)
{
    if (peers >= BWS_MANY_HOSTS)
        return sigmas * spread;
    double freedom = fmax((double)peers - 1, 1),
           student = sqrt(freedom * expm1(3.8 * 3.8 / freedom)) * spread,
           cap = peers <= 2   ? 0.16 + 2 * spread
                 : peers == 3 ? 0.105 + 1.5 * spread
                              : 0.13 + 2 * spread;
    return fmax(sigmas * spread, fmin(student, cap));
}

/* The values from `first` to `cut`, against those from there to `end`. */
typedef struct {
    double gap, spread;
    double below, above; /* the values beside the cut, from 0 and 1 at the two medians */
} contrast;

/* By quartiles, which take no time to find. */
static double quick_spread(const double *sorted, size_t count)
{
    size_t quarter = (count - 1) / 4;
    return (sorted[count - 1 - quarter] - sorted[quarter]) / QUARTILES_TO_SIGMA /
           bws_sorted_median(sorted, count);
}

static contrast contrast_at(const double *sorted, size_t first, size_t cut, size_t end)
{
    double low = bws_sorted_median(sorted + first, cut - first),
           high = bws_sorted_median(sorted + cut, end - cut),
           slower = quick_spread(sorted + first, cut - first),
           faster = quick_spread(sorted + cut, end - cut);
    return (contrast){1 - low / high, sqrt((slower * slower + faster * faster) / 2),
                      (sorted[cut - 1] - low) / (high - low), (sorted[cut] - low) / (high - low)};
}

/* Among the cuts that leave each value with the nearer median. 0 where there is none. */
static size_t sharpest_cut(const double *sorted, size_t first, size_t end)
{
    size_t best = 0;
    double sharpest = 0;
    for (size_t cut = first + 2; cut + 2 <= end; cut++) {
        /* Most cuts are far from midway, which shows without a division. */
        double low = bws_sorted_median(sorted + first, cut - first),
               step = bws_sorted_median(sorted + cut, end - cut) - low;
        if (sorted[cut - 1] - low > 0.51 * step || sorted[cut] - low < 0.49 * step)
            continue;
        contrast at = contrast_at(sorted, first, cut, end);
        double sharpness = at.gap / (at.spread + 1e-9);
        if (at.below < 0.5 && at.above >= 0.5 && sharpness > sharpest) {
            sharpest = sharpness;
            best = cut;
        }
    }
    return best;
}

static void add_cuts(bws_cuts *cuts, const double *sorted, size_t first, size_t end, int depth)
{
    size_t cut = depth ? sharpest_cut(sorted, first, end) : 0;
    if (!cut)
        return;
    add_cuts(cuts, sorted, first, cut, depth - 1);
    cuts->at[cuts->count++] = cut;
    add_cuts(cuts, sorted, cut, end, depth - 1);
}

/* Whether the cut at[1] parts two populations. The halves of one normal or uniform population are
 * under three spreads apart, and a cut in its tail is not midway. */
static bool is_clear(contrast sides, const size_t *at, size_t hosts, double min_gap)
{
    size_t samples = BWS_MAX(BWS_MIN(hosts, at[2] - at[0]), 2);
    double needed = bws_noise_among(samples - 1, sides.spread, 3 + fmin(2, 50 / (double)samples));
    return sides.below < 0.5 && sides.above >= 0.5 && sides.gap > fmax(needed, min_gap) + 1e-9;
}

/* Moves the cut at[1] until each value is with the nearer median, or gives up. */
static void settle(const double *sorted, size_t *at)
{
    for (size_t moves = at[2] - at[0]; moves--;) {
        contrast sides = contrast_at(sorted, at[0], at[1], at[2]);
        if (sides.below >= 0.5 && at[1] > at[0] + 2)
            at[1]--;
        else if (sides.above < 0.5 && at[1] + 2 < at[2])
            at[1]++;
        else
            return;
    }
}

/* Cuts too finely and then joins, since one side of a true cut may hold several populations. */
bws_cuts bws_find_cuts(const double *sorted, size_t count, size_t hosts, double min_gap)
{
    bws_cuts cuts = {.count = 1};
    add_cuts(&cuts, sorted, 0, count, CUT_DEPTH);
    cuts.at[cuts.count++] = count;
    while (cuts.count > 2) {
        size_t weakest = 0;
        double least = INFINITY;
        for (size_t i = 1; i + 1 < cuts.count; i++)
            settle(sorted, cuts.at + i - 1);
        for (size_t i = 1; i + 1 < cuts.count; i++) {
            contrast sides = contrast_at(sorted, cuts.at[i - 1], cuts.at[i], cuts.at[i + 1]);
            if (sides.gap < least && !is_clear(sides, cuts.at + i - 1, hosts, min_gap)) {
                least = sides.gap;
                weakest = i;
            }
        }
        if (!weakest)
            break;
        memmove(cuts.at + weakest, cuts.at + weakest + 1,
                (--cuts.count - weakest) * sizeof(size_t));
    }
    return cuts;
}
