/* Makes one instruction set's kernels from the loops, and their table. A file that includes this
 * first defines its vectors, and:
 *   KERNEL_SET, KERNEL_NAME   the table's symbol and its name
 *   SUPPORTED                 an expression: whether this CPU has the instructions
 *   STREAM_STORE(to, vector)  and STREAM_FENCE(), where there are non-temporal stores */
#include "cpu/kernel_loops.h"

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

static TARGET unsigned vector_bytes(void)
{
    return VECTOR_BYTES;
}

static bool is_supported(void)
{
    return SUPPORTED;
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
