/* The leader of a host. leader.c follows the root's schedule, leader_wait.c handles messages while
 * it waits, and leader_slot.c runs one slot on the host's devices. */
#ifndef BWS_CLUSTER_LEADER_H
#define BWS_CLUSTER_LEADER_H

#include "cluster/clock_sync.h"
#include "cluster/exchange.h"
#include "probe/soak.h"
#include "store/journal.h"

#define BWS_PROGRESS_INTERVALS 3

typedef enum {
    BWS_CLOSED,
    BWS_IDLE,
    BWS_PREPARING,
    BWS_PREPARED,
    BWS_SAMPLING,
    BWS_CONTENDING, /* has its samples, and keeps up the load until the others have theirs */
    BWS_SOAKING,
    BWS_CLOSING,
    BWS_LOST
} bws_device_phase;

typedef struct {
    const bws_planned_device *plan;
    bws_device_phase phase;
    bws_outcome *result; /* of the current stage, with its samples after it; or NULL */
    bws_outcome loss;    /* how it was lost */
    bool loss_is_recorded, has_soak_task;
    bws_task soak_task;
    bws_loan loan;    /* its answer when it was last asked to lend */
    size_t intervals; /* of the soak so far; the rates are for the progress line */
    double first_rates[BWS_PROGRESS_INTERVALS], last_rates[BWS_PROGRESS_INTERVALS];
} bws_led_device;

typedef struct {
    bws_buffer view;
    bool has_view, is_lost;
    int crash_signal; /* 0 unless it reported a crash */
    int64_t silent_ns;
} bws_led_rank;

typedef struct {
    bws_session *session;
    bws_led_rank *ranks; /* in the order of session->host_ranks */
    bws_topology *topology;
    bws_plan *plan;
    BWS_LIST(bws_led_device) devices; /* in the order of plan->devices */
    bws_clock_offset clock;
    bws_journal *journal; /* NULL where there is to be none */
    char journal_folder[PATH_MAX];
    bool journal_has_failed, journal_is_stuck;
    int32_t health_readings;
    bool ecc_counts_are_stuck, link_errors_are_stuck;

    bws_message schedule; /* received and not yet begun; its data is NULL if there is none */
    int64_t origin_ns, deadline_ns;
    int32_t go_stage;
    bws_go go;
    bool is_alone;      /* the root stopped answering, so barriers are skipped */
    bws_finished state; /* every wait ends once its status is BWS_HOST_STOPPED */
    int64_t last_poll_ns;
    bws_buffer soak_rows; /* not yet delivered */
    struct {
        bws_message orders; /* received and not yet followed; its data is NULL if there are none */
        bws_buffer rows;    /* not yet journalled */
        bws_pair_order *port_orders; /* the latest of each port */
        bool is_exchanging, is_journalling, have_ended;
    } rounds;
} bws_leader;

void bws_lead_host(bws_session *session);

/* Reports a BWS_WARNING or a BWS_REFUSAL. */
void bws_leader_say(bws_leader *leader, int type, const char *format, ...) BWS_PRINTF(3);
void bws_leader_command(bws_leader *leader, bws_led_device *device, int type, const void *data,
                        size_t bytes);

void bws_leader_stop(bws_leader *leader, const char *reason);
size_t bws_leader_count_in(const bws_leader *leader, bws_device_phase phase);

/* Sends the rows to the root, journals them, and frees them. */
void bws_leader_deliver(bws_leader *leader, bws_buffer *rows);
/* Appends a record to the journal, and gives the journal up if that fails or stalls. */
void bws_leader_keep(bws_leader *leader, bws_record_type type, const bws_buffer *payload);
/* Also removes the journal if the root has saved the survey. */
void bws_leader_close_journal(bws_leader *leader);

/* Gives up on a device because its rank is silent or has crashed. */
void bws_leader_lose_device(bws_leader *leader, bws_led_device *device);

/* Handles the messages from workers, ranks and the root, and waits up to `poll_ns` for one. Returns
 * false once the host must stop measuring. */
bool bws_leader_listen(bws_leader *leader, int64_t poll_ns);
/* The same with no sleep, for a bws_timed_call. It also takes part in a network round. */
bool bws_leader_keep_listening(void *leader);

/* Appends the host's error counters, and the first time also its DIMMs and adapters. It must be
 * called only between stages. */
void bws_leader_read_health(bws_leader *leader, bws_buffer *rows);

/* Appends a row for each of the host's tasks in the stage, measured or not. */
void bws_leader_run_stage(bws_leader *leader, const bws_stage *stage, int32_t stage_index,
                          bws_buffer *rows);

/* In leader_soak.c. The soak passes the same barrier as other stages, but has its own tasks, and
 * bws_leader_soak replaces the sampling. `filling_ns` is how long its devices took to prepare. */
void bws_leader_plan_soak(bws_leader *leader);
void bws_leader_soak(bws_leader *leader, int64_t instant_ns, int64_t filling_ns);
void bws_leader_take_interval(bws_leader *leader, bws_led_device *device,
                              const bws_interval *interval);

/* In leader_network.c. The first does all that is due in the rounds, including the other two. */
void bws_leader_tend_rounds(bws_leader *leader);
void bws_leader_follow_pair_orders(bws_leader *leader);
void bws_leader_journal_pairs(bws_leader *leader);

/* In leader_ports.c. None of them waits. */
void bws_leader_open_ports(bws_leader *leader, const bws_message *message);
void bws_leader_order_ports(bws_leader *leader, const bws_message *message);
void bws_leader_take_port_event(bws_leader *leader, const bws_message *event);

#endif
