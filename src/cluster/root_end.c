/* The two ways that a session ends: refused, or with a survey. */
#include <string.h>

#include "cluster/root_state.h"
#include "core/device_name.h"

#define WRITING_PATIENCE_NS (600 * BWS_SECOND)

static bool everyone_answers(const bws_root *root)
{
    BWS_EACH (host, root->hosts)
        if (host->is_dropped || host->schedules_finished < root->schedules ||
            (root->schedules && !host->last_report.everyone_answers))
            return false;
    return root->hellos == bws_link_size(root->session->link);
}

static void say_goodbye(bws_root *root, int exit_code, bool is_safe)
{
    bws_bye bye = {is_safe, everyone_answers(root)};
    if (root->phase != BWS_CALLING_ROLL)
        bws_root_tell_leaders(root, BWS_BYE, exit_code, &bye, sizeof bye);
    for (int rank = 0; root->phase == BWS_CALLING_ROLL && rank < bws_link_size(root->session->link);
         rank++)
        bws_link_send(root->session->link, rank, BWS_FROM_ROOT, BWS_BYE, exit_code, &bye,
                      sizeof bye);
    root->phase = BWS_ENDED;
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
    if (root->refusals.count) {
        bws_root_say_complaint(root, root->refusals.at, "", root->hosts.count);
    } else if (bws_slots_check_sizes(&root->slots, &err)) {
        bws_root_say(root, "%s", err.text);
    } else if (!runnable) {
        explain_nothing(root);
        exit_code = BWS_EXIT_NOTHING;
    } else {
        if (first_unknown_device(root))
            bws_root_say(root, "warning: no host has the %s of --devices",
                         first_unknown_device(root));
        return true;
    }
    bws_root_refuse(root, exit_code);
    return false;
}

static void record_host(bws_root *root, const bws_host_record *host, bws_host *row)
{
    if (!host->schedules_finished || host->is_dropped) {
        row->status = BWS_HOST_MISSING;
        row->reason = "it stopped answering";
    } else if (host->schedules_finished < root->schedules) {
        row->status = BWS_HOST_MISSING;
        row->reason = "it stopped answering during the retests";
    } else if (!host->last_report.everyone_answers) {
        row->status = BWS_HOST_MISSING;
        row->reason = "one of its ranks stopped answering";
    } else if (host->last_report.status != BWS_HOST_OK) {
        row->status = host->last_report.status;
        row->reason = host->last_report.reason;
    }
    /* A job's end can take a healthy host's ranks before they have had their say. */
    if (row->status == BWS_HOST_MISSING && root->stop_reason &&
        root->watch_ns - host->heard_ns < 5 * BWS_HEARTBEAT_NS) {
        row->status = BWS_HOST_STOPPED;
        row->reason = root->stop_reason;
    }
    row->reason = bws_intern(root->survey->names, row->reason);
}

void bws_root_conclude(bws_root *root)
{
    const bws_session_config *config = root->session->config;
    bws_survey *survey = root->survey;
    bws_root_tell_leaders(root, BWS_PATIENCE, 0, &(int64_t){WRITING_PATIENCE_NS}, sizeof(int64_t));
    bws_survey_sort(survey);
    bws_strings unheard = {0};
    BWS_EACH (host, root->hosts) {
        bws_host *row = bws_survey_find_host(survey, host->name, 1);
        if (row)
            record_host(root, host, row);
        else
            bws_strings_add(&unheard, host->name);
    }
    bws_survey_settle_devices(survey);
    BWS_EACH (name, unheard)
        bws_survey_add_missing_host(survey, *name, "it stopped answering before it had a plan");
    bws_strings_free(&unheard);
    BWS_EACH (name, root->absent)
        bws_survey_add_missing_host(survey, *name,
                                    config->expected_by_user
                                        ? "it is in --expect-hosts, but " BWS_ABSENT_PHRASE
                                        : "it is in the job's allocation, but " BWS_ABSENT_PHRASE);
    survey->runs.at[0].complete = root->hellos == bws_link_size(root->session->link);
    BWS_EACH (host, survey->hosts)
        survey->runs.at[0].complete &= host->status == BWS_HOST_OK;

    bool is_safe = false;
    int exit_code = config->hooks.deliver(config->hooks.context, survey, &is_safe);
    say_goodbye(root, exit_code, is_safe);
}
