#include "cuda/nvml.h"

#include <dlfcn.h>
#include <string.h>

#define UUID_BYTES 96
#define VERSION_BYTES 80

#define BIND(field, name) (nvml.field = (__typeof__(nvml.field))dlsym(library, "nvml" name))
#define ASK(...) BWS_NVML_ASK(nvml, __VA_ARGS__)

bws_nvml *bws_nvml_open(void)
{
    /* Never unloaded, since it may leave threads behind. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    bws_nvml nvml = {0};
    if (!library || !BIND(init, "Init_v2") || !BIND(shutdown, "Shutdown") || nvml.init())
        return NULL;
    BIND(driver, "SystemGetDriverVersion");
    BIND(count, "DeviceGetCount_v2");
    BIND(by_index, "DeviceGetHandleByIndex_v2");
    BIND(by_uuid, "DeviceGetHandleByUUID");
    BIND(by_address, "DeviceGetHandleByPciBusId_v2");
    BIND(uuid, "DeviceGetUUID");
    BIND(pci, "DeviceGetPciInfo_v3");
    BIND(memory, "DeviceGetMemoryInfo");
    BIND(mig_mode, "DeviceGetMigMode");
    BIND(max_slices, "DeviceGetMaxMigDeviceCount");
    BIND(slice, "DeviceGetMigDeviceHandleByIndex");
    BIND(instance, "DeviceGetGpuInstanceId");
    BIND(ecc, "DeviceGetTotalEccErrors");
    if (!BIND(throttle, "DeviceGetCurrentClocksEventReasons"))
        BIND(throttle, "DeviceGetCurrentClocksThrottleReasons");
    BIND(processes, "DeviceGetComputeRunningProcesses_v3");
    BIND(mps_processes, "DeviceGetMPSComputeRunningProcesses_v3");
    BIND(remapped_rows, "DeviceGetRemappedRows");
    BIND(clock, "DeviceGetClockInfo");
    BIND(power_limit, "DeviceGetEnforcedPowerLimit");
    BIND(power, "DeviceGetPowerUsage");
    BIND(temperature, "DeviceGetTemperature");
    BIND(fields, "DeviceGetFieldValues");
    BIND(create_events, "EventSetCreate");
    BIND(free_events, "EventSetFree");
    BIND(register_events, "DeviceRegisterEvents");
    BIND(next_event, "EventSetWait_v2");
    BIND(nvlink_state, "DeviceGetNvLinkState");
    BIND(nvlink_errors, "DeviceGetNvLinkErrorCounter");
    BIND(pcie_replays, "DeviceGetPcieReplayCounter");
    BIND(width, "DeviceGetCurrPcieLinkWidth");
    BIND(max_width, "DeviceGetMaxPcieLinkWidth");
    BIND(generation, "DeviceGetCurrPcieLinkGeneration");
    BIND(max_generation, "DeviceGetMaxPcieLinkGeneration");
    return bws_duplicate(&nvml, sizeof nvml);
}

void bws_nvml_close(bws_nvml *nvml)
{
    if (nvml)
        nvml->shutdown();
    free(nvml);
}

static bool read_uuid(const bws_nvml *nvml, bws_nvml_handle device, char uuid[48])
{
    char text[UUID_BYTES] = "";
    bool known = ASK(uuid, device, text, sizeof text);
    bws_format(uuid, 48, "%s", known ? text : "");
    return known;
}

static bool is_sliced(const bws_nvml *nvml, bws_nvml_handle card)
{
    unsigned current, pending;
    return ASK(mig_mode, card, &current, &pending) && current;
}

static void list_slices(const bws_nvml *nvml, bws_nvml_handle card, bws_gpu gpu, bws_gpus *gpus)
{
    unsigned most, instance;
    bws_nvml_handle slice;
    if (!ASK(max_slices, card, &most))
        return;
    for (unsigned i = 0; i < most; i++)
        if (ASK(slice, card, i, &slice) && ASK(instance, slice, &instance) &&
            read_uuid(nvml, slice, gpu.uuid)) {
            gpu.mig_instance = (int)instance;
            BWS_PUSH(*gpus, gpu);
        }
}

bool bws_nvml_list(const bws_nvml *nvml, bws_gpus *gpus)
{
    unsigned count;
    bool any_sliced = false;
    if (!ASK(count, &count))
        return false;
    for (unsigned i = 0; i < count; i++) {
        bws_nvml_handle card;
        bws_nvml_pci_info pci;
        if (!ASK(by_index, i, &card) || !ASK(pci, card, &pci))
            continue;
        bws_gpu gpu = bws_gpu_at(pci.domain, pci.bus, pci.device, 0);
        if (read_uuid(nvml, card, gpu.uuid))
            BWS_PUSH(*gpus, gpu);
        if (is_sliced(nvml, card)) {
            any_sliced = true;
            list_slices(nvml, card, gpu, gpus);
        }
    }
    return any_sliced;
}

bool bws_nvml_is_in_mig_mode(const bws_nvml *nvml, const char *pci_address)
{
    bws_nvml_handle card;
    return ASK(by_address, pci_address, &card) && is_sliced(nvml, card);
}

void bws_nvml_resolve(const bws_nvml *nvml, const char *name, char uuid[48])
{
    bws_nvml_handle device;
    bws_format(uuid, 48, "%s", name);
    if (strchr(name, '/') && ASK(by_uuid, name, &device))
        read_uuid(nvml, device, uuid);
}

static bool find_slice(const bws_nvml *nvml, const char *uuid, bws_nvml_gpu *gpu)
{
    unsigned most;
    char found[48];
    if (!ASK(max_slices, gpu->card, &most))
        return false;
    for (unsigned i = 0; i < most; i++)
        if (ASK(slice, gpu->card, i, &gpu->device) && read_uuid(nvml, gpu->device, found) &&
            !strcmp(found, uuid))
            return true;
    return false;
}

/* By address, since a look-up by UUID fails when any GPU of the host has fallen off the bus. */
bws_nvml_gpu bws_nvml_find(const bws_nvml *nvml, const char *pci_address, const char *uuid)
{
    bws_nvml_gpu gpu = {nvml};
    if (!ASK(by_address, pci_address, &gpu.card))
        return (bws_nvml_gpu){0};
    gpu.device = gpu.card;
    return !bws_starts_with(uuid, "MIG-") || find_slice(nvml, uuid, &gpu) ? gpu : (bws_nvml_gpu){0};
}

int64_t bws_nvml_free_bytes(const bws_nvml *nvml, const bws_gpu *gpu)
{
    bws_nvml_gpu found = bws_nvml_find(nvml, gpu->pci_address, gpu->uuid);
    bws_nvml_memory_info memory;
    return found.nvml && ASK(memory, found.device, &memory) ? (int64_t)memory.free : -1;
}

bws_phrase bws_nvml_driver_version(const bws_nvml *nvml)
{
    char text[VERSION_BYTES];
    return bws_phrase_of("%s", ASK(driver, text, sizeof text) ? text : "");
}
