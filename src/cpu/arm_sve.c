/* One set for every width: 128 bits on Grace and Graviton 4, 256 on Graviton 3, 512 on A64FX. */
#include "cpu/kernels.h"

#if BWS_HAS_SVE
#include <arm_sve.h>
#include <sys/auxv.h>

#include "probe/data.h"

#if defined(__ARM_FEATURE_SVE)
#define TARGET
#elif defined(__clang__)
#define TARGET __attribute__((target("sve")))
#else
#define TARGET __attribute__((target("+sve")))
#endif

#define KERNEL_SET bws_sve_kernels
#define KERNEL_NAME "sve"
/* The loops move whole vectors only, so a wider one than the shortest slice is left to NEON. */
#define SUPPORTED (getauxval(AT_HWCAP) & HWCAP_SVE && BWS_KERNEL_UNIT_BYTES % vector_bytes() == 0)
#define INLINE static inline __attribute__((always_inline)) TARGET

#define VECTOR_BYTES svcntb()
#define STEP_VECTORS 4  /* a whole line on A64FX, which has 256 bytes in one */
#define ROUND_VECTORS 8 /* as far as a load's own offset reaches */
#define READ_ROUND_VECTORS 8
#define PREFETCH_DESTINATION false /* see arm_neon.c */

#define ALL svptrue_b8()
/* By bytes, which need no alignment. */
#define STREAM_STORE(to, value) svstnt1_u8(ALL, (uint8_t *)(to), svreinterpret_u8(value))
#define STREAM_FENCE() __asm__ volatile("dsb ishst" : : : "memory")

typedef svuint64_t words;

INLINE words load(const char *from)
{
    return svreinterpret_u64(svld1_u8(ALL, (const uint8_t *)from));
}

INLINE void store(char *to, words value)
{
    svst1_u8(ALL, (uint8_t *)to, svreinterpret_u8(value));
    __asm__ volatile("" : : : "memory"); /* keeps the stores in the order of their addresses */
}

INLINE words repeated(uint64_t word)
{
    return svdup_u64(word);
}

INLINE words multiples(uint64_t step)
{
    return svindex_u64(0, step);
}

INLINE words add_words(words a, words b)
{
    return svadd_x(ALL, a, b);
}

INLINE words accumulate(words sum, words loaded)
{
    return add_words(sum, loaded);
}

INLINE uint64_t sum_of_lanes(words lanes)
{
    return svaddv(ALL, lanes);
}

INLINE words scale_reals(words a)
{
    return svreinterpret_u64(svmul_x(ALL, svreinterpret_f64(a), BWS_SCALAR));
}

INLINE words add_reals(words a, words b)
{
    return svreinterpret_u64(svadd_x(ALL, svreinterpret_f64(a), svreinterpret_f64(b)));
}

INLINE words add_scaled_reals(words a, words b)
{
    return svreinterpret_u64(svmla_x(ALL, svreinterpret_f64(a), svreinterpret_f64(b), BWS_SCALAR));
}

#include "cpu/kernel_set.h"
#endif
