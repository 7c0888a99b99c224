/* From an access to the kernel or the copies that make its passes. */
#include "cuda/device.h"
#include "plan/gpu_rules.h"
#include "util/units.h"

_Static_assert(BWS_CUDA_WIDE_BYTES == BWS_GPU_WIDEST_BYTES, "the plan must know the widest access");

/* The most in one launch or copy: long enough to hide the gap to the next, and short enough for a
 * sick GPU to finish between two heartbeats. */
#define MAX_TILES (UINT64_C(1) << 19)
#define MAX_HOPS (UINT64_C(1) << 18)
#define MAX_COPY_BYTES (512 * BWS_MIB)

/* A chase carries on round its cycle from pass to pass, since a lap could take seconds. */
#define CHASE_PASS_HOPS UINT64_C(1024)
#define READ_TILES_PER_BLOCK 4 /* to share out the cost of reporting the sum */
#define SOAK_FACTOR 0.618034F  /* under 1, and with a full mantissa */
#define PASS_SEPARATION 4      /* a pass is this many times what is under way at once */

static const void *kernel_for(const bws_access *access, unsigned unit, bool is_bulk)
{
    char name[32];
    const char *kind = bws_access_kind_name(access->kind);
    if (access->pattern == BWS_PATTERN_CHASE)
        return bws_cuda_kernel("chase");
    if (access->soak)
        return bws_cuda_kernel("soak");
    if (is_bulk && (access->sync || access->streaming || unit != BWS_CUDA_WIDE_BYTES ||
                    access->memory != BWS_AT_LOCAL))
        return NULL;
    if (is_bulk)
        BWS_FORMAT(name, "bulk_%s", kind);
    else if (access->sync)
        BWS_FORMAT(name, "%s_%s", access->kind == BWS_COPY ? kind : "any",
                   access->sync == BWS_SYNC_PROXY_SHARED ? "proxy"
                                                         : bws_sync_scope_name(access->sync));
    else if (access->streaming)
        BWS_FORMAT(name, "%s_streaming", kind);
    else
        BWS_FORMAT(name, "%s_%u", kind, unit);
    return bws_cuda_kernel(name);
}

static void lay_out_pass(bws_cuda_device *d, unsigned unit)
{
    const bws_access *access = &d->task.access;
    uint64_t lines = (uint64_t)d->task.working_set_bytes / bws_access_kind_buffers(access->kind) /
                     BWS_CUDA_LINE_BYTES;
    d->buffer_bytes = lines * BWS_CUDA_LINE_BYTES;
    bws_cuda_job *job = &d->job;
    *job = (bws_cuda_job){.report = d->report,
                          .kind = bws_is_gpu_transfer(access) ? BWS_COPY : access->kind,
                          .pattern = access->pattern,
                          .unit_bytes = unit,
                          .lines = lines,
                          .line_bits = bws_bits_within(lines),
                          .stride_bytes = access->stride_bytes ? access->stride_bytes : unit,
                          .soak_factors = {SOAK_FACTOR, SOAK_FACTOR}};
    job->elements = job->pattern == BWS_PATTERN_CHASE    ? BWS_MIN(lines, CHASE_PASS_HOPS)
                    : job->pattern == BWS_PATTERN_RANDOM ? UINT64_C(1) << job->line_bits
                                                         : d->buffer_bytes / job->stride_bytes;
}

/* Two passes that are under way at once would serve each other from L2. So where the working set is
 * not meant to be in L2, blocks get less to do, and if need be each pass gets a launch. */
void bws_cuda_adopt(bws_cuda_device *d, bws_cuda_shape shape)
{
    bws_cuda_job *job = &d->job;
    const bws_access *access = &d->task.access;
    if (access->sync || shape.is_bulk)
        shape.threads = BWS_MIN(shape.threads, BWS_CUDA_THREADS);
    uint64_t tile_elements = (uint64_t)shape.threads * BWS_CUDA_DEPTH;
    job->tiles = (job->elements + tile_elements - 1) / tile_elements;

    uint64_t resident_blocks = BWS_MAX((unsigned)d->resident_threads / shape.threads, 1);
    uint64_t max_per_block = job->tiles / (PASS_SEPARATION * resident_blocks);
    if (access->memory != BWS_AT_LOCAL || d->task.level != BWS_LEVEL_L2)
        shape.tiles_per_block = (unsigned)BWS_MAX(BWS_MIN(shape.tiles_per_block, max_per_block), 1);
    job->tiles_per_block = shape.tiles_per_block;
    d->shape = shape;
    d->kernel =
        bws_is_gpu_transfer(access) ? NULL : kernel_for(access, job->unit_bytes, shape.is_bulk);
    d->launch_each_pass = !max_per_block && !bws_level_is_cached(d->task.level);
}

