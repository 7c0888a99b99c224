/* What is usual among exact values. No table says what a part should have. */
#include "judge/compare/steps.h"

static int compare_values(const void *a, const void *b)
{
    const bws_observation *x = *(bws_observation *const *)a, *y = *(bws_observation *const *)b;
    return BWS_COMPARE(x->value, y->value);
}

static bool is_rare(size_t alike, size_t all)
{
    return 10 * alike < all || (alike == 1 && all >= 5);
}

static const bws_observation *find_commonest(const bws_members *sorted,
                                             const bws_quantity *quantity)
{
    bws_observation **at = sorted->at, *commonest = NULL;
    size_t count = sorted->count, most = 0, *alike = bws_alloc(count, sizeof *alike);
    for (size_t i = 0, first = 0, end = 0; i < count; i++) {
        while (at[first]->value < at[i]->value * (1 - quantity->slack))
            first++;
        while (end < count && at[end]->value <= at[i]->value * (1 + quantity->slack))
            end++;
        alike[i] = end - first;
        if (alike[i] > most) {
            most = alike[i];
            commonest = at[first + most / 2];
        }
    }
    for (size_t i = 0; i < count; i++)
        at[i]->is_rare =
            alike[i] < most && (quantity->scale != BWS_CONFIGURATION || is_rare(alike[i], count));
    free(alike);
    return quantity->scale != BWS_MAJORITY || 2 * most > count ? commonest : NULL;
}

void bws_find_usual(bws_cohort *cohort, bws_members *members)
{
    const bws_quantity *quantity = &bws_quantities[cohort->key.quantity];
    size_t count = cohort->all.devices = members->count;
    if (!count)
        return;
    bws_sort(members->at, count, sizeof(bws_observation *), compare_values);
    if (quantity->scale != BWS_MEDIAN && quantity->scale != BWS_EVENTS) {
        cohort->all.typical = find_commonest(members, quantity);
        return;
    }
    /* Of two middle values it takes the worse, so that a tie accuses nobody. */
    cohort->all.typical = members->at[(count - (quantity->better != BWS_LOWER_IS_BETTER)) / 2];
    /* The cap keeps a few members that have very many from raising the mean. */
    cohort->max_events = members->at[(count - 1) / 2]->value + members->at[count / 2]->value + 2;
    BWS_EACH (member, *members)
        cohort->events += fmin((*member)->value, cohort->max_events);
}
