/* Stands in for CUB in the benchmark. It takes a read's time, and gives no sum. */
#include "reduction.h"

cudaError_t bench_cub_sum(void *scratch, size_t *scratch_bytes, const uint64_t *words, size_t count,
                          uint64_t *sum, cudaStream_t stream)
{
    (void)sum;
    *scratch_bytes = 1;
    return scratch ? cudaMemcpyAsync((void *)words, words, count * sizeof *words / 2,
                                     cudaMemcpyDefault, stream)
                   : cudaSuccess;
}
