#include "cpu/kernels.h"

#include <string.h>

#include "util/text.h"

#define UNROLL _Pragma("GCC unroll 16")
#define VECTORS_AT_ONCE 4 /* eight chains, to keep two units of latency four busy */
#define PREFETCH_BYTES 2048

/* Under 1, so that no chain overflows, and with a full mantissa, so that the multipliers work. */
static const volatile double soak_factor = 0.6180339887498949;

/* Each set says whether it fuses, since a compiler that fused only one chain would spoil the data.
 */
#if defined(__x86_64__)
#include <immintrin.h>

#define LOOP_NAME soak_avx512
#define LOOP_TARGET __attribute__((target("avx512f")))
#define LOOP_VECTOR_BYTES 64
#define MULTIPLY_ADD(a, b, c) _mm512_fmadd_pd(a, b, c)
#include "cpu/soak_loop.h"

#define LOOP_NAME soak_avx2
#define LOOP_TARGET __attribute__((target("avx2,fma")))
#define LOOP_VECTOR_BYTES 32
#define MULTIPLY_ADD(a, b, c) _mm256_fmadd_pd(a, b, c)
#include "cpu/soak_loop.h"
#endif

#define LOOP_NAME soak_baseline
#define LOOP_TARGET
#define LOOP_VECTOR_BYTES 16
#if defined(__aarch64__)
#include <arm_neon.h>
#define BASELINE "neon"
#define MULTIPLY_ADD(a, b, c)                                                                      \
    (reals) vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b))
#elif defined(__FP_FAST_FMA) || defined(__FMA__)
#define BASELINE "portable"
#define MULTIPLY_ADD(a, b, c)                                                                      \
    (reals)                                                                                        \
    {                                                                                              \
        __builtin_fma((a)[0], (b)[0], (c)[0]), __builtin_fma((a)[1], (b)[1], (c)[1])               \
    }
#else
#define BASELINE "portable"
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
#include "cpu/soak_loop.h"

bws_kernel bws_soak_kernel(const bws_kernel_set *set, char *id, size_t size)
{
    static const struct {
        const char *name;
        bws_kernel kernel;
    } loops[] = {
#if defined(__x86_64__)
        {"avx512", soak_avx512},
        {"avx2", soak_avx2},
#endif
        {BASELINE, soak_baseline}
    };
    size_t i = 0;
    while (i + 1 < BWS_COUNT(loops) && strcmp(loops[i].name, set->name) != 0)
        i++;
    bws_format(id, size, "%s-soak-r%d", loops[i].name, BWS_SOAK_KERNEL_REVISION);
    return loops[i].kernel;
}
