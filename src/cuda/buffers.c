/* Where a task's buffers live: on the GPU, in pinned host memory, or on a peer. */
#include "cuda/device.h"
#include "util/units.h"

#define BUFFER_ALIGNMENT 4096
#define PADDING_BYTES ((size_t)2 * BUFFER_ALIGNMENT * BWS_CUDA_ROLES) /* rounding and +offset */

static int allocate(char **memory, size_t bytes, bws_outcome *outcome)
{
    void *start = NULL;
    cudaError_t error = cudaMalloc(&start, bytes);
    *memory = error ? NULL : start;
    bws_phrase what = bws_phrase_of("allocate %s on the GPU", bws_bytes_text((int64_t)bytes).text);
    return bws_cuda_try(error, what.text, outcome);
}

/* Allocated once, for the largest task. Where that much is not free, smaller tasks still run. */
static int provide_local(bws_cuda_device *d, size_t bytes, bws_outcome *outcome)
{
    outcome->metrics.fragmentation_events = 0;
    if (d->local_bytes >= bytes)
        return 0;
    cudaFree(d->local);
    d->local_bytes = 0;
    size_t largest = (size_t)d->target->largest_working_set_bytes + PADDING_BYTES;
    bws_outcome first_try = bws_outcome_blank();
    if (largest > bytes && allocate(&d->local, largest, &first_try) == 0) {
        d->local_bytes = largest;
        return 0;
    }
    outcome->metrics.fragmentation_events = largest > bytes;
    if (allocate(&d->local, bytes, outcome))
        return -1;
    d->local_bytes = bytes;
    return 0;
}

static int register_host(bws_cuda_device *d, size_t bytes, bws_outcome *outcome)
{
    if (bws_arena_map(&d->host, bytes, d->target->numa_index, d->target->only_domain, outcome))
        return -1;
    /* Pinning would fault the pages in too, but with no heartbeat. */
    for (size_t byte = 0; byte < d->host.bytes; byte += BUFFER_ALIGNMENT) {
        d->host.start[byte] = 1;
        bws_beat(d->heartbeat);
    }
    return bws_cuda_try(cudaHostRegister(d->host.start, d->host.bytes, cudaHostRegisterMapped),
                        "pin host memory", outcome);
}

/* On a coherent GPU cudaHostRegister locks nothing, so the driver could move the pages to the GPU.
 * These are locked. They come from the domain of this thread's core, which is checked afterwards.
 */
static int allocate_host(bws_cuda_device *d, size_t bytes, bws_outcome *outcome)
{
    void *start = NULL;
    if (bws_cuda_try(cudaHostAlloc(&start, bytes, cudaHostAllocMapped), "pin host memory", outcome))
        return -1;
    d->host = (bws_arena){.start = start, .bytes = bytes, .numa_index = d->target->numa_index};
    return 0;
}

static int provide_host(bws_cuda_device *d, size_t bytes, char **start, bws_outcome *outcome)
{
    if ((d->is_coherent ? allocate_host : register_host)(d, bytes, outcome)) {
        outcome->status = BWS_SKIPPED; /* whatever the code, the cause may be the host's limits */
        return -1;
    }
    d->host_is_pinned = true;
    void *mapped = NULL;
    cudaError_t error = cudaHostGetDevicePointer(&mapped, d->host.start, 0);
    *start = mapped;
    return bws_cuda_try(error, "map host memory", outcome);
}

