/* Which GPUs this process can use, and why not the others. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/backend.h"
#include "cuda/device.h"
#include "util/units.h"

#define CONTEXT_BYTES (768 * (int64_t)BWS_MIB) /* left free for the worker's own context */
#define OLDEST_CUDA_VERSION 12000              /* that can build bwsurvey */

typedef struct {
    bws_gpus *found;
    bws_heartbeat *heartbeat;
    bws_nvml *nvml;
    bws_gpus listed; /* by NVML */
    bws_gpu trouble; /* the status and reason of a GPU that is the job's, and was not found */
} search;

static void note_trouble(search *s, bws_device_status status, const char *reason)
{
    s->trouble.status = status;
    BWS_FORMAT(s->trouble.reason, "%s", reason);
}

static void note_error(search *s, cudaError_t error, int driver)
{
    char reason[sizeof s->trouble.reason];
    if (error == cudaSuccess || error == cudaErrorNoDevice)
        return;
    if (error == cudaErrorInsufficientDriver && !driver)
        note_trouble(s, BWS_DEVICE_SKIPPED, "no NVIDIA driver library (libcuda.so.1) was found");
    else if (error == cudaErrorInsufficientDriver)
        note_trouble(s, BWS_DEVICE_SKIPPED,
                     BWS_FORMAT(reason,
                                "the NVIDIA driver is too old: it supports CUDA %d.%d, and this "
                                "bwsurvey was built with CUDA %d; %s",
                                driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                                driver >= OLDEST_CUDA_VERSION
                                    ? "rebuild it with the driver's version"
                                    : "update the driver"));
    else
        note_trouble(s, bws_cuda_is_blameless(error) ? BWS_DEVICE_SKIPPED : BWS_DEVICE_FAILED,
                     BWS_FORMAT(reason, "CUDA cannot use it: %s (CUDA error %d)",
                                cudaGetErrorString(error), (int)error));
}

static int driver_version(void)
{
    int version;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

static void add(search *s, bws_gpu gpu)
{
    int64_t free_bytes = bws_nvml_free_bytes(s->nvml, &gpu);
    if (free_bytes < 0 || free_bytes > gpu.memory_bytes)
        free_bytes = gpu.memory_bytes;
    gpu.available_bytes = BWS_MAX(free_bytes - CONTEXT_BYTES, 0);
    if (gpu.mig_instance < 0 && bws_starts_with(gpu.memory_kind, "MIG")) {
        gpu.status = BWS_DEVICE_SKIPPED;
        BWS_FORMAT(gpu.reason, "it is in MIG slices, which cannot be told apart without NVML");
    }
    BWS_PUSH(*s->found, gpu);
}

static void find_whole_gpus(search *s)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    note_error(s, error, driver_version());
    for (int ordinal = 0; !error && ordinal < count; ordinal++) {
        bws_gpu gpu;
        cudaError_t problem = bws_cuda_describe(ordinal, &gpu);
        if (problem)
            note_error(s, problem, driver_version());
        else
            add(s, gpu);
        bws_beat(s->heartbeat);
    }
}

typedef struct {
    cudaError_t error;
    int driver;
    bws_gpu gpu;
} sighting;

static void look_and_exit(const char *name, pid_t parent, sighting *seen)
{
    int count;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    setenv(BWS_VISIBLE_GPUS, name, 1);
    cudaError_t error = cudaGetDeviceCount(&count);
    seen->driver = driver_version();
    seen->error = error ? error : bws_cuda_describe(0, &seen->gpu);
    _exit(0);
}

/* Describes what CUDA shows to a new process that may see only `name`. */
static bool look_from_child(search *s, const char *name, bws_gpu *gpu)
{
    sighting *seen =
        mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (seen == MAP_FAILED) {
        note_error(s, cudaErrorMemoryAllocation, 0);
        return false;
    }
    seen->error = cudaErrorUnknown; /* stays if the child crashes */
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        look_and_exit(name, parent, seen);
    if (child < 0)
        seen->error = cudaErrorOperatingSystem;
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    bws_beat(s->heartbeat);
    note_error(s, seen->error, seen->driver);
    bool found = seen->error == cudaSuccess;
    *gpu = seen->gpu;
    munmap(seen, sizeof *seen);
    return found;
}

