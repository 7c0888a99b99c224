/* The kernels, written once. A file that includes this defines first:
 *   KERNEL_SET, KERNEL_NAME   the table's symbol and its name
 *   TARGET                    the function attribute that enables the instructions
 *   SUPPORTED                 an expression: whether this CPU has them
 *   VECTOR_BYTES
 *   STREAM_STORE(to, vector)  and STREAM_FENCE(), where there are non-temporal stores
 *
 * Stores are volatile and each round ends in an opaque barrier, so no compiler can drop a pass,
 * merge two, or swap a loop for memcpy, which would stream. */
#include "cpu/kernels.h"
#include "probe/expected.h"

#define LINE 64
#define LANES (VECTOR_BYTES / BWS_WORD_BYTES)
#define REGISTERS 4 /* independent sums or values, so that no addition waits for another */
#define STREAMS 4   /* of the far loop: hardware prefetchers track each one separately */
#define STREAM_STAGGER (13 * LINE) /* keeps the streams out of each other's cache sets */
#define PREFETCH_BYTES 512

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLL _Pragma("GCC unroll 32")

typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef double reals __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

typedef struct {
    char *to;
    const char *from, *also;
} cursor;

/* Moves one vector. `held` is read's running sum, or write's next value, which grows by `step`. */
INLINE void move(bws_access_kind kind, bool streaming, cursor at, size_t offset, words *held,
                 uint64_t step)
{
    words value;
    switch (kind) {
    case BWS_READ:
        *held += *(const words *)(at.from + offset);
#ifdef __x86_64__
        __asm__("" : "+v"(*held)); /* one instruction a load: regrouping the sum would take two */
#endif
        return;
    case BWS_WRITE:
        value = *held;
        *held += step;
        break;
    case BWS_COPY:
        value = *(const words *)(at.from + offset);
        break;
    case BWS_SCALE:
        value = (words)(BWS_SCALAR * *(const reals *)(at.from + offset));
        break;
    case BWS_ADD:
        value = (words)(*(const reals *)(at.from + offset) + *(const reals *)(at.also + offset));
        break;
    default:
        value = (words)(*(const reals *)(at.from + offset) +
                        BWS_SCALAR * *(const reals *)(at.also + offset));
    }
#ifdef STREAM_STORE
    if (streaming) {
        STREAM_STORE(at.to + offset, value);
        return;
    }
#endif
    (void)streaming;
    *(volatile words *)(at.to + offset) = value;
}

INLINE void advance(bws_access_kind kind, cursor *at, size_t bytes)
{
    if (bws_kind_stores(kind)) {
        at->to += bytes;
        __asm__ volatile("" : "+r"(at->to) : : "memory");
    }
    if (bws_kind_loads(kind)) {
        at->from += bytes;
        __asm__ volatile("" : "+r"(at->from) : : "memory");
    }
    if (bws_kind_loads_two(kind)) {
        at->also += bytes;
        __asm__ volatile("" : "+r"(at->also) : : "memory");
    }
}

/* Gives write the values that belong at 0, `apart`, 2 * `apart` ... bytes from `first_word`. */
INLINE void seed(bws_access_kind kind, words held[REGISTERS], uint64_t first_word, size_t apart)
{
    if (kind != BWS_WRITE)
        return;
    words lanes = {0};
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = lane * BWS_GOLDEN;
    UNROLL
    for (size_t i = 0; i < REGISTERS; i++)
        held[i] = lanes + first_word + i * apart / BWS_WORD_BYTES * BWS_GOLDEN;
}

INLINE void near_pass(bws_access_kind kind, bool streaming, cursor at, size_t bytes,
                      words held[REGISTERS], uint64_t first_word)
{
    /* Loads are quick enough for the loop's own instructions to show. */
    const size_t round_vectors = kind == BWS_READ ? 32 : 8;
    const size_t round_bytes = round_vectors * VECTOR_BYTES;
    seed(kind, held, first_word, VECTOR_BYTES);
    for (size_t rounds = bytes / round_bytes; rounds; rounds--) {
        UNROLL
        for (size_t i = 0; i < round_vectors; i++)
            move(kind, streaming, at, i * VECTOR_BYTES, &held[i % REGISTERS],
                 BWS_GOLDEN * LANES * REGISTERS);
        advance(kind, &at, round_bytes);
    }
    for (size_t left = bytes % round_bytes / VECTOR_BYTES; left; left--) {
        move(kind, streaming, at, 0, &held[0], BWS_GOLDEN * LANES);
        advance(kind, &at, VECTOR_BYTES);
    }
}

