#include "judge/explain/causes.h"

#include <string.h>

#include "build_config.h"
#include "judge/explain/health.h"
#include "judge/explain/network.h"
#include "judge/observe/cores.h"
#include "judge/observe/soak.h"
#include "util/units.h"

/* What was lost or not measured. */

static const char *reason_of(const bws_subject *at)
{
    const char *reason = at->row      ? at->row->reason
                         : at->device ? at->device->reason
                                      : at->host->row->reason;
    return *reason ? reason : "no reason is recorded";
}

/* An imported reason may only repeat the state. */
static const char *state_and_reason(const bws_subject *at, const char *state)
{
    return strncasecmp(reason_of(at), state, strlen(state)) == 0
               ? bws_because(at, "%s", reason_of(at))
               : bws_because(at, "%s: %s", state, reason_of(at));
}

static const char *corrupt_data(bws_subject *at)
{
    return BECAUSE_IF(at->row->status == BWS_CORRUPT, at, "data read back wrong%s%s",
                      *at->row->reason ? ": " : "", at->row->reason);
}

static const char *silent_host(const bws_subject *at, bool is_absent)
{
    const bws_host *host = at->host->row;
    return BECAUSE_IF(host->status == BWS_HOST_MISSING && bws_is_absent(at->host) == is_absent, at,
                      "%s", *host->reason ? host->reason : "it did not answer");
}

static const char *absent(bws_subject *at)
{
    return silent_host(at, true);
}

static const char *no_answer(bws_subject *at)
{
    return silent_host(at, false);
}

typedef enum { NO_LOSS, HUNG, FAILED, BLAMELESS } loss;

static loss loss_of(const bws_subject *at)
{
    bool has_hung =
             at->row ? at->row->status == BWS_TIMEOUT : at->device->status == BWS_DEVICE_TIMEOUT,
         has_failed =
             at->row ? at->row->status == BWS_FAILED : at->device->status == BWS_DEVICE_FAILED;
    if (!has_hung && !has_failed)
        return NO_LOSS;
    return (at->row ? at->row->blameless : at->device->blameless) > 0 ? BLAMELESS
           : has_hung                                                 ? HUNG
                                                                      : FAILED;
}

static const char *hung(bws_subject *at)
{
    return loss_of(at) == HUNG ? state_and_reason(at, "hung") : NULL;
}

static const char *failed(bws_subject *at)
{
    return loss_of(at) == FAILED ? state_and_reason(at, "failed") : NULL;
}

static const char *survey_failed(bws_subject *at)
{
    return BECAUSE_IF(loss_of(at) == BLAMELESS, at,
                      "the survey failed, which says nothing against the host: %s", reason_of(at));
}

static const char *stopped(bws_subject *at)
{
    return BECAUSE_IF(at->host->row->status == BWS_HOST_STOPPED, at, "the survey was stopped: %s",
                      reason_of(at));
}

static const char *skipped(bws_subject *at)
{
    bool is_skipped =
        at->row ? bws_skip_of(at->judgement, at->host, at->device, at->row) == BWS_OWN_SKIP
                : at->device->status == BWS_DEVICE_SKIPPED;
    return is_skipped ? state_and_reason(at, "skipped") : NULL;
}

static const char *no_memory_probe(bws_subject *at)
{
    if (!at->device)
        return "none of its devices was measured";
    return BECAUSE_IF(
        at->host->row->status == BWS_HOST_OK && at->device->kind != BWS_KIND_NET, at,
        "no access without a modifier was run on its memory, at a size well past the caches");
}

/* Hardware that differs. */

static const char *mismatch(const bws_subject *at, bws_part part, bool by_rows)
{
    const bws_mismatch *found = &at->host->mismatches[part];
    return BECAUSE_IF(found->expected && found->by_rows == by_rows, at, "%s",
                      bws_mismatch_text(at->host, part).text);
}

static const char *less_memory(bws_subject *at)
{
    return mismatch(at, BWS_MEMORY, false);
}

static const char *fewer_cores(bws_subject *at)
{
    return mismatch(at, BWS_CORES, false);
}

