/* Short runs of any variant on a prepared device's own threads and pages.
 *
 * A whole pass can take seconds, so the slices are cut into pieces, and each heat takes the pieces
 * that have waited longest. Like a pass, it then finds in cache only what fits there. */
#ifndef BWS_CPU_HEATS_H
#define BWS_CPU_HEATS_H

#include "cpu/device.h"
#include "cpu/variants.h"
#include "probe/race.h"

typedef struct {
    bws_cpu_device *device;
    bws_variants variants; /* the owner frees */
    size_t piece_bytes;    /* of each buffer */
    size_t slice_pieces;
    uint64_t passes; /* over a piece; more than one only in cache */
    size_t pieces_done;
    int64_t instant_ns;    /* at which the next heat starts; 0 is at once */
    int64_t start_skew_ns; /* of the heat that had an instant */
} bws_heats;

/* With the variants that +tuned races for the device's task. */
bws_heats bws_heats_for(bws_cpu_device *device);

/* A bws_heat_runner, in bytes a nanosecond. Of the slices, it changes only their destinations. */
bws_heat bws_run_heat(void *heats, size_t variant);

#endif
