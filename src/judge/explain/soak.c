/* What a soak showed, in words. */
#include <math.h>

#include "judge/observe/soak.h"
#include "util/units.h"

#define MIN_STATED_FALL 0.015

static bws_phrase time_text(double ns)
{
    bws_phrase text;
    double seconds = round(ns / 1e9);
    if (seconds < 600)
        BWS_FORMAT(text.text, "%.0f s", seconds);
    else
        BWS_FORMAT(text.text, "%.0f min", seconds / 60);
    return text;
}

static void add_sensor(bws_buffer *text, const char *name, const char *unit, double start,
                       double end, double peers)
{
    if (isnan(start) || isnan(end))
        return;
    bws_buffer_printf(text, "; %s %.0f to %.0f %s", name, start, end, unit);
    if (!isnan(peers))
        bws_buffer_printf(text, " (cohort %.0f)", peers);
}

static void add_sensors(bws_buffer *text, const bws_judged_soak *soak)
{
    bws_sensor_values start = bws_soak_sensors(bws_soak_start(soak->series)),
                      end = bws_soak_sensors(bws_soak_end(soak->series)),
                      peers = soak->peers.at_end;
    size_t before = text->count;
    add_sensor(text, "clock", "MHz", start.clock_hz / 1e6, end.clock_hz / 1e6,
               peers.clock_hz / 1e6);
    add_sensor(text, "temperature", "C", start.temperature_celsius, end.temperature_celsius,
               peers.temperature_celsius);
    if (text->count == before)
        bws_buffer_printf(text, "; its clock and temperature could not be read");
    add_sensor(text, "power", "W", start.power_watts, end.power_watts, peers.power_watts);
}

static void add_fade(bws_buffer *text, const bws_judged_soak *soak)
{
    double peers_kept = fmin(soak->peers.kept, 1);
    double halfway = (soak->end_bytes_per_s + peers_kept * soak->start_bytes_per_s) / 2;
    bws_buffer_printf(text,
                      "it faded from about %s into the soak, and ended %.0f%% below its start, "
                      "where its cohort lost %.0f%%",
                      time_text(bws_soak_onset_ns(soak->series, halfway)).text,
                      100 * (1 - soak->end_bytes_per_s / soak->start_bytes_per_s),
                      100 * (1 - peers_kept));
}

static void add_stalls(bws_buffer *text, const bws_judged_soak *soak)
{
    bws_stalls stalls = bws_soak_stalls(soak->series);
    bws_buffer_printf(text,
                      "%sit stalled %.0f times in a soak of %s, first at about %s, where its "
                      "cohort stalled %.0f times",
                      text->count ? "; " : "", stalls.count, time_text(soak->span_ns).text,
                      time_text(stalls.first_ns).text, bws_usual_stalls(soak));
}

/* NULL where nothing is amiss with it. */
static const bws_judged_soak *suspect(const bws_subject *at, bool was_busy)
{
    const bws_judged_soak *soak = bws_soak_of(at->host, at->device);
    return soak && (soak->has_faded || soak->fell_at_once || soak->keeps_stalling) &&
                   (at->busy || (soak->figure && soak->figure->is_busy)) == was_busy
               ? soak
               : NULL;
}

const char *bws_fades(bws_subject *at)
{
    const bws_judged_soak *soak = suspect(at, false);
    if (!soak)
        return NULL;
    bws_buffer text = {0};
    if (soak->has_faded)
        add_fade(&text, soak);
    if (soak->fell_at_once)
        bws_buffer_printf(&text, "it fell as soon as the soak began");
    if (soak->keeps_stalling)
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

void bws_quote_soak(const bws_judged_soak *soak, bws_finding *finding)
{
    finding->access = BWS_SOAK_ACCESS;
    if (soak->figure)
        finding->working_set_bytes = soak->figure->row->working_set_bytes;
    if (soak->has_faded || soak->fell_at_once) {
        finding->bandwidth_bytes_per_s = soak->end_bytes_per_s;
        finding->expected_bytes_per_s = soak->peers.end_bytes_per_s;
    }
}

void bws_add_soak_notes(const bws_judgement *judgement, bws_judged_host *host)
{
    if (!host->soaks.count)
        return;
    const bws_judged_soak *unjudged = NULL, *fallen = NULL, *noisiest = NULL, *stalling = NULL;
    BWS_EACH (soak, host->soaks) {
        if (!bws_soak_is_judged(soak)) {
            unjudged = unjudged ? unjudged : soak;
            continue;
        }
        fallen = fallen && fallen->peers.kept <= soak->peers.kept ? fallen : soak;
        noisiest = noisiest && noisiest->peers.noise >= soak->peers.noise ? noisiest : soak;
        if (!stalling && soak->peers.stalls >= 4 * (double)soak->peers.hosts)
            stalling = soak;
    }
    bws_buffer text = {0};
    if (fallen && fallen->peers.kept <= 1 - MIN_STATED_FALL)
        bws_buffer_printf(&text, "; the cohort of %.24s lost %.0f%% in the soak",
                          fallen->device->name, 100 * (1 - fallen->peers.kept));
    if (stalling)
        bws_buffer_printf(&text, "; the cohort of %.24s stalled about %.0f times each in the soak",
                          stalling->device->name,
                          stalling->peers.stalls / (double)stalling->peers.hosts);
    if (noisiest && noisiest->peers.noise > fmax(host->detectable_loss, judgement->tolerance))
        bws_buffer_printf(&text, "; a fade of under %.0f%% would have passed",
                          100 * fmin(noisiest->peers.noise, 1));
    if (unjudged)
        bws_buffer_printf(&text, "; the soak of %.24s %s", unjudged->device->name,
                          unjudged->peers.hosts ? "had under three hosts to be compared with"
                                                : "was too short or too light to be judged");
    bws_buffer_printf(&text, "%s", host->evidence_notes);
    host->evidence_notes = bws_intern(judgement->words, text.at);
    free(text.at);
}
