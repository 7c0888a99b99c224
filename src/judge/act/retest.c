#include "judge/act/retest.h"

#include <math.h>

#include "judge/internal.h"
#include "judge/observe/cores.h"

static bool is_suspect(const bws_judgement *judgement, const bws_figure *figure)
{
    if (!figure->decides || figure->is_partly_owned)
        return false;
    bws_comparison cohort = bws_compare_with_cohort(judgement, figure);
    /* A retest is cheap, so it makes no allowance for small samples. Dips can be what makes a
     * cohort look noisy or split, and retests take them out. */
    double noise = fmin(cohort.noise, judgement->sigmas * bws_group_of(figure)->held_to->spread);
    cohort.max_loss = fmax(judgement->tolerance, cohort.noise >= BWS_TOO_NOISY ? 0 : noise);
    bws_comparison past = bws_compare_with_baseline(judgement, figure);
    return bws_falls_short(figure->bytes_per_s, &cohort) || bws_faster_group(figure) ||
           bws_falls_short(figure->bytes_per_s, &past);
}

static int compare_slots(const void *a, const void *b)
{
    return BWS_COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

int32_t *bws_slots_to_retest(const bws_judgement *judgement, size_t *count)
{
    bws_slot_numbers slots = {0};
    BWS_EACH (host, judgement->hosts)
        bws_add_core_retests(judgement, host, &slots);
    BWS_EACH (figure, judgement->figures)
        if (figure->row->slot >= 0 && is_suspect(judgement, figure))
            BWS_PUSH(slots, figure->row->slot);
    *count = bws_sort_unique(slots.at, slots.count, sizeof *slots.at, compare_slots);
    return slots.at;
}
