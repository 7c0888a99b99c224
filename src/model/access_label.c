/* The one parser and the one printer of access labels. Part of the public interface, so nothing
 * here allocates. */
#include "bwsurvey/access.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "util/c_locale.h"
#include "util/cpu_set.h"
#include "util/units.h"

#define WORD_BYTES 8
#define MAX_OFFSET_BYTES 4095
#define MAX_DEVICE_INDEX 65535
#define MIN_LOAD_SHARE 0.01

/* In printing order. */
enum {
    PLAIN,
    TUNED,
    STREAMING,
    STRIDE,
    RANDOM,
    CHASE,
    LOADED,
    OFFSET,
    THREADS,
    MEMORY,
    ALONE,
    SYNC,
    L2,
    HIT,
    MISS,
    SOAK
};
static const char *const modifiers[] = {
    "plain",   "tuned",  "streaming", "stride", "random", "chase", "loaded", "offset",
    "threads", "memory", "alone",     "sync",   "l2",     "hit",   "miss",   "soak"};

static int parse_memory(const char *value, bws_access *access, bws_error *err)
{
    if (strcasecmp(value, "host") == 0) {
        access->memory = BWS_AT_HOST;
        return 0;
    }
    if (strcasecmp(value, "remote") == 0) {
        access->memory = BWS_AT_REMOTE;
        return 0;
    }
    bool numa = strncasecmp(value, "numa", 4) == 0, gpu = strncasecmp(value, "gpu", 3) == 0;
    uint64_t index;
    if ((!numa && !gpu) ||
        bws_parse_count(value + (numa ? 4 : 3), 0, MAX_DEVICE_INDEX, &index, NULL))
        return bws_fail(
            err, "'%s' is not host, remote, a NUMA domain (numa1) or a whole GPU (gpu1)", value);
    access->memory = numa ? BWS_AT_NUMA : BWS_AT_GPU;
    access->memory_index = (uint32_t)index;
    return 0;
}

static int set_pattern(bws_access *access, bws_pattern pattern, bws_error *err)
{
    if (access->pattern != BWS_PATTERN_SEQUENTIAL)
        return bws_fail(err, "only one of +stride, +random and +chase can be given");
    access->pattern = pattern;
    return 0;
}

static int parse_load(const char *value, bws_access *access, bws_error *err)
{
    if (bws_parse_number(value, &access->load_share, NULL) ||
        !(access->load_share >= MIN_LOAD_SHARE && access->load_share <= 1))
        return bws_fail(err, "+loaded takes a share of the full load, from %g to 1, not '%s'",
                        MIN_LOAD_SHARE, value);
    return 0;
}

static int apply(int modifier, const char *value, bws_access *access, bws_error *err)
{
    uint64_t number;
    switch (modifier) {
    case PLAIN:
    case TUNED:
        if (access->loop)
            return bws_fail(err, "only one of +plain and +tuned can be given");
        access->loop = modifier == PLAIN ? BWS_LOOP_PLAIN : BWS_LOOP_TUNED;
        return 0;
    case STREAMING:
        access->streaming = true;
        return 0;
    case STRIDE:
        if (bws_parse_bytes(value, &number, err))
            return -1;
        if (number <= WORD_BYTES || number % WORD_BYTES || number > BWS_GIB)
            return bws_fail(err, "a stride is a multiple of 8 bytes, from 16 bytes to 1GiB");
        access->stride_bytes = number;
        return set_pattern(access, BWS_PATTERN_STRIDED, err);
    case RANDOM:
        return set_pattern(access, BWS_PATTERN_RANDOM, err);
    case CHASE:
        return set_pattern(access, BWS_PATTERN_CHASE, err);
    case LOADED:
        return parse_load(value, access, err);
    case OFFSET:
        if (bws_parse_bytes(value, &number, err))
            return -1;
        if (!number || number > MAX_OFFSET_BYTES)
            return bws_fail(err, "an offset is from 1 to %d bytes", MAX_OFFSET_BYTES);
        access->offset_bytes = (uint32_t)number;
        return 0;
    case THREADS:
        if (bws_parse_count(value, 1, BWS_MAX_CPUS, &number, err))
            return -1;
        access->threads = (uint32_t)number;
        return 0;
    case MEMORY:
        return parse_memory(value, access, err);
    case SOAK:
        access->soak = true;
        return 0;
    case ALONE:
        access->alone = true;
        return 0;
    case SYNC:
        return bws_sync_scope_parse(value, &access->sync, err);
    case L2:
        access->has_l2_window = true;
        return bws_parse_number(value, &access->l2_hit_ratio, err);
    case HIT:
        return bws_l2_property_parse(value, &access->l2_hit, err);
    default:
        return bws_l2_property_parse(value, &access->l2_miss, err);
    }
}

static int parse_modifier(char *text, bws_access *access, unsigned *seen, bws_error *err)
{
    char *value = text;
    const char *name = bws_trim(strsep(&value, "="));
    int modifier = bws_find_name(name, modifiers, BWS_COUNT(modifiers));
    if (modifier < 0)
        return bws_fail(err,
                        "'+%s' is not a modifier; use plain, tuned, streaming, stride, random, "
                        "chase, loaded, offset, threads, memory, alone, sync, l2, hit or miss",
                        name);
    if (*seen & 1U << modifier)
        return bws_fail(err, "+%s is given twice", name);
    *seen |= 1U << modifier;
    if (modifier == LOADED && !value)
        return parse_load("1", access, err);
    bool takes_value = modifier != PLAIN && modifier != TUNED && modifier != STREAMING &&
                       modifier != RANDOM && modifier != CHASE && modifier != ALONE &&
                       modifier != SOAK;
    if (takes_value != (value != NULL))
        return bws_fail(err, "+%s %s", name, takes_value ? "needs =VALUE" : "takes no value");
    return apply(modifier, value ? bws_trim(value) : "", access, err);
}

