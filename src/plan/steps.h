/* The steps of bws_plan_create, in order, and what they share. */
#ifndef BWS_PLAN_STEPS_H
#define BWS_PLAN_STEPS_H

#include "plan/devices.h"

/* Lists the devices, and gives each its CPUs and its wave. */
void bws_place_devices(bws_plan *plan, const bws_topology *topology, const bws_request *request,
                       const bws_cpu_set *owned);
void bws_advise_on_launch(bws_plan *plan, const bws_topology *topology, const bws_request *request);
void bws_assign_ranks(bws_plan *plan, int ranks);
void bws_size_caches(bws_plan *plan, const bws_topology *topology);
void bws_add_tasks(bws_plan *plan, const bws_topology *topology, const bws_request *request);

#define BWS_CACHE_FREE_FACTOR 4 /* STREAM's rule: so many times the caches is memory */

typedef struct {
    int64_t holds_bytes[BWS_CACHE_LEVELS]; /* the working set that fills each level, or -1 */
    int64_t last_level_bytes;              /* the sum of the last-level caches reached, or 0 */
    int64_t total_bytes;                   /* the same with the L2 caches below them */
    int l3_caches;                         /* how many it reaches */
} bws_cache_reach;

/* For the device's first `threads` threads, while the rest of its wave runs as many. */
bws_cache_reach bws_caches_reached(const bws_plan *plan, const bws_topology *topology,
                                   const bws_planned_device *device, size_t threads);

bws_level bws_level_of(const bws_cache_reach *caches, int64_t working_set_bytes);

/* A working set that lives in that level, counted from 0; -1 where there is no such level. */
int64_t bws_size_inside(const bws_cache_reach *caches, int level);

/* In the ring of sockets or of GPUs. NULL where the device is in no ring, or alone in it. */
const bws_planned_device *bws_next_in_ring(const bws_plan *plan, const bws_topology *topology,
                                           const bws_planned_device *device);

/* Says a thing once, however many devices it holds for. */
void bws_plan_warn(bws_plan *plan, const char *text);

#define BWS_EACH_PLANNED(device, plan)                                                             \
    BWS_EACH (device, (plan)->devices)                                                             \
        if ((device)->status == BWS_DEVICE_OK)

#endif
