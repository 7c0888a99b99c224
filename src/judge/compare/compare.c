/* What a figure is expected to be, and by how much it may fall short. */
#include <math.h>
#include <string.h>

#include "judge/internal.h"
#include "judge/judge.h"

static bws_comparison comparison_of(const bws_judgement *judgement, bws_reference against,
                                    const bws_figure *peer, double expected, double noise)
{
    double max_loss = fmax(judgement->tolerance, noise);
    return (bws_comparison){against, peer, expected, noise, max_loss, max_loss};
}

static const bws_comparison no_comparison = {
    .expected_bytes_per_s = NAN, .noise = NAN, .max_loss = NAN, .detectable_loss = NAN};

const bws_group *bws_faster_group(const bws_figure *figure)
{
    return bws_group_of(figure)->held_to->outrun_by;
}

/* The slowest that is ok, or NULL. */
static const bws_group *last_sound_group(const bws_cohort *cohort)
{
    const bws_group *last = NULL;
    BWS_EACH (group, cohort->groups)
        last = group->held_to == group && !group->outrun_by ? group : last;
    return last;
}

bws_comparison bws_compare_with_cohort(const bws_judgement *judgement, const bws_figure *figure)
{
    if (figure->cohort->all.devices < BWS_MIN_COHORT)
        return no_comparison;
    const bws_group *group = bws_group_of(figure)->held_to,
                    *last = last_sound_group(figure->cohort);
    bws_comparison with = comparison_of(judgement, BWS_AGAINST_COHORT, group->typical,
                                        group->median_bytes_per_s, figure->noise);
    /* A device that slows down passes for one of a slower group first. */
    last = last && last > group ? last : group;
    double loss = fmax(with.max_loss, figure->host_noise / (1 - last->fall)),
           share = (1 - last->fall) * (last->median_bytes_per_s / group->median_bytes_per_s);
    with.detectable_loss = loss + (1 - loss) * (1 - share);
    return with;
}

/* More of a smaller working set can stay in cache, so an older figure may be higher for that alone.
 */
static bws_comparison allow_for_size(bws_comparison with, const bws_figure *figure)
{
    if (!with.peer || figure->row->level != BWS_LEVEL_MEMORY)
        return with;
    double cache = (double)figure->device->cache_total_bytes,
           then = (double)with.peer->row->working_set_bytes,
           now = (double)figure->row->working_set_bytes;
    if (cache > 0 && then > 0 && then < now)
        with.detectable_loss = with.max_loss =
            fmax(with.max_loss, fmin(cache / then, 1) - cache / now);
    return with;
}

/* Both surveys tell of the noise, and one or two hosts say less than the other survey does. */
static double noise_of_both(const bws_judgement *judgement, const bws_cohort *now,
                            const bws_cohort *then, bool is_own_past)
{
    double spread = now->all.hosts < BWS_MIN_COHORT && !isnan(then->spread) ? then->spread
                    : now->all.hosts >= BWS_MANY_HOSTS && is_own_past
                        ? now->spread
                        : fmax(now->spread, then->spread);
    return isnan(spread) ? NAN
                         : bws_noise_among(now->all.devices + then->all.devices - 1, spread,
                                           judgement->sigmas);
}

/* The slowest group that nothing is known against, since a new host may be of any. */
static const bws_group *models_group(const bws_cohort *then)
{
    const bws_group *last = then->groups.at;
    BWS_EACH (group, then->groups)
        last = group->held_to == group ? group : last;
    return last;
}

/* Only deciding figures have their `loss` set, but a cache's figure names the cause. */
static bool was_low(const bws_judgement *past, const bws_figure *figure)
{
    if (figure->decides)
        return figure->loss || figure->is_on_slow_path;
    bws_comparison cohort = bws_compare_with_cohort(past, figure);
    return bws_falls_short(figure->bytes_per_s, &cohort);
}