static const char *numa_mode(bws_subject *at)
{
    return mismatch(at, BWS_NUMA_COUNT, false);
}

static const char *fewer_gpus(bws_subject *at)
{
    const char *why = mismatch(at, BWS_UNSUPPORTED_GPUS, false);
    return why ? why : mismatch(at, BWS_GPUS, false);
}

static const char *fewer_devices(bws_subject *at)
{
    const char *why = mismatch(at, BWS_GPUS, true);
    return why ? why : mismatch(at, BWS_NUMA_COUNT, true);
}

/* Why a figure cannot be judged. */

static const char *partly_owned(bws_subject *at)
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

static const char *busy(bws_subject *at)
{
    if (!at->busy)
        return NULL;
    at->figure = at->busy;
    at->row = at->busy->row;
    at->with = bws_compare(at->judgement, at->busy);
    const bws_evidence *seen = &at->row->evidence;
    return seen->gpu_processes > 0
               ? bws_because(at, "busy with other work (other processes on the GPU: %d)",
                             seen->gpu_processes)
               : bws_because(at, "busy with other work, which took %.1f cores",
                             seen->other_load_cores);
}

static const char *small_cohort(bws_subject *at)
{
    const bws_cohort *cohort = at->figure->cohort;
    return BECAUSE_IF(at->with.against == BWS_AGAINST_COHORT && cohort->all.hosts < BWS_MIN_COHORT,
                      at, "its cohort has under three hosts, and %s",
                      !at->judgement->past
                          ? "there is no baseline"
                          : "the baseline has no like measurement (the same model, size, thread "
                            "count and version of the measuring code, taken with no other load)");
}

static const char *noisy_cohort(bws_subject *at)
{
    double spread = at->figure->cohort->all.hosts >= BWS_MIN_COHORT
                        ? at->figure->cohort->spread
                        : at->with.noise / at->judgement->sigmas;
    /* A wide tolerance or an older working set may also hide as much, with no noise at all. */
    bool is_noise = at->with.noise >= BWS_TOO_NOISY || (at->with.against == BWS_AGAINST_COHORT &&
                                                        at->with.noise > at->judgement->tolerance);
    return BECAUSE_IF(is_noise && at->figure->detectable_loss >= BWS_TOO_NOISY, at,
                      "its cohort is so noisy (spread %.0f%%) that a 25%% loss would pass",
                      100 * spread);
}

static const char *slower_group(bws_subject *at)
{
    if (!at->figure->is_outrun)
        return NULL;
    const bws_group *faster = bws_faster_group(at->figure);
    at->with.against = BWS_AGAINST_COHORT;
    at->with.expected_bytes_per_s = faster->median_bytes_per_s;
    return bws_because(
        at, "one of a slower group of %zu hosts, which may be an older purchase; the faster are %s",
        bws_group_of(at->figure)->held_to->hosts, faster->host_list);
}

static const char *not_retested(bws_subject *at)
{
    if (at->host->row->status == BWS_HOST_STOPPED && at->figure->attempts < 2)
        return bws_because(at, "the survey was stopped before it could be retested");
    return BECAUSE_IF(at->figure->loss == BWS_DOUBTFUL_LOSS, at,
                      "it was not retested, and only half of its probes show a loss");
}

/* What differs between a slow device and a peer that is not slow. */

static const bws_evidence *peer_evidence(const bws_subject *at)
{
    return &at->with.peer->row->evidence;
}

/* Against the peer's where that is known, since a slot can be narrower than the card by design. */
static int expected_of(int own, int most, int peers)
{
    return own <= 0 ? own : peers > 0 ? peers : most;
}

