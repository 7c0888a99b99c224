#include "topology/ownership.h"

#include <sched.h>
#include <string.h>

#include "core/files.h"
#include "core/hostlist.h"

bws_cpu_set bws_own_affinity(void)
{
    bws_cpu_set set = {{0}};
    sched_getaffinity(0, sizeof set, (cpu_set_t *)&set);
    return set;
}

/* `counts` is like "72(x2),36". */
static int count_at(const char *counts, size_t node)
{
    for (char *end; *counts; counts = end + strspn(end, "),")) {
        long cpus = strtol(counts, &end, 10);
        if (end == counts || cpus < 0 || cpus > BWS_MAX_CPUS)
            break;
        size_t repeats = bws_starts_with(end, "(x") ? strtoul(end + 2, &end, 10) : 1;
        if (node < repeats)
            return (int)cpus;
        node -= repeats;
    }
    return 0;
}

int bws_allocated_cpus(void)
{
    if (!getenv("SLURM_JOB_ID") || strstr(bws_read_setting("/proc/self/cpuset").text, "/job_"))
        return 0;
    /* The job's count before the step's: under mpirun, the step is only mpirun's own daemon. */
    const char *list = getenv("SLURM_JOB_NODELIST"), *name = getenv("SLURMD_NODENAME");
    const char *job = getenv("SLURM_JOB_CPUS_PER_NODE"), *step = getenv("SLURM_CPUS_ON_NODE");
    bws_strings nodes = {0};
    int cpus = 0;
    if (list && name && job && bws_hostlist_expand(list, &nodes, NULL) == 0)
        for (size_t i = 0; i < nodes.count; i++)
            if (strcmp(nodes.at[i], name) == 0)
                cpus = count_at(job, i);
    bws_strings_free(&nodes);
    return cpus || !step ? cpus : count_at(step, 0);
}

void bws_topology_own(bws_topology *topology, const bws_job_share *share)
{
    topology->owned = topology->allowed;
    bool part_of_host =
        share->allocated_cpus && share->allocated_cpus < bws_cpu_set_count(&topology->allowed);
    if (!share->launched || part_of_host)
        bws_cpu_set_intersect(&topology->owned, &share->affinity);
    if (!share->launched || !part_of_host)
        return;
    /* Unbound ranks show how many CPUs are the job's, but not which: take the first. */
    int left = share->allocated_cpus;
    BWS_EACH (cpu, topology->cpus)
        if (bws_cpu_set_has(&topology->owned, cpu->os_index) && left-- <= 0)
            bws_cpu_set_remove(&topology->owned, cpu->os_index);
}
