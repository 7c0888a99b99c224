#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "report/show/views.h"
#include "store/survey_file.h"

#define FORMATS "text, json"

typedef struct {
    bws_judging_values judging;
    char *host, *get;
} show_values;

static const bws_option options[] = {
    {"host", 0, BWS_OPTION_TEXT, offsetof(show_values, host), "NAME",
     "one page about this host, for a vendor's ticket"},
    {"baseline", 0, BWS_OPTION_TEXT, offsetof(show_values, judging.baseline), "OLD.h5",
     "with --host, as for check"},
    {"groups", 0, BWS_OPTION_TEXT, offsetof(show_values, judging.groups), "FILE",
     "with --host, as for check"},
    {"tolerance", 0, BWS_OPTION_TEXT, offsetof(show_values, judging.tolerance), "PERCENT",
     "with --host, as for check"},
    {"get", 0, BWS_OPTION_TEXT, offsetof(show_values, get), "NAME",
     "outcome, or with --host cpus, partners or ranks;\nprints that one fact for a script"},
    BWS_FORMAT_OPTION(FORMATS),
    {0}};

static int show_host(const bws_invocation *call, const bws_judgement *judgement)
{
    const char *name = ((const show_values *)call->values)->host;
    const bws_judged_host *host = bws_judged_host_named(judgement, name);
    if (!host)
        return bws_refuse("%s has no host '%s'; 'bwsurvey show' lists its hosts",
                          call->operands.at[0], bws_printable(name).text);
    (call->format == BWS_JSON ? bws_print_host_json : bws_print_host_page)(stdout, judgement, host);
    return BWS_EXIT_DONE;
}

static int show_main(const bws_invocation *call)
{
    const show_values *values = call->values;
    const char *path = call->operands.at[0];
    int exit_code = BWS_EXIT_DONE;
    if (values->host && !values->get) {
        bws_judged_file judged;
        exit_code = bws_judge_file(path, &values->judging, NULL, &judged, call->err)
                        ? -1
                        : show_host(call, judged.judgement);
        bws_close_judged_file(&judged);
        return exit_code;
    }
    if (values->judging.baseline || values->judging.groups || values->judging.tolerance)
        return bws_refuse(
            "--groups, --baseline and --tolerance need --host; 'check' judges every host");
    bws_survey *survey = bws_survey_read(path, BWS_WITHOUT_SAMPLES, NULL, call->err);
    if (!survey)
        return -1;
    if (!values->get)
        (call->format == BWS_JSON ? bws_print_survey_json : bws_print_survey)(stdout, survey);
    else if (bws_print_fact(stdout, survey, values->get, values->host, call->err))
        exit_code = bws_fail_in(call->err, "--get");
    bws_survey_destroy(survey);
    return exit_code;
}

const bws_subcommand bws_show_command = {.name = "show",
                                         .operands = "FILE",
                                         .summary =
                                             "Print the tables of a survey, or one host's page.",
                                         .min_operands = 1,
                                         .max_operands = 1,
                                         .options = options,
                                         .values_bytes = sizeof(show_values),
                                         .formats = FORMATS,
                                         .main = show_main};
