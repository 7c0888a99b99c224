/* `accept --dry-run`: the rules, before there is a survey. */
#include "accept/dry_run.h"
#include "cli/messages.h"
#include "cli/run_options.h"
#include "cluster/exchange.h"
#include "model/device_kind.h"

static int read_request(const bws_strings *words, bws_request *request, bool *has_network,
                        bws_error *err)
{
    char command[] = "run", **argv = bws_alloc(words->count + 2, sizeof *argv);
    argv[0] = command;
    for (size_t i = 0; i < words->count; i++)
        argv[i + 1] = words->at[i];
    bws_run_values values = {0};
    bws_strings operands = {0};
    bws_session_config config = {.survey = bws_survey_create()};
    int rc =
        bws_parse_options(BWS_RUN_OPTIONS, (int)words->count + 1, argv, &values, &operands, err);
    if (!rc && operands.count)
        rc = bws_fail(err, "'%s' is not an option of run, and --dry-run takes no survey",
                      operands.at[0]);
    if (!values.profile)
        values.profile = bws_strdup("acceptance");
    rc = rc || bws_read_run_values(&values, request, &config, err);
    *has_network = config.surveys_network;
    bws_strings_free(&config.expected_hosts);
    bws_survey_destroy(config.survey);
    bws_strings_free(&operands);
    bws_free_options(BWS_RUN_OPTIONS, &values);
    free(argv);
    return rc ? -1 : 0;
}

static void plan_network(bws_planned_survey *planned, bws_access_kind direction)
{
    BWS_PUSH(planned->probes,
             (bws_planned_probe){
                 BWS_KIND_NET,
                 {.kind = direction, .memory = BWS_AT_REMOTE},
                 .size = {BWS_SIZE_BYTES, .bytes = BWS_MESSAGES_IN_FLIGHT * BWS_MESSAGE_BYTES}});
}

static bws_planned_survey planned_by(const bws_request *request, bool has_network)
{
    bws_planned_survey planned = {.soak_ns = request->soak_ns,
                                  .has_peak = request->peaks.count > 0};
    BWS_EACH (probe, request->probes)
        for (bws_device_kind kind = BWS_KIND_UNKNOWN + 1; kind < BWS_KINDS; kind++)
            if (kind != BWS_KIND_NET && (!probe->only || probe->only == kind) &&
                bws_request_wants(request, kind, NULL))
                BWS_PUSH(
                    planned.probes,
                    (bws_planned_probe){kind, probe->access, probe->series == BWS_EACH_THREAD_COUNT,
                                        probe->series == BWS_EACH_PEER || probe->series == BWS_RING,
                                        probe->size, probe->min_samples});
    if (has_network) {
        plan_network(&planned, BWS_WRITE);
        plan_network(&planned, BWS_READ);
    }
    return planned;
}

static int check_for_run(const bws_rules *rules, const bws_strings *run_options, bws_error *err)
{
    bws_request request = {0};
    bws_strings warnings = {0};
    bool has_network;
    int rc = read_request(run_options, &request, &has_network, err);
    bws_planned_survey planned = planned_by(&request, has_network);
    rc = rc || bws_check_rules_for_survey(rules, &planned, &warnings, err);
    BWS_EACH (warning, warnings)
        bws_say("warning: %s", *warning);
    bws_strings_free(&warnings);
    free(planned.probes.at);
    bws_request_free(&request);
    return rc ? -1 : 0;
}

int bws_dry_run_rules(const bws_rules *rules, const char *benchmark, const bws_strings *run_options,
                      bws_error *err)
{
    if (!benchmark)
        return check_for_run(rules, run_options, err);
    bws_device_kind kind = bws_kind_of_selector(benchmark);
    if (kind != BWS_KIND_NUMA && kind != BWS_KIND_GPU)
        return bws_fail(err, "--benchmark: '%s' is neither cpu nor gpu", benchmark);
    return run_options->count ? bws_fail(err, "--benchmark takes no survey and no options of run")
                              : bws_check_rules_for_benchmark(rules, kind, err);
}
