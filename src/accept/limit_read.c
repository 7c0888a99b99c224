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

static int read_rate(char *text, bws_limit *limit, bws_error *err)
{
    if (bws_parse_rate(text, &limit->value, err))
        return -1;
    char *unit, one[32];
    strtod(text, &unit);
    limit->is_in_bits = bws_rate_is_in_bits(unit);
    BWS_FORMAT(limit->unit, " %s", bws_trim(unit));
    return bws_parse_rate(BWS_FORMAT(one, "1%s", limit->unit), &limit->unit_size, err);
}

/* "75% of peak", "90% of baseline" or "90% of 210 GB/s". */
static int read_share(bws_csv *csv, size_t column, char *text, bws_limit *limit, bws_error *err)
{
    static const char *const bases[] = {[BWS_OF_PEAK] = "peak", [BWS_OF_BASELINE] = "baseline"};
    char *after = strchr(text, '%') + 1, *of = after + strspn(after, " ");
    char *whole = strncasecmp(of, "of ", 3) ? NULL : bws_trim(of + 3);
    int base = whole ? bws_find_name(whole, bases, BWS_COUNT(bases)) : -1;
    if (!whole || (base < 0 && !isdigit((unsigned char)*whole) && *whole != '.'))
        return bws_fail(err,
                        "'%s' is not a limit, such as 380 GB/s, 90%% of 420 GB/s, 75%% of peak or "
                        "90%% of baseline",
                        text);
    *after = '\0';
    double share;
    if (bws_parse_percent(text, &share, err))
        return -1;
    if (base >= 0) {
        *limit = (bws_limit){
            .is_given = true, .base = (bws_limit_base)base, .value = share, .unit_size = 0.01};
        BWS_FORMAT(limit->unit, "%% of %s", bases[base]);
        return 0;
    }
    if (bws_csv_respell(csv, column, whole, err) || read_rate(whole, limit, err))
        return -1;
    limit->bid_share = share;
    limit->bid_bytes_per_s = limit->value;
    limit->value *= share;
    return isfinite(limit->value) ? 0 : bws_fail(err, "%s of %s is too large", text, whole);
}

int bws_read_limit(bws_csv *csv, size_t column, char *text, bws_statistic statistic,
                   bws_limit *limit, bws_error *err)
{
    *limit = (bws_limit){.is_given = true, .unit_size = 1};
    if (statistic == BWS_STATISTIC_COUNT)
        return read_count(text, limit, err);
    if (statistic != BWS_STATISTIC_SPREAD)
        return strchr(text, '%') ? read_share(csv, column, text, limit, err)
                                 : read_rate(text, limit, err);
    *limit = (bws_limit){.is_given = true, .unit = "%", .unit_size = 0.01};
    return bws_parse_percent(text, &limit->value, err);
}
