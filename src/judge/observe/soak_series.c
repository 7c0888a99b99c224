#include "judge/observe/soak_series.h"

#include <math.h>

#include "util/stats.h"

#define MIN_WINDOW 3 /* intervals */
#define START_NS 15e9
#define START_SHARE 0.2
#define END_SHARE 0.1
#define END_INTERVALS 5 /* where the series has three times as many */
/* A long stretch is a minute, or a third of a shorter soak, but never under ten seconds. */
#define STRETCH_NS 60e9
#define MIN_STRETCH_NS 9.9e9
/* A dip begins below the first share of the series' level, and ends above the second. */
#define DIP_BEGINS 0.8
#define DIP_ENDS 0.9

static double time_of(bws_soak_series series, size_t index)
{
    return (double)series.at[index].start_ns - (double)series.at->start_ns;
}

/* With `excuse_pauses`, it is the rate of the time for which the load could run. */
static double rate_of(const bws_soak_row *row, bool excuse_pauses)
{
    bool was_paused = excuse_pauses && row->paused_share > 0 && row->paused_share < 1;
    return row->bandwidth_bytes_per_s / (was_paused ? 1 - row->paused_share : 1);
}

bws_soak_series bws_soak_series_of(const bws_soak_row *rows, size_t count)
{
    size_t good = 0;
    while (good < count && rows[good].duration_ns > 0 && rows[good].bandwidth_bytes_per_s > 0 &&
           isfinite(rows[good].bandwidth_bytes_per_s))
        good++;
    return (bws_soak_series){rows, good};
}

double bws_soak_span_ns(bws_soak_series series)
{
    size_t last = series.count - 1;
    return series.count ? time_of(series, last) + (double)series.at[last].duration_ns : 0;
}

bws_soak_series bws_soak_until(bws_soak_series series, double span_ns)
{
    while (series.count > 1 &&
           time_of(series, series.count - 1) + (double)series.at[series.count - 1].duration_ns / 2 >
               span_ns)
        series.count--;
    return series;
}

bws_soak_series bws_soak_start(bws_soak_series series)
{
    double until_ns = fmin(START_NS, START_SHARE * bws_soak_span_ns(series));
    size_t count = BWS_MIN(MIN_WINDOW, series.count);
    while (count < series.count && time_of(series, count) < until_ns)
        count++;
    return (bws_soak_series){series.at, count};
}

static bws_soak_series end_of(bws_soak_series series)
{
    double from_ns = (1 - END_SHARE) * bws_soak_span_ns(series);
    size_t count = BWS_MIN(series.count >= (size_t)3 * END_INTERVALS ? END_INTERVALS : MIN_WINDOW,
                           series.count);
    while (count < series.count && time_of(series, series.count - count - 1) >= from_ns)
        count++;
    return (bws_soak_series){series.at + series.count - count, count};
}

/* The mean of the middle half of the rates. */
static double level_of(bws_soak_series series, bool excuse_pauses)
{
    double *rates = bws_alloc(series.count, sizeof *rates), sum = 0;
    for (size_t i = 0; i < series.count; i++)
        rates[i] = rate_of(&series.at[i], excuse_pauses);
    bws_sort_reals(rates, series.count);
    size_t trimmed = (series.count + 1) / 4;
    for (size_t i = trimmed; i + trimmed < series.count; i++)
        sum += rates[i];
    free(rates);
    return sum / (double)(series.count - 2 * trimmed);
}

static double mean_of(bws_soak_series series, bool excuse_pauses)
{
    double sum = 0;
    BWS_EACH (row, series)
        sum += rate_of(row, excuse_pauses);
    return sum / (double)series.count;
}

/* The lowest rate that no interval of some long stretch exceeds; NaN where the soak is too short.
 */
static double worst_stretch_of(bws_soak_series series, bool excuse_pauses)
{
    double length_ns = fmin(STRETCH_NS, bws_soak_span_ns(series) / 3), worst = INFINITY;
    for (size_t first = 0; length_ns >= MIN_STRETCH_NS && first < series.count; first++) {
        double highest = 0, lasted_ns = 0;
        size_t peak = first, end = first;
        for (; end < series.count && highest < worst &&
               (end - first < MIN_WINDOW || lasted_ns < length_ns);
             end++) {
            double rate = rate_of(&series.at[end], excuse_pauses);
            peak = rate >= highest ? end : peak;
            highest = BWS_MAX(highest, rate);
            lasted_ns += (double)series.at[end].duration_ns;
        }
        if (end - first >= MIN_WINDOW && lasted_ns >= length_ns)
            worst = BWS_MIN(worst, highest);
        first = peak; /* a stretch that has it too is no lower */
    }
    return isinf(worst) ? NAN : worst;
}