INLINE void prefetch(bws_access_kind kind, bool streaming, cursor at, size_t offset)
{
    if (kind != BWS_READ && bws_kind_loads(kind))
        __builtin_prefetch(at.from + offset);
    if (bws_kind_loads_two(kind))
        __builtin_prefetch(at.also + offset);
    if (bws_kind_stores(kind) && !streaming)
        __builtin_prefetch(at.to + offset, 1);
}

/* Walks STREAMS parts of the buffer side by side, a line of each at a time, and then the rest. */
INLINE void far_pass(bws_access_kind kind, bool streaming, cursor at, size_t bytes,
                     words held[REGISTERS], uint64_t first_word)
{
    size_t pages = bytes / STREAMS / 4096;
    size_t part = pages ? pages * 4096 - STREAM_STAGGER : 0;
    seed(kind, held, first_word, part);
    for (size_t lines = part / LINE; lines; lines--) {
        UNROLL
        for (size_t stream = 0; stream < STREAMS; stream++) {
            prefetch(kind, streaming, at, stream * part + PREFETCH_BYTES);
            UNROLL
            for (size_t within = 0; within < LINE; within += VECTOR_BYTES)
                move(kind, streaming, at, stream * part + within, &held[stream],
                     BWS_GOLDEN * LANES);
        }
        advance(kind, &at, LINE);
    }
    advance(kind, &at, (STREAMS - 1) * part);
    near_pass(kind, streaming, at, bytes - STREAMS * part, held,
              first_word + STREAMS * part / BWS_WORD_BYTES * BWS_GOLDEN);
}

INLINE uint64_t run_passes(bws_access_kind kind, bool streaming, bool far,
                           const bws_kernel_args *args)
{
    const cursor start = {args->to, args->from, args->also};
    const size_t bytes = args->bytes;
    words held[REGISTERS] = {{0}};
    uint64_t first_word = args->first_word;
    for (uint64_t left = args->passes; left; left--, first_word += BWS_PASS_STEP) {
        if (far)
            far_pass(kind, streaming, start, bytes, held, first_word);
        else
            near_pass(kind, streaming, start, bytes, held, first_word);
    }
#ifdef STREAM_STORE
    if (streaming)
        STREAM_FENCE();
#endif
    words total = held[0] + held[1] + held[2] + held[3];
    uint64_t sum = 0;
    for (size_t lane = 0; kind == BWS_READ && lane < LANES; lane++)
        sum += total[lane];
    return sum;
}

/* Each symbol is SET_KIND_VARIANT, by which the tests find its machine code. */
#define PASTE(set, kind, variant) set##_##kind##_##variant
#define SYMBOL(set, kind, variant) PASTE(set, kind, variant)
#define KERNEL(kind, KIND, variant, streaming, far)                                                \
    static TARGET __attribute__((aligned(64))) uint64_t SYMBOL(KERNEL_SET, kind, variant)(         \
        const bws_kernel_args *args)                                                               \
    {                                                                                              \
        return run_passes(KIND, streaming, far, args);                                             \
    }
#define ORDINARY(kind, KIND)                                                                       \
    KERNEL(kind, KIND, near, false, false) KERNEL(kind, KIND, far, false, true)
#define PAIR(kind, near, far)                                                                      \
    {                                                                                              \
        SYMBOL(KERNEL_SET, kind, near), SYMBOL(KERNEL_SET, kind, far)                              \
    }

#ifdef STREAM_STORE
#define STORING(kind, KIND)                                                                        \
    ORDINARY(kind, KIND)                                                                           \
    KERNEL(kind, KIND, streaming_near, true, false) KERNEL(kind, KIND, streaming_far, true, true)
#define ENTRY(kind)                                                                                \
    {                                                                                              \
        PAIR(kind, near, far), PAIR(kind, streaming_near, streaming_far)                           \
    }
#else
#define STORING ORDINARY
#define ENTRY(kind)                                                                                \
    {                                                                                              \
        PAIR(kind, near, far)                                                                      \
    }
#endif

ORDINARY(read, BWS_READ)
STORING(write, BWS_WRITE)
STORING(copy, BWS_COPY)
STORING(scale, BWS_SCALE)
STORING(add, BWS_ADD)
STORING(triad, BWS_TRIAD)

static bool is_supported(void)
{
    return SUPPORTED;
}

static unsigned vector_bytes(void)
{
    return VECTOR_BYTES;
}

const bws_kernel_set KERNEL_SET = {KERNEL_NAME,
                                   is_supported,
                                   vector_bytes,
                                   {[BWS_READ] = {PAIR(read, near, far)},
                                    [BWS_WRITE] = ENTRY(write),
                                    [BWS_COPY] = ENTRY(copy),
                                    [BWS_SCALE] = ENTRY(scale),
                                    [BWS_ADD] = ENTRY(add),
                                    [BWS_TRIAD] = ENTRY(triad)}};
