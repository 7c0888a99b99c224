/* The set of cache lines that a trace touched. Once it is full it keeps only the lines whose hash
 * falls in an ever smaller range, so counts become estimates and memory stays fixed. */
#ifndef BWS_CLASSIFY_FOOTPRINT_H
#define BWS_CLASSIFY_FOOTPRINT_H

#include <stddef.h>
#include <stdint.h>

#define BWS_TRACE_LINE_BYTES 64
#define BWS_FOOTPRINT_LINES ((size_t)1 << 17)

/* What is known of a line. */
enum {
    BWS_LINE_TOUCHED = 1,
    BWS_LINE_LOADED = 2,
    BWS_LINE_FILLED = 4,
    BWS_LINE_LOADED_AFTER_FILLING = 8
};

/* All zero is empty. */
typedef struct {
    uint64_t slots[2 * BWS_FOOTPRINT_LINES]; /* a line's address, with its marks in the low bits */
    uint64_t spare[BWS_FOOTPRINT_LINES];
    size_t count;
    unsigned halvings;
} bws_footprint;

/* Adds the line of `address`. Returns its slot, for marks, or NULL where it is not sampled. */
uint64_t *bws_footprint_touch(bws_footprint *footprint, uint64_t address);

/* The bytes of the lines that have that mark. */
int64_t bws_footprint_bytes(const bws_footprint *footprint, unsigned mark);

#endif
