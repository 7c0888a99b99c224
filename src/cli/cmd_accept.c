#include <string.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/run_options.h"
#include "report/accept/report.h"
#include "store/survey_file.h"
#include "util/files.h"
#include "util/units.h"

#define FORMATS "text, json, csv"
#define MAX_RULES_BYTES (16 * BWS_MIB)

typedef struct {
    char *format, *rules, *run, *baseline, *benchmark;
    bws_strings repaired, replace;
    bool dry_run;
} accept_values;

#define OPTION(name, type, field, ...)                                                             \
    {                                                                                              \
        name, 0, BWS_OPTION_##type, offsetof(accept_values, field), __VA_ARGS__                    \
    }

static const bws_option options[] = {
    OPTION("rules", TEXT, rules, "RULES.csv", "the contract"),
    OPTION("run", TEXT, run, "N", "the run that counts, where a host is in several"),
    OPTION("baseline", TEXT, baseline, "OLD.h5", "for limits such as 90% of baseline"),
    OPTION("repaired", REPEATED, repaired, "NEW.h5",
           "a later survey, whose hosts replace their earlier\nresults; repeat it, oldest first"),
    OPTION("replace", REPEATED, replace, "OLD=NEW", "a host that came back under another name"),
    OPTION("dry-run", FLAG, dry_run, NULL,
           "with no FILE: check the rules against what 'run\n--profile acceptance' would measure; "
           "other options\nof run go after --"),
    OPTION("benchmark", TEXT, benchmark, "cpu|gpu",
           "with --dry-run: check them against what STREAM or\nBabelStream would give"),
    BWS_FORMAT_OPTION(FORMATS),
    {0}};

/* Everything that the command has read or worked out. */
typedef struct {
    bws_rules rules;
    bws_renamings renamings;
    const bws_survey *baseline;
    BWS_LIST(bws_survey *) surveys;
    bws_accept_report report;
} accept_state;

static int read_rules(accept_state *state, const char *path, bws_error *err)
{
    bws_buffer bytes = {0};
    bws_strings notes = {0};
    int rc = bws_read_file(path, MAX_RULES_BYTES, &bytes, err);
    state->report.rules = (bws_accept_file){path, bws_sha256(bytes.at, bytes.count)};
    if (!rc && bws_rules_read(&bytes, &state->rules, &notes, err))
        rc = bws_fail_in(err, "%s", path);
    BWS_EACH (note, notes)
        bws_say("%s: %s", path, *note);
    bws_strings_free(&notes);
    free(bytes.at);
    return rc;
}

static const bws_survey *read_survey(accept_state *state, const char *path, bws_accept_file *file,
                                     bws_error *err)
{
    bws_read_depth depth = BWS_WITHOUT_SAMPLES;
    BWS_EACH (rule, state->rules)
        if (bws_rule_may_need_samples(rule))
            depth = BWS_WITH_SAMPLES;
    file->path = path;
    bws_survey *survey = bws_survey_read(path, depth, &file->digest, err);
    if (survey)
        BWS_PUSH(state->surveys, survey);
    return survey;
}

static int read_baseline(accept_state *state, const char *path, bws_error *err)
{
    bool is_needed = false;
    BWS_EACH (rule, state->rules)
        is_needed |=
            bws_rule_has_limit(rule, BWS_OF_BASELINE) || bws_rule_has_limit(rule, BWS_OF_PEAK);
    if (path && !is_needed)
        bws_say("no limit is a share of the baseline or the peak, so %s is not used", path);
    if (!path || !is_needed)
        return 0;
    state->baseline = read_survey(state, path, &state->report.baseline, err);
    return state->baseline ? 0 : -1;
}

static int add_repair(accept_state *state, const char *path, bws_error *err)
{
    bws_accept_report *report = &state->report;
    bws_reported_repair added = {0};
    const bws_survey *retest = read_survey(state, path, &added.file, err);
    if (!retest)
        return -1;
    bool is_repeated = !strcmp(added.file.digest.text, report->survey.digest.text);
    BWS_EACH (each, report->repairs)
        is_repeated |= !strcmp(added.file.digest.text, each->file.digest.text);
    if (is_repeated)
        return bws_fail(err, "--repaired %s: that survey has been given already", path);
    int rc =
        bws_accept_repair(bws_result_after(report, report->repairs.count), retest, state->baseline,
                          &state->rules, &state->renamings, &added.repair, err);
    BWS_PUSH(report->repairs, added);
    return rc ? bws_fail_in(err, "--repaired %s", path) : 0;
}

