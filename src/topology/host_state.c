#include "topology/host_state.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "topology/health.h"
#include "util/files.h"
#include "util/sysfs.h"
#include "util/units.h"

static void tighten(bws_memory_limit *limit, int64_t bytes, const char *name)
{
    bytes = BWS_MAX(bytes, 0);
    if (limit->bytes < 0 || bytes < limit->bytes)
        *limit = (bws_memory_limit){bytes, name};
}

static int64_t or_zero(int64_t count)
{
    return BWS_MAX(count, 0);
}

typedef struct {
    const char *mount, *limit, *usage, *active_cache, *inactive_cache;
} cgroup_files;

/* A limit on any ancestor binds too. Page cache counts as free, since it gives way. */
static void read_cgroup_limit(const char *root, const cgroup_files *files, const char *cgroup,
                              bws_memory_limit *limit)
{
    char folder[PATH_MAX];
    size_t top = strlen(BWS_FORMAT(folder, "%s%s", root, files->mount));
    BWS_FORMAT(folder, "%s%s%s/", root, files->mount, cgroup);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        int64_t most = bws_read_field("", "%s/%s", folder, files->limit);
        if (most < 0 || most > INT64_MAX / 2)
            continue;
        int64_t used = or_zero(bws_read_field("", "%s/%s", folder, files->usage)) -
                       or_zero(bws_read_field(files->active_cache, "%s/memory.stat", folder)) -
                       or_zero(bws_read_field(files->inactive_cache, "%s/memory.stat", folder));
        tighten(limit, most - or_zero(used),
                "the cgroup's memory limit (in Slurm, set by --mem, up to the node's RealMemory)");
    }
}

static void read_cgroup_limits(const char *root, bws_memory_limit *limit)
{
    static const cgroup_files v1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                    "memory.usage_in_bytes", "\ntotal_active_file ",
                                    "\ntotal_inactive_file "};
    static const cgroup_files v2[] = {
        {"/sys/fs/cgroup", "memory.max", "memory.current", "\nactive_file ", "\ninactive_file "},
        {"/sys/fs/cgroup", "memory.high", "memory.current", "\nactive_file ", "\ninactive_file "}};
    char path[PATH_MAX];
    bws_buffer contents = {0};
    bws_read_file(BWS_FORMAT(path, "%s/proc/self/cgroup", root), BWS_MIB, &contents, NULL);
    for (char *rest = contents.at, *line; (line = strsep(&rest, "\n"));) {
        const char *memory = strstr(line, ":memory:");
        if (memory)
            read_cgroup_limit(root, &v1, memory + strlen(":memory:"), limit);
        for (size_t i = 0; bws_starts_with(line, "0::") && i < BWS_COUNT(v2); i++)
            read_cgroup_limit(root, &v2[i], line + strlen("0::"), limit);
    }
    free(contents.at);
}

static void read_process_limit(const char *root, int resource, const char *used_key,
                               const char *name, bws_memory_limit *limit)
{
    struct rlimit most;
    if (getrlimit(resource, &most) == 0 && most.rlim_cur < INT64_MAX)
        tighten(limit,
                (int64_t)most.rlim_cur -
                    1024 * or_zero(bws_read_field(used_key, "%s/proc/self/status", root)),
                name);
}

static void read_domain_memory(const char *root, bws_domain *domain)
{
    static const char *const keys[] = {"MemFree:", "Active(file):", "Inactive(file):"};
    int64_t kib = 0;
    for (size_t i = 0; i < BWS_COUNT(keys); i++) {
        int64_t part = bws_read_field(keys[i], "%s/sys/devices/system/node/node%d/meminfo", root,
                                      domain->os_index);
        if (part < 0)
            return;
        kib += part;
        if (i == 0)
            domain->free_bytes = kib * 1024;
    }
    domain->available_bytes = kib * 1024;
}

/* A line for each zone, "Node 0, zone Normal 5 3 ...", counts free blocks of 1, 2, 4... pages. */
static void read_fragmentation(const char *root, bws_domain *domain)
{
    char path[PATH_MAX], heading[32];
    bws_buffer zones = {0};
    bws_read_file(BWS_FORMAT(path, "%s/proc/buddyinfo", root), BWS_MIB, &zones, NULL);
    BWS_FORMAT(heading, "Node %d, zone ", domain->os_index);
    double huge_bytes = (double)bws_huge_page_bytes(root), small = 0, all = 0;
    for (char *rest = zones.at, *line; (line = strsep(&rest, "\n"));) {
        if (!bws_starts_with(line, heading))
            continue;
        char *at = line + strlen(heading), *end;
        at += strspn(at, " ");
        at += strcspn(at, " ");
        for (int order = 0;; order++, at = end) {
            double block_bytes = ldexp((double)sysconf(_SC_PAGESIZE), order),
                   bytes = block_bytes * (double)or_zero(strtoll(at, &end, 10));
            if (end == at)
                break;
            all += bytes;
            small += block_bytes < huge_bytes ? bytes : 0;
        }
    }
    domain->fragmented_share = all > 0 ? small / all : NAN;
    free(zones.at);
}

