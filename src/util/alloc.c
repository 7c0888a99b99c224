#include "util/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIN_HUGE_BYTES ((size_t)32 << 20) /* from which malloc always maps a block of its own */

BWS_THREAD_LOCAL const bws_alloc_hooks *bws_alloc_watcher;

void bws_out_of_memory(void)
{
    if (bws_alloc_watcher)
        bws_alloc_watcher->unwind();
    fputs("bwsurvey: " BWS_OUT_OF_MEMORY "\n", stderr);
    _Exit(3);
}

static void *taken(void *memory)
{
    if (!memory)
        bws_out_of_memory();
    if (bws_alloc_watcher)
        bws_alloc_watcher->taken(memory);
    return memory;
}

/* The advice covers the whole mapping, or realloc would have to copy it in order to move it. */
void *bws_on_huge_pages(void *memory, size_t bytes)
{
    if (memory && bytes >= MIN_HUGE_BYTES) {
        size_t before = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *bws_alloc(size_t count, size_t size)
{
    return taken(bws_on_huge_pages(calloc(count ? count : 1, size ? size : 1), count * size));
}

void *bws_duplicate(const void *data, size_t bytes)
{
    void *copy = taken(malloc(bytes ? bytes : 1));
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *bws_strdup(const char *text)
{
    return bws_duplicate(text, strlen(text) + 1);
}

void *bws_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    *capacity = BWS_MAX(needed, *capacity + *capacity / 2 + 4);
    if (bws_alloc_watcher)
        bws_alloc_watcher->released(items);
    void *moved = *capacity > SIZE_MAX / size ? NULL : realloc(items, *capacity * size);
    if (!moved)
        free(items);
    return taken(bws_on_huge_pages(moved, *capacity * size));
}
