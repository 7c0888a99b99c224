/* A pool that holds each distinct string once, so that pooled names compare by pointer and have a
 * small number to index arrays with. */
#ifndef BWS_UTIL_NAMES_H
#define BWS_UTIL_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct bws_names bws_names;

bws_names *bws_names_create(void);
void bws_names_destroy(bws_names *names);

/* Bytes that are not UTF-8 become '?', so that every file and report can hold the name. */
const char *bws_intern_bytes(bws_names *names, const char *text, size_t length);
/* NULL counts as "". */
const char *bws_intern(bws_names *names, const char *text);

/* Pools the text, and returns whether it was new. */
bool bws_add_name(bws_names *names, const char *text);

/* For assertions: it reads the id that only a pooled name has. */
bool bws_is_pooled(const bws_names *names, const char *text);

size_t bws_names_count(const bws_names *names);

/* Renumbers the pool so that ids rise in natural order. */
void bws_names_sort(bws_names *names);

/* Of a pooled name: below bws_names_count. */
static inline uint32_t bws_name_id(const char *name)
{
    return ((const uint32_t *)(const void *)name)[-1];
}

#endif
