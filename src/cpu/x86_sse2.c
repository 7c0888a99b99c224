#include <immintrin.h>

#define KERNEL_SET bws_sse2_kernels
#define KERNEL_NAME "sse2"
#define TARGET __attribute__((target("sse2")))
#define SUPPORTED true
#define VECTOR_BYTES 16
#define STREAM_STORE(to, vector) _mm_stream_si128((void *)(to), (__m128i)(vector))
#define STREAM_FENCE _mm_sfence

#include "cpu/vectors_generic.h"

#include "cpu/kernel_set.h"
