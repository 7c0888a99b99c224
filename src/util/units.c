#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "util/clock.h"

#define DIGITS "0123456789"
#define MAX_EXACT_POWER_OF_TEN 22
#define MAX_BYTES 0x1p53 /* every whole number below it is exact as a double */
#define MAX_SECONDS (366.0 * 24 * 3600)

typedef struct {
    const char *name;
    double factor;
} unit;

static const unit byte_units[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20},
                                  {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50},
                                  {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                                  {"TB", 1e12},    {"PB", 1e15}};
enum { BINARY_UNITS = 6 };

static const unit time_units[] = {{"", 1},     {"s", 1},  {"ms", 1e-3},
                                  {"min", 60}, {"m", 60}, {"h", 3600}};

/* Reads the leading number and returns what follows it, or NULL. strtod alone would also take
 * signs, hexadecimal, "inf" and "nan". */
static const char *leading_number(const char *text, double *value)
{
    text += strspn(text, " \t");
    if (!*text || !strchr(DIGITS ".", *text))
        return NULL;
    char *end;
    *value = strtod(text, &end);
    if (end == text || strspn(text, DIGITS ".eE+-") < (size_t)(end - text) || !isfinite(*value))
        return NULL;
    return end + strspn(end, " \t");
}

static double factor_of(const char *name, size_t length, const unit *units, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(units[i].name) == length && strncasecmp(name, units[i].name, length) == 0)
            return units[i].factor;
    return 0;
}

int bws_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    bws_error *err)
{
    size_t digits = strspn(text, DIGITS);
    uint64_t value = strtoull(text, NULL, 10);
    if (!digits || digits > 19 || text[digits] || value < least || value > most)
        return bws_fail(err, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least,
                        most);
    *count = value;
    return 0;
}

int bws_parse_number(const char *text, double *value, bws_error *err)
{
    const char *rest = leading_number(text, value);
    return rest && !*rest ? 0 : bws_fail(err, "'%s' is not a number of 0 or more", text);
}

int bws_parse_bytes(const char *text, uint64_t *bytes, bws_error *err)
{
    double value = 0;
    const char *rest = leading_number(text, &value);
    if (rest && strlen(rest) == 1 && strchr("kKmMgGtT", *rest)) {
        char prefix = (char)(*rest & ~0x20);
        return bws_fail(err, "size '%s' is ambiguous; write %g%ciB (powers of 1024) or %g%cB", text,
                        value, prefix, value, prefix);
    }
    double factor = 0;
    if (rest)
        factor = *rest ? factor_of(rest, strlen(rest), byte_units, BWS_COUNT(byte_units)) : 1;
    if (factor == 0)
        return bws_fail(err, "'%s' is not a size, such as 512MiB, 2GB or 1000003", text);
    if (value * factor >= MAX_BYTES)
        return bws_fail(err, "size '%s' is too large", text);
    if (factor == 1 && value != floor(value))
        return bws_fail(err, "size '%s' is not a whole number of bytes", text);
    *bytes = (uint64_t)llround(value * factor);
    return 0;
}

bool bws_rate_is_in_bits(const char *text)
{
    return strcasestr(text, "bit") || strchr(text, 'b');
}

int bws_parse_rate(const char *text, double *bytes_per_s, bws_error *err)
{
    double value = 0;
    const char *rest = leading_number(text, &value);
    if (rest && !*rest)
        return bws_fail(err, "'%s' has no unit; write GB/s, GiB/s, MB/s, MiB/s, TB/s or Gb/s",
                        text);
    size_t length = rest ? strlen(rest) : 0;
    if (length < 3)
        return bws_fail(err, "'%s' is not a rate, such as 380GB/s", text);
    const char *per = rest + length - 2;
    double factor = 0;
    bool says_bit = length >= 5 && !strncasecmp(per - 3, "bit", 3);
    if (!strcasecmp(per, "/s") || !strcasecmp(per, "ps"))
        factor = factor_of(rest, length - (says_bit ? 4 : 2), byte_units, BWS_COUNT(byte_units));
    if (factor == 0 || !isfinite(value * factor))
        return bws_fail(err, "'%s' is not a rate, such as 380GB/s", text);
    /* A small b means bits only from someone who wrote the prefix's capital, as in Gb/s. */
    bool is_clear =
        says_bit || (per[-1] == 'b' ? length == 4 && strchr("MGT", *rest) : *per != 'P');
    if (!is_clear)
        return bws_fail(err,
                        "'%s' is ambiguous, as it could mean bits or bytes; write as in GB/s for "
                        "bytes, or Gb/s for bits",
                        text);
    *bytes_per_s = value * factor / (bws_rate_is_in_bits(rest) ? 8 : 1);
    return 0;
}

