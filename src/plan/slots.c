#include "plan/slots.h"

#include <string.h>

#include "plan/steps.h"

/* In bytes a nanosecond, which is GB/s. */
#define USUAL_RATE 20.0
#define SLOWEST_RATE 0.25
#define UNTIMED_PASSES 4 /* filling, warming up, waiting for the host, validating */

void bws_slots_add(bws_slots *slots, const bws_slot_summary *summary)
{
    size_t low = 0;
    for (size_t high = slots->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (slots->at[middle].slot < summary->slot)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == slots->count || slots->at[low].slot != summary->slot) {
        BWS_PUSH(*slots, *summary);
        memmove(&slots->at[low + 1], &slots->at[low], (slots->count - 1 - low) * sizeof *summary);
        slots->at[low] = *summary;
        return;
    }
    bws_slot_summary *known = &slots->at[low];
    known->runnable |= summary->runnable;
    known->usual_ns = BWS_MAX(known->usual_ns, summary->usual_ns);
    known->longest_ns = BWS_MAX(known->longest_ns, summary->longest_ns);
    if (*summary->reason && (!*known->reason || summary->bad_size > known->bad_size))
        BWS_FORMAT(known->reason, "%s", summary->reason);
    known->bad_size |= summary->bad_size;
}

static int64_t estimate_ns(const bws_task *task, double rate)
{
    double pass_ns = (double)task->working_set_bytes / rate;
    double sampling_ns = BWS_MAX((double)task->duration_ns, task->min_samples * pass_ns);
    return (int64_t)BWS_MIN((double)bws_tuning_ns(task) + sampling_ns + UNTIMED_PASSES * pass_ns,
                            1e14);
}

void bws_slots_add_plan(bws_slots *slots, const bws_plan *plan)
{
    BWS_EACH_PLANNED (device, plan)
        BWS_EACH (task, device->tasks) {
            bws_slot_summary summary = {
                .slot = task->slot, .runnable = !*task->skip_reason, .bad_size = task->bad_size};
            char label[BWS_ACCESS_LABEL_SIZE];
            if (summary.runnable) {
                summary.usual_ns = estimate_ns(task, USUAL_RATE);
                summary.longest_ns = estimate_ns(task, SLOWEST_RATE);
            } else {
                BWS_FORMAT(summary.reason, "%s on %s: %s", bws_access_label(&task->access, label),
                           device->name, task->skip_reason);
            }
            bws_slots_add(slots, &summary);
        }
}

int bws_slots_check_sizes(const bws_slots *slots, bws_error *err)
{
    bool runs_somewhere[BWS_MAX_PROBES] = {false};
    BWS_EACH (summary, *slots)
        runs_somewhere[bws_slot_probe(summary->slot) % BWS_MAX_PROBES] |= summary->runnable;
    BWS_EACH (summary, *slots)
        if (summary->bad_size && !runs_somewhere[bws_slot_probe(summary->slot) % BWS_MAX_PROBES])
            return bws_fail(err, "%s", summary->reason);
    return 0;
}