static const char *downgraded_link(bws_subject *at)
{
    const bws_evidence *own = &at->row->evidence, *peer = peer_evidence(at);
    int lanes = expected_of(own->pcie_width, own->pcie_max_width, peer->pcie_width),
        generation =
            expected_of(own->pcie_generation, own->pcie_max_generation, peer->pcie_generation);
    bool is_on_nvlink = own->nvlinks_active > 0 &&
                        bws_access_of(at->judgement->survey, at->row)->memory == BWS_AT_GPU;
    if (!at->figure->is_link || is_on_nvlink)
        return NULL;
    if (own->pcie_width < lanes)
        return bws_because(at, "likely a downgraded PCIe link (x%d, not x%d)", own->pcie_width,
                           lanes);
    return BECAUSE_IF(own->pcie_generation < generation, at,
                      "likely a downgraded PCIe link (generation %d, not %d)", own->pcie_generation,
                      generation);
}

static const char *uncorrected_errors(bws_subject *at)
{
    int32_t errors = at->row->evidence.ecc_uncorrected;
    return BECAUSE_IF(errors > 0, at, "likely failing GPU memory (uncorrected ECC errors: %d)",
                      errors);
}

static const char *corrected_errors(bws_subject *at)
{
    int32_t errors = at->row->evidence.ecc_corrected;
    return BECAUSE_IF(errors > BWS_MAX(peer_evidence(at)->ecc_corrected, 0), at,
                      "likely failing GPU memory (corrected ECC errors: %d)", errors);
}

static const char *throttled(bws_subject *at)
{
    int32_t reasons = BWS_MAX(at->row->evidence.throttle_reasons, 0) &
                      ~BWS_MAX(peer_evidence(at)->throttle_reasons, 0);
    const char *name = bws_throttle_name(reasons);
    return BECAUSE_IF(name, at, "likely throttling: the GPU was held back by %s", name);
}

static bool differs(const char *own, const char *peers)
{
    return *own && *peers && strcmp(own, peers) != 0;
}

static const char *other_governor(bws_subject *at)
{
    const char *own = at->host->row->governor, *peers = at->with.peer->host->row->governor;
    return BECAUSE_IF(differs(own, peers) && strcmp(own, "performance") != 0 &&
                          bws_state_of_caches(at->judgement, at->figure) != BWS_CACHES_FINE,
                      at, "likely the CPU governor (%.40s, not %.40s)", own, peers);
}

static const char *slow_caches(bws_subject *at)
{
    return BECAUSE_IF(bws_state_of_caches(at->judgement, at->figure) == BWS_CACHES_SLOW, at,
                      "likely slow cores, since its caches are slow too");
}

static const char *fine_caches(bws_subject *at)
{
    return BECAUSE_IF(!at->figure->is_link &&
                          bws_state_of_caches(at->judgement, at->figure) == BWS_CACHES_FINE,
                      at, "likely a memory channel or DIMM, since its caches are not slow");
}

static const char *fewer_huge_pages(bws_subject *at)
{
    double own = at->row->evidence.huge_page_share, peers = peer_evidence(at)->huge_page_share;
    return BECAUSE_IF(own + 0.4 < peers, at, "likely a lack of huge pages (%.0f%%, not %.0f%%)",
                      100 * own, 100 * peers);
}

/* Half the memory or less is another configuration more often than a fault. */
static const char *smaller_domain(bws_subject *at)
{
    int64_t own = at->device->memory_bytes, peers = at->with.peer->device->memory_bytes;
    return BECAUSE_IF((double)own > 0.55 * (double)peers && (double)own <= 0.95 * (double)peers, at,
                      "likely a lost DIMM or memory channel (%s, not %s)", bws_bytes_text(own).text,
                      bws_bytes_text(peers).text);
}

static const char *other_firmware(bws_subject *at)
{
    const char *own = at->host->row->bios_version, *peers = at->with.peer->host->row->bios_version;
    return BECAUSE_IF(differs(own, peers), at, "likely the firmware (%.60s, not %.60s)", own,
                      peers);
}

static const char *unknown(bws_subject *at)
{
    return bws_because(at, "the cause is unknown");
}

