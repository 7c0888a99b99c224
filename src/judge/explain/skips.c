/* Which skipped probes count against a host. */
#include <string.h>

#include "judge/explain/subject.h"

/* The cohorts are sorted by these first. */
static int compare_accesses(const bws_peer_key *x, const bws_peer_key *y)
{
    int order = bws_compare_device_classes(&x->like, &y->like);
    order = order ? order : BWS_COMPARE(x->is_cached, y->is_cached);
    return order ? order : strcmp(x->access, y->access);
}

/* On any like device. A skipped row does not say which threads and kernel it would have had. */
static bool was_measured(const bws_judgement *judgement, const bws_peer_key *key)
{
    size_t first = 0;
    for (size_t end = judgement->cohorts.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (compare_accesses(&judgement->cohorts.at[middle]->key, key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < judgement->cohorts.count; first++) {
        const bws_peer_key *other = &judgement->cohorts.at[first]->key;
        if (compare_accesses(other, key))
            break;
        if (!strcmp(other->size_class, key->size_class) &&
            (!*key->device || !strcmp(other->device, key->device)))
            return true;
    }
    return false;
}

/* The middle one of its cohort; NULL where it has no deciding figure. */
static const bws_observation *typical_peer(const bws_judged_host *host, const bws_device *device)
{
    BWS_EACH (figure, host->figures)
        if (figure->device == device && figure->decides)
            return figure->cohort->all.typical;
    return NULL;
}

/* In a merged survey, the others may never have been asked to run it. */
static bool skipped_it_too(const bws_observation *peer, const bws_measurement *skip)
{
    BWS_EACH (row, peer->host->measurements)
        if (row->status == BWS_SKIPPED && row->access == skip->access &&
            row->size_class == skip->size_class)
            return true;
    return false;
}

bws_skip bws_skip_of(const bws_judged_host *host, const bws_device *device,
                     const bws_measurement *row)
{
    const bws_judgement *judgement = host->judgement;
    /* Of the rows of one access, only the last would have decided. */
    const bws_measurement *end = host->measurements.at + host->measurements.count;
    if (row->status != BWS_SKIPPED || row->attempt != 1 || host->row->status != BWS_HOST_OK ||
        (row + 1 < end && row[1].device == row->device && row[1].access == row->access) ||
        !bws_can_decide(judgement->survey, device, row))
        return BWS_NO_SKIP;
    bws_peer_key key = bws_peer_key_of(judgement->survey, device, row);
    if (was_measured(judgement, &key) || (judgement->past && was_measured(judgement->past, &key)))
        return BWS_OWN_SKIP;
    const bws_observation *peer = typical_peer(host, device);
    return peer && skipped_it_too(peer, row) ? BWS_SHARED_SKIP : BWS_OWN_SKIP;
}

const bws_measurement *bws_first_shared_skip(const bws_judged_host *host)
{
    BWS_EACH (row, host->measurements)
        if (!host->all_rows_ok && row->status == BWS_SKIPPED)
            BWS_EACH (device, host->devices)
                if (device->name == row->device &&
                    bws_skip_of(host, device, row) == BWS_SHARED_SKIP)
                    return row;
    return NULL;
}
