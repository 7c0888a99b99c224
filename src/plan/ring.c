/* The ring of a host's sockets, and that of its GPUs. A ring crosses a link of every member, in as
 * many turns as it has members. */
#include "plan/steps.h"

/* -1 where the domain has no cores, or has them in several packages. */
static int package_of(const bws_topology *topology, const bws_domain *domain)
{
    int package = -1;
    BWS_EACH (cpu, topology->cpus) {
        if (!bws_cpu_set_has(&domain->local_cpus, cpu->os_index))
            continue;
        if (package >= 0 && cpu->package != package)
            return -1;
        package = cpu->package;
    }
    return package;
}

/* A socket's first domain stands for it. A MIG slice can reach no peer. */
static bool is_member(const bws_plan *plan, const bws_topology *topology,
                      const bws_planned_device *device)
{
    if (device->gpu)
        return device->gpu->mig_instance < 0;
    int package = package_of(topology, device->domain);
    BWS_EACH_PLANNED (other, plan)
        if (other < device && !other->gpu && package_of(topology, other->domain) == package)
            return false;
    return package >= 0;
}

const bws_planned_device *bws_next_in_ring(const bws_plan *plan, const bws_topology *topology,
                                           const bws_planned_device *device)
{
    if (!is_member(plan, topology, device))
        return NULL;
    size_t own = (size_t)(device - plan->devices.at);
    for (size_t step = 1; step < plan->devices.count; step++) {
        const bws_planned_device *next = &plan->devices.at[(own + step) % plan->devices.count];
        if (next->status == BWS_DEVICE_OK && next->kind == device->kind &&
            is_member(plan, topology, next))
            return next;
    }
    return NULL;
}
