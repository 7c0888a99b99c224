#include "report/accept/report.h"

#include <inttypes.h>

#include "report/accept/rule.h"
#include "report/grid.h"
#include "util/build_info.h"
#include "util/hostlist.h"
#include "util/units.h"

const bws_flaw_text bws_flaw_texts[] = {
    {"incomplete", "the survey is incomplete"},
    {"missing", "a host or a device did not answer, crashed or hung"},
    {"corrupt", "data read back wrong"}};

static void print_field(FILE *out, const char *name, const char *text)
{
    fprintf(out, "  %-9s ", name);
    bws_print_escaped(out, *text ? text : "unknown");
    fputc('\n', out);
}

bool bws_print_run_rules(FILE *out, const bws_survey *survey, int32_t run)
{
    bws_run_rule rules[BWS_RUN_RULES];
    if (!bws_check_run_rules(survey, run, rules))
        return false;
    fputs("STREAM's run rules:\n", out);
    for (const bws_run_rule *rule = rules; rule < rules + BWS_RUN_RULES; rule++) {
        const bws_measurement *row = rule->example;
        fprintf(out, "  %-7s  %s\n", bws_run_rule_state_names[rule->state], rule->meaning);
        if (row)
            bws_print_folded(out, 11, "%11sin %zu measurement%s, such as %s of %s on %s %s", "",
                             rule->count, bws_plural(rule->count), row->access,
                             bws_bytes_text(row->working_set_bytes).text, row->host, row->device);
    }
    return true;
}

static void print_run(FILE *out, const bws_survey *survey, const bws_run *run)
{
    fprintf(out, "\nRun %" PRId32 ":\n", run->run);
    print_field(out, "started", run->start_time);
    print_field(out, "job", run->job_id);
    print_field(out, "command", run->command_line);
    print_field(out, "version", run->tool_version);
    print_field(out, "compiler", run->compiler);
    print_field(out, "flags", run->compiler_flags);
    print_field(out, "MPI", run->mpi_library);
    BWS_EACH (label, survey->labels)
        if (label->run == run->run)
            print_field(out, bws_printable(label->key).text, label->value);
}

/* As sha256sum prints it, so that `sha256sum -c` can check it. */
static void print_digest(FILE *out, const bws_accept_file *file)
{
    if (!file->path)
        return;
    fprintf(out, "%s  ", file->digest.text);
    bws_print_escaped(out, file->path);
    fputc('\n', out);
}

static void print_provenance(FILE *out, const bws_accept_report *report)
{
    const bws_acceptance *result = bws_result_after(report, report->repairs.count);
    BWS_EACH (run, result->survey->runs)
        if (!result->run || result->run == run->run)
            print_run(out, result->survey, run);
    fprintf(out, "\nJudged by bwsurvey %s. SHA-256 of each file:\n", bws_version());
    print_digest(out, &report->survey);
    BWS_EACH (each, report->repairs)
        print_digest(out, &each->file);
    print_digest(out, &report->baseline);
    print_digest(out, &report->rules);
}

static void print_headline(FILE *out, const bws_acceptance *result)
{
    size_t failed = 0, rules = result->rules.count;
    const char *other_cause = "the survey broke one of STREAM's run rules";
    BWS_EACH (rule, result->rules)
        failed += !rule->passed;
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present)
            other_cause = bws_flaw_texts[kind].meaning;
    if (result->passed)
        fputs("PASSED: every rule is met\n", out);
    else if (failed)
        fprintf(out, "FAILED: %zu of %zu rule%s %s not met\n", failed, rules, bws_plural(rules),
                failed == 1 ? "is" : "are");
    else
        fprintf(out, "FAILED: every rule is met, but %s\n", other_cause);
}

static void print_result(FILE *out, const bws_acceptance *result, bool only_failures)
{
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present) {
            fprintf(out, "FAIL  %s\n", bws_flaw_texts[kind].meaning);
            bws_print_failing_hosts(out, &result->flaws[kind].hosts);
        }
    BWS_EACH (rule, result->rules)
        if (!only_failures || !rule->passed)
            bws_print_rule_result(out, rule);
}

static void add_replacement(bws_grid *grid, const bws_replacement *host,
                            const bws_figure_change *change)
{
    const char *before = !*host->replaces ? "no result" : host->failed_before ? "FAIL" : "pass";
    bws_grid_text(grid, host->host);
    bws_grid_text(grid, bws_same_host(host->host, host->replaces) ? "" : host->replaces);
    bws_grid_text(grid, before);
    bws_grid_text(grid, host->fails_now ? "FAIL" : "pass");
    if (!change) {
        bws_grid_text(grid, "");
        return;
    }
    bws_grid_add(grid, "%s%s%s: from %s to %s", change->rule->name, *change->device ? ", " : "",
                 change->device, bws_own_figure_text(change->rule, change->before).text,
                 bws_own_figure_text(change->rule, change->after).text);
}

static void print_repair(FILE *out, const bws_accept_report *report, size_t index)
{
    const bws_reported_repair *each = &report->repairs.at[index];
    size_t hosts = each->repair.hosts.count;
    fprintf(out, "\nRepair %zu: ", index + 1);
    bws_print_escaped(out, each->file.path);
    fprintf(out, " has the new result of %zu host%s\n", hosts, bws_plural(hosts));
    bws_grid grid = bws_grid_with("host|in place of|before|after|what had failed");
    BWS_EACH (host, each->repair.hosts) {
        BWS_EACH (change, host->changes)
            add_replacement(&grid, host, change);
        if (!host->changes.count)
            add_replacement(&grid, host, NULL);
    }
    bws_grid_print(out, &grid);
    fprintf(out, "\nThe %s was ", index ? "result before this repair" : "first result");
    print_headline(out, bws_result_after(report, index));
    print_result(out, bws_result_after(report, index), true);
}

void bws_print_accept_report(FILE *out, const bws_accept_report *report)
{
    const bws_acceptance *result = bws_result_after(report, report->repairs.count);
    print_headline(out, result);
    if (report->repairs.count)
        fprintf(out, "This is after %zu repair%s. The first result is further down.\n",
                report->repairs.count, bws_plural(report->repairs.count));
    fputc('\n', out);
    print_result(out, result, false);
    fputc('\n', out);
    if (!bws_print_run_rules(out, result->survey, result->run))
        fputs("STREAM's run rules were not checked: that takes 'run --profile acceptance'.\n", out);
    for (size_t i = 0; i < report->repairs.count; i++)
        print_repair(out, report, i);
    print_provenance(out, report);
}
