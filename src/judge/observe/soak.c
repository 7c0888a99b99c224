#include "judge/observe/soak.h"

#include <math.h>

#include "util/stats.h"

#define MIN_INTERVALS 10
#define SAME_SPAN 0.95 /* soaks that are this near in length are compared as they are */
#define MIN_STALLS 3.5
#define MAX_STALL_GAP_NS 300e9 /* a few in a day are not worth a drain */

typedef struct {
    bws_judged_soak **at;
    size_t count, capacity;
} soak_list;

static void add_soak(bws_judgement *judgement, bws_judged_host *host, const bws_soak_row *rows,
                     size_t count)
{
    bws_judged_soak soak = {host, .series = bws_soak_series_of(rows, count)};
    const bws_figure *probe = NULL;
    BWS_EACH (figure, host->figures) {
        if (figure->device->name != rows->device)
            continue;
        if (bws_access_of(judgement->survey, figure->row)->soak)
            soak.figure = figure;
        else if (!probe ||
                 (figure->decides && !figure->is_link && (!probe->decides || probe->is_link)))
            probe = figure;
    }
    if (!probe || !soak.series.count)
        return;
    soak.device = probe->device;
    soak.cohort = probe->cohort;
    soak.probe_bytes_per_s = probe->bytes_per_s;
    soak.span_ns = bws_soak_span_ns(soak.series);
    /* Other work can only make it look better: its start is taken as it was, and its end is not. */
    soak.start_bytes_per_s = bws_soak_level(bws_soak_start(soak.series), false);
    soak.end_bytes_per_s = bws_soak_level(bws_soak_end(soak.series), true);
    BWS_PUSH(judgement->soaks, soak);
    host->soaks.count++;
}

void bws_collect_soaks(bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    if (!survey->soak.count)
        return;
    BWS_EACH (host, judgement->hosts) {
        bws_row_range range = bws_rows_of_host(survey, BWS_SOAK, host->row);
        for (size_t first = range.first, end; first < range.end; first = end) {
            for (end = first + 1;
                 end < range.end && survey->soak.at[end].device == survey->soak.at[first].device;)
                end++;
            add_soak(judgement, host, &survey->soak.at[first], end - first);
        }
    }
    size_t next = 0;
    BWS_EACH (host, judgement->hosts) {
        host->soaks.at = host->soaks.count ? &judgement->soaks.at[next] : NULL;
        next += host->soaks.count;
    }
}

const bws_judged_soak *bws_soak_of(const bws_judged_host *host, const bws_device *device)
{
    BWS_EACH (soak, host->soaks)
        if (soak->device == device)
            return soak;
    return NULL;
}

static bool can_judge(const bws_judged_soak *soak)
{
    return soak->series.count >= MIN_INTERVALS && !bws_is_partly_owned(soak->device);
}

static void add_known(bws_reals *values, double value)
{
    if (!isnan(value))
        BWS_PUSH(*values, value);
}

static bool ran_load(const bws_judged_soak *soak, const bws_measurement *load)
{
    return soak->figure && !strcmp(soak->figure->row->kernel_id, load->kernel_id) &&
           !strcmp(soak->figure->row->size_class, load->size_class);
}

/* The further loss that chance explains. The values are in rising order. */
static double noise_of(const bws_reals *values)
{
    return bws_noise_among(values->count - 1, bws_robust_spread(values->at, values->count),
                           BWS_SIGMAS);
}

static double threshold_of(const bws_reals *values, double tolerance)
{
    if (values->count < BWS_MIN_COHORT)
        return 0;
    return bws_sorted_median(values->at, values->count) * (1 - fmax(tolerance, noise_of(values)));
}

/* Over the first `span_ns` of those whose soaks were about as long, or longer. */
static bws_soak_peers measure_peers(const soak_list *peers, double span_ns, double tolerance)
{
    enum { KEPT, START, END, LIKE_END, OVER_PROBE, STALLS, CLOCK, CELSIUS, POWER, QUANTITIES };
    bws_reals values[QUANTITIES] = {{0}};
    const bws_measurement *load = NULL;
    BWS_EACH (each, *peers) {
        const bws_judged_soak *peer = *each;
        if (peer->span_ns < SAME_SPAN * span_ns)
            continue;
        bws_soak_series series = bws_soak_until(peer->series, span_ns), end = bws_soak_end(series);
        /* Their pauses are not excused, or those that all share would raise the bar. */
        double level = bws_soak_level(end, false),
               start = bws_soak_level(bws_soak_start(series), false);
        bws_sensor_values sensors = bws_soak_sensors(end);
        BWS_PUSH(values[KEPT], level / start);
        BWS_PUSH(values[START], start);
        BWS_PUSH(values[END], level);
        load = !load && peer->figure ? peer->figure->row : load;
        if (load && ran_load(peer, load)) {
            BWS_PUSH(values[LIKE_END], level);
            BWS_PUSH(values[OVER_PROBE], level / peer->probe_bytes_per_s);
        }
        BWS_PUSH(values[STALLS], bws_soak_stalls(series).count);
        add_known(&values[CLOCK], sensors.clock_hz);
        add_known(&values[CELSIUS], sensors.temperature_celsius);
        add_known(&values[POWER], sensors.power_watts);
    }
    double medians[QUANTITIES];
    for (int i = 0; i < QUANTITIES; i++)
        medians[i] = bws_median(values[i].at, values[i].count);
    bws_soak_peers found = {.hosts = values[KEPT].count,
                            .kept = medians[KEPT],
                            .noise = noise_of(&values[KEPT]),
                            .start_bytes_per_s = medians[START],
                            .end_bytes_per_s = medians[END],
                            .stall_cap = 2 * medians[STALLS] + 2,
                            .at_end = {medians[CLOCK], medians[CELSIUS], medians[POWER]},
                            .load = load,
                            .min_end_bytes_per_s = threshold_of(&values[LIKE_END], tolerance),
                            .min_end_over_probe = threshold_of(&values[OVER_PROBE], tolerance)};
    BWS_EACH (count, values[STALLS])
        found.stalls += fmin(*count, found.stall_cap);
    for (int i = 0; i < QUANTITIES; i++)
        free(values[i].at);
    return found;
}

