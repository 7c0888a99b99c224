#include "classify/ceiling.h"

#include <math.h>
#include <string.h>

#include "classify/footprint.h"
#include "model/query.h"
#include "util/stats.h"

/* What a difference costs, in doublings of the footprint. */
#define OTHER_PATTERN 1e6
#define OTHER_KIND 1e4
#define OTHER_LEVEL 10
#define STRIDE_DOUBLING 4
#define OTHER_MIX 0.01     /* copy where triad is nearer, or the reverse */
#define TRIAD_STORES 0.4   /* a triad stores a third of what it moves, and a copy half */
#define NO_PROBE_OF_IT 0.5 /* of OTHER_PATTERN: a sequential probe still bounds any pattern */

typedef struct {
    const bws_measurement *row;
    const bws_device *device;
    bws_access access;
} candidate;

typedef BWS_LIST(candidate) candidates;

/* Plain, but for the patterns that a trace can have too. */
static bool is_like_a_program(bws_access access)
{
    if (access.pattern != BWS_PATTERN_CHASE)
        access.pattern = BWS_PATTERN_SEQUENTIAL;
    return bws_is_plain(access);
}

static candidates find_candidates(const bws_survey *survey, const char *host, const char *name)
{
    candidates found = {0};
    BWS_EACH (row, survey->measurements) {
        bws_access access = *bws_access_of(survey, row);
        if (!bws_is_current(survey, row) || !is_like_a_program(access) ||
            (host && strcmp(row->host, host) != 0))
            continue;
        const bws_device *device = bws_survey_find_device(survey, row->host, row->run, row->device);
        if (name ? !strcmp(device->name, name) : device->kind == BWS_KIND_NUMA)
            BWS_PUSH(found, (candidate){row, device, access});
    }
    return found;
}

static bws_access_kind broad_kind(bws_access_kind kind)
{
    return kind == BWS_READ || kind == BWS_WRITE ? kind : BWS_COPY;
}

static int level_of(const bws_device *device, double bytes)
{
    return bytes <= (double)device->l1_bytes   ? 1
           : bytes <= (double)device->l2_bytes ? 2
           : bytes <= (double)device->l3_bytes ? 3
                                               : 4;
}

static double doublings_apart(double a, double b)
{
    return fabs(log2(BWS_MAX(a, 1) / BWS_MAX(b, 1)));
}

/* A strided probe leaves most of its lines alone. */
static double footprint_of(const candidate *probe)
{
    return (double)probe->row->working_set_bytes * BWS_TRACE_LINE_BYTES /
           (double)BWS_MAX(probe->access.stride_bytes, BWS_TRACE_LINE_BYTES);
}

static bool same_level(const candidate *probe, const bws_classification *trace)
{
    return level_of(probe->device, footprint_of(probe)) ==
           level_of(probe->device, (double)trace->footprint_bytes);
}

static double distance(const candidate *probe, const bws_classification *trace)
{
    const bws_access *access = &probe->access;
    double cost = doublings_apart(footprint_of(probe), (double)trace->footprint_bytes);
    if (access->pattern != trace->pattern)
        cost += OTHER_PATTERN * (access->pattern == BWS_PATTERN_SEQUENTIAL ? NO_PROBE_OF_IT : 1);
    else if (access->pattern == BWS_PATTERN_STRIDED)
        cost += STRIDE_DOUBLING *
                doublings_apart((double)access->stride_bytes, (double)trace->stride_bytes);
    if (broad_kind(access->kind) != trace->kind)
        cost += OTHER_KIND;
    else if (access->kind != (trace->store_share < TRIAD_STORES ? BWS_TRIAD : BWS_COPY))
        cost += OTHER_MIX;
    return cost + (same_level(probe, trace) ? 0 : OTHER_LEVEL);
}

static bool same_hardware(const candidate *a, const candidate *b)
{
    bws_device_class x = bws_device_class_of(a->device, a->row),
                     y = bws_device_class_of(b->device, b->row);
    return bws_compare_device_classes(&x, &y) == 0;
}

bws_ceiling bws_find_ceiling(const bws_survey *survey, const bws_classification *trace,
                             const char *host, const char *device)
{
    bws_ceiling ceiling = {.bytes_per_s = NAN};
    candidates all = find_candidates(survey, host, device);
    const candidate *nearest = NULL;
    BWS_EACH (one, all)
        if (!nearest || distance(one, trace) < distance(nearest, trace))
            nearest = one;
    if (nearest && trace->pattern != BWS_PATTERN_UNKNOWN) {
        bws_reals rates = {0};
        BWS_EACH (one, all) {
            ceiling.other_models |= !same_hardware(one, nearest);
            if (same_hardware(one, nearest) && one->row->access == nearest->row->access &&
                one->row->working_set_bytes == nearest->row->working_set_bytes)
                BWS_PUSH(rates, one->row->bandwidth_bytes_per_s);
        }
        ceiling.probe = nearest->row;
        ceiling.bytes_per_s = bws_median(rates.at, rates.count);
        ceiling.devices = rates.count;
        ceiling.same_pattern = nearest->access.pattern == trace->pattern;
        ceiling.same_kind = broad_kind(nearest->access.kind) == trace->kind;
        ceiling.same_level = same_level(nearest, trace);
        free(rates.at);
    }
    free(all.at);
    return ceiling;
}
