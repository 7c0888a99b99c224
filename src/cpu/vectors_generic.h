/* Vectors of a width that is known at compile time, by the compiler's own extension. A file that
 * includes this first defines VECTOR_BYTES, and TARGET, the function attribute that enables them.
 */
#include "probe/data.h"

#define INLINE static inline __attribute__((always_inline)) TARGET

#define STEP_VECTORS (64 / VECTOR_BYTES) /* what the far loop moves of a stream at once: a line */
#define ROUND_VECTORS 16                 /* what the near loop moves between two branches */
#define READ_ROUND_VECTORS 32
#define PREFETCH_DESTINATION true

typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef double reals __attribute__((vector_size(VECTOR_BYTES)));

INLINE words load(const char *from)
{
    return *(const words *)from;
}

INLINE void store(char *to, words value)
{
    *(volatile words *)to = value;
}

INLINE words repeated(uint64_t word)
{
    return (words){0} + word;
}

/* 0, step, 2 * step ... */
INLINE words multiples(uint64_t step)
{
    words lanes = {0};
    for (size_t lane = 0; lane < VECTOR_BYTES / BWS_WORD_BYTES; lane++)
        lanes[lane] = lane * step;
    return lanes;
}

INLINE words add_words(words a, words b)
{
    return a + b;
}

INLINE words accumulate(words sum, words loaded)
{
    sum += loaded;
#ifdef __x86_64__
    __asm__("" : "+v"(sum)); /* one instruction a load: regrouping the sum would take two */
#endif
    return sum;
}

INLINE uint64_t sum_of_lanes(words lanes)
{
    uint64_t sum = 0;
    for (size_t lane = 0; lane < VECTOR_BYTES / BWS_WORD_BYTES; lane++)
        sum += lanes[lane];
    return sum;
}

INLINE words scale_reals(words a)
{
    return (words)(BWS_SCALAR * (reals)a);
}

INLINE words add_reals(words a, words b)
{
    return (words)((reals)a + (reals)b);
}

INLINE words add_scaled_reals(words a, words b)
{
    return add_reals(a, scale_reals(b));
}
