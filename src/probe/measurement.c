#include "probe/measurement.h"

#include <math.h>

#include "model/columns.h"
#include "probe/data.h"
#include "probe/sampler.h"
#include "util/stats.h"

static void summarise(bws_measurement *row, const bws_sample *samples, uint32_t count)
{
    double *rates = bws_sorted_rates(samples, count);
    row->bandwidth_bytes_per_s = bws_sorted_median(rates, count);
    row->worst_bytes_per_s = rates[0];
    row->best_bytes_per_s = rates[count - 1];
    row->samples = (int32_t)count;
    row->stored_samples = count;
    free(rates);
}

static void take_metrics(bws_measurement *to, const bws_metrics *from)
{
    to->bytes = from->bytes;
    to->access_count = from->access_count;
    to->cache_misses = from->cache_misses;
    to->peak_memory_bytes = from->peak_memory_bytes;
    to->duration_ns = from->duration_ns;
    to->cache_hit_rate = from->cache_hit_rate;
    to->latency_ns = from->latency_ns;
    to->peak_bytes_per_s = from->peak_bytes_per_s;
    to->fragmentation_events = from->fragmentation_events;
    to->alignment_bytes = from->alignment_bytes;
    to->coalesced = from->coalesced;
    to->source = (int8_t)from->source;
    to->destination = (int8_t)from->destination;
}

bws_measurement bws_measurement_of(const bws_topology *topology, const bws_planned_device *device,
                                   const bws_task *task, const bws_outcome *outcome,
                                   const bws_sample *samples, bws_measurement_text *text)
{
    bws_measurement row = bws_blank_measurement();
    text->size_class = bws_size_class_name(&task->size);
    row.device = device->name;
    row.access = bws_access_label(&task->access, text->access);
    row.size_class = text->size_class.text;
    row.model = device->gpu ? device->gpu->model : topology->cpu_model;
    row.working_set_bytes = task->working_set_bytes;
    row.level = task->level;
    row.threads = bws_threads_used(task, outcome);
    row.wave = device->wave;
    row.run = 1;
    row.status = outcome->status;
    row.reason = outcome->reason;
    if (outcome->status == BWS_FAILED || outcome->status == BWS_TIMEOUT)
        row.blameless = (int8_t)outcome->is_blameless;
    row.kernel_id = outcome->kernel_id;
    row.evidence = outcome->evidence;
    row.l2 = outcome->l2;
    if (outcome->status != BWS_OK)
        return row;

    summarise(&row, samples, outcome->sample_count);
    row.start_skew_ns = outcome->start_skew_ns;
    take_metrics(&row, &outcome->metrics);
    row.pattern = (int8_t)task->access.pattern;
    /* With +loaded, the bandwidth is the load's, and the latency came with the metrics. */
    if (task->access.pattern == BWS_PATTERN_CHASE && task->access.load_share == 0)
        row.latency_ns =
            1e9 * BWS_WORD_BYTES * BWS_MAX(task->threads, 1) / row.bandwidth_bytes_per_s;
    /* The peak is that of the device's own memory, so it says nothing of a cache or a link. */
    if (task->level == BWS_LEVEL_MEMORY && task->access.memory == BWS_AT_LOCAL) {
        row.peak_bytes_per_s = device->peak_bytes_per_s;
        double efficiency = row.bandwidth_bytes_per_s / device->peak_bytes_per_s;
        row.efficiency = efficiency <= 1 ? efficiency : NAN;
    }
    return row;
}
