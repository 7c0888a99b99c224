#include "plan/soak.h"

#include "plan/steps.h"

#define MIN_INTERVAL_NS (500 * BWS_MILLISECOND)
#define MAX_INTERVALS 120
#define MIN_INTERVALS 48
#define HOST_INTERVALS 240000 /* what a job's hosts share, between those two limits */
/* A device is held to its own start, so even a day's soak begins with short intervals. */
#define SHORT_INTERVALS 8
#define SHORT_INTERVAL_NS (3 * BWS_SECOND)
/* A larger step in power can trip a breaker, so the starts are spread at this many a second. */
#define HOSTS_AT_ONCE 16
#define MIN_RAMP_NS (10 * BWS_SECOND)
#define MAX_RAMP_NS (120 * BWS_SECOND)

/* Sizes of different kinds cannot be compared before there is a device. */
static int rank_of(const bws_size_class *size)
{
    return size->kind == BWS_SIZE_SHARE     ? 3
           : size->kind == BWS_SIZE_DEFAULT ? 2
                                            : size->kind == BWS_SIZE_BYTES;
}

static bool is_larger(const bws_size_class *x, const bws_size_class *y)
{
    return rank_of(x) != rank_of(y) ? rank_of(x) > rank_of(y)
                                    : x->share > y->share || x->bytes > y->bytes;
}

int bws_request_add_soak(bws_request *request, int64_t soak_ns, int64_t ramp_ns, bws_error *err)
{
    if (soak_ns < BWS_MIN_SOAK_NS)
        return bws_fail(err, "a soak takes 1s or more");
    if (request->probes.count == BWS_MAX_PROBES)
        return bws_fail(err, "with the soak there are more than %d probes", BWS_MAX_PROBES);
    bws_probe soak = {.access = {.kind = BWS_COPY, .soak = true},
                      .size = {.kind = BWS_SIZE_L1},
                      .min_samples = 1};
    BWS_EACH (probe, request->probes)
        if (probe->size_chosen_by_user && !probe->is_extra && is_larger(&probe->size, &soak.size))
            soak.size = probe->size;
    soak.size_chosen_by_user = rank_of(&soak.size) > 0;
    if (!soak.size_chosen_by_user)
        soak.size = (bws_size_class){.kind = BWS_SIZE_DEFAULT};
    soak.size.in_sweep = false;
    BWS_PUSH(request->probes, soak);
    request->soak_ns = soak_ns;
    request->ramp_ns = ramp_ns;
    return 0;
}

static const bws_task *planned_task(const bws_planned_device *device, const bws_request *request)
{
    return bws_plan_task(device,
                         bws_slot_of(BWS_MAX(device->wave, 0), request->probes.count - 1, 0));
}

/* A GPU's host thread sleeps nearly all the time, so it may share a core. */
static const bws_planned_device *
holder_of_cores(const bws_plan *plan, const bws_planned_device *device, const bws_request *request)
{
    BWS_EACH_PLANNED (other, plan) {
        const bws_task *task = planned_task(other, request);
        if (!device->gpu && !other->gpu && other->wave < device->wave && task &&
            !*task->skip_reason && bws_cpu_set_overlaps(&other->cpu_set, &device->cpu_set))
            return other;
    }
    return NULL;
}

bool bws_soak_task(const bws_plan *plan, const bws_planned_device *device,
                   const bws_request *request, int hosts, bws_task *task)
{
    const bws_task *planned = request->soak_ns ? planned_task(device, request) : NULL;
    if (!planned)
        return false;
    *task = *planned;
    task->duration_ns = request->soak_ns;
    task->min_samples = bws_soak_intervals(request->soak_ns, hosts);
    const bws_planned_device *holder = holder_of_cores(plan, device, request);
    if (holder)
        BWS_FORMAT(task->skip_reason, "its cores load %s in the soak", holder->name);
    return true;
}

int64_t bws_soak_ramp_ns(const bws_request *request, int hosts)
{
    if (!request->chooses_ramp || hosts <= HOSTS_AT_ONCE)
        return request->ramp_ns;
    int64_t ramp_ns =
        BWS_MAX(MIN_RAMP_NS, BWS_MIN(MAX_RAMP_NS, hosts * BWS_SECOND / HOSTS_AT_ONCE));
    /* All hosts are still loaded together for half of the soak. */
    return BWS_MIN(ramp_ns, request->soak_ns / 2);
}

int32_t bws_soak_intervals(int64_t soak_ns, int hosts)
{
    int32_t most = BWS_MAX(MIN_INTERVALS, BWS_MIN(MAX_INTERVALS, HOST_INTERVALS / hosts));
    return (int32_t)BWS_MAX(1, BWS_MIN(most, soak_ns / MIN_INTERVAL_NS));
}

int64_t bws_soak_interval_ns(int32_t index, int32_t intervals, int64_t left_ns)
{
    int doublings = BWS_MIN(BWS_MAX(index + 1 - SHORT_INTERVALS, 0), 30);
    int64_t even_ns = left_ns / BWS_MAX(intervals - index, 1);
    return index + 1 < intervals ? BWS_MIN(even_ns, SHORT_INTERVAL_NS << doublings) : left_ns;
}
