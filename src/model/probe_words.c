#include "model/probe_words.h"

#include <math.h>
#include <string.h>

#include "model/fabric.h"
#include "util/units.h"

static const char *in_words(const char *access, const char *out, const char *in)
{
    return !strcmp(access, bws_network_accesses[BWS_SENT])       ? out
           : !strcmp(access, bws_network_accesses[BWS_RECEIVED]) ? in
                                                                 : access;
}

bool bws_is_network_access(const char *access)
{
    return bws_access_verb(access) != access;
}

const char *bws_access_verb(const char *access)
{
    return in_words(access, "sends", "receives");
}

const char *bws_access_noun(const char *access)
{
    return in_words(access, "sending", "receiving");
}

bws_phrase bws_bits_beside(double bytes_per_s)
{
    return isnan(bytes_per_s) ? (bws_phrase){""}
                              : bws_phrase_of(" (%.40s Gb/s)", bws_gigabits_text(bytes_per_s).text);
}

static bws_phrase with_unit(double bytes_per_s, const char *unit, bool is_network)
{
    return bws_phrase_of("%.40s%s%.60s", bws_gbps_text(bytes_per_s).text, unit,
                         is_network ? bws_bits_beside(bytes_per_s).text : "");
}

bws_phrase bws_rate_text(double bytes_per_s, bool is_network)
{
    return with_unit(bytes_per_s, " GB/s", is_network);
}

bws_phrase bws_bare_rate_text(double bytes_per_s, bool is_network)
{
    return with_unit(bytes_per_s, "", is_network);
}
