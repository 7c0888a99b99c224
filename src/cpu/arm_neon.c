/* NEON's only non-temporal store takes two registers, so a vector here is a pair of them. */
#include <arm_neon.h>

#include "probe/data.h"

#define KERNEL_SET bws_neon_kernels
#define KERNEL_NAME "neon"
#define SUPPORTED true
#define TARGET
#define INLINE static inline __attribute__((always_inline))

#define VECTOR_BYTES 32
#define STEP_VECTORS 2
#define ROUND_VECTORS 8
#define READ_ROUND_VECTORS 16
/* Neoverse cores stop reading lines that are overwritten whole; a prefetch would read them still.
 */
#define PREFETCH_DESTINATION false

typedef uint64x2x2_t words;

typedef struct {
    char bytes[VECTOR_BYTES];
} place;

#define STREAM_STORE(to, value)                                                                    \
    __asm__ volatile("stnp %q1, %q2, %0"                                                           \
                     : "=Q"(*(place *)(to))                                                        \
                     : "w"((value).val[0]), "w"((value).val[1]))
#define STREAM_FENCE() __asm__ volatile("dsb ishst" : : : "memory")

INLINE words load(const char *from)
{
    const uint8_t *bytes = (const uint8_t *)from;
    return (words){{(uint64x2_t)vld1q_u8(bytes), (uint64x2_t)vld1q_u8(bytes + 16)}};
}

INLINE void store(char *to, words value)
{
    vst1q_u8((uint8_t *)to, (uint8x16_t)value.val[0]);
    vst1q_u8((uint8_t *)to + 16, (uint8x16_t)value.val[1]);
    __asm__ volatile("" : : : "memory"); /* keeps the stores in the order of their addresses */
}

INLINE words repeated(uint64_t word)
{
    return (words){{vdupq_n_u64(word), vdupq_n_u64(word)}};
}

INLINE words multiples(uint64_t step)
{
    return (words){{{0, step}, {2 * step, 3 * step}}};
}

INLINE words add_words(words a, words b)
{
    return (words){{a.val[0] + b.val[0], a.val[1] + b.val[1]}};
}

INLINE words accumulate(words sum, words loaded)
{
    return add_words(sum, loaded);
}

INLINE uint64_t sum_of_lanes(words lanes)
{
    return vaddvq_u64(lanes.val[0] + lanes.val[1]);
}

INLINE words scale_reals(words a)
{
    return (words){{(uint64x2_t)(BWS_SCALAR * (float64x2_t)a.val[0]),
                    (uint64x2_t)(BWS_SCALAR * (float64x2_t)a.val[1])}};
}

INLINE words add_reals(words a, words b)
{
    return (words){{(uint64x2_t)((float64x2_t)a.val[0] + (float64x2_t)b.val[0]),
                    (uint64x2_t)((float64x2_t)a.val[1] + (float64x2_t)b.val[1])}};
}

INLINE words add_scaled_reals(words a, words b)
{
    return add_reals(a, scale_reals(b));
}

#include "cpu/kernel_set.h"
