/* Sampling one probe in its slot. */
#ifndef BWS_PROBE_SAMPLER_H
#define BWS_PROBE_SAMPLER_H

#include "probe/backend.h"

typedef BWS_LIST(bws_sample) bws_samples;

typedef struct {
    const bws_backend *backend;
    void *state;
    uint64_t passes; /* a sample, as last calibrated */
    uint64_t min_passes;
    BWS_LIST(bws_thread_timing) threads; /* totals of the last task's samples; the owner frees */
} bws_sampler;

/* The task's, unless a variant with fewer won its race. */
static inline int32_t bws_threads_used(const bws_task *task, const bws_outcome *outcome)
{
    return outcome->tuned_threads ? outcome->tuned_threads : task->threads;
}

/* In bytes a second, slowest first. The caller frees them. */
double *bws_sorted_rates(const bws_sample *samples, size_t count);

/* Starts at the instant, tunes where the task needs it, warms up untimed, and takes samples until
 * the task has enough. */
int bws_take_samples(bws_sampler *sampler, const bws_task *task, int64_t instant_ns,
                     bws_samples *samples, bws_outcome *outcome);

/* Keeps the device running, untimed, until its rank says stop. */
int bws_keep_contending(bws_sampler *sampler, bws_heartbeat *heartbeat, bws_outcome *outcome);

#endif
