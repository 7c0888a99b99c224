#include "cpu/device.h"

#include "cpu/variants.h"
#include "probe/expected.h"

/* A load waits for an earlier store whose address agrees in the low 12 bits. The far kernels'
 * stores wait long, so their buffers are staggered, with the destination behind its sources. */
static const size_t stagger_bytes[BWS_ROLES] = {[BWS_TO] = 0, [BWS_FROM] = 1024, [BWS_ALSO] = 2048};
/* Prefetches run past the end of a thread's slice, and would take the next one's lines from it. */
#define GAP_BYTES BWS_ALIAS_BYTES
/* Buffers that lie a large power of two apart cost the plain loop 10% on Zen 3. The far loop loses
 * about 1%, and keeps the layout that baselines were taken with. */
#define SKEW_BYTES ((size_t)17 * BWS_ALIAS_BYTES)
/* For each thread: the gap, and each buffer's rounding, stagger, +offset and skew. */
#define PADDING_BYTES (GAP_BYTES + (size_t)BWS_ROLES * (3 * BWS_ALIAS_BYTES + SKEW_BYTES))

/* The local arena is mapped once, for the largest task. A remote one takes its place for a while.
 * A retest maps it anew, in case the pages were what made the first attempt slow. */
int bws_provide_arena(bws_cpu_device *d, const bws_task *task, bws_outcome *outcome)
{
    bool remote = task->access.memory == BWS_AT_NUMA;
    int domain = remote ? (int)task->access.memory_index : d->target->numa_index;
    size_t padding = PADDING_BYTES * (size_t)d->target->cpu_count;
    if (!task->is_retest && d->arena.start && d->arena_domain == domain &&
        d->arena.bytes >= (size_t)task->working_set_bytes + padding)
        return 0;
    bws_arena_unmap(&d->arena);
    d->arena_domain = domain;
    int64_t bytes = remote ? task->working_set_bytes
                           : BWS_MAX(task->working_set_bytes, d->target->largest_working_set_bytes);
    return bws_arena_map(&d->arena, (size_t)bytes + padding, domain, d->target->only_domain,
                         outcome);
}

void bws_lay_out(bws_cpu_device *d, bws_kernel kernel)
{
    const bws_task *task = &d->task;
    bool far = bws_is_far(task);
    bws_access_kind kind = task->access.kind;
    const bool has_role[BWS_ROLES] = {bws_kind_stores(kind), bws_kind_loads(kind),
                                      bws_kind_loads_two(kind)};
    size_t line_bytes = (size_t)task->line_bytes;
    size_t lines = (size_t)task->working_set_bytes / bws_access_kind_buffers(kind) / line_bytes;
    size_t threads = (size_t)d->threads, used = 0;
    /* With +loaded, thread 0 has the chase's lines, and the others share the rest. */
    size_t chase_lines = (size_t)task->chase_bytes / line_bytes, first = chase_lines > 0;
    size_t sharers = threads - first;
    lines -= chase_lines;
    bool skews = task->level == BWS_LEVEL_MEMORY && task->access.loop != BWS_LOOP_DEFAULT;
    for (size_t i = 0; i < threads; i++) {
        bws_slice *slice = &d->thread_states[i].slice;
        size_t own_lines =
            i < first ? chase_lines : lines / sharers + (i - first < lines % sharers);
        *slice = (bws_slice){.access = task->access,
                             .kernel = kernel,
                             .heartbeat = d->heartbeat,
                             .line_bytes = line_bytes,
                             .bytes = own_lines * line_bytes};
        if (first && i)
            slice->access.pattern = BWS_PATTERN_SEQUENTIAL;
        for (int role = 0; role < BWS_ROLES; role++) {
            if (!has_role[role])
                continue;
            size_t lead = (far ? stagger_bytes[role] : 0) + task->access.offset_bytes;
            slice->buffers[role] = d->arena.start + used + lead;
            used += (lead + slice->bytes + BWS_ALIAS_BYTES - 1) / BWS_ALIAS_BYTES * BWS_ALIAS_BYTES;
            used += skews ? SKEW_BYTES : 0;
        }
        used += GAP_BYTES;
    }
    d->used_bytes = used;
}

static void fill(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_slice_fill(&d->thread_states[thread].slice, bws_derive_seed(d->seed, (uint64_t)thread));
}

void bws_fill_buffers(bws_cpu_device *d)
{
    bws_thread_pool_run(d->pool, d->threads, fill, d);
}

static void refill(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_slice_refill(&d->thread_states[thread].slice, bws_derive_seed(d->seed, (uint64_t)thread));
}

void bws_refill_destinations(bws_cpu_device *d)
{
    bws_thread_pool_run(d->pool, d->threads, refill, d);
}

/* A streaming store drops its line from every cache, so the source is copied onto itself. */
static void evict(void *context, int thread)
{
    bws_cpu_device *d = context;
    bws_slice copy = d->thread_states[thread].slice;
    size_t misaligned = copy.access.offset_bytes % copy.line_bytes;
    copy.buffers[BWS_TO] = copy.buffers[BWS_FROM] -= misaligned;
    copy.kernel = d->kernels->kernels[BWS_COPY][true][false];
    if (copy.kernel)
        bws_slice_run(&copy, 1);
}

void bws_evict_source(bws_cpu_device *d)
{
    bws_thread_pool_run(d->pool, d->threads, evict, d);
}
