/* What is usual among exact values. No table says what a part should have. */
#include "judge/compare/steps.h"

static int compare_values(const void *a, const void *b)
{
    return BWS_COMPARE(((const bws_peer *)a)->score, ((const bws_peer *)b)->score);
}

static bool is_rare(size_t alike, size_t all)
{
    return 10 * alike < all || (alike == 1 && all >= 5);
}

static const bws_observation *find_commonest(const bws_peers *sorted, const bws_quantity *quantity)
{
    const bws_peer *at = sorted->at;
    const bws_observation *commonest = NULL;
    size_t count = sorted->count, most = 0, *alike = bws_alloc(count, sizeof *alike);
    for (size_t i = 0, first = 0, end = 0; i < count; i++) {
        while (at[first].score < at[i].score * (1 - quantity->slack))
            first++;
        while (end < count && at[end].score <= at[i].score * (1 + quantity->slack))
            end++;
        alike[i] = end - first;
        if (alike[i] > most) {
            most = alike[i];
            commonest = at[first + most / 2].observation;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (alike[i] < most && (quantity->scale != BWS_CONFIGURATION || is_rare(alike[i], count)))
            at[i].observation->is_rare = true;
    free(alike);
    return quantity->scale != BWS_MAJORITY || 2 * most > count ? commonest : NULL;
}

void bws_find_usual(bws_cohort *cohort)
{
    const bws_peers *peers = &cohort->peers;
    const bws_quantity *quantity = &bws_quantities[cohort->key.quantity];
    size_t count = cohort->all.devices = peers->count;
    if (!count)
        return;
    bws_sort(peers->at, count, sizeof(bws_peer), compare_values);
    if (quantity->scale != BWS_MEDIAN && quantity->scale != BWS_EVENTS) {
        cohort->all.typical = find_commonest(peers, quantity);
        return;
    }
    /* Of two middle values it takes the worse, so that a tie accuses nobody. */
    cohort->all.typical =
        peers->at[(count - (quantity->better != BWS_LOWER_IS_BETTER)) / 2].observation;
    /* The cap keeps a few members that have very many from raising the mean. */
    cohort->max_events = peers->at[(count - 1) / 2].score + peers->at[count / 2].score + 2;
    BWS_EACH (peer, *peers)
        cohort->events += fmin(peer->score, cohort->max_events);
}
