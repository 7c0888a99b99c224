/* An acceptance as text. */
#include "report/accept/report.h"

#include <inttypes.h>
#include <string.h>

#include "report/accept/wording.h"
#include "report/grid.h"
#include "util/build_info.h"
#include "util/hostlist.h"
#include "util/units.h"

#define INDENT "      "

static void print_failing_hosts(FILE *out, const bws_accept_hosts *hosts)
{
    if (!hosts->count)
        return;
    char *list = bws_hostlist_fold(hosts->at, hosts->count);
    fprintf(out, INDENT "%zu failing host%s: ", hosts->count, bws_plural(hosts->count));
    bws_print_escaped(out, list);
    fputc('\n', out);
    free(list);
}

void bws_print_rules(FILE *out, const bws_rules *rules)
{
    BWS_EACH (rule, *rules)
        fprintf(out, "%s: %s, %s\n", bws_printable(rule->name).text, bws_subject_text(rule).text,
                bws_limits_text(rule).text);
}

static void print_failures(FILE *out, const bws_rule_result *result)
{
    if (!result->failed_hosts.count)
        return;
    bws_grid grid = {0};
    bws_grid_heading(&grid, &INDENT[2]); /* the grid adds two spaces */
    static const char *const headings[] = {"host", ">figure", ">limit", ">margin", ""};
    for (size_t i = 0; i < BWS_COUNT(headings); i++)
        bws_grid_heading(&grid, headings[i]);
    BWS_EACH (failure, result->failures) {
        bws_margin_text said = bws_failure_margin_text(result->rule, failure);
        bws_grid_text(&grid, "");
        bws_grid_add(&grid, "%s%s%s", failure->host, *failure->device ? " " : "", failure->device);
        bws_grid_text(&grid, said.figure.text);
        bws_grid_text(&grid, said.limit.text);
        bws_grid_text(&grid, said.margin.text);
        bws_grid_text(&grid, failure->reason);
    }
    bws_grid_print(out, &grid);
}

static void print_figure(FILE *out, const bws_rule_result *result)
{
    bws_margin_text said = bws_rule_margin_text(result);
    fprintf(out, INDENT "figure %s", said.figure.text);
    if (*result->host)
        fprintf(out, " on %s%s%s", bws_printable(result->host).text, *result->device ? " " : "",
                bws_printable(result->device).text);
    if (*said.margin.text)
        fprintf(out, ", %s%s", result->margin < -1 ? "" : "margin ", said.margin.text);
    fputs("\n" INDENT "from ", out);
    if (result->devices || !result->hosts)
        fprintf(out, "%zu device%s on ", result->devices, bws_plural(result->devices));
    fprintf(out, "%zu host%s", result->hosts, bws_plural(result->hosts));
    if (result->max_working_set_bytes >= 0 && *result->rule->access) {
        fprintf(out, ", working set %" PRId64, result->min_working_set_bytes);
        if (result->max_working_set_bytes > result->min_working_set_bytes)
            fprintf(out, " to %" PRId64, result->max_working_set_bytes);
        fprintf(out, " bytes (%s)", bws_bytes_text(result->max_working_set_bytes).text);
    }
    fputc('\n', out);
}

static void print_rule_result(FILE *out, const bws_rule_result *result)
{
    fprintf(out, "%s  %s\n" INDENT "%s, %s\n", result->passed ? "pass" : "FAIL",
            bws_printable(result->rule->name).text, bws_subject_text(result->rule).text,
            bws_limits_text(result->rule).text);
    if (result->limit)
        print_figure(out, result);
    BWS_EACH (remark, result->remarks)
        bws_print_folded(out, (int)strlen(INDENT), INDENT "%s", *remark);
    print_failing_hosts(out, &result->failed_hosts);
    print_failures(out, result);
}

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

static void print_result(FILE *out, const bws_acceptance *result, bool only_failures)
{
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present) {
            fprintf(out, "FAIL  %s\n", bws_flaw_texts[kind].meaning);
            print_failing_hosts(out, &result->flaws[kind].hosts);
        }
    BWS_EACH (rule, result->rules)
        if (!only_failures || !rule->passed)
            print_rule_result(out, rule);
}

static void add_replacement(bws_grid *grid, const bws_replacement *host,
                            const bws_figure_change *change)
{
    const char *before = !*host->replaces ? "no result" : host->failed_before ? "FAIL" : "pass";
    bws_grid_text(grid, host->host);
    bws_grid_text(grid, bws_same_host(host->host, host->replaces) ? "" : host->replaces);
    bws_grid_text(grid, before);
    bws_grid_text(grid, host->fails_now ? "FAIL" : "pass");
    char *text = change ? bws_change_text(change) : NULL;
    bws_grid_text(grid, text ? text : "");
    free(text);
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
    fprintf(out, "\n%s\n", bws_before_repair_text(bws_result_after(report, index), index).text);
    print_result(out, bws_result_after(report, index), true);
}

void bws_print_accept_report(FILE *out, const bws_accept_report *report)
{
    const bws_acceptance *result = bws_result_after(report, report->repairs.count);
    fprintf(out, "%s\n", bws_headline_text(result).text);
    if (report->repairs.count)
        fprintf(out, "%s\n", bws_after_repairs_text(report->repairs.count).text);
    fputc('\n', out);
    print_result(out, result, false);
    fputc('\n', out);
    if (!bws_print_run_rules(out, result->survey, result->run))
        fputs(BWS_RUN_RULES_UNCHECKED "\n", out);
    for (size_t i = 0; i < report->repairs.count; i++)
        print_repair(out, report, i);
    print_provenance(out, report);
}
