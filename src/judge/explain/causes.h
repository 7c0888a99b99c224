/* The causes of findings, each with the test that tells whether it holds. A fact that needs no more
 * than to be low has its cause in quantity_table.h instead. */
#ifndef BWS_JUDGE_EXPLAIN_CAUSES_H
#define BWS_JUDGE_EXPLAIN_CAUSES_H

#include "judge/explain/subject.h"

/* What a cause is tried on. Every cause that holds makes a finding, once for a device; but for the
 * last three only the first that holds does. */
typedef enum {
    BWS_OF_HOST = 1 << 0,
    BWS_OF_DEVICE = 1 << 1,
    BWS_OF_ROW = 1 << 2,         /* each measurement that is not ok */
    BWS_OF_LOW_FIGURE = 1 << 3,  /* a deciding one that is low, on a quiet and owned device */
    BWS_OF_FAIR_FIGURE = 1 << 4, /* one that is not low */
    BWS_OF_UNMEASURED = 1 << 5,  /* a device or host with no deciding figure and no other finding */
    BWS_FIRST_ONLY = BWS_OF_LOW_FIGURE | BWS_OF_FAIR_FIGURE | BWS_OF_UNMEASURED
} bws_cause_scope;

typedef struct {
    const char *code; /* public and stable */
    bws_verdict_kind verdict;
    unsigned scopes;
    bws_cause_test *test;
    bws_device_kind kind; /* the only kind of device that it is tried on, if given */
} bws_cause;

/* In order of rank, up to a row with no code. */
extern const bws_cause bws_causes[];

/* Tries the causes on each host, and on its devices, rows and observations. The worst finding gives
 * the host its verdict. */
void bws_give_verdicts(bws_judgement *judgement);

#endif
