/* Which losses are more than one unlucky observation. */
#include "judge/compare/compare.h"
#include "judge/compare/steps.h"
#include "util/stats.h"

/* Of an even number of probes, the better middle one must lose this share of what is allowed. */
#define SUPPORT 0.75

static bool is_same_path(const bws_observation *x, const bws_observation *y)
{
    if (!x->is_link && !y->is_link) /* any other that decides is of the device's own memory */
        return true;
    const bws_survey *survey = x->host->judgement->survey;
    const bws_access *a = bws_access_of(survey, x->row), *b = bws_access_of(survey, y->row);
    /* A cable has lanes of its own for each direction. */
    return a->memory == b->memory && a->memory_index == b->memory_index &&
           (a->memory != BWS_AT_REMOTE || a->kind == b->kind);
}

/* The deciding probes of one memory or link that have something to be compared with. */
typedef struct {
    bws_members figures;
    bws_reals depths, detectable_losses;
    size_t low, in_slower_mode;
} path;

static void add_probe(path *to, bws_observation *figure)
{
    bws_comparison cohort = bws_compare_with_cohort(figure),
                   past = bws_compare_with_baseline(figure);
    figure->is_weighed = true;
    if (!cohort.peer && !past.peer)
        return;
    double depth = fmax(bws_depth_of_loss(figure->kindest, &cohort),
                        bws_depth_of_loss(figure->kindest, &past));
    figure->loss = depth > 1 ? BWS_LONE_LOSS : BWS_NO_LOSS;
    BWS_PUSH(to->figures, figure);
    BWS_PUSH(to->depths, depth);
    BWS_PUSH(to->detectable_losses, bws_choose_reference(figure, &cohort, &past)->detectable_loss);
    to->low += depth > 1;
    to->in_slower_mode += bws_faster_mode(figure) != NULL;
}

static void weigh_path(path *probes)
{
    size_t count = probes->figures.count;
    if (!count)
        return;
    bool is_slow =
        bws_median(probes->depths.at, count) > 1 && probes->depths.at[(count - 1) / 2] > SUPPORT;
    bws_sort_reals(probes->detectable_losses.at, count);
    BWS_EACH (each, probes->figures) {
        bws_observation *figure = *each;
        bool was_retested = figure->attempts > 1;
        if (figure->loss && (is_slow || was_retested))
            figure->loss = BWS_PROVEN_LOSS;
        else if (figure->loss && 2 * probes->low >= count)
            figure->loss = BWS_DOUBTFUL_LOSS;
        figure->is_on_slow_path = is_slow;
        figure->is_in_slower_mode =
            bws_faster_mode(figure) && (was_retested || 2 * probes->in_slower_mode >= count);
        figure->detectable_loss = probes->detectable_losses.at[count / 2];
    }
}

static bool is_to_weigh(const bws_observation *each)
{
    return each->decides && !each->is_busy && !each->is_partly_owned && !each->is_weighed;
}

static void weigh_figures(bws_observations *figures, path *probes)
{
    const bws_observation *end = figures->at + figures->count;
    BWS_EACH (first, *figures) {
        if (!is_to_weigh(first))
            continue;
        probes->figures.count = probes->depths.count = probes->detectable_losses.count = 0;
        probes->low = probes->in_slower_mode = 0;
        for (bws_observation *each = first; each < end && each->device == first->device; each++)
            if (is_to_weigh(each) && is_same_path(first, each))
                add_probe(probes, each);
        weigh_path(probes);
    }
}

static void weigh_fact(bws_observation *fact)
{
    bws_comparison with = bws_compare(fact);
    if (!bws_is_low(fact, &with))
        return;
    bool is_sure = !bws_is_noisy(fact) || fact->attempts > 1 ||
                   bws_loss_of(fact->kindest, &with) > with.quantity->sure_loss;
    fact->loss = is_sure ? BWS_PROVEN_LOSS : BWS_DOUBTFUL_LOSS;
}

void bws_weigh_losses(bws_judgement *judgement)
{
    path probes = {0};
    BWS_EACH (host, judgement->hosts) {
        if (host->figures.count)
            weigh_figures(&host->figures, &probes);
        BWS_EACH (fact, host->facts) {
            if (is_to_weigh(fact))
                weigh_fact(fact);
            host->has_low_fact |= fact->loss != BWS_NO_LOSS;
        }
    }
    free(probes.figures.at);
    free(probes.depths.at);
    free(probes.detectable_losses.at);
}
