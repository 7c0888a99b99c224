/* What to do about each host. */
#ifndef BWS_JUDGE_ACT_ACTION_H
#define BWS_JUDGE_ACT_ACTION_H

#include "judge/judge.h"

/* Whether something is known against it. */
bool bws_should_drain(const bws_judged_host *host);
/* Fails where the drain would take more than one host and more than `max_share` of those that
 * were surveyed. `absent` counts the others. */
int bws_check_drain(const bws_judgement *judgement, double max_share, size_t *absent,
                    bws_error *err);

#endif
