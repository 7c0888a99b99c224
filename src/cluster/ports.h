/* The protocol's clock, transport and workers, which tests replace to simulate a cluster. */
#ifndef BWS_CLUSTER_PORTS_H
#define BWS_CLUSTER_PORTS_H

#include "probe/worker_pool.h"

typedef struct {
    int64_t (*now_ns)(void); /* as in util/clock.h */
    int64_t (*wall_ns)(void);
    void (*sleep_ns)(int64_t duration_ns);
    int (*stop_signal)(void);
} bws_clock;

typedef enum {
    BWS_TO_ROOT,   /* from any rank */
    BWS_FROM_ROOT, /* to any rank */
    BWS_IN_HOST,   /* between a host's leader and its other ranks */
    BWS_CLOCK,     /* between leaders */
    BWS_CHANNELS
} bws_channel;

/* No call blocks or is collective, so a stuck rank cannot delay two others. Messages from one rank
 * on one channel arrive in order. An empty message to the root may be dropped if the same one is
 * still waiting to be sent. */
typedef struct {
    void *context;
    int rank, size;
    void (*send)(void *context, int to, bws_channel channel, int type, int subject,
                 const void *data, size_t bytes);
    bool (*receive)(void *context, bws_channel channel, bws_message *message);
    /* Makes this process try to send a message if it crashes, with the signal as the subject, so
     * that its host is not blamed for the silence. */
    void (*report_crashes)(int to, bws_channel channel, int type);
} bws_transport;

typedef struct {
    bws_worker_pool *pool;
    __typeof__(&bws_workers_command) command;
    __typeof__(&bws_workers_wait) wait;
    __typeof__(&bws_workers_are_sampling) are_sampling;
} bws_workers;

static inline bws_workers bws_real_workers(const bws_platform *platform, int64_t stall_ns)
{
    return (bws_workers){bws_worker_pool_create(platform, stall_ns), bws_workers_command,
                         bws_workers_wait, bws_workers_are_sampling};
}

#endif
