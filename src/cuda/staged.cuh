/* The +sync kernels. In each, a thread takes over what another has staged, so the result is wrong
 * without the fence. */
#ifndef BWS_CUDA_STAGED_CUH
#define BWS_CUDA_STAGED_CUH

#include "cuda/passes.cuh"

#define WIDE BWS_CUDA_WIDE_BYTES

DEVICE void put_on_stage(element *stage, const element results[BWS_CUDA_DEPTH])
{
    EACH_LOAD (k)
        stage[k * blockDim.x + threadIdx.x] = results[k];
}

DEVICE void meet(bws_sync_scope scope)
{
    if (scope == BWS_SYNC_PLANE)
        __syncwarp();
    else
        __syncthreads();
}

/* Each thread delivers the elements of its mirror image in the warp or the block. */
DEVICE uint64_t swap_in_shared(const bws_cuda_job *job, bws_access_kind kind, bws_sync_scope scope,
                               uint64_t tile, element *stage, const element *results)
{
    unsigned mirror = scope == BWS_SYNC_PLANE ? threadIdx.x ^ 31 : blockDim.x - 1 - threadIdx.x;
    uint64_t sum = 0;
    put_on_stage(stage, results);
    meet(scope);
    EACH_LOAD (k) {
        uint64_t index = element_of(tile, k, mirror);
        if (index < job->elements)
            sum += deliver(job, kind, WIDE, false, index, stage[k * blockDim.x + mirror]);
    }
    meet(scope); /* before the next tile takes the stage */
    return sum;
}

/* The destination is the stage: each thread loads back what its mirror image stored. Returns what
 * it loaded less what it stored, which over the block comes to zero. */
DEVICE uint64_t swap_in_storage(const bws_cuda_job *job, uint64_t tile, const element *results)
{
    char *to = job->buffers[BWS_CUDA_TO];
    uint64_t balance = 0;
    EACH_LOAD (k) {
        uint64_t index = element_of(tile, k, threadIdx.x);
        if (index < job->elements) {
            store(to + index * WIDE, WIDE, results[k]);
            balance -= results[k].low + results[k].high;
        }
    }
    __threadfence_block();
    __syncthreads();
    EACH_LOAD (k) {
        uint64_t index = element_of(tile, k, blockDim.x - 1 - threadIdx.x);
        if (index < job->elements) {
            element theirs = load(to + index * WIDE, WIDE);
            balance += theirs.low + theirs.high;
        }
    }
    return balance;
}

/* Only the last tile can be short. */
DEVICE unsigned elements_in(const bws_cuda_job *job, uint64_t tile)
{
    uint64_t left = job->elements - element_of(tile, 0, 0);
    unsigned most = BWS_CUDA_DEPTH * blockDim.x;
    return left < most ? (unsigned)left : most;
}

/* One thread sends the whole tile on with a bulk asynchronous copy. */
DEVICE void send_in_bulk(const bws_cuda_job *job, uint64_t tile, element *stage,
                         const element *results)
{
    put_on_stage(stage, results);
    fence_async_proxy();
    __syncthreads();
    if (threadIdx.x == 0)
        copy_in_bulk(job->buffers[BWS_CUDA_TO] + element_of(tile, 0, 0) * WIDE, stage,
                     elements_in(job, tile) * WIDE);
    __syncthreads(); /* before the next tile takes the stage */
}

DEVICE void staged_pass(const bws_cuda_job *job, bws_access_kind kind, bws_sync_scope scope)
{
    __shared__ element stage[BWS_CUDA_DEPTH * BWS_CUDA_THREADS];
    uint64_t sum = 0;
    for (tile_run run = tiles_of_block(job); run.left; next_tile(job, &run)) {
        element results[BWS_CUDA_DEPTH];
        work_out(job, kind, WIDE, run.tile, false, results);
        if (scope == BWS_SYNC_STORAGE)
            sum += swap_in_storage(job, run.tile, results);
        else if (scope == BWS_SYNC_PROXY_SHARED)
            send_in_bulk(job, run.tile, stage, results);
        else
            sum += swap_in_shared(job, kind, scope, run.tile, stage, results);
    }
    if (kind == BWS_READ || scope == BWS_SYNC_STORAGE)
        report_sum(job, sum);
}

#endif
