#include "util/timed_call.h"

#include <signal.h>
#include <string.h>

#include "util/clock.h"
#include "util/units.h"

#define POLL_NS (20 * BWS_MILLISECOND)
#define LAST_MOMENT_NS (200 * BWS_MILLISECOND)
#define STACK_BYTES ((size_t)512 << 10)

typedef struct {
    int (*function)(void *argument, bws_error *err);
    void *argument;
    int rc;
    bws_error err;
} thread_state;

static void *run(void *argument)
{
    thread_state *state = argument;
    state->rc = state->function(state->argument, &state->err);
    return NULL;
}

/* With every signal blocked, so that they still reach the caller's thread. */
static int start(pthread_t *thread, thread_state *state)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int rc = pthread_create(thread, &attributes, run, state);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return rc;
}

bool bws_join_within(pthread_t thread, int64_t timeout_ns)
{
    int64_t until_ns = bws_wall_ns() + timeout_ns;
    struct timespec until = {until_ns / BWS_SECOND, until_ns % BWS_SECOND};
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

int bws_call_with_timeout(bws_timed_call *call, bws_error *err)
{
    thread_state *state = bws_alloc(1, sizeof *state);
    state->function = call->function;
    state->argument = bws_duplicate(call->argument, call->argument_bytes);
    pthread_t thread;
    bool has_thread = start(&thread, state) == 0;
    if (!has_thread) /* at the limit on processes, a result with no timeout is better than none */
        run(state);
    int64_t waited_ns = 0, last_poll_ns = bws_now_ns(), timeout_ns = call->timeout_ns;
    while (has_thread && !bws_join_within(thread, POLL_NS)) {
        waited_ns += bws_elapsed_ns(&last_poll_ns, bws_now_ns(), BWS_MAX_POLL_GAP_NS);
        if (call->while_waiting && !call->while_waiting(call->context))
            timeout_ns = BWS_MIN(timeout_ns, waited_ns + LAST_MOMENT_NS);
        call->timed_out = waited_ns > timeout_ns;
        if (call->timed_out) {
            pthread_detach(thread);
            return bws_fail(err, "the file system did not answer within %s",
                            bws_duration_text(timeout_ns).text);
        }
    }
    int rc = state->rc;
    if (rc && err)
        *err = state->err;
    memcpy(call->argument, state->argument, call->argument_bytes);
    free(state->argument);
    free(state);
    return rc;
}