double bws_usual_stalls(const bws_judged_soak *soak)
{
    double own = fmin(bws_soak_stalls(soak->series).count, soak->peers.stall_cap);
    return fmax(soak->peers.stalls - own, 0) / (double)(soak->peers.hosts - 1);
}

/* A power limit bites within the first interval, so only the probes saw the device before it. */
static bool is_low_throughout(const bws_judged_soak *soak, double tolerance)
{
    const bws_soak_peers *peers = &soak->peers;
    return peers->load && ran_load(soak, peers->load) &&
           soak->start_bytes_per_s < peers->start_bytes_per_s * (1 - tolerance) &&
           soak->end_bytes_per_s < peers->min_end_bytes_per_s &&
           soak->end_bytes_per_s / soak->probe_bytes_per_s < peers->min_end_over_probe;
}

static void judge_soak(bws_judged_soak *soak, double tolerance)
{
    const bws_soak_peers *peers = &soak->peers;
    if (!bws_soak_is_judged(soak))
        return;
    double kept = soak->end_bytes_per_s / soak->start_bytes_per_s;
    /* One that began faster than its peers, and came down to them, has lost nothing. */
    soak->has_faded = kept < fmin(peers->kept, 1) * (1 - fmax(tolerance, peers->noise)) &&
                      soak->end_bytes_per_s < peers->end_bytes_per_s * (1 - tolerance / 2);
    double stalls = bws_soak_stalls(soak->series).count, usual = bws_usual_stalls(soak);
    soak->keeps_stalling = stalls >= MIN_STALLS + usual + fmax(BWS_SIGMAS * sqrt(usual), usual) &&
                           (stalls - usual) * MAX_STALL_GAP_NS >= soak->span_ns;
    soak->fell_at_once =
        !soak->has_faded && !soak->keeps_stalling && is_low_throughout(soak, tolerance);
}

/* Air reaches a host's devices in turn, so a device's peers are those in the same place. */
static int compare_places(const bws_judged_soak *x, const bws_judged_soak *y)
{
    int order = BWS_COMPARE((uintptr_t)x->cohort, (uintptr_t)y->cohort);
    return order ? order : strcmp(x->device->name, y->device->name);
}

static int by_place_and_longest(const void *a, const void *b)
{
    const bws_judged_soak *x = *(bws_judged_soak *const *)a, *y = *(bws_judged_soak *const *)b;
    int order = compare_places(x, y);
    return order ? order : BWS_COMPARE(y->span_ns, x->span_ns);
}

static bool has_host(const soak_list *soaks, const char *name)
{
    BWS_EACH (soak, *soaks)
        if (!strcmp((*soak)->host->row->name, name))
            return true;
    return false;
}

/* A host or two that are retested alone are held to the other hosts of the baseline. */
static void add_past_peers(const bws_judgement *past, const soak_list *own, soak_list *peers)
{
    const bws_judged_soak *like = own->at[0];
    BWS_EACH (soak, past->soaks)
        if (soak->cohort == like->cohort->past && !strcmp(soak->device->name, like->device->name) &&
            can_judge(soak) && !has_host(own, soak->host->row->name))
            BWS_PUSH(*peers, soak);
}

/* `own` are those of one place, the longest first. */
static void judge_place(const bws_judgement *judgement, const soak_list *own)
{
    soak_list peers = {0};
    BWS_EACH (soak, *own)
        BWS_PUSH(peers, *soak);
    if (own->count < BWS_MIN_COHORT && judgement->past)
        add_past_peers(judgement->past, own, &peers);
    bws_soak_peers found = {0};
    double span_ns = INFINITY;
    BWS_EACH (soak, *own) {
        if ((*soak)->span_ns < SAME_SPAN * span_ns) {
            span_ns = (*soak)->span_ns;
            found = measure_peers(&peers, span_ns, judgement->tolerance);
        }
        (*soak)->peers = found;
        judge_soak(*soak, judgement->tolerance);
    }
    free(peers.at);
}

void bws_judge_soaks(bws_judgement *judgement)
{
    soak_list all = {0};
    BWS_EACH (soak, judgement->soaks)
        if (can_judge(soak))
            BWS_PUSH(all, soak);
    bws_sort(all.at, all.count, sizeof(bws_judged_soak *), by_place_and_longest);
    for (size_t first = 0, end; first < all.count; first = end) {
        for (end = first + 1; end < all.count && !compare_places(all.at[first], all.at[end]);)
            end++;
        judge_place(judgement, &(soak_list){all.at + first, end - first});
    }
    free(all.at);
}
