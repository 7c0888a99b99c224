#include "probe/worker_pool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/binding.h"
#include "probe/soak.h"
#include "probe/spawner.h"
#include "util/clock.h"
#include "util/signals.h"
#include "util/units.h"

#define SLOW_CALL_FACTOR 6

typedef enum { IDLE, BUSY, SAMPLING, CLOSING } activity;

typedef struct {
    int id, socket; /* the socket is -1 once the worker has hung up, or if it never started */
    activity doing;
    bool is_garbled;
    bws_buffer inbox;
    unsigned beats_seen;
    int64_t stalled_ns;
} worker_state;

struct bws_worker_pool {
    bws_spawner *spawner;
    BWS_LIST(worker_state) workers;
    int64_t stall_ns, last_poll_ns;
};

bws_worker_pool *bws_worker_pool_create(const bws_platform *platform, int64_t stall_ns)
{
    bws_worker_pool pool = {.spawner = bws_spawner_start(platform), .stall_ns = stall_ns};
    return bws_duplicate(&pool, sizeof pool);
}

static void hang_up(worker_state *worker)
{
    if (worker->socket >= 0)
        close(worker->socket);
    free(worker->inbox.at);
}

void bws_worker_pool_destroy(bws_worker_pool *pool)
{
    if (!pool)
        return;
    BWS_EACH (worker, pool->workers)
        hang_up(worker);
    bws_spawner_stop(pool->spawner);
    free(pool->workers.at);
    free(pool);
}

void bws_workers_command(bws_worker_pool *pool, int id, int type, const void *data, size_t bytes)
{
    if (id < 0 || id >= BWS_MAX_WORKERS)
        return;
    if (type == BWS_COMMAND_OPEN && !pool->workers.count)
        bws_pin_rank(data);
    if (type == BWS_COMMAND_OPEN || type == BWS_COMMAND_DISCOVER || type == BWS_COMMAND_OPEN_PORT)
        BWS_PUSH(pool->workers,
                 (worker_state){.id = id, .socket = bws_spawn_worker(pool->spawner, id)});
    BWS_EACH (worker, pool->workers) {
        if (worker->id != id)
            continue;
        atomic_store(&bws_worker_heartbeat(pool->spawner, id)->stop, type == BWS_COMMAND_STOP);
        if (type == BWS_COMMAND_STOP)
            return;
        worker->doing = type == BWS_COMMAND_START   ? SAMPLING
                        : type == BWS_COMMAND_CLOSE ? CLOSING
                                                    : BUSY;
        worker->stalled_ns = 0;
        if (worker->socket >= 0)
            bws_send_frame(worker->socket, type, data, bytes);
    }
}

bool bws_workers_are_sampling(const bws_worker_pool *pool)
{
    BWS_EACH (worker, pool->workers)
        if (worker->doing == SAMPLING)
            return true;
    return false;
}

static void read_socket(worker_state *worker)
{
    char block[1 << 14];
    ssize_t got;
    while ((got = recv(worker->socket, block, sizeof block, MSG_DONTWAIT)) > 0)
        bws_buffer_add(&worker->inbox, block, (size_t)got);
    if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        close(worker->socket);
        worker->socket = -1;
        worker->stalled_ns = 0;
    }
}

/* A worker that has overwritten its own memory can send anything. */
static bool is_well_formed(bws_frame frame, const char *payload)
{
    bws_outcome outcome;
    if (frame.type == BWS_EVENT_GPUS)
        return frame.bytes % sizeof(bws_gpu) == 0;
    if (frame.type == BWS_EVENT_INTERVAL)
        return frame.bytes == sizeof(bws_interval);
    if (frame.type == BWS_EVENT_LENT)
        return frame.bytes == sizeof(bws_loan);
    if (frame.type == BWS_EVENT_PORT)
        return frame.bytes == sizeof(bws_port_state);
    if (frame.type == BWS_EVENT_PAIR)
        return frame.bytes == sizeof(bws_pair_result);
    if (frame.type != BWS_EVENT_RESULT || frame.bytes < sizeof outcome)
        return frame.type == BWS_EVENT_READY || frame.type == BWS_EVENT_DONE;
    memcpy(&outcome, payload, sizeof outcome);
    return (unsigned)outcome.status <= BWS_TIMEOUT &&
           (outcome.status != BWS_OK || outcome.sample_count) &&
           frame.bytes == sizeof outcome + outcome.sample_count * sizeof(bws_sample) +
                              outcome.thread_count * sizeof(bws_thread_timing);
}

