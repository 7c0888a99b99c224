#include "probe/sampler.h"

#include <math.h>

#include "probe/data.h"
#include "util/clock.h"
#include "util/stats.h"

/* Reading the clock and meeting at a barrier then cost under a thousandth of a sample. */
#define MIN_SAMPLE_NS BWS_MILLISECOND
/* Samples agree once their median is known to this share, which is a fifth of the judge's default
 * tolerance. */
#define AGREED_ERROR 0.01
#define MAX_GROWTH 1000.0 /* a step, so that one freak timing cannot ask for hours */

/* In bytes a nanosecond. However often its threads are preempted, a CPU's sequential sample moves
 * this much. */
#define SLOWEST_RATE 0.5

double *bws_sorted_rates(const bws_sample *samples, size_t count)
{
    double *rates = bws_alloc(count, sizeof *rates);
    for (size_t i = 0; i < count; i++)
        rates[i] = bws_sample_rate(&samples[i]);
    bws_sort_reals(rates, count);
    return rates;
}

static int run(bws_sampler *sampler, int64_t instant_ns, bws_timing *timing, bws_outcome *outcome)
{
    *timing = (bws_timing){.cache_references = -1, .cache_misses = -1};
    return sampler->backend->run(sampler->state, sampler->passes, instant_ns, timing, outcome);
}

static void aim_at(bws_sampler *sampler, int64_t target_ns, int64_t took_ns)
{
    double growth = BWS_MIN((double)target_ns / (double)BWS_MAX(took_ns, 1), MAX_GROWTH);
    sampler->passes =
        BWS_MAX(sampler->min_passes, (uint64_t)round((double)sampler->passes * growth));
}

static int warm_up(bws_sampler *sampler, int64_t target_ns, int64_t instant_ns,
                   bws_outcome *outcome)
{
    bws_timing timing;
    sampler->passes = 1;
    if (run(sampler, instant_ns, &timing, outcome))
        return -1;
    if (instant_ns)
        outcome->start_skew_ns = BWS_MAX(timing.last_start_ns - instant_ns, 0);
    while (timing.duration_ns < target_ns / 4) {
        if (sampler->passes > UINT32_MAX)
            return bws_give_up_blameless(outcome,
                                         "the passes took no time, so the clock cannot be trusted");
        aim_at(sampler, target_ns / 2, timing.duration_ns);
        if (run(sampler, 0, &timing, outcome))
            return -1;
    }
    aim_at(sampler, target_ns, timing.duration_ns);
    return 0;
}

static void add_count(int64_t *total, int64_t count)
{
    *total = *total < 0 || count < 0 ? -1 : *total + count;
}

static void add_threads(bws_sampler *sampler, const bws_thread_timing *threads, size_t count)
{
    while (sampler->threads.count < count)
        BWS_PUSH(sampler->threads, (bws_thread_timing){0});
    BWS_EACH (total, sampler->threads) {
        total->bytes += threads->bytes;
        total->duration_ns += threads->duration_ns;
        total->preempted_ns += threads++->preempted_ns;
    }
}

static void record_totals(const bws_timing *total, bws_outcome *outcome)
{
    bws_metrics *metrics = &outcome->metrics;
    metrics->bytes = total->bytes;
    metrics->duration_ns = (double)total->duration_ns;
    metrics->access_count = total->accesses;
    metrics->cache_misses = total->cache_misses;
    if (total->cache_references > 0 && total->cache_misses >= 0 &&
        total->cache_misses <= total->cache_references)
        metrics->cache_hit_rate = 1 - (double)total->cache_misses / (double)total->cache_references;
    outcome->preempted_cores = (double)BWS_MAX(total->preempted_ns, 0) / (double)total->duration_ns;
}

