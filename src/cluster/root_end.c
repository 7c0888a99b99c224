/* The two ways that a session ends: refused, or with a survey. */
#include <string.h>

#include "cluster/root.h"
#include "cluster/root_network.h"
#include "judge/judge.h"
#include "model/device_kind.h"

#define WRITING_TIMEOUT_NS (600 * BWS_SECOND)
/* With --deadline, the file may take this much longer. */
#define WRITING_GRACE_NS (5 * BWS_SECOND)
#define WRITING_GRACE_PER_HOST_NS (3 * BWS_MILLISECOND)

static bool everyone_answers(const bws_root *root)
{
    BWS_EACH (host, root->hosts)
        if (root->phase != BWS_HANDSHAKING &&
            (!bws_root_has_finished(root, host) || host->has_crashed ||
             host->last_report.silent_rank >= 0))
            return false;
    return root->hellos == root->session->transport.size;
}

static void say_goodbye(bws_root *root, int exit_code, bool is_safe)
{
    bws_bye bye = {is_safe, everyone_answers(root)};
    BWS_EACH (host, root->hosts)
        if (root->phase != BWS_HANDSHAKING)
            bws_send(root->session, host->ranks.at[0], BWS_FROM_ROOT, BWS_BYE, exit_code,
                     &(bws_bye){is_safe && !host->lacks_results, bye.everyone_answers}, sizeof bye);
    for (int rank = 0; root->phase == BWS_HANDSHAKING && rank < root->session->transport.size;
         rank++)
        bws_send(root->session, rank, BWS_FROM_ROOT, BWS_BYE, exit_code, &bye, sizeof bye);
    root->phase = BWS_ENDED;
}

bool bws_root_see_ranks_off(bws_root *root)
{
    bws_session *session = root->session;
    int staying = session->transport.size;
    for (int64_t end = bws_root_now_ns(root) + session->stall_ns;
         staying && bws_root_now_ns(root) < end;) {
        bws_message message;
        if (!bws_receive(session, BWS_TO_ROOT, &message)) {
            root->session->clock.sleep_ns(BWS_MILLISECOND);
            continue;
        }
        root->ranks[message.from].has_left |= message.type == BWS_LEAVING;
        staying -= message.type == BWS_LEAVING;
        free(message.data);
    }
    /* A follower gets BYE from its leader, so name it only if that leader has answered. */
    bws_rank_list silent = {0};
    BWS_EACH (host, root->hosts)
        BWS_EACH (rank, host->ranks)
            if (!root->ranks[*rank].has_left &&
                (rank == host->ranks.at || root->ranks[host->ranks.at[0]].has_left))
                BWS_PUSH(silent, *rank);
    bws_root_name_ranks(root, &silent, "stopped answering, with no result lost");
    free(silent.at);
    return !staying;
}

void bws_root_refuse(bws_root *root, int exit_code)
{
    say_goodbye(root, exit_code, false);
}

static bool has_device(const bws_survey *survey, const char *name)
{
    bws_request only_it = {.devices = {.at = (char **)&name, .count = 1}};
    BWS_EACH (device, survey->devices)
        if (bws_request_wants(&only_it, device->kind, device->name))
            return true;
    return false;
}

static const char *first_unknown_device(const bws_root *root)
{
    BWS_EACH (name, root->session->config->request->devices)
        if (!has_device(root->survey, *name))
            return *name;
    return NULL;
}

static void explain_nothing(const bws_root *root)
{
    const bws_request *request = root->session->config->request;
    const char *unknown = first_unknown_device(root);
    if (root->slots.count) {
        bws_root_say(root, "nothing can be measured: %s", root->slots.at[0].reason);
        return;
    }
    BWS_EACH (device, root->survey->devices)
        if (device->status != BWS_DEVICE_OK &&
            bws_request_wants(request, device->kind, device->name)) {
            bws_root_say(root, "nothing can be measured: %s on %s: %s", device->name, device->host,
                         device->reason);
            return;
        }
    if (unknown && (!strcmp(unknown, "gpu") || bws_kind_of_device(unknown) == BWS_KIND_GPU))
        bws_root_say(root,
                     "nothing can be measured: no host has %s: neither the PCI bus nor an NVIDIA "
                     "driver shows one",
                     strcmp(unknown, "gpu") ? unknown : "a GPU");
    else if (unknown)
        bws_root_say(root, "nothing can be measured: no host has %s", unknown);
    else
        bws_root_say(root, "nothing can be measured: %s",
                     root->survey->hosts.count ? root->survey->hosts.at[0].reason
                                               : "no host answered");
}

bool bws_root_approve_plans(bws_root *root)
{
    bws_error err;
    bool runnable = false;
    BWS_EACH (slot, root->slots)
        runnable |= slot->runnable;
    int exit_code = BWS_EXIT_USAGE;
    if (root->refusals.count && !runnable) {
        bws_root_say_diagnostic(root, root->refusals.at, "", root->hosts.count);
    } else if (bws_slots_check_sizes(&root->slots, &err)) {
        bws_root_say(root, "%s", err.text);
    } else if (!runnable) {
        explain_nothing(root);
        exit_code = BWS_EXIT_NOTHING;
    } else {
        BWS_EACH (refusal, root->refusals)
            if (refusal < root->refusals.at + 4)
                bws_root_say_diagnostic(root, refusal, "warning: nothing is measured ", SIZE_MAX);
        if (first_unknown_device(root))
            bws_root_say(root, "warning: no host has the %s of --devices",
                         first_unknown_device(root));
        return true;
    }
    bws_root_refuse(root, exit_code);
    return false;
}

