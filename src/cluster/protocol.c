#include "cluster/protocol.h"

#include <string.h>

#include "plan/soak.h"
#include "util/signals.h"

#define MIN_BARRIER_NS (500 * BWS_MILLISECOND)

void bws_report(bws_session *session, int type, int subject, const void *data, size_t bytes)
{
    bool leads = session->role.leader == session->transport.rank;
    bws_send(session, leads ? 0 : session->role.leader, leads ? BWS_TO_ROOT : BWS_IN_HOST, type,
             subject, data, bytes);
    session->last_report_ns = session->clock.now_ns();
}

void bws_keep_alive(bws_session *session)
{
    bool leads = session->role.leader == session->transport.rank;
    if (!session->is_over &&
        session->clock.now_ns() - session->last_report_ns > BWS_HEARTBEAT_NS / (leads ? 1 : 2))
        bws_report(session, BWS_ALIVE, 0, NULL, 0);
}

bool bws_session_hear(bws_session *session, const bws_message *message)
{
    if (message->type == BWS_BYE) {
        session->is_over = true;
        session->exit_code = message->subject;
        memcpy(&session->bye, message->data, BWS_MIN(message->bytes, sizeof session->bye));
    } else if (message->type == BWS_EXTEND_TIMEOUT) {
        session->give_up_ns = session->clock.now_ns() + *(const int64_t *)message->data;
    }
    return message->type == BWS_BYE || message->type == BWS_EXTEND_TIMEOUT;
}

void bws_session_leave(bws_session *session, bool speaks_for_all)
{
    char text[300];
    if (session->is_over)
        bws_send(session, 0, BWS_TO_ROOT, BWS_LEAVING, 0, NULL, 0);
    else if (speaks_for_all)
        session->config->hooks.say(
            session->config->hooks.context,
            BWS_FORMAT(text,
                       "the root, rank 0 on %s, did not answer by the deadline; 'bwsurvey merge' "
                       "builds the survey from the journals",
                       session->role.root_host));
}

/* Without MPI each task is a job of one host, so its place comes from the launcher. */
bws_ramp bws_session_ramp(const bws_session *session)
{
    const bws_launcher *launcher = &session->config->launcher;
    bool is_alone = !session->config->use_mpi && launcher->tasks > 1;
    int place = is_alone ? launcher->rank : session->role.host_index,
        count = is_alone ? launcher->tasks : session->role.hosts;
    int64_t length_ns = bws_soak_ramp_ns(session->config->request, count);
    return (bws_ramp){length_ns, count > 1 ? length_ns / (count - 1) * place : 0};
}

bws_phrase bws_crash_text(int rank, int signal_number)
{
    return bws_phrase_of("bwsurvey itself crashed in rank %d, with %s", rank,
                         bws_signal_name(signal_number));
}

int64_t bws_barrier_timeout(const bws_stage *stage, int64_t left_ns)
{
    int64_t spare_ns = left_ns - 2 * stage->remaining_ns;
    return BWS_MAX(MIN_BARRIER_NS, BWS_MIN(stage->timeout_ns, spare_ns / 3));
}
