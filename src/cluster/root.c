#include "cluster/root.h"

#include <string.h>

#include "cluster/root_network.h"
#include "cluster/root_state.h"
#include "judge/act/action.h"
#include "model/wire.h"
#include "plan/soak.h"
#include "util/signals.h"
#include "util/units.h"

#define MAX_POLL_GAP_NS BWS_SECOND           /* for bws_elapsed_ns */
#define BARRIER_TIMEOUT_NS (15 * BWS_SECOND) /* longer than it takes a host to find a hang */
/* The time that GO needs to reach the leaders, their ranks, the workers and their threads. */
#define START_MARGIN_NS (6 * BWS_MILLISECOND)
#define MARGIN_PER_HOST_NS (5 * BWS_MICROSECOND)
#define STOP_TIMEOUT_NS (2 * BWS_SECOND)
#define DEADLINE_BASE_NS (120 * BWS_SECOND)
#define ATTEMPTS 3
#define MAX_WARNINGS 12

bws_root *bws_root_create(bws_session *session)
{
    int size = session->transport.size;
    bws_root *root = bws_alloc(1, sizeof *root);
    root->session = session;
    root->survey = session->config->survey;
    root->last_poll_ns = bws_root_now_ns(root);
    root->deadline_ns =
        session->config->deadline_ns ? session->start_ns + session->config->deadline_ns : INT64_MAX;
    root->ranks = bws_alloc((size_t)size, sizeof *root->ranks);
    for (int rank = 0; rank < size; rank++)
        root->ranks[rank].host_index = -1;
    return root;
}

void bws_root_destroy(bws_root *root)
{
    if (!root)
        return;
    BWS_EACH (host, root->hosts)
        free(host->ranks.at);
    bws_free_diagnostics(&root->refusals);
    bws_free_diagnostics(&root->warnings);
    bws_strings_free(&root->absent);
    free(root->hosts.at);
    free(root->ranks);
    free(root->slots.at);
    free(root->stages.at);
    free(root);
}

static void take_report(bws_root *root, bws_host_record *host, const bws_message *message)
{
    bws_wire_reader rows = bws_wire_reader_of(message->data, message->bytes);
    bws_error err;
    switch (message->type) {
    case BWS_REFUSAL:
        bws_add_diagnostic(&root->refusals, bws_intern(root->survey->names, message->data),
                           host->name);
        break;
    case BWS_WARNING:
        if (root->warnings.count < MAX_WARNINGS)
            bws_add_diagnostic(&root->warnings, bws_intern(root->survey->names, message->data),
                               host->name);
        break;
    case BWS_ROWS:
        /* A host that was given up before the rounds has its row already. */
        if (root->network && !bws_root_has_finished(root, host))
            break;
        /* After one bad message, ignore the host's later rows: they may refer to lost ones. */
        if (!host->sends_bad_rows && bws_wire_get_rows(&rows, root->survey, &err)) {
            bws_error_prefix(&err, "its results could not be read, as if from another build");
            host->problem = bws_intern(root->survey->names, err.text);
            host->sends_bad_rows = true;
        }
        break;
    case BWS_PAIR_RESULT:
    case BWS_PORT_STATE:
    case BWS_PORT_RESULT:
    case BWS_ROUNDS_END:
        bws_root_take_network_report(root, host, message);
        break;
    case BWS_CRASHED:
        host->problem =
            bws_intern(root->survey->names, bws_crash_text(message->from, message->subject).text);
        host->has_crashed = true;
        break;
    case BWS_FOLLOWER_CRASHED:
        root->ranks[message->subject].crash_signal = *(const int *)message->data;
        break;
    case BWS_PLANNED:
        host->has_planned = true;
        for (size_t i = 0;
             root->phase == BWS_PLANNING && i < message->bytes / sizeof(bws_slot_summary); i++)
            bws_slots_add(&root->slots, (const bws_slot_summary *)message->data + i);
        break;
    case BWS_READY:
        host->ready_stage = message->subject;
        host->is_late &= (size_t)message->subject < root->next_stage;
        break;
    case BWS_SOAK_PROGRESS:
        bws_root_take_soak_progress(root, host, message->data);
        break;
    case BWS_FINISHED:
        if (root->network)
            break;
        host->last_report = *(const bws_finished *)message->data;
        host->schedules_finished++;
        host->ready_stage = -1;
        break;
    default:
        break;
    }
}

static void read_messages(bws_root *root)
{
    for (bws_message message; bws_receive(root->session, BWS_TO_ROOT, &message);
         free(message.data)) {
        int index = root->ranks[message.from].host_index;
        if (message.type == BWS_HELLO && root->phase == BWS_HANDSHAKING) {
            bws_root_take_hello(root, &message);
        } else if (index >= 0) {
            root->hosts.at[index].heard_ns = root->awake_ns;
            take_report(root, &root->hosts.at[index], &message);
        }
    }
}

static bool is_waited_for(const bws_root *root, const bws_host_record *host)
{
    return !host->has_crashed && root->awake_ns - host->heard_ns < BWS_SILENCE_NS;
}

