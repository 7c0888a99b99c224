#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cluster/leader.h"
#include "cluster/root.h"
#include "cluster/view.h"
#include "util/signals.h"

void bws_leader_say(bws_leader *leader, int type, const char *format, ...)
{
    char text[900];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    bws_report(leader->session, type, 0, text, strlen(text) + 1);
}

void bws_leader_command(bws_leader *leader, bws_led_device *device, int type, const void *data,
                        size_t bytes)
{
    bws_session *session = leader->session;
    int worker = (int)(device - leader->devices.at);
    if (device->plan->rank == 0)
        session->workers.command(session->workers.pool, worker, type, data, bytes);
    else
        bws_send(session, session->host_ranks.at[device->plan->rank], BWS_IN_HOST, type, worker,
                 data, bytes);
}

void bws_leader_stop(bws_leader *leader, const char *reason)
{
    if (leader->state.status == BWS_HOST_STOPPED)
        return;
    leader->state.status = BWS_HOST_STOPPED;
    BWS_FORMAT(leader->state.reason, "%s", reason);
}

static void take_event(bws_leader *leader, bws_message *event)
{
    if (event->subject == BWS_DISCOVERY_WORKER) {
        leader->ranks[0].has_view = bws_view_take_event(&leader->ranks[0].view, event);
        return;
    }
    if (event->subject >= BWS_FIRST_PORT_WORKER)
        bws_leader_take_port_event(leader, event);
    if ((size_t)event->subject >= leader->devices.count ||
        leader->devices.at[event->subject].phase == BWS_LOST)
        return;
    bws_led_device *device = &leader->devices.at[event->subject];
    switch (event->type) {
    case BWS_EVENT_READY:
        device->phase = BWS_PREPARED;
        break;
    case BWS_EVENT_LENT:
        device->phase = BWS_IDLE;
        device->loan = *(const bws_loan *)event->data;
        break;
    case BWS_EVENT_DONE:
        device->phase = BWS_CONTENDING;
        break;
    case BWS_EVENT_INTERVAL:
        bws_leader_take_interval(leader, device, event->data);
        break;
    case BWS_EVENT_RESULT:
        device->phase = BWS_IDLE;
        free(device->result);
        device->result = event->data;
        event->data = NULL;
        break;
    case BWS_EVENT_GONE:
        device->loss = *(const bws_outcome *)event->data;
        device->phase = device->loss.status == BWS_OK ? BWS_CLOSED : BWS_LOST;
        if (device->loss.status == BWS_SKIPPED)
            bws_leader_say(leader, BWS_WARNING, "%s", device->loss.reason);
        break;
    default:
        break;
    }
}

static void hear_followers(bws_leader *leader)
{
    const bws_session *session = leader->session;
    if (session->host_ranks.count == 1) /* avoids an MPI call while sampling */
        return;
    for (bws_message message; bws_receive(session, BWS_IN_HOST, &message); free(message.data)) {
        size_t local = 1;
        while (local < session->host_ranks.count && session->host_ranks.at[local] != message.from)
            local++;
        if (local == session->host_ranks.count)
            continue;
        leader->ranks[local].silent_ns = 0;
        if (message.type == BWS_VIEW) {
            bws_buffer_add(&leader->ranks[local].view, message.data, message.bytes);
            leader->ranks[local].has_view = true;
        } else if (message.type == BWS_ROWS) {
            bws_buffer_add(&leader->rounds.rows, message.data, message.bytes);
        } else if (message.type == BWS_CRASHED) {
            leader->ranks[local].crash_signal = message.subject;
            bws_report(leader->session, BWS_FOLLOWER_CRASHED, message.from, &message.subject,
                       sizeof message.subject);
        } else if (message.type != BWS_ALIVE) {
            take_event(leader, &message);
        }
    }
}

