/* Lowest, median and highest of each probe, over the current rows of like devices. */
#ifndef BWS_REPORT_SHOW_SUMMARY_H
#define BWS_REPORT_SHOW_SUMMARY_H

#include "model/query.h"
#include "util/json.h"
#include "util/text.h"

typedef struct {
    bws_device_class like;
    const bws_access *access;
    const bws_measurement *lowest;
    double median_bytes_per_s, highest_bytes_per_s, median_latency_ns;
    double peak_bytes_per_s, share_of_peak; /* medians, over the devices that have a peak; or NaN */
    size_t devices;
    bool sizes_differ;
} bws_probe_summary;

/* By class of device, and then in the order measured. Free `at`. */
typedef BWS_LIST(bws_probe_summary) bws_summary;

bws_summary bws_summarise(const bws_survey *survey);

/* "78% of 3352", in GB/s; "-" where unknown. */
bws_phrase bws_share_of_peak_text(double share, double peak_bytes_per_s);

void bws_print_headline(FILE *out, const bws_survey *survey);
/* Up to `max_rows`, with what the figures count. Returns the lines printed. */
int bws_print_summary(FILE *out, const bws_summary *summary, size_t max_rows);
/* One line for each kind of thing that was not measured. Returns the lines printed. */
int bws_print_gaps(FILE *out, const bws_survey *survey);

void bws_json_summary(bws_json *json, const bws_survey *survey);

#endif
