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

static int compare_pointed(const void *a, const void *b, void *context)
{
    int (*const *compare)(const void *, const void *) = context;
    const char *x = *(char *const *)a, *y = *(char *const *)b;
    int order = (*compare)(x, y);
    return order ? order : BWS_COMPARE(x, y);
}

/* Sorts pointers to the items, and then moves each item once, along the cycles of that order. */
void bws_stable_sort(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *))
{
    if (is_sorted(items, count, size, compare))
        return;
    char *first = items, *held = bws_alloc(1, size), **sources = bws_alloc(count, sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = first + i * size;
    qsort_r(sources, count, sizeof *sources, compare_pointed, &compare);
    for (size_t start = 0; start < count; start++) {
        memcpy(held, first + start * size, size);
        for (size_t gap = start, next; sources[gap]; gap = next) {
            next = (size_t)(sources[gap] - first) / size;
            memcpy(first + gap * size, next == start ? held : sources[gap], size);
            sources[gap] = NULL;
        }
    }
    free(sources);
    free(held);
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
