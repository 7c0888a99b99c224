/* +loaded: thread 0 chases, and the others read their slices for as long as that takes. */
#include "cpu/device.h"

#include "util/clock.h"
#include "util/stats.h"
#include "util/units.h"

/* A thread reads this much between looks at the chase. At full rate it is long, since prefetchers
 * start anew each time. Below that it is short, so that the load is even. */
#define FULL_BURST_BYTES ((size_t)BWS_MIB)
#define PACED_BURST_BYTES ((size_t)(64 * BWS_KIB))
#define MIN_CALIBRATION_RUNS 3

/* Goes on from where the last burst ended, and returns the bytes read. It leaves the heartbeat to
 * the chase, so that the threads share no line that is written. */
static size_t read_burst(bws_slice *slice, size_t most_bytes)
{
    size_t bytes = BWS_MIN(most_bytes, slice->bytes - slice->load_offset);
    slice->loaded_sum += slice->kernel(&(bws_kernel_args){
        .from = slice->buffers[BWS_FROM] + slice->load_offset, .bytes = bytes, .passes = 1});
    slice->load_offset = (slice->load_offset + bytes) % slice->bytes;
    slice->passes_done += !slice->load_offset;
    return bytes;
}

static bool is_chasing(const bws_cpu_device *d)
{
    return atomic_load_explicit(&d->is_chasing, memory_order_relaxed);
}

static int64_t stream(bws_cpu_device *d, int thread)
{
    bws_thread_state *own = &d->thread_states[thread];
    double ns_per_byte = d->load_ns_per_byte;
    /* Each thread has its own phase, so that their bursts do not come together. */
    int64_t bytes = 0, phase_bytes = (int64_t)PACED_BURST_BYTES * (thread - 1) / (d->threads - 1);
    do {
        int64_t due_ns = own->start_ns + (int64_t)(ns_per_byte * (double)(phase_bytes + bytes));
        while (ns_per_byte > 0 && is_chasing(d) && bws_now_ns() < due_ns)
            continue;
        bytes += (int64_t)read_burst(&own->slice,
                                     ns_per_byte > 0 ? PACED_BURST_BYTES : FULL_BURST_BYTES);
    } while (is_chasing(d));
    return bytes;
}

int64_t bws_run_loaded(bws_cpu_device *d, int thread)
{
    if (thread)
        return stream(d, thread);
    bws_slice *chase = &d->thread_states->slice;
    bws_slice_run(chase, d->passes);
    atomic_store(&d->is_chasing, false);
    return (int64_t)(bws_slice_pass_bytes(chase) * d->passes);
}

void bws_calibrate_load(bws_cpu_device *d, int64_t instant_ns, int64_t duration_ns,
                        bws_outcome *outcome)
{
    bws_timing timing = bws_run_threads(d, 1, instant_ns);
    if (instant_ns)
        outcome->start_skew_ns = BWS_MAX(timing.last_start_ns - instant_ns, 0);
    int64_t end_ns = timing.first_start_ns + duration_ns;
    bws_reals rates = {0};
    for (uint64_t passes = 1; rates.count < MIN_CALIBRATION_RUNS || bws_now_ns() < end_ns;) {
        timing = bws_run_threads(d, passes, 0);
        /* A short run would mostly time the threads' start. */
        if (d->timings->duration_ns < duration_ns / 16 && passes <= UINT32_MAX)
            passes *= 2;
        else
            BWS_PUSH(rates, (double)timing.bytes / (double)BWS_MAX(timing.duration_ns, 1));
    }
    d->load_ns_per_byte =
        (d->threads - 1) / (d->task.access.load_share * bws_median(rates.at, rates.count));
    free(rates.at);
}

void bws_finish_load_pass(bws_slice *slice)
{
    while (slice->load_offset) {
        read_burst(slice, FULL_BURST_BYTES);
        bws_beat(slice->heartbeat);
    }
}
