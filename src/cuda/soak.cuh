/* The soak's load. It copies, and on the way takes each half of a word through two equal chains of
 * multiply-adds. Both results are xored into the copy, so they cancel, and a slip in either one
 * spoils the data for good. They are in single precision, which every GPU has at its full rate.
 *
 * The words also make matrices for the tensor cores, which work out AB + AC - A(B + C). That is
 * exactly zero, and is xored into the copy too. */
#ifndef BWS_CUDA_SOAK_CUH
#define BWS_CUDA_SOAK_CUH

#include <math.h>

#include "cuda/passes.cuh"

#define SOAK_CHAIN 16
/* With 3 products a round, this is 192 operations for each byte moved from sm_75 on: about the
 * ratio of an A100's or an H100's tensor cores to its memory, so that both stay busy. */
#define SOAK_ROUNDS 8

/* For two halves in 32 bits. An element of A, B or C is from 1 to 2 in size, and a multiple of
 * 2^-7. So a product is a multiple of 2^-14, and the 48 that make a sum come to under 2^8 in size
 * in any order. A float has 24 bits, so nothing is ever rounded. */
#define HALF_SIGNS 0x80008000U
#define HALF_FRACTIONS 0x03f803f8U
#define HALF_ONES 0x3c003c00U
#define HALF_TWOS 0x40004000U

DEVICE uint32_t chain_of(uint32_t bits, float factor)
{
    float loaded, value;
    bits = (bits & 0x807fffffU) | 0x3f800000U; /* from 1 to 2 in size */
    memcpy(&loaded, &bits, sizeof loaded);
    value = loaded;
    UNROLLED
    for (int step = 0; step < SOAK_CHAIN; step++)
        value = fmaf(value, factor, loaded);
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

DEVICE uint64_t chains_of(uint64_t word, float factor)
{
    return (uint64_t)chain_of((uint32_t)(word >> 32), factor) << 32 |
           chain_of((uint32_t)word, factor);
}

DEVICE uint64_t soaked(const bws_cuda_job *job, uint64_t word)
{
    return word ^ chains_of(word, job->soak_factors[0]) ^ chains_of(word, job->soak_factors[1]);
}

/* 0 unless a tensor core has slipped. */
DEVICE uint32_t tensor_residue(element words)
{
    uint32_t bits[4] = {(uint32_t)words.low, (uint32_t)(words.low >> 32), (uint32_t)words.high,
                        (uint32_t)(words.high >> 32)};
    uint32_t a[4], b[2], c[2], minus_both[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        uint32_t signs = bits[i] & HALF_SIGNS;
        uint32_t of_b = bits[i] & HALF_FRACTIONS, of_c = bits[i + 2] & HALF_FRACTIONS;
        a[i] = (bits[i] << 5 & (HALF_SIGNS | HALF_FRACTIONS)) | HALF_ONES;
        a[i + 2] = (bits[i + 2] << 5 & (HALF_SIGNS | HALF_FRACTIONS)) | HALF_ONES;
        b[i] = signs | HALF_ONES | of_b;
        c[i] = signs | HALF_ONES | of_c;
        minus_both[i] = (signs ^ HALF_SIGNS) | HALF_TWOS | (of_b + of_c) / 2;
    }
    float sums[8] = {0};
    ROLLED
    for (int round = 0; round < SOAK_ROUNDS; round++) {
        multiply_matrices(sums, a, b);
        multiply_matrices(sums, a, c);
        multiply_matrices(sums, a, minus_both);
    }
    uint32_t residue = 0;
    UNROLLED
    for (int i = 0; i < 8; i++) {
        uint32_t sum;
        memcpy(&sum, &sums[i], sizeof sum);
        residue |= sum << 1; /* zero may have either sign */
    }
    return residue;
}

/* A thread past the end of the buffer works on zeros, since a whole warp must multiply. */
DEVICE void soak_pass(const bws_cuda_job *job)
{
    for (tile_run run = tiles_of_block(job); run.left; next_tile(job, &run)) {
        element results[BWS_CUDA_DEPTH];
        work_out(job, BWS_COPY, BWS_CUDA_WIDE_BYTES, run.tile, false, results);
        EACH_LOAD (k) {
            uint64_t index = element_of(run.tile, k, threadIdx.x);
            element result = {soaked(job, results[k].low), soaked(job, results[k].high)};
            result.low ^= tensor_residue(results[k]);
            if (index < job->elements)
                deliver(job, BWS_COPY, BWS_CUDA_WIDE_BYTES, false, index, result);
        }
    }
}

#endif
