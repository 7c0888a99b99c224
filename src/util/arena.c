#include "util/arena.h"

#include <string.h>

#define MAX_BLOCK_BYTES ((size_t)16 << 20) /* unless one array needs more */

void *bws_arena_extend(bws_arena *arena, void *array, size_t bytes, size_t more)
{
    char *end = arena->capacity ? arena->blocks.at[arena->blocks.count - 1] + arena->used : NULL;
    if (array && (char *)array + bytes == end && more <= arena->capacity - arena->used) {
        arena->used += more;
        return array;
    }
    if (!end || bytes + more > arena->capacity - arena->used) {
        arena->capacity =
            BWS_MAX(BWS_MIN(4 * arena->capacity, MAX_BLOCK_BYTES), 2 * (bytes + more));
        arena->used = 0;
        end = bws_alloc(arena->capacity, 1);
        BWS_PUSH(arena->blocks, end);
    }
    arena->used += bytes + more;
    return array ? memcpy(end, array, bytes) : end;
}

void bws_arena_free(bws_arena *arena)
{
    BWS_EACH (block, arena->blocks)
        free(*block);
    free(arena->blocks.at);
}
