/* Numbers the distinct keys of one size as they first come, from 0. Keys are compared by their
 * bytes, so they must have no padding. */
#ifndef BWS_UTIL_KEY_INDEX_H
#define BWS_UTIL_KEY_INDEX_H

#include <stdint.h>
#include <string.h>

#include "util/alloc.h"

#define BWS_NO_KEY SIZE_MAX

/* For hash tables. */
static inline size_t bws_hash(const char *data, size_t bytes)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        hash = (hash << 23 | hash >> 41) + word * odd;
    }
    for (word = 0; at < bytes; at++)
        word = word << 8 | (unsigned char)data[at];
    hash += word * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

/* It starts as all zero but for `key_bytes`, which is a multiple of 8. */
typedef struct {
    size_t key_bytes;
    BWS_LIST(char) keys; /* `count` and `capacity` are in keys */
    uint32_t *slots;     /* numbers from 1; open addressing, at most half full */
    size_t slot_count;
} bws_key_index;

size_t bws_find_key(const bws_key_index *index, const void *key);
/* Adds it if it is new. */
size_t bws_key_number(bws_key_index *index, const void *key);
void bws_key_index_free(bws_key_index *index);

#endif
