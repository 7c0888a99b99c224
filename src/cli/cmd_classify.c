#include <errno.h>
#include <string.h>

#include "classify/ceiling.h"
#include "classify/trace.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "report/show/views.h"
#include "store/survey_file.h"

#define FORMATS "text, json"

typedef struct {
    char *format, *survey, *host, *device;
    bool hex;
} classify_values;

static const bws_option options[] = {
    BWS_FORMAT_OPTION(FORMATS),
    {"survey", 0, BWS_OPTION_TEXT, offsetof(classify_values, survey), "FILE",
     "also name its nearest probe: the ceiling for this pattern"},
    {"host", 0, BWS_OPTION_TEXT, offsetof(classify_values, host), "NAME",
     "take the ceiling from this host alone"},
    {"device", 0, BWS_OPTION_TEXT, offsetof(classify_values, device), "NAME",
     "take it from this device, such as gpu0; by default, NUMA domains"},
    {"hex", 0, BWS_OPTION_FLAG, offsetof(classify_values, hex), NULL,
     "addresses are hexadecimal, even with no 0x"},
    {0}};

static int read_trace(const char *path, bool hex, bws_classifier *classifier, bws_error *err)
{
    bool piped = strcmp(path, "-") == 0;
    FILE *in = piped ? stdin : fopen(path, "re");
    if (!in)
        return bws_fail(err, "cannot read %s: %s", path, strerror(errno));
    int rc = bws_read_trace(in, hex, classifier, err);
    if (!piped)
        fclose(in);
    return rc ? bws_fail_in(err, "%s", piped ? "standard input" : path) : 0;
}

/* Before the trace is read, which may take long and may not be there to read again. */
static int check_choice(const bws_survey *survey, const classify_values *values)
{
    bws_classification any = {.pattern = BWS_PATTERN_SEQUENTIAL};
    if (bws_find_ceiling(survey, &any, values->host, values->device).probe)
        return 0;
    return bws_refuse("%s has no suitable measurement of %s%s%s; 'bwsurvey show' lists what it has",
                      values->survey, values->device ? values->device : "a NUMA domain",
                      values->host ? " on " : "", values->host ? values->host : "");
}

static int classify(const bws_invocation *call, const bws_survey *survey)
{
    const classify_values *values = call->values;
    bws_classifier *classifier = bws_classifier_create();
    if (!classifier) {
        bws_say("out of memory");
        return BWS_EXIT_NOTHING;
    }
    int rc = read_trace(call->operands.at[0], values->hex, classifier, call->err);
    bws_classification result = bws_classifier_result(classifier);
    bws_classifier_destroy(classifier);
    if (rc)
        return -1;
    bws_ceiling ceiling = {0};
    if (survey)
        ceiling = bws_find_ceiling(survey, &result, values->host, values->device);
    (call->format == BWS_JSON ? bws_print_pattern_json : bws_print_pattern)(stdout, &result,
                                                                            &ceiling);
    return BWS_EXIT_DONE;
}

static int classify_main(const bws_invocation *call)
{
    const classify_values *values = call->values;
    if (!values->survey)
        return values->host || values->device ? bws_refuse("--host and --device need --survey")
                                              : classify(call, NULL);
    bws_survey *survey = bws_survey_read(values->survey, BWS_WITHOUT_SAMPLES, NULL, call->err);
    if (!survey)
        return -1;
    int exit_code = check_choice(survey, values) ? BWS_EXIT_USAGE : classify(call, survey);
    bws_survey_destroy(survey);
    return exit_code;
}

const bws_subcommand bws_classify_command = {
    .name = "classify",
    .operands = "TRACE",
    .summary = "Tell the access pattern of an address trace; '-' is standard input.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .values_bytes = sizeof(classify_values),
    .formats = FORMATS,
    .main = classify_main};
