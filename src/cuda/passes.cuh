/* The timed kernels. Constant arguments give each one straight code of its own.
 *
 * A launch has a block for every few tiles of all its passes. The GPU starts blocks in order, so a
 * tile comes round again only after the whole working set has gone by. Blocks that each looped over
 * a share of their own would drift apart, and the last ones would find their share in L2. */
#ifndef BWS_CUDA_PASSES_CUH
#define BWS_CUDA_PASSES_CUH

#include "cuda/job.h"

#define EACH_LOAD(k) UNROLLED for (unsigned k = 0; k < BWS_CUDA_DEPTH; k++)

typedef struct {
    uint64_t tile;
    unsigned left;
} tile_run;

DEVICE tile_run tiles_of_block(const bws_cuda_job *job)
{
    uint64_t before = (uint64_t)blockIdx.x * job->tiles_per_block, after = job->count - before;
    tile_run run = {(job->first + before) % job->tiles,
                    after < job->tiles_per_block ? (unsigned)after : job->tiles_per_block};
    return run;
}

DEVICE void next_tile(const bws_cuda_job *job, tile_run *run)
{
    run->tile = run->tile + 1 == job->tiles ? 0 : run->tile + 1;
    run->left--;
}

/* Neighbouring threads take neighbouring elements. */
DEVICE uint64_t element_of(uint64_t tile, unsigned k, unsigned thread)
{
    return (tile * BWS_CUDA_DEPTH + k) * blockDim.x + thread;
}

/* Only whole words follow a pattern. */
DEVICE uint64_t byte_of(const bws_cuda_job *job, uint64_t index, unsigned unit)
{
    if (unit != BWS_WORD_BYTES)
        return index * unit;
    if (job->pattern == BWS_PATTERN_RANDOM)
        return bws_random_line(index, job->lines, job->line_bits) * BWS_CUDA_LINE_BYTES;
    return index * job->stride_bytes;
}

DEVICE unsigned bit_in_word(uint64_t byte, unsigned unit)
{
    return unit < BWS_WORD_BYTES ? (unsigned)(byte % BWS_WORD_BYTES) * 8 : 0;
}

/* Gives what this thread's elements of the tile become; for `read`, what they are. */
DEVICE void work_out(const bws_cuda_job *job, bws_access_kind kind, unsigned unit, uint64_t tile,
                     bool whole, element results[BWS_CUDA_DEPTH])
{
    const element nothing = {0, 0};
    element seconds[BWS_CUDA_DEPTH];
    EACH_LOAD (k) {
        uint64_t index = element_of(tile, k, threadIdx.x), byte = byte_of(job, index, unit);
        bool inside = whole || index < job->elements;
        results[k] = seconds[k] = nothing;
        if (inside && bws_kind_loads(kind))
            results[k] = load(job->buffers[BWS_CUDA_FROM] + byte, unit);
        if (inside && bws_kind_loads_two(kind))
            seconds[k] = load(job->buffers[BWS_CUDA_ALSO] + byte, unit);
    }
    EACH_LOAD (k) {
        if (kind == BWS_WRITE) {
            uint64_t byte = byte_of(job, element_of(tile, k, threadIdx.x), unit);
            uint64_t word = bws_written_word(job->write_seed, job->round, byte / BWS_WORD_BYTES);
            results[k].low = word >> bit_in_word(byte, unit);
            results[k].high = word + BWS_GOLDEN;
        } else {
            results[k].low = bws_result_word(kind, results[k].low, seconds[k].low);
            results[k].high = bws_result_word(kind, results[k].high, seconds[k].high);
        }
    }
}

/* Stores an element, or for `read` returns its part in the sum of the buffer's words. */
DEVICE uint64_t deliver(const bws_cuda_job *job, bws_access_kind kind, unsigned unit,
                        bool streaming, uint64_t index, element result)
{
    uint64_t byte = byte_of(job, index, unit);
    if (kind == BWS_READ)
        return (result.low << bit_in_word(byte, unit)) + result.high;
    if (streaming)
        store_streaming(job->buffers[BWS_CUDA_TO] + byte, result);
    else
        store(job->buffers[BWS_CUDA_TO] + byte, unit, result);
    return 0;
}

DEVICE uint64_t pass_over_tile(const bws_cuda_job *job, bws_access_kind kind, unsigned unit,
                               bool streaming, uint64_t tile, bool whole)
{
    element results[BWS_CUDA_DEPTH];
    work_out(job, kind, unit, tile, whole, results);
    uint64_t sum = 0;
    EACH_LOAD (k) {
        uint64_t index = element_of(tile, k, threadIdx.x);
        if (whole || index < job->elements)
            sum += deliver(job, kind, unit, streaming, index, results[k]);
    }
    return sum;
}

DEVICE void report_sum(const bws_cuda_job *job, uint64_t sum)
{
    add_from_warp(&job->report->sums[blockIdx.x % BWS_CUDA_SUMS].value, sum);
}

DEVICE void pass(const bws_cuda_job *job, bws_access_kind kind, unsigned unit, bool streaming)
{
    uint64_t sum = 0;
    for (tile_run run = tiles_of_block(job); run.left; next_tile(job, &run))
        /* Only the last tile can be short, so the kernels that must be fastest check no other. */
        if (unit == BWS_CUDA_WIDE_BYTES && run.tile + 1 < job->tiles)
            sum += pass_over_tile(job, kind, unit, streaming, run.tile, true);
        else
            sum += pass_over_tile(job, kind, unit, streaming, run.tile, false);
    if (kind == BWS_READ)
        report_sum(job, sum);
}

/* One thread. A damaged link ends it early, for validation to find. */
DEVICE void follow_cycle(const bws_cuda_job *job)
{
    uint64_t words = job->lines * (BWS_CUDA_LINE_BYTES / BWS_WORD_BYTES);
    uint64_t word = job->report->chase_word;
    for (uint64_t hop = 0; hop < job->count && word < words; hop++)
        word = load(job->buffers[BWS_CUDA_FROM] + word * BWS_WORD_BYTES, BWS_WORD_BYTES).low;
    job->report->chase_word = word;
}

#endif
