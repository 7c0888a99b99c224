#include <string.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/run_options.h"
#include "cli/saving.h"
#include "import/import.h"
#include "model/device_kind.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/units.h"

#define MAX_INPUT_BYTES (2 * BWS_GIB)
#define MAX_NOTES 10

typedef struct {
    char *output, *hosts, *device, *start_time;
    bws_strings labels;
    bool force;
} import_values;

static const bws_option options[] = {
    {"output", 'o', BWS_OPTION_TEXT, offsetof(import_values, output), "FILE",
     "the survey to write"},
    {"force", 0, BWS_OPTION_FLAG, offsetof(import_values, force), NULL,
     "replace the output if it exists"},
    {"hosts", 0, BWS_OPTION_LIST, offsetof(import_values, hosts), "LIST",
     "the host of each task that srun --label numbers, from task 0;\nthose with no result are "
     "missing"},
    {"device", 0, BWS_OPTION_TEXT, offsetof(import_values, device), "NAME",
     "the device that a benchmark ran on, such as gpu1,\nor one for each run of a host, such as "
     "gpu[0-3]"},
    {"start-time", 0, BWS_OPTION_TEXT, offsetof(import_values, start_time), "TIME",
     "when it was measured, such as 2025-03-01T09:30Z"},
    {"label", 0, BWS_OPTION_REPEATED, offsetof(import_values, labels), "KEY=VALUE",
     "a note to keep in the file"},
    {0}};

/* One name may leave out its number. */
static int read_devices(bws_strings *devices, const char *list, bws_error *err)
{
    if (bws_hostlist_expand(list, devices, NULL) || !devices->count)
        return bws_fail(err, "'%s' is not like numa0, gpu1 or gpu[0-3]", list);
    BWS_EACH (name, *devices) {
        char first[16];
        if (strlen(*name) >= 10 ||
            !(bws_kind_of_device(*name) ||
              (devices->count == 1 && bws_kind_of_device(BWS_FORMAT(first, "%s0", *name)))))
            return bws_fail(err, "'%s' is not like numa0 or gpu1", *name);
    }
    return 0;
}

static int read_options(bws_import *import, const import_values *values, bws_error *err)
{
    if (values->hosts && bws_hostlist_expand(values->hosts, &import->task_hosts, err))
        return bws_fail_in(err, "--hosts");
    if (values->device && read_devices(&import->devices, values->device, err))
        return bws_fail_in(err, "--device");
    import->has_start = values->start_time != NULL;
    if (values->start_time && bws_parse_time(values->start_time, &import->start_unix_ns, err))
        return bws_fail_in(err, "--start-time");
    BWS_EACH (label, values->labels)
        if (bws_add_label(import->survey, *label, err))
            return bws_fail_in(err, "--label");
    return 0;
}

static int read_inputs(bws_import *import, const bws_invocation *call, bws_error *err)
{
    int rc = 0;
    for (size_t i = 0; !rc && i < call->operands.count; i++) {
        const char *path = strcmp(call->operands.at[i], "-") ? call->operands.at[i] : "/dev/stdin";
        bws_buffer bytes = {0};
        rc = bws_read_file(path, MAX_INPUT_BYTES, &bytes, err) ||
             bws_import_add(import, path, &bytes, err);
        free(bytes.at);
    }
    char *command_line = bws_command_line(call->argc, call->argv);
    rc = rc || bws_import_finish(import, command_line, err);
    free(command_line);
    return rc ? -1 : 0;
}

static int save(const bws_import *import, const import_values *values)
{
    for (size_t i = 0; i < BWS_MIN(import->notes.count, MAX_NOTES); i++)
        bws_say("%s", import->notes.at[i]);
    if (import->notes.count > MAX_NOTES)
        bws_say("... and %zu more notes", import->notes.count - MAX_NOTES);
    int exit_code = bws_save_survey(import->survey, values->output, values->force);
    size_t rows = import->survey->measurements.count, pairs = import->survey->pairs.count;
    if (exit_code == BWS_EXIT_DONE && pairs)
        bws_say("wrote %zu pair%s and %zu measurement%s to %s", pairs, bws_plural(pairs), rows,
                bws_plural(rows), values->output);
    else if (exit_code == BWS_EXIT_DONE)
        bws_say("wrote %zu measurement%s to %s", rows, bws_plural(rows), values->output);
    return exit_code;
}

static int import_main(const bws_invocation *call)
{
    const import_values *values = call->values;
    if (!values->output)
        return bws_refuse("import needs -o FILE, the survey to write");
    if (bws_check_output(values->output, values->force, call->err))
        return -1;
    bws_import import = {.survey = bws_survey_create()};
    int rc = read_options(&import, values, call->err) || read_inputs(&import, call, call->err);
    int exit_code = rc ? -1 : save(&import, values);
    bws_import_free(&import);
    bws_survey_destroy(import.survey);
    return exit_code;
}

const bws_subcommand bws_import_command = {
    .name = "import",
    .operands = "-o FILE INPUT...",
    .summary = "Turn CSV, or the output of STREAM or BabelStream, into a survey.",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .values_bytes = sizeof(import_values),
    .main = import_main};
