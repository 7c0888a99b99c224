/* The arithmetic of each access kind on one word, for the pattern kernels and for validation. */
#ifndef BWS_PROBE_EXPECTED_H
#define BWS_PROBE_EXPECTED_H

#include "bwsurvey/access.h"
#include "probe/data.h"

BWS_ANYWHERE bool bws_kind_stores(bws_access_kind kind)
{
    return kind != BWS_READ;
}

BWS_ANYWHERE bool bws_kind_loads(bws_access_kind kind)
{
    return kind != BWS_WRITE;
}

BWS_ANYWHERE bool bws_kind_loads_two(bws_access_kind kind)
{
    return kind == BWS_ADD || kind == BWS_TRIAD;
}

/* What a kind that both loads and stores makes of its sources. */
BWS_ANYWHERE uint64_t bws_result_word(bws_access_kind kind, uint64_t first, uint64_t second)
{
    switch (kind) {
    case BWS_SCALE:
        return bws_as_word(BWS_SCALAR * bws_as_double(first));
    case BWS_ADD:
        return bws_as_word(bws_as_double(first) + bws_as_double(second));
    case BWS_TRIAD:
        return bws_as_word(bws_as_double(first) + BWS_SCALAR * bws_as_double(second));
    default:
        return first;
    }
}

#endif
