#include "cluster/launcher.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cluster/link.h"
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

bws_launcher bws_detect_launcher(void)
{
    /* mpirun first: inside a Slurm job, Slurm's variables describe mpirun's own daemons. */
    if (variable("OMPI_COMM_WORLD_SIZE"))
        return (bws_launcher){true, true, number("OMPI_COMM_WORLD_RANK", 0),
                              number("OMPI_COMM_WORLD_SIZE", 1)};
    /* A batch script and salloc's shell have no step, or one with a number beyond INT_MAX. */
    bool in_step = number("SLURM_STEP_ID", -1) >= 0;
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
