/* What was lost, or not measured. */
#include <string.h>

#include "judge/explain/tests.h"

static const char *reason_of(const bws_subject *at)
{
    const char *reason = at->row      ? at->row->reason
                         : at->device ? at->device->reason
                                      : at->host->row->reason;
    return *reason ? reason : "no reason is recorded";
}

/* An imported reason may only repeat the state. */
static const char *state_and_reason(const bws_subject *at, const char *state)
{
    return strncasecmp(reason_of(at), state, strlen(state)) == 0
               ? bws_because(at, "%s", reason_of(at))
               : bws_because(at, "%s: %s", state, reason_of(at));
}

const char *bws_has_corrupt_data(bws_subject *at)
{
    return BECAUSE_IF(at->row->status == BWS_CORRUPT, at, "data read back wrong%s%s",
                      *at->row->reason ? ": " : "", at->row->reason);
}

static const char *silent_host(const bws_subject *at, bool is_absent)
{
    const bws_host *host = at->host->row;
    return BECAUSE_IF(host->status == BWS_HOST_MISSING && bws_is_absent(at->host) == is_absent, at,
                      "%s", *host->reason ? host->reason : "it did not answer");
}

const char *bws_never_answered(bws_subject *at)
{
    return silent_host(at, true);
}

const char *bws_stopped_answering(bws_subject *at)
{
    return silent_host(at, false);
}

typedef enum { NOT_LOST, HUNG, FAILED, BLAMELESS } outcome;

static outcome outcome_of(const bws_subject *at)
{
    bool has_hung =
             at->row ? at->row->status == BWS_TIMEOUT : at->device->status == BWS_DEVICE_TIMEOUT,
         has_failed =
             at->row ? at->row->status == BWS_FAILED : at->device->status == BWS_DEVICE_FAILED;
    if (!has_hung && !has_failed)
        return NOT_LOST;
    return (at->row ? at->row->blameless : at->device->blameless) > 0 ? BLAMELESS
           : has_hung                                                 ? HUNG
                                                                      : FAILED;
}

const char *bws_has_hung(bws_subject *at)
{
    return outcome_of(at) == HUNG ? state_and_reason(at, "hung") : NULL;
}

const char *bws_has_failed(bws_subject *at)
{
    return outcome_of(at) == FAILED ? state_and_reason(at, "failed") : NULL;
}

const char *bws_survey_failed(bws_subject *at)
{
    return BECAUSE_IF(outcome_of(at) == BLAMELESS, at,
                      "the survey failed, which says nothing against the host: %s", reason_of(at));
}

const char *bws_was_cut_off(bws_subject *at)
{
    return BECAUSE_IF(at->host->row->cut_off > 0, at, "%s", reason_of(at));
}

const char *bws_lacks_asked_result(bws_subject *at)
{
    const bws_survey *survey = at->judgement->survey;
    const bws_host *host = at->host->row;
    const bws_run *run = bws_survey_find_run(survey, host->run);
    bool network = run && run->network > 0, soak = run && run->soak_ns > 0;
    if (!(network || soak) || host->status == BWS_HOST_MISSING)
        return NULL;
    BWS_EACH (row, at->host->measurements) {
        const bws_access *access = row->status != BWS_SKIPPED ? bws_access_of(survey, row) : NULL;
        /* A device with no rank was made from the journals of rounds that never ended. */
        network &= !access || access->memory != BWS_AT_REMOTE ||
                   bws_survey_find_device(survey, row->host, row->run, row->device)->rank < 0;
        soak &= !access || !access->soak;
    }
    return BECAUSE_IF(network || soak, at, "%s asked for, and it has no result%s%s",
                      !soak      ? "the network was"
                      : !network ? "a soak was"
                                 : "the network and a soak were",
                      *host->reason ? ": " : "", host->reason);
}

const char *bws_has_old_fault(bws_subject *at)
{
    const bws_old_fault *fault = &at->host->old_fault;
    at->device = fault->device;
    at->row = fault->row;
    return BECAUSE_IF(fault->device, at,
                      "run %d found it %s (%s), and no later run measured that again",
                      fault->device->run, bws_verdict_names[fault->verdict], fault->cause);
}

const char *bws_was_stopped(bws_subject *at)
{
    return BECAUSE_IF(at->host->row->status == BWS_HOST_STOPPED && at->host->row->cut_off <= 0, at,
                      "the survey was stopped: %s", reason_of(at));
}

const char *bws_was_skipped(bws_subject *at)
{
    bool is_skipped = at->row ? bws_skip_of(at->host, at->device, at->row) == BWS_OWN_SKIP
                              : at->device->status == BWS_DEVICE_SKIPPED;
    return is_skipped ? state_and_reason(at, "skipped") : NULL;
}

const char *bws_lacks_memory_probe(bws_subject *at)
{
    if (!at->device)
        return "none of its devices was measured";
    return BECAUSE_IF(
        at->host->row->status == BWS_HOST_OK && at->device->kind != BWS_KIND_NET, at,
        "no access without a modifier was run on its memory, at a size well past the caches");
}
