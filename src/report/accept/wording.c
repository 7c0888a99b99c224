#include "report/accept/wording.h"
#include "model/probe_words.h"

#include <math.h>
#include <string.h>

const bws_flaw_text bws_flaw_texts[] = {
    {"incomplete", "the survey is incomplete"},
    {"missing", "a host or a device did not answer, crashed or hung"},
    {"corrupt", "data read back wrong"},
    {"odd",
     "a host lacks hardware that its peers have, or has errors; 'bwsurvey check' says which"},
    {"absent", "the survey lacks a host that a rule names"}};

bws_phrase bws_headline_text(const bws_acceptance *result)
{
    bws_phrase out = {"PASSED: every rule is met"};
    size_t failed = 0, rules = result->rules.count;
    const char *other_cause = "the survey broke one of STREAM's run rules";
    BWS_EACH (rule, result->rules)
        failed += !rule->passed;
    for (int kind = 0; kind < BWS_FLAWS; kind++)
        if (result->flaws[kind].is_present)
            other_cause = bws_flaw_texts[kind].meaning;
    if (failed)
        BWS_FORMAT(out.text, "FAILED: %zu of %zu rule%s %s not met", failed, rules,
                   bws_plural(rules), failed == 1 ? "is" : "are");
    else if (!result->passed)
        BWS_FORMAT(out.text, "FAILED: every rule is met, but %s", other_cause);
    return out;
}

bws_phrase bws_before_repair_text(const bws_acceptance *before, size_t repair)
{
    return bws_phrase_of("The %s was %s", repair ? "result before this repair" : "first result",
                         bws_headline_text(before).text);
}

bws_phrase bws_after_repairs_text(size_t repairs)
{
    bws_phrase out = {""};
    if (repairs)
        BWS_FORMAT(out.text, "This is after %zu repair%s. The first result is further down.",
                   repairs, bws_plural(repairs));
    return out;
}

