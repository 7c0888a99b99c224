/* A latency is the sum of both ends' and the distance's. So a slow link is slow with every partner,
 * and slower than the far pairs when it is far. */
#include "judge/observe/pairs/links.h"
#include "util/stats.h"

#define DISTANCES 18 /* unknown, and 0 to 16 switches or more */
#define SOUND 1.2    /* real hosts' best latencies reach 1.16 times the usual */
#define AS_FAR 1.1   /* of the far pairs' latency */
#define MAX_DISTANCE_RATIO 2
#define SIGMAS 4.5

typedef struct {
    double usual[DISTANCES]; /* the lower quartile of the pairs */
    double sound_ratio;      /* to that, up to which a link's best latency is sound */
    double far;              /* the ratio that one in twenty pairs of sound links reach */
    bws_reals lagging;       /* the best ratio of each host that is not sound, in rising order */
} standard;

static int index_of(int32_t switches)
{
    return BWS_MIN(BWS_MAX(switches, -1), DISTANCES - 2) + 1;
}

static bool is_timed(const bws_link *link, const bws_contact *contact)
{
    return contact->latency_ns > 0 && isfinite(contact->latency_ns) &&
           contact->partner->kind == link->kind;
}

static void find_usual(bws_like_links links, standard *all)
{
    bws_reals latencies[DISTANCES] = {0};
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts)
            if (is_timed(*link, contact) && contact->way == BWS_SENT)
                BWS_PUSH(latencies[index_of(contact->switches)], contact->latency_ns);
    for (int i = 0; i < DISTANCES; i++) {
        bws_reals sorted = bws_sorted_sample(latencies[i]);
        all->usual[i] = sorted.count ? sorted.at[sorted.count / 4] : NAN;
        free(sorted.at);
    }
}

static double ratio_of(const standard *all, const bws_contact *contact)
{
    return contact->latency_ns / all->usual[index_of(contact->switches)];
}

/* Until its figure is set, a link's `kindest` is its best ratio to the usual latency. */
static bws_reals find_ratios(bws_like_links links, const standard *all)
{
    bws_reals ratios = {0};
    BWS_EACH (link, links) {
        double best = NAN;
        BWS_EACH (contact, (*link)->contacts)
            if (is_timed(*link, contact))
                best = fmin(best, ratio_of(all, contact));
        if (best > 0)
            BWS_PUSH(ratios, (*link)->latency.kindest = best);
    }
    bws_sort_reals(ratios.at, ratios.count);
    return ratios;
}

static bool has_sound_partner(const standard *all, const bws_link *link, const bws_contact *contact)
{
    return is_timed(link, contact) && contact->partner->latency.kindest <= all->sound_ratio;
}

static double find_far(bws_like_links links, const standard *all)
{
    bws_reals ratios = {0};
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts)
            if (contact->way == BWS_SENT && (*link)->latency.kindest <= all->sound_ratio &&
                has_sound_partner(all, *link, contact))
                BWS_PUSH(ratios, ratio_of(all, contact));
    ratios = bws_sorted_sample(ratios);
    size_t count = ratios.count;
    double far = count ? ratios.at[count - 1 - BWS_MIN(count / 4, BWS_MAX(2, count / 20))] : 0;
    free(ratios.at);
    return far;
}

/* Takes its best latency across the fewest switches. Returns its second worst ratio, since one may
 * be a hiccup. Only sound partners count. */
static double take_nearest(const standard *all, bws_link *link)
{
    const bws_contact *nearest = NULL;
    bws_witnesses sound = {0};
    double longest = 0, second = 0;
    BWS_EACH (contact, link->contacts) {
        if (!has_sound_partner(all, link, contact))
            continue;
        bws_add_witness(&sound, contact->partner);
        if (!nearest || contact->switches < nearest->switches ||
            (contact->switches == nearest->switches && contact->latency_ns < nearest->latency_ns))
            nearest = contact;
        second = fmax(second, fmin(longest, ratio_of(all, contact)));
        longest = fmax(longest, ratio_of(all, contact));
    }
    link->witnesses = sound.count;
    link->distance = nearest ? nearest->switches : -1;
    link->latency.value = nearest ? nearest->latency_ns : 0;
    return second;
}

/* A rank that waits for a core, or behind another's data, times that too. Where over a tenth of the
 * pairs are far slower than either end explains, any link may have had only such pairs. Returns the
 * worst of their ratios then, and otherwise 0. */
static double find_hiccups(bws_like_links links, const standard *all)
{
    size_t count = 0, hiccups = 0;
    double worst = 0;
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts) {
            if (!is_timed(*link, contact))
                continue;
            double ends = fmax((*link)->latency.kindest, contact->partner->latency.kindest);
            count++;
            if (ratio_of(all, contact) > MAX_DISTANCE_RATIO * ends) {
                hiccups++;
                worst = fmax(worst, ratio_of(all, contact));
            }
        }
    return 10 * hiccups > count ? worst : 0;
}

static void find_lagging(bws_like_links links, standard *all)
{
    BWS_EACH (link, links)
        if ((*link)->device == links.at[0]->device && (*link)->latency.kindest > all->sound_ratio)
            BWS_PUSH(all->lagging, (*link)->latency.kindest);
    bws_sort_reals(all->lagging.at, all->lagging.count);
}

/* With no topology, hosts that lag alike may all be far from the rest. But the delays of two slow
 * links add up where they meet. */
static bool lags_by_distance(const standard *all, const bws_link *link)
{
    double own = link->latency.kindest;
    BWS_EACH (contact, link->contacts)
        if (is_timed(link, contact) && !has_sound_partner(all, link, contact) &&
            ratio_of(all, contact) > AS_FAR * own)
            return false;
    return link->distance < 0 && bws_count_near(all->lagging, own, 0.07) > 1;
}

/* Distance stretches the slow side of a fleet, and a few quick hosts the fast one. So this is the
 * least that the two quartiles and the last decile would mean in a normal distribution. */
static double deviation_of(bws_reals sorted)
{
    size_t last = sorted.count - 1;
    double median = sorted.at[last / 2];
    return fmin(fmin(sorted.at[3 * last / 4] - median, median - sorted.at[last / 4]) / 0.674,
                (sorted.at[9 * last / 10] - median) / 1.282);
}

void bws_weigh_latencies(bws_like_links links)
{
    standard all = {0};
    find_usual(links, &all);
    bws_reals ratios = find_ratios(links, &all);
    if (!ratios.count)
        return;
    double median = ratios.at[(ratios.count - 1) / 2],
           noise = 1 + SIGMAS * deviation_of(ratios) / median;
    noise = fmax(noise, find_hiccups(links, &all) / ratios.at[0]);
    free(ratios.at);
    all.sound_ratio = SOUND * median;
    all.far = find_far(links, &all);
    find_lagging(links, &all);
    BWS_EACH (each, links) {
        bws_link *link = *each;
        double passes = noise;
        if (take_nearest(&all, link) <= AS_FAR * all.far)
            passes = fmax(passes, AS_FAR * all.far / median);
        if (lags_by_distance(&all, link))
            passes = fmax(passes, MAX_DISTANCE_RATIO);
        link->latency.allowance = (float)(1 - 1 / passes);
        link->is_suspect |= link->latency.kindest > all.sound_ratio;
    }
    BWS_EACH (each, links) {
        bws_link *link = *each;
        double usual = all.usual[index_of(link->distance)];
        link->latency.kindest = link->witnesses ? link->latency.kindest * usual : 0;
    }
    free(all.lagging.at);
}
