/* One core that is slower than those like it, by the threads' own rates in the cache probes. */
#ifndef BWS_JUDGE_OBSERVE_CORES_H
#define BWS_JUDGE_OBSERVE_CORES_H

#include "judge/explain/subject.h"

/* Tests for bws_causes, tried on a device or on one of its low figures. */
const char *bws_has_slow_core(bws_subject *at);
/* It is as slow, but because other work takes its time. */
const char *bws_has_busy_core(bws_subject *at);

typedef BWS_LIST(int32_t) bws_slot_numbers;

/* Appends the slots whose retest would confirm or clear a core of the host. */
void bws_add_core_retests(const bws_judgement *judgement, const bws_judged_host *host,
                          bws_slot_numbers *slots);

/* A CPU that looks slow, but for which no retest was made; or -1. */
int32_t bws_unconfirmed_slow_cpu(const bws_judgement *judgement, const bws_judged_host *host);

#endif
