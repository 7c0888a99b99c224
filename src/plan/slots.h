/* The slots of one host, or the union of many hosts' slots, and whether they make a survey. */
#ifndef BWS_PLAN_SLOTS_H
#define BWS_PLAN_SLOTS_H

#include "plan/plan.h"

typedef struct {
    bws_slot slot;
    bool runnable; /* on some device */
    bool bad_size;
    int64_t usual_ns, longest_ns; /* estimates for a healthy and for a very slow device */
    char reason[320];             /* why some device skips it */
} bws_slot_summary;

typedef BWS_LIST(bws_slot_summary) bws_slots; /* in order */

void bws_slots_add(bws_slots *slots, const bws_slot_summary *summary);
void bws_slots_add_plan(bws_slots *slots, const bws_plan *plan);

/* Refuses a size that fits no device at all. One that fits some is skipped on the others. */
int bws_slots_check_sizes(const bws_slots *slots, bws_error *err);

#endif
