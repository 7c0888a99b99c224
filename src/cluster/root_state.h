#ifndef BWS_CLUSTER_ROOT_STATE_H
#define BWS_CLUSTER_ROOT_STATE_H

#include "cluster/protocol.h"

typedef struct {
    const char *version, *arguments, *host, *problem, *boot_id; /* pooled; NULL until its HELLO */
    int host_index;                                             /* -1 until it has a role */
    int crash_signal; /* of a follower; 0 unless it has crashed */
    bool has_left;
} bws_rank_record;

typedef enum {
    BWS_NO_SILENCE,
    BWS_UNPROVEN_SILENCE, /* too short to tell from a pause, or the job may have ended the rank */
    BWS_SHARED_SILENCE,   /* the break may be at a switch or at the root */
    BWS_OWN_SILENCE
} bws_silence;

typedef struct {
    const char *name;
    BWS_LIST(int) ranks; /* the leader first */
    bool has_planned, has_crashed, sends_bad_rows;
    const char *problem; /* why its results are incomplete, if it is blameless; pooled, or NULL */
    bool is_late;        /* missed a barrier, so the next ones do not wait for it */
    int32_t ready_stage;
    int schedules_finished;
    bws_finished last_report;
    int64_t heard_ns; /* when it last reported, on the `awake_ns` clock */
    bws_silence silence;
    bool has_stuck_send; /* it outlived a failed transfer, for which some MPIs later abort a rank */
    bool lacks_results;  /* the survey may, so the host keeps its journal */
} bws_host_record;

/* One text, and the hosts that sent it. */
typedef struct {
    const char *text;
    BWS_LIST(const char *) hosts;
} bws_diagnostic;

typedef BWS_LIST(bws_diagnostic) bws_diagnostics;

struct bws_root {
    bws_session *session;
    bws_survey *survey;
    bws_judgement *judgement; /* made to choose retests; NULL once the survey has changed */
    enum { BWS_HANDSHAKING, BWS_PLANNING, BWS_MEASURING, BWS_ENDED } phase;
    /* `awake_ns` leaves out the root's own stalls, so that they never count as a host's silence. */
    int64_t awake_ns, last_poll_ns, phase_began_ns;
    int64_t deadline_ns;
    const char *stop_reason;

    bws_rank_record *ranks;
    int hellos;
    BWS_LIST(bws_host_record) hosts;
    bws_diagnostics refusals, warnings;
    size_t warnings_said;
    bws_strings absent; /* expected, and without a rank */

    bws_slots slots;
    BWS_LIST(bws_stage) stages; /* of every schedule so far */
    size_t next_stage;
    int schedules;
    size_t phases_tried;       /* of those that follow the first schedule; see root.c */
    const char *activities[8]; /* of each later schedule, such as " during the retests" */
    struct {
        int64_t end_ns, shown_ns; /* 0 until it begins */
        const char *worst_host;   /* NULL until one has reported */
        char worst_device[24];
        double worst_loss;
    } soak;
    int64_t barrier_began_ns, broadcast_ns;
    int64_t paced_ns, paced_usual_ns, last_go_ns; /* real and usual time of the stages so far */
    char journal_folder[PATH_MAX];
    struct bws_root_network *network; /* during the network rounds */
};

static inline int64_t bws_root_now_ns(const bws_root *root)
{
    return root->session->clock.now_ns();
}

static inline bool bws_root_has_finished(const bws_root *root, const bws_host_record *host)
{
    return host->has_planned && host->schedules_finished == root->schedules;
}

void bws_root_say(const bws_root *root, const char *format, ...) BWS_PRINTF(2);
void bws_root_tell_leaders(const bws_root *root, int type, int subject, const void *data,
                           size_t bytes);
bws_judgement *bws_root_judge(const bws_root *root);
void bws_root_drop_judgement(bws_root *root);
void bws_add_diagnostic(bws_diagnostics *diagnostics, const char *pooled_text, const char *host);
void bws_free_diagnostics(bws_diagnostics *diagnostics);

/* "cn[1-4]: TEXT", or the text alone where it holds for every host. */
void bws_root_say_diagnostic(const bws_root *root, const bws_diagnostic *diagnostic,
                             const char *lead, size_t all_hosts);

void bws_root_take_hello(bws_root *root, const bws_message *message);
/* Assigns the roles, or refuses the job, once every rank has sent HELLO or time is up. */
void bws_root_shake_hands(bws_root *root);

/* Warns that these ranks `did_what`, and names the first few with their hosts. */
typedef BWS_LIST(int) bws_rank_list;
void bws_root_name_ranks(const bws_root *root, const bws_rank_list *ranks, const char *did_what);

/* Sets each host's `silence`. The root's own is shared if it hears no other host. The survey must
 * be sorted, and have a row for each host. */
void bws_root_weigh_silences(bws_root *root);
/* Records a shared silence in the host's row. `activity` is "", or such as " during the soak". */
void bws_root_cut_off(bws_root *root, const bws_host_record *host, const char *activity);

/* The soak's length, including its ramp; 0 if there is no soak. */
int64_t bws_root_soak_ns(const bws_root *root);

/* Appends the soak's stage, if any device can run it. */
void bws_root_add_soak(bws_root *root);
void bws_root_begin_soak(bws_root *root);
void bws_root_take_soak_progress(bws_root *root, const bws_host_record *host,
                                 const bws_soak_progress *progress);
/* Updates the progress line, if a soak is running and an update is due. */
void bws_root_show_soak(bws_root *root);

/* Ends the job before anything is measured. */
void bws_root_refuse(bws_root *root, int exit_code);
/* Whether the hosts' plans can be run. If not, it says why and ends the job. */
bool bws_root_approve_plans(bws_root *root);
/* Completes the tables, and then begins the network rounds or delivers. */
void bws_root_conclude(bws_root *root);
/* Calls the `deliver` hook, and sends BYE. */
void bws_root_deliver(bws_root *root);

#endif
