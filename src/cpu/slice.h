/* One thread's part of a probe: its piece of each buffer, filled, run over and validated. */
#ifndef BWS_CPU_SLICE_H
#define BWS_CPU_SLICE_H

#include "cpu/kernels.h"
#include "probe/heartbeat.h"

enum { BWS_TO, BWS_FROM, BWS_ALSO, BWS_ROLES };

typedef uint64_t bws_word __attribute__((aligned(1), may_alias));

typedef struct {
    bws_access access;
    bws_kernel kernel;         /* for the sequential pattern */
    char *buffers[BWS_ROLES];  /* NULL for a role that the kind lacks */
    size_t bytes;              /* of each; whole lines */
    size_t line_bytes;         /* random and chasing passes visit one word in each */
    uint64_t seeds[BWS_ROLES]; /* of what each is filled with */
    uint64_t write_seed;
    bws_heartbeat *heartbeat;

    uint64_t passes_done;
    uint64_t loaded_sum;   /* of every word that `read` has loaded */
    uint64_t chase_offset; /* the word that a chase has got to */
    size_t load_offset;    /* the byte that a load has got to, in the pass after those done */
} bws_slice;

/* For validation: fills the error, naming the buffer, the place and the bits. */
int bws_wrong_word(int role, uint64_t index, uint64_t found, uint64_t expected, bws_error *err);

void bws_slice_fill(bws_slice *slice, uint64_t seed);
/* The same for a sequential slice whose sources still hold what that seed filled them with. */
void bws_slice_refill(bws_slice *slice, uint64_t seed);
void bws_slice_run(bws_slice *slice, uint64_t passes);

/* The bytes that one pass asks for, over all the buffers. */
uint64_t bws_slice_pass_bytes(const bws_slice *slice);

/* Checks every word of every buffer, and all that `read` loaded. Leaves the buffers spent. */
int bws_slice_validate(bws_slice *slice, bws_error *err);

/* patterns.c: strided, random and chasing passes. Each step moves one word of each buffer. */

#define BWS_CPU_PATTERN_REVISION 2

uint64_t bws_pattern_steps(const bws_slice *slice); /* in one pass */

/* The index of the word that a step of a pass visits. */
uint64_t bws_pattern_word(const bws_slice *slice, uint64_t step);

/* Writes the cycle that a chase follows into the first word of each line. */
void bws_chase_link(bws_slice *slice);

void bws_pattern_run(bws_slice *slice, uint64_t passes);

/* Checks the visited words, and puts back what they were filled with, so that a plain scan can
 * then show that nothing else changed. */
int bws_pattern_check_and_undo(bws_slice *slice, bws_error *err);

#endif
