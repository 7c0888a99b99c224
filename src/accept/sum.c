/* The statistics of a sum of devices. Adding up each device's own best would credit a host with a
 * rate that it never had, so best and worst come from stretches of time that all devices share. */
#include <math.h>

#include "accept/steps.h"

/* One device's samples as a rate over time: each holds until the next one starts. */
typedef struct {
    bws_sample *samples;
    size_t count;
} trace;

typedef struct {
    double from_ns, to_ns;
} span;

static span span_of(trace device, size_t index)
{
    const bws_sample *sample = &device.samples[index];
    double start_ns = (double)sample->start_ns;
    return (span){start_ns, index + 1 < device.count ? (double)sample[1].start_ns
                                                     : start_ns + (double)sample->duration_ns};
}

static span overlap(span a, span b)
{
    return (span){fmax(a.from_ns, b.from_ns), fmin(a.to_ns, b.to_ns)};
}

static double length(span of)
{
    return fmax(of.to_ns - of.from_ns, 0);
}

static span whole_span(trace device)
{
    return (span){span_of(device, 0).from_ns, span_of(device, device.count - 1).to_ns};
}

/* The device with the longest samples, so that no window is finer than what was measured. */
static trace pacemaker(const trace *devices, size_t count)
{
    trace slowest = devices[0];
    for (size_t i = 1; i < count; i++) {
        trace device = devices[i];
        if (length(whole_span(device)) / (double)device.count >
            length(whole_span(slowest)) / (double)slowest.count)
            slowest = device;
    }
    return slowest;
}

typedef struct {
    span time;
    long double bytes_per_s;
} window;

typedef BWS_LIST(window) windows;

/* The pacemaker's samples that lie at least half inside the common time, or else all that time. */
static windows choose_windows(trace pace, span common)
{
    windows chosen = {0};
    for (size_t i = 0; i < pace.count; i++) {
        span inside = overlap(span_of(pace, i), common);
        if (length(inside) > 0 && 2 * length(inside) >= length(span_of(pace, i)))
            BWS_PUSH(chosen, (window){inside});
    }
    if (!chosen.count && length(common) > 0)
        BWS_PUSH(chosen, (window){common});
    return chosen;
}

static void add_to_windows(windows *all, trace device)
{
    size_t first = 0;
    BWS_EACH (each, *all) {
        while (first < device.count && span_of(device, first).to_ns <= each->time.from_ns)
            first++;
        for (size_t i = first; i < device.count && span_of(device, i).from_ns < each->time.to_ns;
             i++)
            each->bytes_per_s += (long double)bws_sample_rate(&device.samples[i]) *
                                 length(overlap(span_of(device, i), each->time)) /
                                 length(each->time);
    }
}

static double extreme_of_sum(const bws_survey *survey, const bws_term *terms, size_t count,
                             bool highest)
{
    span common = {-INFINITY, INFINITY};
    trace *devices = bws_alloc(count, sizeof *devices);
    for (size_t i = 0; i < count; i++) {
        devices[i] = (trace){bws_unpack_samples(&survey->packed_samples, terms[i].row),
                             terms[i].row->stored_samples};
        common = overlap(common, whole_span(devices[i]));
    }
    windows all = choose_windows(pacemaker(devices, count), common);
    for (size_t i = 0; i < count; i++) {
        add_to_windows(&all, devices[i]);
        free(devices[i].samples);
    }
    free(devices);
    double extreme = NAN;
    BWS_EACH (each, all)
        extreme = (highest ? fmax : fmin)(extreme, (double)each->bytes_per_s);
    free(all.at);
    return extreme;
}

static long double mean_rate(const bws_survey *survey, const bws_measurement *row)
{
    long double total = 0;
    for (bws_sample_walk walk = bws_walk_samples(&survey->packed_samples, row);
         bws_next_sample(&walk);)
        total += bws_sample_rate(&walk.sample);
    return total / row->stored_samples;
}

int bws_sum_statistic(const bws_survey *survey, bws_statistic statistic, const bws_term *terms,
                      size_t count, double *bytes_per_s, bws_error *err)
{
    bool is_best = statistic == BWS_STATISTIC_BEST, is_mean = statistic == BWS_STATISTIC_MEAN;
    bool is_extreme = is_best || statistic == BWS_STATISTIC_WORST;
    *bytes_per_s = is_best ? terms->row->best_bytes_per_s : terms->row->worst_bytes_per_s;
    if (is_extreme && count == 1 && !isnan(*bytes_per_s))
        return 0;
    long double total = 0;
    for (const bws_term *term = terms; term < terms + count; term++) {
        if ((is_extreme || is_mean) && !term->row->stored_samples)
            return bws_fail(err,
                            "the %s needs the samples of %s %s, which the survey lacks; an "
                            "imported bandwidth stands for the median",
                            bws_statistic_names[statistic], term->row->host, term->row->device);
        total += is_mean ? mean_rate(survey, term->row) : term->row->bandwidth_bytes_per_s;
    }
    *bytes_per_s = is_extreme ? extreme_of_sum(survey, terms, count, is_best) : (double)total;
    return 0;
}
