/* A transfer runs at the rate of its slowest part. So a link is as good as its best transfer, and
 * may be as slow as the pairs of other hosts commonly are. */
#include "judge/observe/pairs/links.h"
#include "util/key_index.h"
#include "util/stats.h"

/* A host this far below par may be merely far from its partners. So may a round be. */
#define MAX_DISTANCE_LOSS 0.2
/* The most that a few far pairs excuse. A quarter of all pairs excuse any loss. */
#define MAX_RARE_LOSS 0.15

/* What the links of one kind have in common. */
typedef struct {
    double tolerance;
    double par;        /* the rate of a sound link */
    int32_t max_round; /* later ones were congested */
    bws_reals usual;   /* the transfers that show what is common, in rising order */
    bws_reals proven;  /* those whose ends both reach par, likewise */
    double rare;       /* the rate to which a few of those fall */
    bws_reals lagging; /* the best rate of each host that is a little below par, likewise */
    bool is_even_split;
} standard;

/* A table with each pair once gives some hosts a single partner in one direction. The other
 * direction then has to speak for it too. */
static bool counts_both_ways(const bws_link *link, int way)
{
    bws_witnesses partners = {0};
    BWS_EACH (contact, link->contacts)
        if (contact->way == way)
            bws_add_witness(&partners, contact->partner);
    BWS_EACH (contact, link->contacts)
        if (contact->way != way && contact->partner == partners.first)
            return false;
    return partners.count == 1;
}

static bool speaks_for(const bws_link *link, const bws_contact *contact, int way)
{
    return contact->way == way || link->counts_both_ways[way];
}

/* Its best transfer with any host but `except`, which may be NULL. NULL where it has none. */
static const bws_contact *best_contact(const bws_link *link, int way, const char *except)
{
    const bws_contact *best = NULL;
    BWS_EACH (contact, link->contacts)
        if (speaks_for(link, contact, way) && contact->partner->host != except &&
            (!best || contact->rate > best->rate))
            best = contact;
    return best;
}

/* What one link did best in one direction. */
typedef struct {
    const char *partner;
    double rate, with_another; /* 0 where it had no other partner */
} record;

typedef BWS_LIST(record) records;

/* Also sets each link's `kindest` rates. */
static records find_records(bws_like_links links)
{
    records all = {0};
    BWS_EACH (link, links)
        for (int way = 0; way < BWS_DIRECTIONS; way++) {
            (*link)->counts_both_ways[way] = counts_both_ways(*link, way);
            const bws_contact *best = best_contact(*link, way, NULL);
            if (!best)
                continue;
            const bws_contact *second = best_contact(*link, way, best->partner->host);
            (*link)->rates[way].kindest = best->rate;
            BWS_PUSH(all, (record){best->partner->host, best->rate, second ? second->rate : 0});
        }
    return all;
}

/* The host with which most links did best. */
static const char *best_partner(records all)
{
    bws_key_index hosts = {sizeof(const char *)};
    size_t *votes = bws_alloc(all.count, sizeof *votes), most = 0;
    const char *winner = NULL;
    BWS_EACH (each, all)
        if (++votes[bws_key_number(&hosts, &each->partner)] > most) {
            winner = each->partner;
            most++;
        }
    bws_key_index_free(&hosts);
    free(votes);
    return winner;
}

/* Par is what most links reach, or what a quarter of them reach with two partners. So a few fast
 * pairs set no standard, and many slow hosts do not hide each other. Nor does one host set it:
 * where two ports share a slot, both ends of a pair are faster while one host's other port is dead.
 */
