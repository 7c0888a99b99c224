#include "cpu/heats.h"

#include "util/clock.h"
#include "util/units.h"

/* What a thread moves in a heat: enough that starting and stopping do not show. */
#define MIN_THREAD_BYTES (8 * BWS_MIB)
/* A heat moves this many times the caches, so that it pays for most of its own write-backs. */
#define CACHE_FACTOR 4

typedef struct {
    const bws_heats *heats;
    const bws_variant *variant;
    size_t thread_pieces;
} job;

bws_heats bws_heats_for(bws_cpu_device *device)
{
    const bws_task *task = &device->task;
    bool in_memory = task->level == BWS_LEVEL_MEMORY;
    size_t moved = in_memory ? CACHE_FACTOR * (size_t)(task->cache_bytes / device->threads) : 0;
    size_t wanted = BWS_MAX(moved, MIN_THREAD_BYTES) / bws_access_kind_buffers(task->access.kind);
    const bws_slice *shortest = &device->thread_states[device->threads - 1].slice;
    size_t pieces = BWS_MAX(shortest->bytes / wanted, 1);
    size_t piece_bytes = shortest->bytes / pieces / shortest->line_bytes * shortest->line_bytes;
    /* --kernel holds the race to that instruction set. */
    const bws_kernel_set *narrower =
        *device->target->kernel ? NULL : bws_next_kernels(device->kernels);
    return (bws_heats){.device = device,
                       .variants = bws_variants_to_race(device->kernels, narrower, task),
                       .piece_bytes = piece_bytes,
                       .slice_pieces = pieces,
                       .passes = in_memory ? 1 : BWS_MAX(wanted / piece_bytes, 1)};
}

/* Pieces are numbered across the slices, so that with all threads each keeps to its own. */
static bws_slice piece_at(const bws_heats *heats, size_t number)
{
    size_t slices = (size_t)heats->device->threads;
    bws_slice piece = heats->device->thread_states[number % slices].slice;
    piece.bytes = heats->piece_bytes;
    for (int role = 0; role < BWS_ROLES; role++)
        if (piece.buffers[role])
            piece.buffers[role] += number / slices % heats->slice_pieces * piece.bytes;
    return piece;
}

static void run_pieces(void *context, int thread)
{
    const job *heat = context;
    const bws_heats *heats = heat->heats;
    bws_thread_state *own = &heats->device->thread_states[thread];
    if (heats->instant_ns)
        bws_wait_until(heats->instant_ns);
    else
        bws_thread_pool_barrier(heats->device->pool);
    own->start_ns = bws_now_ns();
    for (size_t i = 0; i < heat->thread_pieces; i++) {
        bws_slice piece = piece_at(heats, heats->pieces_done + i * (size_t)heat->variant->threads +
                                              (size_t)thread);
        piece.kernel = heat->variant->kernel;
        bws_slice_run(&piece, heats->passes);
    }
    own->end_ns = bws_now_ns();
}

bws_heat bws_run_heat(void *context, size_t variant)
{
    bws_heats *heats = context;
    const bws_cpu_device *device = heats->device;
    job heat = {heats, &heats->variants.at[variant]};
    size_t threads = (size_t)heat.variant->threads, slices = (size_t)device->threads;
    /* Fewer threads take more pieces each, but never one twice. */
    heat.thread_pieces = slices / threads;
    bws_thread_pool_run(device->pool, (int)threads, run_pieces, &heat);
    heats->pieces_done += slices;

    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (size_t i = 0; i < threads; i++) {
        const bws_thread_state *each = &device->thread_states[i];
        start_ns = BWS_MIN(start_ns, each->start_ns);
        end_ns = BWS_MAX(end_ns, each->end_ns);
        if (heats->instant_ns)
            heats->start_skew_ns =
                BWS_MAX(heats->start_skew_ns, each->start_ns - heats->instant_ns);
    }
    heats->instant_ns = 0;
    bws_slice piece = piece_at(heats, 0);
    uint64_t bytes = bws_slice_pass_bytes(&piece) * heats->passes * heat.thread_pieces * threads;
    return (bws_heat){(double)bytes / (double)BWS_MAX(end_ns - start_ns, 1), end_ns};
}
