/* The fake runtime: which devices a process sees, and their contexts. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

#define MAX_SET_ASIDE_BYTES (12 << 10)

fake_ledger fake_seen;

static fake_device visible[FAKE_MAX_GPUS];
static int visible_count, current;
static pid_t started_by;
static bool has_context[FAKE_MAX_GPUS];

/* CUDA's own order is not the bus's. */
static int list_present(fake_device *present)
{
    int count = 0;
    for (int gpu = fake_gpu_count() - 1; gpu >= 0; gpu--)
        if (fake_is_listed(gpu))
            present[count++] = (fake_device){gpu, -1};
    return count;
}

static int list_named(const char *names, fake_device *named)
{
    fake_device present[FAKE_MAX_GPUS];
    int present_count = list_present(present), count = 0;
    char copy[1024], *end;
    snprintf(copy, sizeof copy, "%s", names);
    for (char *rest = copy, *name; count < FAKE_MAX_GPUS && (name = strsep(&rest, ",")); count++) {
        long index = strtol(name, &end, 10);
        if (end != name && index >= 0 && index < present_count)
            named[count] = present[index];
        else if (!fake_find_uuid(name, &named[count]))
            break;
    }
    return count;
}

/* As older drivers do, it shows the first MIG slice that it meets and then nothing else. */
static void enumerate(void)
{
    fake_device asked[FAKE_MAX_GPUS];
    const char *names = getenv("CUDA_VISIBLE_DEVICES");
    int count = names ? list_named(names, asked) : list_present(asked);
    for (int i = 0; i < count; i++) {
        double slices = fake_quirk(asked[i].gpu, "mig", -1);
        if (slices > 0) {
            visible[0] = (fake_device){asked[i].gpu, asked[i].slice < 0 ? 0 : asked[i].slice};
            visible_count = 1;
            return;
        }
        if (slices < 0)
            visible[visible_count++] = asked[i];
    }
}

static cudaError_t enter_on(int ordinal, const char *function)
{
    if (!started_by) {
        started_by = getpid();
        enumerate();
        for (int i = 0; i < visible_count; i++)
            fake_mark("shown", visible[i].gpu, true);
    }
    if (started_by != getpid()) /* CUDA does not survive a fork */
        return cudaErrorUnknown;
    /* driver_types.h, at cudaErrorInsufficientDriver */
    if (fake_quirk(-1, "driver", CUDART_VERSION) < CUDART_VERSION)
        return cudaErrorInsufficientDriver;
    if (!visible_count)
        return cudaErrorNoDevice;
    if (ordinal < 0 || ordinal >= visible_count)
        return cudaErrorInvalidDevice;
    int scripted = (int)fake_quirk(visible[ordinal].gpu, function, 0);
    if (scripted == -1)
        for (;;)
            pause();
    if (scripted == -2)
        raise(SIGKILL);
    return (cudaError_t)scripted;
}

cudaError_t fake_enter(const char *function)
{
    return enter_on(current, function);
}

fake_device fake_current(void)
{
    return visible[current];
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory" : "a scripted error";
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = (int)fake_quirk(-1, "driver", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    ENTER();
    *count = visible_count;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int ordinal)
{
    cudaError_t error = enter_on(ordinal, __func__);
    if (error)
        return error;
    fake_device device = visible[ordinal];
    *properties =
        (struct cudaDeviceProp){.totalGlobalMem = (device.slice < 0 ? 80ULL : 10ULL) << 30,
                                .l2CacheSize = 16 << 10,
                                .pciBusID = device.gpu * 16 + 8};
    snprintf(properties->name, sizeof properties->name, "Fake GPU%s",
             device.slice < 0 ? "" : " MIG 1g.10gb");
    /* Even for a slice it is the card's, which not every runtime improves on. */
    fake_uuid_bytes((fake_device){device.gpu, -1}, properties->uuid.bytes);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int ordinal)
{
    cudaError_t error = enter_on(ordinal, __func__);
    if (error)
        return error;
    fake_device device = visible[ordinal];
    bool has_windows = fake_quirk(device.gpu, "sm", 90) >= 80;
    const int values[] = {[cudaDevAttrMultiProcessorCount] = 1,
                          [cudaDevAttrMaxThreadsPerMultiProcessor] = 256,
                          [cudaDevAttrComputeMode] = fake_quirk(device.gpu, "prohibited", 0)
                                                         ? cudaComputeModeProhibited
                                                         : 0,
                          [cudaDevAttrMemoryClockRate] = 4,
                          [cudaDevAttrPageableMemoryAccessUsesHostPageTables] =
                              (int)fake_quirk(device.gpu, "coherent", 0),
                          [cudaDevAttrGlobalMemoryBusWidth] = 5120,
                          [cudaDevAttrMaxPersistingL2CacheSize] =
                              has_windows && device.slice < 0 ? MAX_SET_ASIDE_BYTES : 0,
                          [cudaDevAttrMaxAccessPolicyWindowSize] = has_windows ? 1 << 20 : 0};
    *value = values[which];
    return cudaSuccess;
}

bool fake_is_marked_by_another(const char *name, int gpu)
{
    unsigned pids[FAKE_MAX_MARKS], count = fake_marked_by(name, gpu, pids);
    for (unsigned i = 0; i < count; i++)
        if ((pid_t)pids[i] != getpid() && kill((pid_t)pids[i], 0) == 0)
            return true;
    return false;
}

cudaError_t cudaSetDevice(int ordinal)
{
    cudaError_t error = enter_on(ordinal, __func__);
    if (error)
        return error;
    int gpu = visible[ordinal].gpu;
    /* cuda_runtime_api.h: this makes a context, which any other process's then rules out. */
    if (fake_quirk(gpu, "exclusive", 0)) {
        if (fake_is_marked_by_another("rank", gpu) || fake_is_marked_by_another("context", gpu))
            return cudaErrorDevicesUnavailable;
        fake_mark("context", gpu, true);
    }
    current = ordinal;
    fake_seen.contexts += !has_context[ordinal];
    has_context[ordinal] = true;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    ENTER();
    fake_seen.contexts -= has_context[current];
    has_context[current] = false;
    fake_mark("context", visible[current].gpu, false);
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *reachable, int ordinal, int peer)
{
    ENTER();
    *reachable = ordinal != peer && !fake_quirk(visible[ordinal].gpu, "no-peers", 0);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, int limit)
{
    ENTER();
    *value = fake_seen.set_aside_bytes;
    return limit == cudaLimitPersistingL2CacheSize ? cudaSuccess : cudaErrorUnsupportedLimit;
}

cudaError_t cudaDeviceSetLimit(int limit, size_t value)
{
    ENTER();
    if (limit != cudaLimitPersistingL2CacheSize || fake_quirk(fake_current().gpu, "mps", 0))
        return cudaErrorUnsupportedLimit;
    fake_seen.set_aside_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    ENTER();
    fake_seen.lines_persist = false;
    return cudaSuccess;
}
