#include "accept/dry_run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "accept/steps.h"
#include "model/device_kind.h"
#include "util/units.h"

/* Worst first. A size in bytes may or may not be what "default" or "60%" comes to on a host. */
typedef enum { NO_ACCESS, NO_SIZE, MAYBE_SIZE, MEASURED } coverage;

static bool has_access(const bws_rule *rule, const bws_planned_probe *probe)
{
    const bws_access *wanted = &rule->parsed_access;
    bws_access access = probe->access;
    char label[BWS_ACCESS_LABEL_SIZE];
    if (probe->varies_threads)
        access.threads = wanted->threads;
    if (probe->varies_peer) {
        access.memory = probe->kind == BWS_KIND_GPU ? BWS_AT_GPU : BWS_AT_NUMA;
        access.memory_index = wanted->memory_index;
    }
    return !*rule->access || !strcmp(rule->access, bws_access_label(&access, label));
}

static coverage coverage_by(const bws_rule *rule, const bws_planned_probe *probe)
{
    const bws_size_class *size = &probe->size;
    bool is_bytes = size->kind == BWS_SIZE_BYTES;
    if (!has_access(rule, probe))
        return NO_ACCESS;
    if (*rule->size_class)
        return strcmp(rule->size_class, bws_size_class_name(size).text) ? NO_SIZE : MEASURED;
    if (rule->working_set_bytes && !is_bytes)
        return MAYBE_SIZE;
    if (rule->working_set_bytes)
        return size->bytes == (uint64_t)rule->working_set_bytes ? MEASURED : NO_SIZE;
    bool is_cached = is_bytes ? size->bytes < (uint64_t)BWS_SURELY_CACHED_BYTES
                              : size->kind != BWS_SIZE_DEFAULT && size->kind != BWS_SIZE_SHARE;
    return is_cached && bws_rule_is_about_memory(rule) ? NO_SIZE : MEASURED;
}

static bws_phrase size_text(const bws_rule *rule)
{
    return *rule->size_class ? bws_phrase_of("%s", rule->size_class)
                             : bws_phrase_of("%" PRId64, rule->working_set_bytes);
}

static int refuse_unmeasured(const bws_rule *rule, coverage best, bws_error *err)
{
    if (best == NO_ACCESS && bws_flag_for_rule(rule))
        return bws_fail(err, "the survey would not measure it on any of its devices; that takes %s",
                        bws_flag_for_rule(rule));
    if (best == NO_ACCESS && !*rule->access)
        return bws_fail(err, "the survey would measure none of its devices");
    if (best == NO_ACCESS)
        return bws_fail(err, "the survey would not measure %s on any of its devices", rule->access);
    if (bws_rule_is_about_memory(rule))
        return bws_fail(err, "it is about memory, but every size of the survey fits in cache");
    return bws_fail(err, "the survey would not measure its working set; add --size %s",
                    size_text(rule).text);
}

#define WARN(format, ...)                                                                          \
    bws_strings_printf(warnings, "rule '%.100s' on line %zu: " format, rule->name, rule->line,     \
                       __VA_ARGS__)

