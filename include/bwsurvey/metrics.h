/* The metrics record: what one access to memory moved, how fast, and how. */
#ifndef BWSURVEY_METRICS_H
#define BWSURVEY_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bwsurvey/access.h"
#include "bwsurvey/api.h"

typedef enum {
    BWS_MEMORY_UNKNOWN,
    BWS_MEMORY_HOST,
    BWS_MEMORY_PINNED_HOST,
    BWS_MEMORY_DEVICE,
    BWS_MEMORY_MIXED /* of combined records that differ */
} bws_memory_type;

/* Unknown is NaN for a real number and -1 for a count. Start from bws_metrics_empty(). */
typedef struct {
    int64_t bytes;
    double duration_ns;
    int64_t access_count;  /* loads and stores, each of one register */
    double cache_hit_rate; /* 0 to 1 */
    int64_t cache_misses;
    double latency_ns;
    double peak_bytes_per_s; /* the hardware's, which efficiency is measured against */
    int64_t peak_memory_bytes;
    int32_t fragmentation_events; /* huge pages asked for and not granted; allocations retried */
    int32_t alignment_bytes;      /* the largest power of two that divides every address */
    int32_t coalesced;            /* 1 where neighbouring accesses are neighbours in memory, or 0 */
    bws_pattern pattern;
    bws_memory_type source, destination;
    uint64_t reserved[2]; /* zero; room for later fields */
} bws_metrics;

/* "host", "pinned-host", "device", "mixed"; "" for unknown. */
BWS_API const char *bws_memory_type_name(bws_memory_type type);

/* No bytes in no time, and all else unknown. Combining with it changes nothing. */
BWS_API bws_metrics bws_metrics_empty(void);
BWS_API bws_metrics bws_metrics_from_transfer(int64_t bytes, double duration_ns);

typedef struct {
    int64_t start_ns;
} bws_stopwatch;

BWS_API bws_stopwatch bws_stopwatch_start(void);
/* A transfer of `bytes` that took from the start until now. */
BWS_API bws_metrics bws_metrics_from_stopwatch(bws_stopwatch watch, int64_t bytes);

/* Each is NaN where what it needs is unknown, or where it would divide by zero. */
BWS_API double bws_metrics_bytes_per_s(const bws_metrics *metrics);
BWS_API double bws_metrics_mb_per_s(const bws_metrics *metrics); /* 10^6 */
BWS_API double bws_metrics_gb_per_s(const bws_metrics *metrics); /* 10^9 */
BWS_API double bws_metrics_bytes_per_access(const bws_metrics *metrics);
BWS_API double bws_metrics_latency_us(const bws_metrics *metrics);
/* Measured over peak, 0 to 1. Above the peak it is NaN: that peak cannot be this transfer's. */
BWS_API double bws_metrics_efficiency(const bws_metrics *metrics);

/* Both are false where it is unknown. */
BWS_API bool bws_metrics_is_cross_device(const bws_metrics *metrics); /* device to or from host */
BWS_API bool bws_metrics_is_high_performance(const bws_metrics *metrics); /* efficiency > 0.8 */

/* Unknown equals unknown. Equal records hash alike. */
BWS_API bool bws_metrics_equal(const bws_metrics *a, const bws_metrics *b);
BWS_API uint64_t bws_metrics_hash(const bws_metrics *metrics);

/* In both, counts add, hit rate and latency are weighted by accesses, a field that is unknown on
 * either side stays unknown, and one that would overflow becomes so. A record of no bytes in no
 * time adds nothing to another. */
BWS_API bws_metrics bws_metrics_in_sequence(const bws_metrics *a,
                                            const bws_metrics *b); /* durations add */
BWS_API bws_metrics bws_metrics_side_by_side(const bws_metrics *a,
                                             const bws_metrics *b); /* bandwidths add */

/* One line, and one line a field. Both write and return as snprintf does. */
BWS_API int bws_metrics_format(const bws_metrics *metrics, char *text, size_t size);
BWS_API int bws_metrics_format_detailed(const bws_metrics *metrics, char *text, size_t size);

#endif
