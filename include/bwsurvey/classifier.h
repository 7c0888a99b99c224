/* Tells the access pattern of a stream of addresses, in a fixed amount of memory. */
#ifndef BWSURVEY_CLASSIFIER_H
#define BWSURVEY_CLASSIFIER_H

#include <stdint.h>

#include "bwsurvey/access.h"
#include "bwsurvey/api.h"

/* One thread may use it at a time. */
typedef struct bws_classifier bws_classifier;

typedef enum { BWS_LOAD = 1, BWS_STORE = 2, BWS_LOAD_AND_STORE = 3 } bws_operation;

#define BWS_MOST_ACCESS_BYTES 65536

/* Unknown is NaN for a real number and -1 for a count. */
typedef struct {
    bws_pattern pattern;  /* sequential, strided, random or mixed; unknown for too few accesses */
    bws_access_kind kind; /* read, write or copy; it means nothing where the pattern is unknown */
    double confidence;    /* 0 to 1 */
    int64_t footprint_bytes; /* of the 64-byte lines touched; an estimate above 8 MiB */
    int64_t stride_bytes;    /* the commonest step, forward or backward */
    int64_t streams;         /* how many usually run at once */
    double backward_share;   /* of the accesses in streams */
    double store_share;      /* of the loads and stores that decide the kind */
    double sequential_share, strided_share, random_share; /* of the accesses not set aside */
    int64_t accesses;                                     /* all that were added */
    int64_t repeated_accesses; /* set aside: stack and scalars, used again at once */
    int64_t setup_accesses;    /* set aside: the first filling of data that is read later */
    uint64_t reserved[4];      /* zero; room for later fields */
} bws_classification;

/* NULL where there is no memory for it. */
BWS_API bws_classifier *bws_classifier_create(void);
BWS_API void bws_classifier_destroy(bws_classifier *classifier); /* accepts NULL */

/* A size of 0 is unknown; steps of up to 8 bytes then count as sequential. Refuses an access that
 * is larger than BWS_MOST_ACCESS_BYTES or runs past the last address, and is then unchanged. */
BWS_API int bws_classifier_add(bws_classifier *classifier, uint64_t address, uint32_t size_bytes,
                               bws_operation operation, bws_error *err);

/* Of all the accesses so far. More can follow, and asking does not change later results. */
BWS_API bws_classification bws_classifier_result(bws_classifier *classifier);

#endif
