/* Whose fault a slow transfer between hosts is: this end's, the other's, or a switch's. */
#include "judge/explain/tests.h"
#include "model/switch_path.h"
#include "util/key_index.h"

/* Its loss where that direction of the same uplink is low, and otherwise 0. */
static double uplink_loss(const bws_observation *uplink, bws_quantity_id way)
{
    BWS_EACH (fact, uplink->host->facts)
        if (fact->quantity == way && fact->part == uplink->part && fact->loss) {
            bws_comparison with = bws_compare(fact);
            return bws_loss_of(fact->kindest, &with);
        }
    return 0;
}

static const char *why_switch_is_slow(const bws_observation *uplink)
{
    double out = uplink_loss(uplink, BWS_Q_UPLINK_OUT), in = uplink_loss(uplink, BWS_Q_UPLINK_IN);
    return bws_words(uplink->host->judgement,
                     "likely the switch %.80s or its uplink, and no host: it carries "
                     "%.0f%% less data %s than like switches",
                     bws_last_switch(uplink->part), 100 * fmax(out, in),
                     out > 0 && in > 0 ? "in and out" : bws_quantity_of(uplink)->words);
}

typedef struct {
    int64_t run;
    const char *path; /* pooled */
} switch_key;

void bws_find_slow_switches(bws_judgement *judgement)
{
    bws_key_index slow = {sizeof(switch_key)};
    BWS_LIST(const char *) reasons = {0}; /* by the numbers of `slow` */
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (fact, host->facts)
            if (host->has_low_fact && fact->loss &&
                (fact->quantity == BWS_Q_UPLINK_OUT || fact->quantity == BWS_Q_UPLINK_IN) &&
                bws_key_number(&slow, &(switch_key){host->row->run, fact->part}) == reasons.count)
                BWS_PUSH(reasons, why_switch_is_slow(fact));
    BWS_EACH (host, judgement->hosts) {
        const char *path = host->row->switches;
        size_t first = BWS_NO_KEY;
        for (int up = 0; reasons.count && up < bws_switch_levels(path); up++) {
            switch_key key = {host->row->run, bws_intern_bytes(judgement->words, path,
                                                               bws_switch_prefix(path, up))};
            size_t number = bws_find_key(&slow, &key);
            first = BWS_MIN(first, number);
        }
        host->slow_switch = first < reasons.count ? reasons.at[first] : NULL;
    }
    free(reasons.at);
    bws_key_index_free(&slow);
}

const char *bws_is_under_slow_switch(bws_subject *at)
{
    return at->host->slow_switch;
}

const char *bws_has_slow_network_link(bws_subject *at)
{
    const bws_observation *figure = at->observation;
    bool sends = bws_access_of(at->judgement->survey, figure->row)->kind == BWS_WRITE;
    /* An imported figure that comes with no pairs is taken for the device's own. */
    return BECAUSE_IF(!figure->doubt, at, "likely its network link, cable or adapter%s%s",
                      !*figure->variant ? ""
                      : sends           ? ", since it sends slowly to hosts that are sound"
                                        : ", since it receives slowly from hosts that are sound",
                      figure->is_summed ? " (the mean of the ranks that share its port)" : "");
}

const char *bws_lacks_sound_partner(bws_subject *at)
{
    static const char *const doubts[] = {
        [BWS_DOUBT_PARTNERS] = "its pairs are slow, but too few were with a sound host to tell "
                               "which end is at fault",
        [BWS_DOUBT_SWITCH] = "it met no sound host on its own switch, so either its link or that "
                             "switch is slow",
        [BWS_DOUBT_DISTANCE] = "other pairs are as slow and the switches are unknown, so its link "
                               "may be slow, or it may be far from all its partners",
        [BWS_DOUBT_ERRATIC] = "most of its transfers were slow, and none of its partners' others, "
                              "so its link may lose packets now and then"};
    return doubts[at->observation->doubt];
}
