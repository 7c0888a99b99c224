#include <immintrin.h>

#define KERNEL_SET bws_avx512_kernels
#define KERNEL_NAME "avx512"
#define TARGET __attribute__((target("avx512f")))
#define SUPPORTED __builtin_cpu_supports("avx512f")
#define VECTOR_BYTES 64
#define STREAM_STORE(to, vector) _mm512_stream_si512((void *)(to), (__m512i)(vector))
#define STREAM_FENCE _mm_sfence

#include "cpu/vectors_generic.h"

#include "cpu/kernel_set.h"