bws_slow_time bws_soak_time_below(bws_soak_series series, double bytes_per_s)
{
    bws_slow_time slow = {0, NAN};
    for (size_t i = 0; i < series.count; i++)
        if (rate_of(&series.at[i], true) < bytes_per_s) {
            slow.total_ns += (double)series.at[i].duration_ns;
            slow.first_ns = fmin(slow.first_ns, time_of(series, i));
        }
    return slow;
}

double bws_soak_reading(bws_soak_series series, size_t offset)
{
    bws_reals known = {0};
    BWS_EACH (row, series) {
        double value = *(const double *)((const char *)&row->sensors + offset);
        if (isfinite(value))
            BWS_PUSH(known, value);
    }
    double median = bws_median(known.at, known.count);
    free(known.at);
    return median;
}

/* Whether any interval is low even beside the best one. In a steady soak none is, so its level,
 * which takes a sort, is not needed. */
static bool may_dip(bws_soak_series series)
{
    double least = INFINITY, most = 0;
    BWS_EACH (row, series) {
        least = BWS_MIN(least, row->bandwidth_bytes_per_s);
        most = BWS_MAX(most, row->bandwidth_bytes_per_s);
    }
    return least < DIP_ENDS * most;
}

/* A worker counts stalls that are shorter than an interval, but misses those that set in slowly.
 * Those show as dips in the series, so the larger of the two counts is taken. */
bws_stalls bws_soak_stalls(bws_soak_series series)
{
    double level = may_dip(series) ? level_of(series, false) : 0;
    double counted = 0, dips = 0, first_ns = NAN;
    bool is_in_dip = false;
    for (size_t i = 0; i < series.count; i++) {
        bool is_low = rate_of(&series.at[i], true) < (is_in_dip ? DIP_ENDS : DIP_BEGINS) * level;
        dips += is_low && !is_in_dip;
        is_in_dip = is_low;
        counted += BWS_MAX(series.at[i].stalls, 0);
        if (isnan(first_ns) && counted + dips > 0)
            first_ns = time_of(series, i);
    }
    return (bws_stalls){fmax(counted, dips), first_ns};
}

static bws_soak_rate both_ways(double (*rate)(bws_soak_series, bool), bws_soak_series series)
{
    bool was_paused = false;
    BWS_EACH (row, series)
        was_paused |= row->paused_share > 0;
    double measured = rate(series, false);
    return (bws_soak_rate){measured, was_paused ? rate(series, true) : measured};
}

/* The start is never corrected for time lost to other work, so that interference can hide a fade
 * and never cause one. */
bws_soak_summary bws_summarize_soak(bws_soak_series series)
{
    bws_soak_series start = bws_soak_start(series), end = end_of(series);
    return (bws_soak_summary){.start = level_of(start, false),
                              .end = both_ways(level_of, end),
                              .mean = both_ways(mean_of, series),
                              .worst_stretch = both_ways(worst_stretch_of, series),
                              .stalls = bws_soak_stalls(series).count,
                              .clock_hz = BWS_SOAK_READING(end, clock_hz),
                              .temperature_celsius = BWS_SOAK_READING(end, temperature_celsius),
                              .power_watts = BWS_SOAK_READING(end, power_watts),
                              .power_share = BWS_SOAK_READING(start, power_share)};
}

double bws_soak_onset_ns(bws_soak_series series, double bytes_per_s)
{
    size_t onset = 0;
    for (size_t i = 0, lead = 0; i + 1 < series.count; i++) {
        /* `lead` is by how many the low ones since the onset outnumber the others. */
        if (rate_of(&series.at[i], true) < bytes_per_s)
            lead++;
        else if (lead > 1)
            lead--;
        else
            lead = 0, onset = i + 1;
    }
    return time_of(series, onset);
}
