/* What the host code and the kernels agree on. */
#ifndef BWS_CUDA_JOB_H
#define BWS_CUDA_JOB_H

#include "probe/expected.h"

#define BWS_CUDA_REVISION 1 /* raise it whenever a change alters the kernels' speed */

/* A block takes a tile at a time: this many elements of each buffer for each of its threads. They
 * are all loaded before any is used, which is what keeps enough bytes in flight. */
#ifndef BWS_CUDA_DEPTH
#define BWS_CUDA_DEPTH 4
#endif
#define BWS_CUDA_THREADS 256 /* a block; the most that a staged kernel can have */
#define BWS_CUDA_WIDE_BYTES 16
#define BWS_CUDA_LINE_BYTES 64
#define BWS_CUDA_SUMS 256
#define BWS_CUDA_SOAK_REVISION 2
#define BWS_CUDA_BULK_SM 90 /* the first architecture with bulk asynchronous copies */

enum { BWS_CUDA_TO, BWS_CUDA_FROM, BWS_CUDA_ALSO, BWS_CUDA_ROLES };

/* What kernels tell the host. It lives on the device, and starts as zeros. */
typedef struct {
    /* Of all that was loaded. Spread over cache lines, so that the additions do not queue. */
    struct {
        uint64_t value, padding[15];
    } sums[BWS_CUDA_SUMS];
    uint64_t chase_word; /* where a chase has got to */
    uint64_t pass_sum;   /* what one pass of `read` should add up to */
    uint64_t checked_words;
    uint64_t wrong_words; /* how many; one of them is described below */
    uint64_t wrong_role, wrong_byte, found, expected;
} bws_cuda_report;

/* Every kernel's one argument. */
typedef struct {
    char *buffers[BWS_CUDA_ROLES]; /* NULL for a role that the kind lacks */
    bws_cuda_report *report;
    uint64_t seeds[BWS_CUDA_ROLES], write_seed;
    uint64_t round; /* `write` stores other words in each */
    bws_access_kind kind;
    bws_pattern pattern;
    unsigned unit_bytes; /* of one load or store */
    unsigned line_bits;
    uint64_t lines, stride_bytes;
    uint64_t elements, tiles; /* of one pass */

    /* This launch's share: tiles for a pass, hops for a chase, and words for filling and checking.
     * Tiles wrap round, so one launch can hold many passes. */
    uint64_t first, count;
    unsigned tiles_per_block;
    float soak_factors[2]; /* equal, which the compiler must not know */
} bws_cuda_job;

/* The word that a chase visits at `place` in its cycle. */
BWS_ANYWHERE uint64_t bws_cuda_cycle_word(const bws_cuda_job *job, uint64_t place)
{
    return bws_cycle_line(place % job->lines, job->lines, job->line_bits) *
           (BWS_CUDA_LINE_BYTES / BWS_WORD_BYTES);
}

#ifdef __cplusplus
extern "C" {
#endif
/* For cudaLaunchKernel; NULL where kernels.cu has none of that name. */
const void *bws_cuda_kernel(const char *name);
#ifdef __cplusplus
}
#endif

#endif
