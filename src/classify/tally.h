/* Counts of classified accesses, and what they add up to. */
#ifndef BWS_CLASSIFY_TALLY_H
#define BWS_CLASSIFY_TALLY_H

#include "classify/streams.h"

#define BWS_TALLY_PATTERNS (BWS_PATTERN_RANDOM + 1)

/* Finds the commonest of any number of values: a new one takes the place of the rarest. */
typedef struct {
    uint64_t value[16];
    int64_t votes[16];
} bws_poll;

typedef struct {
    int64_t accesses, loads, stores, backward;
    bws_poll steps;
} bws_pattern_tally;

/* All zero is empty. */
typedef struct {
    bws_pattern_tally of[BWS_TALLY_PATTERNS];
    bws_poll streams;
    int64_t repeated;
} bws_tally;

/* Of a window that bws_find_streams has been through, with what it returned. */
bws_tally bws_tally_window(const bws_window *window, int streams);
void bws_tally_add(bws_tally *sum, const bws_tally *more);
int64_t bws_tally_accesses(const bws_tally *tally); /* without the repeated ones */

/* Fills all but the footprint and the counts of accesses. */
bws_classification bws_tally_conclude(const bws_tally *tally);

#endif
