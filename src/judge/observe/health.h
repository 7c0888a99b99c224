#ifndef BWS_JUDGE_OBSERVE_HEALTH_H
#define BWS_JUDGE_OBSERVE_HEALTH_H

#include "judge/observe/sources.h"

/* Observes a fact `of` a device or a part. `value` is NaN or negative where unknown. What is
 * unknown or only shown is kept for a host's page alone, and only where it `applies` to the part.
 */
void bws_observe_evidence(bws_judged_host *host, const bws_observation *of,
                          bws_quantity_id quantity, double value, bool applies);

typedef struct {
    const bws_adapter *at;
    size_t count;
} bws_adapter_rows;

bws_adapter_rows bws_adapters_of(const bws_judged_host *host);

/* A host's ports are observed beside what is usual on all hosts, which is counted first. */
typedef struct bws_port_census bws_port_census;
bws_port_census *bws_count_ports(const bws_judgement *judgement);
void bws_observe_ports(bws_judgement *judgement, bws_port_census *all, bws_judged_host *host);
/* Excuses the errors that are a switch's, and frees the census. */
void bws_end_port_census(bws_judgement *judgement, bws_port_census *all);

#endif
