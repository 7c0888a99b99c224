/* Memory for many small arrays that are freed together. They lie side by side in a few large
 * blocks, with no gaps. */
#ifndef BWS_UTIL_ARENA_H
#define BWS_UTIL_ARENA_H

#include "util/alloc.h"

/* All zero is empty. */
typedef struct {
    BWS_LIST(char *) blocks;
    size_t used, capacity; /* of the last block, in bytes */
} bws_arena;

/* Like realloc, for an array of this arena or NULL. The array that was extended last grows in
 * place. Any other is copied, and its old place is lost. */
void *bws_arena_extend(bws_arena *arena, void *array, size_t bytes, size_t more)
    __attribute__((returns_nonnull));
void bws_arena_free(bws_arena *arena);

#endif
