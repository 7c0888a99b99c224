/* What to tell a user whose launch left part of the host out of reach. */
#include <string.h>

#include "build_config.h"
#include "model/query.h"
#include "plan/steps.h"
#include "topology/gpus.h"

void bws_plan_warn(bws_plan *plan, const char *text)
{
    BWS_EACH (known, plan->warnings)
        if (strcmp(*known, text) == 0)
            return;
    bws_strings_add(&plan->warnings, text);
}

static bool has_small_share(const bws_plan *plan)
{
    BWS_EACH (device, plan->devices)
        if (device->kind == BWS_KIND_NUMA && device->status != BWS_DEVICE_EXCLUDED &&
            bws_is_too_few_cores(device->cores_owned, device->cores_total))
            return true;
    return false;
}

/* The counts alone do not tell: where nothing confines the step, it can use all of the job's CPUs.
 */
static bool is_held_to_narrow_step(const bws_topology *topology)
{
    const bws_allocation *cpus = &topology->allocated_cpus;
    return cpus->step && cpus->step < cpus->job && bws_cpu_set_count(&topology->owned) < cpus->job;
}

static void advise_on_cpus(bws_plan *plan, const bws_topology *topology)
{
    char text[512];
    if (is_held_to_narrow_step(topology))
        bws_plan_warn(plan,
                      BWS_FORMAT(text,
                                 "this step has only %d of the job's %d CPUs on the host. srun "
                                 "does that with --exact, --cpus-per-task, or --exclusive and "
                                 "a task count. For whole hosts, use:\n"
                                 "  " BWS_SRUN_LINE "\n"
                                 "or, inside an allocation:\n"
                                 "  srun --mpi=" BWS_SRUN_MPI " --whole bwsurvey run",
                                 topology->allocated_cpus.step, topology->allocated_cpus.job));
    else if (has_small_share(plan))
        bws_plan_warn(plan, "the job owns under half of a NUMA domain's cores, too few to reveal a "
                            "lost memory channel. For whole hosts, use:\n"
                            "  " BWS_SRUN_LINE);
}

static void advise_on_gpus(bws_plan *plan, const bws_topology *topology)
{
    bool any_denied = false;
    BWS_EACH (device, plan->devices)
        any_denied |= device->gpu && device->status == BWS_DEVICE_SKIPPED && device->gpu->is_denied;
    char text[512];
    if (any_denied && topology->allocated_cpus.job)
        bws_plan_warn(plan,
                      BWS_FORMAT(text,
                                 "the host has GPUs that this step may not open. Slurm gives a "
                                 "step only the GPUs that were asked for, even with "
                                 "--exclusive. To survey them, use:\n"
                                 "  " BWS_SRUN_WHOLE_HOSTS " --gres=gpu:%d bwsurvey run",
                                 bws_gpus_count_cards(&topology->gpus, true)));
}

void bws_advise_on_launch(bws_plan *plan, const bws_topology *topology, const bws_request *request)
{
    if (!request->has_cpus && bws_request_wants(request, BWS_KIND_NUMA, NULL))
        advise_on_cpus(plan, topology);
    advise_on_gpus(plan, topology);
}
