/* Each pair is judged within its own run. */
#ifndef BWS_JUDGE_OBSERVE_PAIRS_RUNS_H
#define BWS_JUDGE_OBSERVE_PAIRS_RUNS_H

#include "judge/judgement.h"
#include "model/fabric.h"

/* Calls `visit` with all the pairs of each run that a judged host is of, in the table's order. They
 * include those of hosts that were surveyed again later. */
void bws_visit_runs(bws_judgement *judgement,
                    void (*visit)(bws_judgement *judgement, bws_pair_list pairs, void *context),
                    void *context);

#endif
