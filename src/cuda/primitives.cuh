/* All that the kernels ask of the hardware beyond CUDA's indexes and barriers. The rest of their
 * source is also plain C, so that tests can stand a CPU in this file's place. */
#ifndef BWS_CUDA_PRIMITIVES_CUH
#define BWS_CUDA_PRIMITIVES_CUH

#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")

/* Up to 16 bytes. A narrower element is in the low bits of `low`. */
struct alignas(16) element {
    uint64_t low, high;
};

/* Volatile, so that none is dropped or merged; .cg, so that none is served from an SM's L1. */
DEVICE element load(const char *at, unsigned bytes)
{
    element got = {0, 0};
    if (bytes == 16)
        asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                     : "=l"(got.low), "=l"(got.high)
                     : "l"(at)
                     : "memory");
    else if (bytes == 8)
        asm volatile("ld.global.cg.u64 %0, [%1];" : "=l"(got.low) : "l"(at) : "memory");
    else if (bytes == 4)
        asm volatile("ld.global.cg.u32 %0, [%1];" : "=l"(got.low) : "l"(at) : "memory");
    else if (bytes == 2)
        asm volatile("ld.global.cg.u16 %0, [%1];" : "=l"(got.low) : "l"(at) : "memory");
    else
        asm volatile("ld.global.cg.u8 %0, [%1];" : "=l"(got.low) : "l"(at) : "memory");
    return got;
}

DEVICE void store(char *at, unsigned bytes, element value)
{
    if (bytes == 16)
        asm volatile("st.global.v2.u64 [%0], {%1, %2};" ::"l"(at), "l"(value.low), "l"(value.high)
                     : "memory");
    else if (bytes == 8)
        asm volatile("st.global.u64 [%0], %1;" ::"l"(at), "l"(value.low) : "memory");
    else if (bytes == 4)
        asm volatile("st.global.u32 [%0], %1;" ::"l"(at), "l"(value.low) : "memory");
    else if (bytes == 2)
        asm volatile("st.global.u16 [%0], %1;" ::"l"(at), "l"(value.low) : "memory");
    else
        asm volatile("st.global.u8 [%0], %1;" ::"l"(at), "l"(value.low) : "memory");
}

DEVICE void store_streaming(char *at, element value)
{
    asm volatile("st.global.cs.v2.u64 [%0], {%1, %2};" ::"l"(at), "l"(value.low), "l"(value.high)
                 : "memory");
}

/* Returns the value from before. */
DEVICE uint64_t add_atomically(uint64_t *total, uint64_t value)
{
    return atomicAdd((unsigned long long *)total, (unsigned long long)value);
}

/* Every thread of the warp must call it, with the same `total`. */
DEVICE void add_from_warp(uint64_t *total, uint64_t value)
{
    UNROLLED
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(0xffffffff, (unsigned long long)value, distance);
    if (threadIdx.x % 32 == 0)
        add_atomically(total, value);
}

/* Shows this thread's stores to shared memory to the unit that does bulk copies. */
DEVICE void fence_async_proxy(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/* From shared to global memory. Returns once the source has been read. */
DEVICE void copy_in_bulk(char *to, const element *from, unsigned bytes)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to),
                 "r"((unsigned)__cvta_generic_to_shared(from)), "r"(bytes)
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#else
    __trap();
#endif
}

DEVICE void spin(uint64_t cycles)
{
    for (long long start = clock64(); (uint64_t)(clock64() - start) < cycles;)
        continue;
}

#endif
