/* Why a figure cannot be judged. */
#include <string.h>

#include "build_config.h"
#include "judge/explain/tests.h"

const char *bws_owns_too_few_cores(bws_subject *at)
{
    if (bws_is_partly_owned(at->device))
        BWS_EACH (figure, at->host->figures)
            if (figure->device == at->device)
                return bws_because(
                    at,
                    "the survey had %d of its %d cores, which cannot load the memory; "
                    "for whole hosts, use: " BWS_SRUN_LINE,
                    at->device->cores_owned, at->device->cores_total);
    return NULL;
}

const char *bws_was_busy(bws_subject *at)
{
    if (!at->busy)
        return NULL;
    bws_quote(at, at->busy);
    const bws_evidence *seen = &at->row->evidence;
    return seen->gpu_processes > 0
               ? bws_because(at, "busy with other work (other processes on the GPU: %d)",
                             seen->gpu_processes)
               : bws_because(at, "busy with other work, which took %.1f cores",
                             seen->other_load_cores);
}

/* Whether the link of the subject carries data to or from that device's memory. */
static bool reaches(const bws_subject *at, const bws_device *device)
{
    if (at->device && at->device->kind == BWS_KIND_NET)
        return device->kind == BWS_KIND_NUMA;
    if (!at->row)
        return false;
    const bws_access *access = bws_access_of(at->judgement->survey, at->row);
    if (access->memory != BWS_AT_NUMA && access->memory != BWS_AT_GPU)
        return access->memory == BWS_AT_HOST && device->kind == BWS_KIND_NUMA;
    bws_phrase far = bws_phrase_of("%s%u", access->memory == BWS_AT_GPU ? "gpu" : "numa",
                                   (unsigned)access->memory_index);
    return !strcmp(device->name, far.text);
}

/* A row records only the other work on its own device, but a link reaches another one's memory.
 * Where no hosts were idle, the pairs of the network still compare like with like. */
const char *bws_has_busy_far_end(bws_subject *at)
{
    bool needs_idle_peers = at->device && at->device->kind == BWS_KIND_NET;
    const bws_device *far = NULL;
    size_t probes = 0, busy = 0;
    BWS_EACH (figure, at->host->figures) {
        if (!figure->decides || !reaches(at, figure->device))
            continue;
        probes++;
        if (figure->is_busy && (!needs_idle_peers || figure->cohort->all.hosts >= BWS_MIN_COHORT)) {
            far = figure->device;
            busy++;
        }
    }
    return far && 2 * busy >= probes ? bws_because(at, "%s was busy with other work", far->name)
                                     : NULL;
}

const char *bws_has_small_cohort(bws_subject *at)
{
    const bws_cohort *cohort = at->observation->cohort;
    return BECAUSE_IF(at->with.against == BWS_AGAINST_COHORT && cohort->all.hosts < BWS_MIN_COHORT,
                      at, "its cohort has under three hosts, and %s",
                      !at->judgement->past
                          ? "there is no baseline"
                          : "the baseline has no like measurement (the same model, size, thread "
                            "count and version of the measuring code, taken with no other load)");
}

const char *bws_has_noisy_cohort(bws_subject *at)
{
    double spread = at->observation->cohort->all.hosts >= BWS_MIN_COHORT
                        ? at->observation->cohort->spread
                        : at->with.noise / at->judgement->sigmas;
    /* A wide tolerance or an older working set may also hide as much, with no noise at all. */
    bool is_noise = at->with.noise >= BWS_TOO_NOISY || (at->with.against == BWS_AGAINST_COHORT &&
                                                        at->with.noise > at->judgement->tolerance);
    if (!is_noise || !(at->observation->detectable_loss >= BWS_TOO_NOISY))
        return NULL;
    if (at->device->kind == BWS_KIND_NET && at->observation->allowance >= BWS_TOO_NOISY)
        return "the transfers between other hosts differ so much that a 25% loss would pass";
    return bws_because(at, "its cohort is so noisy (spread %.0f%%) that a 25%% loss would pass",
                       100 * spread);
}

const char *bws_is_in_slower_mode(bws_subject *at)
{
    if (!at->observation->is_in_slower_mode)
        return NULL;
    const bws_mode *faster = bws_faster_mode(at->observation);
    at->with.against = BWS_AGAINST_COHORT;
    at->with.expected = faster->median;
    return bws_because(
        at, "one of a slower group of %zu hosts, which may be an older purchase; the faster are %s",
        bws_mode_of(at->observation)->held_to->hosts, faster->host_list);
}

const char *bws_was_not_retested(bws_subject *at)
{
    if (at->host->row->status == BWS_HOST_STOPPED && at->observation->attempts < 2)
        return bws_because(at, "the survey was stopped before it could be retested");
    return BECAUSE_IF(at->observation->loss == BWS_DOUBTFUL_LOSS, at,
                      "it was not retested, and only half of its probes show a loss");
}
