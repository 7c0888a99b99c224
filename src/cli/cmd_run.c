#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/run_options.h"
#include "cli/saving.h"
#include "cluster/mpi_transport.h"
#include "report/check/formats.h"
#include "report/show/views.h"
#include "util/build_info.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/timed_call.h"

typedef struct {
    const bws_run_values *values;
    bws_format_id format;
    char output[PATH_MAX];
    bws_references references; /* only the root opens them */
} run_state;

static void say(void *context, const char *text)
{
    (void)context;
    bws_say("%s", text);
}

static void progress(void *context, size_t stage, size_t stages, const char *probe, int64_t left_ns)
{
    (void)context;
    bws_show_progress(stage, stages, probe, left_ns);
}

static void choose_output(run_state *run)
{
    bws_phrase host = bws_host_name();
    for (char *slash; (slash = strchr(host.text, '/'));)
        *slash = '_';
    const char *given = run->values->output,
               *mark = given && run->values->no_mpi ? strstr(given, "%h") : NULL;
    if (given) {
        BWS_FORMAT(run->output, "%.*s%s%s", (int)(mark ? (size_t)(mark - given) : strlen(given)),
                   given, mark ? host.text : "", mark ? mark + 2 : "");
        return;
    }
    char stem[320];
    struct tm utc;
    size_t used = strftime(stem, sizeof stem, "bwsurvey-%Y%m%d-%H%M%S",
                           gmtime_r(&(time_t){time(NULL)}, &utc));
    if (run->values->no_mpi)
        bws_format(stem + used, sizeof stem - used, "-%s", host.text);
    BWS_FORMAT(run->output, "%s.h5", stem);
    for (int copy = 2; access(run->output, F_OK) == 0; copy++)
        BWS_FORMAT(run->output, "%s-%d.h5", stem, copy);
}

static int try_output(void *argument, bws_error *err)
{
    run_state *run = argument;
    choose_output(run);
    return bws_check_output(run->output, run->values->force, err);
}

static int try_folder(void *path, bws_error *err)
{
    return bws_check_folder(path, err);
}

static int try_references(void *argument, bws_error *err)
{
    run_state *run = argument;
    return bws_open_references(&run->values->judging, &run->references, err);
}

static int prepare(void *context, char *journal_folder, size_t size, int64_t timeout_ns,
                   bws_error *err)
{
    run_state *run = context;
    const char *journal = run->values->journal;
    bws_timed_call call = {try_output, run, sizeof *run, 3 * timeout_ns};
    if (bws_call_with_timeout(&call, err))
        return call.timed_out ? bws_fail_in(err, "cannot write the output") : -1;
    /* A fleet's baseline takes long to read, but the other ranks wait longer still. */
    call = (bws_timed_call){try_references, run, sizeof *run, 9 * timeout_ns};
    if (bws_call_with_timeout(&call, err))
        return call.timed_out ? bws_fail_in(err, "cannot read --baseline or --groups") : -1;
    if (journal && strcmp(journal, "none") == 0)
        return 0;
    /* In full, since other ranks may have another working directory. */
    char here[PATH_MAX];
    const char *base = journal ? journal : run->output;
    bool is_relative = *base != '/' && getcwd(here, sizeof here);
    bws_format(journal_folder, size, "%s%s%s%s", is_relative ? here : "", is_relative ? "/" : "",
               base, journal ? "" : ".journals");
    call = (bws_timed_call){try_folder, journal_folder, size, timeout_ns};
    if (!journal || bws_call_with_timeout(&call, err) == 0)
        return 0;
    if (!call.timed_out)
        return bws_fail_in(err, "--journal");
    bws_say("warning: the survey goes on with no journal in %s: %s", journal_folder, err->text);
    *journal_folder = '\0';
    return 0;
}

static bws_judgement *judge(void *context, bws_survey *survey)
{
    const bws_references *with = &((const run_state *)context)->references;
    bws_survey_sort(survey);
    return bws_judge_survey(survey, with->baseline, with->groups, with->tolerance);
}

static void print_actions(FILE *out, const bws_judgement *judgement)
{
    bws_cluster_state cluster = bws_cluster_in_service(judgement);
    bws_strings notes = {0};
    cluster.is_unreviewed = true;
    bws_print_actions(out, &cluster, &notes);
    BWS_EACH (note, notes)
        bws_say("%s", *note);
    bws_strings_free(&notes);
    free(cluster.nodes.at);
}

/* Frees the judgement before the file takes its share of memory. */
static void record(bws_survey *survey, bws_judgement *judgement)
{
    bws_record_verdicts(survey, judgement);
    bws_judgement_destroy(judgement);
}

