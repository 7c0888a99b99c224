/* The product's kernels, compiled for the CPU: this stands in for cuda/primitives.cuh. */
#include <stdlib.h>

#include "shim.h"

#define KERNEL static void
#define DEVICE static inline
#define UNROLLED

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __shared__ static
#define __syncwarp() shim_barrier(SHIM_WARP_BARRIER)
#define __syncthreads() shim_barrier(SHIM_BLOCK_BARRIER)
#define __threadfence_block() (void)0
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    unsigned x;
} coordinate;

#define threadIdx ((coordinate){shim_thread})
#define blockIdx ((coordinate){shim_block})
#define blockDim ((coordinate){shim_block_threads})

typedef struct {
    uint64_t low, high;
} element;

uint64_t shim_loaded_bytes, shim_stored_bytes;
static unsigned threads_fenced;

/* A GPU faults on a misaligned access. */
static void check_alignment(const char *at, unsigned bytes)
{
    if ((uintptr_t)at & (bytes - 1))
        abort();
}

DEVICE element load(const char *at, unsigned bytes)
{
    element got = {0, 0};
    check_alignment(at, bytes);
    memcpy(&got, at, bytes); // NOLINT(clang-analyzer-core.NonNullParamChecker)
    shim_loaded_bytes += bytes;
    return got;
}

DEVICE void store(char *at, unsigned bytes, element value)
{
    check_alignment(at, bytes);
    memcpy(at, &value, bytes);
    shim_stored_bytes += bytes;
}

DEVICE void store_streaming(char *at, element value)
{
    store(at, sizeof value, value);
}

DEVICE uint64_t add_atomically(uint64_t *total, uint64_t value)
{
    *total += value;
    return *total - value;
}

DEVICE void add_from_warp(uint64_t *total, uint64_t value)
{
    *total += value;
}

DEVICE void fence_async_proxy(void)
{
    threads_fenced += shim_ignored_fence != SHIM_PROXY_FENCE;
}

/* Unless every thread has fenced its stores, the copy does not see them. */
DEVICE void copy_in_bulk(char *to, const element *from, unsigned bytes)
{
    check_alignment(to, sizeof *from);
    if (!bytes || bytes % sizeof *from)
        abort();
    if (threads_fenced == shim_block_threads)
        memcpy(to, from, bytes);
    threads_fenced = 0;
    shim_stored_bytes += bytes;
}

DEVICE void spin(uint64_t cycles)
{
    (void)cycles;
}

#include "cuda/kernels.cu"
