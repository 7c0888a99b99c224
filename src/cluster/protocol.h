/* The messages between a session's ranks, and the state that every role has. Structs can be sent as
 * they are, once HELLO has shown that every rank runs the same version. */
#ifndef BWS_CLUSTER_PROTOCOL_H
#define BWS_CLUSTER_PROTOCOL_H

#include <limits.h>

#include "cluster/config.h"
#include "cluster/ports.h"
#include "plan/slots.h"
#include "util/clock.h"

/* Never change the number or form of HELLO and BYE: ranks of different versions need them to report
 * the mismatch. */
enum {
    BWS_HELLO = 100, /* to the root: wire texts of version, arguments, host, error and boot id */
    BWS_BYE,      /* from the root, passed on by leaders; the subject is the exit code. bws_bye */
    BWS_ROLE,     /* from the root: bws_role, then for a leader its host's ranks as ints */
    BWS_VIEW,     /* to the leader: the rank's affinity, then the bws_gpu[] that it sees */
    BWS_REFUSAL,  /* to the root: text; the request cannot apply to this host */
    BWS_WARNING,  /* to the root: text */
    BWS_ROWS,     /* to the root or the leader: wire rows */
    BWS_PLANNED,  /* to the root: bws_slot_summary[] */
    BWS_SCHEDULE, /* from the root: bws_schedule, then bws_stage[] */
    BWS_READY,    /* to the root; the subject is the stage, or INT32_MAX for "go on without me" */
    BWS_GO,       /* from the root; the subject is the stage. bws_go */
    BWS_STOP,     /* from the root: text, the reason */
    BWS_FINISHED, /* to the root, for each schedule: bws_finished */
    BWS_ALIVE,    /* to the root or the leader */
    BWS_EXTEND_TIMEOUT, /* from the root, passed on by leaders: int64_t ns more to wait for BYE */
    BWS_PAIR_ORDERS,    /* from the root, passed on by leaders: bws_pair_order[] */
    BWS_PAIR_RESULT,    /* to the root, from any rank: bws_pair_result. The subject is its signal */
    BWS_OPEN_PORTS,  /* from the root: a bws_phrase for each port, its name or "" to leave it out */
    BWS_PORT_STATE,  /* to the root; the subject is the port. bws_port_state */
    BWS_PORT_ORDERS, /* from the root: bws_pair_order[] */
    BWS_PORT_RESULT, /* to the root; the subject is the port. bws_pair_result */
    BWS_PING,
    BWS_PONG,
    BWS_OFFSET,
    BWS_CRASHED,          /* to the root or the leader; the subject is the signal */
    BWS_LEAVING,          /* to the root, from every rank that has heard BYE */
    BWS_SOAK_PROGRESS,    /* to the root: bws_soak_progress */
    BWS_FOLLOWER_CRASHED, /* to the root; the subject is the rank. The signal, as an int */
    BWS_ROUNDS_END        /* from the root; a leader answers with it, after its last rows */
};

#define BWS_PROTOCOL_VERSION 5 /* raise it with any change to these messages */
#define BWS_HEARTBEAT_NS BWS_SECOND
#define BWS_OVERDUE_NS (5 * BWS_HEARTBEAT_NS / 2)
#define BWS_SILENCE_NS (30 * BWS_SECOND) /* then the root stops waiting for a host's probes */
#define BWS_MAX_STALL_NS                                                                           \
    (10 * BWS_SECOND) /* then a worker is hung, and a silence may be blamed                        \
                       */

typedef struct {
    int32_t leader;
    int32_t host_index, hosts;
    int32_t clock_parent;        /* a rank, or -1 */
    int32_t clock_children[32];  /* ranks, ending in -1 */
    int64_t root_wall_offset_ns; /* the root's wall clock minus its monotonic one */
    char root_host[64];
} bws_role;

typedef enum { BWS_PROBE_STAGE, BWS_SOAK_STAGE } bws_stage_kind;

typedef struct {
    bws_slot slot;
    bws_stage_kind kind;
    int32_t number; /* the slot's place in the first schedule */
    int32_t attempt;
    int64_t timeout_ns;   /* at its barrier */
    int64_t remaining_ns; /* the usual time of this stage and all after it */
} bws_stage;

typedef struct {
    int32_t first_stage;              /* stages are numbered across schedules */
    int64_t left_ns;                  /* until the deadline */
    int64_t origin_ns, start_unix_ns; /* the run's start, by the root's two clocks */
    char journal_folder[PATH_MAX];
} bws_schedule;

typedef struct {
    int64_t instant_ns; /* by the root's clock */
    int64_t margin_ns;  /* how long before that instant GO was sent */
} bws_go;

typedef struct {
    bws_host_status status;
    int32_t silent_rank; /* one of this host's that no longer answers, or -1 */
    bool lost_a_device;  /* that rank drove a device */
    char reason[200];
} bws_finished;

/* The host's device that has lost the most speed since the soak began. */
typedef struct {
    char device[24];
    double loss;
} bws_soak_progress;

typedef struct {
    uint8_t is_safe, everyone_answers;
} bws_bye;

#define BWS_DEADLINE_PASSED "the deadline passed"

typedef struct bws_root bws_root;

typedef struct {
    const bws_session_config *config;
    bws_clock clock;
    bws_transport transport;
    bws_workers workers;
    bws_root *root; /* on rank 0 only */
    bws_phrase host, boot_id;
    int64_t start_ns, start_timeout_ns, stall_ns;
    int64_t last_report_ns;
    int64_t give_up_ns; /* when to stop waiting for BYE */
    bws_role role;
    BWS_LIST(int) host_ranks; /* the host's ranks; empty on a follower */
    bool is_over;
    int exit_code;
    bws_bye bye;
} bws_session;

static inline bool bws_is_root(const bws_session *session)
{
    return session->root != NULL;
}

static inline void bws_send(const bws_session *session, int to, bws_channel channel, int type,
                            int subject, const void *data, size_t bytes)
{
    session->transport.send(session->transport.context, to, channel, type, subject, data, bytes);
}

static inline bool bws_receive(const bws_session *session, bws_channel channel,
                               bws_message *message)
{
    return session->transport.receive(session->transport.context, channel, message);
}

/* Sends to the root if this rank is a leader, and otherwise to its leader. */
void bws_report(bws_session *session, int type, int subject, const void *data, size_t bytes);
/* Sends ALIVE if nothing was sent lately. Every wait must call it, or the rank counts as dead. */
void bws_keep_alive(bws_session *session);

/* Handles BYE and EXTEND_TIMEOUT. Returns false for any other message. */
bool bws_session_hear(bws_session *session, const bws_message *message);

/* Answers BYE. If none came, the rank with `speaks_for_all` prints that the root is gone. */
void bws_session_leave(bws_session *session, bool speaks_for_all);

/* The time over which the hosts start their soaks, and this host's place in it. */
typedef struct {
    int64_t length_ns, own_delay_ns;
} bws_ramp;
bws_ramp bws_session_ramp(const bws_session *session);

bws_phrase bws_crash_text(int rank, int signal_number);

/* How long a barrier may wait, so that the stages after it still fit before the deadline. */
int64_t bws_barrier_timeout(const bws_stage *stage, int64_t left_ns);

#endif
