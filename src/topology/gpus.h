/* One list of a host's GPUs, from the PCI bus and from what each rank's driver shows it. */
#ifndef BWS_TOPOLOGY_GPUS_H
#define BWS_TOPOLOGY_GPUS_H

#include "topology/topology.h"
#include "util/text.h"

extern const char *const bws_gpu_vendor_names[3];

static inline bool bws_gpu_is_supported(const bws_gpu *gpu)
{
    return gpu->vendor == BWS_VENDOR_NVIDIA;
}

typedef struct {
    int64_t vendor, device, base_class, bus;
} bws_pci_id;

/* Whether the PCI function is a GPU. If so, it sets the vendor, and skips one that is unsupported.
 */
bool bws_gpu_identify(bws_gpu *gpu, const bws_pci_id *id);

/* A whole GPU of which only the address is known. */
bws_gpu bws_gpu_at(unsigned domain, unsigned bus, unsigned device, unsigned function);

/* gpu2, or gpu2.7 for a MIG slice. */
bws_phrase bws_gpu_name(const bws_gpu *gpu);

/* Adds the GPUs under `root`/sys. */
void bws_gpus_scan_pci(const char *root, bws_gpus *gpus);

/* Adds what one rank sees. An entry with no PCI address speaks for all that the rank cannot see:
 * its status and reason say why. */
void bws_gpus_add_view(bws_gpus *gpus, const bws_gpu *seen, size_t count, int local_rank);

/* Sorts by PCI address and numbers them, NVIDIA's first so that their names do not depend on the
 * others. A GPU in slices gives way to its slices. */
void bws_gpus_number(bws_gpus *gpus);

/* Of a numbered list. A GPU in slices counts once. */
int bws_gpus_count_cards(const bws_gpus *gpus, bool supported);

#define BWS_VISIBLE_GPUS "CUDA_VISIBLE_DEVICES"

extern const char bws_gpu_is_denied[]; /* one of the reasons below */

/* NULL where this process is surely allowed the GPU. Reading the driver's files may hang. */
const char *bws_why_gpu_is_hidden(const char *root, const char *pci_address);

/* Whether it is allowed every GPU on the PCI bus. This one never enters the driver. */
bool bws_has_every_gpu(const char *root);

#endif