static void say_new_warnings(bws_root *root)
{
    for (; root->warnings_said < root->warnings.count; root->warnings_said++)
        bws_root_say_diagnostic(root, &root->warnings.at[root->warnings_said],
                                "warning: ", root->hosts.count);
}

/* Sends out the stages from `first` on. */
static void send_schedule(bws_root *root, size_t first)
{
    bws_root_drop_judgement(root);
    int64_t remaining_ns = 0;
    for (size_t i = root->stages.count; i-- > first;) {
        int64_t usual_ns = root->slots.at[root->stages.at[i].number].usual_ns;
        remaining_ns += usual_ns;
        root->stages.at[i].remaining_ns = remaining_ns;
        root->stages.at[i].timeout_ns = BARRIER_TIMEOUT_NS + usual_ns;
    }
    bws_schedule schedule = {.first_stage = (int32_t)first,
                             .left_ns = root->deadline_ns - bws_root_now_ns(root),
                             .origin_ns = root->session->start_ns,
                             .start_unix_ns = root->survey->runs.at[0].start_unix_ns};
    BWS_FORMAT(schedule.journal_folder, "%s", root->journal_folder);
    bws_buffer message = {0};
    bws_buffer_add(&message, &schedule, sizeof schedule);
    bws_buffer_add(&message, &root->stages.at[first],
                   (root->stages.count - first) * sizeof(bws_stage));
    int64_t timeout_ns =
        schedule.left_ns + 5 * BWS_SECOND + (int64_t)root->hosts.count * BWS_MILLISECOND;
    bws_root_tell_leaders(root, BWS_EXTEND_TIMEOUT, 0, &timeout_ns, sizeof timeout_ns);
    bws_root_tell_leaders(root, BWS_SCHEDULE, 0, message.at, message.count);
    free(message.at);
    root->schedules++;
    root->next_stage = first;
    root->barrier_began_ns = -1;
    root->last_go_ns = 0;
}

static void collect_plans(bws_root *root)
{
    /* Wait for a host's plan for at most half of the time until the deadline. */
    bool time_is_up =
        root->deadline_ns - bws_root_now_ns(root) < root->awake_ns - root->phase_began_ns ||
        root->session->clock.stop_signal();
    BWS_EACH (host, root->hosts)
        if (!host->has_planned &&
            (host == root->hosts.at || (is_waited_for(root, host) && !time_is_up)))
            return;
    BWS_EACH (host, root->hosts)
        if (!host->has_planned && !host->problem) {
            host->problem = "it was not ready when the survey had to start";
            host->is_late = true;
        }
    if (!bws_root_approve_plans(root))
        return;
    say_new_warnings(root);
    double longest_ns = DEADLINE_BASE_NS + (double)bws_root_soak_ns(root);
    for (size_t i = 0; i < root->slots.count; i++) {
        if (!bws_is_soak_slot(root->session->config->request, root->slots.at[i].slot))
            BWS_PUSH(
                root->stages,
                (bws_stage){.slot = root->slots.at[i].slot, .number = (int32_t)i, .attempt = 1});
        longest_ns += ATTEMPTS * (double)root->slots.at[i].longest_ns;
    }
    if (root->deadline_ns == INT64_MAX)
        root->deadline_ns = bws_root_now_ns(root) + (int64_t)BWS_MIN(longest_ns, 1e16);
    root->phase = BWS_MEASURING;
    send_schedule(root, 0);
}

static const char *series_words(bws_series series)
{
    switch (series) {
    case BWS_EACH_PEER:
    case BWS_RING:
        return ", from another device";
    case BWS_EACH_THREAD_COUNT:
        return ", on fewer threads";
    case BWS_ONCE:
        break;
    }
    return "";
}

static bws_phrase size_words(const bws_size_class *size)
{
    if (size->kind == BWS_SIZE_BYTES)
        return bws_phrase_of(" at %s", bws_bytes_text((int64_t)size->bytes).text);
    if (size->kind == BWS_SIZE_SHARE)
        return bws_phrase_of(" at %s of memory", bws_size_class_name(size).text);
    if (size->kind != BWS_SIZE_DEFAULT)
        return bws_phrase_of(" in the %s cache", bws_size_class_name(size).text);
    return (bws_phrase){""};
}

static void show_progress(bws_root *root, const bws_stage *stage)
{
    /* Scale the time left by the ratio of real to usual time in the stages so far. */
    int64_t now = bws_root_now_ns(root);
    if (root->last_go_ns) {
        root->paced_ns += now - root->last_go_ns;
        root->paced_usual_ns += root->slots.at[stage[-1].number].usual_ns;
    }
    root->last_go_ns = now;
    double pace =
        (double)(root->paced_ns + BWS_SECOND) / (double)(root->paced_usual_ns + BWS_SECOND);

    const bws_session_config *config = root->session->config;
    const bws_probe *probe = &config->request->probes.at[bws_slot_probe(stage->slot)];
    char label[BWS_ACCESS_LABEL_SIZE], text[400];
    BWS_FORMAT(text, "%s%s%s%s", stage->attempt > 1 ? "retest: " : "",
               bws_access_label(&probe->access, label), size_words(&probe->size).text,
               series_words(probe->series));
    config->hooks.progress(config->hooks.context, root->next_stage, root->stages.count, text,
                           (int64_t)(pace * (double)stage->remaining_ns) + bws_root_soak_ns(root));
}

