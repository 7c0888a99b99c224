/* What an observation is expected to be, and by how much it may fall short. */
#include <string.h>

#include "judge/compare/compare.h"
#include "judge/compare/steps.h"

#define MIN_EVENTS 3.5 /* above the usual count, before chance is allowed for */

static inline bws_comparison with_nothing(const bws_observation *own)
{
    return (bws_comparison){
        bws_quantity_of(own), BWS_AGAINST_COHORT, NULL, NAN, NAN, NAN, NAN, NAN};
}

static inline bws_comparison with_max_loss(bws_comparison with, double max_loss)
{
    with.max_loss = with.detectable_loss = max_loss;
    with.threshold =
        bws_score_of(with.quantity, bws_score_of(with.quantity, with.expected) * (1 - max_loss));
    if (with.quantity->better == BWS_LOWER_IS_BETTER && max_loss >= 1)
        with.threshold = NAN;
    return with;
}

static inline bws_comparison with_score(const bws_observation *own, bws_reference against,
                                        const bws_observation *peer, double score, double noise)
{
    const bws_quantity *quantity = bws_quantity_of(own);
    noise = quantity->ignores_noise ? 0 : noise;
    double expected = quantity->is_share ? fmin(score, 1) : bws_score_of(quantity, score);
    return with_max_loss(
        (bws_comparison){quantity, against, peer, expected, .noise = noise},
        fmax(fmax(bws_min_loss(own->host->judgement, quantity), own->allowance), noise));
}

static inline bws_comparison with_exact_value(const bws_observation *own, bws_reference against,
                                              const bws_observation *peer)
{
    bws_comparison with = with_nothing(own);
    if (!peer)
        return with;
    double margin = with.quantity->min_loss * peer->value;
    with.against = against;
    with.peer = peer;
    with.expected = peer->value;
    with.threshold =
        peer->value + (with.quantity->better == BWS_LOWER_IS_BETTER ? margin : -margin);
    return with;
}

static inline bws_comparison with_exact_cohort(const bws_observation *own)
{
    const bws_cohort *cohort = own->cohort;
    bws_comparison with = with_exact_value(own, BWS_AGAINST_COHORT, cohort->all.typical);
    bws_scale scale = with.quantity->scale;
    if (scale == BWS_EVENTS) {
        double others = fmax(cohort->events - fmin(own->value, cohort->max_events), 0),
               mean = others / (double)(cohort->all.devices - 1);
        with.expected = mean;
        with.threshold = MIN_EVENTS + mean + fmax(BWS_SIGMAS * sqrt(mean), mean);
    } else if ((scale == BWS_COMMONEST || scale == BWS_CONFIGURATION) && !own->is_rare) {
        with.threshold = NAN;
    }
    return with;
}

const bws_mode *bws_faster_mode(const bws_observation *observation)
{
    return bws_mode_of(observation)->held_to->faster;
}

/* The slowest mode whose hosts are ok, or NULL. */
static const bws_mode *last_sound_mode(const bws_cohort *cohort)
{
    const bws_mode *last = NULL;
    BWS_EACH (mode, cohort->modes)
        last = mode->held_to == mode && !mode->faster ? mode : last;
    return last;
}

bws_comparison bws_compare_with_cohort(const bws_observation *own)
{
    if (own->cohort->all.devices < BWS_MIN_COHORT)
        return with_nothing(own);
    if (!bws_is_noisy(own))
        return with_exact_cohort(own);
    const bws_mode *mode = bws_mode_of(own)->held_to, *last = last_sound_mode(own->cohort);
    bws_comparison with =
        with_score(own, BWS_AGAINST_COHORT, mode->typical, mode->median, own->noise);
    /* A small loss only moves a device into a slower sound mode, so it takes more to be seen. */
    last = last && last > mode ? last : mode;
    double loss = fmax(with.max_loss, own->host_noise / (1 - last->fall)),
           share = (1 - last->fall) * (last->median / mode->median);
    with.detectable_loss = loss + (1 - loss) * (1 - share);
    return with;
}