/* The median's standard error is about the range of the middle half over the root of the count. */
static bool samples_agree(const bws_samples *samples)
{
    size_t count = samples->count;
    double *rates = bws_sorted_rates(samples->at, count);
    double error = (rates[count - 1 - count / 4] - rates[count / 4]) / sqrt((double)count);
    bool agree = error <= AGREED_ERROR * bws_sorted_median(rates, count);
    free(rates);
    return agree;
}

/* A retest may cost a node its place, so it takes the whole time. */
static bool has_enough(const bws_task *task, const bws_samples *samples, int64_t sampled_ns)
{
    if (samples->count < (size_t)task->min_samples || sampled_ns < bws_shortest_ns(task))
        return false;
    return sampled_ns >= task->duration_ns || (!task->is_retest && samples_agree(samples));
}

/* `latencies` gets the chase's of each sample, where it is +loaded. */
static int take_samples(bws_sampler *sampler, const bws_task *task, int64_t instant_ns,
                        bws_samples *samples, bws_reals *latencies, bws_outcome *outcome)
{
    int64_t target_ns = BWS_MAX(bws_shortest_ns(task) / task->min_samples, MIN_SAMPLE_NS);
    sampler->threads.count = 0;
    sampler->min_passes = 1;
    if (task->threads > 0 && task->access.pattern == BWS_PATTERN_SEQUENTIAL)
        sampler->min_passes +=
            (uint64_t)(SLOWEST_RATE * (double)target_ns / (double)task->working_set_bytes);
    if (bws_tuning_ns(task) && sampler->backend->tune) {
        sampler->backend->tune(sampler->state, instant_ns, bws_tuning_ns(task), outcome);
        instant_ns = 0;
    }
    if (warm_up(sampler, target_ns, instant_ns, outcome))
        return -1;
    sampler->backend->observe(sampler->state, false, outcome);
    bws_timing total = {0}, timing;
    while (!has_enough(task, samples, total.duration_ns)) {
        if (run(sampler, 0, &timing, outcome))
            return -1;
        if (timing.duration_ns <= 0)
            return bws_give_up_blameless(outcome,
                                         "a sample took no time, so the clock cannot be trusted");
        /* After a disturbed warm-up. So short a run would mostly time the clock and the barrier. */
        if (timing.duration_ns < target_ns / 8 && sampler->passes <= UINT32_MAX) {
            aim_at(sampler, target_ns, timing.duration_ns);
            continue;
        }
        BWS_PUSH(*samples, (bws_sample){timing.first_start_ns, timing.duration_ns, timing.bytes});
        total.duration_ns += timing.duration_ns;
        total.bytes += timing.bytes;
        total.preempted_ns += timing.preempted_ns;
        add_count(&total.accesses, timing.accesses);
        add_count(&total.cache_references, timing.cache_references);
        add_count(&total.cache_misses, timing.cache_misses);
        if (timing.threads && task->access.load_share > 0)
            BWS_PUSH(*latencies, (double)timing.threads->duration_ns * BWS_WORD_BYTES /
                                     (double)timing.threads->bytes);
        if (timing.threads)
            add_threads(sampler, timing.threads, (size_t)bws_threads_used(task, outcome));
    }
    sampler->backend->observe(sampler->state, true, outcome);
    record_totals(&total, outcome);
    return 0;
}

int bws_take_samples(bws_sampler *sampler, const bws_task *task, int64_t instant_ns,
                     bws_samples *samples, bws_outcome *outcome)
{
    bws_reals latencies = {0};
    int rc = take_samples(sampler, task, instant_ns, samples, &latencies, outcome);
    if (latencies.count)
        outcome->metrics.latency_ns = bws_median(latencies.at, latencies.count);
    free(latencies.at);
    return rc;
}

int bws_keep_contending(bws_sampler *sampler, bws_heartbeat *heartbeat, bws_outcome *outcome)
{
    bws_timing timing;
    sampler->passes = BWS_MAX(sampler->passes / 8, 1);
    while (!atomic_load(&heartbeat->stop))
        if (run(sampler, 0, &timing, outcome))
            return -1;
    return 0;
}
