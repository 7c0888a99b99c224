#include <stdio.h>

#include "probe/soak.h"
#include "probe/worker_protocol.h"
#include "util/files.h"

typedef struct {
    const bws_platform *platform;
    int socket;
    bws_heartbeat *heartbeat;
    bws_sampler sampler;
    bws_outcome opening; /* a device that did not open gives this for every task */
    bws_outcome outcome;
    bws_task task;
    const bws_target *target;
    bool sensors_are_stuck;
    void *port;
} worker;

int bws_send_frame(int socket, int type, const void *data, size_t bytes)
{
    bws_buffer whole = {0};
    bws_buffer_add(&whole, &(bws_frame){(uint32_t)type, (uint32_t)bytes}, sizeof(bws_frame));
    bws_buffer_add(&whole, data, bytes);
    int rc = bws_write_all(socket, whole.at, whole.count);
    free(whole.at);
    return rc;
}

static void send_result(worker *w, const bws_samples *samples)
{
    w->outcome.sample_count = w->outcome.status == BWS_OK ? (uint32_t)samples->count : 0;
    w->outcome.thread_count = w->outcome.sample_count ? (uint32_t)w->sampler.threads.count : 0;
    bws_buffer result = {0};
    bws_buffer_add(&result, &w->outcome, sizeof w->outcome);
    bws_buffer_add(&result, samples->at, w->outcome.sample_count * sizeof(bws_sample));
    bws_buffer_add(&result, w->sampler.threads.at,
                   w->outcome.thread_count * sizeof(bws_thread_timing));
    bws_send_frame(w->socket, BWS_EVENT_RESULT, result.at, result.count);
    free(result.at);
}

static void discover(const worker *w)
{
    bws_gpus gpus = {0};
    w->platform->gpu->discover(&gpus, w->heartbeat);
    bws_send_frame(w->socket, BWS_EVENT_GPUS, gpus.at, gpus.count * sizeof(bws_gpu));
    free(gpus.at);
}

static void open_device(worker *w, const bws_target *target)
{
    const bws_backend *const backends[BWS_KINDS] = {
        [BWS_KIND_NUMA] = w->platform->cpu, [BWS_KIND_GPU] = w->platform->gpu};
    w->sampler.backend = backends[target->kind];
    w->target = target;
    w->opening = bws_outcome_blank();
    w->sampler.backend->open(target, w->heartbeat, &w->sampler.state, &w->opening);
}

static void prepare(worker *w, const bws_task *task)
{
    w->task = *task;
    w->outcome = w->opening;
    if (w->outcome.status == BWS_OK &&
        w->sampler.backend->prepare(w->sampler.state, &w->task, &w->outcome) == 0)
        bws_send_frame(w->socket, BWS_EVENT_READY, NULL, 0);
    else
        send_result(w, &(bws_samples){0});
}

static void lend(worker *w, const bws_task *task)
{
    bws_loan loan = {0};
    bws_outcome outcome = w->opening;
    if (outcome.status != BWS_OK ||
        (w->sampler.backend->lend &&
         w->sampler.backend->lend(w->sampler.state, task, &loan, &outcome)))
        BWS_FORMAT(loan.refusal, "on the peer GPU, %s", outcome.reason);
    bws_send_frame(w->socket, BWS_EVENT_LENT, &loan, sizeof loan);
}

static void send_interval(void *context, const bws_interval *interval)
{
    const worker *w = context;
    bws_send_frame(w->socket, BWS_EVENT_INTERVAL, interval, sizeof *interval);
}

static int soak(worker *w, const bws_start *start, bws_samples *samples)
{
    bws_soaker soaker = {w->sampler.backend,
                         w->sampler.state,
                         w->heartbeat,
                         bws_sensor_thread_start(w->sampler.backend, w->sampler.state, w->target,
                                                 w->platform->sysfs_root),
                         send_interval,
                         w};
    w->sampler.threads.count = 0;
    int rc = bws_soak(&soaker, &w->task, start->instant_ns, samples, &w->outcome);
    w->sensors_are_stuck = !bws_sensor_thread_stop(soaker.sensors);
    return rc;
}

static void measure(worker *w, const bws_start *start)
{
    bws_samples samples = {0};
    int rc = w->task.access.soak ? soak(w, start, &samples)
                                 : bws_take_samples(&w->sampler, &w->task, start->instant_ns,
                                                    &samples, &w->outcome);
    if (!rc && start->contend) {
        bws_send_frame(w->socket, BWS_EVENT_DONE, NULL, 0);
        rc = bws_keep_contending(&w->sampler, w->heartbeat, &w->outcome);
    }
    if (!rc)
        w->sampler.backend->finish(w->sampler.state, &w->outcome);
    send_result(w, &samples);
    free(samples.at);
}

static void open_port(worker *w, const char *name)
{
    bws_port_state state = {BWS_DEVICE_OK};
    if (w->platform->ports)
        w->port = w->platform->ports->open(name, w->heartbeat, &state);
    else
        (void)bws_port_fail(&state, BWS_DEVICE_EXCLUDED,
                            "this bwsurvey was built without libibverbs");
    bws_send_frame(w->socket, BWS_EVENT_PORT, &state, sizeof state);
}

static void exchange(const worker *w, const bws_port_order *order)
{
    bws_pair_result result = w->platform->ports->exchange(w->port, order, w->heartbeat);
    bws_send_frame(w->socket, BWS_EVENT_PAIR, &result, sizeof result);
}

void bws_worker_main(const bws_platform *platform, int socket, bws_heartbeat *heartbeat)
{
    worker w = {.platform = platform,
                .socket = socket,
                .heartbeat = heartbeat,
                .opening.status = BWS_FAILED};
    static bws_target target; /* a back end may keep a pointer to it */
    bws_task task;
    bws_start start;
    bws_loan loan;
    bws_phrase name;
    bws_port_order order;
    FILE *commands = fdopen(socket, "r"); /* stays open until the process ends */
    for (bws_frame frame; commands && fread(&frame, sizeof frame, 1, commands);) {
        if (frame.type == BWS_COMMAND_OPEN && fread(&target, sizeof target, 1, commands)) {
            open_device(&w, &target);
        } else if (frame.type == BWS_COMMAND_PREPARE && fread(&task, sizeof task, 1, commands)) {
            prepare(&w, &task);
        } else if (frame.type == BWS_COMMAND_LEND && fread(&task, sizeof task, 1, commands)) {
            lend(&w, &task);
        } else if (frame.type == BWS_COMMAND_BORROW && fread(&loan, sizeof loan, 1, commands)) {
            if (w.opening.status == BWS_OK && w.sampler.backend->borrow)
                w.sampler.backend->borrow(w.sampler.state, &loan);
        } else if (frame.type == BWS_COMMAND_START && w.sampler.backend &&
                   fread(&start, sizeof start, 1, commands)) {
            measure(&w, &start);
        } else if (frame.type == BWS_COMMAND_OPEN_PORT && fread(&name, sizeof name, 1, commands)) {
            open_port(&w, name.text);
        } else if (frame.type == BWS_COMMAND_EXCHANGE && w.port &&
                   fread(&order, sizeof order, 1, commands)) {
            exchange(&w, &order);
        } else {
            if (frame.type == BWS_COMMAND_DISCOVER)
                discover(&w);
            break;
        }
    }
    if (w.sampler.backend && w.sampler.state && !w.sensors_are_stuck)
        w.sampler.backend->close(w.sampler.state);
    free(w.sampler.threads.at);
}
