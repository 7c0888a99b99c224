#ifndef BWS_BENCH_REDUCTION_H
#define BWS_BENCH_REDUCTION_H

#include <stdint.h>

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif
/* CUB's sum. With no scratch, it only says how much it needs. */
cudaError_t bench_cub_sum(void *scratch, size_t *scratch_bytes, const uint64_t *words, size_t count,
                          uint64_t *sum, cudaStream_t stream);
#ifdef __cplusplus
}
#endif

#endif