static int judge(accept_state *state, const accept_values *values, const char *path, bws_error *err)
{
    uint64_t run = 0;
    if (values->run && bws_parse_count(values->run, 1, INT32_MAX, &run, err))
        return bws_fail_in(err, "--run");
    BWS_EACH (text, values->replace)
        if (bws_add_renaming(&state->renamings, *text, err))
            return bws_fail_in(err, "--replace");
    bws_accept_input input = {read_survey(state, path, &state->report.survey, err), (int32_t)run,
                              state->baseline};
    if (!input.survey || bws_accept(&input, &state->rules, &state->report.first, err))
        return -1;
    BWS_EACH (repaired, values->repaired)
        if (add_repair(state, *repaired, err))
            return -1;
    BWS_EACH (renaming, state->renamings)
        if (!renaming->is_used)
            return bws_fail(err, "--replace: no survey given with --repaired has %s as a new host",
                            renaming->new_name);
    return 0;
}

/* Returns the exit code, or -1. */
static int accept_or_check(accept_state *state, const bws_invocation *call)
{
    const accept_values *values = call->values;
    const bws_accept_report *report = &state->report;
    bws_error *err = call->err;
    if (read_rules(state, values->rules, err) || read_baseline(state, values->baseline, err))
        return -1;
    if (values->dry_run) {
        if (bws_check_baseline(&state->rules, state->baseline, err) ||
            bws_dry_run_rules(&state->rules, values->benchmark, &call->operands, err))
            return -1;
        bws_print_rules(stdout, &state->rules);
        return BWS_EXIT_DONE;
    }
    if (judge(state, values, call->operands.at[0], err))
        return -1;
    if (call->format == BWS_JSON)
        bws_json_accept_report(stdout, report);
    else if (call->format == BWS_CSV)
        bws_csv_accept_report(stdout, report);
    else
        bws_print_accept_report(stdout, report);
    return bws_result_after(report, report->repairs.count)->passed ? BWS_EXIT_DONE
                                                                   : BWS_EXIT_FINDINGS;
}

static void free_state(accept_state *state)
{
    BWS_EACH (each, state->report.repairs)
        bws_repair_free(&each->repair);
    free(state->report.repairs.at);
    bws_acceptance_free(&state->report.first);
    BWS_EACH (survey, state->surveys)
        bws_survey_destroy(*survey);
    free(state->surveys.at);
    free(state->renamings.at);
    bws_rules_free(&state->rules);
}

static const char *misuse(const bws_invocation *call)
{
    const accept_values *values = call->values;
    if (!values->dry_run && call->operands.count != 1)
        return "usage: bwsurvey accept FILE --rules RULES.csv; a later survey goes with --repaired";
    if (!values->rules)
        return "accept needs --rules RULES.csv";
    if (values->benchmark && !values->dry_run)
        return "--benchmark goes with --dry-run";
    if (values->dry_run && (values->run || values->repaired.count || values->replace.count ||
                            call->format != BWS_TEXT))
        return "--dry-run reads no survey, so it takes no --run, --repaired, --replace or --format";
    return NULL;
}

static int accept_main(const bws_invocation *call)
{
    if (misuse(call))
        return bws_refuse_once("%s", misuse(call));
    accept_state state = {0};
    int exit_code = accept_or_check(&state, call);
    free_state(&state);
    return exit_code;
}

const bws_subcommand bws_accept_command = {.name = "accept",
                                           .operands = "FILE --rules RULES.csv",
                                           .summary = "Pass or fail a survey against a contract.",
                                           .max_operands = SIZE_MAX,
                                           .options = options,
                                           .values_bytes = sizeof(accept_values),
                                           .formats = FORMATS,
                                           .main = accept_main};
