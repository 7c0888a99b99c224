#include "sim/host.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "site/launcher.h"
#include "topology/host_state.h"
#include "topology/ownership.h"
#include "util/files.h"
#include "util/sysfs.h"

static const char *path_for_host(const char *variable, char room[PATH_MAX])
{
    const char *path = getenv(variable), *mark = path ? strstr(path, "%h") : NULL;
    return mark ? bws_format(room, PATH_MAX, "%.*s%s%s", (int)(mark - path), path,
                             bws_host_name().text, mark + 2)
                : path;
}

bool sim_host_is_real(void)
{
    const char *topology = getenv("SIM_TOPOLOGY");
    return topology && !strcmp(topology, "real");
}

const char *sim_sysfs_root(void)
{
    static char room[PATH_MAX];
    return path_for_host("SIM_SYSFS", room);
}

void sim_add_port_errors(int64_t count)
{
    if (!sim_sysfs_root())
        abort();
    bws_strings files =
        bws_sysfs_list(sim_sysfs_root(), "sys/class/infiniband/*/ports/*/counters/symbol_error");
    BWS_EACH (file, files) {
        bws_phrase sum = bws_phrase_of("%" PRId64 "\n", bws_read_field("", "%s", *file) + count);
        if (bws_write_file(*file, sum.text, strlen(sum.text), true, NULL))
            abort();
    }
    bws_strings_free(&files);
}

bws_topology *sim_topology(bws_error *err)
{
    char room[PATH_MAX];
    const char *path = path_for_host("SIM_TOPOLOGY", room), *root = sim_sysfs_root();
    bws_topology *topology = sim_host_is_real()
                                 ? bws_topology_discover(err)
                                 : bws_topology_load_xml(path ? path : SIM_DEFAULT_HOST, err);
    /* The default host has no /sys, but it keeps to the memory limit of a Slurm job. */
    if (topology && (root || !path))
        bws_read_host_state(root ? root : "/dev/null", topology);
    return topology;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(bws_own_affinity) __real_bws_own_affinity, __wrap_bws_own_affinity;

/* The numbers of this machine's CPUs mean nothing on a simulated one. */
bws_cpu_set __wrap_bws_own_affinity(void)
{
    bws_cpu_set real = __real_bws_own_affinity(), simulated = {{0}};
    const char *list = getenv("SIM_AFFINITY");
    if (sim_host_is_real())
        return real;
    if (list && bws_cpu_set_parse(list, &simulated, NULL))
        abort();
    bool is_bound = bws_cpu_set_count(&real) == 1 && sysconf(_SC_NPROCESSORS_ONLN) > 1;
    for (int cpu = 0; !list && cpu < (is_bound ? 1 : BWS_MAX_CPUS); cpu++)
        bws_cpu_set_add(&simulated, cpu);
    return simulated;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