/* If the baseline used a smaller working set, caches may have raised its figure. */
static bws_comparison allow_for_size(bws_comparison with, const bws_observation *own)
{
    if (!with.peer || !(with.quantity->peers & BWS_BY_PROBE) || own->row->level != BWS_LEVEL_MEMORY)
        return with;
    double cache = (double)own->device->cache_total_bytes,
           then = (double)with.peer->row->working_set_bytes,
           now = (double)own->row->working_set_bytes;
    return cache > 0 && then > 0 && then < now
               ? with_max_loss(with, fmax(with.max_loss, fmin(cache / then, 1) - cache / now))
               : with;
}

/* Uses the larger spread of the two surveys. With under three hosts now, it uses the baseline's;
 * with many hosts that are held to their own past, today's. */
static double noise_of_both(const bws_observation *own, const bws_cohort *then, bool is_own_past)
{
    const bws_cohort *now = own->cohort;
    double sigmas = own->host->judgement->sigmas;
    double spread = now->all.hosts < BWS_MIN_COHORT && !isnan(then->spread) ? then->spread
                    : now->all.hosts >= BWS_MANY_HOSTS && is_own_past
                        ? now->spread
                        : fmax(now->spread, then->spread);
    if (isnan(spread))
        return NAN;
    double noise = bws_noise_among(now->all.devices + then->all.devices - 1, spread, sigmas);
    /* The ratio of two noisy values is noisier than either, by up to the root of two. */
    return is_own_past ? fmax(noise, fmin(sigmas * now->change_spread, M_SQRT2 * noise)) : noise;
}

/* The slowest mode that nothing is known against, since a new host may be of any. */
static const bws_mode *models_mode(const bws_cohort *then)
{
    const bws_mode *last = then->modes.at;
    BWS_EACH (mode, then->modes)
        last = mode->held_to == mode ? mode : last;
    return last;
}

/* Only what decides has its `loss` set. */
static bool was_low(const bws_observation *past)
{
    if (past->decides)
        return past->loss || past->is_on_slow_path;
    bws_comparison cohort = bws_compare_with_cohort(past);
    return bws_is_low(past, &cohort);
}

bws_comparison bws_compare_with_baseline(const bws_observation *own)
{
    const bws_observation *past = own->past;
    const bws_cohort *then = past ? past->cohort : own->cohort->past;
    if (!then || !(past || bws_quantity_of(own)->past & BWS_PEERS_PAST))
        return with_nothing(own);
    /* If the baseline gave the device another kind of memory, it had the wrong peers there. Then
     * its own old value serves, even if that was low. */
    bool is_own_past = past && (!was_low(past) || bws_compare_device_classes(&own->cohort->key.like,
                                                                             &then->key.like));
    bws_reference against = is_own_past ? BWS_AGAINST_OWN_PAST : BWS_AGAINST_MODELS_PAST;
    if (!bws_is_noisy(own))
        return with_exact_value(own, against, is_own_past ? past : then->all.typical);
    const bws_mode *mode = past ? bws_mode_of(past)->held_to : models_mode(then);
    const bws_observation *peer = is_own_past ? past : mode->typical;
    if (!peer)
        return with_nothing(own);
    return allow_for_size(with_score(own, against, peer,
                                     is_own_past ? bws_score(past) : mode->median,
                                     noise_of_both(own, then, is_own_past)),
                          own);
}

double bws_loss_of(double value, const bws_comparison *with)
{
    return 1 - bws_score_of(with->quantity, value) / bws_score_of(with->quantity, with->expected);
}

double bws_depth_of_loss(double value, const bws_comparison *with)
{
    /* A loss of exactly the tolerance passes, however it was rounded. */
    return bws_loss_of(value, with) / (with->max_loss + 1e-9);
}

