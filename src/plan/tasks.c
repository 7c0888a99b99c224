/* Turns each probe into a task for each device: its working set, or why it cannot run there. */
#include <math.h>
#include <string.h>

#include "plan/gpu_rules.h"
#include "plan/steps.h"
#include "util/units.h"

#define SMALLEST_DEFAULT_CHASE ((int64_t)(256 * BWS_MIB))
#define SMALLEST_DEFAULT_BUFFER ((int64_t)BWS_MIB)
/* What a worker needs besides its buffers: stacks, page tables and padding. */
#define WORKER_BYTES (32 * (int64_t)BWS_MIB)
#define THREAD_BYTES (512 * (int64_t)BWS_KIB)

typedef struct {
    bws_plan *plan;
    const bws_topology *topology;
    bws_planned_device *device;
    const bws_probe *probe;
    bool has_guests; /* half of each device's memory is kept for other devices' buffers */
} sizing;

#define SKIP(task, ...) BWS_FORMAT((task)->skip_reason, __VA_ARGS__)

static const bws_planned_device *find_peer(const bws_plan *plan, const bws_access *access)
{
    char name[24];
    BWS_FORMAT(name, "%s%u", access->memory == BWS_AT_GPU ? "gpu" : "numa", access->memory_index);
    BWS_EACH (device, plan->devices)
        if (strcmp(device->name, name) == 0)
            return device;
    return NULL;
}

static bool is_remote(const bws_access *access)
{
    return access->memory == BWS_AT_NUMA || access->memory == BWS_AT_GPU;
}

static const char *why_not_on_cpu(const bws_planned_device *device, const bws_access *access)
{
    if (access->sync || access->has_l2_window || access->memory == BWS_AT_HOST ||
        access->memory == BWS_AT_GPU)
        return "only a GPU has this access";
    if (access->load_share > 0 && device->cpus.count < 2)
        return "+loaded needs a thread for the chase and one for the load, and the device has one";
    return access->threads > device->cpus.count
               ? "the device has fewer threads than +threads asks for"
               : NULL;
}

static bool is_only_gpu(const bws_plan *plan, const bws_planned_device *device)
{
    BWS_EACH_PLANNED (other, plan)
        if (other->gpu && other != device)
            return false;
    return true;
}

static const char *why_not_on_gpu(const bws_planned_device *device, const bws_access *access,
                                  const bws_planned_device *peer)
{
    if (access->threads)
        return "+threads is for CPUs";
    if (access->load_share > 0)
        return "+loaded is for CPUs";
    if (access->loop == BWS_LOOP_PLAIN)
        return "+plain is a CPU's loop; a GPU runs the access without it";
    if (access->memory == BWS_AT_GPU && peer && (peer->status != BWS_DEVICE_OK || peer == device))
        return peer == device ? "it is the device itself" : "the peer GPU is not in the survey";
    if (access->memory == BWS_AT_GPU && peer && !bws_cpu_set_has(&peer->gpu->seen_by, device->rank))
        return "its rank cannot see the peer GPU";
    return NULL;
}

static const char *why_not(const sizing *s, const bws_access *access,
                           const bws_planned_device *peer)
{
    const char *reason = s->device->gpu ? why_not_on_gpu(s->device, access, peer)
                                        : why_not_on_cpu(s->device, access);
    if (!reason && is_remote(access) && !peer)
        return "the host has no such device for +memory";
    if (!reason && peer && !peer->gpu && !peer->domain->allowed)
        return "the job's cpuset does not allow that memory";
    return reason;
}

static void tighten(bws_memory_limit *room, int64_t limit_bytes, int64_t sharers,
                    int64_t overhead_bytes, const char *name)
{
    if (limit_bytes < 0)
        return;
    int64_t bytes = BWS_MAX(0, limit_bytes / sharers / 50 * 49 - overhead_bytes);
    if (bytes < room->bytes)
        *room = (bws_memory_limit){bytes, name};
}

/* A worker keeps its own buffers, at their largest, while others use its memory. */
static int64_t kept_bytes(const bws_planned_device *device)
{
    int64_t largest = 0;
    BWS_EACH (task, device->tasks)
        if (!*task->skip_reason && !is_remote(&task->access))
            largest = BWS_MAX(largest, task->working_set_bytes);
    return largest;
}

