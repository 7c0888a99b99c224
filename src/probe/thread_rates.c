/* Each thread's own rate in a cache probe, against the threads on like cores. */
#include "probe/measurement.h"

#include <math.h>
#include <string.h>

#include "model/query.h"

#define PRIVATE_LEVELS 2
#define KEPT_BELOW 0.9
#define MAX_KEPT 16

/* Threads that agree in all of this ought to agree in speed. It has no padding. */
typedef struct {
    int64_t kind, threads_in_core;
    int64_t cache_bytes[PRIVATE_LEVELS], threads_in_cache[PRIVATE_LEVELS];
} core_class;

typedef struct {
    core_class like;
    const bws_cpu *cpu;
    bws_thread_row row;
} thread;

static const bws_cpu *find_cpu(const bws_topology *topology, int os_index)
{
    const bws_cpu *cpu = topology->cpus.at;
    while (cpu->os_index != os_index)
        cpu++;
    return cpu;
}

static core_class class_of(const bws_cpu *cpu, const thread *threads, size_t count)
{
    core_class like = {.kind = cpu->kind};
    memcpy(like.cache_bytes, cpu->cache_bytes, sizeof like.cache_bytes);
    for (const thread *other = threads; other < threads + count; other++) {
        like.threads_in_core += other->cpu->core == cpu->core;
        for (int level = 0; level < PRIVATE_LEVELS; level++)
            like.threads_in_cache[level] += other->cpu->cache[level] == cpu->cache[level];
    }
    return like;
}

static int compare_classes(const thread *x, const thread *y)
{
    return memcmp(&x->like, &y->like, sizeof x->like);
}

static int compare_threads(const void *a, const void *b)
{
    const thread *x = a, *y = b;
    int order = compare_classes(x, y);
    return order ? order : BWS_COMPARE(x->row.bandwidth_bytes_per_s, y->row.bandwidth_bytes_per_s);
}

static double median_of_others(const thread *sorted, size_t count, size_t own)
{
    size_t low = (count - 2) / 2, high = (count - 1) / 2;
    return (sorted[low + (low >= own)].row.bandwidth_bytes_per_s +
            sorted[high + (high >= own)].row.bandwidth_bytes_per_s) /
           2;
}

static void compare_like_cores(thread *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        threads[i].like = class_of(threads[i].cpu, threads, count);
    bws_sort(threads, count, sizeof *threads, compare_threads);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !compare_classes(&threads[first], &threads[end]);)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++)
            threads[i].row.relative_speed =
                threads[i].row.bandwidth_bytes_per_s /
                median_of_others(threads + first, end - first, i - first);
    }
}

static int compare_relative_speeds(const void *a, const void *b)
{
    const bws_thread_row *x = a, *y = b;
    return BWS_COMPARE(fmin(x->relative_speed, INFINITY), fmin(y->relative_speed, INFINITY));
}

bws_thread_rows bws_thread_rows_of(const bws_topology *topology, const bws_planned_device *device,
                                   const bws_task *task, const bws_thread_timing *timings,
                                   size_t count, bws_measurement *measurement)
{
    bws_thread_rows rows = {0};
    if (!count || count > device->cpus.count || !bws_is_plain(task->access) ||
        (task->size.kind != BWS_SIZE_L1 && task->size.kind != BWS_SIZE_L2))
        return rows;
    thread *threads = bws_alloc(count, sizeof *threads);
    for (size_t i = 0; i < count; i++) {
        double duration_ns = (double)BWS_MAX(timings[i].duration_ns, 1);
        threads[i].cpu = find_cpu(topology, device->cpus.at[i]);
        threads[i].row = (bws_thread_row){
            .host = measurement->host,
            .device = measurement->device,
            .access = measurement->access,
            .working_set_bytes = measurement->working_set_bytes,
            .bandwidth_bytes_per_s = 1e9 * (double)timings[i].bytes / duration_ns,
            .relative_speed = NAN,
            .preempted_share = fmin(fmax((double)timings[i].preempted_ns / duration_ns, 0), 1),
            .run = measurement->run,
            .attempt = measurement->attempt,
            .cpu = device->cpus.at[i]};
    }
    compare_like_cores(threads, count);
    for (size_t i = 0; i < count; i++)
        BWS_PUSH(rows, threads[i].row);
    free(threads);
    bws_sort(rows.at, rows.count, sizeof *rows.at, compare_relative_speeds);
    if (!isnan(rows.at->relative_speed))
        measurement->evidence.slowest_thread_percent =
            (int8_t)lround(100 * rows.at->relative_speed);
    return rows;
}

void bws_keep_slow_threads(bws_thread_rows *rows)
{
    size_t kept = 0;
    while (kept < BWS_MIN(rows->count, MAX_KEPT) && rows->at[kept].relative_speed < KEPT_BELOW)
        kept++;
    rows->count = kept;
}
