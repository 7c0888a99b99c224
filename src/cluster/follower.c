/* A follower is any rank but its host's leader. It relays messages between the leader and its own
 * workers, and sleeps in between. */
#include "cluster/session.h"

#include "cluster/rank_network.h"
#include "cluster/view.h"

/* How long to sleep between polls of MPI, since a message cannot wake a sleeping process. */
#define IDLE_NS (40 * BWS_MILLISECOND)
#define BETWEEN_COMMANDS_NS (4 * BWS_MILLISECOND)
#define BEFORE_START_NS (500 * BWS_MICROSECOND)

typedef struct {
    bws_session *session;
    bws_buffer view;
    int open_workers;
    bool awaits_start;
} follower;

static void take_part_in_round(bws_session *session, const bws_message *order)
{
    bws_buffer rows = {0};
    bws_follow_pair_orders(&(bws_pair_end){session}, order, &rows);
    if (rows.count)
        bws_report(session, BWS_ROWS, 0, rows.at, rows.count);
    free(rows.at);
}

static void take_commands(follower *self)
{
    for (bws_message command; bws_receive(self->session, BWS_IN_HOST, &command);
         free(command.data)) {
        if (bws_session_hear(self->session, &command))
            continue;
        if (command.type == BWS_PAIR_ORDERS) {
            take_part_in_round(self->session, &command);
            continue;
        }
        self->open_workers += command.type == BWS_COMMAND_OPEN;
        self->awaits_start &= command.type != BWS_COMMAND_START;
        self->session->workers.command(self->session->workers.pool, command.subject, command.type,
                                       command.data, command.bytes);
    }
}

static void pass_on(follower *self, const bws_message *event)
{
    if (event->subject == BWS_DISCOVERY_WORKER) {
        if (bws_view_take_event(&self->view, event))
            bws_report(self->session, BWS_VIEW, 0, self->view.at, self->view.count);
        return;
    }
    self->open_workers -= event->type == BWS_EVENT_GONE;
    self->awaits_start |= event->type == BWS_EVENT_READY;
    bws_report(self->session, event->type, event->subject, event->data, event->bytes);
}

void bws_relay_for_leader(bws_session *session)
{
    follower self = {.session = session};
    if (!bws_view_begin(&self.view, &session->workers, session->config->platform,
                        session->config->request))
        bws_report(session, BWS_VIEW, 0, self.view.at, self.view.count);
    for (take_commands(&self); !session->is_over && session->clock.now_ns() < session->give_up_ns;
         take_commands(&self)) {
        int64_t poll_ns = !self.open_workers || session->workers.are_sampling(session->workers.pool)
                              ? IDLE_NS
                          : self.awaits_start ? BEFORE_START_NS
                                              : BETWEEN_COMMANDS_NS;
        bws_message event;
        if (session->workers.wait(session->workers.pool, poll_ns, &event)) {
            pass_on(&self, &event);
            free(event.data);
        }
        bws_keep_alive(session);
    }
    bws_session_leave(session, session->role.leader == 0 && session->transport.rank == 1);
    free(self.view.at);
}
