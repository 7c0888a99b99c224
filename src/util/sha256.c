#include "util/sha256.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

enum { BLOCK_BYTES = 64, ROUNDS = 64, WORDS = 8, LENGTH_BYTES = 8 };

/* FIPS 180-4 takes these from the cube roots of the first primes. */
static const uint32_t constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, int bits)
{
    return word >> bits | word << (32 - bits);
}

static uint32_t next_word(const uint32_t *end)
{
    uint32_t far = end[-15], near = end[-2];
    return end[-16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + end[-7] +
           (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
}

static void add_block(uint32_t hash[WORDS], const unsigned char *block)
{
    uint32_t schedule[ROUNDS], v[WORDS];
    for (int i = 0; i < 16; i++, block += 4)
        schedule[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    memcpy(v, hash, sizeof v);
#pragma GCC unroll 64 /* which keeps `v` in registers */
    for (int i = 0; i < ROUNDS; i++) {
        if (i >= 16)
            schedule[i] = next_word(schedule + i);
        uint32_t choice = v[6] ^ (v[4] & (v[5] ^ v[6]));
        uint32_t majority = v[1] ^ ((v[0] ^ v[1]) & (v[1] ^ v[2]));
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) + choice +
                         constants[i] + schedule[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + majority;
        const uint32_t next[WORDS] = {first + second, v[0], v[1], v[2],
                                      v[3] + first,   v[4], v[5], v[6]};
        memcpy(v, next, sizeof v);
    }
    for (int i = 0; i < WORDS; i++)
        hash[i] += v[i];
}

/* FIPS 180-4 takes these from the square roots of the first primes. */
static const uint32_t first_hash[WORDS] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                           0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

/* Returns the bytes of the whole blocks that it took. */
static size_t add_blocks(uint32_t hash[WORDS], const unsigned char *data, size_t bytes)
{
    size_t at = 0;
    for (; bytes - at >= BLOCK_BYTES; at += BLOCK_BYTES)
        add_block(hash, data + at);
    return at;
}

/* `rest` holds the bytes after the last whole block. */
static bws_digest finish(uint32_t hash[WORDS], const unsigned char *rest, size_t bytes)
{
    size_t left = bytes % BLOCK_BYTES;
    unsigned char tail[2 * BLOCK_BYTES] = {0};
    size_t tail_bytes = left + 1 + LENGTH_BYTES > BLOCK_BYTES ? 2 * BLOCK_BYTES : BLOCK_BYTES;
    if (left)
        memcpy(tail, rest, left);
    tail[left] = 0x80;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        tail[tail_bytes - 1 - i] = (unsigned char)((uint64_t)bytes * 8 >> 8 * i);
    add_blocks(hash, tail, tail_bytes);

    bws_digest digest;
    for (size_t i = 0; i < WORDS; i++)
        bws_format(digest.text + 8 * i, 9, "%08" PRIx32, hash[i]);
    return digest;
}

bws_digest bws_sha256(const void *data, size_t bytes)
{
    uint32_t hash[WORDS];
    memcpy(hash, first_hash, sizeof hash);
    size_t whole = add_blocks(hash, data, bytes);
    return finish(hash, whole < bytes ? (const unsigned char *)data + whole : NULL, bytes);
}

bws_digest bws_sha256_of_file(int fd, size_t bytes)
{
    uint32_t hash[WORDS];
    memcpy(hash, first_hash, sizeof hash);
    unsigned char piece[64 << 10];
    for (size_t at = 0;;) {
        size_t wanted = BWS_MIN(sizeof piece, bytes - at);
        if (pread(fd, piece, wanted, (off_t)at) != (ssize_t)wanted)
            return (bws_digest){""};
        size_t whole = add_blocks(hash, piece, wanted);
        at += wanted;
        if (at == bytes)
            return finish(hash, piece + whole, bytes);
    }
}
