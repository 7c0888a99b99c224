/* NVML for the fake machine. It is built as libnvidia-ml.so.1, and loaded as the real one is. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* its callers use dlsym */

enum {
    OK,
    INVALID = 2,
    NOT_SUPPORTED,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE,
    NO_DRIVER = 9,
    TIMEOUT,
    LOST = 15
};

typedef const fake_device *handle;

static int give(int gpu, int slice, handle *device)
{
    static fake_device devices[FAKE_MAX_GPUS][FAKE_MAX_SLICES + 1];
    if (gpu < 0 || gpu >= fake_gpu_count())
        return NOT_FOUND;
    devices[gpu][slice + 1] = (fake_device){gpu, slice};
    *device = &devices[gpu][slice + 1];
    return fake_is_listed(gpu) ? OK : LOST;
}

/* The GPU works its queue off while a call takes its time. A slice cannot answer for its card. */
static int answer(handle device, const char *function)
{
    double ms = fake_quirk(device->gpu, "nvml-ms", 0);
    if (ms) { /* a soak asks from another thread, which must otherwise write nothing */
        fake_queued_ms -= ms;
        fake_is_busy &= fake_queued_ms > 0;
    }
    return device->slice < 0 ? (int)fake_quirk(device->gpu, function, OK) : INVALID;
}

/* In real time, the gap between two runs is too short for a GPU to slow down in. */
static bool is_loaded(handle device)
{
    return fake_quirk(device->gpu, "real-time", 0) || fake_is_busy;
}

#define CARD_FIGURE(device, figure, value) (*(value) = (unsigned)(figure), answer(device, __func__))

int nvmlInit_v2(void)
{
    return fake_quirk(-1, "no-nvml", 0) || !fake_quirk(-1, "driver", 1) ? NO_DRIVER : OK;
}

int nvmlShutdown(void)
{
    return OK;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "%g.65.06", fake_quirk(-1, "version", 580));
    return OK;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)fake_gpu_count();
    return OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *device)
{
    return give((int)index, -1, device);
}

/* nvml.h: unlike the look-up by address, it fails if any GPU of the host is lost. */
int nvmlDeviceGetHandleByUUID(const char *uuid, handle *device)
{
    for (int gpu = 0; gpu < fake_gpu_count(); gpu++)
        if (fake_quirk(gpu, "absent", 0))
            return LOST;
    fake_device found;
    return fake_find_uuid(uuid, &found) ? give(found.gpu, found.slice, device) : NOT_FOUND;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, handle *device)
{
    return give((int)strtol(address + strlen("0000:"), NULL, 16) / 16, -1, device);
}

int nvmlDeviceGetUUID(handle device, char *uuid, unsigned size)
{
    fake_uuid(*device, uuid);
    return size >= 48 ? OK : INVALID;
}

int nvmlDeviceGetPciInfo_v3(handle device, unsigned pci[17])
{
    memset(pci, 0, 17 * sizeof *pci);
    return CARD_FIGURE(device, device->gpu * 16 + 8, &pci[5]);
}

int nvmlDeviceGetMemoryInfo(handle device, unsigned long long memory[3])
{
    memory[0] = (device->slice < 0 ? 80ULL : 10ULL) << 30;
    memory[1] = memory[0] / 4 * 3;
    memory[2] = memory[0] - memory[1];
    return OK;
}

int nvmlDeviceGetMigMode(handle device, unsigned *current, unsigned *pending)
{
    *pending = 0;
    return CARD_FIGURE(device, fake_quirk(device->gpu, "mig", -1) >= 0, current);
}

int nvmlDeviceGetMaxMigDeviceCount(handle device, unsigned *count)
{
    return CARD_FIGURE(device, FAKE_MAX_SLICES, count);
}

