/* A rules file of any bytes, held against a small survey that has samples. */
#include "accept/accept.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_device(bws_survey *survey, const char *host, const char *name, int32_t wave)
{
    const bws_sample samples[] = {{0, 100, 1000}, {100, 100 + wave, 3000}, {250, 100, 2000}};
    bws_survey_add(survey, BWS_DEVICES,
                   &(bws_device){host, name, 1, .memory_kind = "DDR", .memory_bytes = 1 << 30});
    bws_measurement row = {host,
                           name,
                           "triad",
                           .size_class = "60%",
                           .working_set_bytes = 1024,
                           .bandwidth_bytes_per_s = 2e10,
                           .attempt = 1,
                           .samples = 3,
                           .run = 1,
                           .wave = wave,
                           .peak_bytes_per_s = 4e10};
    bws_survey_add_samples(survey, bws_survey_add(survey, BWS_MEASUREMENTS, &row), samples,
                           BWS_COUNT(samples));
}

static bws_survey *small_survey(void)
{
    static const char *const hosts[] = {"cn1", "cn2"};
    bws_survey *survey = bws_survey_create();
    bws_survey_add(survey, BWS_RUNS, &(bws_run){.run = 1, .complete = 1, .profile = "acceptance"});
    for (size_t i = 0; i < BWS_COUNT(hosts); i++) {
        bws_survey_add(survey, BWS_HOSTS, &(bws_host){hosts[i], 1});
        add_device(survey, hosts[i], "numa0", 0);
        add_device(survey, hosts[i], "numa1", 0);
        add_device(survey, hosts[i], "gpu0", 1);
    }
    if (bws_survey_validate(survey, NULL))
        abort();
    return survey;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bws_buffer bytes = {0};
    bws_strings notes = {0};
    bws_rules rules = {0};
    bws_error err;
    bws_buffer_add(&bytes, data, size);
    if (!bws_rules_read(&bytes, &rules, &notes, &err)) {
        bws_survey *survey = small_survey();
        bws_acceptance result;
        bws_accept(&(bws_accept_input){survey, .baseline = survey}, &rules, &result, &err);
        bws_acceptance_free(&result);
        bws_survey_destroy(survey);
    }
    bws_rules_free(&rules);
    bws_strings_free(&notes);
    free(bytes.at);
    return 0;
}
