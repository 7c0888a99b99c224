/* The loss that chance explains, for a cohort and for each of its members. */

#include "judge/compare/compare.h"
#include "judge/compare/steps.h"
#include "util/stats.h"

#define FIRM_MODE_HOSTS 6

/* Of scores over their mode's median, less one. */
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

static double offset_of(const bws_observation *member)
{
    return bws_score(member) / bws_mode_of(member)->held_to->median - 1;
}

static bool is_held_to_itself(const bws_mode *mode)
{
    return mode->held_to == mode;
}

/* The core of a cohort: the devices that agree with each other. */
typedef struct {
    moments all;
    double reach; /* the greatest offset among them, either way */
    size_t hosts;
} core;

static bool is_in(const core *agreed, const bws_observation *member)
{
    return is_held_to_itself(bws_mode_of(member)) && fabs(offset_of(member)) <= agreed->reach;
}

static int compare_sizes(const void *a, const void *b)
{
    return BWS_COMPARE(fabs(*(const double *)a), fabs(*(const double *)b));
}

/* Starts with the half that is nearest to the median, and adds members until the next one lies
 * beyond their noise. With few hosts, this is a much steadier estimate than the median deviation.
 */
static core find_core(const bws_peers *peers)
{
    bws_reals offsets = {0};
    BWS_EACH (peer, *peers)
        if (is_held_to_itself(bws_mode_of(peer->observation)))
            BWS_PUSH(offsets, offset_of(peer->observation));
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
    BWS_EACH (peer, *peers)
        if (is_in(&agreed, peer->observation) && peer->host != last) {
            last = peer->host;
            agreed.hosts++;
        }
    return agreed;
}

/* `own` are the members of one host. Each is held to the noise of the others, so that its loss
 * cannot widen its own threshold. A host's devices may all be unlucky at once, so where none of its
 * others agrees with the core, the sample is counted in hosts and not in devices. */
static void set_noise_of_host(const bws_peers *own, const core *agreed, double sigmas)
{
    moments others = agreed->all;
    BWS_EACH (peer, *own)
        if (is_in(agreed, peer->observation))
            others = with_value(others, offset_of(peer->observation), -1);
    size_t inside = (size_t)(agreed->all.count - others.count), hosts = agreed->hosts - !!inside;
    BWS_EACH (each, *own) {
        bws_observation *member = each->observation;
        bool is_inside = is_in(agreed, member);
        moments rest = with_value(agreed->all, offset_of(member), -is_inside);
        if (rest.count >= 2)
            member->noise = bws_noise_among((size_t)rest.count, deviation_of(rest), sigmas);
        member->host_noise =
            hosts >= 2 ? bws_noise_among(hosts, deviation_of(others), sigmas) : member->noise;
        if (inside == is_inside)
            member->noise = member->host_noise;
    }
}

/* The noise that a host would be held to if it slowed down. The others may then agree less well
 * than the core does, and a mode of a few may no longer be told apart. */
static double noise_without(const bws_judged_host *host, const bws_peers *peers, const core *agreed,
                            const bws_judgement *judgement)
{
    const bws_cohort *cohort = peers->at->observation->cohort;
    bool is_fragile = false, is_any_in_doubt = false;
    BWS_EACH (mode, cohort->modes) {
        is_fragile |= is_held_to_itself(mode) && mode->hosts < FIRM_MODE_HOSTS;
        is_any_in_doubt |= mode->faster != NULL;
    }
    moments others = {0};
    size_t hosts = 0;
    const bws_judged_host *last = NULL;
    BWS_EACH (each, *peers) {
        const bws_observation *member = each->observation;
        double offset = offset_of(member), raw = bws_score(member) / cohort->all.median - 1;
        if (member->host == host || (!is_in(agreed, member) && fabs(offset) > judgement->tolerance))
            continue;
        others = with_value(others, is_fragile && !is_any_in_doubt ? raw : offset, 1);
        hosts += member->host != last;
        last = member->host;
    }
    return hosts >= 2 ? bws_noise_among(hosts, deviation_of(others), judgement->sigmas) : NAN;
}

static void measure_few(bws_cohort *cohort, const bws_judgement *judgement)
{
    const bws_peers *peers = &cohort->peers;
    double sigmas = judgement->sigmas;
    core agreed = find_core(peers);
    cohort->spread = deviation_of(agreed.all);
    cohort->noise = bws_noise_among(agreed.hosts >= 2 ? agreed.hosts : (size_t)agreed.all.count,
                                    cohort->spread, sigmas);
    BWS_EACH (peer, *peers)
        peer->observation->noise = cohort->noise;
    for (size_t first = 0, end; first < peers->count; first = end) {
        for (end = first; end < peers->count && peers->at[end].host == peers->at[first].host;)
            end++;
        set_noise_of_host(&(bws_peers){peers->at + first, end - first}, &agreed, sigmas);
        double noise = noise_without(peers->at[first].host, peers, &agreed, judgement);
        for (size_t i = first; i < end; i++)
            peers->at[i].observation->host_noise =
                fmax(peers->at[i].observation->host_noise, noise);
    }
}

static void measure_many(bws_cohort *cohort, const bws_judgement *judgement)
{
    const bws_peers *peers = &cohort->peers;
    double sigmas = judgement->sigmas, widening = 0, sum = 0, devices = 0;
    BWS_EACH (mode, cohort->modes)
        if (is_held_to_itself(mode)) {
            sum += (double)mode->devices * mode->spread;
            widening = fmax(widening, mode->spread_after_fall - mode->spread);
            devices += (double)mode->devices;
        }
    cohort->spread = sum / devices;
    cohort->noise = sigmas * cohort->spread;
    BWS_EACH (peer, *peers) {
        /* Modes share one estimate, unless one is clearly noisier. */
        double own = bws_mode_at(cohort, peer->score)->held_to->spread;
        double noise = own > 1.4 * cohort->spread ? sigmas * own : cohort->noise;
        peer->observation->noise = noise;
        peer->observation->host_noise = noise + sigmas * widening;
    }
}

void bws_measure_noise(bws_cohort *cohort, const bws_judgement *judgement)
{
    const bws_peers *peers = &cohort->peers;
    cohort->spread = cohort->noise = NAN;
    if (peers->count < BWS_MIN_COHORT)
        return;
    (cohort->all.hosts < BWS_MANY_HOSTS ? measure_few : measure_many)(cohort, judgement);
    double tail = cohort->tail_spread;
    if (tail == 0)
        return;
    double noise = judgement->sigmas * tail;
    cohort->spread = fmax(cohort->spread, tail);
    cohort->noise = fmax(cohort->noise, noise);
    BWS_EACH (peer, *peers) {
        peer->observation->noise = fmax(peer->observation->noise, noise);
        peer->observation->host_noise = fmax(peer->observation->host_noise, noise);
    }
}
