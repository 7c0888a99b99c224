/* A survey boiled down for drawing: one point for each probe of each like device. */
#ifndef BWS_REPORT_POINTS_H
#define BWS_REPORT_POINTS_H

#include "model/query.h"

/* The median over hosts of one probe on the devices of one name and one kind of hardware. */
typedef struct {
    const bws_device *device;   /* one of them */
    const bws_measurement *row; /* one of their rows */
    bws_device_class like;
    int32_t host_domains;
    double bytes_per_s, latency_ns;
    bws_access access;
} bws_point;

/* Free `at` of what bws_collect_points returns; the other functions give views of that. */
typedef BWS_LIST(bws_point) bws_points;

/* Of the current rows, or that pooled host's alone. In the order of bws_likeness. */
bws_points bws_collect_points(const bws_survey *survey, const char *only_host);

/* Each includes those before it. */
typedef enum {
    BWS_SAME_MODEL,    /* on hosts with as many domains */
    BWS_SAME_HARDWARE, /* like devices, with as many cores in use */
    BWS_SAME_ACCESS,
    BWS_SAME_SIZE,
    BWS_SAME_NAME
} bws_likeness;

/* Takes the leading points that are alike off `rest`, and returns them. */
bws_points bws_next_alike(bws_points *rest, bws_likeness likeness);

/* Of one hardware: the points of that access at its largest working set. May be empty. */
bws_points bws_points_at_largest(bws_points hardware, const char *access);

/* Copies of points, filed under an access. */
typedef struct {
    const char *label;
    bws_access access;
    bws_points points;
} bws_point_series;

/* In the order in which they were first asked for. It starts as all zero. */
typedef struct {
    bws_point_series *at;
    size_t count, capacity;
    bws_names *labels;
} bws_series_list;

/* Adds an empty one where the access is new. The pointer lasts until the next call. */
bws_point_series *bws_series_of(bws_series_list *list, bws_access access);
void bws_series_list_free(bws_series_list *list);

/* The first point, with the median values of them all. There must be one. */
bws_point bws_median_point(bws_points points);

#endif
