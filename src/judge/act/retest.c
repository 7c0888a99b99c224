/* What is measured again before anybody is accused. */
#include "judge/act/action.h"

static int compare_slots(const void *a, const void *b)
{
    return BWS_COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

int32_t *bws_slots_to_retest(const bws_judgement *judgement, bool all, size_t *count)
{
    BWS_LIST(int32_t) slots = {0};
    BWS_EACH (host, judgement->hosts)
        BWS_EACH_OBSERVATION (each, host)
            if (each->row && each->row->slot >= 0 &&
                ((all && each->decides) || bws_is_suspect(each)))
                BWS_PUSH(slots, each->row->slot);
    *count = bws_sort_unique(slots.at, slots.count, sizeof *slots.at, compare_slots);
    return slots.at;
}