int nvmlDeviceGetMigDeviceHandleByIndex(handle device, unsigned index, handle *slice)
{
    return index < fake_quirk(device->gpu, "mig", 0) ? give(device->gpu, (int)index, slice)
                                                     : NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(handle slice, handle *device)
{
    return slice->slice < 0 ? INVALID : give(slice->gpu, -1, device);
}

int nvmlDeviceGetGpuInstanceId(handle device, unsigned *instance)
{
    *instance = (unsigned)(FAKE_FIRST_INSTANCE + device->slice);
    return device->slice < 0 ? NOT_SUPPORTED : OK;
}

int nvmlDeviceGetTotalEccErrors(handle device, int type, int counter, unsigned long long *count)
{
    static double grown;
    if (type == 0)
        grown += fake_quirk(device->gpu, "ecc-growth", 0);
    *count = (unsigned long long)(type == 0 ? fake_quirk(device->gpu, "ecc", 0) + grown
                                            : fake_quirk(device->gpu, "uncorrected", 0));
    return counter == 0 ? answer(device, __func__) : INVALID;
}

/* nvml.h: not supported before Ampere, or in MIG mode. */
int nvmlDeviceGetRemappedRows(handle device, unsigned *corrected, unsigned *uncorrected,
                              unsigned *pending, unsigned *failed)
{
    if (fake_quirk(device->gpu, "sm", 90) < 80 || fake_quirk(device->gpu, "mig", 0))
        return NOT_SUPPORTED;
    *corrected = 3;
    *uncorrected = 1;
    *pending = (unsigned)fake_quirk(device->gpu, "remap-pending", 0);
    return CARD_FIGURE(device, fake_quirk(device->gpu, "remap-failed", 0), failed);
}

/* Only the older name, as before driver 535. nvml.h: bit 0 is set while nothing runs. */
int nvmlDeviceGetCurrentClocksThrottleReasons(handle device, unsigned long long *reasons)
{
    *reasons = fake_is_busy ? (unsigned long long)fake_quirk(device->gpu, "throttle", 0) : 1;
    return answer(device, __func__);
}

/* nvml.h: clock 1 is the SMs', and 2 the memory's. */
int nvmlDeviceGetClockInfo(handle device, int clock, unsigned *mhz)
{
    double loaded = clock == 1 ? fake_quirk(device->gpu, "clock", 1980)
                               : fake_quirk(device->gpu, "memory-clock", 2619);
    return clock == 1 || clock == 2 ? CARD_FIGURE(device, is_loaded(device) ? loaded : 345, mhz)
                                    : INVALID;
}

int nvmlDeviceGetEnforcedPowerLimit(handle device, unsigned *milliwatts)
{
    return CARD_FIGURE(device, 1000 * fake_quirk(device->gpu, "watts", 700), milliwatts);
}

/* nvml.h: sensor 0 is the die's. */
int nvmlDeviceGetTemperature(handle device, int sensor, unsigned *celsius)
{
    return sensor ? INVALID : CARD_FIGURE(device, fake_quirk(device->gpu, "celsius", 65), celsius);
}

int nvmlDeviceGetPowerUsage(handle device, unsigned *milliwatts)
{
    return CARD_FIGURE(
        device, 1000 * (is_loaded(device) ? fake_quirk(device->gpu, "draw", 650) : 70), milliwatts);
}

typedef struct {
    unsigned id, scope;
    long long timestamp, latency;
    int type, error;
    unsigned long long value;
} field;

/* nvml.h: 82 is the memory's temperature, and 269 to 271 are the nanoseconds of three slowdowns.
 * Each field has its own type and error, and here the rest of a narrow value is rubbish. */
int nvmlDeviceGetFieldValues(handle device, int count, field *fields)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double slowed_ns =
        fake_quirk(device->gpu, "throttled", 0) * (1e9 * (double)now.tv_sec + (double)now.tv_nsec);
    bool has_counters = fake_quirk(-1, "version", 580) >= 575;
    for (field *each = fields; each < fields + count; each++)
        if (each->id == 82)
            *each = (field){82, .type = 1, .value = 0xdeadULL << 32 | 72};
        else if (each->id >= 269 && each->id <= 271 && has_counters)
            *each = (field){each->id, .type = 3,
                            .value = each->id == 271 ? 5 : (unsigned long long)slowed_ns};
        else
            each->error = NOT_SUPPORTED;
    return answer(device, __func__);
}

typedef struct {
    handle device; /* NULL until one is registered */
    int events_given;
} event_set;

/* Not from the heap: under ASan, a library that calls free cannot be linked with --wrap=free. */
int nvmlEventSetCreate(event_set **set)
{
    static event_set sets[64];
    static _Atomic unsigned made;
    *set = &sets[made++ % (sizeof sets / sizeof *sets)];
    return OK;
}

int nvmlEventSetFree(event_set *set)
{
    *set = (event_set){0};
    return OK;
}

/* nvml.h: type 8 is an Xid. */
int nvmlDeviceRegisterEvents(handle device, unsigned long long types, event_set *set)
{
    set->device = device;
    return types == 8 ? answer(device, __func__) : INVALID;
}