static bws_comparison compare_with_past(const bws_judgement *judgement, const bws_figure *figure)
{
    const bws_figure *past = bws_past_of(figure);
    const bws_cohort *now = figure->cohort, *then = past ? past->cohort : now->past;
    if (!then)
        return no_comparison;
    /* Where its tier was taken for another then, it was low against devices that are no peers. */
    bool is_own_past = past && (!was_low(judgement->past, past) ||
                                bws_compare_device_classes(&now->key.like, &then->key.like));
    double noise = noise_of_both(judgement, now, then, is_own_past);
    if (is_own_past) {
        /* The ratio of two noisy figures is noisier than either, by up to the root of two. */
        if (!isnan(noise))
            noise = fmax(noise, fmin(judgement->sigmas * now->change_spread, M_SQRT2 * noise));
        return comparison_of(judgement, BWS_AGAINST_OWN_PAST, past, past->bytes_per_s, noise);
    }
    const bws_group *group = past ? bws_group_of(past)->held_to : models_group(then);
    return group->typical ? comparison_of(judgement, BWS_AGAINST_MODELS_PAST, group->typical,
                                          group->median_bytes_per_s, noise)
                          : no_comparison;
}

bws_comparison bws_compare_with_baseline(const bws_judgement *judgement, const bws_figure *figure)
{
    return allow_for_size(compare_with_past(judgement, figure), figure);
}

double bws_depth_of_loss(double bytes_per_s, const bws_comparison *comparison)
{
    /* A loss of exactly the tolerance passes, however it was rounded. */
    return (1 - bytes_per_s / comparison->expected_bytes_per_s) / (comparison->max_loss + 1e-9);
}

bool bws_falls_short(double bytes_per_s, const bws_comparison *comparison)
{
    return bws_depth_of_loss(bytes_per_s, comparison) > 1;
}

bws_comparison bws_compare(const bws_judgement *judgement, const bws_figure *figure)
{
    bws_comparison cohort = bws_compare_with_cohort(judgement, figure),
                   past = bws_compare_with_baseline(judgement, figure);
    if (!past.peer || bws_falls_short(bws_upper_bytes_per_s(figure), &cohort))
        return cohort;
    bool cohort_is_finer = figure->cohort->all.hosts >= BWS_MIN_COHORT &&
                           cohort.detectable_loss <= past.detectable_loss;
    return cohort_is_finer && !bws_falls_short(bws_upper_bytes_per_s(figure), &past) ? cohort
                                                                                     : past;
}

bws_cache_state bws_state_of_caches(const bws_judgement *judgement, const bws_figure *of)
{
    size_t fine = 0, low = 0;
    BWS_EACH (figure, of->host->figures) {
        if (figure->device != of->device || figure->is_busy ||
            (figure->row->level != BWS_LEVEL_L1 && figure->row->level != BWS_LEVEL_L2))
            continue;
        bws_comparison cohort = bws_compare_with_cohort(judgement, figure),
                       past = bws_compare_with_baseline(judgement, figure);
        if (bws_falls_short(figure->bytes_per_s, &cohort) ||
            bws_falls_short(figure->bytes_per_s, &past))
            low++;
        else if (cohort.detectable_loss < BWS_TOO_NOISY || past.detectable_loss < BWS_TOO_NOISY)
            fine++;
    }
    return low > fine ? BWS_CACHES_SLOW : fine > low ? BWS_CACHES_FINE : BWS_CACHES_UNKNOWN;
}

double bws_expected_bytes_per_s(const bws_judgement *judgement, const bws_figure *figure)
{
    bws_comparison cohort = bws_compare_with_cohort(judgement, figure);
    return (cohort.peer ? cohort : bws_compare_with_baseline(judgement, figure))
        .expected_bytes_per_s;
}

bool bws_has_baseline(const bws_judgement *judgement, const bws_figure *figure)
{
    return bws_compare_with_baseline(judgement, figure).peer != NULL;
}
