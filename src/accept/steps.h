/* The steps of bws_accept. */
#ifndef BWS_ACCEPT_STEPS_H
#define BWS_ACCEPT_STEPS_H

#include "accept/result.h"

#define bws_fail_in_rule(err, rule)                                                                \
    bws_fail_in(err, "rule '%.100s' on line %zu", (rule)->name, (rule)->line)

/* No processor that can be bought has less cache, so this holds where the survey does not say. */
#define BWS_SURELY_CACHED_BYTES (INT64_C(512) << 10)

/* One device's share of a sum. */
typedef struct {
    const bws_device *device;
    const bws_measurement *row; /* whose status is ok */
} bws_term;

/* What one network device sent, or received, in one turn of a round. */
typedef struct {
    const char *host, *device;
    int32_t run, round, turn;
    double bytes_per_s, latency_ns;
} bws_rule_transfer;

/* One rule while it is applied to one survey. */
typedef struct {
    const bws_survey *survey;
    const bws_rule *rule;
    int32_t run;      /* 0 for all */
    bool is_baseline; /* then each host's latest run counts */
    bws_rule_result *result;
    BWS_LIST(bws_term) terms;
    bool *has_gap; /* by the id of a host's name */
    BWS_LIST(bws_rule_transfer) transfers;
    size_t *first_transfer; /* by the id of a host's name; NULL until it is needed */
    size_t rows, cached_rows, excluded_devices, unsupported_gpus;
    bool spans_waves, spans_runs;
} bws_trial;

/* terms.c */
bool bws_trial_covers_host(const bws_trial *trial, const char *host, int32_t run);
/* Picks a measurement for each device, and fails those that have none. */
int bws_gather_terms(bws_trial *trial, bws_error *err);

/* sum.c. Of measurements that ran together. NaN where their samples have no moment in common;
 * refuses a statistic whose samples the survey lacks. A spread takes the median. */
int bws_sum_statistic(const bws_survey *survey, bws_statistic statistic, const bws_term *terms,
                      size_t count, double *bytes_per_s, bws_error *err);

/* figures.c. Starts the trial's result, and fills in its figures. End the trial in any case. */
int bws_find_figures(bws_trial *trial, bws_error *err);
void bws_end_trial(bws_trial *trial);

/* wholes.c. What a limit may be a share of, for one device. NaN where it is unknown. */
double bws_peak_of(const bws_survey *survey, const bws_term *term);
double bws_start_of_soak(const bws_survey *survey, const bws_term *term);

/* memory_size.c. Fills in the figures of the statistic memory. */
int bws_find_memory_sizes(bws_trial *trial, bws_error *err);

/* baseline.c. Gives each figure its own in the baseline, and fails those that have none. */
int bws_look_up_baseline(bws_rule_result *result, const bws_survey *baseline, bws_error *err);
/* Remarks on figures whose peak differs from the baseline's. One that it lacks is no error. */
void bws_compare_peaks(bws_rule_result *result, const bws_survey *baseline);

/* limits.c */
void bws_hold_against_limits(bws_rule_result *result);

/* remarks.c */
void bws_add_remarks(bws_trial *trial);

/* retest_gaps.c. Fails whatever had a result before the repair and has none after it. `successors`
 * has, for each host row of the earlier survey, the name of the host that replaces it, or NULL. */
int bws_add_retest_gaps(const bws_acceptance *before, const char *const *successors,
                        bws_acceptance *after, bws_error *err);

/* accept.c. By either form of the name, in `run` or in its first for 0; NULL where there is none.
 */
const bws_host *bws_accept_find_host(const bws_survey *survey, const char *name, int32_t run);
/* A host that is in another run as well, whose row there goes into `first`; or NULL. */
const bws_host *bws_find_repeated_host(const bws_survey *survey, const bws_host **first);

#endif
