/* A session's settings, and the callbacks through which it reports. */
#ifndef BWS_CLUSTER_CONFIG_H
#define BWS_CLUSTER_CONFIG_H

#include "judge/judgement.h"
#include "plan/request.h"
#include "probe/backend.h"
#include "site/launcher.h"
#include "util/exit_codes.h"

/* Only the root calls these, but another rank calls `say` to report that the root is gone. */
typedef struct {
    void *context;
    void (*say)(void *context, const char *text);
    void (*progress)(void *context, size_t stage, size_t stages, const char *probe,
                     int64_t left_ns);
    /* Called before anything is measured. Sets the journals' folder, or leaves it "" for none. */
    int (*check_output)(void *context, char *journal_folder, size_t size, int64_t timeout_ns,
                        bws_error *err);
    /* Writes and reports the survey, and destroys the judgement. Returns the exit code. Sets
     * `is_safe` if the survey was saved, so that the journals may be removed. */
    int (*deliver)(void *context, bws_survey *survey, bws_judgement *judgement, int64_t timeout_ns,
                   bool *is_safe);
    /* Sorts the survey and judges it, for the retests and for `deliver`. NULL judges by default. */
    bws_judgement *(*judge)(void *context, bws_survey *survey);
} bws_session_hooks;

typedef struct {
    const bws_platform *platform;
    bws_launcher launcher;
    bool use_mpi;
    const char *usage_error; /* of this rank's command line, or NULL. The root reports it, once */
    const char *arguments;   /* which every rank must share */
    const bws_request *request;
    bws_survey *survey;  /* holds the run's row and its labels; the root adds the rest */
    int64_t deadline_ns; /* from the start; 0 to follow from the plan */
    bool surveys_network;
    const double *tolerance;  /* for the network's retests, set by `check_output`; or NULL */
    bool owns_journal_folder; /* so it is removed with the last journal */
    bws_strings expected_hosts;
    bool expected_by_user;           /* and not taken from the job's allocation */
    bool skips_retests, retests_all; /* the first wins */
    bws_session_hooks hooks;
} bws_session_config;

#endif
