/* What a reader of a rule's result should know, though it changes nothing. */
#include <math.h>

#include "accept/steps.h"
#include "judge/observe/load.h"
#include "model/probe_words.h"
#include "model/query.h"
#include "util/units.h"

/* Current servers have caches of several hundred MiB, which is above STREAM's default size. */
#define MAYBE_CACHED_BYTES ((int64_t)BWS_GIB)
#define MAYBE_RESERVED 0.05 /* of the installed memory */

#define REMARK(t, ...) bws_strings_printf(&(t)->result->remarks, __VA_ARGS__)

static void remark_on_gaps(bws_trial *t)
{
    const bws_rule_failure *first = t->result->failures.at;
    size_t gaps = t->result->failures.count;
    if (!t->rows && bws_flag_for_rule(t->rule))
        REMARK(t, "it matches no measurement; that takes 'run %s'", bws_flag_for_rule(t->rule));
    else if (!t->rows)
        REMARK(t, "it matches no measurement");
    else if (t->rows == t->cached_rows)
        REMARK(t, "it is about memory, but every working set fits wholly or partly in cache; "
                  "measure a larger one, or name this one under working_set");
    else if (gaps)
        REMARK(t, "no figure in %zu case%s, such as %s%s%s: %s", gaps, bws_plural(gaps),
               *first->host ? first->host : "the cluster", *first->device ? " " : "", first->device,
               first->reason);
}

static void remark_on_caches(bws_trial *t)
{
    bool is_cached = false, is_in_memory_side_cache = false, may_be_cached = false;
    BWS_EACH (term, t->terms) {
        const bws_measurement *row = term->row;
        is_cached |= bws_level_is_cached(row->level);
        is_in_memory_side_cache |=
            !bws_level_is_cached(row->level) &&
            bws_fits_memory_side_cache(row->working_set_bytes,
                                       term->device->memory_side_cache_bytes);
        may_be_cached |= row->level == BWS_LEVEL_UNKNOWN && term->device->kind == BWS_KIND_NUMA &&
                         row->working_set_bytes < MAYBE_CACHED_BYTES;
    }
    if (is_cached)
        REMARK(t, "a working set fits wholly or partly in cache, so its figure is not memory's");
    if (is_in_memory_side_cache)
        REMARK(t, "a working set fits in a memory-side cache, so its figure is that cache's");
    if (may_be_cached && bws_rule_is_about_memory(t->rule))
        REMARK(
            t,
            "a working set is under 1 GiB, and the survey does not say whether it fits in cache");
}

/* A contract makes no allowance for these, but the fault may not be the vendor's. */
static void remark_on_handicaps(bws_trial *t)
{
    size_t busy = 0, short_of_cores = 0;
    double *usual_loads = bws_usual_loads(t->survey, NULL);
    BWS_EACH (term, t->terms) {
        const bws_device *device = term->device;
        busy += bws_is_busy(term->row, device, usual_loads);
        short_of_cores += bws_device_kinds[device->kind].has_cores && device->cores_owned >= 0 &&
                          device->cores_owned < device->cores_total;
    }
    free(usual_loads);
    if (busy)
        REMARK(t, "other work ran beside %zu of its measurements", busy);
    if (short_of_cores)
        REMARK(t, "the job did not have every core of %zu of its devices", short_of_cores);
}

static void remark_on_hosts(bws_trial *t)
{
    size_t missing = 0;
    BWS_EACH (host, t->survey->hosts)
        missing +=
            host->status == BWS_HOST_MISSING && bws_trial_covers_host(t, host->name, host->run);
    if (missing && t->rule->per == BWS_PER_CLUSTER)
        REMARK(t, "%zu of its hosts did not answer", missing);
}

static void remark_on_peak(bws_trial *t)
{
    double least = NAN, most = NAN;
    BWS_EACH (figure, t->result->figures) {
        least = fmin(least, figure->peak_bytes_per_s);
        most = fmax(most, figure->peak_bytes_per_s);
    }
    bool is_network = bws_rule_is_about_network(t->rule);
    bws_phrase to = bws_rate_text(most, is_network);
    if (strcmp(bws_rate_text(least, is_network).text, to.text) != 0)
        REMARK(t, "the peak is taken as %s to %s", bws_bare_rate_text(least, is_network).text,
               to.text);
    else if (!isnan(least))
        REMARK(t, "the peak is taken as %s", to.text);
}

/* A slip of the shift key would make the limit eight times too low. */
static void remark_on_bits(bws_trial *t, const bws_limit *limit)
{
    if (limit->is_in_bits && !bws_rule_is_about_network(t->rule))
        REMARK(t, "its limit is in bits, and comes to %s GB/s", bws_gbps_text(limit->value).text);
}

static void remark_on_reserved_memory(bws_trial *t)
{
    double limit = t->rule->at_least.value;
    BWS_EACH (figure, t->result->figures)
        if (figure->value < limit && figure->value > (1 - MAYBE_RESERVED) * limit) {
            REMARK(t, "a size leaves out what the firmware and the kernel or driver keep, so it is "
                      "a little below what is installed");
            return;
        }
}

void bws_add_remarks(bws_trial *t)
{
    remark_on_gaps(t);
    remark_on_bits(t, &t->rule->at_least);
    remark_on_bits(t, &t->rule->at_most);
    if (bws_rule_has_limit(t->rule, BWS_OF_PEAK))
        remark_on_peak(t);
    if (t->rule->statistic != BWS_STATISTIC_COUNT) {
        remark_on_caches(t);
        remark_on_handicaps(t);
    }
    if (t->rule->statistic == BWS_STATISTIC_MEMORY)
        remark_on_reserved_memory(t);
    if (t->unsupported_gpus)
        REMARK(t, "it leaves out %zu AMD or Intel GPU%s, which cannot be measured",
               t->unsupported_gpus, bws_plural(t->unsupported_gpus));
    if (t->spans_waves)
        REMARK(t, "its devices ran in several waves, which are not summed; the highest counts");
    if (t->excluded_devices)
        REMARK(t, "the run's options left out %zu of its devices", t->excluded_devices);
    remark_on_hosts(t);
}
