/* How a working set relates to a device's caches. */
#include <string.h>

#include "plan/gpu_rules.h"
#include "plan/steps.h"

static bws_cpu_set first_cpus(const bws_planned_device *device, size_t threads)
{
    bws_cpu_set cpus = {{0}};
    for (size_t i = 0; i < threads && i < device->cpus.count; i++)
        bws_cpu_set_add(&cpus, device->cpus.at[i]);
    return cpus;
}

/* Threads get equal slices, so the thread with the smallest share of a cache decides. */
static int64_t level_holds(const bws_topology *topology, const bws_cpu_set *own,
                           const bws_cpu_set *running, int level)
{
    int *sharers = bws_alloc(BWS_MAX_CPUS, sizeof *sharers);
    BWS_EACH (cpu, topology->cpus)
        if (cpu->cache[level] >= 0 && bws_cpu_set_has(running, cpu->os_index))
            sharers[cpu->cache[level] % BWS_MAX_CPUS]++;
    int64_t threads = bws_cpu_set_count(own), smallest = INT64_MAX;
    BWS_EACH (cpu, topology->cpus) {
        if (!bws_cpu_set_has(own, cpu->os_index))
            continue;
        int64_t holds = cpu->cache[level] < 0
                            ? -1
                            : threads * cpu->cache_bytes[level] /
                                  BWS_MAX(1, sharers[cpu->cache[level] % BWS_MAX_CPUS]);
        smallest = BWS_MIN(smallest, holds);
    }
    free(sharers);
    return smallest == INT64_MAX ? -1 : smallest;
}

/* L2 counts beside L3, since most servers' L3 holds only what has left the L2. */
static bws_cache_reach sum_caches(const bws_topology *topology, const bws_cpu_set *own)
{
    bws_cpu_set counted[BWS_CACHE_LEVELS] = {{{0}}};
    bws_cache_reach sums = {0};
    BWS_EACH (cpu, topology->cpus) {
        if (!bws_cpu_set_has(own, cpu->os_index))
            continue;
        int last = BWS_CACHE_LEVELS - 1;
        while (last && cpu->cache[last] < 0)
            last--;
        for (int level = BWS_MIN(last, 1); level <= last; level++) {
            if (cpu->cache[level] < 0 || bws_cpu_set_has(&counted[level], cpu->cache[level]))
                continue;
            bws_cpu_set_add(&counted[level], cpu->cache[level]);
            sums.total_bytes += cpu->cache_bytes[level];
            sums.last_level_bytes += level == last ? cpu->cache_bytes[level] : 0;
        }
    }
    sums.l3_caches = bws_cpu_set_count(&counted[BWS_CACHE_LEVELS - 1]);
    return sums;
}

bws_cache_reach bws_caches_reached(const bws_plan *plan, const bws_topology *topology,
                                   const bws_planned_device *device, size_t threads)
{
    if (device->gpu) {
        int64_t known = BWS_MAX(device->gpu->l2_bytes, 0);
        return (bws_cache_reach){{-1, bws_gpu_l2_holds(device->gpu->l2_bytes), -1}, known, known};
    }
    bws_cpu_set own = first_cpus(device, threads), running = {{0}};
    BWS_EACH_PLANNED (other, plan)
        if (!other->gpu && other->wave == device->wave) {
            bws_cpu_set theirs = first_cpus(other, threads);
            bws_cpu_set_unite(&running, &theirs);
        }
    bws_cache_reach caches = sum_caches(topology, &own);
    for (int level = 0; level < BWS_CACHE_LEVELS; level++)
        caches.holds_bytes[level] = level_holds(topology, &own, &running, level);
    /* An L3 that is not several times the L2 is a victim cache, and adds to it. */
    if (caches.holds_bytes[2] > 0 && caches.holds_bytes[2] < 3 * caches.holds_bytes[1])
        caches.holds_bytes[2] += caches.holds_bytes[1];
    return caches;
}

void bws_size_caches(bws_plan *plan, const bws_topology *topology)
{
    BWS_EACH_PLANNED (device, plan) {
        bws_cache_reach caches = bws_caches_reached(plan, topology, device, SIZE_MAX);
        memcpy(device->cache_bytes, caches.holds_bytes, sizeof device->cache_bytes);
        device->last_level_bytes = caches.last_level_bytes;
        device->cache_total_bytes = caches.total_bytes;
    }
}

bws_level bws_level_of(const bws_cache_reach *caches, int64_t working_set_bytes)
{
    for (int level = 0; level < BWS_CACHE_LEVELS; level++)
        if (working_set_bytes <= caches->holds_bytes[level])
            return BWS_LEVEL_L1 + level;
    if (!caches->total_bytes)
        return BWS_LEVEL_UNKNOWN;
    return working_set_bytes / BWS_CACHE_FREE_FACTOR >= caches->total_bytes ? BWS_LEVEL_MEMORY
                                                                            : BWS_LEVEL_MIXED;
}

int64_t bws_size_inside(const bws_cache_reach *caches, int level)
{
    int64_t holds = caches->holds_bytes[level],
            below = level ? BWS_MAX(caches->holds_bytes[level - 1], 0) : 0;
    if (holds <= below)
        return -1;
    /* Half leaves room for other data; but it must also be well clear of the level below. */
    int64_t bytes = BWS_MAX(holds / 2, BWS_MIN(2 * below, (below + holds) / 2));
    return bytes - bytes % 1024;
}
