/* A call into a file system can block for ever, and no signal interrupts it. So it is made on a
 * thread of its own, which is abandoned if it does not return in time. */
#ifndef BWS_UTIL_TIMED_CALL_H
#define BWS_UTIL_TIMED_CALL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

typedef struct {
    int (*function)(void *argument, bws_error *err);
    void *argument; /* copied for the call, and copied back if it returns in time */
    size_t argument_bytes;
    int64_t timeout_ns;
    /* Optional; called every few milliseconds. Returning false gives the call a moment more. */
    bool (*while_waiting)(void *context);
    void *context;
    bool timed_out; /* then all that the argument points to must never be freed */
} bws_timed_call;

/* Returns what the function did, or -1 with an error that says how long it waited. */
int bws_call_with_timeout(bws_timed_call *call, bws_error *err);

/* Returns whether the thread ended in that time. */
bool bws_join_within(pthread_t thread, int64_t timeout_ns);

#endif
