#include "reduction.h"

#include <cub/device/device_reduce.cuh>

cudaError_t bench_cub_sum(void *scratch, size_t *scratch_bytes, const uint64_t *words, size_t count,
                          uint64_t *sum, cudaStream_t stream)
{
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, words, sum, count, stream);
}