/* Xid 45, the clean-up after a fault, follows the scripted one. */
int nvmlEventSetWait_v2(event_set *set, unsigned long long event[4], unsigned timeout_ms)
{
    (void)timeout_ms;
    double xid = fake_quirk(set->device->gpu, "xid", 0);
    if (!xid || set->events_given == 2)
        return (int)fake_quirk(set->device->gpu, __func__, TIMEOUT);
    event[1] = 8;
    event[2] = set->events_given++ ? 45 : (unsigned long long)xid;
    event[3] = ~0ULL;
    return OK;
}

/* The first links are the ones that are down. */
int nvmlDeviceGetNvLinkState(handle device, unsigned link, unsigned *is_active)
{
    if (fake_quirk(device->gpu, "no-peers", 0))
        return NOT_SUPPORTED;
    double down = FAKE_NVLINKS - fake_quirk(device->gpu, "nvlinks", FAKE_NVLINKS);
    return link < FAKE_NVLINKS ? CARD_FIGURE(device, link >= down, is_active) : INVALID;
}

/* nvml.h: counters 0 and 1 are replays and recoveries, and 2 and 3 are CRC errors. */
int nvmlDeviceGetNvLinkErrorCounter(handle device, unsigned link, int counter,
                                    unsigned long long *count)
{
    static double grown;
    if (fake_quirk(device->gpu, "no-peers", 0))
        return NOT_SUPPORTED;
    bool is_bad = link == 5 && counter == 1;
    grown += is_bad ? fake_quirk(device->gpu, "nvlink-errors", 0) : 0;
    *count = (unsigned long long)(is_bad ? grown : counter > 1 ? 1000 : 0);
    return link < FAKE_NVLINKS ? answer(device, __func__) : INVALID;
}

int nvmlDeviceGetPcieReplayCounter(handle device, unsigned *count)
{
    static double grown;
    return CARD_FIGURE(device, grown += fake_quirk(device->gpu, "replays", 0), count);
}

typedef struct {
    unsigned pid, rest[5];
} process;

/* nvml.h: a list that does not fit gives an error and the size that it needs. */
static int list_processes(handle device, bool with_clients, bool with_server, unsigned *count,
                          process *list)
{
    enum { NO_SUCH_PID = 1 << 23 };
    unsigned pids[1 + FAKE_MAX_MARKS] = {(unsigned)getpid()}, room = *count;
    unsigned ours = with_clients ? 1 + fake_marked_by("rank", device->gpu, pids + 1) : 0;
    unsigned others = with_clients ? (unsigned)fake_quirk(device->gpu, "others", 0) : 0;
    *count = ours + others + with_server;
    if (*count > room)
        return INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++)
        list[i] = (process){i >= ours + others                            ? NO_SUCH_PID - 1
                            : i >= ours || fake_quirk(-1, "container", 0) ? NO_SUCH_PID + i
                                                                          : pids[i]};
    return OK;
}

/* NVIDIA's MPS manual, on nvidia-cuda-mps-server: it is listed in place of its clients. With mps:2
 * they are listed beside it. */
int nvmlDeviceGetComputeRunningProcesses_v3(handle device, unsigned *count, process *list)
{
    double mps = fake_quirk(device->gpu, "mps", 0);
    return list_processes(device, mps != 1, mps > 0, count, list);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(handle device, unsigned *count, process *list)
{
    return list_processes(device, fake_quirk(device->gpu, "mps", 0) > 0, false, count, list);
}

/* A coherent GPU is on the PCI bus too, by a link that its data do not cross. */
int nvmlDeviceGetCurrPcieLinkWidth(handle device, unsigned *width)
{
    double lanes =
        fake_quirk(device->gpu, "coherent", 0) ? 1 : fake_quirk(device->gpu, "lanes", 16);
    return CARD_FIGURE(device, lanes, width);
}

int nvmlDeviceGetMaxPcieLinkWidth(handle device, unsigned *width)
{
    return CARD_FIGURE(device, 16, width);
}

int nvmlDeviceGetCurrPcieLinkGeneration(handle device, unsigned *generation)
{
    return CARD_FIGURE(device, fake_is_busy ? 5 : 1, generation);
}

int nvmlDeviceGetMaxPcieLinkGeneration(handle device, unsigned *generation)
{
    return CARD_FIGURE(device, 5, generation);
}