static const char *activity_of(const bws_root *root, const bws_host_record *host)
{
    const char *activity = root->activities[BWS_MIN(host->schedules_finished, root->schedules - 1)];
    return !host->has_planned ? " before it had a plan" : activity ? activity : "";
}

/* Then the root's own host is in doubt too: its messages may never have left it. */
static bool finished_alone(const bws_root *root)
{
    size_t others = 0;
    BWS_EACH (host, root->hosts) {
        if (host == root->hosts.at || host->has_crashed)
            continue;
        if (bws_root_has_finished(root, host))
            return false;
        others++;
    }
    return others > 0;
}

static void record_host(bws_root *root, bws_host_record *host, bws_host *row)
{
    char reason[120];
    bool has_ended = bws_root_has_finished(root, host), is_own = host == root->hosts.at;
    host->lacks_results = !has_ended;
    /* A cancelled job may end a follower long before its leader. */
    if (has_ended && host->last_report.lost_a_device && !root->stop_reason) {
        row->status = BWS_HOST_MISSING;
        row->reason = BWS_FORMAT(reason, "one of its ranks stopped answering (rank %d)",
                                 host->last_report.silent_rank);
    } else if (!has_ended && host->silence == BWS_OWN_SILENCE) {
        row->status = BWS_HOST_MISSING;
        row->reason = BWS_FORMAT(reason, "it stopped answering%s (rank %d)",
                                 activity_of(root, host), host->ranks.at[0]);
    } else if ((!has_ended || is_own) && host->silence == BWS_SHARED_SILENCE) {
        bws_root_cut_off(root, host, activity_of(root, host));
    } else if (host->problem || !has_ended || host->last_report.lost_a_device ||
               (is_own && host->last_report.status == BWS_HOST_OK && finished_alone(root))) {
        row->status = BWS_HOST_STOPPED;
        row->reason = host->problem       ? host->problem
                      : root->stop_reason ? root->stop_reason
                                          : BWS_DEADLINE_PASSED;
    } else if (host->last_report.status != BWS_HOST_OK) {
        row->status = host->last_report.status;
        row->reason = host->last_report.reason;
    }
    row->reason = bws_intern(root->survey->names, row->reason);
}

static void record_hosts(bws_root *root)
{
    bws_survey *survey = root->survey;
    if (!root->judgement)
        bws_survey_sort(survey);
    BWS_LIST(const char *) unlisted = {0};
    BWS_EACH (host, root->hosts)
        if (!bws_survey_find_host(survey, host->name, 1))
            BWS_PUSH(unlisted, host->name);
    BWS_EACH (name, unlisted)
        bws_survey_add_missing_host(survey, *name, "");
    if (unlisted.count)
        bws_survey_sort(survey);
    free(unlisted.at);
    if (bws_survey_settle_devices(survey))
        bws_root_drop_judgement(root);

    bws_root_weigh_silences(root);
    bws_rank_list silent = {0};
    BWS_EACH (host, root->hosts) {
        bws_host *row = bws_survey_find_host(survey, host->name, 1);
        record_host(root, host, row);
        if (host->has_crashed ||
            (host->silence != BWS_NO_SILENCE && !bws_root_has_finished(root, host)))
            BWS_PUSH(silent, host->ranks.at[0]);
        else if (host->last_report.silent_rank >= 0)
            BWS_PUSH(silent, host->last_report.silent_rank);
    }
    bws_root_name_ranks(root, &silent, "stopped answering");
    free(silent.at);
}

static int64_t time_to_write_ns(const bws_root *root)
{
    if (!root->session->config->deadline_ns)
        return WRITING_TIMEOUT_NS;
    return BWS_MAX(root->deadline_ns - bws_root_now_ns(root), 0) + WRITING_GRACE_NS +
           (int64_t)root->hosts.count * WRITING_GRACE_PER_HOST_NS;
}

/* Returns the time allowed for writing, and tells every rank to wait that long. */
static int64_t take_time_to_write(const bws_root *root)
{
    int64_t timeout_ns = time_to_write_ns(root);
    bws_root_tell_leaders(root, BWS_EXTEND_TIMEOUT, 0, &timeout_ns, sizeof timeout_ns);
    return timeout_ns;
}

static void deliver(bws_root *root, int64_t timeout_ns)
{
    const bws_session_hooks *hooks = &root->session->config->hooks;
    bool is_safe = false;
    bws_judgement *judgement = root->judgement ? root->judgement : bws_root_judge(root);
    root->judgement = NULL;
    int exit_code = hooks->deliver(hooks->context, root->survey, judgement, timeout_ns, &is_safe);
    say_goodbye(root, exit_code, is_safe);
}

void bws_root_deliver(bws_root *root)
{
    deliver(root, take_time_to_write(root));
}

void bws_root_conclude(bws_root *root)
{
    const bws_session_config *config = root->session->config;
    bws_survey *survey = root->survey;
    int64_t timeout_ns = take_time_to_write(root);
    if (config->surveys_network)
        bws_root_drop_judgement(root);
    record_hosts(root);
    BWS_EACH (name, root->absent)
        bws_survey_add_absent_host(
            survey, *name,
            config->expected_by_user
                ? "it was expected, but no rank answered from it"
                : "it is in the job's allocation, but no rank answered from it");
    survey->runs.at[0].complete = root->hellos == root->session->transport.size;
    BWS_EACH (host, survey->hosts)
        survey->runs.at[0].complete &= host->status == BWS_HOST_OK;
    if (!survey->runs.at[0].complete) /* so a host's row has changed, or was added */
        bws_root_drop_judgement(root);
    if (!bws_root_begin_network(root))
        deliver(root, timeout_ns);
}
