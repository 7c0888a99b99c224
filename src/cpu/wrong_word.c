#include "cpu/slice.h"

#include <inttypes.h>

#include "probe/data.h"
#include "util/text.h"

int bws_wrong_word(int role, uint64_t index, uint64_t found, uint64_t expected, bws_error *err)
{
    int bits = __builtin_popcountll(found ^ expected);
    return bws_fail(err,
                    "%d wrong bit%s at byte %" PRIu64 " of its %s: read %016" PRIx64
                    ", expected %016" PRIx64,
                    bits, bws_plural((size_t)bits), index * BWS_WORD_BYTES,
                    role == BWS_TO ? "destination" : "source", found, expected);
}
