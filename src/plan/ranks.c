/* Which rank drives each device. */
#include "plan/steps.h"

static int ranks_able(const bws_planned_device *device, int ranks)
{
    int able = 0;
    for (int rank = 0; rank < ranks; rank++)
        able += !device->gpu || bws_cpu_set_has(&device->gpu->seen_by, rank);
    return able;
}

/* Devices that the fewest ranks can see choose first, and each takes the least loaded rank. */
void bws_assign_ranks(bws_plan *plan, int ranks)
{
    int *load = bws_alloc((size_t)ranks, sizeof *load);
    for (;;) {
        bws_planned_device *next = NULL;
        BWS_EACH_PLANNED (device, plan)
            if (device->rank < 0 && (!next || ranks_able(device, ranks) < ranks_able(next, ranks)))
                next = device;
        if (!next)
            break;
        for (int rank = 0; rank < ranks; rank++)
            if ((!next->gpu || bws_cpu_set_has(&next->gpu->seen_by, rank)) &&
                (next->rank < 0 || load[rank] < load[next->rank]))
                next->rank = rank;
        if (next->rank >= 0) {
            load[next->rank]++;
        } else {
            next->status = BWS_DEVICE_SKIPPED;
            BWS_FORMAT(next->reason, "no rank can see it");
        }
    }
    free(load);
}
