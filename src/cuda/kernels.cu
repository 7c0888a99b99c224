/* Every kernel, by name. A pass is KIND_BYTES, after the size of its loads and stores. */
#ifdef __CUDACC__
#include "cuda/primitives.cuh"
#endif

#include "cuda/bulk.cuh"
#include "cuda/contents.cuh"
#include "cuda/soak.cuh"
#include "cuda/staged.cuh"

// clang-format off
#define WHOLE_WORDS(X, name, KIND) \
    X(name##_16, pass(&job, KIND, 16, false)) \
    X(name##_8, pass(&job, KIND, 8, false))
#define PARTS_OF_WORDS(X, name, KIND) \
    X(name##_4, pass(&job, KIND, 4, false)) \
    X(name##_2, pass(&job, KIND, 2, false)) \
    X(name##_1, pass(&job, KIND, 1, false))
#define STORING(X, name, KIND) \
    WHOLE_WORDS(X, name, KIND) \
    X(name##_streaming, pass(&job, KIND, 16, true))
/* Scopes are compared on copy, so it gets code of its own. The other kinds share theirs. */
#define STAGED(X, name, SCOPE) \
    X(copy_##name, staged_pass(&job, BWS_COPY, SCOPE)) \
    X(any_##name, staged_pass(&job, job.kind, SCOPE))

#define KERNELS(X) \
    WHOLE_WORDS(X, read, BWS_READ) \
    STORING(X, write, BWS_WRITE) \
    STORING(X, copy, BWS_COPY) \
    STORING(X, scale, BWS_SCALE) \
    STORING(X, add, BWS_ADD) \
    STORING(X, triad, BWS_TRIAD) \
    PARTS_OF_WORDS(X, read, BWS_READ) \
    PARTS_OF_WORDS(X, write, BWS_WRITE) \
    PARTS_OF_WORDS(X, copy, BWS_COPY) \
    STAGED(X, cube, BWS_SYNC_CUBE) \
    STAGED(X, plane, BWS_SYNC_PLANE) \
    STAGED(X, storage, BWS_SYNC_STORAGE) \
    STAGED(X, proxy, BWS_SYNC_PROXY_SHARED) \
    X(bulk_read, bulk_read(&job)) \
    X(bulk_copy, bulk_copy(&job)) \
    X(soak, soak_pass(&job)) \
    X(chase, follow_cycle(&job)) \
    X(hold, spin(job.count)) \
    X(fill, fill_words(&job)) \
    X(link, link_cycle(&job)) \
    X(undo, check_and_undo_pattern(&job)) \
    X(check, check_words(&job))

#define DEFINE(name, body) KERNEL bws_kernel_##name(const bws_cuda_job job) { body; }
#define LIST(name, body) {#name, (const void *)bws_kernel_##name},

KERNELS(DEFINE)
// clang-format on

const void *bws_cuda_kernel(const char *name)
{
    static const struct {
        const char *name;
        const void *function;
    } kernels[] = {KERNELS(LIST)};
    for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; i++)
        if (strcmp(kernels[i].name, name) == 0)
            return kernels[i].function;
    return NULL;
}