/* A ring gets what the other probes leave, so that it never makes them smaller. */
static int64_t memory_left(const sizing *s, const bws_planned_device *home, int64_t available_bytes)
{
    if (s->probe->series != BWS_RING || s->has_guests || available_bytes < 0)
        return available_bytes;
    return BWS_MAX(0, available_bytes - kept_bytes(home));
}

/* The most that the task's buffers may take, and what sets that. */
static bws_memory_limit room_for(const sizing *s, const bws_access *access,
                                 const bws_planned_device *peer)
{
    const bws_planned_device *home = peer ? peer : s->device;
    bws_memory_limit room = {INT64_MAX, ""};
    if (home->gpu && access->memory != BWS_AT_HOST) {
        tighten(&room, memory_left(s, home, home->gpu->available_bytes), 1 + s->has_guests, 0,
                "the GPU's free memory");
        return room;
    }
    int64_t in_wave = 0, on_domain = 0,
            overhead = WORKER_BYTES + THREAD_BYTES * (int64_t)s->device->cpus.count;
    BWS_EACH_PLANNED (other, s->plan) {
        in_wave += other->wave == s->device->wave;
        on_domain += other->wave == s->device->wave && other->domain == home->domain;
    }
    if (home->domain)
        tighten(&room, memory_left(s, home, home->domain->available_bytes),
                BWS_MAX(on_domain, 1) + s->has_guests, overhead,
                "the NUMA domain's available memory");
    tighten(&room, s->topology->host_limit.bytes, BWS_MAX(in_wave, 1), overhead,
            s->topology->host_limit.name);
    tighten(&room, s->topology->process_limit.bytes, 1, overhead, s->topology->process_limit.name);
    return room;
}

/* One thread reaches only some of the caches, and takes long to lay out and check a chase. */
static int64_t default_for_lone_chase(const sizing *s)
{
    int64_t cache_bytes = bws_caches_reached(s->plan, s->topology, s->device, 1).total_bytes;
    return cache_bytes > 0 ? BWS_MAX(SMALLEST_DEFAULT_CHASE, BWS_CACHE_FREE_FACTOR * cache_bytes)
                           : (int64_t)bws_access_kind_default_working_set(
                                 BWS_READ, (uint64_t)s->device->cache_total_bytes);
}

static int64_t default_that_fits(const sizing *s, const bws_task *task, bws_memory_limit room)
{
    int64_t buffers = bws_access_kind_buffers(task->access.kind);
    int64_t whole = (int64_t)bws_access_kind_default_working_set(
        task->access.kind, (uint64_t)s->device->cache_total_bytes);
    if (task->access.load_share > 0)
        whole += default_for_lone_chase(s);
    else if (task->access.pattern == BWS_PATTERN_CHASE && task->threads == 1)
        whole = default_for_lone_chase(s);
    int64_t bytes = whole;
    while (bytes > room.bytes && bytes / buffers > SMALLEST_DEFAULT_BUFFER)
        bytes /= 2;
    char warning[200];
    if (bytes < whole && bytes <= room.bytes)
        bws_plan_warn(
            s->plan,
            BWS_FORMAT(warning,
                       "default working sets were made smaller to fit %s; the level column "
                       "tells whether they are still memory",
                       room.name));
    return bytes;
}

/* -1 where the class means nothing on this device. */
static int64_t working_set(const sizing *s, const bws_task *task, const bws_cache_reach *caches,
                           bws_memory_limit room)
{
    int64_t memory =
        s->device->gpu ? s->device->gpu->memory_bytes : s->device->domain->memory_bytes;
    switch (task->size.kind) {
    case BWS_SIZE_DEFAULT:
        return default_that_fits(s, task, room);
    case BWS_SIZE_BYTES:
        return (int64_t)task->size.bytes;
    case BWS_SIZE_SHARE:
        return memory < 0 ? -1
                          : (int64_t)(ceil(task->size.share * (double)memory / BWS_GIB) * BWS_GIB);
    default:
        return bws_size_inside(caches, (int)(task->size.kind - BWS_SIZE_L1));
    }
}

