#include <string.h>

#include "bwsurvey/pick.h"
#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "cli/survey_io.h"
#include "report/check/formats.h"
#include "util/hostlist.h"
#include "util/units.h"

#define FORMATS "hostlist, hostfile, json, text"
#define LIST_CHARACTERS 80

typedef struct {
    bws_judging_values judging;
    char *need;
} pick_values;

static const bws_option options[] = {{"need", 0, BWS_OPTION_TEXT, offsetof(pick_values, need), "N",
                                      "how many hosts; without it, every sound one"},
                                     BWS_JUDGING_OPTIONS("never take an unjudged host"),
                                     BWS_FORMAT_OPTION(FORMATS),
                                     {0}};

/* Those with the verdict, or all where it is NULL. The caller frees `at`. */
static bws_host_names names_in(const bws_selection *selection, bws_pick_group group,
                               const char *verdict)
{
    bws_host_names names = {0};
    const bws_judged_host *host;
    for (size_t i = 0; (host = bws_selection_host(selection, group, i)); i++)
        if (!verdict || strcmp(bws_judged_host_verdict(host), verdict) == 0)
            BWS_PUSH(names, bws_selection_name(selection, group, i));
    return names;
}

static void say_about(const bws_selection *selection, bws_pick_group group, const char *verdict,
                      const char *what)
{
    bws_host_names names = names_in(selection, group, verdict);
    if (names.count)
        bws_say("%s %s: %s", what, verdict,
                bws_hostlist_brief(names.at, names.count, LIST_CHARACTERS).text);
    free(names.at);
}

static void say_left_out(const bws_selection *selection)
{
    size_t outside = bws_selection_count(selection, BWS_PICK_OUTSIDE);
    if (outside)
        bws_say("leaving out %zu host%s outside this job's allocation", outside,
                bws_plural(outside));
    for (size_t i = 0; i < BWS_COUNT(bws_verdict_names); i++)
        say_about(selection, BWS_PICK_UNSOUND, bws_verdict_names[i], "left out as");
    const char *name;
    for (size_t i = 0; (name = bws_selection_name(selection, BWS_PICK_UNLISTABLE, i)); i++)
        bws_can_list_host(name);
}

static void warn_of_batch_host(const bws_judgement *judgement, const bws_selection *selection,
                               const bws_strings *allocation)
{
    const char *name = bws_batch_host(allocation);
    const bws_judged_host *batch_host = bws_judgement_find_host(judgement, name);
    if (!batch_host)
        return;
    for (size_t i = 0; i < bws_selection_count(selection, BWS_PICKED); i++)
        if (bws_selection_host(selection, BWS_PICKED, i) == batch_host)
            return;
    bws_say("warning: the batch host %s is not among those picked. The job script goes on "
            "running there, so start all work with srun or a hostfile",
            name);
}

static void print_choice(const bws_selection *selection, bws_format_id format)
{
    bws_host_names names = names_in(selection, BWS_PICKED, NULL);
    if (format == BWS_JSON) {
        bws_json json = {.out = stdout};
        bws_json_open(&json, NULL, '{');
        bws_json_open(&json, "hosts", '[');
        BWS_EACH (name, names)
            bws_json_text(&json, NULL, *name);
        bws_json_close(&json, ']');
        bws_json_close(&json, '}');
    } else {
        bws_print_hosts(names.at, names.count, format == BWS_HOSTFILE);
    }
    free(names.at);
}

/* Inside a job, from the surveyed hosts of its allocation. Elsewhere, from all of them. */
static bws_selection *select_hosts(const bws_judgement *judgement, bws_pick_options wanted,
                                   bws_error *err)
{
    bws_selection *selection = bws_pick(judgement, &wanted, err);
    if (!selection ||
        bws_selection_count(selection, BWS_PICK_OUTSIDE) < bws_judgement_host_count(judgement))
        return selection;
    bws_say("warning: none of the survey's hosts is in this job's allocation");
    bws_selection_free(selection);
    wanted.among_count = 0;
    return bws_pick(judgement, &wanted, err);
}

static int pick(const bws_invocation *call, const bws_judgement *judgement, size_t need,
                const bws_strings *allocation)
{
    const pick_values *values = call->values;
    bws_pick_options wanted = {.need = need,
                               .among = (const char *const *)allocation->at,
                               .among_count = allocation->count,
                               .strict = values->judging.strict,
                               .any_name = call->format == BWS_JSON};
    bws_error err;
    bws_selection *selection = select_hosts(judgement, wanted, &err);
    if (!selection)
        return bws_say_failure(&err), BWS_EXIT_USAGE;
    say_left_out(selection);
    bool is_enough = bws_selection_count(selection, BWS_PICKED) > 0;
    if (is_enough) {
        say_about(selection, BWS_PICKED, "unjudged", "warning: picked although");
        warn_of_batch_host(judgement, selection, allocation);
        print_choice(selection, call->format);
    } else if (!need) {
        bws_say("no host can be used; 'bwsurvey check' has the reasons");
    } else {
        bws_say("too few hosts: %zu needed, and %zu of %zu can be used; 'bwsurvey check' has the "
                "reasons",
                need, bws_selection_count(selection, BWS_PICK_SPARE),
                bws_judgement_host_count(judgement) -
                    bws_selection_count(selection, BWS_PICK_OUTSIDE));
    }
    bws_selection_free(selection);
    return is_enough ? BWS_EXIT_DONE : BWS_EXIT_FINDINGS;
}

static int pick_main(const bws_invocation *call)
{
    const pick_values *values = call->values;
    uint64_t need = 0;
    bws_error err;
    if (values->need && bws_parse_count(values->need, 1, BWS_MAX_HOSTS, &need, &err))
        return bws_refuse("--need: %s", err.text);
    bws_strings allocation = {0};
    if (bws_allocated_hosts(&allocation, &err))
        return bws_refuse("%s", err.text);
    bws_judged_file judged;
    int exit_code = BWS_EXIT_USAGE;
    if (bws_judge_file(call->operands.at[0], &values->judging, NULL, &judged) == 0) {
        exit_code = pick(call, judged.judgement, need, &allocation);
        bws_close_judged_file(&judged);
    }
    bws_strings_free(&allocation);
    return exit_code;
}

const bws_subcommand bws_pick_command = {.name = "pick",
                                         .operands = "FILE",
                                         .summary =
                                             "Print the sound hosts, or the N best, for srun -w.",
                                         .min_operands = 1,
                                         .max_operands = 1,
                                         .options = options,
                                         .values_bytes = sizeof(pick_values),
                                         .formats = FORMATS,
                                         .main = pick_main};
