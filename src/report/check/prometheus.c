/* Base units and no timestamps, which the textfile collector refuses. What is unknown is left out.
 */
#include <math.h>
#include <string.h>

#include "judge/explain/incidents.h"
#include "judge/observe/soak.h"
#include "report/check/formats.h"
#include "util/units.h"

typedef struct {
    bws_buffer *text;
    const char *name;
} gauge;

static gauge begin_gauge(bws_buffer *text, const char *name, const char *help)
{
    bws_buffer_printf(text, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
    return (gauge){text, name};
}

static void add_escaped(bws_buffer *text, const char *value)
{
    while (*value) {
        size_t plain = strcspn(value, "\\\"\n");
        bws_buffer_add(text, value, plain);
        value += plain;
        if (*value) {
            bws_buffer_printf(text, "\\%c", *value == '\n' ? 'n' : *value);
            value++;
        }
    }
}

/* `labels` holds names and values in turn, and ends with NULL. */
static void add_sample(gauge to, double value, const char *const *labels)
{
    if (!isfinite(value))
        return;
    bws_buffer_printf(to.text, "%s", to.name);
    for (size_t i = 0; labels[i]; i += 2) {
        bws_buffer_printf(to.text, "%s%s=\"", i ? "\"," : "{", labels[i]);
        add_escaped(to.text, labels[i + 1]);
    }
    char number[32];
    bws_buffer_printf(to.text, "\"} %s\n", bws_real_text(value, number));
}

#define SAMPLE(to, value, ...) add_sample(to, value, (const char *[]){__VA_ARGS__, NULL})

static double start_seconds(const bws_survey *survey, const bws_judged_host *host)
{
    const bws_run *run = bws_survey_find_run(survey, host->row->run);
    return run && run->start_unix_ns > 0 && host->figures.count
               ? floor((double)run->start_unix_ns / 1e9)
               : NAN;
}

static void add_hosts(bws_buffer *text, const bws_judgement *judgement)
{
    gauge to = begin_gauge(text, "bwsurvey_hosts", "Hosts with each verdict.");
    for (bws_verdict_kind verdict = 0; verdict <= BWS_VERDICT_OK; verdict++)
        SAMPLE(to, (double)judgement->counts[verdict], "verdict", bws_verdict_names[verdict]);
    to = begin_gauge(text, "bwsurvey_host_verdict", "1, with the host's verdict and likely cause.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, 1, "host", host->row->name, "verdict", bws_verdict_names[host->verdict], "cause",
               host->findings.count ? host->findings.at->cause : "");
    to = begin_gauge(text, "bwsurvey_detectable_loss_ratio",
                     "The smallest loss that would have been seen.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, host->detectable_loss, "host", host->row->name);
    to = begin_gauge(text, "bwsurvey_measured_timestamp_seconds",
                     "When the host's latest survey started.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, start_seconds(judgement->survey, host), "host", host->row->name);
}

/* An incident goes by its first host, which keeps its series while it grows or shrinks a little. */
static void add_incidents(bws_buffer *text, const bws_judgement *judgement)
{
    bws_incidents incidents = bws_find_incidents(judgement);
    double counts[BWS_VERDICT_UNJUDGED] = {0};
    BWS_EACH (incident, incidents)
        counts[incident->verdict]++;
    gauge to = begin_gauge(text, "bwsurvey_incidents", "Incidents with each verdict.");
    for (bws_verdict_kind verdict = 0; verdict < BWS_VERDICT_UNJUDGED; verdict++)
        SAMPLE(to, counts[verdict], "verdict", bws_verdict_names[verdict]);
    to = begin_gauge(text, "bwsurvey_incident_hosts",
                     "The hosts of each incident that has several.");
    BWS_EACH (incident, incidents)
        if (incident->hosts.count > 1)
            SAMPLE(to, (double)incident->hosts.count, "first_host",
                   incident->hosts.at[0]->row->name, "verdict",
                   bws_verdict_names[incident->verdict], "cause", incident->cause);
    bws_incidents_free(&incidents);
}

void bws_add_prometheus(bws_buffer *text, const bws_judgement *judgement)
{
    add_incidents(text, judgement);
    add_hosts(text, judgement);
    gauge to = begin_gauge(text, "bwsurvey_bandwidth_bytes_per_second",
                           "The median attempt of each probe that decides.");
    BWS_EACH (figure, judgement->figures)
        if (figure->decides)
            SAMPLE(to, figure->bytes_per_s, "host", figure->row->host, "device",
                   figure->row->device, "access", figure->row->access);
    BWS_EACH (soak, judgement->soaks)
        if (bws_soak_is_judged(soak))
            SAMPLE(to, soak->end_bytes_per_s, "host", soak->host->row->name, "device",
                   soak->device->name, "access", BWS_SOAK_ACCESS);
    to = begin_gauge(text, "bwsurvey_expected_bytes_per_second",
                     "Its cohort's median, or else its baseline.");
    BWS_EACH (figure, judgement->figures)
        if (figure->decides)
            SAMPLE(to, bws_expected_bytes_per_s(judgement, figure), "host", figure->row->host,
                   "device", figure->row->device, "access", figure->row->access);
    BWS_EACH (soak, judgement->soaks)
        if (bws_soak_is_judged(soak))
            SAMPLE(to, soak->peers.end_bytes_per_s, "host", soak->host->row->name, "device",
                   soak->device->name, "access", BWS_SOAK_ACCESS);
}