/* Makes no context on the peer. A copy may be made by the engine of either GPU. */
static int provide_peer(bws_cuda_device *d, char **start, bws_outcome *outcome)
{
    int peer, there = 0, back = 0;
    if (bws_cuda_try(bws_cuda_find(d->task.peer_uuid, &peer), "find the peer GPU", outcome))
        return -1;
    if (peer < 0 || peer == d->ordinal)
        return bws_give_up(outcome, BWS_SKIPPED, "CUDA does not show the peer beside this GPU");
    if (bws_cuda_try(cudaDeviceCanAccessPeer(&there, d->ordinal, peer), "ask for peer access",
                     outcome) ||
        bws_cuda_try(cudaDeviceCanAccessPeer(&back, peer, d->ordinal), "ask for peer access",
                     outcome))
        return -1;
    if (!there || !back) /* a copy would go through the host, and measure something else */
        return bws_give_up(outcome, BWS_SKIPPED, "the GPU has no direct path to its peer");
    if (*d->loan.refusal) /* the peer's own probes tell whether it is sick */
        return bws_give_up(outcome, BWS_SKIPPED, "%s", d->loan.refusal);
    cudaIpcMemHandle_t handle;
    memcpy(&handle, d->loan.handle, sizeof handle);
    void *mapped = NULL;
    if (bws_cuda_try(cudaIpcOpenMemHandle(&mapped, handle, cudaIpcMemLazyEnablePeerAccess),
                     "map the peer GPU's memory", outcome)) {
        outcome->status = BWS_SKIPPED; /* the cause may be the peer, or a container's limits */
        return -1;
    }
    *start = d->borrowed = mapped;
    return 0;
}

int bws_cuda_lend_buffers(bws_cuda_device *d, const bws_task *task, bws_loan *loan,
                          bws_outcome *outcome)
{
    cudaIpcMemHandle_t handle;
    _Static_assert(sizeof handle == sizeof loan->handle, "a loan must hold CUDA's handle");
    if (allocate(&d->lent, (size_t)task->working_set_bytes + PADDING_BYTES, outcome) ||
        bws_cuda_try(cudaIpcGetMemHandle(&handle, d->lent), "share the buffers", outcome))
        return -1;
    memcpy(loan->handle, &handle, sizeof handle);
    return 0;
}

int bws_cuda_place_buffers(bws_cuda_device *d, bws_outcome *outcome)
{
    const bws_access *access = &d->task.access;
    size_t reach = access->offset_bytes + d->buffer_bytes;
    size_t pitch = (reach + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
    size_t bytes = pitch * bws_access_kind_buffers(access->kind);
    d->span_bytes = bytes - pitch + d->buffer_bytes;
    outcome->metrics.peak_memory_bytes = (int64_t)(d->kernel ? bytes : 2 * bytes);

    if ((access->memory == BWS_AT_LOCAL || !d->kernel) && provide_local(d, bytes, outcome))
        return -1;
    char *next = d->local;
    if ((access->memory == BWS_AT_HOST && provide_host(d, bytes, &next, outcome)) ||
        (access->memory == BWS_AT_GPU && provide_peer(d, &next, outcome)))
        return -1;
    const bool has_role[BWS_CUDA_ROLES] = {bws_kind_stores(access->kind),
                                           bws_kind_loads(access->kind),
                                           bws_kind_loads_two(access->kind)};
    for (int role = 0; role < BWS_CUDA_ROLES; role++)
        if (has_role[role]) {
            d->job.buffers[role] = next + access->offset_bytes;
            next += pitch;
        }
    if (!d->kernel) /* a transfer's other end */
        d->job.buffers[access->kind == BWS_READ ? BWS_CUDA_TO : BWS_CUDA_FROM] =
            d->local + access->offset_bytes;
    return 0;
}

void bws_cuda_release_remote(bws_cuda_device *d)
{
    if (d->host_is_pinned && d->is_coherent) {
        cudaFreeHost(d->host.start);
        d->host = (bws_arena){0};
    } else if (d->host_is_pinned) {
        cudaHostUnregister(d->host.start);
    }
    d->host_is_pinned = false;
    bws_arena_unmap(&d->host);
    if (d->borrowed)
        cudaIpcCloseMemHandle(d->borrowed);
    if (d->lent)
        cudaFree(d->lent);
    d->borrowed = d->lent = NULL;
}
