/* What a soak showed, in words. */
#include "judge/observe/soak.h"

#include "judge/explain/tests.h"

#define MIN_STATED_FALL 0.015
#define MIN_STATED_STALLS 4
#define FULL_POWER_SHARE 0.9
#define MAX_STALL_GAP_NS 300e9 /* a few stalls in a day are not worth a drain */

/* One of a soak's facts against its peers'. Its numbers are NaN where it has no such fact. */
typedef struct {
    const bws_observation *own;
    double value, expected, loss, noise;
    bool is_low;
} result;

static result result_of(const bws_soak *soak, bws_quantity_id quantity)
{
    const bws_observation *own = bws_find_fact(soak->host, quantity, soak->probe->device);
    if (!own)
        return (result){NULL, NAN, NAN, NAN, NAN};
    bws_comparison with = bws_compare(own);
    return (result){own,           own->kindest,
                    with.expected, bws_loss_of(own->kindest, &with),
                    with.noise,    bws_is_low(own, &with)};
}

/* One that began faster than its peers, and came down to them, has lost nothing. */
static bool has_faded(const bws_soak *soak)
{
    return result_of(soak, BWS_Q_SOAK_KEPT).is_low &&
           result_of(soak, BWS_Q_SOAK_END).loss > soak->host->judgement->tolerance / 2;
}

static bool keeps_stalling(const bws_soak *soak)
{
    result stalls = result_of(soak, BWS_Q_SOAK_STALLS);
    return stalls.is_low && (stalls.value - stalls.expected) * MAX_STALL_GAP_NS >= soak->span_ns;
}

/* A power limit bites within the first interval, so only the probes saw the device before it. */
static bool fell_at_once(const bws_soak *soak)
{
    return result_of(soak, BWS_Q_SOAK_OVER_PROBE).is_low &&
           result_of(soak, BWS_Q_SOAK_END).is_low &&
           result_of(soak, BWS_Q_SOAK_START).loss > soak->host->judgement->tolerance &&
           !has_faded(soak) && !keeps_stalling(soak);
}

/* Low beside its peers, and beside its own start or end too: a device that is slow throughout has
 * the finding of its probes. */
static bool sagged(const bws_soak *soak, bws_quantity_id quantity)
{
    result own = result_of(soak, quantity);
    if (!own.is_low)
        return false;
    result start = result_of(soak, BWS_Q_SOAK_START), end = result_of(soak, BWS_Q_SOAK_END);
    double tolerance = soak->host->judgement->tolerance;
    return own.value < (1 - tolerance) * fmax(start.value, end.value) &&
           own.loss > fmin(start.loss, end.loss) + tolerance;
}

static bool sagged_for_long(const bws_soak *soak)
{
    return sagged(soak, BWS_Q_SOAK_WORST) || sagged(soak, BWS_Q_SOAK_MEAN);
}

static bws_phrase time_text(double ns)
{
    double seconds = round(ns / 1e9);
    return seconds < 600 ? bws_phrase_of("%.0f s", seconds)
                         : bws_phrase_of("%.0f min", seconds / 60);
}

static void add_sensor(bws_buffer *text, const bws_soak *soak, bws_quantity_id sensor, double start)
{
    result end = result_of(soak, sensor);
    if (isnan(start) || !end.own)
        return;
    bws_buffer_printf(text, "; %s %.0f to %.0f %s", bws_quantities[sensor].words, start, end.value,
                      bws_unit_name(bws_quantities[sensor].unit));
    if (!isnan(end.expected))
        bws_buffer_printf(text, " (cohort %.0f)", end.expected);
}

static void add_sensors(bws_buffer *text, const bws_soak *soak)
{
    bws_soak_series start = bws_soak_start(soak->series);
    size_t before = text->count;
    add_sensor(text, soak, BWS_Q_SOAK_CLOCK, BWS_SOAK_READING(start, clock_hz) / 1e6);
    add_sensor(text, soak, BWS_Q_SOAK_TEMPERATURE, BWS_SOAK_READING(start, temperature_celsius));
    if (text->count == before)
        bws_buffer_printf(text, "; its clock and temperature could not be read");
    add_sensor(text, soak, BWS_Q_SOAK_POWER, BWS_SOAK_READING(start, power_watts));
}

static void add_fade(bws_buffer *text, const bws_soak *soak)
{
    result kept = result_of(soak, BWS_Q_SOAK_KEPT);
    double halfway = result_of(soak, BWS_Q_SOAK_START).value * (kept.value + kept.expected) / 2;
    bws_buffer_printf(text,
                      "it faded from about %s into the soak, and ended %.0f%% below its start, "
                      "where its cohort lost %.0f%%",
                      time_text(bws_soak_onset_ns(soak->series, halfway)).text,
                      100 * (1 - kept.value), 100 * (1 - kept.expected));
}

