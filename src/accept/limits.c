/* A rule's figures against its limits. */
#include <math.h>

#include "accept/steps.h"
#include "model/probe_words.h"
#include "util/stats.h"
#include "util/units.h"

/* A few last bits, so that 380 GB/s meets a limit of 0.38 TB/s. */
#define ROUNDING 2e-15

static double margin_of(const bws_rule *rule, const bws_limit *limit, double value)
{
    double room = limit == &rule->at_least ? value - limit->value : limit->value - value;
    return fabs(room) <= ROUNDING * limit->value ? 0 : room / limit->value;
}

/* Returns the margin, and keeps the figure where it is the nearest so far. */
static double hold_against(bws_rule_result *result, const bws_rule_figure *held, double value,
                           const bws_limit *limit)
{
    double margin = margin_of(result->rule, limit, value);
    if (!result->limit || margin < result->margin) {
        result->limit = limit;
        result->figure = value;
        result->margin = margin;
        result->host = held->host;
        result->device = held->device;
    }
    return margin;
}

static void hold_figure(bws_rule_result *result, const bws_rule_figure *held,
                        const bws_limit *limit, size_t usual_devices)
{
    double whole = limit->base == BWS_OF_PEAK       ? held->peak_bytes_per_s
                   : limit->base == BWS_OF_BASELINE ? held->baseline_bytes_per_s
                   : limit->base == BWS_OF_START    ? held->start_bytes_per_s
                                                    : 1;
    if (!limit->is_given || whole == 0) /* a figure that the baseline lacks has failed already */
        return;
    double margin = hold_against(result, held, held->value / whole, limit);
    if (margin >= 0)
        return;
    bws_buffer why = {0};
    if (limit->base != BWS_ABSOLUTE)
        bws_buffer_printf(&why, "its %s is %s", bws_limit_base_names[limit->base],
                          bws_rate_text(whole, bws_rule_is_about_network(result->rule)).text);
    if (held->devices < usual_devices)
        bws_buffer_printf(&why, "%sthe sum of %zu device%s, where %zu are usual",
                          why.count ? "; " : "", held->devices, bws_plural(held->devices),
                          usual_devices);
    bws_add_failure(result,
                    (bws_rule_failure){held->host, held->device, limit, held->value,
                                       limit->value * whole, margin},
                    why.count ? why.at : "");
    free(why.at);
}

/* A spread is nobody's own figure. Where it is too wide, at least one end is further from the
 * median than half of the limit, and those that are get named. */
static void name_outliers(bws_rule_result *result, double median, double max_distance)
{
    const bws_rule *rule = result->rule;
    bws_phrase why = bws_phrase_of("too far from the median, %s",
                                   bws_rate_text(median, bws_rule_is_about_network(rule)).text);
    BWS_EACH (each, result->figures) {
        double excess = fabs(each->value - median) - max_distance;
        bool is_slow = each->value < median;
        double bound = is_slow ? median - max_distance : median + max_distance;
        if (excess > 0)
            bws_add_failure(result,
                            (bws_rule_failure){each->host, each->device, &rule->at_most,
                                               each->value, bound, -excess / bound},
                            why.text);
    }
}

static void hold_spread(bws_rule_result *result)
{
    const bws_rule *rule = result->rule;
    size_t count = result->figures.count;
    double *values = bws_alloc(count, sizeof *values);
    long double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i] = result->figures.at[i].value;
    double median = bws_median(values, count), mean = (double)(total / count);
    bws_rule_figure spread = {"", "", (values[count - 1] - values[0]) / mean};
    free(values);
    if (hold_against(result, &spread, spread.value, &rule->at_most) < 0)
        name_outliers(result, median, rule->at_most.value * mean / 2);
    if (rule->at_least.is_given)
        hold_against(result, &spread, spread.value, &rule->at_least);
    if (result->margin < 0 && result->passed)
        bws_add_gap(result, "", "", "the spread is outside its limits");
}

static size_t usual_devices(const bws_rule_result *result)
{
    double *counts = bws_alloc(result->figures.count, sizeof *counts);
    BWS_EACH (figure, result->figures)
        counts[figure - result->figures.at] = (double)figure->devices;
    size_t median = (size_t)bws_median(counts, result->figures.count);
    free(counts);
    return median;
}

void bws_hold_against_limits(bws_rule_result *result)
{
    if (!result->figures.count)
        return;
    if (result->rule->statistic == BWS_STATISTIC_SPREAD) {
        hold_spread(result);
        return;
    }
    size_t usual = usual_devices(result);
    BWS_EACH (figure, result->figures) {
        hold_figure(result, figure, &result->rule->at_least, usual);
        hold_figure(result, figure, &result->rule->at_most, usual);
    }
}
