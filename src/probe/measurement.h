/* A task and its outcome as a row of the survey. */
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

#endif