void bws_cuda_describe_task(const bws_cuda_device *d, bws_outcome *outcome)
{
    const bws_access *access = &d->task.access;
    bws_metrics *metrics = &outcome->metrics;
    BWS_FORMAT(outcome->kernel_id, "cuda-%s-r%d", d->kernel ? "sm" : "copy-engine",
               BWS_CUDA_REVISION);
    if (access->loop == BWS_LOOP_TUNED)
        BWS_FORMAT(outcome->kernel_id, "cuda-%s-%ux%u-r%d", d->shape.is_bulk ? "bulk" : "sm",
                   d->shape.threads, d->shape.tiles_per_block, BWS_CUDA_REVISION);
    if (access->soak)
        BWS_FORMAT(outcome->kernel_id, "cuda-soak-r%d", BWS_CUDA_SOAK_REVISION);
    metrics->source = metrics->destination =
        access->memory == BWS_AT_HOST ? BWS_MEMORY_PINNED_HOST : BWS_MEMORY_DEVICE;
    if (access->kind == BWS_READ)
        metrics->destination = BWS_MEMORY_DEVICE;
    if (access->kind == BWS_WRITE)
        metrics->source = BWS_MEMORY_DEVICE;
    metrics->alignment_bytes = (int32_t)d->job.unit_bytes;
    metrics->coalesced = access->pattern == BWS_PATTERN_SEQUENTIAL;
}

int bws_cuda_choose(bws_cuda_device *d, bws_outcome *outcome)
{
    const bws_access *access = &d->task.access;
    unsigned unit = bws_gpu_unit_bytes(access);
    const char *reason = bws_gpu_refusal(access);
    if (reason)
        return bws_give_up(outcome, BWS_SKIPPED, "%s", reason);
    lay_out_pass(d, unit);
    if (!d->job.lines || !d->job.elements)
        return bws_give_up(outcome, BWS_SKIPPED, "the working set is too small for one access");
    bws_cuda_adopt(
        d, (bws_cuda_shape){BWS_CUDA_THREADS, d->job.kind == BWS_READ ? READ_TILES_PER_BLOCK : 1});
    bws_cuda_describe_task(d, outcome);
    if (!d->kernel)
        return 0;

    /* This also loads the kernel, which the first launch would do late. */
    struct cudaFuncAttributes built;
    if (bws_cuda_try(cudaFuncGetAttributes(&built, d->kernel), "load the kernel", outcome))
        return -1;
    if (access->sync == BWS_SYNC_PROXY_SHARED && built.ptxVersion < BWS_CUDA_BULK_SM)
        return bws_give_up(outcome, BWS_SKIPPED,
                           "bulk asynchronous copies need sm_90, and this GPU runs sm_%d code",
                           built.ptxVersion);
    return 0;
}

uint64_t bws_cuda_pass_bytes(const bws_cuda_device *d)
{
    return d->job.elements * d->job.unit_bytes * bws_access_kind_buffers(d->task.access.kind);
}

static void queue_transfer(bws_cuda_device *d)
{
    for (size_t done = 0; !d->error && done < d->buffer_bytes; done += MAX_COPY_BYTES) {
        size_t bytes = BWS_MIN(d->buffer_bytes - done, MAX_COPY_BYTES);
        char *to = d->job.buffers[BWS_CUDA_TO], *from = d->job.buffers[BWS_CUDA_FROM];
        /* Copies know pinned memory by the host's address for it, which may not be the GPU's. */
        char *pinned = d->host.start ? d->host.start + d->task.access.offset_bytes : NULL;
        if (pinned && d->task.access.kind == BWS_READ)
            from = pinned;
        else if (pinned)
            to = pinned;
        d->error = cudaMemcpyAsync(to + done, from + done, bytes, cudaMemcpyDefault, d->stream);
        bws_cuda_pace(d, (double)bytes / MAX_COPY_BYTES);
    }
}

static void queue_hops(bws_cuda_device *d, uint64_t hops)
{
    for (bws_cuda_job job = d->job; !d->error && hops; hops -= job.count) {
        job.count = BWS_MIN(hops, MAX_HOPS);
        bws_cuda_launch(d, d->kernel, &job, 1, 1);
        bws_cuda_pace(d, (double)job.count / MAX_HOPS);
    }
}

void bws_cuda_queue_tiles(bws_cuda_device *d, uint64_t tiles)
{
    bws_cuda_job job = d->job;
    /* A link can be a hundred times slower than memory. */
    uint64_t most = d->task.access.memory == BWS_AT_LOCAL ? MAX_TILES : MAX_TILES / 32;
    for (uint64_t done = 0; !d->error && done < tiles; done += job.count) {
        job.first = done % job.tiles;
        job.count = BWS_MIN(tiles - done, d->launch_each_pass ? job.tiles - job.first : most);
        bws_cuda_launch(d, d->kernel, &job,
                        (job.count + job.tiles_per_block - 1) / job.tiles_per_block,
                        d->shape.threads);
        bws_cuda_pace(d, (double)job.count / (double)most);
    }
}

/* So that an error in any pass is still there at the end. */
static void queue_to_and_fro(bws_cuda_device *d, uint64_t passes)
{
    char **buffers = d->job.buffers;
    for (; !d->error && passes; passes--) {
        bws_cuda_queue_tiles(d, d->job.tiles);
        char *written = buffers[BWS_CUDA_TO];
        buffers[BWS_CUDA_TO] = buffers[BWS_CUDA_FROM];
        buffers[BWS_CUDA_FROM] = written;
    }
}

void bws_cuda_queue_passes(bws_cuda_device *d, uint64_t passes)
{
    d->job.round++;
    d->passes_done += passes;
    if (d->job.pattern == BWS_PATTERN_CHASE)
        queue_hops(d, passes * d->job.elements);
    else if (d->task.access.soak)
        queue_to_and_fro(d, passes);
    else if (d->kernel)
        bws_cuda_queue_tiles(d, passes * d->job.tiles);
    else
        for (uint64_t pass = 0; !d->error && pass < passes; pass++)
            queue_transfer(d);
}
