/* Surveys made row by row, for the judge's tests. */
#ifndef BWS_TESTS_FLEET_H
#define BWS_TESTS_FLEET_H

#include <math.h>

#include "judge/judge.h"
#include "testing.h"

#define GB 1e9
#define GIB (INT64_C(1) << 30)

static inline bws_phrase host_name(size_t number)
{
    bws_phrase name;
    BWS_FORMAT(name.text, "cn%zu", number);
    return name;
}

static inline bws_host *add_host(bws_survey *survey, const char *name)
{
    return bws_survey_add(survey, BWS_HOSTS,
                          &(bws_host){.name = name,
                                      .run = 1,
                                      .cpu_model = "cpu",
                                      .governor = "performance",
                                      .bios_version = "1.0",
                                      .memory_bytes = 256 * GIB,
                                      .cores_total = 64,
                                      .numa_domains = 1});
}

static inline bws_device *add_device(bws_survey *survey, const char *host, const char *name)
{
    bool is_gpu = *name == 'g';
    return bws_survey_add(survey, BWS_DEVICES,
                          &(bws_device){.host = host,
                                        .name = name,
                                        .run = 1,
                                        .kind = is_gpu ? BWS_KIND_GPU : BWS_KIND_NUMA,
                                        .memory_kind = is_gpu ? "GPU" : "DDR",
                                        .memory_bytes = 256 * GIB,
                                        .cores_owned = is_gpu ? -1 : 64,
                                        .cores_total = is_gpu ? -1 : 64});
}

static inline bws_measurement *add_row(bws_survey *survey, const char *host, const char *device,
                                       const char *access, double gb_per_s)
{
    bws_measurement row = bws_blank_measurement();
    row.host = host;
    row.device = device;
    row.access = access;
    row.model = *device == 'g' ? "gpu" : "cpu";
    row.size_class = "default";
    row.kernel_id = "r1";
    row.working_set_bytes = GIB;
    row.bandwidth_bytes_per_s = gb_per_s * GB;
    row.attempt = row.run = 1;
    row.threads = *device == 'g' ? -1 : 64;
    row.level = BWS_LEVEL_MEMORY;
    row.blameless = 0;
    row.slot = row.samples = 0;
    row.start_skew_ns = 0;
    return bws_survey_add(survey, BWS_MEASUREMENTS, &row);
}

/* Hosts cn0, cn1, ... with one device and one copy each, so that row i of each table is cn<i>'s. */
static inline bws_survey *fleet_of(size_t hosts, const char *device, double gb_per_s)
{
    bws_survey *survey = bws_survey_create();
    bws_survey_add(survey, BWS_RUNS, &(bws_run){.run = 1, .complete = 1});
    for (size_t i = 0; i < hosts; i++) {
        add_host(survey, host_name(i).text);
        add_device(survey, host_name(i).text, device);
        add_row(survey, host_name(i).text, device, "copy", gb_per_s);
    }
    return survey;
}

static inline void set_speed(bws_survey *survey, size_t first, size_t end, double gb_per_s)
{
    for (size_t i = first; i < end; i++)
        survey->measurements.at[i].bandwidth_bytes_per_s = gb_per_s * GB;
}

static inline bws_judgement *judge(bws_survey *survey, bws_survey *baseline)
{
    bws_error err;
    if (bws_survey_validate(survey, &err) || (baseline && bws_survey_validate(baseline, &err)))
        fail_msg("%s", err.text);
    return bws_judge_survey(survey, baseline, NULL, BWS_DEFAULT_TOLERANCE);
}

/* Each host in turn as "VERDICT" or "VERDICT:CAUSE", with repeats counted: "slow:unknown ok*4".
 * Frees both surveys. */
static inline bws_phrase outcome_against(bws_survey *survey, bws_survey *baseline)
{
    bws_judgement *judgement = judge(survey, baseline);
    bws_buffer all = {0};
    bws_phrase last = {""}, own;
    size_t repeats = 0;
    for (size_t i = 0; i <= judgement->hosts.count; i++, repeats++) {
        own = (bws_phrase){""};
        const bws_judged_host *host = &judgement->hosts.at[i];
        if (i < judgement->hosts.count)
            BWS_FORMAT(own.text, "%s%s%s", bws_verdict_names[host->verdict],
                       host->findings.count ? ":" : "",
                       host->findings.count ? host->findings.at->cause : "");
        if (strcmp(own.text, last.text) == 0)
            continue;
        if (repeats > 1)
            bws_buffer_printf(&all, "*%zu", repeats);
        bws_buffer_printf(&all, "%s%s", i && *own.text ? " " : "", own.text);
        last = own;
        repeats = 0;
    }
    BWS_FORMAT(own.text, "%s", all.at ? all.at : "");
    free(all.at);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    bws_survey_destroy(baseline);
    return own;
}

#define assert_against(survey, baseline, want)                                                     \
    do {                                                                                           \
        bws_phrase got = outcome_against(survey, baseline);                                        \
        assert_string_equal(got.text, want);                                                       \
    } while (0)
#define assert_outcome(survey, want) assert_against(survey, NULL, want)

#define SET_TEXT(survey, field, text) ((field) = bws_intern((survey)->names, text))

#endif
