#include "model/size_class.h"

#include <inttypes.h>
#include <string.h>

#include "util/units.h"

static const char *const names[] = {"default", "L1", "L2", "L3"};

static int parse_byte_range(char *text, bws_size_classes *classes, bws_error *err)
{
    char *dots = strstr(text, "..");
    if (dots)
        *dots = '\0';
    uint64_t first, last;
    if (bws_parse_bytes(text, &first, err) || bws_parse_bytes(dots ? dots + 2 : text, &last, err))
        return -1;
    if (!first)
        return bws_fail(err, "a size of 0 bytes cannot be measured");
    if (last < first)
        return bws_fail(err, "the size range '%s..%s' runs backwards", text, dots ? dots + 2 : "");
    for (uint64_t bytes = first; bytes <= last; bytes *= 2)
        BWS_PUSH(*classes, (bws_size_class){
                               .kind = BWS_SIZE_BYTES, .bytes = bytes, .in_sweep = dots != NULL});
    return 0;
}

static int parse_one(char *text, bws_size_classes *classes, bws_error *err)
{
    int named = bws_find_name(text, names, BWS_COUNT(names));
    if (named >= 0) {
        BWS_PUSH(*classes, (bws_size_class){.kind = (bws_size_kind)named});
        return 0;
    }
    if (!strchr(text, '%'))
        return parse_byte_range(text, classes, err);
    double share;
    if (bws_parse_percent(text, &share, err))
        return -1;
    if (share <= 0 || share > 1)
        return bws_fail(err, "size '%s' must be above 0%% and at most 100%%", text);
    BWS_PUSH(*classes, (bws_size_class){.kind = BWS_SIZE_SHARE, .share = share});
    return 0;
}

int bws_size_classes_parse(const char *list, bws_size_classes *classes, bws_error *err)
{
    bws_strings items = {0};
    bws_split(list, ',', &items);
    int rc = 0;
    for (size_t i = 0; !rc && i < items.count; i++)
        rc = parse_one(items.at[i], classes, err);
    bws_strings_free(&items);
    return rc;
}

bws_phrase bws_size_class_name(const bws_size_class *size)
{
    if (size->kind == BWS_SIZE_BYTES)
        return bws_phrase_of("%" PRIu64, size->bytes);
    if (size->kind == BWS_SIZE_SHARE)
        return bws_phrase_of("%.10g%%", size->share * 100);
    return bws_phrase_of("%s", names[size->kind]);
}
