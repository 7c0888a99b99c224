/* Whose fault a slow transfer between hosts is: this end's, the other's, or a switch's. */
#include <string.h>

#include "judge/explain/tests.h"
#include "model/switch_path.h"
#include "util/key_index.h"

static int compare_with_row(const void *row, const void *host)
{
    return BWS_COMPARE((const bws_host *)row, ((const bws_judged_host *)host)->row);
}

static bool sends(const bws_survey *survey, const bws_observation *figure)
{
    return bws_access_of(survey, figure->row)->kind == BWS_WRITE;
}

/* Whether the other end reached, with any partner, the rate that is expected of this end. */
static bool is_sound_partner(const bws_judgement *judgement, const bws_observation *own,
                             const bws_pair *pair)
{
    const bws_host *row = bws_survey_find_host(judgement->survey, pair->peer_host, pair->run);
    const bws_judged_host *partner = row ? bsearch(row, judgement->hosts.at, judgement->hosts.count,
                                                   sizeof *partner, compare_with_row)
                                         : NULL;
    if (!partner)
        return false;
    bws_comparison with = bws_compare(own);
    BWS_EACH (figure, partner->figures)
        if (figure->row->device == pair->peer_device &&
            sends(judgement->survey, figure) != sends(judgement->survey, own))
            return !bws_falls_short(figure->value, &with);
    return false;
}

static bool was_measured(const bws_survey *survey, const bws_observation *figure,
                         const bws_pair *pair)
{
    if (sends(survey, figure))
        return pair->status == BWS_OK;
    bws_pair key = {.host = pair->peer_host,
                    .device = pair->peer_device,
                    .peer_host = pair->host,
                    .peer_device = pair->device,
                    .run = pair->run,
                    .round = pair->round};
    const bws_pair *back = bsearch(&key, survey->pairs.at, survey->pairs.count, sizeof key,
                                   bws_tables[BWS_PAIRS].compare);
    return back && back->status == BWS_OK;
}

typedef struct {
    int all, sound, sound_nearby; /* rounds, by their partner */
    const char *partner;          /* any one */
} meetings;

static meetings meetings_of(const bws_judgement *judgement, const bws_observation *figure)
{
    const bws_survey *survey = judgement->survey;
    bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, figure->host->row);
    meetings found = {0};
    for (size_t i = rows.first; i < rows.end; i++) {
        const bws_pair *pair = &survey->pairs.at[i];
        if (pair->device != figure->row->device)
            continue;
        bool is_sound =
            was_measured(survey, figure, pair) && is_sound_partner(judgement, figure, pair);
        found.all++;
        found.sound += is_sound;
        found.sound_nearby += is_sound && pair->switches <= 1;
        found.partner = pair->peer_host;
    }
    return found;
}

/* An imported figure comes with no pairs, and is taken for the device's own. */
static bool proves_own_fault(meetings met)
{
    return !met.all || (met.sound >= 2 && met.sound_nearby);
}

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
            if (fact->loss &&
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
    meetings met = meetings_of(at->judgement, at->observation);
    return BECAUSE_IF(proves_own_fault(met), at, "likely its network link, cable or adapter%s",
                      !met.all ? ""
                      : sends(at->judgement->survey, at->observation)
                          ? ", since it sends slowly to hosts that are sound"
                          : ", since it receives slowly from hosts that are sound");
}

const char *bws_lacks_sound_partner(bws_subject *at)
{
    meetings met = meetings_of(at->judgement, at->observation);
    if (met.sound >= 2)
        return bws_because(at, "it met no sound host on its own switch, so either its link or "
                               "that switch is slow");
    return bws_because(at,
                       "its pairs are slow, such as the one with %.80s, but too few were with a "
                       "sound host to tell which end is at fault",
                       met.partner);
}
