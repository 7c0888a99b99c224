/* The distinct populations of a cohort, and what each is held to. */
#include <math.h>
#include <string.h>

#include "judge/internal.h"
#include "util/hostlist.h"
#include "util/stats.h"

#define MIN_GAP 0.02 /* closer groups do little harm as one */
#define UNPRINTED_LOSS 0.0005
#define MAX_MOVABLE 2000 /* devices whose median one of them can move by that much */
#define LIST_CHARACTERS 60
#define MAX_PURCHASE 0.20 /* no older purchase of one model is slower by more */

static double gap_between(const bws_group *faster, const bws_group *slower)
{
    return 1 - slower->median_bytes_per_s / faster->median_bytes_per_s - 1e-9;
}

/* A device that slows down takes the median with it and widens the spread. The fastest and the
 * middle one do so the most. */
static void allow_for_a_fall(bws_group *group, const double *sorted, size_t count, double tolerance)
{
    if (count < BWS_MIN_COHORT || count > MAX_MOVABLE)
        return;
    double *after = bws_alloc(count, sizeof *after);
    const size_t fallen[] = {count / 2, count - 1};
    for (size_t i = 0; i < BWS_COUNT(fallen); i++) {
        memcpy(after, sorted, count * sizeof *after);
        memmove(after + 1, after, fallen[i] * sizeof *after);
        after[0] = 0;
        group->spread_after_fall = fmax(group->spread_after_fall, bws_robust_spread(after, count));
    }
    /* A fall onto a device that is far off itself leaves no majority, and that shows. */
    double fall = 1 - bws_sorted_median(after, count) / group->median_bytes_per_s,
           step = 1 - after[(count - 1) / 2] / group->median_bytes_per_s;
    group->fall =
        fall < UNPRINTED_LOSS || step > fmax(tolerance, BWS_SIGMAS * group->spread) ? 0 : fall;
    free(after);
}

/* `sorted` holds the figures of its members. */
static bws_group describe(const bws_figure_list *all, const double *sorted, size_t count,
                          double tolerance)
{
    bws_group group = {bws_sorted_median(sorted, count), bws_robust_spread(sorted, count), count};
    allow_for_a_fall(&group, sorted, count, tolerance);
    const bws_judged_host *last = NULL;
    BWS_EACH (each, *all) {
        const bws_figure *figure = *each;
        if (figure->bytes_per_s < sorted[0] || figure->bytes_per_s > sorted[count - 1])
            continue;
        group.hosts += figure->host != last;
        last = figure->host;
        if (!group.typical && figure->bytes_per_s == sorted[count / 2])
            group.typical = figure;
    }
    return group;
}

static bool is_large(const bws_cohort *cohort, const bws_group *group)
{
    return group->hosts >= 2 && 4 * group->devices > cohort->all.devices;
}

/* The fastest group that is a measure for the rest, which a few fast devices are not. */
static bws_group *find_par(const bws_cohort *cohort)
{
    size_t devices = 0;
    BWS_EACH (group, cohort->groups) {
        devices += group->devices;
        if (2 * devices >= cohort->all.devices ||
            (group->hosts >= 2 && 10 * group->devices >= cohort->all.devices))
            return group;
    }
    return cohort->groups.at;
}

static void rank_groups(bws_cohort *cohort, double tolerance)
{
    bws_group *par = find_par(cohort), *above = par;
    par->held_to = par;
    for (size_t i = (size_t)(par - cohort->groups.at); i--;) {
        bws_group *group = &cohort->groups.at[i];
        if (group->hosts >= BWS_MIN_COHORT && gap_between(group, par) > tolerance)
            par->outrun_by = group;
        group->held_to = par->outrun_by ? par->outrun_by : par;
    }
    for (bws_group *group = par + 1; group < cohort->groups.at + cohort->groups.count; group++) {
        double gap = gap_between(par, group);
        /* A handful that lie a little low are no reason to expect less of everyone. */
        bool is_kind = group->hosts >= BWS_MIN_COHORT && 25 * group->devices >= cohort->all.devices;
        bool is_sound = is_large(cohort, group)
                            ? gap <= fmax(MAX_PURCHASE, fmax(tolerance, 4 * group->spread))
                            : is_kind && gap_between(above, group) <= tolerance;
        group->held_to = is_sound ? group : gap > MAX_PURCHASE ? par : above;
        if (!is_sound)
            continue;
        group->outrun_by = is_large(cohort, group) && gap > tolerance ? par : above->outrun_by;
        above = group;
    }
}

static void list_hosts(bws_group *group, const bws_figure_list *members, bws_names *words)
{
    bws_name_list names = {0};
    BWS_EACH (figure, *members)
        if (bws_counts_in_cohort(*figure) && bws_group_of(*figure) == group &&
            (!names.count || names.at[names.count - 1] != (*figure)->host->row->name))
            BWS_PUSH(names, (*figure)->host->row->name);
    group->host_list =
        bws_intern(words, bws_hostlist_brief(names.at, names.count, LIST_CHARACTERS).text);
    free(names.at);
}

void bws_find_groups(bws_cohort *cohort, const bws_figure_list *members,
                     const bws_judgement *judgement)
{
    double tolerance = judgement->tolerance;
    size_t count = members->count;
    double *sorted = bws_alloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = members->at[i]->bytes_per_s;
    bws_sort_reals(sorted, count);
    cohort->all = describe(members, sorted, count, tolerance);
    bws_cuts cuts = bws_find_cuts(sorted, count, cohort->all.hosts, fmin(MIN_GAP, tolerance));
    for (size_t i = cuts.count - 1; i--;) {
        size_t first = cuts.at[i];
        bws_group group =
            cuts.count == 2 ? cohort->all
                            : describe(members, sorted + first, cuts.at[i + 1] - first, tolerance);
        group.least_bytes_per_s = first ? (sorted[first - 1] + sorted[first]) / 2 : 0;
        BWS_PUSH(cohort->groups, group);
    }
    free(sorted);
    rank_groups(cohort, tolerance);
}

void bws_list_hosts_of_groups(bws_cohort *cohort, const bws_figure_list *members, bws_names *words)
{
    for (size_t i = 0; cohort->decides && cohort->groups.count > 1 && i < cohort->groups.count; i++)
        list_hosts(&cohort->groups.at[i], members, words);
}

const bws_group *bws_group_of(const bws_figure *figure)
{
    const bws_group *group = figure->cohort->groups.at;
    while (figure->bytes_per_s < group->least_bytes_per_s)
        group++;
    return group;
}
