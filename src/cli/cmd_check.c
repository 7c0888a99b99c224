#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "judge/act/pick.h"
#include "report/check/formats.h"
#include "util/csv.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/units.h"

#define FORMATS "text, json, hostlist, hostfile, prometheus, drain, resume, actions"
#define SCREEN_LINES 23
#define MAX_REASONS_BYTES (256 * BWS_MIB)

typedef struct {
    bws_judging_values judging;
    char *output, *max_drain, *reasons;
} check_values;

static const bws_option options[] = {
    BWS_JUDGING_OPTIONS("make an unjudged host a finding"),
    BWS_FORMAT_OPTION("text, json, hostlist, hostfile, prometheus,\ndrain, resume or actions"),
    {"output", 'o', BWS_OPTION_TEXT, offsetof(check_values, output), "FILE",
     "prometheus: replace this file in one step"},
    {"max-drain", 0, BWS_OPTION_TEXT, offsetof(check_values, max_drain), "PERCENT",
     "drain, actions: never drain several hosts that\nare more than this share; 5% by default"},
    {"reasons", 0, BWS_OPTION_TEXT, offsetof(check_values, reasons), "FILE",
     "drain, resume, actions: why nodes are out of\nservice, from sinfo -hN -o '%N %E'"},
    {0}};

static void print_hosts_with_findings(const bws_judgement *judgement, bool strict, bool as_hostfile)
{
    bws_host_names names = {0};
    BWS_EACH (host, judgement->hosts)
        if (!bws_verdict_is_sound(host->verdict, strict) && bws_can_list_host(host->row->name))
            BWS_PUSH(names, host->row->name);
    bws_print_hosts(names.at, names.count, as_hostfile);
    free(names.at);
}

