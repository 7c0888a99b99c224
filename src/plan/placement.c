/* Which CPUs drive each device, and in which wave. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "plan/steps.h"
#include "topology/gpus.h"

typedef struct {
    bws_plan *plan;
    const bws_topology *topology;
    const bws_request *request;
    const bws_cpu_set *owned;
} placing;

static void leave_out(bws_planned_device *device, bws_device_status status, const char *reason)
{
    if (device->status != BWS_DEVICE_OK)
        return;
    device->status = status;
    BWS_FORMAT(device->reason, "%s", reason);
}

static bws_planned_device new_device(const placing *p, bws_device_kind kind, const char *name)
{
    bws_planned_device device = {.kind = kind,
                                 .rank = -1,
                                 .wave = -1,
                                 .cores_owned = -1,
                                 .cores_total = -1,
                                 .domains_per_package = -1,
                                 .cache_bytes = {-1, -1, -1}};
    BWS_FORMAT(device.name, "%s", name);
    if (!bws_request_wants(p->request, kind, name))
        leave_out(&device, BWS_DEVICE_EXCLUDED, "not in --devices");
    return device;
}

static uint64_t distance(const bws_topology *topology, const bws_domain *from, const bws_domain *to)
{
    if (from == to || !topology->distances)
        return from != to;
    return topology->distances[(size_t)(from - topology->domains.at) * topology->domains.count +
                               (size_t)(to - topology->domains.at)];
}

/* The first wave in which no planned device runs on these CPUs. */
static int first_free_wave(const bws_plan *plan, const bws_cpu_set *cpus)
{
    for (int wave = 0;; wave++) {
        bool taken = false;
        BWS_EACH_PLANNED (other, plan)
            taken |= other->wave == wave && bws_cpu_set_overlaps(&other->cpu_set, cpus);
        if (!taken)
            return wave;
    }
}

/* The closest domain in which the job has a core; of equally close ones, the soonest free. */
static const bws_domain *nearest_with_cores(const placing *p, const bws_domain *to)
{
    const bws_domain *best = NULL;
    BWS_EACH (from, p->topology->domains) {
        if (!bws_cpu_set_overlaps(&from->local_cpus, p->owned))
            continue;
        int order =
            best ? BWS_COMPARE(distance(p->topology, from, to), distance(p->topology, best, to))
                 : -1;
        if (order < 0 || (order == 0 && first_free_wave(p->plan, &from->local_cpus) <
                                            first_free_wave(p->plan, &best->local_cpus)))
            best = from;
    }
    return best;
}

/* For memory with no cores: the nearest domain's. Where that one is no nearer than any other and
 * is in use, a package that has no memory of its own is as good, and saves a wave. */
static bws_cpu_set drivers_of_coreless(const placing *p, const bws_domain *domain)
{
    const bws_domain *nearest = nearest_with_cores(p, domain);
    bws_cpu_set spare = *p->owned;
    bool equidistant = true;
    BWS_EACH (other, p->topology->domains) {
        bws_cpu_set_subtract(&spare, &other->local_cpus);
        if (nearest && other != domain)
            equidistant &=
                distance(p->topology, other, domain) == distance(p->topology, nearest, domain);
    }
    BWS_EACH_CPU (cpu, &spare) {
        bws_cpu_set one = {{0}};
        bws_cpu_set_add(&one, cpu);
        bws_cpu_set package = bws_topology_packages_of(p->topology, &one);
        bws_cpu_set_intersect(&package, &spare);
        if (!nearest || (equidistant && first_free_wave(p->plan, &package) <
                                            first_free_wave(p->plan, &nearest->local_cpus)))
            return package;
    }
    return nearest ? nearest->local_cpus : spare;
}

typedef struct {
    int os_index, sibling, place_in_cache;
} candidate;

static int compare_candidates(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    if (x->sibling != y->sibling)
        return BWS_COMPARE(x->sibling, y->sibling);
    return BWS_COMPARE(x->place_in_cache, y->place_in_cache);
}

/* One thread a core, dealt across the L3 caches so that fewer threads still use every chiplet's
 * path to memory. A core's further threads come after all the first ones. */
static void choose_threads(const placing *p, const bws_cpu_set *usable, bws_planned_device *device)
{
    BWS_LIST(candidate) candidates = {0};
    const bws_cpu *previous = NULL;
    candidate next = {0};
    BWS_EACH (cpu, p->topology->cpus) {
        if (!bws_cpu_set_has(usable, cpu->os_index))
            continue;
        next.sibling = previous && previous->core == cpu->core ? next.sibling + 1 : 0;
        next.place_in_cache = previous && previous->cache[2] == cpu->cache[2]
                                  ? next.place_in_cache + !next.sibling
                                  : 0;
        next.os_index = cpu->os_index;
        if (!next.sibling || p->request->smt)
            BWS_PUSH(candidates, next);
        previous = cpu;
    }
    bws_stable_sort(candidates.at, candidates.count, sizeof(candidate), compare_candidates);
    BWS_EACH (chosen, candidates)
        if (!p->request->max_threads || device->cpus.count < (size_t)p->request->max_threads) {
            BWS_PUSH(device->cpus, chosen->os_index);
            bws_cpu_set_add(&device->cpu_set, chosen->os_index);
        }
    free(candidates.at);
}

static int domains_per_package(const bws_topology *topology, const bws_domain *domain)
{
    bws_cpu_set package = bws_topology_packages_of(topology, &domain->local_cpus);
    int count = 0;
    BWS_EACH (other, topology->domains)
        count += !strcmp(other->memory_kind, domain->memory_kind) &&
                 bws_cpu_set_overlaps(&other->local_cpus, &package);
    return count ? count : -1;
}

