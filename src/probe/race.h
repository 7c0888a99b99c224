/* Finding the fastest of several entrants on a machine whose speed drifts and dips. */
#ifndef BWS_PROBE_RACE_H
#define BWS_PROBE_RACE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double rate;
    int64_t end_ns;
} bws_heat;

/* Runs one entrant once, briefly. */
typedef bws_heat (*bws_heat_runner)(void *context, size_t entrant);

/* Runs rounds of one heat for each entrant, and drops the slower half from time to time. It stops
 * after the round in which `end_ns` passes. The first entrant is always in the final, and wins
 * unless another leads it by 1%. */
size_t bws_race(size_t entrants, bws_heat_runner run, void *context, int64_t start_ns,
                int64_t end_ns);

#endif
