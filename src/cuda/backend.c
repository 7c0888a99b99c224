#include "cuda/backend.h"

#include <string.h>

#include "cuda/device.h"
#include "util/clock.h"

#define MAX_UNTIMED_SAMPLES 16 /* to keep the GPU busy while NVML answers */

static void discover(bws_gpus *gpus, bws_heartbeat *heartbeat)
{
    bws_cuda_discover("", gpus, heartbeat);
}

/* CUDA starts on every GPU that it is shown, so a worker is shown only those that it will use. Its
 * own comes first, since CUDA reads the list only up to a GPU that it cannot find. */
static int select_gpu(bws_cuda_device *d, bws_outcome *outcome)
{
    const bws_target *target = d->target;
    char visible[sizeof target->uuid + sizeof target->peer_uuids];
    BWS_FORMAT(visible, "%s%s%s", target->uuid, *target->peer_uuids ? "," : "", target->peer_uuids);
    setenv(BWS_VISIBLE_GPUS, visible, 1);
    /* CUDA may give a slice its card's UUID. */
    if (!bws_starts_with(target->uuid, "MIG-") &&
        bws_cuda_try(bws_cuda_find(target->uuid, &d->ordinal), "start CUDA", outcome))
        return -1;
    if (d->ordinal < 0)
        return bws_give_up(outcome, BWS_FAILED, "CUDA no longer lists %s", target->uuid);
    return bws_cuda_try(cudaSetDevice(d->ordinal), "use the GPU", outcome);
}

static int equip(bws_cuda_device *d, bws_outcome *outcome)
{
    struct cudaFuncAttributes built;
    if (bws_cuda_try(cudaFuncGetAttributes(&built, bws_cuda_kernel("hold")),
                     "load this build's kernels", outcome))
        return -1;
    int processors = 0, threads = 0, coherent = 0;
    void *report = NULL;
    cudaError_t error = cudaStreamCreateWithFlags(&d->stream, cudaStreamNonBlocking);
    /* Waiting sleeps, since GPUs' host threads may share a core. */
    cudaEvent_t *events[] = {&d->start, &d->stop, &d->marks[0], &d->marks[1]};
    for (size_t i = 0; !error && i < BWS_COUNT(events); i++)
        error = cudaEventCreateWithFlags(events[i], cudaEventBlockingSync);
    if (!error)
        error = cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, d->ordinal);
    if (!error)
        error =
            cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, d->ordinal);
    if (!error)
        error = cudaDeviceGetAttribute(&coherent, cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                                       d->ordinal);
    if (!error)
        error = cudaMalloc(&report, sizeof *d->report);
    d->report = report;
    d->is_coherent = coherent;
    d->resident_threads = processors * threads;
    return bws_cuda_try(error, "set the GPU up", outcome);
}

static void set_slow(const bws_cuda_device *d, bool slow)
{
    bws_beat(d->heartbeat);
    atomic_store(&d->heartbeat->in_slow_call, slow);
}

static void start_watching(bws_cuda_device *d)
{
    bws_gpu gpu;
    d->nvml = bws_nvml_open();
    if (bws_cuda_describe(d->ordinal, &gpu) == cudaSuccess)
        d->watched = bws_nvml_find(d->nvml, gpu.pci_address, d->target->uuid);
    d->watch = bws_nvml_start_watch(&d->watched);
    if (d->is_coherent) /* its data do not cross PCIe */
        d->watch.at_start.pcie_replays = -1;
}

static int open_device(const bws_target *target, bws_heartbeat *heartbeat, void **state,
                       bws_outcome *outcome)
{
    bws_cuda_device *d = *state = bws_alloc(1, sizeof *d);
    *d = (bws_cuda_device){
        .target = target, .heartbeat = heartbeat, .seed = (uint64_t)bws_wall_ns()};
    int problem = target->cpu_count ? bws_pin_thread(target->cpus[0]) : 0;
    if (problem)
        return bws_give_up(outcome, BWS_SKIPPED, "the job may not run on CPU %d: %s",
                           target->cpus[0], strerror(problem));
    set_slow(d, true);
    int rc = select_gpu(d, outcome) || equip(d, outcome) ? -1 : 0;
    if (!rc)
        start_watching(d);
    set_slow(d, false);
    return rc;
}

static cudaError_t undo_task(bws_cuda_device *d)
{
    set_slow(d, true);
    cudaError_t error = bws_cuda_clear_window(d);
    bws_cuda_release_remote(d);
    set_slow(d, false);
    return error;
}

