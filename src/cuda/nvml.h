/* NVML, which comes with the driver and may be absent. Whatever it cannot tell stays unknown. */
#ifndef BWS_CUDA_NVML_H
#define BWS_CUDA_NVML_H

#include "cuda/nvml_library.h"
#include "topology/gpus.h"

typedef struct {
    const bws_nvml *nvml;         /* NULL where it was not found */
    bws_nvml_handle card, device; /* they differ for a MIG slice */
} bws_nvml_gpu;

/* NULL where it does not load or start. Every other function accepts NULL. */
bws_nvml *bws_nvml_open(void);
void bws_nvml_close(bws_nvml *nvml);

/* Appends the UUID and PCI address of each GPU that the process may use, then of its MIG slices
 * with their instance. Returns whether any GPU is in MIG mode. */
bool bws_nvml_list(const bws_nvml *nvml, bws_gpus *gpus);

bool bws_nvml_is_in_mig_mode(const bws_nvml *nvml, const char *pci_address);

/* A slice's UUID, from either form that CUDA_VISIBLE_DEVICES takes. */
void bws_nvml_resolve(const bws_nvml *nvml, const char *name, char uuid[48]);

bws_nvml_gpu bws_nvml_find(const bws_nvml *nvml, const char *pci_address, const char *uuid);

/* -1 where unknown. */
int64_t bws_nvml_free_bytes(const bws_nvml *nvml, const bws_gpu *gpu);

/* Such as 570.86.15; "" where unknown. */
bws_phrase bws_nvml_driver_version(const bws_nvml *nvml);

/* evidence.c and processes.c: a GPU's state. Nothing is read of a GPU that NVML did not find. */

#define BWS_NVML_SLOWDOWNS 3 /* for heat, by software and by hardware, and by the power brake */

/* Since the driver was loaded; -1 where unknown. */
typedef struct {
    int64_t ecc_corrected, pcie_replays, nvlink_errors;
} bws_gpu_errors;

/* What later readings are counted from. */
typedef struct {
    bws_gpu_errors at_start;
    bws_nvml_handle events;                  /* NULL where Xid events cannot be heard */
    int16_t xid;                             /* the first; 0 for none, and -1 where unknown */
    double slowdowns_ns[BWS_NVML_SLOWDOWNS]; /* at the last reading of the sensors */
    int64_t sensors_read_ns;                 /* 0 before the first */
} bws_nvml_watch;

bws_nvml_watch bws_nvml_start_watch(const bws_nvml_gpu *gpu);
void bws_nvml_end_watch(const bws_nvml_gpu *gpu, const bws_nvml_watch *watch);

/* What does not depend on load: error counters, Xid events, row remapping, NVLinks and the power
 * limit. */
void bws_nvml_read_health(const bws_nvml_gpu *gpu, bws_nvml_watch *watch, bws_evidence *evidence);

/* What changes as soon as the GPU is idle: throttle reasons, clocks and the PCIe link. */
void bws_nvml_read_speeds(const bws_nvml_gpu *gpu, bool has_pcie_link, bws_evidence *evidence);

/* For a soak. A slice gives its card's. */
bws_sensor_values bws_nvml_read_sensors(const bws_nvml_gpu *gpu, bws_nvml_watch *watch);

/* Processes on the GPU that are not the survey's; -1 where unknown. The caller must have a context
 * on it. */
int32_t bws_nvml_other_processes(const bws_nvml_gpu *gpu);

#endif
