#include "topology/gpus.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/files.h"

#define NVIDIA_VENDOR 0x10de
#define DISPLAY_CLASS 0x03 /* NVSwitches and audio functions have others */

bool bws_is_nvidia_gpu(int64_t vendor_id, int64_t base_class)
{
    return vendor_id == NVIDIA_VENDOR && base_class == DISPLAY_CLASS;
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
    bws_phrase name;
    if (gpu->mig_instance < 0)
        BWS_FORMAT(name.text, "gpu%d", gpu->number);
    else
        BWS_FORMAT(name.text, "gpu%d.%d", gpu->number, gpu->mig_instance);
    return name;
}

void bws_gpus_scan_pci(const char *root, bws_gpus *gpus)
{
    char path[PATH_MAX];
    DIR *folder = opendir(BWS_FORMAT(path, "%s/sys/bus/pci/devices", root));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *address = entry->d_name;
        if (bws_read_field("", "%s/%s/vendor", path, address) != NVIDIA_VENDOR ||
            bws_read_field("", "%s/%s/class", path, address) / 0x10000 != DISPLAY_CLASS)
            continue;
        bws_gpu gpu = bws_gpu_at(0, 0, 0, 0);
        BWS_FORMAT(gpu.pci_address, "%s", address);
        gpu.numa_index = (int)bws_read_field("", "%s/%s/numa_node", path, address);
        gpu.status = BWS_DEVICE_SKIPPED;
        BWS_PUSH(*gpus, gpu);
    }
    closedir(folder);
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
    BWS_EACH (gpu, *gpus)
        if (is_seen(gpu) ? overrules(news->status, gpu->status)
                         : !*gpu->reason || news->status > gpu->status) {
            gpu->status = news->status;
            BWS_FORMAT(gpu->reason, "%s", news->reason);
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
        if (*seen[i].pci_address)
            add_seen(gpus, seen[i], local_rank);
    for (size_t i = 0; i < count; i++)
        if (!*seen[i].pci_address)
            explain_unseen(gpus, &seen[i]);
    bws_gpus_number(gpus);
}

static int compare_gpus(const void *a, const void *b)
{
    const bws_gpu *x = a, *y = b;
    /* Only the domain varies in width. */
    int order = BWS_ORDER(strlen(x->pci_address), strlen(y->pci_address));
    if (!order)
        order = strcmp(x->pci_address, y->pci_address);
    return order ? order : BWS_ORDER(x->mig_instance, y->mig_instance);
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
