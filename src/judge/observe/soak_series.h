/* What one device's intervals in /soak say. Times count from the start of its first. */
#ifndef BWS_JUDGE_OBSERVE_SOAK_SERIES_H
#define BWS_JUDGE_OBSERVE_SOAK_SERIES_H

#include <stddef.h>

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

/* The few intervals that stand for its start. */
bws_soak_series bws_soak_start(bws_soak_series series);

/* The median of what is known of one field of bws_sensor_values. */
#define BWS_SOAK_READING(series, field) bws_soak_reading(series, offsetof(bws_sensor_values, field))
double bws_soak_reading(bws_soak_series series, size_t offset);

typedef struct {
    double count;
    double first_ns; /* the start of the interval that had the first */
} bws_stalls;

bws_stalls bws_soak_stalls(bws_soak_series series);

/* A rate as it was measured, and with the pauses excused. */
typedef struct {
    double measured, excused;
} bws_soak_rate;

/* All that is compared between soaks. */
typedef struct {
    double start;
    bws_soak_rate end, mean, worst_stretch;
    double stalls;
    double clock_hz, temperature_celsius, power_watts; /* at the end */
    double power_share;                                /* at the start */
} bws_soak_summary;

bws_soak_summary bws_summarize_soak(bws_soak_series series);

typedef struct {
    double total_ns, first_ns;
} bws_slow_time;

bws_slow_time bws_soak_time_below(bws_soak_series series, double bytes_per_s);

/* The time that best parts its rates above `bytes_per_s` from those below. */
double bws_soak_onset_ns(bws_soak_series series, double bytes_per_s);

#endif
