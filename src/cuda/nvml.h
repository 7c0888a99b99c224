/* NVML, which comes with the driver and may be absent. Whatever it cannot tell stays unknown. */
#ifndef BWS_CUDA_NVML_H
#define BWS_CUDA_NVML_H

#include "topology/topology.h"

typedef struct bws_nvml bws_nvml;

/* NULL where it does not load or start. Every other function accepts NULL. */
bws_nvml *bws_nvml_open(void);
void bws_nvml_close(bws_nvml *nvml);

/* Appends the UUID and PCI address of each GPU that the process may use, then of its MIG slices
 * with their instance. Returns whether any GPU is in MIG mode. */
bool bws_nvml_list(const bws_nvml *nvml, bws_gpus *gpus);

bool bws_nvml_is_in_mig_mode(const bws_nvml *nvml, const char *pci_address);

/* A slice's UUID, from either form that CUDA_VISIBLE_DEVICES takes; "" where it is unknown. */
void bws_nvml_resolve(const bws_nvml *nvml, const char *name, char uuid[48]);

/* -1 where unknown. */
int64_t bws_nvml_free_bytes(const bws_nvml *nvml, const char *uuid);

/* Adds ECC counts, throttle reasons, other processes and the PCIe link to the evidence. The caller
 * must have a context on the GPU. */
void bws_nvml_observe(const bws_nvml *nvml, const char *uuid, bws_evidence *evidence);

#endif
