/* The cell at_least or at_most of a rules file. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "accept/rules.h"
#include "util/units.h"

static int read_count(const char *text, bws_limit *limit, bws_error *err)
{
    return bws_parse_number(text, &limit->value, NULL) || limit->value != floor(limit->value)
               ? bws_fail(err, "'%s' is not a whole number, which a count needs", text)
               : 0;
}

static int parse_latency(const char *text, double *ns, bws_error *err)
{
    static const char *const names[] = {"ns", "us", "\u00b5s", "\u03bcs", "usec", "ms"};
    static const double sizes[] = {1, 1e3, 1e3, 1e3, 1e3, 1e6};
    char *unit;
    double value = strtod(text, &unit);
    int found = bws_find_name(unit + strspn(unit, " "), names, BWS_COUNT(names));
    bws_phrase number = bws_phrase_of("%.*s", (int)(unit - text), text);
    if (found < 0 || bws_parse_number(number.text, &value, NULL) || !isfinite(value * sizes[found]))
        return bws_fail(err, "'%s' is not a latency, such as 1.5 us or 120 ns", text);
    *ns = value * sizes[found];
    return 0;
}

static int parse_size(const char *text, double *bytes, bws_error *err)
{
    uint64_t whole;
    if (bws_parse_bytes(text, &whole, err))
        return -1;
    *bytes = (double)whole;
    return isalpha((unsigned char)text[strlen(text) - 1])
               ? 0
               : bws_fail(err, "'%s' has no unit; write GB, GiB, TB or TiB", text);
}

/* A rate, a latency or a size. Its unit is kept, for the report to use. */
static int read_amount(char *text, bws_statistic statistic, bws_limit *limit, bws_error *err)
{
    int (*parse)(const char *, double *, bws_error *) =
        statistic == BWS_STATISTIC_LATENCY  ? parse_latency
        : statistic == BWS_STATISTIC_MEMORY ? parse_size
                                            : bws_parse_rate;
    if (parse(text, &limit->value, err))
        return -1;
    char *unit, one[32];
    strtod(text, &unit);
    limit->is_in_bits = parse == bws_parse_rate && bws_rate_is_in_bits(unit);
    BWS_FORMAT(limit->unit, " %s", bws_trim(unit));
    return parse(BWS_FORMAT(one, "1%s", limit->unit), &limit->unit_size, err);
}

/* "75% of peak", "90% of baseline", "90% of start" or "90% of 210 GB/s". */
static int read_share(bws_csv *csv, size_t column, char *text, const bws_rule *rule,
                      bws_limit *limit, bws_error *err)
{
    char *after = strchr(text, '%') + 1, *of = after + strspn(after, " ");
    char *whole = strncasecmp(of, "of ", 3) ? NULL : bws_trim(of + 3);
    int base =
        whole ? bws_find_name(whole, bws_limit_base_names, BWS_COUNT(bws_limit_base_names)) : -1;
    if (!whole || (base <= 0 && !isdigit((unsigned char)*whole) && *whole != '.'))
        return bws_fail(err,
                        "'%s' is not a limit, such as 380 GB/s, 90%% of 420 GB/s, 75%% of peak, "
                        "90%% of baseline or 90%% of start",
                        text);
    if (base > 0 && !bws_rule_is_about_rates(rule))
        return bws_fail(err, "only a rate can be a share of the %s", bws_limit_base_names[base]);
    *after = '\0';
    double share;
    if (bws_parse_percent(text, &share, err))
        return -1;
    if (base > 0) {
        *limit = (bws_limit){
            .is_given = true, .base = (bws_limit_base)base, .value = share, .unit_size = 0.01};
        BWS_FORMAT(limit->unit, "%% of %s", bws_limit_base_names[base]);
        return 0;
    }
    if (bws_csv_respell(csv, column, whole, err) || read_amount(whole, rule->statistic, limit, err))
        return -1;
    limit->bid_share = share;
    limit->bid = limit->value;
    limit->value *= share;
    return isfinite(limit->value) ? 0 : bws_fail(err, "%s of %s is too large", text, whole);
}

/* Takes off a leading ">=" or "<=", which must agree with the column. */
static int drop_sign(bws_csv *csv, size_t column, bool is_least, char **text, bws_error *err)
{
    const char *signs[] = {is_least ? ">=" : "<=", is_least ? "\u2265" : "\u2264"};
    for (size_t i = 0; i < BWS_COUNT(signs); i++)
        if (bws_starts_with(*text, signs[i])) {
            *text = bws_trim(*text + strlen(signs[i]));
            return bws_csv_respell(csv, column, *text, err);
        }
    return strpbrk(*text, "<>") || strstr(*text, "\u2264") || strstr(*text, "\u2265")
               ? bws_fail(err, "'%s' does not fit this column, which means %s", *text, signs[0])
               : 0;
}

int bws_read_limit(bws_csv *csv, size_t column, char *text, bws_rule *rule, bws_limit *limit,
                   bws_error *err)
{
    *limit = (bws_limit){.is_given = true, .unit_size = 1};
    if (drop_sign(csv, column, limit == &rule->at_least, &text, err))
        return -1;
    if (rule->statistic == BWS_STATISTIC_COUNT)
        return read_count(text, limit, err);
    if (rule->statistic != BWS_STATISTIC_SPREAD)
        return strchr(text, '%') ? read_share(csv, column, text, rule, limit, err)
                                 : read_amount(text, rule->statistic, limit, err);
    *limit = (bws_limit){.is_given = true, .unit = "%", .unit_size = 0.01};
    return bws_parse_percent(text, &limit->value, err);
}
