#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/alloc.h"

int bws_compare_counts(const void *a, const void *b)
{
    return BWS_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Many lists are in order already, or hold one value throughout, which qsort does not notice. */
static bool is_sorted(const char *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare(items + (i - 1) * size, items + i * size) > 0)
            return false;
    return true;
}

void bws_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (!is_sorted(items, count, size, compare))
        qsort(items, count, size, compare);
}

typedef struct {
    char *item;
    uint32_t rank;
} source;

static int compare_sources(const void *a, const void *b, void *context)
{
    int (*const *compare)(const void *, const void *) = context;
    const source *x = a, *y = b;
    int order = x->rank != y->rank ? BWS_COMPARE(x->rank, y->rank) : (*compare)(x->item, y->item);
    return order ? order : BWS_COMPARE(x->item, y->item);
}

/* Sorts pointers to the items, and then moves each item once, along the cycles of that order. */
void bws_sort_by_rank(void *items, size_t count, size_t size, uint32_t (*rank_of)(const void *),
                      int (*compare)(const void *, const void *))
{
    if (is_sorted(items, count, size, compare))
        return;
    char *first = items, *held = bws_alloc(1, size);
    source *sources = bws_alloc(count, sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = (source){first + i * size, rank_of ? rank_of(first + i * size) : 0};
    qsort_r(sources, count, sizeof *sources, compare_sources, &compare);
    for (size_t start = 0; start < count; start++) {
        if (sources[start].item)
            memcpy(held, first + start * size, size);
        for (size_t gap = start, next; sources[gap].item; gap = next) {
            next = (size_t)(sources[gap].item - first) / size;
            memcpy(first + gap * size, next == start ? held : sources[gap].item, size);
            sources[gap].item = NULL;
        }
    }
    free(sources);
    free(held);
}

void bws_stable_sort(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *))
{
    bws_sort_by_rank(items, count, size, NULL, compare);
}

size_t bws_sort_unique(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *))
{
    bws_sort(items, count, size, compare);
    char *first = items;
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++)
        if (compare(first + (kept - 1) * size, first + i * size) != 0)
            memmove(first + kept++ * size, first + i * size, size);
    return kept;
}
