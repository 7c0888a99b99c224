/* Runs the real kernel source on the CPU.
 *
 * Blocks run in turn. So do a block's threads: each goes on until it ends or meets a barrier, and a
 * warp goes as far as it can before the next starts. So a missing barrier always shows. */
#ifndef BWS_TESTS_FAKE_SHIM_H
#define BWS_TESTS_FAKE_SHIM_H

#include "cuda/job.h"

#define SHIM_MAX_THREADS 1024

void shim_launch(const void *kernel, unsigned blocks, unsigned threads, const bws_cuda_job *job);

/* Of global memory, since the process began. */
extern uint64_t shim_loaded_bytes, shim_stored_bytes;

/* Lets tests show that a result depends on its fence. */
typedef enum { SHIM_WARP_BARRIER = 1, SHIM_BLOCK_BARRIER, SHIM_PROXY_FENCE } shim_fence;
extern shim_fence shim_ignored_fence;

/* Unless 0, that many calls later a tensor core is off by the smallest step. */
extern uint64_t shim_products_until_slip;

/* For the kernels. */
extern unsigned shim_block, shim_thread, shim_block_threads;
void shim_barrier(shim_fence barrier);

#endif