static void find_par(bws_like_links links, standard *all)
{
    records found = find_records(links);
    const char *left_out = links.count > 4 ? best_partner(found) : NULL;
    bws_reals bests = {0}, seconds = {0};
    BWS_EACH (each, found) {
        bool is_left_out = each->partner == left_out && each->with_another > 0;
        BWS_PUSH(bests, is_left_out ? each->with_another : each->rate);
        BWS_PUSH(seconds, each->with_another);
    }
    free(found.at);
    if (!bests.count)
        return;
    bws_sort_reals(bests.at, bests.count);
    bws_sort_reals(seconds.at, seconds.count);
    /* Among four hosts, one fast pair may be luck, or the only two that are sound. */
    size_t lower = (bests.count - 1) / 2, middle = links.count <= 4 ? bests.count / 2 : lower;
    all->par = fmax(bests.at[middle], seconds.at[3 * seconds.count / 4]);
    all->is_even_split = links.count == 4 && bests.at[lower] < (1 - all->tolerance) * all->par;
    free(bests.at);
    free(seconds.at);
}

bool bws_ends_reach(const bws_link *link, const bws_contact *contact, double rate)
{
    return link->kind == contact->partner->kind && !link->is_erratic &&
           !contact->partner->is_erratic && link->rates[contact->way].kindest >= rate &&
           contact->partner->rates[!contact->way].kindest >= rate;
}

/* Where the switches are known, only sound neighbours show what is common. */
static bool is_usual(const standard *all, const bws_link *link, const bws_contact *contact)
{
    double loss = fmax(all->tolerance, contact->switches < 0 ? MAX_DISTANCE_LOSS : 0);
    return contact->switches <= 1 && contact->round <= all->max_round &&
           bws_ends_reach(link, contact, (1 - loss) * all->par);
}

/* The later rounds load the uplinks on purpose. Where that slowed them, they excuse nobody. */
static void find_usual(bws_like_links links, standard *all)
{
    int32_t last_near = all->max_round = INT32_MAX;
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts)
            last_near = BWS_MIN(last_near, BWS_MAX(contact->round, 1) + BWS_NEAR_ROUNDS - 1);
    bws_reals rates = {0}, later = {0};
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts) {
            bws_reals *list = contact->round <= last_near ? &rates : &later;
            if (contact->way == BWS_SENT && is_usual(all, *link, contact))
                BWS_PUSH(*list, contact->rate);
        }
    bws_sort_reals(rates.at, rates.count);
    double least = rates.count ? (1 - MAX_DISTANCE_LOSS) * rates.at[rates.count / 4] : 0;
    size_t congested = bws_count_below(rates, least);
    BWS_EACH (rate, later)
        congested += *rate < least;
    if (congested > (rates.count + later.count) / 4) {
        all->max_round = last_near;
    } else {
        BWS_EACH (rate, later)
            BWS_PUSH(rates, *rate);
        bws_sort_reals(rates.at, rates.count);
    }
    all->usual = rates;
    free(later.at);
}

/* Whether some link has no partner that is known to share its switch, or one at an unknown
 * distance. Only such a link is held to the proven transfers. */
static bool lacks_topology(bws_like_links links)
{
    BWS_EACH (link, links) {
        bool has_neighbour = false;
        BWS_EACH (contact, (*link)->contacts) {
            if (contact->switches < 0)
                return true;
            has_neighbour |= contact->switches == 1;
        }
        if (!has_neighbour)
            return true;
    }
    return false;
}

static void find_proven(bws_like_links links, standard *all)
{
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts)
            if (contact->way == BWS_SENT &&
                bws_ends_reach(*link, contact, (1 - all->tolerance) * all->par))
                BWS_PUSH(all->proven, contact->rate);
    all->rare = all->par;
    if (!all->proven.count)
        return;
    bws_sort_reals(all->proven.at, all->proven.count);
    size_t first = bws_count_below(all->proven, (1 - MAX_DISTANCE_LOSS) * all->par),
           count = all->proven.count - first;
    /* The second slowest pair, or the slowest one in fifty. */
    if (count)
        all->rare = all->proven.at[first + BWS_MIN(count / 4, BWS_MAX(2, count / 50))];
    all->rare = fmax(all->rare, (1 - MAX_RARE_LOSS) * all->par);
}

static double best_either_way(const bws_link *link)
{
    return fmax(link->rates[BWS_SENT].kindest, link->rates[BWS_RECEIVED].kindest);
}

