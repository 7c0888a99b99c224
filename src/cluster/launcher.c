#include "cluster/launcher.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cluster/link.h"
#include "core/hostlist.h"
#include "core/units.h"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int number(const char *name, int otherwise)
{
    const char *text = variable(name);
    uint64_t value;
    return text && !bws_parse_count(text, 0, INT_MAX, &value, NULL) ? (int)value : otherwise;
}

/* Hydra, the mpirun of MPICH and its kin, copies SLURMD_NODENAME from its own node to every rank,
 * which would make one host of them all. The variables of its proxy's step are each node's own. */
static void restore_node_name(bool in_step)
{
    const char *list = variable("SLURM_STEP_NODELIST");
    int index = number("SLURM_NODEID", -1);
    bws_strings nodes = {0};
    if (in_step && list && index >= 0 && !bws_hostlist_expand(list, &nodes, NULL) &&
        (size_t)index < nodes.count)
        setenv("SLURMD_NODENAME", nodes.at[index], 1);
    else if (number("MPI_LOCALNRANKS", 0) < number("PMI_SIZE", 0))
        unsetenv("SLURMD_NODENAME"); /* started on several hosts, by ssh */
    bws_strings_free(&nodes);
}

static bws_launcher detect_hydra(bool in_step)
{
    restore_node_name(in_step);
    /* With -pmi-port the rank has another name, and only this host's ranks are counted. */
    return (bws_launcher){true, bws_link_speaks_pmi(), number("PMI_RANK", number("PMI_ID", 0)),
                          number("PMI_SIZE", number("MPI_LOCALNRANKS", 1))};
}

bws_launcher bws_detect_launcher(void)
{
    /* mpirun first: inside a Slurm job, Slurm's variables describe mpirun's own daemons. */
    if (variable("OMPI_COMM_WORLD_SIZE"))
        return (bws_launcher){true, true, number("OMPI_COMM_WORLD_RANK", 0),
                              number("OMPI_COMM_WORLD_SIZE", 1)};
    /* A batch script and salloc's shell have no step, or one with a number beyond INT_MAX. */
    bool in_step = number("SLURM_STEP_ID", -1) >= 0;
    /* Before PMIx, whose variables are the proxy's where that is the site's default for srun. */
    if (variable("MPI_LOCALNRANKS") && (variable("PMI_RANK") || variable("PMI_ID")))
        return detect_hydra(in_step);
    bws_launcher launcher = {in_step, false, in_step ? number("SLURM_PROCID", 0) : 0,
                             in_step ? number("SLURM_STEP_NUM_TASKS", 1) : 1};
    if (variable("PMIX_RANK"))
        return (bws_launcher){true, true, number("PMIX_RANK", 0), launcher.tasks};
    if (variable("PMI_RANK"))
        return (bws_launcher){true, bws_link_speaks_pmi(), number("PMI_RANK", 0),
                              number("PMI_SIZE", launcher.tasks)};
    return launcher;
}

bws_phrase bws_host_name(void)
{
    bws_phrase name = {{0}};
    const char *given =
        variable("BWSURVEY_HOST") ? variable("BWSURVEY_HOST") : variable("SLURMD_NODENAME");
    if (given)
        BWS_FORMAT(name.text, "%s", given);
    else if (gethostname(name.text, sizeof name.text - 1) == 0)
        name.text[strcspn(name.text, ".")] = '\0';
    if (!*name.text)
        BWS_FORMAT(name.text, "localhost");
    return name;
}