static bws_phrase in_unit(double value, const bws_limit *limit, int digits)
{
    if (isnan(value))
        return (bws_phrase){"no figure"};
    value /= limit->unit_size;
    if (value >= 1e5)
        digits = BWS_MAX(digits, 9); /* no exponent in a figure of MB/s */
    return bws_phrase_of("%.*g%s", digits, value, limit->unit);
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

static bool is_about_network_rates(const bws_rule *rule)
{
    return bws_rule_is_about_network(rule) && bws_rule_is_about_rates(rule);
}

/* A network's rate in bytes has its bits beside it. A share does not. */
static bws_phrase figure_text(const bws_rule *rule, double figure, const bws_limit *unit,
                              int digits)
{
    bool needs_bits = is_about_network_rates(rule) && strstr(unit->unit, "B/s");
    return bws_phrase_of("%s%s", in_unit(figure, unit, digits).text,
                         needs_bits ? bws_bits_beside(figure).text : "");
}

/* Three digits, and no exponent. A pass by a hair is 0, but a miss keeps its first digit. */
static bws_phrase percent_text(double margin)
{
    double percent = 100 * fabs(margin);
    if (percent >= 0.01)
        return bws_phrase_of(percent < 100 ? "%.3g%%" : "%.0f%%", percent);
    return margin < 0 ? bws_phrase_of("%.*f%%", (int)-floor(log10(percent)), percent)
                      : (bws_phrase){"0%"};
}

/* Only a figure above at_most can miss by more than the whole limit. */
static bws_phrase margin_text(double margin)
{
    if (!isfinite(margin))
        return (bws_phrase){""};
    return margin < -1
               ? bws_phrase_of(margin > -99 ? "%.3g times the limit" : "%.0f times the limit",
                               1 - margin)
               : bws_phrase_of("%c%s", margin < 0 ? '-' : '+', percent_text(margin).text);
}

static bws_phrase limit_text(const char *words, const bws_limit *limit)
{
    bws_phrase out = {""};
    if (limit->bid_share > 0)
        BWS_FORMAT(out.text, "%s %s (%.15g%% of %s)", words, in_unit(limit->value, limit, 15).text,
                   100 * limit->bid_share, in_unit(limit->bid, limit, 15).text);
    else if (limit->is_given)
        BWS_FORMAT(out.text, "%s %s", words, in_unit(limit->value, limit, 15).text);
    return out;
}

bws_phrase bws_limits_text(const bws_rule *rule)
{
    char soak[48] = "";
    if (rule->min_soak_ns)
        BWS_FORMAT(soak, ", in a soak of %.10g s or more", (double)rule->min_soak_ns / 1e9);
    return bws_phrase_of("%s%s%s%s", limit_text("at least", &rule->at_least).text,
                         rule->at_least.is_given && rule->at_most.is_given ? ", " : "",
                         limit_text("at most", &rule->at_most).text, soak);
}

bws_phrase bws_subject_text(const bws_rule *rule)
{
    const char *statistic = bws_statistic_names[rule->statistic],
               *per = bws_rule_per_names[rule->per];
    if (is_about_network_rates(rule))
        return bws_phrase_of("%s of what %s %s %s", statistic,
                             rule->per == BWS_PER_CLUSTER ? "the" : "each", per,
                             bws_access_verb(rule->access));
    if (!*rule->access || bws_rule_is_about_network(rule))
        return bws_phrase_of("%s per %s", statistic, per);
    return bws_phrase_of("%s of %s per %s", statistic, rule->access, per);
}

bws_margin_text bws_rule_margin_text(const bws_rule_result *result)
{
    const bws_limit *limit = result->limit;
    if (!limit)
        return (bws_margin_text){0};
    int digits = digits_for(result->figure, limit->value, result->margin, limit);
    return (bws_margin_text){figure_text(result->rule, result->figure, limit, digits),
                             in_unit(limit->value, limit, 15), margin_text(result->margin)};
}

bws_margin_text bws_failure_margin_text(const bws_rule *rule, const bws_rule_failure *failure)
{
    const bws_limit *unit = unit_of(rule, failure->limit);
    int digits = digits_for(failure->figure, failure->bound, failure->margin, unit);
    bws_margin_text out = {.figure = figure_text(rule, failure->figure, unit, digits),
                           .margin = margin_text(failure->margin)};
    if (failure->limit)
        out.limit = in_unit(failure->bound, unit, digits);
    return out;
}

const char *bws_figure_unit(const bws_rule *rule)
{
    return rule->statistic == BWS_STATISTIC_COUNT     ? "count"
           : rule->statistic == BWS_STATISTIC_LATENCY ? "ns"
           : rule->statistic == BWS_STATISTIC_MEMORY  ? "bytes"
                                                      : "bytes/s";
}

bws_phrase bws_miss_text(const bws_rule *rule, const bws_rule_failure *failure)
{
    if (!failure->limit)
        return (bws_phrase){""};
    bws_margin_text said = bws_failure_margin_text(rule, failure);
    return failure->margin < -1
               ? bws_phrase_of("%s is %s of %s", said.figure.text,
                               *said.margin.text ? said.margin.text : "over the limit",
                               said.limit.text)
               : bws_phrase_of("%s is %s %s of %s", said.figure.text,
                               percent_text(failure->margin).text, bws_side_text(failure),
                               said.limit.text);
}

const char *bws_side_text(const bws_rule_failure *failure)
{
    return failure->figure < failure->bound ? "under the limit" : "over the limit";
}

char *bws_change_text(const bws_figure_change *change)
{
    bws_buffer text = {0};
    const bws_limit *unit = unit_of(change->rule, NULL);
    bws_buffer_printf(&text, "%s%s%s: from %s to %s", change->rule->name,
                      *change->device ? ", " : "", change->device,
                      figure_text(change->rule, change->before, unit, 5).text,
                      figure_text(change->rule, change->after, unit, 5).text);
    return bws_buffer_take(&text);
}
