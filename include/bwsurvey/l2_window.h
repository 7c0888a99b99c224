/* An L2 access policy window: how a GPU's L2 cache treats one range of addresses. */
#ifndef BWSURVEY_L2_WINDOW_H
#define BWSURVEY_L2_WINDOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bwsurvey/api.h"

typedef enum { BWS_L2_NORMAL, BWS_L2_STREAMING, BWS_L2_PERSISTING } bws_l2_property;

typedef struct {
    const void *base;
    uint64_t bytes;
    double hit_ratio; /* the share of the window that gets `hit`; the rest gets `miss` */
    bws_l2_property hit;
    bws_l2_property miss;
    uint64_t reserved[2]; /* zero; room for later fields */
} bws_l2_window;

/* "normal", "streaming" or "persisting"; NULL for any other value. */
BWS_API const char *bws_l2_property_name(bws_l2_property property);
BWS_API int bws_l2_property_parse(const char *text, bws_l2_property *property, bws_error *err);

/* The empty window, which changes nothing: no bytes, ratio 0, both properties normal. */
BWS_API bws_l2_window bws_l2_window_default(void);

/* A window over `count` elements. Refuses what bws_l2_window_check does, and an overflow. */
BWS_API int bws_l2_window_create(const void *base, uint64_t count, size_t element_bytes,
                                 double hit_ratio, bws_l2_property hit, bws_l2_property miss,
                                 bws_l2_window *window, bws_error *err);

/* The same, with the element size taken from the pointer's type. */
#define BWS_L2_WINDOW_OF(pointer, count, hit_ratio, hit, miss, window, err)                        \
    bws_l2_window_create(pointer, count, sizeof *(pointer), hit_ratio, hit, miss, window, err)

/* Refuses a ratio outside 0 to 1, a persisting miss, and more than the device's `max_bytes`. */
BWS_API int bws_l2_window_check(const bws_l2_window *window, uint64_t max_bytes, bws_error *err);

BWS_API bool bws_l2_window_equal(const bws_l2_window *a, const bws_l2_window *b);

/* Writes and returns as snprintf does. */
BWS_API int bws_l2_window_format(const bws_l2_window *window, char *text, size_t size);

#endif
