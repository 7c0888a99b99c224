/* The soak's part of a request and a plan. It is the request's last probe, so it is sized like any
 * other; but its tasks of all waves run at once, after the retests. */
#ifndef BWS_PLAN_SOAK_H
#define BWS_PLAN_SOAK_H

#include "plan/plan.h"
#include "util/clock.h"

#define BWS_MIN_SOAK_NS BWS_SECOND

/* Call it once the probes are set. It takes the largest --size past the caches, or the default. */
int bws_request_add_soak(bws_request *request, int64_t soak_ns, int64_t ramp_ns, bws_error *err);

static inline bool bws_is_soak_slot(const bws_request *request, bws_slot slot)
{
    return request->soak_ns && bws_slot_probe(slot) == request->probes.count - 1;
}

/* The device's task in a job of so many hosts: `min_samples` intervals over `duration_ns`. It
 * is skipped where an earlier wave's device has its cores. Returns false where there is none. */
bool bws_soak_task(const bws_plan *plan, const bws_planned_device *device,
                   const bws_request *request, int hosts, bws_task *task);

/* The time over which so many hosts start their soaks, and end them. */
int64_t bws_soak_ramp_ns(const bws_request *request, int hosts);

/* Does not grow past a few minutes of soak, and falls with many hosts, to bound the root's memory.
 */
int32_t bws_soak_intervals(int64_t soak_ns, int hosts);

/* The length of interval `index` of `intervals`, when `left_ns` of the soak remain. */
int64_t bws_soak_interval_ns(int32_t index, int32_t intervals, int64_t left_ns);

#endif