void bws_leader_lose_device(bws_leader *leader, bws_led_device *device)
{
    int rank = leader->session->host_ranks.at[device->plan->rank];
    int crash_signal = leader->ranks[device->plan->rank].crash_signal;
    device->phase = BWS_LOST;
    device->loss = bws_outcome_blank();
    if (crash_signal) {
        bws_outcome_set(&device->loss, BWS_SKIPPED, "%s", bws_crash_text(rank, crash_signal).text);
        return;
    }
    bws_outcome_set(&device->loss, BWS_TIMEOUT, "its rank, %d, stopped answering", rank);
    leader->state.silent_rank = rank;
    leader->state.lost_a_device = true;
}

static void give_up_on_silent_followers(bws_leader *leader)
{
    const bws_session *session = leader->session;
    int64_t elapsed_ns =
        bws_elapsed_ns(&leader->last_poll_ns, leader->session->clock.now_ns(), BWS_MAX_POLL_GAP_NS);
    for (size_t local = 1; local < session->host_ranks.count; local++) {
        bws_led_rank *rank = &leader->ranks[local];
        rank->silent_ns += elapsed_ns;
        if (rank->is_lost || (rank->silent_ns < session->stall_ns && !rank->crash_signal))
            continue;
        rank->is_lost = true;
        if (leader->state.silent_rank < 0)
            leader->state.silent_rank = session->host_ranks.at[local];
        BWS_EACH (device, leader->devices)
            if (device->plan->rank == (int)local && device->phase != BWS_LOST)
                bws_leader_lose_device(leader, device);
    }
}

static void hear_root(bws_leader *leader)
{
    bws_session *session = leader->session;
    for (bws_message message; bws_receive(session, BWS_FROM_ROOT, &message); free(message.data)) {
        if (bws_session_hear(session, &message)) {
            /* The followers wait a little longer, so that the leader times out first. */
            if (message.type == BWS_EXTEND_TIMEOUT)
                *(int64_t *)message.data += 2 * BWS_SECOND;
            for (size_t local = 1; local < session->host_ranks.count; local++)
                bws_send(session, session->host_ranks.at[local], BWS_IN_HOST, message.type,
                         message.subject, message.data, message.bytes);
        } else if (message.type == BWS_GO) {
            leader->go_stage = message.subject;
            leader->go = *(const bws_go *)message.data;
        } else if (message.type == BWS_OPEN_PORTS) {
            bws_leader_open_ports(leader, &message);
        } else if (message.type == BWS_PORT_ORDERS) {
            bws_leader_order_ports(leader, &message);
        } else if (message.type == BWS_ROUNDS_END) {
            leader->rounds.have_ended = true;
        } else if (message.type == BWS_STOP) {
            bws_leader_stop(leader, message.data);
        } else if (message.type == BWS_SCHEDULE || message.type == BWS_PAIR_ORDERS) {
            bws_message *kept =
                message.type == BWS_SCHEDULE ? &leader->schedule : &leader->rounds.orders;
            free(kept->data);
            *kept = message;
            message.data = NULL;
        }
    }
}

bool bws_leader_listen(bws_leader *leader, int64_t poll_ns)
{
    bws_session *session = leader->session;
    for (bws_message event; session->workers.wait(session->workers.pool, poll_ns, &event);
         poll_ns = 0) {
        take_event(leader, &event);
        free(event.data);
    }
    hear_followers(leader);
    give_up_on_silent_followers(leader);
    /* The root's work would slow its own host's samples, so it pauses while they are taken. */
    if (!bws_leader_count_in(leader, BWS_SAMPLING) || leader->state.status == BWS_HOST_STOPPED)
        bws_root_poll(session->root);
    hear_root(leader);

    if (leader->session->clock.stop_signal())
        bws_leader_stop(leader, bws_stop_reason(leader->session->clock.stop_signal()).text);
    if (leader->session->clock.now_ns() > leader->deadline_ns || session->is_over)
        bws_leader_stop(leader, BWS_DEADLINE_PASSED);
    bws_keep_alive(session);
    return leader->state.status != BWS_HOST_STOPPED;
}

bool bws_leader_keep_listening(void *leader)
{
    bool going = bws_leader_listen(leader, 0);
    bws_leader_follow_pair_orders(leader);
    return going;
}
