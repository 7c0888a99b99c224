#include "cluster/clock_sync.h"

#include <sched.h>

#define EXCHANGES 12
#define CHILD_TIMEOUT_NS BWS_SECOND

static int levels_above(int host)
{
    return host ? 32 - __builtin_clz((unsigned)host) : 0;
}

int bws_clock_parent(int host)
{
    return host ? host - (1 << (levels_above(host) - 1)) : -1;
}

int64_t bws_clock_child(int host, int round)
{
    return host + (INT64_C(1) << (levels_above(host) + round));
}

/* Waits for a message from a rank. During the pings it spins, since a sleep would lengthen the
 * round trip. Spinning is harmless here, as nothing is being measured yet. */
static bool await(bws_session *session, int from, int64_t until_ns, bool spin, bws_message *message)
{
    do {
        while (bws_receive(session, BWS_CLOCK, message)) {
            if (message->from == from)
                return true;
            free(message->data);
        }
        session->clock.sleep_ns(spin ? 0 : 200 * BWS_MICROSECOND);
        sched_yield();
        bws_keep_alive(session);
    } while (session->clock.now_ns() < until_ns);
    return false;
}

static void serve_child(bws_session *session, int child, bws_clock_offset own)
{
    bws_clock_offset best = {0, -1};
    int64_t until_ns = session->clock.now_ns() + CHILD_TIMEOUT_NS;
    for (int exchange = 0; exchange < EXCHANGES; exchange++) {
        bws_message reply;
        int64_t sent_ns = session->clock.now_ns();
        bws_send(session, child, BWS_CLOCK, BWS_PING, 0, NULL, 0);
        if (!await(session, child, until_ns, true, &reply))
            break;
        int64_t half_trip_ns = (session->clock.now_ns() - sent_ns + 1) / 2;
        if (best.uncertainty_ns < 0 || half_trip_ns < best.uncertainty_ns)
            best = (bws_clock_offset){own.offset_ns + sent_ns + half_trip_ns -
                                          *(const int64_t *)reply.data,
                                      half_trip_ns};
        free(reply.data);
    }
    best.uncertainty_ns = own.uncertainty_ns < 0 || best.uncertainty_ns < 0
                              ? -1
                              : best.uncertainty_ns + own.uncertainty_ns;
    bws_send(session, child, BWS_CLOCK, BWS_OFFSET, 0, &best, sizeof best);
}

static bws_clock_offset ask_parent(bws_session *session)
{
    const bws_role *role = &session->role;
    bws_clock_offset offset = {0, -1};
    int64_t until_ns =
        session->clock.now_ns() + (levels_above(role->host_index) + 1) * CHILD_TIMEOUT_NS;
    bws_message message;
    for (bool begun = false, told = false;
         !told && await(session, role->clock_parent, until_ns, begun, &message); begun = true) {
        told = message.type == BWS_OFFSET;
        if (told)
            offset = *(const bws_clock_offset *)message.data;
        else
            bws_send(session, role->clock_parent, BWS_CLOCK, BWS_PONG, 0,
                     &(int64_t){session->clock.now_ns()}, sizeof(int64_t));
        free(message.data);
    }
    if (offset.uncertainty_ns < 0)
        offset.offset_ns =
            session->clock.wall_ns() - session->clock.now_ns() - role->root_wall_offset_ns;
    return offset;
}

bws_clock_offset bws_sync_clock(bws_session *session)
{
    bws_clock_offset own =
        session->role.clock_parent < 0 ? (bws_clock_offset){0, 0} : ask_parent(session);
    for (const int32_t *child = session->role.clock_children; *child >= 0; child++)
        serve_child(session, *child, own);
    return own;
}
