/* Bookkeeping memory. Running out of it fails the bws_guarded call around it, and with none ends
 * the process with exit code 3, so sizes that come from outside are checked first. Probe buffers do
 * not come from here. */
#ifndef BWS_UTIL_ALLOC_H
#define BWS_UTIL_ALLOC_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define BWS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BWS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BWS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* How bws_guarded follows this thread's memory. */
typedef struct {
    void (*taken)(void *memory);
    void (*released)(void *memory);
    void (*unwind)(void); /* does not return */
} bws_alloc_hooks;

/* This model needs no call into the dynamic loader, which could itself run out of memory. */
#define BWS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
extern BWS_THREAD_LOCAL const bws_alloc_hooks *bws_alloc_watcher;

#define BWS_OUT_OF_MEMORY "out of memory; raise the job's memory limit or ulimit -v"
void bws_out_of_memory(void) __attribute__((noreturn));

/* Zeroed, and never NULL. */
void *bws_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *bws_duplicate(const void *data, size_t bytes) __attribute__((returns_nonnull));
char *bws_strdup(const char *text) __attribute__((returns_nonnull));

void *bws_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* Returns `items`, moved if need be so that it holds `needed` of them. */
static inline void *bws_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    return items && needed <= *capacity ? items : bws_grow(items, capacity, needed, size);
}

/* Asks for huge pages under a large block from malloc, and returns it. A walk over a large table
 * otherwise spends much of its time on page faults and the TLB. Accepts NULL. */
void *bws_on_huge_pages(void *memory, size_t bytes);

/* A growable array. All zero is empty; free(list.at) releases it. */
#define BWS_LIST(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

#define BWS_RESERVE(list, needed)                                                                  \
    ((list).at = bws_reserve((list).at, &(list).capacity, needed, sizeof(__typeof__(*(list).at))))

#define BWS_PUSH(list, ...)                                                                        \
    (BWS_RESERVE(list, (list).count + 1), (list).at[(list).count] = (__VA_ARGS__), (list).count++)

#define BWS_EACH(item, list)                                                                       \
    for (__typeof__(&*(list).at) item = (list).at;                                                 \
         (list).count && (item) < (list).at + (list).count; (item)++)

/* qsort, but an empty array may be NULL. */
void bws_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Keeps equal items in their order. */
void bws_stable_sort(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *));

/* The same, and faster for large items: those of different ranks are not read again. The ranks must
 * agree with `compare`. `rank_of` may be NULL. */
void bws_sort_by_rank(void *items, size_t count, size_t size, uint32_t (*rank_of)(const void *),
                      int (*compare)(const void *, const void *));

/* Sorts, drops repeats, and returns how many items are left. */
size_t bws_sort_unique(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *));

/* For arrays of int64_t. */
int bws_compare_counts(const void *a, const void *b);

/* -1, 0 or 1, for comparison functions. */
#define BWS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
