/* Findings that share a shape, and so probably a cause. docs/reference.md has the shapes. */
#ifndef BWS_JUDGE_EXPLAIN_INCIDENTS_H
#define BWS_JUDGE_EXPLAIN_INCIDENTS_H

#include "judge/judgement.h"

typedef struct {
    bws_verdict_kind verdict;
    const char *cause;
    char *detail;
    BWS_LIST(const bws_judged_host *) hosts; /* in natural order */
    const bws_judged_host *worst;
} bws_incident;

typedef BWS_LIST(bws_incident) bws_incidents;

/* The most harmful first. Each host with a finding is in exactly one. */
bws_incidents bws_find_incidents(const bws_judgement *judgement);
void bws_incidents_free(bws_incidents *incidents);

/* By verdict, then by the loss, then by name. */
int bws_compare_badness(const bws_judged_host *x, const bws_judged_host *y);

/* As Slurm folds them. The caller frees. */
char *bws_incident_hostlist(const bws_incident *incident);

/* True for a verdict worse than unjudged, and for a host that is unjudged for its slow switch. */
bool bws_is_in_incident(const bws_judged_host *host);

#endif
