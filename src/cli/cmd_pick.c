#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/messages.h"
#include "judge/act/pick.h"
#include "report/check/formats.h"
#include "site/job.h"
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

static void say_hosts(bws_host_names *names, const char *what, const char *verdict,
                      const char *cause)
{
    if (names->count)
        bws_say("%s %s: %s%s%s%s", what, verdict,
                bws_hostlist_brief(names->at, names->count, LIST_CHARACTERS).text,
                *cause ? " (" : "", cause, *cause ? ")" : "");
    names->count = 0;
}

/* A line for each verdict but ok, and for each cause of unjudged. */
static void say_about(const bws_host_choice *hosts, const char *what)
{
    bws_host_names names = {0};
    for (bws_verdict_kind verdict = 0; verdict < BWS_VERDICT_UNJUDGED; verdict++) {
        BWS_EACH (each, *hosts)
            if (each->host->verdict == verdict)
                BWS_PUSH(names, each->name);
        say_hosts(&names, what, bws_verdict_names[verdict], "");
    }
    bws_host_names causes = {0};
    BWS_EACH (each, *hosts)
        if (each->host->verdict == BWS_VERDICT_UNJUDGED)
            BWS_PUSH(causes, each->host->findings.at->cause);
    causes.count = bws_sort_unique(causes.at, causes.count, sizeof *causes.at, bws_compare_texts);
    BWS_EACH (cause, causes) {
        BWS_EACH (each, *hosts)
            if (each->host->verdict == BWS_VERDICT_UNJUDGED &&
                !strcmp(each->host->findings.at->cause, *cause))
                BWS_PUSH(names, each->name);
        say_hosts(&names, what, bws_verdict_names[BWS_VERDICT_UNJUDGED], *cause);
    }
    free(causes.at);
    free(names.at);
}

static void say_left_out(const bws_selection *selection)
{
    size_t outside = selection->groups[BWS_PICK_OUTSIDE].count;
    if (outside)
        bws_say("leaving out %zu host%s outside this job's allocation", outside,
                bws_plural(outside));
    say_about(&selection->groups[BWS_PICK_UNSOUND], "left out as");
    BWS_EACH (each, selection->groups[BWS_PICK_UNLISTABLE])
        bws_can_list_host(each->name);
}

static void warn_of_batch_host(const bws_judgement *judgement, const bws_host_choice *picked,
                               const bws_strings *allocation)
{
    const char *name = bws_batch_host(allocation);
    const bws_judged_host *batch_host = bws_judgement_find_host(judgement, name);
    if (!batch_host)
        return;
    BWS_EACH (each, *picked)
        if (each->host == batch_host)
            return;
    bws_say("warning: the batch host %s is not among those picked. The job script goes on "
            "running there, so start all work with srun or a hostfile",
            name);
}

/* The file may be left from an earlier job, whose survey this job's failed to replace. */
static void warn_of_other_job(const bws_host_choice *picked)
{
    const char *job = bws_job_id();
    BWS_EACH (each, *picked) {
        const bws_run *run =
            bws_survey_find_run(each->host->judgement->survey, each->host->row->run);
        if (!job || !run || !strcmp(run->job_id, job))
            continue;
        bws_say("warning: the survey of %s is from %s%s, and this is job %s; it began at %s",
                each->name, *run->job_id ? "another job, " : "no job",
                bws_printable(run->job_id).text, job,
                *run->start_time ? bws_printable(run->start_time).text : "an unknown time");
        return;
    }
}

static void print_choice(const bws_host_choice *picked, bws_format_id format)
{
    bws_host_names names = {0};
    BWS_EACH (each, *picked)
        BWS_PUSH(names, each->name);
    if (format == BWS_JSON) {
        bws_json json = {.out = stdout};
        bws_json_open(&json, NULL, '{');
        bws_json_texts(&json, "hosts", names.at, names.count);
        bws_json_close(&json, '}');
    } else {
        bws_print_hosts(names.at, names.count, format == BWS_HOSTFILE);
    }
    free(names.at);
}

/* Inside a job, from the surveyed hosts of its allocation. Elsewhere, from all of them. */
static bws_selection *select_hosts(const bws_judgement *judgement, bws_pick_options wanted)
{
    bws_selection *selection = bws_select_hosts(judgement, &wanted);
    if (selection->groups[BWS_PICK_OUTSIDE].count < judgement->hosts.count)
        return selection;
    bws_say("warning: none of the survey's hosts is in this job's allocation");
    bws_selection_free(selection);
    wanted.among_count = 0;
    return bws_select_hosts(judgement, &wanted);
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
    bws_selection *selection = select_hosts(judgement, wanted);
    const bws_host_choice *picked = &selection->groups[BWS_PICKED];
    say_left_out(selection);
    if (!need)
        say_about(&selection->groups[BWS_PICK_SPARE], "taken only to fill --need, as");
    bool is_enough = picked->count > 0;
    if (is_enough) {
        say_about(picked, "warning: picked although");
        warn_of_other_job(picked);
        warn_of_batch_host(judgement, picked, allocation);
        print_choice(picked, call->format);
    } else if (!need) {
        bws_say("no host can be used; 'bwsurvey check' has the reasons");
    } else {
        bws_say("too few hosts: %zu needed, and %zu of %zu can be used; 'bwsurvey check' has the "
                "reasons",
                need, selection->groups[BWS_PICK_SPARE].count,
                judgement->hosts.count - selection->groups[BWS_PICK_OUTSIDE].count);
    }
    bws_selection_free(selection);
    return is_enough ? BWS_EXIT_DONE : BWS_EXIT_FINDINGS;
}

static int pick_main(const bws_invocation *call)
{
    const pick_values *values = call->values;
    uint64_t need = 0;
    if (values->need && bws_parse_count(values->need, 1, BWS_MAX_HOSTS, &need, call->err))
        return bws_fail_in(call->err, "--need");
    bws_strings allocation = {0};
    if (bws_allocated_hosts(&allocation, call->err))
        return -1;
    bws_judged_file judged;
    int rc = bws_judge_file(call->operands.at[0], &values->judging, NULL, &judged, call->err);
    int exit_code = rc ? -1 : pick(call, judged.judgement, need, &allocation);
    bws_close_judged_file(&judged);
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
