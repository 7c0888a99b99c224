#include "cli/commands.h"
#include "cli/judging.h"
#include "cli/verdict_report.h"

#define FORMATS "text, json, hostlist, hostfile"
#define SCREEN_LINES 23

typedef struct {
    bws_judging_values judging;
} check_values;

static const bws_option options[] = {
    BWS_JUDGING_OPTIONS("make an unjudged host a finding"), BWS_FORMAT_OPTION(FORMATS), {0}};

static bool is_finding(bws_verdict_kind verdict, bool strict)
{
    return verdict < BWS_VERDICT_UNJUDGED || (strict && verdict == BWS_VERDICT_UNJUDGED);
}

static void print_hosts_with_findings(const bws_judgement *judgement, bool strict, bool as_hostfile)
{
    bws_host_names names = {0};
    BWS_EACH (host, judgement->hosts)
        if (is_finding(host->verdict, strict) && bws_can_list_host(host->row->name))
            BWS_PUSH(names, host->row->name);
    bws_print_hosts(names.at, names.count, as_hostfile);
    free(names.at);
}

static int exit_code_for(const bws_judgement *judgement, bool strict)
{
    for (bws_verdict_kind verdict = 0; verdict < BWS_VERDICT_OK; verdict++)
        if (judgement->counts[verdict] && is_finding(verdict, strict))
            return BWS_EXIT_FINDINGS;
    return judgement->counts[BWS_VERDICT_OK] ? BWS_EXIT_DONE : BWS_EXIT_NOTHING;
}

static int check_main(const bws_invocation *call)
{
    const check_values *values = call->values;
    bws_judged_file judged;
    if (bws_judge_file(call->operands.at[0], &values->judging, &judged))
        return BWS_EXIT_USAGE;
    if (call->format == BWS_TEXT) {
        bws_print_judgement(judged.judgement, SCREEN_LINES);
    } else if (call->format == BWS_JSON) {
        bws_json json = {0};
        bws_json_open(&json, NULL, '{');
        bws_json_judgement(&json, judged.judgement);
        bws_json_close(&json, '}');
    } else {
        print_hosts_with_findings(judged.judgement, values->judging.strict,
                                  call->format == BWS_HOSTFILE);
    }
    int exit_code = exit_code_for(judged.judgement, values->judging.strict);
    bws_close_judged_file(&judged);
    return exit_code;
}

const bws_command bws_check_command = {.name = "check",
                                       .operands = "FILE",
                                       .summary = "Give a verdict for each host, with reasons.",
                                       .least_operands = 1,
                                       .most_operands = 1,
                                       .options = options,
                                       .values_bytes = sizeof(check_values),
                                       .formats = FORMATS,
                                       .main = check_main};
