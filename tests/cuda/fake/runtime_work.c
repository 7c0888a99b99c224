/* The fake runtime: memory, and work. Work is done at once, and timed by a clock of its own. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"
#include "shim.h"
#include "util/clock.h"

#define LAUNCH_COST_MS 5.0 /* what an idle GPU waits for the host; large, so that it would show */
#define MAX_RANGES 16
#define PINNED (-1)
#define PAGEABLE (-2)

typedef struct {
    char *start;
    size_t bytes;
    int home; /* a GPU, or PINNED */
} range;

double (*fake_kernel_ms)(const void *kernel, unsigned threads, const bws_cuda_job *job);

typedef struct {
    pid_t owner;
    int gpu;
    size_t bytes;
} shared_range;

static range ranges[MAX_RANGES];
static const void *exported;
static double clock_ms;
static int64_t idle_at_ns; /* when the queued work is done, in real time */
static cudaEvent_t newest_event;

static const range *range_of(const void *memory)
{
    for (const range *each = ranges; each < ranges + MAX_RANGES; each++)
        if ((uintptr_t)memory - (uintptr_t)each->start < each->bytes)
            return each;
    return NULL;
}

static int home_of(const void *memory)
{
    return range_of(memory) ? range_of(memory)->home : PAGEABLE;
}

static cudaError_t remember(range added, int *count)
{
    for (range *each = ranges; added.start && each < ranges + MAX_RANGES; each++)
        if (!each->start) {
            *each = added;
            ++*count;
            return cudaSuccess;
        }
    return cudaErrorMemoryAllocation;
}

static cudaError_t forget(const void *memory, int *count)
{
    const range *found = range_of(memory);
    if (!found || found->start != memory)
        abort();
    ranges[found - ranges] = (range){0};
    --*count;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    ENTER();
    if (bytes > (size_t)80 << 30 || posix_memalign(memory, 256, bytes))
        return cudaErrorMemoryAllocation;
    return remember((range){*memory, bytes, fake_current().gpu}, &fake_seen.allocations);
}

cudaError_t cudaFree(void *memory)
{
    if (!memory)
        return cudaSuccess;
    int gpu = fake_current().gpu;
    if (home_of(memory) != gpu)
        abort();
    if (memory == exported) {
        /* cuda_runtime_api.h: it is undefined to free what another process has open. */
        if (fake_is_marked_by_another("imported", gpu))
            abort();
        fake_mark("exported", gpu, false);
        exported = NULL;
    }
    forget(memory, &fake_seen.allocations);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *memory)
{
    ENTER();
    const range *found = range_of(memory);
    if (!found || found->start != memory || found->home != fake_current().gpu)
        return cudaErrorInvalidValue;
    exported = memory;
    fake_mark("exported", found->home, true);
    *handle = (cudaIpcMemHandle_t){0};
    memcpy(handle, &(shared_range){getpid(), found->home, found->bytes}, sizeof(shared_range));
    return cudaSuccess;
}

/* The owner never touches what it shares, so the bytes need not really be shared. */
cudaError_t cudaIpcOpenMemHandle(void **memory, cudaIpcMemHandle_t handle, unsigned flags)
{
    ENTER();
    shared_range shared;
    memcpy(&shared, &handle, sizeof shared);
    if (shared.owner == getpid())
        return cudaErrorDeviceUninitialized;
    bool is_stale = getenv("FAKE_ROOT") && !fake_is_marked_by_another("exported", shared.gpu);
    if (flags != cudaIpcMemLazyEnablePeerAccess || !shared.owner || is_stale ||
        posix_memalign(memory, 256, shared.bytes))
        return cudaErrorInvalidValue;
    fake_mark("imported", shared.gpu, true);
    return remember((range){*memory, shared.bytes, shared.gpu}, &fake_seen.allocations);
}

cudaError_t cudaIpcCloseMemHandle(void *memory)
{
    fake_mark("imported", home_of(memory), false);
    forget(memory, &fake_seen.allocations);
    free(memory);
    return cudaSuccess;
}

static cudaError_t add_host_range(range added)
{
    fake_mark("link", fake_current().gpu, true);
    return remember(added, &fake_seen.pinned_ranges);
}

/* cuda_runtime_api.h: where the GPU uses the host's page tables, this locks no page. Here the worst
 * then happens, and the pages move to the GPU that uses them. */
cudaError_t cudaHostRegister(void *memory, size_t bytes, unsigned flags)
{
    ENTER();
    int gpu = fake_current().gpu;
    return flags == cudaHostRegisterMapped
               ? add_host_range(
                     (range){memory, bytes, fake_quirk(gpu, "coherent", 0) ? gpu : PINNED})
               : cudaErrorInvalidValue;
}

cudaError_t cudaHostUnregister(void *memory)
{
    fake_mark("link", fake_current().gpu, false);
    return forget(memory, &fake_seen.pinned_ranges);
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    ENTER();
    if (flags != cudaHostAllocMapped || posix_memalign(memory, 4096, bytes))
        return cudaErrorInvalidValue;
    memset(*memory, 0, bytes);
    return add_host_range((range){*memory, bytes, PINNED});
}

cudaError_t cudaFreeHost(void *memory)
{
    cudaHostUnregister(memory);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **mapped, void *memory, unsigned flags)
{
    ENTER();
    *mapped = memory;
    return !flags && range_of(memory) ? cudaSuccess : cudaErrorInvalidValue;
}

