/* Finds the streams in a window of consecutive accesses. A stream is a long run of addresses a
 * fixed step apart, in which neighbours were touched at nearly the same time. */
#ifndef BWS_CLASSIFY_STREAMS_H
#define BWS_CLASSIFY_STREAMS_H

#include "bwsurvey/classifier.h"

#define BWS_WINDOW_ACCESSES 4096
#define BWS_WINDOW_BUCKET_BITS 14

typedef struct {
    uint64_t address;
    uint32_t size_bytes; /* 0 where unknown */
    uint8_t operation;
    bool seen_lately; /* the same address was used not long before */

    /* What bws_find_streams adds. */
    bool backward;
    uint8_t pattern;
    uint64_t step_bytes;
} bws_traced_access;

/* Hash chains of places in the window, counted from 1. */
typedef struct {
    uint16_t first[1 << BWS_WINDOW_BUCKET_BITS], next[BWS_WINDOW_ACCESSES];
} bws_window_index;

typedef struct {
    bws_traced_access at[BWS_WINDOW_ACCESSES];
    int count;

    /* Room for the search. */
    bws_window_index by_start, by_end;
    uint16_t run[BWS_WINDOW_ACCESSES];
    bool tried[BWS_WINDOW_ACCESSES];
} bws_window;

/* `bits` well-mixed bits of an address. */
static inline size_t bws_address_hash(uint64_t address, unsigned bits)
{
    address *= 0x9e3779b97f4a7c15;
    return (size_t)((address ^ address >> 32) * 0xd1b54a32d192ed03 >> (64 - bits));
}

/* Gives each access its pattern, which is random outside every stream. Returns how many streams
 * run at once. */
int bws_find_streams(bws_window *window);

#endif
