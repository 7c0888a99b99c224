/* Every cause of a finding, and the test that tells whether it holds. */
#ifndef BWS_JUDGE_EXPLAIN_CAUSES_H
#define BWS_JUDGE_EXPLAIN_CAUSES_H

#include "judge/explain/subject.h"

/* What a cause is tried on. Every cause that holds makes a finding, once for a device; but for the
 * last three only the first that holds does. */
typedef enum {
    BWS_OF_HOST = 1 << 0,
    BWS_OF_DEVICE = 1 << 1,
    BWS_OF_ROW = 1 << 2,         /* each measurement, good or not */
    BWS_OF_FIGURE = 1 << 3,      /* each deciding figure, whatever its speed or other load */
    BWS_OF_LOW_FIGURE = 1 << 4,  /* one that falls short, on a device that is quiet and owned */
    BWS_OF_FAIR_FIGURE = 1 << 5, /* one that does not */
    BWS_OF_UNMEASURED = 1 << 6,  /* a device or host with no deciding figure and no other finding */
    BWS_FIRST_ONLY = BWS_OF_LOW_FIGURE | BWS_OF_FAIR_FIGURE | BWS_OF_UNMEASURED
} bws_cause_scope;

typedef struct {
    const char *code; /* public and stable */
    bws_verdict_kind verdict;
    unsigned scopes;
    /* Why it holds, as text that lives as long as the judgement; NULL where it does not. */
    const char *(*test)(bws_subject *at);
    bws_device_kind kind; /* the only kind of device that it is tried on, if given */
} bws_cause;

/* In order of rank, up to a row with no code. */
extern const bws_cause bws_causes[];

#endif