int bws_parse_duration(const char *text, int64_t *duration_ns, bws_error *err)
{
    double seconds = 0, part;
    const char *rest = leading_number(text, &seconds);
    int colons = 0;
    for (; rest && *rest == ':' && colons < 2; colons++) {
        rest = leading_number(rest + 1, &part);
        if (rest)
            seconds = seconds * 60 + part;
    }
    if (rest && !(colons && *rest))
        seconds *= factor_of(rest, strlen(rest), time_units, BWS_COUNT(time_units));
    if (!rest || (colons && *rest) || seconds < 1e-3 || seconds > MAX_SECONDS)
        return bws_fail(err, "'%s' is not a time, such as 90s, 5m or 01:30:00", text);
    *duration_ns = llround(seconds * 1e9);
    return 0;
}

int bws_parse_time(const char *text, int64_t *unix_ns, bws_error *err)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &parts);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, DIGITS);
    if (rest && *rest)
        rest = strptime(rest, " %z", &parts);
    /* timegm resets the offset, and turns 30 February into March. */
    int64_t offset = parts.tm_gmtoff, day = parts.tm_mday, seconds = timegm(&parts) - offset;
    if (!rest || *rest || parts.tm_mday != day || seconds < 0 || parts.tm_year >= 300)
        return bws_fail(err, "'%s' is not a time like 2025-03-01 or 2025-03-01T09:30:00Z", text);
    *unix_ns = seconds * BWS_SECOND;
    return 0;
}

int bws_parse_percent(const char *text, double *fraction, bws_error *err)
{
    double value = 0;
    const char *rest = leading_number(text, &value);
    if (!rest || strcmp(rest, "%") != 0)
        return bws_fail(err, "'%s' is not a percentage, such as 5%%", text);
    *fraction = value / 100;
    return 0;
}

bws_phrase bws_bytes_text(int64_t bytes)
{
    size_t i = 0;
    while (i + 1 < BINARY_UNITS && (double)bytes >= byte_units[i + 1].factor)
        i++;
    if (bytes < 0)
        return (bws_phrase){"?"};
    return bws_phrase_of("%.4g %s", (double)bytes / byte_units[i].factor, byte_units[i].name);
}

bws_phrase bws_gbps_text(double bytes_per_s)
{
    double gbps = bytes_per_s / 1e9;
    return isnan(gbps) ? (bws_phrase){"-"} : bws_phrase_of(gbps < 10 ? "%#.3g" : "%.1f", gbps);
}

bws_phrase bws_gigabits_text(double bytes_per_s)
{
    double gigabits = bytes_per_s * 8 / 1e9;
    return isnan(gigabits) ? (bws_phrase){"-"}
                           : bws_phrase_of(gigabits < 100 ? "%.3g" : "%.0f", gigabits);
}

bws_phrase bws_duration_text(int64_t duration_ns)
{
    double ns = (double)duration_ns;
    if (duration_ns < BWS_MILLISECOND)
        return bws_phrase_of("%.1f us", ns / 1e3);
    if (duration_ns < BWS_SECOND)
        return bws_phrase_of("%.1f ms", ns / 1e6);
    if (duration_ns < 120 * BWS_SECOND)
        return bws_phrase_of("%.0f s", ns / 1e9);
    return bws_phrase_of("%.0f min", ns / 60e9);
}

/* False only where the nearest decimal of so many digits is clearly another double's. That spares
 * most measured values two slow attempts. */
static bool may_read_back(double size, int digits)
{
    double decimals = digits - 1 - floor(log10(size) - 1e-9);
    if (!(decimals >= 0 && decimals <= MAX_EXACT_POWER_OF_TEN))
        return true;
    double scale = pow(10, decimals), rest = fma(size, scale, -rint(size * scale));
    return fabs(rest - rint(rest)) <= 0.51 * (nextafter(size, INFINITY) - size) * scale;
}

const char *bws_real_text(double value, char text[32])
{
    if (fabs(value) < MAX_BYTES && value == floor(value))
        return bws_format(text, 32, "%" PRId64, (int64_t)value);
    for (int digits = 15; digits < 17; digits++)
        if (may_read_back(fabs(value), digits) &&
            strtod(bws_format(text, 32, "%.*g", digits, value), NULL) == value)
            return text;
    return bws_format(text, 32, "%.17g", value);
}
