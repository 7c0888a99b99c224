/* Base units and no timestamps, which the textfile collector refuses. What is unknown is left out.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "judge/explain/incidents.h"
#include "report/check/formats.h"
#include "util/key_index.h"
#include "util/units.h"

#define RECENT_NUMBERS 256

/* Printing a double is slow, and peers repeat their expected value. */
typedef struct {
    double value;
    char text[32];
} number;

typedef struct {
    bws_buffer *text;
    const bws_survey *survey;
    bws_buffer *labels; /* such as ,rack="r1"; the fleet's first, and then each run's */
    number *recent;     /* by their hashes */
    const char *gauge;
} metrics;

typedef struct {
    const char *name, *value;
    bool varies;
} label_key;

/* Ours, and those that Prometheus gives a meaning. */
static const char *const taken_names[] = {"host",  "device",     "access",   "verdict",
                                          "cause", "first_host", "job",      "instance",
                                          "le",    "quantile",   "quantity", "part"};

static void begin_gauge(metrics *to, const char *name, const char *help)
{
    bws_buffer_printf(to->text, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
    to->gauge = name;
}

static void add_text(bws_buffer *text, const char *more)
{
    bws_buffer_add(text, more, strlen(more));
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

static void add_label(bws_buffer *text, const char *before, const char *name, const char *value)
{
    add_text(text, before);
    add_text(text, name);
    add_text(text, "=\"");
    add_escaped(text, value);
    add_text(text, "\"");
}

/* A valid name that is not yet in `taken`. One bad or repeated name would cost the whole file. */
static const char *label_name(bws_names *taken, const char *key)
{
    bws_buffer name = {0};
    bws_buffer_printf(&name, "%s%s", isalpha((unsigned char)*key) ? "" : "label_", key);
    BWS_EACH (letter, name)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    size_t count = bws_names_count(taken);
    const char *chosen = bws_intern(taken, name.at);
    while (bws_names_count(taken) == count) {
        name.count = 0;
        bws_buffer_printf(&name, "label_%s", chosen);
        chosen = bws_intern(taken, name.at);
    }
    free(name.at);
    return chosen;
}

/* From 1, or 0 where the survey has no such run. */
static size_t place_of_run(const bws_survey *survey, int32_t run)
{
    const bws_run *row = bws_survey_find_run(survey, run);
    return row ? (size_t)(row - survey->runs.at) + 1 : 0;
}

/* The fleet gets the labels that have only one value among its hosts' latest runs. */
static bws_buffer *format_labels(const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    bws_buffer *texts = bws_alloc(survey->runs.count + 1, sizeof *texts);
    bool *is_latest = bws_alloc(survey->runs.count + 1, sizeof *is_latest);
    BWS_EACH (host, judgement->hosts)
        is_latest[place_of_run(survey, host->row->run)] = true;
    bws_names *taken = bws_names_create();
    for (size_t i = 0; i < BWS_COUNT(taken_names); i++)
        bws_intern(taken, taken_names[i]);
    label_key *keys = bws_alloc(bws_names_count(survey->names), sizeof *keys);
    BWS_EACH (label, survey->labels) {
        size_t place = place_of_run(survey, label->run);
        label_key *key = &keys[bws_name_id(label->key)];
        key->name = key->name ? key->name : label_name(taken, label->key);
        if (place)
            add_label(&texts[place], ",", key->name, label->value);
        if (is_latest[place]) {
            key->varies |= key->value && key->value != label->value;
            key->value = label->value;
        }
    }
    for (size_t id = 0; id < bws_names_count(survey->names); id++)
        if (keys[id].value && !keys[id].varies)
            add_label(&texts[0], ",", keys[id].name, keys[id].value);
    free(keys);
    bws_names_destroy(taken);
    free(is_latest);
    return texts;
}

static const char *text_of(const metrics *to, double value)
{
    number *known = &to->recent[bws_hash((const char *)&value, sizeof value) % RECENT_NUMBERS];
    if (!*known->text || known->value != value)
        bws_real_text(known->value = value, known->text);
    return known->text;
}

/* `run` is 0 for a series of the fleet. `labels` holds names and values in turn, up to NULL. */
static void add_sample(const metrics *to, int32_t run, double value, const char *const *labels)
{
    if (!isfinite(value))
        return;
    add_text(to->text, to->gauge);
    for (size_t i = 0; labels[i]; i += 2)
        add_label(to->text, i ? "," : "{", labels[i], labels[i + 1]);
    const char *more = to->labels[place_of_run(to->survey, run)].at;
    const char *pieces[] = {more ? more : "", "} ", text_of(to, value), "\n"};
    for (size_t i = 0; i < BWS_COUNT(pieces); i++)
        add_text(to->text, pieces[i]);
}

#define SAMPLE(to, run, value, ...) add_sample(to, run, value, (const char *[]){__VA_ARGS__, NULL})

static double start_seconds(const bws_survey *survey, const bws_judged_host *host)
{
    const bws_run *run = bws_survey_find_run(survey, host->row->run);
    return run && run->start_unix_ns > 0 && host->figures.count
               ? floor((double)run->start_unix_ns / 1e9)
               : NAN;
}

static void add_hosts(metrics *to, const bws_judgement *judgement)
{
    begin_gauge(to, "bwsurvey_hosts", "Hosts with each verdict.");
    for (bws_verdict_kind verdict = 0; verdict <= BWS_VERDICT_OK; verdict++)
        SAMPLE(to, 0, (double)judgement->counts[verdict], "verdict", bws_verdict_names[verdict]);
    begin_gauge(to, "bwsurvey_host_verdict", "1, with the host's verdict and likely cause.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, host->row->run, 1, "host", host->row->name, "verdict",
               bws_verdict_names[host->verdict], "cause",
               host->findings.count ? host->findings.at->cause : "");
    begin_gauge(to, "bwsurvey_detectable_loss_ratio",
                "The smallest loss that would have been seen.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, host->row->run, host->detectable_loss, "host", host->row->name);
    begin_gauge(to, "bwsurvey_measured_timestamp_seconds",
                "When the host's latest survey started.");
    BWS_EACH (host, judgement->hosts)
        SAMPLE(to, host->row->run, start_seconds(judgement->survey, host), "host", host->row->name);
}

/* An incident goes by its first host, which keeps its series while it grows or shrinks a little. */
static void add_incidents(metrics *to, const bws_judgement *judgement)
{
    bws_incidents incidents = bws_find_incidents(judgement);
    double counts[BWS_VERDICT_OK] = {0};
    BWS_EACH (incident, incidents)
        counts[incident->verdict]++;
    begin_gauge(to, "bwsurvey_incidents", "Incidents with each verdict.");
    for (bws_verdict_kind verdict = 0; verdict < BWS_VERDICT_OK; verdict++)
        SAMPLE(to, 0, counts[verdict], "verdict", bws_verdict_names[verdict]);
    begin_gauge(to, "bwsurvey_incident_hosts", "The hosts of each incident that has several.");
    BWS_EACH (incident, incidents)
        if (incident->hosts.count > 1)
            SAMPLE(to, 0, (double)incident->hosts.count, "first_host",
                   incident->hosts.at[0]->row->name, "verdict",
                   bws_verdict_names[incident->verdict], "cause", incident->cause);
    bws_incidents_free(&incidents);
}

/* Of each deciding probe, and of the end of each soak that was judged. */
static void add_bandwidths(metrics *to, const bws_judgement *judgement,
                           double (*bandwidth_of)(const bws_observation *))
{
    BWS_EACH (host, judgement->hosts)
        BWS_EACH_OBSERVATION (each, host)
            if (bws_is_figure(each->quantity)
                    ? each->decides
                    : each->quantity == BWS_Q_SOAK_END && !isnan(bws_expected(each)))
                SAMPLE(to, host->row->run, bandwidth_of(each), "host", host->row->name, "device",
                       each->device->name, "access",
                       each->row ? each->row->access : BWS_SOAK_ACCESS);
}

static bool is_low(const bws_observation *fact)
{
    bws_comparison with = bws_compare(fact);
    return bws_is_low(fact, &with);
}

/* An exact value, such as a port's width, is the same on nearly all hosts. */
static double measured_or_low(const bws_observation *fact)
{
    return bws_quantity_of(fact)->scale == BWS_NOISY || is_low(fact) ? bws_quoted_value(fact) : NAN;
}

static double expected_if_low(const bws_observation *fact)
{
    return is_low(fact) ? bws_expected(fact) : NAN;
}

static double one_if_low(const bws_observation *fact)
{
    return is_low(fact) ? 1 : NAN;
}

/* Of everything else that decides. A core is observed in two probes, and a series may not repeat.
 */
static void add_facts(metrics *to, const bws_judgement *judgement,
                      double (*value_of)(const bws_observation *))
{
    BWS_EACH (host, judgement->hosts) {
        bws_key_index seen = {4 * sizeof(const char *)};
        size_t count = 0;
        BWS_EACH (fact, host->facts) {
            const bws_quantity *quantity = bws_quantity_of(fact);
            const char *key[] = {fact->device ? fact->device->name : "", fact->part, quantity->name,
                                 fact->row ? fact->row->access : ""};
            if (!fact->decides || !host->figures.count || bws_key_number(&seen, key) < count)
                continue;
            count++;
            double per_unit = quantity->unit == BWS_IN_NS && value_of != one_if_low ? 1e9 : 1;
            SAMPLE(to, host->row->run, value_of(fact) / per_unit, "host", host->row->name, "device",
                   key[0], "part", key[1], "quantity", key[2], "access", key[3]);
        }
        bws_key_index_free(&seen);
    }
}

void bws_add_prometheus(bws_buffer *text, const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    number recent[RECENT_NUMBERS] = {0};
    metrics to = {text, survey, format_labels(judgement), recent};
    add_incidents(&to, judgement);
    add_hosts(&to, judgement);
    begin_gauge(&to, "bwsurvey_bandwidth_bytes_per_second",
                "The median attempt of each probe that decides.");
    add_bandwidths(&to, judgement, bws_quoted_value);
    begin_gauge(&to, "bwsurvey_expected_bytes_per_second",
                "Its cohort's median, or else its baseline.");
    add_bandwidths(&to, judgement, bws_expected);
    begin_gauge(&to, "bwsurvey_observed",
                "Each other quantity that decides, but an exact one only while it is low; times in "
                "seconds.");
    add_facts(&to, judgement, measured_or_low);
    begin_gauge(&to, "bwsurvey_observed_expected",
                "While it is low: what its peers have, or else its baseline.");
    add_facts(&to, judgement, expected_if_low);
    begin_gauge(&to, "bwsurvey_observed_low", "1 while it is worse than that allows.");
    add_facts(&to, judgement, one_if_low);
    for (size_t i = 0; i <= survey->runs.count; i++)
        free(to.labels[i].at);
    free(to.labels);
}
