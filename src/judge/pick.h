/* The best hosts for a job. */
#ifndef BWS_JUDGE_PICK_H
#define BWS_JUDGE_PICK_H

#include "judge/judge.h"

typedef BWS_LIST(const bws_judged_host *) bws_host_choice;

/* Cuts `hosts`, none of which may have a finding, down to the best `need` and keeps their order. Ok
 * comes before unjudged, then faster before slower, and then earlier before later. */
void bws_keep_best(bws_host_choice *hosts, size_t need);

#endif
