#include "topology/gpus.h"

#include <math.h>
#include <string.h>

#include "util/files.h"
#include "util/sysfs.h"

#define NVIDIA_VENDOR 0x10de
#define AMD_VENDOR 0x1002
#define INTEL_VENDOR 0x8086
#define DISPLAY_CLASS 0x03     /* NVSwitches and audio functions have others */
#define ACCELERATOR_CLASS 0x12 /* AMD's MI300 and later */
#define AMD_ES1000 0x515e      /* the console of older servers */

const char *const bws_gpu_vendor_names[] = {BWS_SUPPORTED_GPU_VENDOR, "AMD", "Intel"};

bool bws_gpu_identify(bws_gpu *gpu, const bws_pci_id *id)
{
    bool is_display = id->base_class == DISPLAY_CLASS;
    if (id->vendor == NVIDIA_VENDOR)
        return is_display;
    if (id->vendor == AMD_VENDOR && id->device != AMD_ES1000 &&
        (is_display || id->base_class == ACCELERATOR_CLASS))
        gpu->vendor = BWS_VENDOR_AMD;
    else if (id->vendor == INTEL_VENDOR && is_display && id->bus) /* on bus 0 it is the CPU's own */
        gpu->vendor = BWS_VENDOR_INTEL;
    else
        return false;
    const char *vendor = bws_gpu_vendor_names[gpu->vendor];
    gpu->status = BWS_DEVICE_SKIPPED;
    BWS_FORMAT(gpu->reason, "it is an %s GPU, and only NVIDIA's can be measured", vendor);
    if (id->device >= 0)
        BWS_FORMAT(gpu->model, "%s device %04x", vendor, (unsigned)id->device);
    return true;
}

bws_gpu bws_gpu_at(unsigned domain, unsigned bus, unsigned device, unsigned function)
{
    bws_gpu gpu = {.mig_instance = -1,
                   .numa_index = -1,
                   .memory_kind = "GPU",
                   .memory_bytes = -1,
                   .available_bytes = -1,
                   .l2_bytes = -1,
                   .peak_bytes_per_s = NAN};
    BWS_FORMAT(gpu.pci_address, "%04x:%02x:%02x.%x", domain, bus, device, function);
    return gpu;
}

bws_phrase bws_gpu_name(const bws_gpu *gpu)
{
    if (gpu->mig_instance < 0)
        return bws_phrase_of("gpu%d", gpu->number);
    return bws_phrase_of("gpu%d.%d", gpu->number, gpu->mig_instance);
}

void bws_gpus_scan_pci(const char *root, bws_gpus *gpus)
{
    bws_strings folders = bws_sysfs_list(root, "sys/bus/pci/devices/*");
    BWS_EACH (folder, folders) {
        const char *address = basename(*folder);
        const char *colon = strchr(address, ':');
        bws_pci_id id = {.vendor = bws_read_field("", "%s/vendor", *folder),
                         .device = bws_read_field("", "%s/device", *folder),
                         .base_class = bws_read_field("", "%s/class", *folder) / 0x10000,
                         .bus = colon ? strtol(colon + 1, NULL, 16) : 0};
        bws_gpu gpu = bws_gpu_at(0, 0, 0, 0);
        if (!bws_gpu_identify(&gpu, &id))
            continue;
        /* A virtual function is a share of a card that is listed itself. */
        if (!bws_gpu_is_supported(&gpu) && bws_read_field("", "%s/physfn/vendor", *folder) >= 0)
            continue;
        BWS_FORMAT(gpu.pci_address, "%s", address);
        gpu.numa_index = (int)bws_read_field("", "%s/numa_node", *folder);
        gpu.status = BWS_DEVICE_SKIPPED;
        BWS_PUSH(*gpus, gpu);
    }
    bws_strings_free(&folders);
    bws_gpus_number(gpus);
}

static bool is_seen(const bws_gpu *gpu)
{
    return bws_cpu_set_next(&gpu->seen_by, -1) >= 0;
}

