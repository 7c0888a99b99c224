#include "cpu/backend.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cpu/device.h"
#include "cpu/heats.h"
#include "probe/data.h"
#include "util/clock.h"
#include "util/sysfs.h"

static int check_kernel(const char *name, bws_error *err)
{
    return bws_choose_kernels(name, err) ? 0 : -1;
}

static void set_up_thread(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_thread_state *own = &d->thread_states[thread];
    own->pin_error = bws_pin_thread(d->target->cpus[thread]);
    prctl(PR_SET_TIMERSLACK, 1UL);
    own->counters[BWS_CACHE_REFERENCES] =
        bws_counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES);
    own->counters[BWS_CACHE_MISSES] =
        bws_counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
}

static int open_device(const bws_target *target, bws_heartbeat *heartbeat, void **state,
                       bws_outcome *outcome)
{
    bws_error err;
    bws_cpu_device *d = *state = bws_alloc(1, sizeof *d);
    *d = (bws_cpu_device){
        .target = target,
        .heartbeat = heartbeat,
        .seed = (uint64_t)bws_wall_ns(),
        .thread_states = bws_alloc((size_t)target->cpu_count, sizeof(bws_thread_state)),
        .timings = bws_alloc((size_t)target->cpu_count, sizeof(bws_thread_timing))};
    d->kernels = bws_choose_kernels(target->kernel, &err);
    d->pool = d->kernels ? bws_thread_pool_create(target->cpu_count, &err) : NULL;
    if (!d->pool)
        return bws_give_up(outcome, BWS_SKIPPED, "%s", err.text);
    bws_thread_pool_run(d->pool, target->cpu_count, set_up_thread, d);
    for (int i = 0; i < target->cpu_count; i++)
        if (d->thread_states[i].pin_error)
            return bws_give_up(outcome, BWS_SKIPPED, "the job may not run on CPU %d: %s",
                               target->cpus[i], strerror(d->thread_states[i].pin_error));
    return 0;
}

/* Lays out the task's buffers for a variant, and describes that in the outcome. */
static void adopt(bws_cpu_device *d, const bws_variant *variant, bws_outcome *outcome)
{
    const bws_access *access = &d->task.access;
    bool sequential = access->pattern == BWS_PATTERN_SEQUENTIAL;
    d->threads = variant->threads;
    d->access_bytes = sequential || access->load_share > 0 ? variant->vector_bytes : BWS_WORD_BYTES;
    if (sequential)
        BWS_FORMAT(outcome->kernel_id, "%s", variant->id);
    else if (access->load_share > 0)
        BWS_FORMAT(outcome->kernel_id, "scalar-r%d-load-r%d-%.32s", BWS_CPU_PATTERN_REVISION,
                   BWS_CPU_LOAD_REVISION, variant->id);
    else
        BWS_FORMAT(outcome->kernel_id, "scalar-r%d", BWS_CPU_PATTERN_REVISION);
    uint64_t address_bits = d->access_bytes | access->offset_bytes;
    outcome->metrics.alignment_bytes = (int32_t)(address_bits & -address_bits);
    outcome->metrics.coalesced = sequential;
    outcome->metrics.source = outcome->metrics.destination = BWS_MEMORY_HOST;
    bws_lay_out(d, variant->kernel);
    outcome->metrics.peak_memory_bytes =
        BWS_MAX(outcome->metrics.peak_memory_bytes, (int64_t)d->used_bytes);
}

static int prepare(void *state, const bws_task *task, bws_outcome *outcome)
{
    bws_cpu_device *d = state;
    const bws_access *access = &task->access;
    bool sequential = access->pattern == BWS_PATTERN_SEQUENTIAL;
    bws_variant variant = bws_fixed_variant(d->kernels, task);
    if (!variant.kernel)
        return bws_give_up(outcome, BWS_SKIPPED, "the %s kernels have no streaming stores",
                           d->kernels->name);
    if (access->streaming && (!sequential || access->offset_bytes % (uint32_t)task->line_bytes))
        return bws_give_up(outcome, BWS_SKIPPED,
                           "streaming stores need whole, aligned, sequential lines");
    if (bws_provide_arena(d, task, outcome))
        return -1;
    d->task = *task;
    d->load_ns_per_byte = 0;
    d->seed = bws_derive_seed(d->seed, BWS_MAX_CPUS); /* so that no task passes on another's data */
    adopt(d, &variant, outcome);
    bws_fill_buffers(d);
    return 0;
}

static void tune(void *state, int64_t instant_ns, int64_t duration_ns, bws_outcome *outcome)
{
    bws_cpu_device *d = state;
    if (d->task.access.load_share > 0) {
        bws_calibrate_load(d, instant_ns, duration_ns, outcome);
        return;
    }
    bws_heats heats = bws_heats_for(d);
    heats.instant_ns = instant_ns;
    int64_t start_ns = BWS_MAX(instant_ns, bws_now_ns());
    const bws_variant *winner = &heats.variants.at[bws_race(
        heats.variants.count, bws_run_heat, &heats, start_ns, start_ns + duration_ns)];
    bool slices_stay = winner->threads == d->threads;
    adopt(d, winner, outcome);
    if (!slices_stay)
        bws_fill_buffers(d);
    /* The race left right results there, on which a winner that stored nothing would pass. */
    bws_refill_destinations(d);
    /* Non-temporal loads evict nothing, so read could find the same lines cached in every pass. In
     * the other kinds, filling the destination has pushed the sources out. */
    if (d->task.access.kind == BWS_READ && d->task.level == BWS_LEVEL_MEMORY)
        bws_evict_source(d);
    outcome->start_skew_ns = heats.start_skew_ns;
    outcome->tuned_threads = d->threads;
    free(heats.variants.at);
}