static bool lags(const standard *all, const bws_link *link)
{
    double share = best_either_way(link) / all->par;
    return share >= 1 - MAX_DISTANCE_LOSS && share < 1 - all->tolerance;
}

static void find_lagging(bws_like_links links, standard *all)
{
    BWS_EACH (link, links)
        if ((*link)->device == links.at[0]->device && lags(all, *link))
            BWS_PUSH(all->lagging, best_either_way(*link));
    bws_sort_reals(all->lagging.at, all->lagging.count);
}

/* With no topology: whether another host lags as it does, or the congested rounds are as slow. */
static bool may_be_far(const standard *all, const bws_link *link, double best)
{
    return lags(all, link) ? bws_count_near(all->lagging, best, 0.03) > 1
                           : best < (1 - MAX_DISTANCE_LOSS) * all->par &&
                                 8 * bws_count_near(all->proven, best, 0.1) > all->proven.count;
}

/* The lower quartile of the usual transfers that the link has no part in. */
static double floor_of(const standard *all, const bws_link *link, bws_reals *own)
{
    bool has_neighbour = false;
    own->count = 0;
    BWS_EACH (contact, link->contacts) {
        has_neighbour |= contact->switches == 1;
        if (is_usual(all, link, contact))
            BWS_PUSH(*own, contact->rate);
    }
    double rate = all->par;
    if (own->count < all->usual.count) {
        bws_sort_reals(own->at, own->count);
        size_t at = (all->usual.count - own->count) / 4;
        BWS_EACH (left_out, *own)
            at += *left_out <= all->usual.at[at];
        rate = fmin(rate, all->usual.at[at]);
    }
    return has_neighbour ? rate : fmin(rate, all->rare);
}

static bws_doubt doubt_of(const standard *all, const bws_link *link, int way, double least)
{
    double best = link->rates[way].kindest;
    bool has_neighbour = false, knows_distance = false;
    bws_witnesses sound = {0};
    BWS_EACH (contact, link->contacts) {
        double theirs = contact->partner->rates[!contact->way].kindest;
        if (!speaks_for(link, contact, way) || contact->partner->kind != link->kind ||
            theirs < least || (1 - all->tolerance / 2) * theirs <= best)
            continue;
        bws_add_witness(&sound, contact->partner);
        has_neighbour |= contact->switches <= 1;
        knows_distance |= contact->switches >= 0;
    }
    return sound.count < 2 || all->is_even_split            ? BWS_DOUBT_PARTNERS
           : !has_neighbour                                 ? BWS_DOUBT_SWITCH
           : !knows_distance && may_be_far(all, link, best) ? BWS_DOUBT_DISTANCE
                                                            : BWS_NO_DOUBT;
}

void bws_weigh_rates(bws_like_links links, double tolerance)
{
    standard all = {tolerance};
    find_par(links, &all);
    BWS_EACH (link, links)
        bws_doubt_if_erratic(*link, (1 - tolerance) * all.par);
    find_usual(links, &all);
    if (lacks_topology(links))
        find_proven(links, &all);
    find_lagging(links, &all);
    bws_reals scratch = {0};
    BWS_EACH (each, links) {
        bws_link *link = *each;
        double least = (1 - tolerance) * floor_of(&all, link, &scratch);
        for (int way = 0; way < BWS_DIRECTIONS; way++) {
            bws_link_figure *rate = &link->rates[way];
            /* Nobody is held to a lucky pair. */
            rate->value = rate->kindest > (1 + tolerance) * all.par ? all.par : rate->kindest;
            rate->allowance = (float)(1 - least / all.par);
            rate->doubt = rate->doubt ? rate->doubt : doubt_of(&all, link, way, least);
            link->is_suspect |= rate->kindest < (1 - tolerance) * all.par;
        }
    }
    free(scratch.at);
    free(all.usual.at);
    free(all.proven.at);
    free(all.lagging.at);
}
