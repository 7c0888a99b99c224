#include "judge/quantity.h"

#include <math.h>

#include "util/units.h"

const bws_quantity bws_quantities[] = {
#define QUANTITY(id, ...) {__VA_ARGS__},
#include "judge/quantity_table.h"
};

const char *bws_unit_name(bws_unit unit)
{
    static const char *const names[] = {
        [BWS_IN_PERCENT] = "%",         [BWS_IN_BYTES] = "bytes", [BWS_IN_BANDWIDTH] = "bytes/s",
        [BWS_IN_PORT_RATE] = "bytes/s", [BWS_IN_NS] = "ns",       [BWS_IN_MHZ] = "MHz",
        [BWS_IN_MTS] = "MT/s",          [BWS_IN_WATTS] = "W",     [BWS_IN_CELSIUS] = "C"};
    return names[unit] ? names[unit] : "";
}

const char *bws_direction_name(bws_direction better)
{
    return (const char *[]){"higher", "lower", "same", ""}[better];
}

bws_phrase bws_amount_text(bws_unit unit, double number)
{
    bws_phrase text = {"-"};
    if (isnan(number))
        return text;
    /* A file may hold counts that a double rounds to more than any integer. */
    int64_t count = (int64_t)fmin(number, 0x1p62);
    switch (unit) {
    case BWS_IN_FLAG:
        BWS_FORMAT(text.text, "%s", count ? "yes" : "no");
        break;
    case BWS_IN_MASK:
        BWS_FORMAT(text.text, "0x%x", (unsigned)count);
        break;
    case BWS_IN_SHARE:
        BWS_FORMAT(text.text, "%.0f%%", 100 * number);
        break;
    case BWS_IN_BYTES:
        return bws_bytes_text(count);
    case BWS_IN_BANDWIDTH:
        BWS_FORMAT(text.text, "%.40s GB/s", bws_gbps_text(number).text);
        break;
    case BWS_IN_PORT_RATE:
        BWS_FORMAT(text.text, "%g Gbit/s", number * 8e-9);
        break;
    case BWS_IN_NS:
        BWS_FORMAT(text.text, number < 1e3 ? "%.0f ns" : "%.1f us",
                   number < 1e3 ? number : number / 1e3);
        break;
    default:
        BWS_FORMAT(text.text, "%.0f", number);
    }
    return text;
}
