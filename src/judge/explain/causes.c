#include "judge/explain/causes.h"

#include "judge/explain/tests.h"

static const char *unknown(bws_subject *at)
{
    return bws_because(at, "the cause is unknown");
}

/* A row's place is its rank. A code has a row for each verdict and each kind of evidence. */
const bws_cause bws_causes[] = {
    {"corrupt_data", BWS_VERDICT_CORRUPT, BWS_OF_ROW, bws_has_corrupt_data},
    {"absent", BWS_VERDICT_MISSING, BWS_OF_HOST, bws_never_answered},
    {"no_answer", BWS_VERDICT_MISSING, BWS_OF_HOST, bws_stopped_answering},
    {"timeout", BWS_VERDICT_MISSING, BWS_OF_ROW | BWS_OF_DEVICE, bws_has_hung},
    {"failed", BWS_VERDICT_MISSING, BWS_OF_ROW | BWS_OF_DEVICE, bws_has_failed},
    {"network_switch", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_is_under_slow_switch},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_LOW_FIGURE, bws_has_busy_far_end},
    {"network_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_network_link, BWS_KIND_NET},
    {"slow_pair", BWS_VERDICT_UNJUDGED, BWS_OF_LOW_FIGURE, bws_lacks_sound_partner, BWS_KIND_NET},
    {"not_retested", BWS_VERDICT_UNJUDGED, BWS_OF_LOW_FIGURE, bws_was_not_retested},
    {"slow_core", BWS_VERDICT_SLOW, BWS_OF_DEVICE | BWS_OF_LOW_FIGURE, bws_has_slow_core,
     BWS_KIND_NUMA},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE | BWS_OF_LOW_FIGURE, bws_has_busy_core,
     BWS_KIND_NUMA},
    {"pcie_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_downgraded_link},
    {"ecc_errors", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_uncorrected_errors, BWS_KIND_GPU},
    {"gpu_throttled", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_is_throttled, BWS_KIND_GPU},
    {"ecc_errors", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_more_corrected_errors,
     BWS_KIND_GPU},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_less_memory, BWS_KIND_NUMA},
    {"fewer_cores", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_fewer_cores, BWS_KIND_NUMA},
    {"numa_mode", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_other_numa_mode, BWS_KIND_NUMA},
    {"governor", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_other_governor, BWS_KIND_NUMA},
    {"slow_cores", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_caches, BWS_KIND_NUMA},
    {"no_huge_pages", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_fewer_huge_pages, BWS_KIND_NUMA},
    {"socket_link", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_socket_link, BWS_KIND_NUMA},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_slow_remote_memory,
     BWS_KIND_NUMA},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_smaller_domain, BWS_KIND_NUMA},
    {"firmware", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_other_firmware},
    {"memory_channel", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, bws_has_fine_caches, BWS_KIND_NUMA},
    {"unknown", BWS_VERDICT_SLOW, BWS_OF_LOW_FIGURE, unknown},
    {"below_peak", BWS_VERDICT_SLOW, BWS_OF_DEVICE, bws_is_below_peak, BWS_KIND_GPU},
    {"fades", BWS_VERDICT_SLOW, BWS_OF_DEVICE, bws_fades},
    {"ecc_errors", BWS_VERDICT_ODD, BWS_OF_HOST | BWS_OF_DEVICE, bws_has_ecc_errors},
    {"gpu_memory_repair", BWS_VERDICT_ODD, BWS_OF_DEVICE, bws_needs_memory_repair},
    {"gpu_throttled", BWS_VERDICT_ODD, BWS_OF_DEVICE, bws_has_slowdown},
    {"cut_off", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_was_cut_off},
    {"not_measured", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_lacks_asked_result},
    {"not_retested", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_has_old_fault},
    {"stopped", BWS_VERDICT_UNJUDGED, BWS_OF_HOST, bws_was_stopped},
    {"survey_failed", BWS_VERDICT_UNJUDGED, BWS_OF_ROW | BWS_OF_DEVICE, bws_survey_failed},
    {"skipped", BWS_VERDICT_UNJUDGED, BWS_OF_ROW | BWS_OF_DEVICE, bws_was_skipped},
    {"partly_owned", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, bws_owns_too_few_cores},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, bws_was_busy},
    {"busy", BWS_VERDICT_UNJUDGED, BWS_OF_DEVICE, bws_fades_while_busy},
    {"small_cohort", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, bws_has_small_cohort},
    {"noisy_cohort", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, bws_has_noisy_cohort},
    {"slower_group", BWS_VERDICT_UNJUDGED, BWS_OF_FAIR_FIGURE, bws_is_in_slower_mode},
    {"no_memory_probe", BWS_VERDICT_UNJUDGED, BWS_OF_UNMEASURED, bws_lacks_memory_probe},
    {0}};