/* A GPU that any rank can use is sound. Otherwise the worst news of it counts. */
static bool overrules(bws_device_status news, bws_device_status known)
{
    return known != BWS_DEVICE_OK && (news == BWS_DEVICE_OK || news > known);
}

/* The worst news that any rank has of the GPUs that none can use. */
static void explain_unseen(bws_gpus *gpus, const bws_gpu *news)
{
    BWS_EACH (gpu, *gpus) {
        bool is_worse = is_seen(gpu) ? overrules(news->status, gpu->status)
                                     : !*gpu->reason || news->status > gpu->status;
        if (is_worse && bws_gpu_is_supported(gpu)) {
            gpu->status = news->status;
            gpu->is_denied = news->is_denied;
            gpu->is_blameless = news->is_blameless;
            BWS_FORMAT(gpu->reason, "%s", news->reason);
        }
    }
}

static void add_seen(bws_gpus *gpus, bws_gpu seen, int local_rank)
{
    bws_gpu *known = NULL;
    BWS_EACH (gpu, *gpus) {
        if (strcmp(gpu->pci_address, seen.pci_address) != 0)
            continue;
        if (gpu->numa_index >= 0)
            seen.numa_index = gpu->numa_index;
        if (gpu->mig_instance == seen.mig_instance)
            known = gpu;
    }
    seen.seen_by = (bws_cpu_set){{0}};
    if (!known) {
        BWS_PUSH(*gpus, seen);
        known = &gpus->at[gpus->count - 1];
    } else if ((!is_seen(known) && known->status <= BWS_DEVICE_SKIPPED) ||
               overrules(seen.status, known->status)) {
        *known = seen;
    }
    /* Compute instances of one MIG slice share its memory, so only the first is measured. */
    if (seen.status == known->status && strcmp(seen.uuid, known->uuid) == 0)
        bws_cpu_set_add(&known->seen_by, local_rank);
}

void bws_gpus_add_view(bws_gpus *gpus, const bws_gpu *seen, size_t count, int local_rank)
{
    for (size_t i = 0; i < count; i++)
        if (*seen[i].pci_address && bws_gpu_is_supported(&seen[i]))
            add_seen(gpus, seen[i], local_rank);
    for (size_t i = 0; i < count; i++)
        if (!*seen[i].pci_address)
            explain_unseen(gpus, &seen[i]);
    bws_gpus_number(gpus);
}

static int compare_gpus(const void *a, const void *b)
{
    const bws_gpu *x = a, *y = b;
    if (x->vendor != y->vendor)
        return BWS_COMPARE(x->vendor, y->vendor);
    /* Only the domain varies in width. */
    int order = BWS_COMPARE(strlen(x->pci_address), strlen(y->pci_address));
    if (!order)
        order = strcmp(x->pci_address, y->pci_address);
    return order ? order : BWS_COMPARE(x->mig_instance, y->mig_instance);
}

void bws_gpus_number(bws_gpus *gpus)
{
    bws_sort(gpus->at, gpus->count, sizeof(bws_gpu), compare_gpus);
    size_t kept = 0;
    int number = -1;
    for (size_t i = 0; i < gpus->count; i++) {
        bws_gpu gpu = gpus->at[i];
        bool same_card = kept && !strcmp(gpus->at[kept - 1].pci_address, gpu.pci_address);
        if (same_card && gpus->at[kept - 1].mig_instance < 0)
            kept--;
        number += !same_card;
        gpu.number = number;
        gpus->at[kept++] = gpu;
    }
    gpus->count = kept;
}

int bws_gpus_count_cards(const bws_gpus *gpus, bool supported)
{
    int cards = 0;
    BWS_EACH (gpu, *gpus)
        cards += bws_gpu_is_supported(gpu) == supported &&
                 (gpu == gpus->at || gpu[-1].number != gpu->number);
    return cards;
}