static void warn_of_memory_side_cache(const sizing *s, const bws_task *task)
{
    int64_t cache_bytes = s->device->gpu ? -1 : s->device->domain->memory_side_cache_bytes;
    char warning[256];
    if (!*task->skip_reason && task->level == BWS_LEVEL_MEMORY &&
        bws_fits_memory_side_cache(task->working_set_bytes, cache_bytes))
        bws_plan_warn(
            s->plan,
            BWS_FORMAT(warning,
                       "a working set fits in the memory-side cache of %s, so its figure is that "
                       "cache's. To reach the memory behind it, give a larger --size",
                       bws_bytes_text(cache_bytes).text));
}

/* The chase gets what an idle one has, so that they compare, but at most half. */
static void split_for_load(const sizing *s, bws_task *task, const bws_cache_reach *caches)
{
    bws_cache_reach own = bws_caches_reached(s->plan, s->topology, s->device, 1);
    task->chase_bytes = BWS_MIN(task->working_set_bytes / 2, default_for_lone_chase(s));
    bws_level of_load = bws_level_of(caches, task->working_set_bytes - task->chase_bytes);
    task->level = bws_level_of(&own, task->chase_bytes) == of_load ? of_load : BWS_LEVEL_MIXED;
}

static void size_task(const sizing *s, bws_task *task, const bws_planned_device *peer)
{
    const bws_access *access = &task->access;
    bws_cache_reach caches = bws_caches_reached(s->plan, s->topology, s->device,
                                                task->threads > 0 ? (size_t)task->threads : 1);
    task->l3_caches = caches.l3_caches;
    task->cache_bytes = caches.total_bytes;
    bws_memory_limit room = room_for(s, access, peer);
    int64_t bytes = task->working_set_bytes = working_set(s, task, &caches, room);
    int64_t unit = BWS_MAX(task->line_bytes, (int64_t)access->stride_bytes);
    int64_t least = unit * bws_access_kind_buffers(access->kind) * BWS_MAX(task->threads, 1);

    if (bytes < 0) {
        SKIP(task, "the size of its %s is unknown",
             task->size.kind == BWS_SIZE_SHARE ? "memory" : bws_size_class_name(&task->size).text);
        return;
    }
    /* A strided pass leaves most lines alone, and those that it touches may well fit in cache. */
    task->level = bws_level_of(&caches, bytes);
    if (task->level == BWS_LEVEL_MEMORY &&
        bws_level_of(&caches, bytes / unit * task->line_bytes) < BWS_LEVEL_MEMORY)
        task->level = BWS_LEVEL_MIXED;
    if (access->load_share > 0) {
        split_for_load(s, task, &caches);
        least *= 2;
    }
    if (access->has_l2_window && task->level == BWS_LEVEL_MEMORY)
        task->level = BWS_LEVEL_MIXED;
    if (s->device->gpu && access->memory != BWS_AT_LOCAL &&
        (task->level >= BWS_LEVEL_MEMORY || bws_is_gpu_transfer(access)))
        task->level = BWS_LEVEL_LINK;
    task->bad_size = bytes > room.bytes || bytes < least;
    if (bytes > room.bytes)
        SKIP(task, "a working set of %s is past %s, which leaves %s for it",
             bws_bytes_text(bytes).text, room.name, bws_bytes_text(room.bytes).text);
    else if (bytes < least)
        SKIP(task, "a working set of %s is too small: its buffers and threads need %s",
             bws_bytes_text(bytes).text, bws_bytes_text(least).text);
    else if (s->device->gpu && bws_gpu_refusal(access))
        SKIP(task, "%s", bws_gpu_refusal(access));
}

/* Two size classes can come to the same working set, which the file holds once. */
static bool repeats(const bws_planned_device *device, const bws_task *task)
{
    char label[BWS_ACCESS_LABEL_SIZE], other[BWS_ACCESS_LABEL_SIZE];
    bws_access_label(&task->access, label);
    BWS_EACH (known, device->tasks)
        if (known->working_set_bytes == task->working_set_bytes &&
            !strcmp(bws_access_label(&known->access, other), label))
            return true;
    return false;
}

