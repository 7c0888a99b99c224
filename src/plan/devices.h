/* A plan's devices and their tasks, as plain data. */
#ifndef BWS_PLAN_DEVICES_H
#define BWS_PLAN_DEVICES_H

#include "plan/request.h"
#include "topology/topology.h"
#include "util/clock.h"

#define BWS_MAX_RACE_NS (800 * BWS_MILLISECOND)

/* A wave, a probe of the request, and a turn within its series. Slots run in numerical order. */
typedef int64_t bws_slot;

static inline bws_slot bws_slot_of(int wave, size_t probe, int turn)
{
    return (int64_t)wave << 48 | (int64_t)probe << 32 | turn;
}

static inline int bws_slot_wave(bws_slot slot)
{
    return (int)(slot >> 48);
}

static inline size_t bws_slot_probe(bws_slot slot)
{
    return (size_t)(slot >> 32 & 0xffff);
}

/* One probe on one device. */
typedef struct {
    bws_slot slot;
    bws_access access;
    bws_size_class size;
    int64_t working_set_bytes;
    int64_t chase_bytes; /* with +loaded, the chase's part of the working set; else 0 */
    bws_level level;
    int32_t threads;     /* -1 on a GPU */
    int32_t line_bytes;  /* slices are whole numbers of these */
    int32_t l3_caches;   /* that its threads reach; 0 where unknown */
    int64_t cache_bytes; /* of those and their L2 caches; likewise */
    int32_t min_samples;
    int64_t duration_ns; /* of all its samples */
    bool may_end_early;  /* from half of that time on, once they agree */
    char peer_uuid[48];  /* of the GPU that +memory names */
    bool is_retest;
    bool bad_size;         /* the size is what stops it */
    char skip_reason[256]; /* "" where it can run */
} bws_task;

static inline int64_t bws_shortest_ns(const bws_task *task)
{
    return task->may_end_early ? task->duration_ns / 2 : task->duration_ns;
}

/* How long a task prepares before its samples: +tuned races, and a load that is held back finds its
 * full rate. 0 for any other. */
static inline int64_t bws_tuning_ns(const bws_task *task)
{
    if (task->access.load_share > 0 && task->access.load_share < 1)
        return task->duration_ns / 2;
    return task->access.loop == BWS_LOOP_TUNED ? BWS_MIN(2 * task->duration_ns, BWS_MAX_RACE_NS)
                                               : 0;
}

typedef struct {
    char name[24];
    bws_device_kind kind;
    bws_device_status status;
    char reason[200];
    const bws_domain *domain; /* its own, or a GPU's nearest; points into the topology */
    const bws_gpu *gpu;
    int rank, wave;     /* the rank is counted within the host */
    BWS_LIST(int) cpus; /* one a thread, in the order that +threads takes them */
    bws_cpu_set cpu_set;
    bws_cpu_set bystanders; /* its package's CPUs that run none of this wave's threads */
    int cores_owned, cores_total, domains_per_package;
    int64_t cache_bytes[BWS_CACHE_LEVELS]; /* the working set that fills each level, or -1 */
    int64_t last_level_bytes;              /* of all the last-level caches that it reaches */
    int64_t cache_total_bytes;             /* the same with the L2 caches below them */
    double peak_bytes_per_s;
    BWS_LIST(bws_task) tasks; /* by slot */
} bws_planned_device;

typedef struct {
    BWS_LIST(bws_planned_device) devices; /* every device; only those of status ok have tasks */
    bws_strings warnings;
} bws_plan;

#endif
