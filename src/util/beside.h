/* Work that runs beside its caller, on a thread of its own. Where none is to be had, it runs when
 * it is waited for. It is outside the caller's bws_guarded. */
#ifndef BWS_UTIL_BESIDE_H
#define BWS_UTIL_BESIDE_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void *(*work)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
} bws_beside;

static inline bws_beside bws_start_beside(void *(*work)(void *), void *context)
{
    bws_beside job = {work, context};
    job.has_thread = pthread_create(&job.thread, NULL, work, context) == 0;
    return job;
}

/* Returns what the work did. */
static inline void *bws_wait_for(bws_beside job)
{
    void *result = NULL;
    if (!job.has_thread)
        return job.work(job.context);
    pthread_join(job.thread, &result);
    return result;
}

#endif