static int exit_code_for(const bws_judgement *judgement, bool strict)
{
    BWS_EACH (host, judgement->hosts)
        if (!bws_verdict_is_sound(host->verdict, strict))
            return BWS_EXIT_FINDINGS;
    return judgement->counts[BWS_VERDICT_OK] ? BWS_EXIT_DONE : BWS_EXIT_NOTHING;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat x, y;
    return b && !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static int read_options(const bws_invocation *call, double *max_drained, bws_error *err)
{
    const check_values *values = call->values;
    bool drains = call->format == BWS_DRAIN || call->format == BWS_ACTIONS;
    if (values->max_drain && !drains)
        return bws_fail(err, "--max-drain is for --format drain or actions");
    if (values->reasons && !drains && call->format != BWS_RESUME)
        return bws_fail(err, "--reasons is for --format drain, resume or actions");
    if (values->max_drain && bws_parse_percent(values->max_drain, max_drained, err))
        return bws_fail_in(err, "--max-drain");
    if (*max_drained > 1)
        return bws_fail(err, "--max-drain: '%s' is over 100%%", values->max_drain);
    if (!values->output)
        return 0;
    if (call->format != BWS_PROMETHEUS)
        return bws_fail(err, "-o is for --format prometheus; the others go to standard output");
    if (is_same_file(values->output, call->operands.at[0]) ||
        is_same_file(values->output, values->judging.baseline))
        return bws_fail(err, "-o %s would replace a survey that is being checked", values->output);
    if (is_same_file(values->output, values->judging.groups))
        return bws_fail(err, "-o %s would replace the file of groups", values->output);
    return bws_check_output(values->output, true, err);
}

static int write_metrics(const bws_judgement *judgement, const char *path, bws_error *err)
{
    bws_buffer text = {0};
    bws_add_prometheus(&text, judgement);
    int rc = path ? bws_write_file(path, text.at, text.count, true, err) : 0;
    if (!path)
        fputs(text.at, stdout);
    free(text.at);
    return rc;
}

/* Each line is a node's name and its reason. The states point into `text`. */
static int read_reasons(const char *path, const bws_judgement *judgement, bws_node_state *states,
                        bws_buffer *text, bws_strings *notes, bws_error *err)
{
    if (bws_read_file(path, MAX_REASONS_BYTES, text, err))
        return -1;
    if (!text->count) /* to go on would take every drained node to be in service */
        return bws_fail(err, "%s is empty, as if sinfo -hN had failed", path);
    if (bws_decode_text(text, notes, err))
        return bws_fail_in(err, "%s", path);
    for (char *rest = text->at, *line; (line = strsep(&rest, "\r\n"));) {
        bws_tidy_pasted_text(line);
        line = bws_trim(line);
        const char *node = strsep(&line, " \t"), *reason = line ? bws_trim(line) : "";
        if (!*node || *node == '#')
            continue;
        if (!*reason || !bws_host_name_is_plain(node))
            return bws_fail(
                err, "%s: '%s' is not one node followed by its reason; use sinfo -hN -o '%%N %%E'",
                path, bws_printable(node).text);
        const bws_judged_host *host = bws_judged_host_named(judgement, node);
        if (host)
            states[host - judgement->hosts.at] =
                (bws_node_state){node, strcmp(reason, "none") ? reason : NULL};
    }
    return 0;
}

static int print_decisions(const bws_invocation *call, const bws_judgement *judgement,
                           double max_drained, bws_error *err)
{
    const char *reasons = ((const check_values *)call->values)->reasons;
    bws_node_state *states = bws_nodes_in_service(judgement);
    bws_buffer text = {0};
    bws_strings notes = {0};
    int rc = reasons ? read_reasons(reasons, judgement, states, &text, &notes, err) : 0;
    /* A resume line looks for our reason when it is run, so any host may turn out to have one. */
    for (size_t i = 0; !reasons && call->format == BWS_RESUME && i < judgement->hosts.count; i++)
        states[i].reason = BWS_OUR_REASON;
    if (!rc && call->format == BWS_DRAIN)
        rc = bws_print_drain_commands(stdout, judgement, states, max_drained, &notes, err);
    else if (!rc && call->format == BWS_RESUME)
        bws_print_resume_commands(stdout, judgement, states, &notes);
    else if (!rc)
        bws_print_actions(stdout, judgement, states, max_drained, &notes);
    for (size_t i = 0; !rc && i < notes.count; i++)
        bws_say("%s", notes.at[i]);
    bws_strings_free(&notes);
    free(text.at);
    free(states);
    return rc;
}

static int report(const bws_invocation *call, const bws_judgement *judgement,
                  const bws_digest *digest, double max_drained)
{
    const check_values *values = call->values;
    bws_json json = {.out = stdout};
    bws_error err;
    switch (call->format) {
    case BWS_JSON:
        bws_json_open(&json, NULL, '{');
        bws_json_judgement(&json, judgement);
        bws_json_text(&json, "survey_sha256", digest->text);
        bws_json_close(&json, '}');
        break;
    case BWS_HOSTLIST:
    case BWS_HOSTFILE:
        print_hosts_with_findings(judgement, values->judging.strict, call->format == BWS_HOSTFILE);
        break;
    case BWS_PROMETHEUS:
        if (write_metrics(judgement, values->output, &err))
            return bws_say("%s", err.text), BWS_EXIT_NOTHING;
        break;
    case BWS_DRAIN:
    case BWS_RESUME:
    case BWS_ACTIONS:
        if (print_decisions(call, judgement, max_drained, &err))
            return bws_refuse("%s", err.text);
        break;
    default:
        bws_print_judgement(stdout, judgement, SCREEN_LINES);
    }
    return exit_code_for(judgement, values->judging.strict);
}

static int check_main(const bws_invocation *call)
{
    const check_values *values = call->values;
    double max_drained = BWS_DEFAULT_MAX_DRAINED;
    if (read_options(call, &max_drained, call->err))
        return -1;
    bws_judged_file judged;
    bws_digest digest;
    int rc = bws_judge_file(call->operands.at[0], &values->judging,
                            call->format == BWS_JSON ? &digest : NULL, &judged, call->err);
    int exit_code = rc ? -1 : report(call, judged.judgement, &digest, max_drained);
    if (!rc && call->format != BWS_TEXT &&
        exit_code_for(judged.judgement, false) == BWS_EXIT_NOTHING)
        bws_say("no host could be judged; --format text has the reasons");
    bws_close_judged_file(&judged);
    return exit_code;
}

const bws_subcommand bws_check_command = {.name = "check",
                                          .operands = "FILE",
                                          .summary = "Give a verdict for each host, with reasons.",
                                          .min_operands = 1,
                                          .max_operands = 1,
                                          .options = options,
                                          .values_bytes = sizeof(check_values),
                                          .formats = FORMATS,
                                          .main = check_main};
