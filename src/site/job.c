#include "site/job.h"

#include <string.h>
#include <sys/resource.h>

#include "site/environment.h"
#include "util/cpu_set.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/units.h"

const char *bws_job_id(void)
{
    return bws_variable("FLUX_JOB_ID")    ? bws_variable("FLUX_JOB_ID")
           : bws_variable("SLURM_JOB_ID") ? bws_variable("SLURM_JOB_ID")
                                          : bws_variable("PBS_JOBID");
}

/* PBS lists a host once for each rank, often with its domain, which bws_host_name leaves out. */
static void read_node_file(const char *path, bws_strings *hosts)
{
    bws_buffer text = {0};
    bws_strings lines = {0};
    if (bws_read_file(path, 256 * BWS_MIB, &text, NULL) == 0)
        bws_split(text.at, '\n', &lines);
    BWS_EACH (line, lines) {
        (*line)[strcspn(*line, ". \t")] = '\0';
        if (**line)
            bws_strings_add(hosts, *line);
    }
    bws_strings_free(&lines);
    free(text.at);
}

int bws_allocated_hosts(bws_strings *hosts, bws_error *err)
{
    const char *list = bws_variable("SLURM_JOB_NODELIST"), *file = bws_variable("PBS_NODEFILE");
    if (bws_variable("FLUX_TASK_RANK")) /* those two are then of the job around Flux */
        return 0;
    if (list)
        return bws_hostlist_expand(list, hosts, err) ? bws_fail_in(err, "SLURM_JOB_NODELIST") : 0;
    if (file)
        read_node_file(file, hosts);
    return 0;
}

const char *bws_batch_host(const bws_strings *allocated_hosts)
{
    const char *name = bws_variable("SLURMD_NODENAME");
    return name || !allocated_hosts->count ? name : allocated_hosts->at[0];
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

static int job_cpus(void)
{
    const char *list = bws_variable("SLURM_JOB_NODELIST"), *name = bws_variable("SLURMD_NODENAME");
    const char *counts = bws_variable("SLURM_JOB_CPUS_PER_NODE");
    bws_strings nodes = {0};
    int cpus = 0;
    if (list && name && counts && bws_hostlist_expand(list, &nodes, NULL) == 0)
        for (size_t i = 0; i < nodes.count; i++)
            if (strcmp(nodes.at[i], name) == 0)
                cpus = count_at(counts, i);
    bws_strings_free(&nodes);
    return cpus;
}

/* The cgroup's name says nothing: under cgroup v2 a job has one even without ConstrainCores. */
bool bws_has_own_cpuset(const char *root)
{
    static const char *const mounts[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/cpuset"};
    bws_phrase cgroup = bws_read_setting("%s/proc/self/cpuset", root);
    for (char *slash; (slash = strrchr(cgroup.text, '/')) && slash[1]; *slash = '\0')
        for (size_t i = 0; i < BWS_COUNT(mounts); i++)
            if (*bws_read_setting("%s%s%s/cpuset.cpus", root, mounts[i], cgroup.text).text)
                return true;
    return false;
}

bws_allocation bws_allocated_cpus(void)
{
    if (!bws_variable("SLURM_JOB_ID"))
        return (bws_allocation){0};
    const char *step_count = bws_variable("SLURM_CPUS_ON_NODE");
    int job = job_cpus(), step = step_count ? count_at(step_count, 0) : 0;
    return (bws_allocation){job ? job : step, step, bws_has_own_cpuset("")};
}

int64_t bws_allocated_memory_bytes(void)
{
    int64_t mib = bws_variable_count("SLURM_MEM_PER_NODE", 0);
    if (!mib)
        mib = (int64_t)bws_variable_count("SLURM_MEM_PER_CPU", 0) *
              bws_variable_count("SLURM_CPUS_ON_NODE", 0);
    if (mib)
        return mib < INT32_MAX ? mib * (int64_t)BWS_MIB : -1;
    /* An srun that makes its own allocation sets neither, but Slurm gives each step this limit. */
    struct rlimit resident;
    return bws_variable("SLURM_JOB_ID") && getrlimit(RLIMIT_RSS, &resident) == 0 &&
                   resident.rlim_cur < INT64_MAX
               ? (int64_t)resident.rlim_cur
               : -1;
}

/* The address runs from the top switch down to the node, as in "core.leaf3.cn12". Its pattern names
 * each part, and a block is no switch. Another launcher may have copied the address from its own
 * node, so it must end in this one, whose name may have dots. */
bws_phrase bws_switch_path(void)
{
    const char *address = bws_variable("SLURM_TOPOLOGY_ADDR"),
               *pattern = bws_variable("SLURM_TOPOLOGY_ADDR_PATTERN"),
               *node = bws_variable("SLURMD_NODENAME");
    bws_phrase path = {""};
    if (!address || !node || strlen(address) <= strlen(node) ||
        (pattern && !bws_starts_with(pattern, "switch.")))
        return path;
    const char *dot = address + strlen(address) - strlen(node) - 1;
    if (*dot == '.' && strcmp(dot + 1, node) == 0)
        BWS_FORMAT(path.text, "%.*s", (int)(dot - address), address);
    return path;
}

const char *bws_job_partition(void)
{
    return bws_variable("SLURM_JOB_PARTITION");
}