static void place_domain(const placing *p, bws_planned_device *device)
{
    const bws_domain *domain = device->domain;
    bws_cpu_set local =
        bws_domain_has_cores(domain) ? domain->local_cpus : drivers_of_coreless(p, domain);
    bws_cpu_set usable = local;
    bws_cpu_set_intersect(&usable, p->owned);
    device->cores_total = bws_topology_cores(p->topology, &local);
    device->cores_owned = bws_topology_cores(p->topology, &usable);
    device->domains_per_package = domains_per_package(p->topology, domain);
    device->peak_bytes_per_s = bws_request_peak(p->request, p->topology->cpu_model);
    if (isnan(device->peak_bytes_per_s))
        device->peak_bytes_per_s = domain->peak_bytes_per_s;

    if (bws_is_gpu_memory(domain->memory_kind))
        leave_out(device, BWS_DEVICE_EXCLUDED,
                  "it is a GPU's memory, and is measured from that GPU");
    if (domain->memory_bytes < 0 && domain->available_bytes == 0)
        leave_out(device, BWS_DEVICE_EXCLUDED, "it has no memory");
    if (!domain->allowed)
        leave_out(device, BWS_DEVICE_SKIPPED, "the job's cpuset does not allow its memory");
    if (!device->cores_owned && p->request->has_cpus)
        leave_out(device, BWS_DEVICE_EXCLUDED, "none of its cores is in --cpus");
    if (!device->cores_owned)
        leave_out(device, BWS_DEVICE_SKIPPED, "the job owns none of its cores");
    if (device->status != BWS_DEVICE_OK)
        return;
    choose_threads(p, &usable, device);
    device->wave = first_free_wave(p->plan, &usable);
}

/* Domains with few cores go first, so that memory which spans several of them comes after all of
 * them and not between. Memory with no cores goes last, when it is known which cores are free. */
static void place_domains(const placing *p)
{
    BWS_EACH (domain, p->topology->domains) {
        bws_planned_device device =
            new_device(p, BWS_KIND_NUMA, bws_phrase_of("numa%d", domain->os_index).text);
        device.domain = domain;
        BWS_PUSH(p->plan->devices, device);
    }
    for (size_t left = p->plan->devices.count; left; left--) {
        bws_planned_device *next = NULL;
        int fewest = INT_MAX;
        BWS_EACH (device, p->plan->devices) {
            int cpus = bws_domain_has_cores(device->domain)
                           ? bws_cpu_set_count(&device->domain->local_cpus)
                           : BWS_MAX_CPUS + 1;
            if (device->cores_total < 0 && cpus < fewest) {
                next = device;
                fewest = cpus;
            }
        }
        if (next)
            place_domain(p, next);
    }
}

/* Each GPU's host thread gets a core of its own on the nearest domain, while there are any. */
static void place_gpu_thread(const placing *p, bws_planned_device *device)
{
    const bws_domain *home = device->domain ? nearest_with_cores(p, device->domain) : NULL;
    bws_cpu_set usable = *p->owned;
    if (home)
        bws_cpu_set_intersect(&usable, &home->local_cpus);
    bws_planned_device cores = {0};
    bws_request every_core = {0};
    choose_threads(&(placing){.topology = p->topology, .request = &every_core}, &usable, &cores);
    size_t neighbours = 0;
    BWS_EACH_PLANNED (other, p->plan)
        neighbours += other->gpu && bws_cpu_set_overlaps(&other->cpu_set, &usable);
    if (cores.cpus.count) {
        /* From the far end, since interrupts and daemons favour the first core. */
        BWS_PUSH(device->cpus, cores.cpus.at[cores.cpus.count - 1 - neighbours % cores.cpus.count]);
        bws_cpu_set_add(&device->cpu_set, device->cpus.at[0]);
    } else {
        leave_out(device, BWS_DEVICE_SKIPPED, "the job owns no core to drive it from");
    }
    free(cores.cpus.at);
}

/* All GPUs share one wave: the first in which no NUMA domain needs their cores. */
static void place_gpus(const placing *p)
{
    bws_cpu_set threads = {{0}};
    BWS_EACH (gpu, p->topology->gpus) {
        bws_planned_device device = new_device(p, BWS_KIND_GPU, bws_gpu_name(gpu).text);
        device.gpu = gpu;
        device.domain = bws_topology_domain(p->topology, gpu->numa_index);
        if (!device.domain && p->topology->domains.count == 1)
            device.domain = p->topology->domains.at;
        device.peak_bytes_per_s = gpu->peak_bytes_per_s;
        if (gpu->status != BWS_DEVICE_OK)
            leave_out(&device, gpu->status,
                      *gpu->reason ? gpu->reason : "it is not visible to the job");
        if (device.status == BWS_DEVICE_OK)
            place_gpu_thread(p, &device);
        bws_cpu_set_unite(&threads, &device.cpu_set);
        if (device.status == BWS_DEVICE_OK && device.domain) /* its host link loads that memory */
            bws_cpu_set_unite(&threads, &device.domain->local_cpus);
        BWS_PUSH(p->plan->devices, device);
    }
    int wave = first_free_wave(p->plan, &threads);
    BWS_EACH_PLANNED (device, p->plan)
        if (device->gpu)
            device->wave = wave;
}

void bws_place_devices(bws_plan *plan, const bws_topology *topology, const bws_request *request,
                       const bws_cpu_set *owned)
{
    placing p = {plan, topology, request, owned};
    place_domains(&p);
    place_gpus(&p);
    BWS_EACH_PLANNED (device, plan) {
        device->bystanders = bws_topology_packages_of(topology, &device->cpu_set);
        BWS_EACH_PLANNED (other, plan)
            if (other->wave == device->wave)
                bws_cpu_set_subtract(&device->bystanders, &other->cpu_set);
    }
}
