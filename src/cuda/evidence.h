/* A GPU's state, as NVML gives it. Nothing is read of a GPU that NVML did not find. */
#ifndef BWS_CUDA_EVIDENCE_H
#define BWS_CUDA_EVIDENCE_H

#include "cuda/nvml.h"

/* Corrected ECC errors since the driver was loaded; -1 where unknown. */
int64_t bws_nvml_corrected_errors(const bws_nvml_gpu *gpu);

/* What does not depend on load: ECC errors, row remapping, NVLinks and the power limit. */
void bws_nvml_read_health(const bws_nvml_gpu *gpu, int64_t corrected_at_start,
                          bws_evidence *evidence);

/* What changes as soon as the GPU is idle: throttle reasons, clocks and the PCIe link. */
void bws_nvml_read_speeds(const bws_nvml_gpu *gpu, bool has_pcie_link, bws_evidence *evidence);

/* For a soak. A slice gives its card's. */
bws_sensor_values bws_nvml_read_sensors(const bws_nvml_gpu *gpu);

/* Processes on the GPU that are not the survey's; -1 where unknown. The caller must have a context
 * on it. */
int32_t bws_nvml_other_processes(const bws_nvml_gpu *gpu);

#endif
