/* What the commands that judge share: their options, and the way from files to a judgement. */
#ifndef BWS_CLI_JUDGING_H
#define BWS_CLI_JUDGING_H

#include "bwsurvey/judge.h"
#include "judge/judge.h"
#include "util/sha256.h"

typedef struct {
    char *format, *baseline, *groups, *tolerance;
    bool strict;
} bws_judging_values;

/* For a struct of values that starts with a bws_judging_values. */
#define BWS_JUDGING_OPTION(name, type, ...)                                                        \
    {                                                                                              \
#name, 0, BWS_OPTION_##type, offsetof(bws_judging_values, name), __VA_ARGS__               \
    }
#define BWS_REFERENCE_OPTIONS                                                                      \
    BWS_JUDGING_OPTION(                                                                            \
        baseline, TEXT, "OLD.h5",                                                                  \
        "also compare each device with its own past, or\nwith its model's where the host is new"), \
        BWS_JUDGING_OPTION(groups, TEXT, "FILE",                                                   \
                           "a CSV of hosts and group: configurations that\ndiffer on purpose, "    \
                           "each judged apart"),                                                   \
        BWS_JUDGING_OPTION(tolerance, TEXT, "PERCENT",                                             \
                           "the loss that is never a finding; 5% by default")
#define BWS_JUDGING_OPTIONS(strict_help)                                                           \
    BWS_REFERENCE_OPTIONS, BWS_JUDGING_OPTION(strict, FLAG, NULL, strict_help)

/* What hosts are held to, beside each other. */
typedef struct {
    bws_survey *baseline;
    bws_host_groups *groups;
    double tolerance;
} bws_references;

/* Whether or not it fails, the caller closes them. */
int bws_open_references(const bws_judging_values *values, bws_references *references,
                        bws_error *err);
void bws_close_references(bws_references *references);
/* Says so where the baseline or the groups had no effect. */
void bws_warn_of_unused_references(const bws_judging_values *values,
                                   const bws_judgement *judgement);

typedef struct {
    bws_survey *survey;
    bws_references references;
    bws_judgement *judgement;
} bws_judged_file;

/* `digest` may be NULL, which saves reading the whole file. Whether or not it fails, the caller
 * closes `judged`. */
int bws_judge_file(const char *path, const bws_judging_values *values, bws_digest *digest,
                   bws_judged_file *judged, bws_error *err);
void bws_close_judged_file(bws_judged_file *judged);

/* Whether a host list can hold the name. Where it cannot, says that the host is left out. */
bool bws_can_list_host(const char *name);
/* Folded onto one line or, for a hostfile, one a line. Nothing for no hosts. */
void bws_print_hosts(const char *const *names, size_t count, bool as_hostfile);

#endif