bool bws_falls_short(double value, const bws_comparison *with)
{
    bws_direction better = with->quantity->better;
    if (with->quantity->scale == BWS_NOISY)
        return bws_depth_of_loss(value, with) > 1;
    return ((better == BWS_HIGHER_IS_BETTER || better == BWS_SAME_IS_BETTER) &&
            value < with->threshold) ||
           ((better == BWS_LOWER_IS_BETTER || better == BWS_SAME_IS_BETTER) &&
            value > with->threshold);
}

bool bws_is_low(const bws_observation *own, const bws_comparison *with)
{
    /* The id of a text holds only within its own survey. */
    if (own && own->text)
        return *own->text && with->peer && strcmp(own->text, with->peer->text) != 0;
    return own && bws_falls_short(own->kindest, with);
}

const bws_comparison *bws_choose_reference(const bws_observation *own, const bws_comparison *cohort,
                                           const bws_comparison *past)
{
    if (!past->peer || bws_is_low(own, cohort))
        return cohort;
    bool cohort_is_finer = own->cohort->all.hosts >= BWS_MIN_COHORT &&
                           cohort->detectable_loss <= past->detectable_loss;
    return cohort_is_finer && !bws_is_low(own, past) ? cohort : past;
}

bws_comparison bws_compare(const bws_observation *own)
{
    if (!own->past && !own->cohort->past && !bws_quantity_of(own)->needs_no_peers)
        return bws_compare_with_cohort(own);
    bws_comparison cohort = bws_compare_with_cohort(own), past = bws_compare_with_baseline(own);
    if (!cohort.peer && !past.peer && cohort.quantity->needs_no_peers)
        return with_score(own, BWS_AGAINST_COHORT, NULL, 1, NAN);
    return *bws_choose_reference(own, &cohort, &past);
}

bool bws_is_suspect(const bws_observation *own)
{
    if (!own->decides || own->is_partly_owned || !bws_is_noisy(own))
        return false;
    const bws_judgement *judgement = own->host->judgement;
    bws_comparison with = bws_compare(own), past = bws_compare_with_baseline(own),
                   cohort = bws_compare_with_cohort(own);
    /* A retest is cheap, so it makes no allowance for small samples. Dips can be what makes a
     * cohort look noisy or split, and retests take them out. */
    double noise = fmin(cohort.noise, judgement->sigmas * bws_mode_of(own)->held_to->spread);
    cohort.max_loss =
        fmax(bws_min_loss(judgement, cohort.quantity), cohort.noise >= BWS_TOO_NOISY ? 0 : noise);
    return bws_falls_short(own->value, &with) || bws_falls_short(own->value, &past) ||
           bws_falls_short(own->value, &cohort) || bws_faster_mode(own);
}

const bws_cohort *bws_usual_cohort(const bws_observation *observation)
{
    const bws_cohort *own = observation->cohort;
    return own->past && own->all.devices < BWS_MIN_COHORT ? own->past : own;
}

const bws_observation *bws_usual(const bws_observation *observation)
{
    const bws_cohort *cohort = bws_usual_cohort(observation);
    return cohort != observation->cohort || cohort->all.devices >= BWS_MIN_COHORT
               ? cohort->all.typical
               : NULL;
}

double bws_expected(const bws_observation *observation)
{
    bws_comparison cohort = bws_compare_with_cohort(observation);
    return (cohort.peer ? cohort : bws_compare_with_baseline(observation)).expected;
}

bool bws_has_baseline(const bws_observation *observation)
{
    return bws_compare_with_baseline(observation).peer != NULL;
}

void bws_compare_all(bws_judgement *judgement)
{
    /* Exact values come first, since lost cores and the size of memory choose a speed's cohort. */
    for (int noisy = 0; noisy <= 1; noisy++) {
        bws_form_cohorts(judgement, noisy);
        if (judgement->past)
            bws_match_baseline(judgement, noisy);
    }
    bws_choose_links(judgement);
    bws_weigh_losses(judgement);
}