static void take_sample(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_thread_state *own = &d->thread_states[thread];
    int64_t before[BWS_COUNTERS];
    for (int i = 0; i < BWS_COUNTERS; i++)
        before[i] = bws_counter_read(own->counters[i]);
    int64_t off_cpu_before = bws_now_ns() - bws_thread_cpu_ns();
    if (d->instant_ns)
        bws_wait_until(d->instant_ns);
    else
        bws_thread_pool_barrier(d->pool);

    own->start_ns = bws_now_ns();
    if (d->task.access.load_share > 0)
        own->bytes = bws_run_loaded(d, thread);
    else
        bws_slice_run(&own->slice, d->passes);
    own->end_ns = bws_now_ns();

    own->preempted_ns = bws_now_ns() - bws_thread_cpu_ns() - off_cpu_before;
    for (int i = 0; i < BWS_COUNTERS; i++) {
        int64_t after = bws_counter_read(own->counters[i]);
        own->counted[i] = before[i] < 0 || after < 0 ? -1 : after - before[i];
    }
}

bws_timing bws_run_threads(bws_cpu_device *d, uint64_t passes, int64_t instant_ns)
{
    bool is_loaded = d->task.access.load_share > 0;
    d->is_chasing = is_loaded;
    d->passes = passes;
    d->instant_ns = instant_ns;
    bws_thread_pool_run(d->pool, d->threads, take_sample, d);

    int64_t end_ns = 0, counted[BWS_COUNTERS] = {0};
    bws_timing timing = {.first_start_ns = INT64_MAX};
    for (const bws_thread_state *each = d->thread_states; each < d->thread_states + d->threads;
         each++) {
        timing.first_start_ns = BWS_MIN(timing.first_start_ns, each->start_ns);
        timing.last_start_ns = BWS_MAX(timing.last_start_ns, each->start_ns);
        end_ns = BWS_MAX(end_ns, each->end_ns);
        int64_t bytes =
            is_loaded ? each->bytes : (int64_t)(bws_slice_pass_bytes(&each->slice) * passes);
        d->timings[each - d->thread_states] =
            (bws_thread_timing){bytes, each->end_ns - each->start_ns, each->preempted_ns};
        /* The bandwidth of +loaded is that of its load. */
        timing.bytes += is_loaded && each == d->thread_states ? 0 : bytes;
        timing.preempted_ns += each->preempted_ns;
        for (int i = 0; i < BWS_COUNTERS; i++)
            counted[i] =
                counted[i] < 0 || each->counted[i] < 0 ? -1 : counted[i] + each->counted[i];
    }
    timing.duration_ns = end_ns - timing.first_start_ns;
    timing.threads = d->timings;
    timing.accesses = timing.bytes / d->access_bytes;
    timing.cache_references = counted[BWS_CACHE_REFERENCES];
    timing.cache_misses = counted[BWS_CACHE_MISSES];
    return timing;
}

static int run(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome)
{
    (void)outcome;
    *timing = bws_run_threads(state, passes, instant_ns);
    return 0;
}

static void observe(void *state, bool after, bws_outcome *outcome)
{
    bws_cpu_device *d = state;
    int64_t busy_ns = bws_busy_ns("/proc/stat", &d->target->bystanders), now = bws_now_ns();
    if (after && busy_ns >= 0 && d->watch_busy_ns >= 0)
        outcome->bystander_cores =
            (double)(busy_ns - d->watch_busy_ns) / (double)(now - d->watch_start_ns);
    d->watch_busy_ns = busy_ns;
    d->watch_start_ns = now;
}

static void validate(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_thread_state *own = &d->thread_states[thread];
    own->verdict = BWS_OK;
    bws_finish_load_pass(&own->slice);
    if (bws_slice_validate(&own->slice, &own->problem)) {
        own->verdict = BWS_CORRUPT;
    } else if (!bws_thread_is_pinned(d->target->cpus[thread])) {
        own->verdict = BWS_FAILED;
        bws_error_set(&own->problem, "the binding did not hold");
    }
}

static int finish(void *state, bws_outcome *outcome)
{
    bws_cpu_device *d = state;
    /* This thread's CPU was under load until now, and no device of the host still takes samples. */
    outcome->evidence.clock_mhz = bws_read_clock_mhz("", d->target->cpus[0], "scaling_cur_freq");
    bws_thread_pool_run(d->pool, d->threads, validate, d);
    int rc = bws_arena_check(&d->arena, d->used_bytes, outcome);
    if (d->arena_domain != d->target->numa_index)
        bws_arena_unmap(&d->arena);
    for (int i = 0; i < d->threads; i++)
        if (d->thread_states[i].verdict != BWS_OK && outcome->status != BWS_CORRUPT)
            rc = bws_give_up(outcome, d->thread_states[i].verdict, "the thread on CPU %d: %s",
                             d->target->cpus[i], d->thread_states[i].problem.text);
    /* Only another program or a changed cpuset moves a pinned thread. */
    outcome->is_blameless = outcome->status == BWS_FAILED;
    return rc;
}

static void close_device(void *state)
{
    bws_cpu_device *d = state;
    for (int thread = 0; d->pool && thread < d->target->cpu_count; thread++)
        for (int i = 0; i < BWS_COUNTERS; i++)
            if (d->thread_states[thread].counters[i] >= 0)
                close(d->thread_states[thread].counters[i]);
    bws_thread_pool_destroy(d->pool);
    bws_arena_unmap(&d->arena);
    free(d->thread_states);
    free(d->timings);
    free(d);
}

const bws_backend bws_cpu_backend = {.check_kernel = check_kernel,
                                     .open = open_device,
                                     .prepare = prepare,
                                     .tune = tune,
                                     .run = run,
                                     .observe = observe,
                                     .finish = finish,
                                     .close = close_device};