static void add_task(const sizing *s, bws_access access, bws_slot slot)
{
    const bws_probe *probe = s->probe;
    bws_task task = {.slot = slot,
                     .access = access,
                     .size = probe->size,
                     .working_set_bytes = -1,
                     .threads = -1,
                     .line_bytes = s->device->gpu ? BWS_MIN_LINE_BYTES : s->topology->line_bytes,
                     .min_samples = probe->min_samples,
                     .duration_ns = probe->duration_ns,
                     .may_end_early = probe->may_end_early};
    if (!s->device->gpu)
        task.threads = access.threads ? (int32_t)access.threads
                       : access.pattern == BWS_PATTERN_CHASE && access.load_share == 0
                           ? 1
                           : (int32_t)s->device->cpus.count;
    const bws_planned_device *peer = is_remote(&access) ? find_peer(s->plan, &access) : NULL;
    const char *reason = why_not(s, &access, peer);
    /* An only GPU is alone in the plain probe too. */
    if (!probe->chosen_by_user && (reason || (access.alone && is_only_gpu(s->plan, s->device))))
        return;
    if (reason && probe->size.kind == BWS_SIZE_BYTES)
        task.working_set_bytes = (int64_t)probe->size.bytes;
    if (reason)
        SKIP(&task, "%s", reason);
    else
        size_task(s, &task, peer);
    if (probe->is_extra && (*task.skip_reason || bws_level_is_cached(task.level)))
        return; /* it has no room, or would not load the link */
    warn_of_memory_side_cache(s, &task);
    if (peer && peer->gpu)
        BWS_FORMAT(task.peer_uuid, "%s", peer->gpu->uuid);
    bool worth_recording =
        reason || probe->size_chosen_by_user || probe->size.kind == BWS_SIZE_DEFAULT;
    if ((!*task.skip_reason || worth_recording) && !repeats(s->device, &task))
        BWS_PUSH(s->device->tasks, task);
}

/* Remote accesses take turns, one pair of devices at a time, since pairs share links. With +alone
 * the GPUs take turns on their host links. */
static int turn_of(const sizing *s, const bws_access *access)
{
    return is_remote(access) || access->alone
               ? (int)((size_t)(s->device - s->plan->devices.at) << 16 | access->memory_index)
               : 0;
}

static void add_series(const sizing *s, size_t probe_index)
{
    bws_access access = s->probe->access;
    int wave = s->device->wave;
    if (s->probe->series == BWS_ONCE)
        add_task(s, access, bws_slot_of(wave, probe_index, turn_of(s, &access)));
    if (s->probe->series == BWS_EACH_THREAD_COUNT)
        for (access.threads = 1; access.threads < s->device->cpus.count; access.threads *= 2)
            add_task(s, access, bws_slot_of(wave, probe_index, (int)access.threads));
    if (s->probe->series != BWS_EACH_PEER && s->probe->series != BWS_RING)
        return;
    const bws_planned_device *next = bws_next_in_ring(s->plan, s->topology, s->device);
    BWS_EACH_PLANNED (peer, s->plan)
        if (s->probe->series == BWS_RING ? peer == next
                                         : peer != s->device && peer->kind == s->device->kind) {
            access.memory = peer->gpu ? BWS_AT_GPU : BWS_AT_NUMA;
            access.memory_index =
                (uint32_t)(peer->gpu ? peer->gpu->number : peer->domain->os_index);
            add_task(s, access, bws_slot_of(wave, probe_index, turn_of(s, &access)));
        }
}

static int compare_tasks(const void *a, const void *b)
{
    return BWS_COMPARE(((const bws_task *)a)->slot, ((const bws_task *)b)->slot);
}

static void add_probes(sizing s, const bws_probes *probes, bool rings)
{
    BWS_EACH_PLANNED (device, s.plan)
        for (size_t i = 0; i < probes->count; i++) {
            s.device = device;
            s.probe = &probes->at[i];
            if ((s.probe->series == BWS_RING) == rings &&
                (!s.probe->only || s.probe->only == device->kind))
                add_series(&s, i);
        }
}

void bws_add_tasks(bws_plan *plan, const bws_topology *topology, const bws_request *request)
{
    bool has_guests = false;
    BWS_EACH (probe, request->probes)
        has_guests |= plan->devices.count > 1 &&
                      (probe->series == BWS_EACH_PEER || is_remote(&probe->access));
    sizing s = {.plan = plan, .topology = topology, .has_guests = has_guests};
    add_probes(s, &request->probes, false);
    add_probes(s, &request->probes, true);
    BWS_EACH_PLANNED (device, plan)
        bws_sort(device->tasks.at, device->tasks.count, sizeof(bws_task), compare_tasks);
}
