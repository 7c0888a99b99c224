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

static double rounded(double value, int digits)
{
    return strtod(bws_phrase_of("%.*g", digits, value).text, NULL);
}

/* Five, or as many as it takes to tell a figure from its limit. */
static int digits_for(const bws_rule_failure *failure)
{
    int digits = 5;
    while (digits < 17 && rounded(failure->figure, digits) == rounded(failure->bound, digits))
        digits++;
    return digits;
}

static void add_number(bws_buffer *line, double value, int digits)
{
    char text[32];
    bws_buffer_printf(line, "%s,",
                      isfinite(value) ? bws_real_text(rounded(value, digits), text) : "");
}

/* `rule` is NULL for what fails whatever the rules are. */
static void print_row(FILE *out, const bws_rule *rule, const bws_rule_failure *failure,
                      const char *reason)
{
    bws_buffer line = {0};
    bool has_figure = rule && failure->limit;
    int digits = has_figure && rule->statistic == BWS_STATISTIC_COUNT ? 17 : digits_for(failure);
    add_text(&line, failure->host);
    add_text(&line, failure->device);
    add_text(&line, rule ? rule->name : "");
    add_text(&line, rule ? rule->access : "");
    add_text(&line, rule ? bws_statistic_names[rule->statistic] : "");
    add_number(&line, failure->figure, digits);
    add_number(&line, failure->bound, digits);
    add_text(&line, has_figure ? bws_figure_unit(rule) : "");
    add_number(&line, failure->margin, 3);
    if (has_figure && !*reason)
        reason = bws_side_text(failure);
    add_text(&line, reason);
    bws_csv_add_text(&line, bws_miss_text(rule, failure).text);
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
    fputs("host,device,rule,access,statistic,figure,limit,unit,margin,reason,text\n", out);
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
