/* A task and its outcome as rows of the survey. */
#ifndef BWS_PROBE_MEASUREMENT_H
#define BWS_PROBE_MEASUREMENT_H

#include "probe/backend.h"

typedef struct {
    char access[BWS_ACCESS_LABEL_SIZE];
    bws_phrase size_class;
} bws_measurement_text;

/* The row points into `text` and the other arguments. Host, attempt and slot are the caller's. */
bws_measurement bws_measurement_of(const bws_topology *topology, const bws_planned_device *device,
                                   const bws_task *task, const bws_outcome *outcome,
                                   const bws_sample *samples, bws_measurement_text *text);

typedef BWS_LIST(bws_thread_row) bws_thread_rows;

/* A row for each thread, slowest first, with those last that have no like core. None unless the
 * task is a plain one at the size L1 or L2: a core's path to the L3 depends on where it lies. Sets
 * the measurement's slowest thread. The caller frees. */
bws_thread_rows bws_thread_rows_of(const bws_topology *topology, const bws_planned_device *device,
                                   const bws_task *task, const bws_thread_timing *timings,
                                   size_t count, bws_measurement *measurement);

/* Keeps only the few that could show a slow core. */
void bws_keep_slow_threads(bws_thread_rows *rows);

#endif
