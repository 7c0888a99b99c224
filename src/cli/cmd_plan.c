#include "cli/messages.h"
#include "cli/run_options.h"
#include "cluster/view.h"
#include "plan/slots.h"
#include "report/show/views.h"
#include "util/units.h"

static int report(const bws_plan *plan, bws_format_id format, bws_error *err)
{
    bws_slots slots = {0};
    bws_slots_add_plan(&slots, plan);
    int rc = bws_slots_check_sizes(&slots, err);
    size_t slot_count = slots.count;
    free(slots.at);
    if (rc)
        return -1;
    BWS_EACH (warning, plan->warnings)
        bws_say("warning: %s", *warning);
    (format == BWS_JSON ? bws_print_plan_json : bws_print_plan)(stdout, plan);
    if (!slot_count)
        bws_say("nothing could be measured: no device that was asked for is usable");
    return slot_count ? BWS_EXIT_DONE : BWS_EXIT_NOTHING;
}

static bws_topology *find_topology(const bws_invocation *call, const bws_request *request,
                                   int ranks, bws_error *err)
{
    const bws_run_values *values = call->values;
    const bws_backend *cpu = call->platform->cpu;
    if (values->topology)
        return bws_topology_load_xml(values->topology, err);
    if (*request->kernel && cpu->check_kernel && cpu->check_kernel(request->kernel, err))
        return NULL;
    return bws_look_at_host(call->platform, request, bws_detect_launcher().launched, ranks, err);
}

static int plan_main(const bws_invocation *call)
{
    const bws_run_values *values = call->values;
    bws_request request = {0};
    bws_session_config unused = {.survey = bws_survey_create()};
    bws_topology *topology = NULL;
    bws_error *err = call->err;
    uint64_t ranks = 1;
    if (values->ranks && bws_parse_count(values->ranks, 1, BWS_MAX_HOST_RANKS, &ranks, err))
        bws_error_prefix(err, "--ranks");
    else if (bws_read_run_values(values, &request, &unused, err) == 0)
        topology = find_topology(call, &request, (int)ranks, err);
    bws_plan *plan = topology ? bws_plan_create(topology, (int)ranks, &request, err) : NULL;
    int exit_code = plan ? report(plan, call->format, err) : -1;
    bws_plan_destroy(plan);
    bws_topology_destroy(topology);
    bws_request_free(&request);
    bws_strings_free(&unused.expected_hosts);
    bws_survey_destroy(unused.survey);
    return exit_code;
}

const bws_subcommand bws_plan_command = {.name = "plan",
                                         .operands = "",
                                         .summary =
                                             "Show what run would do here, or on a saved topology.",
                                         .options = bws_plan_options,
                                         .values_bytes = sizeof(bws_run_values),
                                         .formats = BWS_RUN_FORMATS,
                                         .main = plan_main};
