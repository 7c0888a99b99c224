#include "cuda/device.h"

#include <string.h>

static void format_uuid(const cudaUUID_t *uuid, char text[48])
{
    bws_format(text, 48, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        bool follows_dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        bws_format(text + strlen(text), 48 - strlen(text), "%s%02x", follows_dash ? "-" : "",
                   (unsigned char)uuid->bytes[i]);
    }
}

/* 0 where unknown. CUDA 13 has some figures only as attributes. */
static int attribute(enum cudaDeviceAttr which, int ordinal)
{
    int value;
    return cudaDeviceGetAttribute(&value, which, ordinal) == cudaSuccess ? value : 0;
}

cudaError_t bws_cuda_describe(int ordinal, bws_gpu *gpu)
{
    struct cudaDeviceProp properties;
    cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
    if (error)
        return error;
    *gpu = bws_gpu_at((unsigned)properties.pciDomainID, (unsigned)properties.pciBusID,
                      (unsigned)properties.pciDeviceID, 0);
    format_uuid(&properties.uuid, gpu->uuid);
    BWS_FORMAT(gpu->model, "%s", properties.name);
    gpu->memory_bytes = (int64_t)properties.totalGlobalMem;
    gpu->l2_bytes = properties.l2CacheSize > 0 ? properties.l2CacheSize : -1;

    const char *profile = strstr(properties.name, "MIG "); /* "NVIDIA H100 MIG 1g.10gb" */
    double clock_hz = 1e3 * attribute(cudaDevAttrMemoryClockRate, ordinal);
    double bus_bytes = attribute(cudaDevAttrGlobalMemoryBusWidth, ordinal) / 8.0;
    if (profile)
        BWS_FORMAT(gpu->memory_kind, "%s", profile);
    else if (clock_hz > 0 && bus_bytes > 0)
        gpu->peak_bytes_per_s = 2 * clock_hz * bus_bytes;
    if (attribute(cudaDevAttrComputeMode, ordinal) == cudaComputeModeProhibited) {
        gpu->status = BWS_DEVICE_SKIPPED;
        BWS_FORMAT(gpu->reason, "its compute mode is set to prohibited");
    }
    return cudaSuccess;
}

cudaError_t bws_cuda_find(const char *uuid, int *ordinal)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    *ordinal = -1;
    for (int i = 0; !error && *ordinal < 0 && i < count; i++) {
        bws_gpu gpu;
        if (bws_cuda_describe(i, &gpu) == cudaSuccess && strcmp(gpu.uuid, uuid) == 0)
            *ordinal = i;
    }
    return error;
}
