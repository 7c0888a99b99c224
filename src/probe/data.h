/* What the buffers hold, and in which order patterns visit them. Shared by the CPU and the GPU
 * kernels, and computed from an index so that any word can be checked without a second copy. */
#ifndef BWS_PROBE_DATA_H
#define BWS_PROBE_DATA_H

#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BWS_ANYWHERE static __host__ __device__ __forceinline__
#else
#define BWS_ANYWHERE static inline __attribute__((always_inline))
#endif

#define BWS_WORD_BYTES 8
#define BWS_SCALAR 3.0                             /* STREAM's */
#define BWS_GOLDEN UINT64_C(0x9e3779b97f4a7c15)    /* odd, with well-spread multiples */
#define BWS_PASS_STEP UINT64_C(0xd1b54a32d192ed03) /* so that no two passes write the same */

/* Sixty pseudo-random bits, shaped as a double of normal size. Its last two bits are zero, so
 * three times it is exact, and a triad gives the same result whether it is fused or not. */
BWS_ANYWHERE uint64_t bws_data_word(uint64_t seed, uint64_t index)
{
    uint64_t spread = seed + index * BWS_GOLDEN;
    uint64_t product = (spread & 0xffffffff) * (spread >> 32);
    uint64_t folded = product ^ product >> 32 ^ product << 32;
    return ((spread ^ folded) & UINT64_C(0x9ffffffffffffffc)) | UINT64_C(1) << 61;
}

/* What `write` stores. One addition a store keeps it as fast as storing a constant. */
BWS_ANYWHERE uint64_t bws_written_word(uint64_t seed, uint64_t pass, uint64_t index)
{
    return seed + pass * BWS_PASS_STEP + index * BWS_GOLDEN;
}

/* A seed for each `stream`, unrelated to its neighbours'. */
BWS_ANYWHERE uint64_t bws_derive_seed(uint64_t seed, uint64_t stream)
{
    uint64_t mixed = (seed + stream + 1) * BWS_PASS_STEP;
    return (mixed ^ mixed >> 31) * BWS_GOLDEN;
}

BWS_ANYWHERE double bws_as_double(uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

BWS_ANYWHERE uint64_t bws_as_word(double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

/* A permutation of the numbers below 2^bits. */
BWS_ANYWHERE uint64_t bws_shuffle(uint64_t index, unsigned bits)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    unsigned half = bits / 2 + 1;
    index = (index * BWS_GOLDEN + 1) & mask;
    index = ((index ^ index >> half) * BWS_PASS_STEP) & mask;
    index = ((index ^ index >> half) * BWS_GOLDEN) & mask;
    return index ^ index >> half;
}

/* The largest `bits` with 2^bits at most `count`. */
BWS_ANYWHERE unsigned bws_bits_within(uint64_t count)
{
    unsigned bits = 0;
    while (count >> bits > 1)
        bits++;
    return bits;
}

/* The line that a random pass visits at `step`. Its 2^bits steps visit no line twice, reach across
 * all the lines, and need no branch, whose misses would hold back the loads. */
BWS_ANYWHERE uint64_t bws_random_line(uint64_t step, uint64_t lines, unsigned bits)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)bws_shuffle(step, bits) * lines >> bits);
}

/* The line at `place` in the one cycle through all the lines that a chase follows. */
BWS_ANYWHERE uint64_t bws_cycle_line(uint64_t place, uint64_t lines, unsigned bits)
{
    bits += lines > UINT64_C(1) << bits;
    do
        place = bws_shuffle(place, bits);
    while (place >= lines);
    return place;
}

#endif
