#include <math.h>

#include "report/accept/report.h"
#include "report/accept/wording.h"
#include "report/table.h"

static const char *json_unit(const bws_rule_result *result)
{
    if (!result->limit)
        return "";
    return result->rule->statistic == BWS_STATISTIC_SPREAD ? "share of mean"
           : result->limit->base == BWS_OF_PEAK            ? "share of peak"
           : result->limit->base == BWS_OF_BASELINE        ? "share of baseline"
           : result->limit->base == BWS_OF_START           ? "share of start"
                                                           : bws_figure_unit(result->rule);
}

static void json_margin_text(bws_json *json, bws_margin_text said)
{
    bws_json_open(json, "text", '{');
    bws_json_text(json, "figure", said.figure.text);
    bws_json_text(json, "limit", said.limit.text);
    bws_json_text(json, "margin", said.margin.text);
    bws_json_close(json, '}');
}

static void json_failure(bws_json *json, const bws_rule *rule, const bws_rule_failure *failure)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "host", failure->host);
    bws_json_text(json, "device", failure->device);
    bws_json_real(json, "figure", failure->figure);
    bws_json_real(json, "limit", failure->bound);
    bws_json_real(json, "margin", failure->margin);
    bws_json_text(json, "reason", failure->reason);
    json_margin_text(json, bws_failure_margin_text(rule, failure));
    bws_json_close(json, '}');
}

static void json_rule(bws_json *json, const bws_rule_result *result)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "name", result->rule->name);
    bws_json_bool(json, "passed", result->passed);
    bws_json_text(json, "access", result->rule->access);
    bws_json_text(json, "statistic", bws_statistic_names[result->rule->statistic]);
    bws_json_text(json, "per", bws_rule_per_names[result->rule->per]);
    bws_json_text(json, "limits", bws_limits_text(result->rule).text);
    bws_json_texts(json, "failed_hosts", result->failed_hosts.at, result->failed_hosts.count);
    bws_json_real(json, "figure", result->figure);
    bws_json_real(json, "limit", result->limit ? result->limit->value : NAN);
    bws_json_text(json, "unit", json_unit(result));
    bws_json_real(json, "margin", result->margin);
    bws_json_text(json, "host", result->host);
    bws_json_text(json, "device", result->device);
    bws_json_count(json, "hosts", (int64_t)result->hosts);
    bws_json_count(json, "devices", (int64_t)result->devices);
    bws_json_count(json, "least_working_set_bytes", result->min_working_set_bytes);
    bws_json_count(json, "most_working_set_bytes", result->max_working_set_bytes);
    bws_json_texts(json, "remarks", (const char *const *)result->remarks.at, result->remarks.count);
    bws_json_open(json, "failures", '[');
    BWS_EACH (failure, result->failures)
        json_failure(json, result->rule, failure);
    bws_json_close(json, ']');
    bws_json_text(json, "subject", bws_subject_text(result->rule).text);
    json_margin_text(json, bws_rule_margin_text(result));
    bws_json_close(json, '}');
}

static void json_result_text(bws_json *json, const bws_acceptance *result, const char *headline,
                             const char *repairs)
{
    bws_json_open(json, "text", '{');
    bws_json_text(json, "headline", headline);
    bws_json_text(json, "repairs", repairs);
    bws_json_open(json, "flaws", '{');
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present)
            bws_json_text(json, bws_flaw_texts[kind].name, bws_flaw_texts[kind].meaning);
    bws_json_close(json, '}');
    bws_json_open(json, "run_rules", '{');
    for (int i = 0; result->has_run_rules && i < BWS_RUN_RULES; i++)
        bws_json_text(json, result->run_rules[i].name, result->run_rules[i].meaning);
    bws_json_close(json, '}');
    bws_json_text(json, "unchecked", result->has_run_rules ? "" : BWS_RUN_RULES_UNCHECKED);
    bws_json_close(json, '}');
}

static void json_result(bws_json *json, const bws_acceptance *result)
{
    bws_json_bool(json, "passed", result->passed);
    bws_json_open(json, "rules", '[');
    BWS_EACH (rule, result->rules)
        json_rule(json, rule);
    bws_json_close(json, ']');
    bws_json_open(json, "flaws", '{');
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present)
            bws_json_texts(json, bws_flaw_texts[kind].name, result->flaws[kind].hosts.at,
                           result->flaws[kind].hosts.count);
    bws_json_close(json, '}');
    bws_json_open(json, "run_rules", '{');
    for (int i = 0; result->has_run_rules && i < BWS_RUN_RULES; i++)
        bws_json_text(json, result->run_rules[i].name,
                      bws_run_rule_state_names[result->run_rules[i].state]);
    bws_json_close(json, '}');
}

static void json_replacement(bws_json *json, const bws_replacement *host)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "host", host->host);
    bws_json_text(json, "replaces", host->replaces);
    bws_json_bool(json, "failed_before", host->failed_before);
    bws_json_bool(json, "fails_now", host->fails_now);
    bws_json_open(json, "changes", '[');
    BWS_EACH (change, host->changes) {
        bws_json_open(json, NULL, '{');
        bws_json_text(json, "rule", change->rule->name);
        bws_json_text(json, "statistic", bws_statistic_names[change->rule->statistic]);
        bws_json_text(json, "device", change->device);
        bws_json_real(json, "before", change->before);
        bws_json_real(json, "after", change->after);
        char *text = bws_change_text(change);
        bws_json_text(json, "text", text);
        free(text);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_json_close(json, '}');
}

static void json_repair(bws_json *json, const bws_accept_report *report, size_t index)
{
    const bws_reported_repair *each = &report->repairs.at[index];
    const bws_acceptance *before = bws_result_after(report, index);
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "survey", each->file.path);
    bws_json_text(json, "survey_sha256", each->file.digest.text);
    bws_json_open(json, "hosts", '[');
    BWS_EACH (host, each->repair.hosts)
        json_replacement(json, host);
    bws_json_close(json, ']');
    bws_json_open(json, "before", '{');
    json_result(json, before);
    json_result_text(json, before, bws_before_repair_text(before, index).text, "");
    bws_json_close(json, '}');
    bws_json_close(json, '}');
}

void bws_json_accept_report(FILE *out, const bws_accept_report *report)
{
    const bws_acceptance *result = bws_result_after(report, report->repairs.count);
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    json_result(&json, result);
    json_result_text(&json, result, bws_headline_text(result).text,
                     bws_after_repairs_text(report->repairs.count).text);
    bws_json_open(&json, "repairs", '[');
    for (size_t i = 0; i < report->repairs.count; i++)
        json_repair(&json, report, i);
    bws_json_close(&json, ']');
    bws_json_open(&json, "runs", '[');
    BWS_EACH (run, result->survey->runs)
        if (!result->run || result->run == run->run)
            bws_json_row(&json, BWS_RUNS, run);
    bws_json_close(&json, ']');
    bws_json_text(&json, "version", bws_version());
    bws_json_text(&json, "survey_sha256", report->survey.digest.text);
    bws_json_text(&json, "rules_sha256", report->rules.digest.text);
    bws_json_text(&json, "baseline_sha256", report->baseline.digest.text);
    bws_json_close(&json, '}');
}
