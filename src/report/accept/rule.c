#include "report/accept/rule.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/grid.h"
#include "util/hostlist.h"
#include "util/units.h"

#define INDENT "      "

void bws_print_failing_hosts(FILE *out, const bws_accept_hosts *hosts)
{
    if (!hosts->count)
        return;
    char *list = bws_hostlist_fold(hosts->at, hosts->count);
    fprintf(out, INDENT "%zu failing host%s: ", hosts->count, bws_plural(hosts->count));
    bws_print_escaped(out, list);
    fputc('\n', out);
    free(list);
}

static bws_phrase in_unit(double value, const bws_limit *limit, int digits)
{
    bws_phrase out = {"no figure"};
    if (isnan(value))
        return out;
    value /= limit->unit_size;
    if (value >= 1e5)
        digits = BWS_MAX(digits, 9); /* no exponent in a figure of MB/s */
    BWS_FORMAT(out.text, "%.*g%s", digits, value, limit->unit);
    return out;
}

/* As many as it takes to tell a failing figure from its limit. */
static int digits_for(double figure, double bound, double margin, const bws_limit *unit)
{
    int digits = 5;
    while (margin < 0 && digits < 17 &&
           !strcmp(in_unit(figure, unit, digits).text, in_unit(bound, unit, digits).text))
        digits++;
    return digits;
}

/* For a host's own figure, which is a rate even where the limit is a share. */
static const bws_limit *unit_of(const bws_rule *rule, const bws_limit *limit)
{
    static const bws_limit gbps = {.unit = " GB/s", .unit_size = 1e9};
    if (!limit)
        limit = rule->at_least.is_given ? &rule->at_least : &rule->at_most;
    return limit->base == BWS_ABSOLUTE && rule->statistic != BWS_STATISTIC_SPREAD ? limit : &gbps;
}

static bws_phrase margin_text(double margin)
{
    bws_phrase out = {""};
    if (isfinite(margin))
        BWS_FORMAT(out.text, fabs(margin) < 1 ? "%+.3g%%" : "%+.0f%%", 100 * margin);
    return out;
}

static bws_phrase limit_text(const char *words, const bws_limit *limit)
{
    bws_phrase out = {""};
    if (limit->bid_share > 0)
        BWS_FORMAT(out.text, "%s %s (%.15g%% of %s)", words, in_unit(limit->value, limit, 15).text,
                   100 * limit->bid_share, in_unit(limit->bid_bytes_per_s, limit, 15).text);
    else if (limit->is_given)
        BWS_FORMAT(out.text, "%s %s", words, in_unit(limit->value, limit, 15).text);
    return out;
}

bws_phrase bws_limits_text(const bws_rule *rule)
{
    bws_phrase out;
    char soak[48] = "";
    if (rule->min_soak_ns)
        BWS_FORMAT(soak, ", in a soak of %.10g s or more", (double)rule->min_soak_ns / 1e9);
    BWS_FORMAT(out.text, "%s%s%s%s", limit_text("at least", &rule->at_least).text,
               rule->at_least.is_given && rule->at_most.is_given ? ", " : "",
               limit_text("at most", &rule->at_most).text, soak);
    return out;
}

static void print_meaning(FILE *out, const bws_rule *rule)
{
    fprintf(out, "%s%s%s per %s, %s\n", bws_statistic_names[rule->statistic],
            *rule->access ? " of " : "", rule->access, bws_rule_per_names[rule->per],
            bws_limits_text(rule).text);
}

void bws_print_rules(FILE *out, const bws_rules *rules)
{
    BWS_EACH (rule, *rules) {
        fprintf(out, "%s: ", bws_printable(rule->name).text);
        print_meaning(out, rule);
    }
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
        const bws_limit *unit = unit_of(result->rule, failure->limit);
        int digits = digits_for(failure->figure, failure->bound, failure->margin, unit);
        bws_grid_text(&grid, "");
        bws_grid_add(&grid, "%s%s%s", failure->host, *failure->device ? " " : "", failure->device);
        bws_grid_text(&grid, in_unit(failure->figure, unit, digits).text);
        bws_grid_text(&grid, failure->limit ? in_unit(failure->bound, unit, digits).text : "");
        bws_grid_text(&grid, margin_text(failure->margin).text);
        bws_grid_text(&grid, failure->reason);
    }
    bws_grid_print(out, &grid);
}

static void print_figure(FILE *out, const bws_rule_result *result)
{
    const bws_limit *limit = result->limit;
    int digits = digits_for(result->figure, limit->value, result->margin, limit);
    fprintf(out, INDENT "figure %s", in_unit(result->figure, limit, digits).text);
    if (*result->host)
        fprintf(out, " on %s%s%s", bws_printable(result->host).text, *result->device ? " " : "",
                bws_printable(result->device).text);
    if (isfinite(result->margin))
        fprintf(out, ", margin %s", margin_text(result->margin).text);
    fprintf(out, "\n" INDENT "from %zu device%s on %zu host%s", result->devices,
            bws_plural(result->devices), result->hosts, bws_plural(result->hosts));
    if (result->devices && *result->rule->access) {
        fprintf(out, ", working set %" PRId64, result->min_working_set_bytes);
        if (result->max_working_set_bytes > result->min_working_set_bytes)
            fprintf(out, " to %" PRId64, result->max_working_set_bytes);
        fprintf(out, " bytes (%s)", bws_bytes_text(result->max_working_set_bytes).text);
    }
    fputc('\n', out);
}

void bws_print_rule_result(FILE *out, const bws_rule_result *result)
{
    fprintf(out, "%s  %s\n" INDENT, result->passed ? "pass" : "FAIL",
            bws_printable(result->rule->name).text);
    print_meaning(out, result->rule);
    if (result->limit)
        print_figure(out, result);
    BWS_EACH (remark, result->remarks)
        bws_print_folded(out, (int)strlen(INDENT), INDENT "%s", *remark);
    bws_print_failing_hosts(out, &result->failed_hosts);
    print_failures(out, result);
}

bws_phrase bws_own_figure_text(const bws_rule *rule, double figure)
{
    return in_unit(figure, unit_of(rule, NULL), 5);
}
