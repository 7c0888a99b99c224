/* One list of a host's GPUs, from the PCI bus and from what each rank's driver shows it. */
#ifndef BWS_TOPOLOGY_GPUS_H
#define BWS_TOPOLOGY_GPUS_H

#include "core/text.h"
#include "topology/topology.h"

bool bws_is_nvidia_gpu(int64_t vendor_id, int64_t base_class);

/* A whole GPU of which only the address is known. */
bws_gpu bws_gpu_at(unsigned domain, unsigned bus, unsigned device, unsigned function);

/* gpu2, or gpu2.7 for a MIG slice. */
bws_phrase bws_gpu_name(const bws_gpu *gpu);

/* Adds the NVIDIA GPUs under `root`/sys. */
void bws_gpus_scan_pci(const char *root, bws_gpus *gpus);

/* Adds what one rank sees. An entry with no PCI address speaks for all that the rank cannot see:
 * its status and reason say why. */
void bws_gpus_add_view(bws_gpus *gpus, const bws_gpu *seen, size_t count, int local_rank);

/* Sorts by PCI address and numbers them. A GPU in slices gives way to its slices. */
void bws_gpus_number(bws_gpus *gpus);

#endif