static void add_stalls(bws_buffer *text, const bws_soak *soak)
{
    result stalls = result_of(soak, BWS_Q_SOAK_STALLS);
    bws_buffer_printf(text,
                      "%sit stalled %.0f times in a soak of %s, first at about %s, where its "
                      "cohort stalled %.0f times",
                      text->count ? "; " : "", stalls.value, time_text(soak->span_ns).text,
                      time_text(bws_soak_stalls(soak->series).first_ns).text, stalls.expected);
}

static void add_sag(bws_buffer *text, const bws_soak *soak, bws_quantity_id quantity)
{
    result own = result_of(soak, quantity);
    bws_slow_time slow = bws_soak_time_below(soak->series, (own.value + own.expected) / 2);
    bws_buffer_printf(text, "it ran slowly for %s of a soak of %s, first at about %s",
                      time_text(slow.total_ns).text, time_text(soak->span_ns).text,
                      time_text(slow.first_ns).text);
}

/* The device's soak; NULL where nothing is amiss with it. */
static const bws_soak *suspect(const bws_subject *at, bool was_busy)
{
    BWS_EACH (soak, at->host->soaks)
        if (soak->probe->device == at->device &&
            (at->busy || (soak->figure && soak->figure->is_busy)) == was_busy &&
            (has_faded(soak) || keeps_stalling(soak) || fell_at_once(soak) ||
             sagged_for_long(soak)))
            return soak;
    return NULL;
}

const char *bws_fades(bws_subject *at)
{
    const bws_soak *soak = suspect(at, false);
    if (!soak)
        return NULL;
    bws_buffer text = {0};
    if (has_faded(soak))
        add_fade(&text, soak);
    if (fell_at_once(soak))
        bws_buffer_printf(&text, "it fell as soon as the soak began");
    bws_quantity_id quoted = text.count                       ? BWS_Q_SOAK_END
                             : sagged(soak, BWS_Q_SOAK_WORST) ? BWS_Q_SOAK_WORST
                             : keeps_stalling(soak)           ? BWS_Q_SOAK_STALLS
                                                              : BWS_Q_SOAK_MEAN;
    if (quoted == BWS_Q_SOAK_WORST || quoted == BWS_Q_SOAK_MEAN)
        add_sag(&text, soak, quoted);
    bws_quote(at, result_of(soak, quoted).own);
    /* A soak that did not end has no row. */
    static const bws_measurement no_row = {.access = BWS_SOAK_ACCESS, .working_set_bytes = -1};
    at->row = soak->figure ? soak->figure->row : &no_row;
    if (keeps_stalling(soak))
        add_stalls(&text, soak);
    add_sensors(&text, soak);
    const char *why = bws_because(at, "%s", text.at);
    free(text.at);
    return why;
}

const char *bws_fades_while_busy(bws_subject *at)
{
    return BECAUSE_IF(suspect(at, true), at,
                      "it slowed down in the soak, but other work ran beside it");
}

void bws_add_soak_notes(const bws_judged_host *host, bws_buffer *text)
{
    const bws_soak *unjudged = NULL, *lightest = NULL;
    double least_power = FULL_POWER_SHARE;
    result fallen = {.expected = 1 - MIN_STATED_FALL}, stalling = {0};
    double noise = 0;
    BWS_EACH (soak, host->soaks) {
        result kept = result_of(soak, BWS_Q_SOAK_KEPT), stalls = result_of(soak, BWS_Q_SOAK_STALLS);
        unjudged = !unjudged && isnan(kept.expected) ? soak : unjudged;
        fallen = kept.expected < fallen.expected ? kept : fallen;
        stalling = !stalling.own && stalls.expected >= MIN_STATED_STALLS ? stalls : stalling;
        noise = fmax(noise, kept.noise);
        lightest = soak->whole.power_share < least_power ? soak : lightest;
        least_power = fmin(least_power, soak->whole.power_share);
    }
    if (lightest)
        bws_buffer_printf(text, "; %.24s drew only %.0f%% of its power limit in the soak",
                          lightest->probe->device->name, floor(100 * least_power));
    if (fallen.own)
        bws_buffer_printf(text, "; the cohort of %.24s lost %.0f%% in the soak",
                          fallen.own->device->name, 100 * (1 - fallen.expected));
    if (stalling.own)
        bws_buffer_printf(text, "; the cohort of %.24s stalled about %.0f times each in the soak",
                          stalling.own->device->name, stalling.expected);
    if (noise > fmax(host->detectable_loss, host->judgement->tolerance))
        bws_buffer_printf(text, "; a fade of under %.0f%% would have passed", 100 * fmin(noise, 1));
    if (unjudged)
        bws_buffer_printf(text, "; the soak of %.24s %s", unjudged->probe->device->name,
                          result_of(unjudged, BWS_Q_SOAK_KEPT).own
                              ? "had under three hosts to be compared with"
                              : "was too short or too light to be judged");
}
