/* A link that loses packets now and then has a sound transfer among its slow ones. Noise can look
 * the same, so such a link is put in doubt, and never accused. */
#include "judge/observe/pairs/links.h"

#define MIN_SLOW_TO_RETEST 2
#define MIN_SLOW_TO_DOUBT (BWS_NEAR_ROUNDS + 1) /* so a retest was slow too */

/* Whether its partners were never slow with other hosts. Then neither the distance nor the fabric's
 * noise explains the link's slow transfers. */
static bool partners_are_steady(const bws_link *link, double least)
{
    bool any = false;
    BWS_EACH (own, link->contacts)
        BWS_EACH (theirs, own->partner->contacts) {
            if (theirs->partner->host == link->host || !bws_ends_reach(own->partner, theirs, least))
                continue;
            if (theirs->rate < least)
                return false;
            any = true;
        }
    return any;
}

static double median_rate(const bws_link *link, int way, double least)
{
    bws_reals rates = {0};
    BWS_EACH (contact, link->contacts)
        if (contact->way == way && bws_ends_reach(link, contact, least))
            BWS_PUSH(rates, contact->rate);
    double median = bws_median(rates.at, rates.count);
    free(rates.at);
    return median;
}

void bws_doubt_if_erratic(bws_link *link, double least)
{
    for (int way = 0; way < BWS_DIRECTIONS; way++) {
        size_t slow = 0, count = 0;
        BWS_EACH (contact, link->contacts)
            if (contact->way == way && bws_ends_reach(link, contact, least)) {
                count++;
                slow += contact->rate < least;
            }
        if (slow < MIN_SLOW_TO_RETEST || 2 * slow < count || !partners_are_steady(link, least))
            continue;
        link->is_suspect = true;
        if (slow >= MIN_SLOW_TO_DOUBT && 2 * slow > count) {
            link->rates[way].kindest = median_rate(link, way, least);
            link->rates[way].doubt = BWS_DOUBT_ERRATIC;
        }
    }
    link->is_erratic = link->rates[BWS_SENT].doubt || link->rates[BWS_RECEIVED].doubt;
}
