/* Which losses are more than one unlucky figure. */
#include <math.h>

#include "judge/internal.h"
#include "util/stats.h"

/* Of the threshold: what a probe must lose to bear out a loss that the median probe shows. */
#define SUPPORT 0.75

static bool is_same_path(const bws_survey *survey, const bws_figure *x, const bws_figure *y)
{
    if (!x->is_link && !y->is_link) /* any other that decides is of the device's own memory */
        return true;
    const bws_access *a = bws_access_of(survey, x->row), *b = bws_access_of(survey, y->row);
    /* A cable has lanes of its own for each direction. */
    return a->memory == b->memory && a->memory_index == b->memory_index &&
           (a->memory != BWS_AT_REMOTE || a->kind == b->kind);
}

/* The deciding probes of one memory or link that have something to be compared with. */
typedef struct {
    bws_figure_list figures;
    bws_reals depths, detectable_losses;
    size_t low, outrun;
} path;

static void add_probe(path *to, const bws_judgement *judgement, bws_figure *figure)
{
    bws_comparison cohort = bws_compare_with_cohort(judgement, figure),
                   past = bws_compare_with_baseline(judgement, figure);
    figure->is_weighed = true;
    if (!cohort.peer && !past.peer)
        return;
    double depth = fmax(bws_depth_of_loss(bws_upper_bytes_per_s(figure), &cohort),
                        bws_depth_of_loss(bws_upper_bytes_per_s(figure), &past));
    figure->loss = depth > 1 ? BWS_LONE_LOSS : BWS_NO_LOSS;
    BWS_PUSH(to->figures, figure);
    BWS_PUSH(to->depths, depth);
    BWS_PUSH(to->detectable_losses, bws_compare(judgement, figure).detectable_loss);
    to->low += depth > 1;
    to->outrun += bws_faster_group(figure) != NULL;
}

static void weigh(path *probes)
{
    size_t count = probes->figures.count;
    if (!count)
        return;
    bool is_slow =
        bws_median(probes->depths.at, count) > 1 && probes->depths.at[(count - 1) / 2] > SUPPORT;
    bws_sort_reals(probes->detectable_losses.at, count);
    BWS_EACH (each, probes->figures) {
        bws_figure *figure = *each;
        bool was_retested = figure->attempts > 1;
        if (figure->loss && (is_slow || was_retested))
            figure->loss = BWS_PROVEN_LOSS;
        else if (figure->loss && 2 * probes->low >= count)
            figure->loss = BWS_DOUBTFUL_LOSS;
        figure->is_on_slow_path = is_slow;
        figure->is_outrun =
            bws_faster_group(figure) && (was_retested || 2 * probes->outrun >= count);
        figure->detectable_loss = probes->detectable_losses.at[count / 2];
    }
}

static bool is_to_weigh(const bws_figure *figure)
{
    return figure->decides && bws_counts_in_cohort(figure) && !figure->is_weighed;
}

void bws_weigh_losses(bws_judgement *judgement)
{
    path probes = {0};
    const bws_figure *end = judgement->figures.at + judgement->figures.count;
    BWS_EACH (first, judgement->figures) {
        if (!is_to_weigh(first))
            continue;
        probes.figures.count = probes.depths.count = probes.detectable_losses.count = 0;
        probes.low = probes.outrun = 0;
        for (bws_figure *figure = first; figure < end && figure->device == first->device; figure++)
            if (is_to_weigh(figure) && is_same_path(judgement->survey, first, figure))
                add_probe(&probes, judgement, figure);
        weigh(&probes);
    }
    free(probes.figures.at);
    free(probes.depths.at);
    free(probes.detectable_losses.at);
}
