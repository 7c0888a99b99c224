#include "judge/quantity.h"

#include <math.h>

#include "model/probe_words.h"
#include "util/units.h"

const bws_quantity bws_quantities[] = {
#define QUANTITY(id, ...) {__VA_ARGS__},
#include "judge/quantity_table.h"
};

const char *bws_unit_name(bws_unit unit)
{
    static const char *const names[] = {
        [BWS_IN_PERCENT] = "%",         [BWS_IN_BYTES] = "bytes",
        [BWS_IN_BANDWIDTH] = "bytes/s", [BWS_IN_NETWORK_BANDWIDTH] = "bytes/s",
        [BWS_IN_PORT_RATE] = "bytes/s", [BWS_IN_NS] = "ns",
        [BWS_IN_MHZ] = "MHz",           [BWS_IN_MTS] = "MT/s",
        [BWS_IN_WATTS] = "W",           [BWS_IN_CELSIUS] = "C"};
    return names[unit] ? names[unit] : "";
}

const char *bws_direction_name(bws_direction better)
{
    return (const char *[]){"higher", "lower", "same", ""}[better];
}

bws_phrase bws_amount_text(bws_unit unit, double number)
{
    if (isnan(number))
        return (bws_phrase){"-"};
    /* A file may hold counts that a double rounds to more than any integer. */
    int64_t count = (int64_t)fmax(fmin(number, 0x1p62), -1);
    switch (unit) {
    case BWS_IN_FLAG:
        return bws_phrase_of("%s", count ? "yes" : "no");
    case BWS_IN_MASK:
        return bws_phrase_of("0x%x", (unsigned)count);
    case BWS_IN_SHARE:
        return bws_phrase_of("%.0f%%", 100 * number);
    case BWS_IN_BYTES:
        return bws_bytes_text(count);
    case BWS_IN_BANDWIDTH:
    case BWS_IN_NETWORK_BANDWIDTH:
        return bws_rate_text(number, unit == BWS_IN_NETWORK_BANDWIDTH);
    case BWS_IN_PORT_RATE:
        return bws_phrase_of("%g Gb/s", number * 8e-9);
    case BWS_IN_NS:
        return number < 1e3 ? bws_phrase_of("%.0f ns", number)
                            : bws_phrase_of("%.1f us", number / 1e3);
    default:
        return bws_phrase_of("%.0f", number);
    }
}
