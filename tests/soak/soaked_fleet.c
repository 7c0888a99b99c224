#include "soaked_fleet.h"

#include <math.h>

#include "plan/soak.h"
#include "probe/data.h"

#define BYTES_PER_NS 100.0
#define WORKING_SET_BYTES (INT64_C(1) << 30)
#define WARMING_SECONDS 40.0
#define DRIFT_SECONDS 20.0

typedef struct {
    soak_script script;
    int64_t now_ns;
    double wander, speed;
    bws_thread_timing thread;
    soak_intervals intervals;
    bws_heartbeat heartbeat;
} device;

/* Four uniform draws are near enough. */
double next_normal(uint64_t *seed)
{
    uint64_t bits = bws_derive_seed(bws_derive_seed(1, (*seed)++), 0);
    double sum = 0;
    for (int i = 0; i < 4; i++, bits >>= 16)
        sum += (double)(bits & 0xffff) / 0xffff - 0.5;
    return sum * sqrt(3);
}

static int run(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome)
{
    (void)instant_ns, (void)outcome;
    device *d = state;
    soak_script *script = &d->script;
    double now = (double)d->now_ns / 1e9, warm = 1 - script->sag * -expm1(-now / WARMING_SECONDS);
    double since = now - script->loss_at;
    since = script->loss_every && since > 0 ? fmod(since, script->loss_every) : since;
    d->speed = script->loss && since >= 0 && (!script->loss_for || since < script->loss_for)
                   ? 1 - script->loss
                   : warm;
    timing->bytes = WORKING_SET_BYTES * (int64_t)passes;
    double cold = (double)timing->bytes / BYTES_PER_NS / 1e9 /
                  (1 + script->offset + d->wander + script->jitter * next_normal(&script->seed));
    double took = cold / d->speed, step = fmin(took / DRIFT_SECONDS, 1);
    if (script->stall_every &&
        floor((now + took) / script->stall_every) > floor(now / script->stall_every))
        took += script->stall_for;
    d->wander += script->drift * sqrt(2 * step) * next_normal(&script->seed) - step * d->wander;
    d->thread.preempted_ns = script->is_preempted ? (int64_t)(1e9 * (took - cold / warm)) : 0;
    timing->threads = &d->thread;
    timing->first_start_ns = timing->last_start_ns = d->now_ns;
    timing->duration_ns = (int64_t)(1e9 * took);
    d->now_ns += timing->duration_ns;
    return script->dies_at && now > script->dies_at ? -1 : 0;
}

static void observe(void *state, bool after, bws_outcome *outcome)
{
    (void)state, (void)after, (void)outcome;
}

static void keep_interval(void *context, const bws_interval *interval)
{
    device *d = context;
    bws_interval kept = *interval;
    kept.sensors =
        bws_basic_sensors(1e6 * round(3000 * d->speed + 10 * next_normal(&d->script.seed)),
                          round(60 + 300 * (1 - d->speed)), 300 + next_normal(&d->script.seed));
    BWS_PUSH(d->intervals, kept);
}

soak_intervals run_script(soak_script script, int hosts)
{
    static const bws_backend scripted = {.run = run, .observe = observe};
    device d = {script};
    d.wander = script.drift * next_normal(&d.script.seed);
    bws_task task = {.threads = 1, .duration_ns = (int64_t)(1e9 * script.seconds)};
    task.min_samples = bws_soak_intervals(task.duration_ns, hosts);
    bws_samples samples = {0};
    bws_outcome outcome = bws_outcome_blank();
    bws_soak(&(bws_soaker){&scripted, &d, &d.heartbeat, NULL, keep_interval, &d}, &task, 0,
             &samples, &outcome);
    free(samples.at);
    return d.intervals;
}

bws_survey *soaked_survey(void)
{
    bws_survey *survey = bws_survey_create();
    bws_survey_add(survey, BWS_RUNS, &(bws_run){.run = 1, .complete = 1});
    return survey;
}

static bws_phrase name_of(int number)
{
    bws_phrase name;
    BWS_FORMAT(name.text, "cn%d", number);
    return name;
}

void add_soaked_host(bws_survey *survey, int number)
{
    bws_phrase name = name_of(number);
    bws_survey_add(survey, BWS_HOSTS, &(bws_host){.name = name.text, .run = 1, .cpu_model = "cpu"});
}

bws_measurement *add_soaked_device(bws_survey *survey, int number, const char *device_name,
                                   soak_intervals intervals)
{
    bws_phrase host = name_of(number);
    bws_survey_add(survey, BWS_DEVICES,
                   &(bws_device){.host = host.text,
                                 .name = device_name,
                                 .run = 1,
                                 .kind = BWS_KIND_NUMA,
                                 .cores_owned = 16,
                                 .cores_total = 16});
    bws_samples samples = {0};
    BWS_EACH (interval, intervals) {
        bws_soak_row row = bws_soak_row_of(interval);
        row.host = host.text;
        row.device = device_name;
        bws_survey_add(survey, BWS_SOAK, &row);
        BWS_PUSH(samples, interval->sample);
    }
    bws_measurement row = bws_blank_measurement();
    row.host = host.text;
    row.device = device_name;
    row.access = "copy";
    row.model = "cpu";
    row.level = BWS_LEVEL_MEMORY;
    row.run = row.attempt = 1;
    row.threads = 16;
    row.working_set_bytes = WORKING_SET_BYTES;
    row.bandwidth_bytes_per_s = 1e9 * BYTES_PER_NS;
    bws_survey_add(survey, BWS_MEASUREMENTS, &row);
    row.access = BWS_SOAK_ACCESS;
    bws_measurement *sustained = bws_survey_add(survey, BWS_MEASUREMENTS, &row);
    bws_survey_add_samples(survey, sustained, samples.at, samples.count);
    free(samples.at);
    return sustained;
}