/* The caller frees the text. */
static char *render_and_record(const run_state *run, bws_survey *survey, bws_judgement *judgement)
{
    const bws_judging_values *given = &run->values->judging;
    bws_warn_of_unused_references(given, judgement);
    char *screen = NULL;
    size_t bytes;
    FILE *out = open_memstream(&screen, &bytes);
    if (out) {
        (run->format == BWS_JSON      ? bws_print_run_json_rest
         : run->format == BWS_ACTIONS ? print_actions
                                      : bws_print_run_screen)(out, judgement);
        fclose(out);
    }
    /* The file's verdicts follow from the file alone. */
    if (given->baseline || given->groups || given->tolerance) {
        bws_judgement_destroy(judgement);
        judgement = bws_judge_by_default(survey);
    }
    record(survey, judgement);
    return screen ? screen : bws_strdup("");
}

static int deliver(void *context, bws_survey *survey, bws_judgement *judgement, int64_t timeout_ns,
                   bool *is_safe)
{
    run_state *run = context;
    bws_end_progress();
    char *screen = render_and_record(run, survey, judgement);
    bws_rescue saved =
        bws_save_or_rescue(survey, run->output, sizeof run->output, run->values->force, timeout_ns);
    *is_safe = saved == BWS_SAVED;
    if (saved != BWS_PRINTED && run->format == BWS_JSON)
        bws_print_run_json_start(stdout, run->output);
    if (saved != BWS_PRINTED)
        fputs(screen, stdout);
    if (saved != BWS_PRINTED && run->format == BWS_TEXT)
        printf("Wrote %s\n", bws_printable(run->output).text);
    free(screen);
    fflush(stdout);
    if (saved == BWS_PRINTED)
        return BWS_EXIT_NOTHING;
    if (bws_has_measurements(survey))
        return BWS_EXIT_DONE;
    bws_say("nothing could be measured; the file has the reasons");
    return BWS_EXIT_NOTHING;
}

static void describe_run(bws_survey *survey, const bws_invocation *call,
                         const bws_session_config *config)
{
    int64_t now = bws_wall_ns();
    char *command_line = bws_command_line(call->argc, call->argv);
    bws_phrase start_time = bws_iso_time(now), mpi_library = bws_mpi_library();
    bws_run run;
    bws_row_clear(BWS_RUNS, &run);
    run.run = 1;
    run.start_unix_ns = now;
    run.start_time = start_time.text;
    run.tool_version = bws_version();
    run.command_line = command_line;
    run.job_id = bws_job_id();
    run.profile = config->request->profile;
    run.network = (int8_t)config->surveys_network;
    run.soak_ns = config->request->soak_ns;
    run.compiler = bws_compiler();
    run.compiler_flags = bws_compiler_flags();
    run.mpi_library = mpi_library.text;
    bws_survey_add(survey, BWS_RUNS, &run);
    free(command_line);
}

static int run_main(const bws_invocation *call)
{
    run_state run = {.values = call->values, .format = call->format};
    bws_launcher launcher = bws_detect_launcher();
    if (!call->usage_error && !run.values->no_mpi && launcher.tasks > 1 && !launcher.has_mpi)
        return bws_refuse_once(BWS_WRONG_MPI_FORMAT, launcher.tasks);
    bool use_mpi = launcher.has_mpi && !run.values->no_mpi;

    bws_request request = {0};
    bws_session_config config = {.platform = call->platform,
                                 .launcher = launcher,
                                 .use_mpi = use_mpi,
                                 .usage_error = call->usage_error,
                                 .request = &request,
                                 .survey = bws_survey_create(),
                                 .tolerance = &run.references.tolerance,
                                 .owns_journal_folder = !run.values->journal,
                                 .hooks = {&run, say, progress, prepare, deliver, judge}};
    bws_error err;
    if (!config.usage_error && bws_read_run_values(run.values, &request, &config, &err))
        config.usage_error = err.text;
    if (!config.usage_error && run.values->no_mpi && launcher.tasks > 1 && run.values->output &&
        !strstr(run.values->output, "%h"))
        config.usage_error =
            "with --no-mpi every task writes a file, so the output's name needs %h for the host";
    if (use_mpi && !config.expected_by_user)
        bws_allocated_hosts(&config.expected_hosts, NULL);
    char *arguments = bws_command_line(call->argc - 1, call->argv + 1);
    config.arguments = arguments;
    describe_run(config.survey, call, &config);

    /* With MPI even a rank whose flags are wrong joins in, or the others would wait for it. */
    int exit_code = config.usage_error && !use_mpi ? bws_refuse_once("%s", config.usage_error)
                                                   : bws_run_session(&config);
    free(arguments);
    bws_close_references(&run.references);
    bws_strings_free(&config.expected_hosts);
    bws_survey_destroy(config.survey);
    bws_request_free(&request);
    return exit_code;
}

const bws_subcommand bws_run_command = {.name = "run",
                                        .operands = "",
                                        .summary = "Measure, write one file, and print one screen.",
                                        .options = BWS_RUN_OPTIONS,
                                        .values_bytes = sizeof(bws_run_values),
                                        .formats = BWS_RUN_FORMATS,
                                        .reports_own_usage_errors = true,
                                        .main = run_main};
