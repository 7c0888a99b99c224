/* Each host's facts, beside what is usual on its peers. No table says what a part should have. */
#ifndef BWS_JUDGE_COMPARE_EXACT_H
#define BWS_JUDGE_COMPARE_EXACT_H

#include "judge/observe/health.h"

typedef struct bws_peer_values bws_peer_values;
typedef struct bws_fleet_facts bws_fleet_facts;

typedef struct {
    const bws_fact *at;
    size_t count;
} bws_host_facts;

/* Of the judgement's hosts, and of its baseline's. `all` is as for bws_list_facts. */
bws_fleet_facts *bws_gather_facts(const bws_judgement *judgement, bool all)
    __attribute__((returns_nonnull));
void bws_fleet_facts_destroy(bws_fleet_facts *fleet);

bws_host_facts bws_facts_of(const bws_fleet_facts *fleet, const bws_judged_host *host);
/* NULL where there is none. `part` is pooled. */
const bws_fact *bws_find_fact(bws_host_facts facts, bws_fact_kind kind, const char *part);

typedef struct {
    bws_value value; /* unknown where they are too few, or no value is that of most */
    size_t parts;    /* that have a value, the host's own among them */
} bws_usual;

/* On the same part of like hosts, where there are three. */
bws_usual bws_usual_now(const bws_fact *fact);
/* Or else in the baseline. */
bws_usual bws_usual_value(const bws_fact *fact);
/* For what is better the higher it is: the higher of the two, since hosts that are retested
 * together may all be bad. NaN where there is neither. */
double bws_expected_value(const bws_fact *fact);

#endif