static void read_settings(const char *root, bws_topology *topology)
{
    int cpu = bws_cpu_set_next(&topology->allowed, -1);
    topology->max_clock_mhz = bws_read_clock_mhz(root, cpu, "scaling_max_freq");
    BWS_FORMAT(topology->os_kernel, "%s",
               bws_read_setting("%s/proc/sys/kernel/osrelease", root).text);
    BWS_FORMAT(topology->chassis_serial, "%s",
               bws_read_setting("%s/sys/class/dmi/id/chassis_serial", root).text);
    BWS_FORMAT(topology->bios_version, "%s",
               bws_read_setting("%s/sys/class/dmi/id/bios_version", root).text);
    BWS_FORMAT(
        topology->governor, "%s",
        bws_read_setting("%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", root, cpu)
            .text);
    BWS_FORMAT(
        topology->microcode, "%s",
        bws_read_setting("%s/sys/devices/system/cpu/cpu%d/microcode/version", root, cpu).text);
    bws_phrase modes = bws_read_setting("%s/sys/kernel/mm/transparent_hugepage/enabled", root);
    const char *chosen = strchr(modes.text, '[');
    if (chosen)
        BWS_FORMAT(topology->huge_pages, "%.*s", (int)strcspn(chosen + 1, "]"), chosen + 1);
}

/* An x86 CPU has a flag for it. On others, only the firmware's name for the machine can tell. */
static int8_t read_virtual_machine(const char *root)
{
    char path[PATH_MAX], *line = NULL;
    size_t room = 0;
    int8_t is_virtual = -1;
    FILE *cpus = fopen(BWS_FORMAT(path, "%s/proc/cpuinfo", root), "re");
    while (cpus && is_virtual < 0 && getline(&line, &room, cpus) > 1)
        if (bws_starts_with(line, "flags"))
            is_virtual = (int8_t)(strstr(line, " hypervisor") != NULL);
    free(line);
    if (cpus)
        fclose(cpus);
    bws_phrase vendor = bws_read_setting("%s/sys/class/dmi/id/sys_vendor", root),
               product = bws_read_setting("%s/sys/class/dmi/id/product_name", root);
    if (is_virtual >= 0 || !*product.text)
        return is_virtual;
    return (int8_t)(strstr(product.text, "Virtual") || strstr(product.text, "KVM") ||
                    !strcmp(product.text, "Google Compute Engine") ||
                    !strcmp(product.text, "OpenStack Nova") || !strcmp(vendor.text, "QEMU") ||
                    (!strcmp(vendor.text, "Amazon EC2") && !strstr(product.text, "metal")));
}

void bws_read_host_state(const char *root, bws_topology *topology)
{
    BWS_EACH (domain, topology->domains) {
        read_domain_memory(root, domain);
        read_fragmentation(root, domain);
    }
    int64_t available_kib = bws_read_field("MemAvailable:", "%s/proc/meminfo", root);
    if (available_kib >= 0)
        tighten(&topology->host_limit, available_kib * 1024, "the host's available memory");
    read_cgroup_limits(root, &topology->host_limit);
    /* Without cgroups, Slurm may still poll a job's memory and kill it. */
    int64_t job_bytes = bws_allocated_memory_bytes();
    if (job_bytes >= 0)
        tighten(&topology->host_limit, job_bytes,
                "the Slurm job's memory (set by --mem, up to the node's RealMemory)");
    read_process_limit(root, RLIMIT_AS, "VmSize:", "the address space limit (ulimit -v)",
                       &topology->process_limit);
    read_process_limit(root, RLIMIT_DATA, "VmData:", "the data limit (ulimit -d)",
                       &topology->process_limit);
    read_settings(root, topology);
    topology->virtual_machine = read_virtual_machine(root);
    topology->rdma_ports = bws_visit_ports(&(bws_health_query){root}, NULL);
    bws_read_peaks(root, topology);
}
