/* What one device's intervals in /soak say. Times count from the start of its first. */
#ifndef BWS_JUDGE_OBSERVE_SOAK_SERIES_H
#define BWS_JUDGE_OBSERVE_SOAK_SERIES_H

#include "model/rows.h"

typedef struct {
    const bws_soak_row *at; /* those that follow each other and have a rate */
    size_t count;
} bws_soak_series;

/* Ends before the first row that has no valid duration and rate. */
bws_soak_series bws_soak_series_of(const bws_soak_row *rows, size_t count);

double bws_soak_span_ns(bws_soak_series series);
/* Its intervals that are mostly within the first `span_ns`. */
bws_soak_series bws_soak_until(bws_soak_series series, double span_ns);

/* The few intervals that stand for its start, and those that stand for its end. */
bws_soak_series bws_soak_start(bws_soak_series series);
bws_soak_series bws_soak_end(bws_soak_series series);

/* The mean of the middle half of the rates. With `excuse_pauses`, a rate is that of the time for
 * which the load could run. */
double bws_soak_level(bws_soak_series series, bool excuse_pauses);
/* The mean of all the rates. */
double bws_soak_mean(bws_soak_series series, bool excuse_pauses);

/* The lowest rate that no interval of some long stretch exceeds; NaN where the soak is too short.
 */
double bws_soak_worst_stretch(bws_soak_series series, bool excuse_pauses);

/* The medians of what is known. */
bws_sensor_values bws_soak_sensors(bws_soak_series series);

typedef struct {
    double count;
    double first_ns; /* the start of the interval that had the first */
} bws_stalls;

bws_stalls bws_soak_stalls(bws_soak_series series);

typedef struct {
    double total_ns, first_ns;
} bws_slow_time;

bws_slow_time bws_soak_time_below(bws_soak_series series, double bytes_per_s);

/* The time that best parts its rates above `bytes_per_s` from those below. */
double bws_soak_onset_ns(bws_soak_series series, double bytes_per_s);

#endif
