/* All that the kernels ask of the hardware beyond CUDA's indexes and barriers. The rest of their
 * source is also plain C, so that tests can stand a CPU in this file's place. */
#ifndef BWS_CUDA_PRIMITIVES_CUH
#define BWS_CUDA_PRIMITIVES_CUH

#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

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

#define in_shared(pointer) ((unsigned)__cvta_generic_to_shared(pointer))

/* Shows this thread's stores to shared memory to the unit that does bulk copies. */
DEVICE void fence_async_proxy(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/* An mbarrier in shared memory, on which one fetch at a time completes. */
DEVICE void set_up_arrival(uint64_t *arrival)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(in_shared(arrival)) : "memory");
#endif
}

/* A bulk copy from global to shared memory. */
DEVICE void start_fetch(element *to, const char *from, unsigned bytes, uint64_t *arrival)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(in_shared(arrival)),
                 "r"(bytes)
                 : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(in_shared(to)),
                 "l"(from), "r"(bytes), "r"(in_shared(arrival))
                 : "memory");
#else
    __trap();
#endif
}

/* Fetches are numbered from 0, since the barrier was set up. */
DEVICE void await_fetch(uint64_t *arrival, unsigned number)
{
#if __CUDA_ARCH__ >= 900
    for (unsigned has_arrived = 0; !has_arrived;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(has_arrived)
                     : "r"(in_shared(arrival)), "r"(number % 2)
                     : "memory");
#endif
}

/* From shared to global memory. Returns once the source has been read. */
DEVICE void copy_in_bulk(char *to, const element *from, unsigned bytes)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to),
                 "r"(in_shared(from)), "r"(bytes)
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#else
    __trap();
#endif
}

#define FOUR_SUMS(at) "+f"((at)[0]), "+f"((at)[1]), "+f"((at)[2]), "+f"((at)[3])

/* On the tensor cores, adds products of two matrices of halves to the sums. Every thread of the
 * warp must call it. Each half in a register is an element of its own, and a sum gains up to 16
 * products. Which element is where differs between GPUs, so a caller may rely only on linearity. */
DEVICE void multiply_matrices(float sums[8], const uint32_t a[4], const uint32_t b[2])
{
#if __CUDA_ARCH__ >= 800
    UNROLLED
    for (int i = 0; i < 2; i++)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : FOUR_SUMS(sums + 4 * i)
                     : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(a[2 - 2 * i]), "r"(a[3 - 2 * i]),
                       "r"(b[0]), "r"(b[1]));
#elif __CUDA_ARCH__ >= 750
    UNROLLED
    for (int i = 0; i < 4; i++)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : FOUR_SUMS(sums + i % 2 * 4)
                     : "r"(a[i]), "r"(a[3 - i]), "r"(b[i / 2]));
#elif __CUDA_ARCH__ >= 700
    UNROLLED
    for (int i = 0; i < 3; i++)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%10, %11}, "
                     "{%0, %1, %2, %3, %4, %5, %6, %7};"
                     : FOUR_SUMS(sums), FOUR_SUMS(sums + 4)
                     : "r"(a[i]), "r"(a[i + 1]), "r"(b[0]), "r"(b[1]));
#endif
}

DEVICE void spin(uint64_t cycles)
{
    for (long long start = clock64(); (uint64_t)(clock64() - start) < cycles;)
        continue;
}

#endif
