/* The options that `run` and `plan` share, and the request that they make. */
#ifndef BWS_CLI_RUN_OPTIONS_H
#define BWS_CLI_RUN_OPTIONS_H

#include "accept/rules.h"
#include "cli/commands.h"
#include "cli/judging.h"

typedef struct {
    bws_judging_values judging;
    char *output, *profile, *access, *size, *devices, *threads, *cpus, *kernel;
    char *journal, *iterations, *deadline, *expect_hosts, *soak, *ramp;
    bws_strings peaks, labels;
    bool force, smt, no_mpi, network;
    bool no_retest, retest_all;
    char *topology, *ranks; /* plan's own */
} bws_run_values;

/* Plan's own two come first, so run's table is the rest of this one. */
extern const bws_option bws_plan_options[];
#define BWS_RUN_OPTIONS (bws_plan_options + 2)
/* Plan takes any command line of run, and prints text for actions. */
#define BWS_RUN_FORMATS "text, json, actions"

/* Fills the request, and the config's deadline and expected hosts; adds labels to its survey. */
int bws_read_run_values(const bws_run_values *values, bws_request *request,
                        bws_session_config *config, bws_error *err);

/* A --label, KEY=VALUE, for run 1. */
int bws_add_label(bws_survey *survey, const char *text, bws_error *err);

/* For `accept --dry-run`. `benchmark` is "cpu", "gpu", or NULL for a survey by `run` with these
 * options. Prints the warnings. */
int bws_dry_run_rules(const bws_rules *rules, const char *benchmark, const bws_strings *run_options,
                      bws_error *err);

#endif
