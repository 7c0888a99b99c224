#include <immintrin.h>

#define KERNEL_SET bws_avx2_kernels
#define KERNEL_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define SUPPORTED (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define VECTOR_BYTES 32
#define STREAM_STORE(to, vector) _mm256_stream_si256((void *)(to), (__m256i)(vector))
#define STREAM_FENCE _mm_sfence

#include "cpu/vectors_generic.h"

#include "cpu/kernel_set.h"