static void add_slice(search *s, const bws_gpu *slice)
{
    bws_gpu gpu;
    if (!look_from_child(s, slice->uuid, &gpu))
        return;
    gpu.mig_instance = slice->mig_instance;
    gpu.peak_bytes_per_s = NAN; /* the driver does not promise the slice's own */
    BWS_FORMAT(gpu.uuid, "%s", slice->uuid);
    if (!bws_starts_with(gpu.memory_kind, "MIG")) /* the model's name lacked the profile */
        BWS_FORMAT(gpu.memory_kind, "MIG %s", bws_bytes_text(gpu.memory_bytes).text);
    add(s, gpu);
}

/* A name for a whole card in MIG mode stands for all of its slices. Returns whether it is valid. */
static bool find_named(search *s, const char *name)
{
    char uuid[48] = "";
    bws_gpu card = {0};
    if (bws_starts_with(name, "MIG-"))
        bws_nvml_resolve(s->nvml, name, uuid);
    else if (!look_from_child(s, name, &card))
        return false;
    else if (!bws_nvml_is_in_mig_mode(s->nvml, card.pci_address))
        add(s, card);
    bool is_valid = *card.pci_address;
    BWS_EACH (slice, s->listed)
        if (slice->mig_instance >= 0 &&
            (!strcmp(slice->uuid, uuid) || !strcmp(slice->pci_address, card.pci_address))) {
            add_slice(s, slice);
            is_valid = true;
        }
    return is_valid;
}

/* With MIG, one process is shown only some of the slices, and may be shown no whole GPU beside
 * them. So each device is looked at from a process of its own. */
static void find_one_by_one(search *s)
{
    const char *visible = getenv(BWS_VISIBLE_GPUS);
    if (visible) {
        bws_strings names = {0};
        bws_split(visible, ',', &names);
        BWS_EACH (name, names)
            if (!find_named(s, *name))
                break; /* as CUDA does */
        bws_strings_free(&names);
        return;
    }
    BWS_EACH (gpu, s->listed)
        if (gpu->mig_instance >= 0)
            add_slice(s, gpu);
        else if (!bws_nvml_is_in_mig_mode(s->nvml, gpu->pci_address))
            find_named(s, gpu->uuid);
}

static bool was_found(const search *s, const char *pci_address)
{
    BWS_EACH (gpu, *s->found)
        if (strcmp(gpu->pci_address, pci_address) == 0)
            return true;
    return false;
}

/* Only a GPU that is provably the job's can have failed. */
static void explain_the_rest(search *s, const char *root)
{
    bws_gpus on_bus = {0};
    bws_gpus_scan_pci(root, &on_bus);
    bool cuda_spoke = *s->trouble.reason;
    if (!cuda_spoke)
        note_trouble(s, BWS_DEVICE_FAILED,
                     "it is on the PCI bus and allowed to the job, but CUDA does not list it");
    BWS_EACH (gpu, on_bus) {
        if (was_found(s, gpu->pci_address))
            continue;
        const char *why = bws_why_gpu_is_hidden(root, gpu->pci_address);
        if (!why && !cuda_spoke && bws_nvml_is_in_mig_mode(s->nvml, gpu->pci_address))
            why = "it is in MIG mode, and has no slice that the job may use";
        gpu->is_denied = why == bws_gpu_is_denied;
        gpu->status = why ? BWS_DEVICE_SKIPPED : s->trouble.status;
        if (why && cuda_spoke)
            BWS_FORMAT(gpu->reason, "%s; %s", why, s->trouble.reason);
        else
            BWS_FORMAT(gpu->reason, "%s", why ? why : s->trouble.reason);
        BWS_PUSH(*s->found, *gpu);
    }
    free(on_bus.at);
}

void bws_cuda_discover(const char *root, bws_gpus *gpus, bws_heartbeat *heartbeat)
{
    atomic_store(&heartbeat->in_slow_call, true);
    search s = {.found = gpus, .heartbeat = heartbeat, .nvml = bws_nvml_open()};
    bws_beat(heartbeat);
    if (bws_nvml_list(s.nvml, &s.listed))
        find_one_by_one(&s);
    else
        find_whole_gpus(&s);
    explain_the_rest(&s, root);
    bws_phrase driver = bws_nvml_driver_version(s.nvml);
    BWS_EACH (gpu, *gpus)
        BWS_FORMAT(gpu->driver, "%s", driver.text);
    bws_nvml_close(s.nvml);
    free(s.listed.at);
    bws_beat(heartbeat);
    atomic_store(&heartbeat->in_slow_call, false);
}
