/* The sequential kernels, one set for each instruction set. */
#ifndef BWS_CPU_KERNELS_H
#define BWS_CPU_KERNELS_H

#include "bwsurvey/access.h"
#include "cpu/shapes.h"
#include "util/error.h"

/* Raise it with any change that can move a figure: baselines are not compared across it. */
#define BWS_CPU_KERNEL_REVISION 2
#define BWS_ACCESS_KINDS 6
#define BWS_KERNEL_UNIT_BYTES 64
/* Addresses that agree below this share cache sets and can hold each other up, whatever the page
 * size. */
#define BWS_ALIAS_BYTES 4096

/* Older compilers cannot enable SVE for single functions, and a build with one has NEON alone. */
#if defined(__aarch64__) && (defined(__ARM_FEATURE_SVE) || __clang_major__ >= 16 || __GNUC__ >= 10)
#define BWS_HAS_SVE 1
#else
#define BWS_HAS_SVE 0
#endif

typedef struct {
    char *to;
    const char *from, *also; /* the sources that the kind has */
    size_t bytes;            /* of each; a multiple of BWS_KERNEL_UNIT_BYTES */
    uint64_t passes;
    uint64_t first_word; /* what `write` stores first, in its first pass */
} bws_kernel_args;

/* `read` returns the sum of all the words that it loaded. */
typedef uint64_t (*bws_kernel)(const bws_kernel_args *args);

typedef struct {
    const char *name;
    bool (*is_supported)(void);
    unsigned (*vector_bytes)(void);
    /* [kind][streaming][far]; NULL where the set has no streaming stores. A near kernel is one
     * tight loop. A far one keeps more cache misses in flight. */
    bws_kernel kernels[BWS_ACCESS_KINDS][2][2];
    /* [kind][streaming][shape]; also NULL where the shape does not suit the access, or is the far
     * kernel's own. */
    bws_kernel shaped[BWS_ACCESS_KINDS][2][BWS_SHAPES];
} bws_kernel_set;

/* Those of this build, best first, and then NULL. */
extern const bws_kernel_set *const bws_kernel_sets[];

/* By the CPU's features alone, so that equal hosts run equal code. "" takes the best. */
const bws_kernel_set *bws_choose_kernels(const char *name, bws_error *err);

/* The next best that this CPU has, or NULL. Never the portable set, which is the baseline's code
 * again. */
const bws_kernel_set *bws_next_kernels(const bws_kernel_set *after);

/* soak_kernels.c: the load of copy+soak. */

#define BWS_SOAK_KERNEL_REVISION 1 /* raise it with any change that can move the figure */
#define BWS_SOAK_CHAIN 16          /* multiply-adds in each of a word's two chains */

/* For the CPUs that run that set. It makes one pass a call. `id` gets its kernel_id. */
bws_kernel bws_soak_kernel(const bws_kernel_set *set, char *id, size_t size);

#endif