/* Starts the next stage once every host is ready for it, or the barrier has timed out. */
static void tend_barrier(bws_root *root)
{
    int32_t index = (int32_t)root->next_stage;
    const bws_stage *stage = &root->stages.at[index];
    const bws_host_record *own = root->hosts.at;
    if (own->ready_stage < index && own->schedules_finished < root->schedules)
        return;
    if (root->barrier_began_ns < 0)
        root->barrier_began_ns = root->awake_ns;
    bool time_is_up = root->awake_ns - root->barrier_began_ns >
                      bws_barrier_timeout(stage, root->deadline_ns - bws_root_now_ns(root));
    BWS_EACH (host, root->hosts) {
        if (host->ready_stage >= index || host->is_late ||
            host->schedules_finished == root->schedules || !is_waited_for(root, host))
            continue;
        if (!time_is_up)
            return;
        host->is_late = true;
    }
    if (stage->kind == BWS_SOAK_STAGE)
        bws_root_begin_soak(root);
    else
        show_progress(root, stage);
    int64_t now = bws_root_now_ns(root);
    int64_t margin_ns =
        START_MARGIN_NS +
        BWS_MIN(BWS_MAX(2 * root->broadcast_ns, (int64_t)root->hosts.count * MARGIN_PER_HOST_NS),
                BWS_SECOND);
    bws_root_tell_leaders(root, BWS_GO, index, &(bws_go){now + margin_ns, margin_ns},
                          sizeof(bws_go));
    root->broadcast_ns = bws_root_now_ns(root) - now;
    root->barrier_began_ns = -1;
    root->next_stage++;
}

static void add_retests(bws_root *root)
{
    if (root->session->config->skips_retests)
        return;
    root->judgement = bws_root_judge(root);
    BWS_LIST(int32_t) suspects = {0};
    suspects.at =
        bws_slots_to_retest(root->judgement, root->session->config->retests_all, &suspects.count);
    for (int32_t attempt = 2; attempt <= ATTEMPTS; attempt++)
        BWS_EACH (number, suspects)
            BWS_PUSH(root->stages, (bws_stage){.slot = root->slots.at[*number].slot,
                                               .number = *number,
                                               .attempt = attempt});
    free(suspects.at);
}

/* Sends the schedule of the next phase that has any stage. Returns false where none is left. */
static bool schedule_next_phase(bws_root *root)
{
    static const struct {
        void (*add_stages)(bws_root *root);
        const char *activity;
    } phases[] = {{add_retests, " during the retests"}, {bws_root_add_soak, " during the soak"}};
    for (size_t first = root->stages.count; root->phases_tried < BWS_COUNT(phases);) {
        size_t next = root->phases_tried++;
        phases[next].add_stages(root);
        if (root->stages.count > first) {
            root->activities[root->schedules] = phases[next].activity;
            send_schedule(root, first);
            return true;
        }
    }
    return false;
}

static void measure(bws_root *root)
{
    if (root->session->clock.stop_signal() && !root->stop_reason) {
        root->stop_reason = bws_intern(root->survey->names,
                                       bws_stop_reason(root->session->clock.stop_signal()).text);
        root->deadline_ns = BWS_MIN(root->deadline_ns, bws_root_now_ns(root) + STOP_TIMEOUT_NS);
        bws_root_tell_leaders(root, BWS_STOP, 0, root->stop_reason, strlen(root->stop_reason) + 1);
    }
    say_new_warnings(root);
    bws_root_show_soak(root);
    bool time_is_up = bws_root_now_ns(root) > root->deadline_ns;
    bool own_host_goes_on = root->hosts.at->schedules_finished < root->schedules ||
                            root->hosts.at->last_report.status == BWS_HOST_OK;
    if (root->next_stage < root->stages.count && !root->stop_reason && !time_is_up &&
        own_host_goes_on)
        tend_barrier(root);
    /* Always wait for the root's own host: it is running this code, so it cannot be missing. */
    BWS_EACH (host, root->hosts)
        if (host->schedules_finished < root->schedules &&
            (host == root->hosts.at || (is_waited_for(root, host) && !time_is_up)))
            return;
    if (root->stop_reason || time_is_up || !own_host_goes_on || !schedule_next_phase(root))
        bws_root_conclude(root);
}

void bws_root_poll(bws_root *root)
{
    if (!root || root->phase == BWS_ENDED)
        return;
    root->awake_ns += bws_elapsed_ns(&root->last_poll_ns, bws_root_now_ns(root), MAX_POLL_GAP_NS);
    read_messages(root);
    if (root->phase == BWS_HANDSHAKING)
        bws_root_shake_hands(root);
    else if (root->phase == BWS_PLANNING)
        collect_plans(root);
    else if (!root->network)
        measure(root);
    else if (!bws_root_tend_network(root))
        bws_root_deliver(root);
}
