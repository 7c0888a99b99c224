/* What a contract's rules make of a survey, as plain data. */
#ifndef BWS_ACCEPT_RESULT_H
#define BWS_ACCEPT_RESULT_H

#include "accept/rules.h"
#include "accept/run_rules.h"
#include "model/survey.h"

/* In natural order, each once. */
typedef BWS_LIST(const char *) bws_accept_hosts;

/* What a limit applies to: a device, a host or the cluster. The names that it lacks are "". */
typedef struct {
    const char *host, *device;
    double value; /* bytes a second, bytes, ns or a count */
    double peak_bytes_per_s, baseline_bytes_per_s, start_bytes_per_s;
    size_t devices;             /* in its sum */
    const bws_measurement *row; /* the first of them; NULL in a count or a size */
} bws_rule_figure;

/* One figure that misses its limit, or that could not be had. */
typedef struct {
    const char *host, *device;
    const bws_limit *limit; /* NULL, and the numbers NaN, where there is no figure */
    double figure, bound;   /* in the terms of a figure's value, even where the limit is a share */
    double margin;
    char *reason; /* "" where the numbers say it all */
} bws_rule_failure;

typedef struct {
    const bws_rule *rule;
    bool passed;
    size_t devices, hosts; /* that gave a figure */
    int64_t min_working_set_bytes, max_working_set_bytes;
    /* The figure nearest to its limit, or furthest past it; NaN and NULL where there is none. */
    const bws_limit *limit;
    double figure;                       /* in the terms of the limit's value */
    double margin;                       /* as a share of the limit; below 0 fails */
    const char *host, *device;           /* whose it is; "" for a figure of many */
    BWS_LIST(bws_rule_figure) figures;   /* in natural order of host and device */
    BWS_LIST(bws_rule_failure) failures; /* likewise; empty only where it passed */
    bws_accept_hosts failed_hosts;
    bws_strings remarks;
} bws_rule_result;

/* What fails a survey whatever the rules are. */
typedef enum {
    BWS_FLAW_INCOMPLETE,
    BWS_FLAW_MISSING,
    BWS_FLAW_CORRUPT,
    BWS_FLAW_ODD,
    BWS_FLAW_ABSENT,
    BWS_FLAWS
} bws_flaw_kind;

typedef struct {
    const bws_survey *survey;
    bool passed;
    int32_t run; /* the chosen one, or 0 */
    BWS_LIST(bws_rule_result) rules;
    struct {
        bool is_present;
        bws_accept_hosts hosts;
    } flaws[BWS_FLAWS];
    bws_strings absent_names; /* which the rules name and the survey lacks; `flaws` points here */
    bool has_run_rules;
    bws_run_rule run_rules[BWS_RUN_RULES];
} bws_acceptance;

/* What a result is made from. The surveys have been validated. */
typedef struct {
    const bws_survey *survey;
    int32_t run;                  /* 0 for all */
    const bws_survey *baseline;   /* or NULL */
    const bws_acceptance *before; /* the result before the latest repair, or NULL */
} bws_accept_input;

/* Sorts pooled names, and drops repeats. */
void bws_accept_hosts_settle(bws_accept_hosts *hosts);

/* What was not measured cannot pass. `host` is "" for the cluster. */
void bws_add_gap(bws_rule_result *result, const char *host, const char *device, const char *why);
/* Copies the reason. */
void bws_add_failure(bws_rule_result *result, bws_rule_failure failure, const char *reason);
void bws_drop_failures(bws_rule_result *result);
/* Sorts the failures, and lists their hosts. */
void bws_settle_failures(bws_rule_result *result);
/* By either form of the host's name; NULL where there is none. */
const bws_rule_figure *bws_find_figure(const bws_rule_result *result, const char *host,
                                       const char *device);
/* Likewise, once they are settled. The device "" stands for any. */
const bws_rule_failure *bws_find_failure(const bws_rule_result *result, const char *host,
                                         const char *device);
void bws_rule_result_copy(bws_rule_result *to, const bws_rule_result *from);
void bws_rule_result_free(bws_rule_result *result);

#endif
