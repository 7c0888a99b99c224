/* What fails an acceptance, for the vendor's spreadsheet. */
#include <math.h>

#include "report/accept/report.h"
#include "report/accept/wording.h"
#include "util/csv.h"
#include "util/units.h"

static void add_text(bws_buffer *line, const char *text)
{
    bws_csv_add_text(line, text);
    bws_buffer_add(line, ",", 1);
}

static void add_number(bws_buffer *line, double value)
{
    char text[32];
    bws_buffer_printf(line, "%s,", isfinite(value) ? bws_real_text(value, text) : "");
}

/* `rule` is NULL for what fails whatever the rules are. */
static void print_row(FILE *out, const bws_rule *rule, const bws_rule_failure *failure,
                      const char *reason)
{
    bws_buffer line = {0};
    bool has_figure = rule && failure->limit;
    add_text(&line, failure->host);
    add_text(&line, failure->device);
    add_text(&line, rule ? rule->name : "");
    add_text(&line, rule ? rule->access : "");
    add_text(&line, rule ? bws_statistic_names[rule->statistic] : "");
    add_number(&line, failure->figure);
    add_number(&line, failure->bound);
    add_text(&line, !has_figure                              ? ""
                    : rule->statistic == BWS_STATISTIC_COUNT ? "count"
                                                             : "bytes/s");
    add_number(&line, failure->margin);
    if (has_figure && !*reason)
        reason = failure->figure < failure->bound ? "under the limit" : "over the limit";
    bws_csv_add_text(&line, reason);
    fprintf(out, "%s\n", line.at);
    free(line.at);
}

static void print_flaw(FILE *out, const char *host, const char *reason)
{
    print_row(out, NULL, &(bws_rule_failure){host, "", NULL, NAN, NAN, NAN}, reason);
}

void bws_csv_accept_report(FILE *out, const bws_accept_report *report)
{
    const bws_acceptance *result = bws_result_after(report, report->repairs.count);
    char reason[160];
    fputs("host,device,rule,access,statistic,figure,limit,unit,margin,reason\n", out);
    for (int kind = 0; kind < BWS_FLAWS; kind++) {
        BWS_EACH (host, result->flaws[kind].hosts)
            print_flaw(out, *host, bws_flaw_texts[kind].meaning);
        if (result->flaws[kind].is_present && !result->flaws[kind].hosts.count)
            print_flaw(out, "", bws_flaw_texts[kind].meaning);
    }
    BWS_EACH (rule, result->rules)
        BWS_EACH (failure, rule->failures)
            print_row(out, rule->rule, failure, failure->reason);
    for (int i = 0; i < BWS_RUN_RULES; i++)
        if (result->run_rules[i].state == BWS_RUN_RULE_BROKEN)
            print_flaw(out, "",
                       BWS_FORMAT(reason, "the survey broke STREAM's run rule that %s",
                                  result->run_rules[i].meaning));
}
