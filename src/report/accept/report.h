/* What `accept` prints. */
#ifndef BWS_REPORT_ACCEPT_REPORT_H
#define BWS_REPORT_ACCEPT_REPORT_H

#include <stdio.h>

#include "accept/repair.h"
#include "util/sha256.h"

typedef struct {
    const char *path; /* NULL where there is no such file */
    bws_digest digest;
} bws_accept_file;

typedef struct {
    bws_accept_file file;
    bws_repair repair;
} bws_reported_repair;

typedef struct {
    bws_accept_file survey, rules, baseline;
    bws_acceptance first;
    BWS_LIST(bws_reported_repair) repairs; /* oldest first */
} bws_accept_report;

/* After that many repairs; so the one that counts is at `repairs.count`. */
static inline const bws_acceptance *bws_result_after(const bws_accept_report *report,
                                                     size_t repairs)
{
    return repairs ? &report->repairs.at[repairs - 1].repair.result : &report->first;
}

void bws_print_accept_report(FILE *out, const bws_accept_report *report);
void bws_json_accept_report(FILE *out, const bws_accept_report *report);
/* A row for each thing that fails now, so none for a pass. */
void bws_csv_accept_report(FILE *out, const bws_accept_report *report);

/* A line for each, as it was understood. */
void bws_print_rules(FILE *out, const bws_rules *rules);

/* Whether each of STREAM's run rules held, in `run` or in all for 0. Prints nothing, and returns
 * false, without a run of the acceptance profile. */
bool bws_print_run_rules(FILE *out, const bws_survey *survey, int32_t run);

#endif