/* A row's place is its rank. A code has a row for each verdict and each kind of evidence. */
const bws_cause bws_causes[] = {
    {"corrupt_data", BWS_VERDICT_CORRUPT, BWS_OF_ROW, corrupt_data},
    {"absent", BWS_VERDICT_MISSING, BWS_OF_HOST, absent},
    {"no_answer", BWS_VERDICT_MISSING, BWS_OF_HOST, no_answer},
    {"timeout", BWS_VERDICT_MISSING, BWS_OF_ROW | BWS_OF_DEVICE, hung},
    {"failed", BWS_VERDICT_MISSING, BWS_OF_ROW | BWS_OF_DEVICE, failed},
    {"network_switch", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_is_under_slow_switch},
    {"network_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_network_link, BWS_KIND_NET},
    {"slow_pair", BWS_VERDICT_UNJUDGED, BWS_OF_LOW_FIGURE, bws_lacks_sound_partner, BWS_KIND_NET},
    {"not_retested", BWS_VERDICT_UNJUDGED, BWS_OF_LOW_FIGURE, not_retested},
    {"slow_core", BWS_VERDICT_SLOW, BWS_OF_DEVICE | BWS_OF_LOW_FIGURE, bws_has_slow_core,
     BWS_KIND_NUMA},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE | BWS_OF_LOW_FIGURE, bws_has_busy_core,
     BWS_KIND_NUMA},
    {"pcie_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, downgraded_link},
    {"ecc_errors", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, uncorrected_errors, BWS_KIND_GPU},
    {"gpu_throttled", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, throttled, BWS_KIND_GPU},
    {"ecc_errors", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, corrected_errors, BWS_KIND_GPU},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, less_memory, BWS_KIND_NUMA},
    {"fewer_cores", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, fewer_cores, BWS_KIND_NUMA},
    {"numa_mode", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, numa_mode, BWS_KIND_NUMA},
    {"governor", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, other_governor, BWS_KIND_NUMA},
    {"slow_cores", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, slow_caches, BWS_KIND_NUMA},
    {"no_huge_pages", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, fewer_huge_pages, BWS_KIND_NUMA},
    {"socket_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_socket_link, BWS_KIND_NUMA},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_remote_memory,
     BWS_KIND_NUMA},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, smaller_domain, BWS_KIND_NUMA},
    {"firmware", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, other_firmware},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, fine_caches, BWS_KIND_NUMA},
    {"unknown", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, unknown},
    {"fades", BWS_VERDICT_SLOW, BWS_OF_DEVICE, bws_fades},
    {"less_memory", BWS_VERDICT_ODD, BWS_OF_HOST, less_memory},
    {"fewer_cores", BWS_VERDICT_ODD, BWS_OF_HOST, fewer_cores},
    {"fewer_gpus", BWS_VERDICT_ODD, BWS_OF_HOST, fewer_gpus},
    {"numa_mode", BWS_VERDICT_ODD, BWS_OF_HOST, numa_mode},
    {"ecc_errors", BWS_VERDICT_ODD, BWS_OF_HOST | BWS_OF_DEVICE, bws_has_ecc_errors},
    {"gpu_memory_repair", BWS_VERDICT_ODD, BWS_OF_DEVICE, bws_needs_memory_repair},
    {"gpu_throttled", BWS_VERDICT_ODD, BWS_OF_DEVICE, bws_has_slowdown},
    {"pcie_link", BWS_VERDICT_ODD, BWS_OF_HOST | BWS_OF_DEVICE, bws_has_lesser_pcie_link},
    {"nvlink", BWS_VERDICT_ODD, BWS_OF_DEVICE, bws_has_fewer_nvlinks},
    {"stopped", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, stopped},
    {"fewer_devices", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, fewer_devices},
    {"survey_failed", BWS_VERDICT_UNJUDGED, BWS_OF_ROW | BWS_OF_DEVICE, survey_failed},
    {"skipped", BWS_VERDICT_UNJUDGED, BWS_OF_ROW | BWS_OF_DEVICE, skipped},
    {"partly_owned", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, partly_owned},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, busy},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, bws_fades_while_busy},
    {"small_cohort", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, small_cohort},
    {"noisy_cohort", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, noisy_cohort},
    {"slower_group", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, slower_group},
    {"no_memory_probe", BWS_VERDICT_UNJUDGED, BWS_OF_UNMEASURED, no_memory_probe},
    {0}};
