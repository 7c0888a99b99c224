/* What the scheduler and the network (cluster.c) share with the scripted hosts (hosts.c). */
#ifndef BWS_TESTS_VIRTUAL_RANK_H
#define BWS_TESTS_VIRTUAL_RANK_H

#include <ucontext.h>

#include "virtual/cluster.h"

typedef struct {
    int64_t due_ns;
    bws_message message;
} pending;

typedef struct {
    BWS_LIST(pending) items; /* by when they are due */
    size_t first;
} queue;

typedef struct {
    int number;
    virtual_host *host;
    int64_t clock_offset_ns, wake_ns, paused_until_ns, last_due_ns, sampling_until_ns;
    int64_t signal_ns, crash_ns, death_ns, pause_ns, resume_ns; /* when, or 0 */
    int64_t link_cut_ns, uplink_cut_ns;
    int64_t soak_began_ns[VIRTUAL_MAX_DOMAINS]; /* -1 once it is prepared; else 0 */
    struct {
        int to, type;
        bws_channel channel;
    } crash_report;
    bool is_dead, has_ended;
    queue inboxes[BWS_CHANNELS], events;
    int stages_started[VIRTUAL_MAX_DOMAINS];
    unsigned rounds_joined; /* a bit for each network round */
    ucontext_t context;
} virtual_rank;

/* Of the rank that is running. */
virtual_rank *current_rank(void);
virtual_job *current_job(void);
int virtual_domains(void);
int64_t virtual_time_ns(void); /* without its clock's offset */
void virtual_sleep_ns(int64_t duration_ns);
void virtual_work_ns(int64_t duration_ns); /* which no message cuts short */

/* Begins the fault of the rank's host. Returns whether the worker is lost to it. */
bool strike(virtual_rank *rank, int worker);

/* Whether a cut lies between them. If so, MPI may abort the sender later. */
bool loses_send(virtual_rank *from, const virtual_rank *to);

void enqueue(virtual_rank *to, queue *into, int64_t due_ns, bws_message message);
bool dequeue(queue *from, bws_message *message);

extern const bws_platform scripted_platform;
extern const bws_workers scripted_workers;

#endif
