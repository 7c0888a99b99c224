/* The modes of a noisy cohort, which are its distinct populations, and what each is held to. */
#include <string.h>

#include "judge/compare/compare.h"
#include "judge/compare/steps.h"
#include "util/hostlist.h"
#include "util/stats.h"

#define MIN_GAP 0.02  /* modes that are closer than this are treated as one */
#define TAIL_SIGMAS 3 /* and so are those that lie within a shared tail */
#define UNPRINTED_LOSS 0.0005
#define MAX_MOVABLE 2000 /* with more devices, one cannot move the median by that much */
#define LIST_CHARACTERS 60
/* Healthy batches of one model differ by up to this. A wider gap is a fault. */
#define MAX_HEALTHY_MODE_GAP 0.20

static double gap_between(const bws_mode *faster, const bws_mode *slower)
{
    return 1 - slower->median / faster->median - 1e-9;
}

/* A device that slows down lowers the median and widens the spread, which makes its loss harder to
 * see. This works out both for the worst cases: the fastest device and the middle one. */
static void allow_for_a_fall(bws_mode *mode, const double *sorted, size_t count, double tolerance)
{
    if (count < BWS_MIN_COHORT || count > MAX_MOVABLE)
        return;
    double *after = bws_alloc(count, sizeof *after);
    const size_t fallen[] = {count / 2, count - 1};
    for (size_t i = 0; i < BWS_COUNT(fallen); i++) {
        memcpy(after, sorted, count * sizeof *after);
        memmove(after + 1, after, fallen[i] * sizeof *after);
        after[0] = 0;
        mode->spread_after_fall = fmax(mode->spread_after_fall, bws_robust_spread(after, count));
    }
    /* If the median would move to a device that is itself far too low, no loss stays hidden. */
    double fall = 1 - bws_sorted_median(after, count) / mode->median,
           step = 1 - after[(count - 1) / 2] / mode->median;
    mode->fall =
        fall < UNPRINTED_LOSS || step > fmax(tolerance, BWS_SIGMAS * mode->spread) ? 0 : fall;
    free(after);
}

/* Of the peers whose scores are from `least` to `limit`. `sorted` stands for those. */
static bws_mode describe(const bws_peers *all, const double *sorted, size_t count, double least,
                         double limit, double tolerance)
{
    bws_mode mode = {bws_sorted_median(sorted, count), bws_robust_spread(sorted, count),
                     .least = least};
    allow_for_a_fall(&mode, sorted, count, tolerance);
    const bws_judged_host *last = NULL;
    BWS_EACH (peer, *all) {
        if (peer->score < least || peer->score > limit)
            continue;
        mode.devices++;
        mode.hosts += peer->host != last;
        last = peer->host;
        if (!mode.typical && peer->score == sorted[count / 2])
            mode.typical = peer->observation;
    }
    return mode;
}

static bool is_large(const bws_cohort *cohort, const bws_mode *mode)
{
    return mode->hosts >= 2 && 4 * mode->devices > cohort->all.devices;
}

static bool is_a_tenth(const bws_cohort *cohort, const bws_mode *mode)
{
    return mode->hosts >= 2 && 10 * mode->devices >= cohort->all.devices;
}

/* The fastest mode that is large enough to set the standard for the rest. */
static bws_mode *find_par(const bws_cohort *cohort)
{
    size_t devices = 0;
    BWS_EACH (mode, cohort->modes) {
        devices += mode->devices;
        if (2 * devices >= cohort->all.devices || is_a_tenth(cohort, mode))
            return mode;
    }
    return cohort->modes.at;
}

static void rank_modes(bws_cohort *cohort, double tolerance)
{
    bws_mode *par = find_par(cohort), *above = par;
    par->held_to = par;
    for (size_t i = (size_t)(par - cohort->modes.at); i--;) {
        bws_mode *mode = &cohort->modes.at[i];
        if (mode->hosts >= BWS_MIN_COHORT && gap_between(mode, par) > tolerance)
            par->faster = mode;
        mode->held_to = par->faster ? par->faster : par;
    }
    for (bws_mode *mode = par + 1; mode < cohort->modes.at + cohort->modes.count; mode++) {
        double gap = gap_between(par, mode);
        /* A mode of only a few hosts is too small to count as a healthy batch. */
        bool is_batch = mode->hosts >= BWS_MIN_COHORT && 25 * mode->devices >= cohort->all.devices;
        bool is_sound = is_large(cohort, mode)
                            ? gap <= fmax(MAX_HEALTHY_MODE_GAP, fmax(tolerance, 4 * mode->spread))
                            : is_batch && gap_between(above, mode) <= tolerance;
        mode->held_to = is_sound ? mode : gap > MAX_HEALTHY_MODE_GAP ? par : above;
        if (!is_sound)
            continue;
        mode->faster = is_large(cohort, mode) && gap > tolerance ? par : above->faster;
        above = mode;
    }
}

static void list_hosts(bws_mode *mode, const bws_cohort *cohort, bws_names *words)
{
    bws_name_list names = {0};
    BWS_EACH (peer, cohort->peers)
        if (bws_mode_at(cohort, peer->score) == mode &&
            (!names.count || names.at[names.count - 1] != peer->host->row->name))
            BWS_PUSH(names, peer->host->row->name);
    mode->host_list =
        bws_intern(words, bws_hostlist_brief(names.at, names.count, LIST_CHARACTERS).text);
    free(names.at);
}

void bws_find_modes(bws_cohort *cohort, bws_reals scores, const bws_judgement *judgement)
{
    const bws_quantity *quantity = &bws_quantities[cohort->key.quantity];
    double tolerance = bws_min_loss(judgement, quantity);
    const double *sorted = scores.at;
    size_t count = scores.count;
    cohort->all = describe(&cohort->peers, sorted, count, 0, INFINITY, tolerance);
    double min_gap = fmax(fmin(MIN_GAP, tolerance), TAIL_SIGMAS * cohort->tail_spread);
    min_gap = fmax(min_gap, cohort->allowance);
    bws_cuts cuts = quantity->may_split ? bws_find_cuts(sorted, count, cohort->all.hosts, min_gap)
                                        : (bws_cuts){{0, count}, 2};
    double limit = INFINITY;
    for (size_t i = cuts.count - 1; i--;) {
        size_t first = cuts.at[i];
        double least = first ? (sorted[first - 1] + sorted[first]) / 2 : 0;
        BWS_PUSH(cohort->modes, cuts.count == 2
                                    ? cohort->all
                                    : describe(&cohort->peers, sorted + first,
                                               cuts.at[i + 1] - first, least, limit, tolerance));
        limit = nextafter(least, 0);
    }
    rank_modes(cohort, tolerance);
    for (size_t i = 0; cohort->decides && cohort->modes.count > 1 && i < cohort->modes.count; i++)
        list_hosts(&cohort->modes.at[i], cohort, judgement->words);
}

bool bws_is_population(const bws_cohort *cohort, const bws_mode *mode)
{
    bool is_sound = mode->held_to == mode && mode->hosts >= 2;
    return is_sound || (mode->hosts >= BWS_MIN_COHORT && is_a_tenth(cohort, mode) &&
                        mode->spread <= fmax(BWS_DEFAULT_TOLERANCE, 2 * cohort->spread));
}

const bws_mode *bws_mode_at(const bws_cohort *cohort, double score)
{
    const bws_mode *mode = cohort->modes.at;
    while (score < mode->least)
        mode++;
    return mode;
}

const bws_mode *bws_mode_of(const bws_observation *member)
{
    return bws_mode_at(member->cohort, bws_score(member));
}