static int prepare(void *state, const bws_task *task, bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    if (bws_cuda_try(undo_task(d), "reset L2", outcome)) /* a task that broke off left it so */
        return -1;
    d->task = *task;
    d->error = cudaSuccess;
    set_slow(d, true); /* the driver takes its time to load, allocate and pin */
    bool placed = !bws_cuda_choose(d, outcome) && !bws_cuda_place_buffers(d, outcome);
    set_slow(d, false);
    if (placed && !bws_cuda_fill(d, outcome) &&
        !(task->access.has_l2_window && bws_cuda_set_window(d, outcome)))
        return 0;
    undo_task(d);
    return -1;
}

static int lend(void *state, const bws_task *task, bws_loan *loan, bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    undo_task(d);
    set_slow(d, true);
    int rc = bws_cuda_lend_buffers(d, task, loan, outcome);
    set_slow(d, false);
    return rc;
}

static void borrow(void *state, const bws_loan *loan)
{
    bws_cuda_device *d = state;
    d->loan = *loan;
}

static int run(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    if (instant_ns)
        bws_wait_until(instant_ns);
    int64_t queued_ns = bws_now_ns();
    bws_cuda_start_timer(d, !instant_ns);
    bws_cuda_queue_passes(d, passes);
    d->last_passes = passes;
    int rc = bws_cuda_read_timer(d, &timing->duration_ns, outcome);
    int64_t end_ns = bws_now_ns();
    if (rc) {
        set_slow(d, true);
        bws_nvml_read_health(&d->watched, &d->watch, &outcome->evidence);
        undo_task(d);
        return -1;
    }
    /* Counted back from the end, so it is late by the host's wake-up and never early. */
    timing->first_start_ns = BWS_MAX(end_ns - timing->duration_ns, queued_ns);
    timing->last_start_ns = timing->first_start_ns;
    timing->bytes = (int64_t)(bws_cuda_pass_bytes(d) * passes);
    timing->accesses = d->kernel ? timing->bytes / d->job.unit_bytes : -1;
    return 0;
}

/* An idle GPU drops its clocks and its link's speed, and stops throttling. So these are read during
 * untimed passes, and count only if the passes outlast the reading. */
static void read_under_load(bws_cuda_device *d, bws_outcome *outcome)
{
    bool was_busy = false;
    for (uint64_t samples = 1; !was_busy && !d->error && samples <= MAX_UNTIMED_SAMPLES;
         samples *= 4) {
        d->is_unpaced = true;
        bws_cuda_queue_passes(d, samples * d->last_passes);
        d->is_unpaced = false;
        bws_cuda_record(d, d->stop);
        bws_evidence seen = outcome->evidence;
        bws_nvml_read_speeds(&d->watched, !d->is_coherent, &seen);
        was_busy = !d->error && cudaEventQuery(d->stop) == cudaErrorNotReady;
        if (was_busy)
            outcome->evidence = seen;
        bws_cuda_await(d, d->stop);
    }
}

static void observe(void *state, bool after, bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    if (!d->watched.nvml)
        return;
    set_slow(d, true);
    if (after) {
        read_under_load(d, outcome);
        bws_nvml_read_health(&d->watched, &d->watch, &outcome->evidence);
    }
    int32_t others = bws_nvml_other_processes(&d->watched);
    outcome->evidence.gpu_processes = BWS_MAX(outcome->evidence.gpu_processes, others);
    set_slow(d, false);
}

static bws_sensor_values read_sensors(void *state)
{
    bws_cuda_device *d = state;
    return bws_nvml_read_sensors(&d->watched, &d->watch);
}

static int finish(void *state, bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    int rc = bws_cuda_validate(d, outcome);
    if (!rc && d->host.start)
        rc = bws_arena_check(&d->host, d->span_bytes, outcome);
    cudaError_t error = undo_task(d);
    return rc ? rc : bws_cuda_try(error, "reset L2", outcome);
}

static void close_device(void *state)
{
    bws_cuda_device *d = state;
    undo_task(d);
    if (d->stream) {
        cudaFree(d->local);
        cudaFree(d->report);
        cudaDeviceReset(); /* takes the stream and the events with it */
    }
    bws_nvml_end_watch(&d->watched, &d->watch);
    bws_nvml_close(d->nvml);
    free(d);
}

const bws_backend bws_cuda_backend = {.discover = discover,
                                      .open = open_device,
                                      .prepare = prepare,
                                      .tune = bws_cuda_tune,
                                      .run = run,
                                      .observe = observe,
                                      .finish = finish,
                                      .close = close_device,
                                      .read_sensors = read_sensors,
                                      .lend = lend,
                                      .borrow = borrow};