/* Two GPUs behind one PCIe switch halve its uplink while both use it. */
static double lanes_to_host(int gpu)
{
    unsigned pids[FAKE_MAX_MARKS];
    double lanes = fake_quirk(gpu, "lanes", 16);
    return lanes > 8 && fake_quirk(gpu, "uplink", 0) && fake_marked_by("link", gpu ^ 1, pids)
               ? 8
               : lanes;
}

static double rate_to(const void *memory)
{
    int gpu = fake_current().gpu, home = home_of(memory);
    if (!memory || home == gpu)
        return FAKE_MEMORY_BYTES_PER_S * fake_quirk(gpu, "slow", 1) /
               (fake_current().slice < 0 ? 1 : 8);
    if (home == PINNED)
        return FAKE_LINK_BYTES_PER_S * lanes_to_host(gpu) / 16;
    if (home == PAGEABLE)
        return FAKE_LINK_BYTES_PER_S / 4;
    return FAKE_LINK_BYTES_PER_S * 2 * fake_quirk(gpu, "nvlinks", FAKE_NVLINKS) / FAKE_NVLINKS;
}

static void take_ms(double ms)
{
    clock_ms += (fake_is_busy ? 0 : LAUNCH_COST_MS) + ms;
    fake_queued_ms = (fake_is_busy ? fake_queued_ms : 0) + ms;
    idle_at_ns = (fake_is_busy ? idle_at_ns : bws_now_ns()) + (int64_t)(1e6 * ms);
    fake_is_busy = true;
    newest_event = NULL;
    fake_seen.lines_persist |= fake_seen.window_bytes > 0;
}

static void take_time(uint64_t bytes, const void *one_end, const void *other_end)
{
    double one = rate_to(one_end), other = rate_to(other_end);
    take_ms(1e3 * (double)bytes / (one < other ? one : other));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, cudaStream_t stream)
{
    ENTER();
    if (kind != cudaMemcpyDefault || !stream)
        return cudaErrorInvalidValue;
    memmove(to, from, bytes);
    take_time(home_of(to) == home_of(from) ? 2 * bytes : bytes, to, from);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    ENTER();
    memset(to, value, bytes);
    take_time(bytes, to, NULL);
    return stream ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    static cudaStreamAttrValue only_stream;
    ENTER();
    *stream = &only_stream;
    return flags == cudaStreamNonBlocking ? cudaSuccess : cudaErrorInvalidValue;
}

/* Like the driver, it may take less than was asked for. */
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, int which, const cudaStreamAttrValue *value)
{
    ENTER();
    *stream = *value;
    fake_seen.window_bytes = stream->accessPolicyWindow.num_bytes &= ~(size_t)4095;
    fake_seen.hit_property = value->accessPolicyWindow.hitProp;
    fake_seen.miss_property = value->accessPolicyWindow.missProp;
    return which == cudaStreamAttributeAccessPolicyWindow ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, int which, cudaStreamAttrValue *value)
{
    ENTER();
    *value = *stream;
    return which == cudaStreamAttributeAccessPolicyWindow ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    static double instants_ms[8];
    static unsigned made;
    ENTER();
    *event = &instants_ms[made++ % 8];
    return flags == cudaEventBlockingSync ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    ENTER();
    *event = clock_ms;
    newest_event = event;
    return stream ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    ENTER();
    return fake_is_busy && event == newest_event ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    ENTER();
    if (event == newest_event && fake_quirk(fake_current().gpu, "real-time", 0))
        bws_wait_until(idle_at_ns);
    fake_is_busy &= event != newest_event;
    fake_queued_ms = clock_ms - *event;
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t stop)
{
    ENTER();
    *ms = (float)(*stop - *start);
    return cudaSuccess;
}

/* A block has 65,536 registers (CUDA C++ Programming Guide, "Compute Capabilities"). */
static unsigned max_threads(void)
{
    unsigned registers = (unsigned)fake_quirk(fake_current().gpu, "registers", 32);
    return registers > 64 ? 65536 / registers / 32 * 32 : SHIM_MAX_THREADS;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    ENTER();
    attributes->maxThreadsPerBlock = (int)max_threads();
    attributes->ptxVersion = (int)fake_quirk(fake_current().gpu, "sm", 90);
    return !kernel                       ? cudaErrorInvalidDeviceFunction
           : attributes->ptxVersion < 75 ? cudaErrorNoKernelImageForDevice
                                         : cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    ENTER();
    if (!kernel || !grid.x || grid.x > INT32_MAX || !block.x || block.x > max_threads() ||
        shared_bytes || !stream)
        return cudaErrorInvalidConfiguration;
    const bws_cuda_job *job = arguments[0];
    if (fake_kernel_ms) {
        take_ms(fake_kernel_ms(kernel, block.x, job));
        return cudaSuccess;
    }
    char *buffer = job->buffers[job->buffers[BWS_CUDA_TO] ? BWS_CUDA_TO : BWS_CUDA_FROM];
    int gpu = fake_current().gpu;
    if (kernel == bws_cuda_kernel("check") && fake_quirk(gpu, "flip", 0))
        buffer[1] ^= 4;
    uint64_t before = shim_loaded_bytes + shim_stored_bytes;
    if (!fake_quirk(gpu, "idle", 0))
        shim_launch(kernel, grid.x, block.x, job);
    fake_seen.launches++;
    take_time(shim_loaded_bytes + shim_stored_bytes - before, buffer, NULL);
    return cudaSuccess;
}
