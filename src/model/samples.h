/* A survey's samples. They outnumber its rows tenfold, so each is kept as its differences from the
 * one before it, which take about a quarter of the room. */
#ifndef BWS_MODEL_SAMPLES_H
#define BWS_MODEL_SAMPLES_H

#include <stdbool.h>

#include "model/rows.h"
#include "util/alloc.h"

typedef BWS_LIST(unsigned char) bws_packed_samples;

/* Appends one to those of `row`, which must be the last that got any. `last` carries what the next
 * call for the row needs. */
void bws_pack_sample(bws_packed_samples *all, bws_measurement *row, bws_sample *last,
                     bws_sample sample);

/* A walk over the samples of one row, which lasts until more are packed. */
typedef struct {
    const unsigned char *next;
    uint32_t left;
    bws_sample sample;
} bws_sample_walk;

bws_sample_walk bws_walk_samples(const bws_packed_samples *all, const bws_measurement *row);

/* Puts the next in `walk->sample`, or returns false. */
bool bws_next_sample(bws_sample_walk *walk);

/* Appends the samples that `row` has in `from` to `to`, and points the row at those. */
void bws_copy_samples(bws_packed_samples *to, const bws_packed_samples *from, bws_measurement *row);

/* The row's `stored_samples` as an array, which the caller frees. */
bws_sample *bws_unpack_samples(const bws_packed_samples *all, const bws_measurement *row);

#endif
