#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "cli/survey_io.h"
#include "report/show/facts.h"
#include "report/show/views.h"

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
     "outcome, profile or cpus; prints that one fact\nfor a script, and cpus needs --host"},
    BWS_FORMAT_OPTION(FORMATS),
    {0}};

static int show_survey(const bws_invocation *call)
{
    bws_survey *survey = bws_open_survey(call->operands.at[0], BWS_WITHOUT_SAMPLES);
    if (!survey)
        return BWS_EXIT_USAGE;
    const show_values *values = call->values;
    bws_error err;
    int exit_code = BWS_EXIT_DONE;
    if (!values->get)
        (call->format == BWS_JSON ? bws_print_survey_json : bws_print_survey)(stdout, survey);
    else if (bws_print_fact(stdout, survey, values->get, values->host, &err))
        exit_code = bws_refuse("--get: %s", err.text);
    bws_survey_destroy(survey);
    return exit_code;
}

static int show_host(const bws_invocation *call)
{
    const show_values *values = call->values;
    bws_judged_file judged;
    if (bws_judge_file(call->operands.at[0], &values->judging, NULL, &judged))
        return BWS_EXIT_USAGE;
    const bws_judged_host *host = bws_judged_host_named(judged.judgement, values->host);
    if (host)
        (call->format == BWS_JSON ? bws_print_host_json
                                  : bws_print_host_page)(stdout, judged.judgement, host);
    else
        bws_say("%s has no host '%s'; 'bwsurvey show' lists its hosts", call->operands.at[0],
                bws_printable(values->host).text);
    bws_close_judged_file(&judged);
    return host ? BWS_EXIT_DONE : BWS_EXIT_USAGE;
}

static int show_main(const bws_invocation *call)
{
    const show_values *values = call->values;
    if (values->host && !values->get)
        return show_host(call);
    if (values->judging.baseline || values->judging.groups || values->judging.tolerance)
        return bws_refuse(
            "--groups, --baseline and --tolerance need --host; 'check' judges every host");
    return show_survey(call);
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
