/* How any GPU carries out an access, which the plan and the CUDA back end must agree on. */
#ifndef BWS_PLAN_GPU_RULES_H
#define BWS_PLAN_GPU_RULES_H

#include "bwsurvey/access.h"

#define BWS_GPU_WIDEST_BYTES 16

/* The working set that fills the L2; -1 where unknown. The L2 of an A100 or H100 has two
 * partitions, and each caches what its own SMs access, so data that all of them use takes room in
 * both. */
static inline int64_t bws_gpu_l2_holds(int64_t l2_bytes)
{
    return l2_bytes > 0 ? l2_bytes / 2 : -1;
}

/* Plain reads and writes over a GPU's link go by the copy engine, as applications' do, and so pass
 * its L2 by at any size. */
static inline bool bws_is_gpu_transfer(const bws_access *access)
{
    return access->memory != BWS_AT_LOCAL && bws_access_kind_buffers(access->kind) == 1 &&
           access->pattern == BWS_PATTERN_SEQUENTIAL && !access->streaming && !access->sync;
}

/* The widest load or store that the pattern and the offset allow. */
static inline unsigned bws_gpu_unit_bytes(const bws_access *access)
{
    unsigned widest =
        access->pattern == BWS_PATTERN_SEQUENTIAL ? BWS_GPU_WIDEST_BYTES : sizeof(uint64_t);
    unsigned bits = widest | access->offset_bytes;
    return bits & -bits;
}

/* NULL where it can run. */
static inline const char *bws_gpu_refusal(const bws_access *access)
{
    unsigned unit = bws_gpu_unit_bytes(access);
    bool sequential = access->pattern == BWS_PATTERN_SEQUENTIAL;
    bool has_doubles = bws_access_kind_buffers(access->kind) > 1 && access->kind != BWS_COPY;
    if (access->memory == BWS_AT_NUMA)
        return "a GPU reaches its nearest NUMA domain only, as +memory=host";
    if (access->loop == BWS_LOOP_TUNED && bws_is_gpu_transfer(access))
        return "the copy engine makes this transfer, so +tuned has no launch shape to choose";
    if (access->has_l2_window && access->memory != BWS_AT_LOCAL)
        return "an L2 window covers the GPU's own memory only";
    if (unit < sizeof(uint64_t) && (!sequential || has_doubles))
        return "a GPU cannot load a misaligned word, so +offset must be a multiple of 8 here";
    if ((access->streaming || access->sync) && unit != BWS_GPU_WIDEST_BYTES)
        return "+streaming and +sync need sequential accesses that are aligned to 16 bytes";
    if (access->streaming && access->sync)
        return "a staged pass has no streaming stores";
    if (access->kind == BWS_READ && access->sync >= BWS_SYNC_STORAGE)
        return "this scope orders stores, and read has none";
    return NULL;
}

#endif