static int settle_l2_window(bws_access *access, unsigned seen, bws_error *err)
{
    if (!access->has_l2_window)
        return seen & (1U << HIT | 1U << MISS) ? bws_fail(err, "+hit and +miss need +l2=RATIO") : 0;
    if (!(seen & 1U << HIT))
        access->l2_hit = BWS_L2_PERSISTING;
    if (!(seen & 1U << MISS))
        access->l2_miss = BWS_L2_STREAMING;
    bws_l2_window window = {
        .hit_ratio = access->l2_hit_ratio, .hit = access->l2_hit, .miss = access->l2_miss};
    return bws_l2_window_check(&window, 0, err);
}

static int parse_pieces(char *text, bws_access *access, bws_error *err)
{
    if (bws_access_kind_parse(bws_trim(strsep(&text, "+")), &access->kind, err))
        return -1;
    unsigned seen = 0;
    while (text)
        if (parse_modifier(strsep(&text, "+"), access, &seen, err))
            return -1;
    if (access->streaming && access->kind == BWS_READ)
        return bws_fail(err, "+streaming changes stores, and read has none");
    if (access->pattern == BWS_PATTERN_CHASE && access->kind != BWS_READ)
        return bws_fail(err, "only read can +chase");
    if (access->load_share > 0 && access->pattern != BWS_PATTERN_CHASE)
        return bws_fail(err, "+loaded measures latency under load, and needs read+chase");
    if (access->load_share > 0 && access->threads == 1)
        return bws_fail(err, "+loaded needs two threads or more: one chases and the others load");
    if (access->loop && access->pattern != BWS_PATTERN_SEQUENTIAL)
        return bws_fail(err,
                        "+plain and +tuned are sequential, and take no +stride, +random or +chase");
    if (access->alone && access->memory != BWS_AT_HOST)
        return bws_fail(err, "+alone is for a GPU's host link, and needs +memory=host");
    if (access->soak && (access->kind != BWS_COPY || seen != 1U << SOAK))
        return bws_fail(err, "the soak's load is copy+soak, with no other modifier");
    return settle_l2_window(access, seen, err);
}

int bws_access_parse(const char *label, bws_access *access, bws_error *err)
{
    BWS_USE_C_LOCALE;
    char copy[BWS_ACCESS_LABEL_SIZE];
    if (!label || strlen(label) >= sizeof copy)
        return bws_fail(err, "an access label is missing or over %zu characters", sizeof copy - 1);
    bws_access parsed;
    memset(&parsed, 0, sizeof parsed);
    if (parse_pieces(BWS_FORMAT(copy, "%s", label), &parsed, err))
        return strchr(label, '+') ? bws_fail_in(err, "access '%s'", label) : -1;
    *access = parsed;
    return 0;
}

#define APPEND(...)                                                                                \
    bws_format(label + strlen(label), BWS_ACCESS_LABEL_SIZE - strlen(label), __VA_ARGS__)

static const char *or_unknown(const char *name)
{
    return name ? name : "?";
}

const char *bws_access_label(const bws_access *access, char label[BWS_ACCESS_LABEL_SIZE])
{
    BWS_USE_C_LOCALE;
    bws_format(label, BWS_ACCESS_LABEL_SIZE, "%s", or_unknown(bws_access_kind_name(access->kind)));
    if (access->soak)
        APPEND("+soak");
    if (access->loop)
        APPEND("+%s", modifiers[access->loop == BWS_LOOP_PLAIN ? PLAIN : TUNED]);
    if (access->streaming)
        APPEND("+streaming");
    if (access->pattern == BWS_PATTERN_STRIDED)
        APPEND("+stride=%" PRIu64, access->stride_bytes);
    else if (access->pattern != BWS_PATTERN_SEQUENTIAL)
        APPEND("+%s", bws_pattern_name(access->pattern));
    char ratio[32];
    if (access->load_share == 1)
        APPEND("+loaded");
    else if (access->load_share > 0)
        APPEND("+loaded=%s", bws_real_text(access->load_share, ratio));
    if (access->offset_bytes)
        APPEND("+offset=%" PRIu32, access->offset_bytes);
    if (access->threads)
        APPEND("+threads=%" PRIu32, access->threads);
    if (access->memory == BWS_AT_HOST)
        APPEND("+memory=host");
    else if (access->memory == BWS_AT_REMOTE)
        APPEND("+memory=remote");
    else if (access->memory != BWS_AT_LOCAL)
        APPEND("+memory=%s%" PRIu32, access->memory == BWS_AT_NUMA ? "numa" : "gpu",
               access->memory_index);
    if (access->alone)
        APPEND("+alone");
    if (access->sync != BWS_SYNC_NONE)
        APPEND("+sync=%s", or_unknown(bws_sync_scope_name(access->sync)));
    if (access->has_l2_window) {
        APPEND("+l2=%s", bws_real_text(access->l2_hit_ratio, ratio));
        if (access->l2_hit != BWS_L2_PERSISTING)
            APPEND("+hit=%s", or_unknown(bws_l2_property_name(access->l2_hit)));
        if (access->l2_miss != BWS_L2_STREAMING)
            APPEND("+miss=%s", or_unknown(bws_l2_property_name(access->l2_miss)));
    }
    return label;
}
