/* Variants of `read` and `copy` for +tuned, from sm_90 on. One thread fetches each tile into shared
 * memory with a bulk asynchronous copy, so the bytes in flight take no registers. */
#ifndef BWS_CUDA_BULK_CUH
#define BWS_CUDA_BULK_CUH

#include "cuda/staged.cuh"

DEVICE void fetch_tile(const bws_cuda_job *job, uint64_t tile, element *stage, uint64_t *arrival)
{
    start_fetch(stage, job->buffers[BWS_CUDA_FROM] + element_of(tile, 0, 0) * WIDE,
                elements_in(job, tile) * WIDE, arrival);
}

DEVICE void bulk_read(const bws_cuda_job *job)
{
    __shared__ element stage[BWS_CUDA_DEPTH * BWS_CUDA_THREADS];
    __shared__ uint64_t arrival;
    if (threadIdx.x == 0)
        set_up_arrival(&arrival);
    uint64_t sum = 0;
    unsigned fetches = 0;
    for (tile_run run = tiles_of_block(job); run.left; next_tile(job, &run)) {
        fence_async_proxy();
        __syncthreads(); /* the barrier is set up, and nobody still reads the stage */
        if (threadIdx.x == 0)
            fetch_tile(job, run.tile, stage, &arrival);
        await_fetch(&arrival, fetches++);
        EACH_LOAD (k) {
            unsigned index = k * blockDim.x + threadIdx.x;
            if (index < elements_in(job, run.tile))
                sum += stage[index].low + stage[index].high;
        }
    }
    report_sum(job, sum);
}

/* The block's other threads only set the size of its tile. */
DEVICE void bulk_copy(const bws_cuda_job *job)
{
    __shared__ element stage[BWS_CUDA_DEPTH * BWS_CUDA_THREADS];
    __shared__ uint64_t arrival;
    if (threadIdx.x != 0)
        return;
    set_up_arrival(&arrival);
    fence_async_proxy();
    unsigned fetches = 0;
    for (tile_run run = tiles_of_block(job); run.left; next_tile(job, &run)) {
        fetch_tile(job, run.tile, stage, &arrival);
        await_fetch(&arrival, fetches++);
        copy_in_bulk(job->buffers[BWS_CUDA_TO] + element_of(run.tile, 0, 0) * WIDE, stage,
                     elements_in(job, run.tile) * WIDE);
    }
}

#endif
