#include "util/key_index.h"

#include <stdbool.h>

static const char *key_at(const bws_key_index *index, size_t number)
{
    return index->keys.at + number * index->key_bytes;
}

/* Word by word: memcmp's wider loads would wait for the stores that have just made the key. */
static bool is_same(const char *known, const char *key, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        if (memcmp(known + at, key + at, sizeof(uint64_t)) != 0)
            return false;
    return true;
}

static uint32_t *find_slot(const bws_key_index *index, const char *key)
{
    for (size_t at = bws_hash(key, index->key_bytes);; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot || is_same(key_at(index, *slot - 1), key, index->key_bytes))
            return slot;
    }
}

size_t bws_find_key(const bws_key_index *index, const void *key)
{
    return index->slots ? (size_t)*find_slot(index, key) - 1 : BWS_NO_KEY;
}

static void grow(bws_key_index *index)
{
    free(index->slots);
    index->slot_count = BWS_MAX(4 * index->slot_count, 256);
    index->slots = bws_alloc(index->slot_count, sizeof *index->slots);
    for (size_t i = 0; i < index->keys.count; i++)
        *find_slot(index, key_at(index, i)) = (uint32_t)i + 1;
}

size_t bws_key_number(bws_key_index *index, const void *key)
{
    if (2 * index->keys.count >= index->slot_count)
        grow(index);
    uint32_t *slot = find_slot(index, key);
    if (!*slot) {
        size_t count = index->keys.count++;
        index->keys.at =
            bws_reserve(index->keys.at, &index->keys.capacity, count + 1, index->key_bytes);
        memcpy(index->keys.at + count * index->key_bytes, key, index->key_bytes);
        *slot = (uint32_t)count + 1;
    }
    return *slot - 1;
}

void bws_key_index_free(bws_key_index *index)
{
    free(index->keys.at);
    free(index->slots);
}