static int check_rule(const bws_rule *rule, const bws_planned_survey *planned,
                      bws_strings *warnings, bws_error *err)
{
    coverage of_kind[BWS_KINDS] = {NO_ACCESS}, best = NO_ACCESS;
    bool is_covered[BWS_KINDS] = {false}, is_planned[BWS_KINDS] = {false}, has_kind = false;
    int32_t samples = 0;
    for (bws_device_kind kind = BWS_KIND_UNKNOWN + 1; kind < BWS_KINDS; kind++)
        has_kind |= is_covered[kind] = bws_rule_covers_kind(rule, kind);
    if (!has_kind)
        return bws_fail(err, "no device can match it; devices have names such as numa0 and gpu1, "
                             "and those such as net0 go with +memory=remote");
    BWS_EACH (probe, planned->probes) {
        if (!is_covered[probe->kind])
            continue;
        coverage given = coverage_by(rule, probe);
        is_planned[probe->kind] = true;
        of_kind[probe->kind] = BWS_MAX(of_kind[probe->kind], given);
        best = BWS_MAX(best, given);
        if (given >= MAYBE_SIZE)
            samples = BWS_MAX(samples, probe->min_samples);
    }
    if (best < MAYBE_SIZE)
        return refuse_unmeasured(rule, best, err);
    if (planned->soak_ns < rule->min_soak_ns)
        return bws_fail(err, "the soak would be shorter than its soak_time; give --soak %.0fs",
                        ceil((double)rule->min_soak_ns / 1e9));
    if (best == MAYBE_SIZE)
        WARN("it fails unless a size of the survey comes to exactly its working set; add --size %s",
             size_text(rule).text);
    if (samples < rule->min_samples && !bws_flag_for_rule(rule))
        WARN("the survey is sure of only %" PRId32 " samples; add --iterations %" PRId32, samples,
             rule->min_samples);
    if (bws_rule_has_limit(rule, BWS_OF_PEAK) && is_planned[BWS_KIND_NUMA] && !planned->has_peak)
        WARN("a NUMA domain's peak may be unknown; add %s", "--peak RATE");
    if (bws_rule_has_limit(rule, BWS_OF_PEAK) && bws_rule_is_about_network(rule) &&
        !bws_rule_names_ports(rule))
        return bws_fail(err, "only an RDMA port has a peak; name the ports, or write the limit as "
                             "in 90%% of 200 Gb/s");
    for (bws_device_kind kind = 0; kind < BWS_KINDS; kind++)
        if (is_planned[kind] && of_kind[kind] < MAYBE_SIZE &&
            rule->statistic != BWS_STATISTIC_COUNT)
            WARN("any %s would fail it, since %s is not measured there; narrow its devices",
                 bws_device_kinds[kind].noun, rule->access);
    return 0;
}

int bws_check_rules_for_survey(const bws_rules *rules, const bws_planned_survey *planned,
                               bws_strings *warnings, bws_error *err)
{
    BWS_EACH (rule, *rules)
        if (check_rule(rule, planned, warnings, err))
            return bws_fail_in_rule(err, rule);
    return 0;
}

/* Why a benchmark's output cannot decide the rule, or NULL. */
static const char *benchmark_obstacle(const bws_rule *rule, bws_device_kind kind)
{
    bool is_sum =
        rule->per == BWS_PER_CLUSTER || (rule->per == BWS_PER_HOST && kind == BWS_KIND_GPU);
    if (!bws_rule_covers_kind(rule, kind))
        return "the benchmark would run on none of its devices";
    if (rule->statistic == BWS_STATISTIC_MEMORY || rule->statistic == BWS_STATISTIC_LATENCY)
        return "the benchmark prints neither the size of memory nor a latency";
    if (*rule->access && !bws_rule_takes_benchmarks(rule))
        return "the benchmark gives only copy, scale, add and triad, with or without +plain";
    if (kind == BWS_KIND_NUMA && rule->per == BWS_PER_DEVICE)
        return "the benchmark measures a whole host and not each NUMA domain, so per must be host";
    if (kind == BWS_KIND_NUMA && rule->per == BWS_PER_HOST &&
        rule->statistic == BWS_STATISTIC_COUNT)
        return "the benchmark measures a whole host, so it cannot count NUMA domains";
    if (bws_rule_may_need_samples(rule) && (rule->statistic != BWS_STATISTIC_BEST || is_sum))
        return "the benchmark prints one rate and no samples; use median, which stands for that "
               "rate";
    if (bws_rule_has_limit(rule, BWS_OF_PEAK))
        return "the benchmark does not know the peak; write the limit as in 80% of 460 GB/s";
    if (*rule->size_class || rule->memory_kinds.count)
        return "the benchmark knows no memory_kind, and its working_set only in bytes";
    return NULL;
}

int bws_check_rules_for_benchmark(const bws_rules *rules, bws_device_kind kind, bws_error *err)
{
    BWS_EACH (rule, *rules) {
        const char *obstacle = benchmark_obstacle(rule, kind);
        if (obstacle) {
            bws_error_set(err, "%s", obstacle);
            return bws_fail_in_rule(err, rule);
        }
    }
    return 0;
}
