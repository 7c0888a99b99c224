#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "judge/act/pick.h"
#include "judge/explain/incidents.h"
#include "report/check/formats.h"
#include "util/clock.h"
#include "util/csv.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/units.h"

#define FORMATS "text, json, hostlist, hostfile, prometheus, drain, resume, actions"
#define SCREEN_LINES 23
#define MAX_REASONS_BYTES (256 * BWS_MIB)
#define MAX_YEAR 2200 /* nanoseconds since 1970 overflow soon after */
#define SINFO_LINE "sinfo -hN -o '%N %H %E'"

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
     "drain, actions: the share of the hosts that one\nincident may drain; 5% by default"},
    {"reasons", 0, BWS_OPTION_TEXT, offsetof(check_values, reasons), "FILE",
     "why nodes are out of service, and since when,\nfrom " SINFO_LINE},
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

/* A slow switch is a finding, although its hosts are unjudged. A known absence is none. */
static int exit_code_for(const bws_cluster_state *cluster, bool strict)
{
    const bws_judgement *judgement = cluster->judgement;
    BWS_EACH (host, judgement->hosts)
        if ((!bws_verdict_is_sound(host->verdict, strict) || bws_is_in_incident(host)) &&
            !(bws_is_absent(host) && cluster->nodes.at[host - judgement->hosts.at].reason))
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

/* Takes the time that `*line` starts with, in the local zone as sinfo prints it; else 0. */
static int64_t take_time(char **line)
{
    struct tm parts = {.tm_isdst = -1};
    char *rest = strptime(*line, "%Y-%m-%dT%H:%M:%S", &parts);
    int64_t time_ns = rest && parts.tm_year >= 70 && parts.tm_year < MAX_YEAR - 1900
                          ? mktime(&parts) * BWS_SECOND
                          : 0;
    if (!rest && bws_starts_with(*line, "Unknown"))
        rest = *line + strlen("Unknown");
    if (rest && (*rest == ' ' || *rest == '\t'))
        *line = bws_trim(rest);
    return time_ns;
}

static int compare_nodes(const void *a, const void *b)
{
    return bws_natural_compare(((const bws_node_state *)a)->node,
                               ((const bws_node_state *)b)->node);
}

/* Each line is a node's name, perhaps a time, and its reason. The states point into `text`. */
static int read_reasons(const char *path, bws_cluster_state *cluster, bws_buffer *text,
                        bws_strings *notes, bws_error *err)
{
    const bws_judgement *judgement = cluster->judgement;
    if (bws_read_file(path, MAX_REASONS_BYTES, text, err))
        return -1;
    if (!text->count) /* to go on would take every drained node to be in service */
        return bws_fail(err, "%s is empty, as if sinfo -hN had failed", path);
    if (bws_decode_text(text, notes, err))
        return bws_fail_in(err, "%s", path);
    for (char *rest = text->at, *line; (line = strsep(&rest, "\r\n"));) {
        bws_tidy_pasted_text(line);
        line = bws_trim(line);
        const char *node = strsep(&line, " \t");
        if (!*node || *node == '#')
            continue;
        if (!line || !bws_host_name_is_plain(node))
            return bws_fail(err, "%s: '%s' is not one node followed by its reason; use %s", path,
                            bws_printable(node).text, SINFO_LINE);
        line = bws_trim(line);
        bws_node_state state = {node, .since_ns = take_time(&line)};
        state.reason = strcmp(line, "none") ? line : NULL;
        const bws_judged_host *host = bws_judged_host_named(judgement, node);
        if (host)
            cluster->nodes.at[host - judgement->hosts.at] = state;
        else
            BWS_PUSH(cluster->nodes, state);
    }
    /* sinfo lists a node once for each of its partitions. */
    size_t hosts = judgement->hosts.count;
    if (cluster->nodes.count > hosts)
        cluster->nodes.count =
            hosts + bws_sort_unique(cluster->nodes.at + hosts, cluster->nodes.count - hosts,
                                    sizeof(bws_node_state), compare_nodes);
    return 0;
}

static int print_decisions(const bws_invocation *call, bws_cluster_state *cluster,
                           bws_strings *notes, bws_error *err)
{
    if (call->format == BWS_DRAIN)
        return bws_print_drain_commands(stdout, cluster, notes, err);
    if (call->format == BWS_ACTIONS)
        return bws_print_actions(stdout, cluster, notes), 0;
    /* A resume line reads the node's reason when it is run, so any host may turn out to need one.
     */
    if (!((const check_values *)call->values)->reasons)
        BWS_EACH (state, cluster->nodes)
            state->reason = BWS_OUR_REASON " [unknown:host]";
    bws_print_resume_commands(stdout, cluster, notes);
    return 0;
}

static int report(const bws_invocation *call, bws_cluster_state *cluster, const bws_digest *digest,
                  bws_strings *notes)
{
    const check_values *values = call->values;
    const bws_judgement *judgement = cluster->judgement;
    int exit_code = exit_code_for(cluster, values->judging.strict);
    if (call->format != BWS_TEXT && exit_code_for(cluster, false) == BWS_EXIT_NOTHING)
        bws_strings_add(notes, "no host could be judged; --format text has the reasons");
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
        if (print_decisions(call, cluster, notes, &err))
            return bws_refuse("%s", err.text);
        break;
    default:
        bws_print_judgement(stdout, judgement, SCREEN_LINES);
    }
    return exit_code;
}

static int check_judged(const bws_invocation *call, const bws_judgement *judgement,
                        const bws_digest *digest, double max_drained)
{
    const char *reasons = ((const check_values *)call->values)->reasons;
    bws_cluster_state cluster = bws_cluster_in_service(judgement);
    cluster.max_share = max_drained;
    struct stat file;
    if (!stat(call->operands.at[0], &file))
        cluster.undated_ns = file.st_mtim.tv_sec * BWS_SECOND + file.st_mtim.tv_nsec;
    bws_buffer text = {0};
    bws_strings notes = {0};
    int exit_code = reasons && read_reasons(reasons, &cluster, &text, &notes, call->err)
                        ? -1
                        : report(call, &cluster, digest, &notes);
    BWS_EACH (note, notes)
        bws_say("%s", *note);
    bws_strings_free(&notes);
    free(text.at);
    free(cluster.nodes.at);
    return exit_code;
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
    int exit_code = rc ? -1 : check_judged(call, judged.judgement, &digest, max_drained);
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
