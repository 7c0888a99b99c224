/* What a probe does: an access kind and its modifiers, written as one label. */
#ifndef BWSURVEY_ACCESS_H
#define BWSURVEY_ACCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bwsurvey/api.h"
#include "bwsurvey/l2_window.h"
#include "bwsurvey/sync_scope.h"

typedef enum { BWS_COPY, BWS_READ, BWS_WRITE, BWS_SCALE, BWS_ADD, BWS_TRIAD } bws_access_kind;

/* The default size of one buffer, before it grows to outsize the caches. */
#define BWS_DEFAULT_BUFFER_BYTES (UINT64_C(512) << 20)

/* NULL for a value that is no kind. */
BWS_API const char *bws_access_kind_name(bws_access_kind kind);
BWS_API int bws_access_kind_parse(const char *text, bws_access_kind *kind, bws_error *err);

/* How many equal buffers one pass moves; 0 for a value that is no kind. */
BWS_API unsigned bws_access_kind_buffers(bws_access_kind kind);

/* The default buffer, doubled until it is four times `last_level_cache_bytes` (0 where that is
 * unknown), times the kind's buffers. */
BWS_API uint64_t bws_access_kind_default_working_set(bws_access_kind kind,
                                                     uint64_t last_level_cache_bytes);

typedef enum {
    BWS_PATTERN_SEQUENTIAL,
    BWS_PATTERN_STRIDED,
    BWS_PATTERN_RANDOM,
    BWS_PATTERN_CHASE,  /* each load gives the address of the next */
    BWS_PATTERN_MIXED,  /* describes traces and combined metrics; no probe has it */
    BWS_PATTERN_UNKNOWN /* likewise */
} bws_pattern;

/* "sequential", "strided", "random", "chase", "mixed"; "" for unknown. */
BWS_API const char *bws_pattern_name(bws_pattern pattern);

typedef enum {
    BWS_AT_LOCAL,
    BWS_AT_HOST,
    BWS_AT_NUMA,
    BWS_AT_GPU,
    BWS_AT_REMOTE /* a rank on another host */
} bws_memory_place;

/* Which loop a CPU runs: the one that decides verdicts, STREAM's own, or the winner of a race. */
typedef enum { BWS_LOOP_DEFAULT, BWS_LOOP_PLAIN, BWS_LOOP_TUNED } bws_loop;

/* All zero but `kind` is the access with no modifier: (bws_access){.kind = BWS_READ}. */
typedef struct {
    bws_access_kind kind;
    bool streaming;          /* +streaming */
    bws_pattern pattern;     /* +stride, +random, +chase */
    uint64_t stride_bytes;   /* +stride=BYTES */
    uint32_t offset_bytes;   /* +offset=BYTES */
    uint32_t threads;        /* +threads=N; 0 is all of the device's */
    bws_memory_place memory; /* +memory=host, numaN, gpuN or remote */
    uint32_t memory_index;   /* that N */
    bws_sync_scope sync;     /* +sync=SCOPE */
    bool has_l2_window;      /* +l2=RATIO, with the three fields below */
    double l2_hit_ratio;
    bws_l2_property l2_hit;  /* +hit=PROPERTY; persisting when left out */
    bws_l2_property l2_miss; /* +miss=PROPERTY; streaming when left out */
    bool alone;              /* +alone, which needs +memory=host */
    bool soak;               /* +soak: the load of `run --soak`, which is copy+soak */
    uint64_t loop;           /* +plain, +tuned: a bws_loop */
    double load_share;       /* +loaded=SHARE; 1 for +loaded, and 0 without it */
    uint64_t reserved[1];    /* zero; room for later modifiers */
} bws_access;

/* Holds any label and its terminator. */
#define BWS_ACCESS_LABEL_SIZE 192

/* Takes modifiers in any order and any letter case. Refuses those that contradict each other. */
BWS_API int bws_access_parse(const char *label, bws_access *access, bws_error *err);

/* Writes the one canonical label, and returns `label`. */
BWS_API const char *bws_access_label(const bws_access *access, char label[BWS_ACCESS_LABEL_SIZE]);

#endif
