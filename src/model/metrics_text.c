/* Metrics in words. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "bwsurvey/metrics.h"
#include "util/c_locale.h"
#include "util/text.h"

const char *bws_memory_type_name(bws_memory_type type)
{
    static const char *const names[] = {"", "host", "pinned-host", "device", "mixed"};
    return (size_t)type < BWS_COUNT(names) ? names[type] : "";
}

static bws_phrase real_text(double value, const char *unit)
{
    BWS_USE_C_LOCALE;
    return isnan(value) ? (bws_phrase){"unknown"} : bws_phrase_of("%.6g%s", value, unit);
}

static bws_phrase count_text(int64_t count)
{
    return count < 0 ? (bws_phrase){"unknown"} : bws_phrase_of("%" PRId64, count);
}

static const char *name_text(const char *name)
{
    return *name ? name : "unknown";
}

int bws_metrics_format(const bws_metrics *metrics, char *text, size_t size)
{
    return snprintf(text, size, "bandwidth %s, bytes %s, duration %s, efficiency %s",
                    real_text(bws_metrics_gb_per_s(metrics), " GB/s").text,
                    count_text(metrics->bytes).text,
                    real_text(metrics->duration_ns / 1e6, " ms").text,
                    real_text(100 * bws_metrics_efficiency(metrics), "%").text);
}

int bws_metrics_format_detailed(const bws_metrics *m, char *text, size_t size)
{
    return snprintf(
        text, size,
        "bandwidth: %s\nefficiency: %s\nbytes: %s\nduration: %s\naccesses: %s\n"
        "bytes an access: %s\npattern: %s\ncache hit rate: %s\ncache misses: %s\n"
        "latency: %s\nsource: %s\ndestination: %s\nalignment in bytes: %s\n"
        "coalesced: %s\npeak memory in bytes: %s\nfragmentation events: %s\n",
        real_text(bws_metrics_gb_per_s(m), " GB/s").text,
        real_text(100 * bws_metrics_efficiency(m), "%").text, count_text(m->bytes).text,
        real_text(m->duration_ns / 1e6, " ms").text, count_text(m->access_count).text,
        real_text(bws_metrics_bytes_per_access(m), "").text,
        name_text(bws_pattern_name(m->pattern)), real_text(100 * m->cache_hit_rate, "%").text,
        count_text(m->cache_misses).text, real_text(m->latency_ns, " ns").text,
        name_text(bws_memory_type_name(m->source)), name_text(bws_memory_type_name(m->destination)),
        count_text(m->alignment_bytes).text,
        m->coalesced < 0 ? "unknown"
        : m->coalesced   ? "yes"
                         : "no",
        count_text(m->peak_memory_bytes).text, count_text(m->fragmentation_events).text);
}
