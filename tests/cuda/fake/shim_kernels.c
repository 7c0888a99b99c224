/* The product's kernels, compiled for the CPU: this stands in for cuda/primitives.cuh. */
#include <stdlib.h>

#include "shim.h"

#define KERNEL static void
#define DEVICE static inline
#define UNROLLED
#define ROLLED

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
uint64_t shim_products_until_slip;
static unsigned threads_fenced;

static struct {
    element *to; /* NULL once it has arrived */
    const char *from;
    unsigned bytes;
} fetch;
static bool stage_was_fetched; /* so no thread's stores are in it */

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
    if (shim_thread == 0)
        threads_fenced = 0;
    threads_fenced += shim_ignored_fence != SHIM_PROXY_FENCE;
    stage_was_fetched = false;
}

/* The barrier counts the fetches that were started on it. */
DEVICE void set_up_arrival(uint64_t *arrival)
{
    *arrival = 0;
}

DEVICE void start_fetch(element *to, const char *from, unsigned bytes, uint64_t *arrival)
{
    check_alignment(from, sizeof *to);
    if (!bytes || bytes % sizeof *to || fetch.to)
        abort();
    fetch.to = to;
    fetch.from = from;
    fetch.bytes = bytes;
    ++*arrival;
    memset(to, 0, bytes); /* the old contents are gone at once, and the new come only if awaited */
}

/* A GPU would hang on any other fetch than the latest, or go on too early. */
DEVICE void await_fetch(const uint64_t *arrival, unsigned number)
{
    if (*arrival != number + 1)
        abort();
    if (!fetch.to)
        return;
    memcpy(fetch.to, fetch.from, fetch.bytes);
    shim_loaded_bytes += fetch.bytes;
    fetch.to = NULL;
    stage_was_fetched = true;
}

/* Unless every thread has fenced its stores, the copy does not see them. */
DEVICE void copy_in_bulk(char *to, const element *from, unsigned bytes)
{
    check_alignment(to, sizeof *from);
    if (!bytes || bytes % sizeof *from)
        abort();
    if (stage_was_fetched || threads_fenced == shim_block_threads)
        memcpy(to, from, bytes);
    threads_fenced = 0;
    stage_was_fetched = false;
    shim_stored_bytes += bytes;
}

/* The soak makes only normal numbers. */
static inline float half_at(const uint32_t *pairs, int index)
{
    uint32_t half = pairs[index / 2] >> index % 2 * 16;
    uint32_t bits = (half & 0x8000) << 16 | ((half & 0x7fff) + ((127 - 15) << 10)) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each sum gains 15 equal products of the thread's own elements. That is linear, as the real thing
 * is, and needs as many bits as its worst case does. */
DEVICE void multiply_matrices(float sums[8], const uint32_t a[4], const uint32_t b[2])
{
    for (int i = 0; i < 8; i++)
        sums[i] += 15 * half_at(a, i) * half_at(b, i % 4);
    if (shim_products_until_slip && --shim_products_until_slip == 0)
        sums[5] += 0x1p-14F;
}

DEVICE void spin(uint64_t cycles)
{
    (void)cycles;
}

#include "cuda/kernels.cu"