static bool take_event(worker_state *worker, bws_message *event)
{
    bws_frame frame;
    if (worker->inbox.count < sizeof frame)
        return false;
    memcpy(&frame, worker->inbox.at, sizeof frame);
    size_t whole = sizeof frame + frame.bytes;
    if (worker->inbox.count < whole)
        return false;
    worker->is_garbled = !is_well_formed(frame, worker->inbox.at + sizeof frame);
    if (worker->is_garbled)
        return false;
    *event = (bws_message){.type = (int32_t)frame.type,
                           .subject = worker->id,
                           .bytes = frame.bytes,
                           .data = bws_duplicate(worker->inbox.at + sizeof frame, frame.bytes)};
    worker->inbox.count -= whole;
    memmove(worker->inbox.at, worker->inbox.at + whole, worker->inbox.count);
    worker->doing = frame.type == BWS_EVENT_DONE       ? BUSY
                    : frame.type == BWS_EVENT_INTERVAL ? SAMPLING
                    : frame.type == BWS_EVENT_GPUS     ? CLOSING
                                                       : IDLE;
    return true;
}

/* SIGBUS is how Linux reports a memory error. Any other end is a crash of ours, the job's memory
 * limit, or somebody's kill. */
static void explain_end(bws_worker_end end, bws_outcome *outcome)
{
    int number = WIFSIGNALED(end.wait_status) ? WTERMSIG(end.wait_status) : 0;
    if (end.start_error)
        bws_outcome_set(outcome, BWS_SKIPPED, "cannot start a worker process: %s (ulimit -u?)",
                        strerror(end.start_error));
    else if (!end.has_ended)
        bws_outcome_set(outcome, BWS_SKIPPED, "no worker process could be started or kept");
    else if (!number)
        bws_outcome_set(outcome, BWS_FAILED, "the worker exited with code %d",
                        WEXITSTATUS(end.wait_status));
    else
        bws_outcome_set(outcome, BWS_FAILED, "the worker was ended by signal %d (%s)%s", number,
                        bws_signal_name(number),
                        number == SIGKILL ? ", perhaps for lack of memory" : "");
    outcome->is_blameless = outcome->status == BWS_FAILED && number != SIGBUS;
}

/* Whether the worker has ended or is given up, and if so how. */
static bool is_gone(bws_worker_pool *pool, worker_state *worker, int64_t elapsed_ns,
                    bws_outcome *outcome)
{
    bws_heartbeat *heartbeat = bws_worker_heartbeat(pool->spawner, worker->id);
    unsigned beats = atomic_load(&heartbeat->beats);
    bool waited_for = worker->doing != IDLE || worker->socket < 0;
    worker->stalled_ns =
        waited_for && beats == worker->beats_seen ? worker->stalled_ns + elapsed_ns : 0;
    worker->beats_seen = beats;
    int64_t timeout_ns =
        pool->stall_ns * (atomic_load(&heartbeat->in_slow_call) ? SLOW_CALL_FACTOR : 1);
    bws_worker_end end =
        worker->socket < 0 ? bws_worker_end_of(pool->spawner, worker->id) : (bws_worker_end){0};
    if (worker->stalled_ns < timeout_ns && !end.has_ended && !worker->is_garbled)
        return false;

    *outcome = bws_outcome_blank();
    if (worker->socket >= 0)
        bws_kill_worker(pool->spawner, worker->id);
    if (worker->doing == CLOSING)
        return true;
    if (worker->is_garbled)
        (void)bws_give_up_blameless(outcome, "the worker sent a damaged message");
    else if (worker->socket >= 0)
        bws_outcome_set(outcome, BWS_TIMEOUT, "the worker made no progress for %s",
                        bws_duration_text(timeout_ns).text);
    else
        explain_end(end, outcome);
    return true;
}

static bool next_event(bws_worker_pool *pool, bws_message *event)
{
    BWS_EACH (worker, pool->workers)
        if (take_event(worker, event))
            return true;
    int64_t elapsed_ns = bws_elapsed_ns(&pool->last_poll_ns, bws_now_ns(), BWS_MAX_POLL_GAP_NS);
    bws_outcome outcome;
    BWS_EACH (worker, pool->workers)
        if (is_gone(pool, worker, elapsed_ns, &outcome)) {
            *event = (bws_message){.type = BWS_EVENT_GONE,
                                   .subject = worker->id,
                                   .bytes = sizeof outcome,
                                   .data = bws_duplicate(&outcome, sizeof outcome)};
            hang_up(worker);
            *worker = pool->workers.at[--pool->workers.count];
            return true;
        }
    return false;
}

bool bws_workers_wait(bws_worker_pool *pool, int64_t timeout_ns, bws_message *event)
{
    if (next_event(pool, event))
        return true;
    size_t count = pool->workers.count;
    struct pollfd *waits = bws_alloc(count, sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        waits[i] = (struct pollfd){pool->workers.at[i].socket, POLLIN, 0};
        if (waits[i].fd < 0) /* its exit status is about to appear */
            timeout_ns = BWS_MIN(timeout_ns, BWS_MILLISECOND);
    }
    ppoll(waits, count, &(struct timespec){timeout_ns / BWS_SECOND, timeout_ns % BWS_SECOND}, NULL);
    for (size_t i = 0; i < count; i++)
        if (waits[i].revents)
            read_socket(&pool->workers.at[i]);
    free(waits);
    return next_event(pool, event);
}
