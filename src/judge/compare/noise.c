/* The loss that chance explains, for a cohort and for each of its figures. */
#include <math.h>

#include "judge/internal.h"
#include "util/stats.h"

#define FIRM_GROUP_HOSTS 6

/* Of figures over their group's median, less one. */
typedef struct {
    double count, sum, squares;
} moments;

static moments with_value(moments all, double value, double weight)
{
    return (moments){all.count + weight, all.sum + weight * value,
                     all.squares + weight * value * value};
}

static double deviation_of(moments all)
{
    double variance = (all.squares - all.sum * all.sum / all.count) / (all.count - 1);
    return variance > 1e-16 ? sqrt(variance) : 0;
}

static double offset_of(const bws_figure *figure)
{
    return figure->bytes_per_s / bws_group_of(figure)->held_to->median_bytes_per_s - 1;
}

static bool is_held_to_itself(const bws_group *group)
{
    return group->held_to == group;
}

/* The devices that agree with each other. */
typedef struct {
    moments all;
    double reach; /* the greatest offset among them, either way */
    size_t hosts;
} core;

static bool is_in(const core *agreed, const bws_figure *figure)
{
    return is_held_to_itself(bws_group_of(figure)) && fabs(offset_of(figure)) <= agreed->reach;
}

static int compare_sizes(const void *a, const void *b)
{
    return BWS_COMPARE(fabs(*(const double *)a), fabs(*(const double *)b));
}

/* Grows from the majority nearest to the median, until the next is further off than they explain.
 * Among few hosts this wastes much less of what they say than the median deviation does. */
static core find_core(const bws_figure_list *members)
{
    bws_reals offsets = {0};
    BWS_EACH (figure, *members)
        if (is_held_to_itself(bws_group_of(*figure)))
            BWS_PUSH(offsets, offset_of(*figure));
    bws_sort(offsets.at, offsets.count, sizeof *offsets.at, compare_sizes);
    core agreed = {0};
    for (size_t i = 0; i < offsets.count; i++) {
        double size = fabs(offsets.at[i]);
        if (i > offsets.count / 2 && size > agreed.reach &&
            size > bws_noise_among(i, deviation_of(agreed.all), BWS_SIGMAS))
            break;
        agreed.all = with_value(agreed.all, offsets.at[i], 1);
        agreed.reach = size;
    }
    free(offsets.at);
    const bws_judged_host *last = NULL;
    BWS_EACH (figure, *members)
        if (is_in(&agreed, *figure) && (*figure)->host != last) {
            last = (*figure)->host;
            agreed.hosts++;
        }
    return agreed;
}

/* `own` are the figures of one host. Each is held to the noise of the others, so that its loss
 * cannot widen its own threshold. A host's devices may share their luck, so where all of them are
 * off, the others count only as hosts. */
static void set_noise_of_host(const bws_figure_list *own, const core *agreed, double sigmas)
{
    moments others = agreed->all;
    BWS_EACH (figure, *own)
        if (is_in(agreed, *figure))
            others = with_value(others, offset_of(*figure), -1);
    size_t inside = (size_t)(agreed->all.count - others.count), hosts = agreed->hosts - !!inside;
    BWS_EACH (each, *own) {
        bws_figure *figure = *each;
        bool is_inside = is_in(agreed, figure);
        moments rest = with_value(agreed->all, offset_of(figure), -is_inside);
        if (rest.count >= 2)
            figure->noise = bws_noise_among((size_t)rest.count, deviation_of(rest), sigmas);
        figure->host_noise =
            hosts >= 2 ? bws_noise_among(hosts, deviation_of(others), sigmas) : figure->noise;
        if (inside == is_inside)
            figure->noise = figure->host_noise;
    }
}

/* The noise that a host would be held to if it slowed down. The others may then agree less well
 * than the core does, and a group of a few may no longer be told apart. */
static double noise_without(const bws_judged_host *host, const bws_figure_list *members,
                            const core *agreed, const bws_judgement *judgement)
{
    const bws_cohort *cohort = members->at[0]->cohort;
    bool is_fragile = false, is_any_outrun = false;
    BWS_EACH (group, cohort->groups) {
        is_fragile |= is_held_to_itself(group) && group->hosts < FIRM_GROUP_HOSTS;
        is_any_outrun |= group->outrun_by != NULL;
    }
    moments others = {0};
    size_t hosts = 0;
    const bws_judged_host *last = NULL;
    BWS_EACH (each, *members) {
        const bws_figure *figure = *each;
        double offset = offset_of(figure),
               raw = figure->bytes_per_s / cohort->all.median_bytes_per_s - 1;
        if (figure->host == host || (!is_in(agreed, figure) && fabs(offset) > judgement->tolerance))
            continue;
        others = with_value(others, is_fragile && !is_any_outrun ? raw : offset, 1);
        hosts += figure->host != last;
        last = figure->host;
    }
    return hosts >= 2 ? bws_noise_among(hosts, deviation_of(others), judgement->sigmas) : NAN;
}

static void measure_few(bws_cohort *cohort, const bws_figure_list *members,
                        const bws_judgement *judgement)
{
    double sigmas = judgement->sigmas;
    core agreed = find_core(members);
    cohort->spread = deviation_of(agreed.all);
    cohort->noise = bws_noise_among(agreed.hosts >= 2 ? agreed.hosts : (size_t)agreed.all.count,
                                    cohort->spread, sigmas);
    BWS_EACH (figure, *members)
        (*figure)->noise = cohort->noise;
    for (size_t first = 0, end; first < members->count; first = end) {
        for (end = first;
             end < members->count && members->at[end]->host == members->at[first]->host;)
            end++;
        set_noise_of_host(&(bws_figure_list){members->at + first, end - first}, &agreed, sigmas);
        double noise = noise_without(members->at[first]->host, members, &agreed, judgement);
        for (size_t i = first; i < end; i++)
            members->at[i]->host_noise = fmax(members->at[i]->host_noise, noise);
    }
}

static void measure_many(bws_cohort *cohort, const bws_figure_list *members,
                         const bws_judgement *judgement)
{
    double sigmas = judgement->sigmas, widening = 0, sum = 0, devices = 0;
    BWS_EACH (group, cohort->groups)
        if (is_held_to_itself(group)) {
            sum += (double)group->devices * group->spread;
            widening = fmax(widening, group->spread_after_fall - group->spread);
            devices += (double)group->devices;
        }
    cohort->spread = sum / devices;
    cohort->noise = sigmas * cohort->spread;
    BWS_EACH (figure, *members) {
        /* Groups share one estimate, unless one is clearly noisier. */
        double own = bws_group_of(*figure)->held_to->spread;
        (*figure)->noise = own > 1.4 * cohort->spread ? sigmas * own : cohort->noise;
        (*figure)->host_noise = (*figure)->noise + sigmas * widening;
    }
}

void bws_measure_noise(bws_cohort *cohort, const bws_figure_list *members,
                       const bws_judgement *judgement)
{
    cohort->spread = cohort->noise = NAN;
    if (members->count >= BWS_MIN_COHORT)
        (cohort->all.hosts < BWS_MANY_HOSTS ? measure_few : measure_many)(cohort, members,
                                                                          judgement);
}
