/* Error counters and slowdowns, which are findings at any speed, and what explains a slow GPU. */
#include <string.h>

#include "judge/explain/tests.h"
#include "judge/observe/sources.h"

/* By the gravest of the reasons; NULL where nothing held the GPU back. */
static const char *throttle_name(int32_t reasons)
{
    return reasons & BWS_THERMAL_SLOWDOWN    ? "heat"
           : reasons & BWS_POWER_BRAKE       ? "the power brake"
           : reasons & BWS_HARDWARE_SLOWDOWN ? "its hardware"
           : reasons & BWS_POWER_CAP         ? "its power cap"
           : reasons & BWS_CLOCK_SETTING     ? "a clock setting"
                                             : NULL;
}

/* The subject's own fact where that is over zero, which the finding then quotes; or NULL. */
static const bws_observation *quote_if_any(bws_subject *at, bws_quantity_id quantity)
{
    const bws_observation *fact = bws_find_fact(at->host, quantity, at->device);
    return fact && fact->value > 0 ? bws_quote(at, fact) : NULL;
}

/* ", N of them on ..." for the DIMM with the most uncorrected errors, or with the most new
 * corrected ones. A DIMM that a reading does not list had none then. */
static bws_phrase worst_dimm(const bws_subject *at, bool uncorrected)
{
    bws_phrase text = {""};
    if (at->device)
        return text;
    const bws_survey *survey = at->judgement->survey;
    bws_row_range range = bws_rows_of_host(survey, BWS_ECC_COUNTS, at->host->row);
    int64_t most = 0, before = 0;
    for (size_t i = range.first; i < range.end; i++) {
        const bws_ecc_count *row = &survey->ecc_counts.at[i];
        if (i == range.first || row->dimm != row[-1].dimm)
            before = row->reading == 0 ? BWS_MAX(row->corrected, 0) : 0;
        int64_t errors = uncorrected ? row->uncorrected : row->corrected - before;
        if (errors > most && strcmp(row->dimm, BWS_ALL_DIMMS) != 0) {
            most = errors;
            BWS_FORMAT(text.text, ", %lld of them on %.80s", (long long)errors,
                       *row->label ? row->label : row->dimm);
        }
    }
    return text;
}

const char *bws_has_ecc_errors(bws_subject *at)
{
    const char *memory = at->device && at->device->kind == BWS_KIND_GPU ? "GPU memory" : "memory";
    const bws_observation *errors = quote_if_any(at, BWS_Q_ECC_UNCORRECTED);
    if (errors)
        return bws_because(at, "likely failing %s (uncorrected ECC errors: %.0f%s)", memory,
                           errors->value, worst_dimm(at, true).text);
    errors = quote_if_any(at, BWS_Q_ECC_GROWTH);
    return BECAUSE_IF(
        errors && bws_peers_have_none(errors), at,
        "likely failing %s (corrected ECC errors during the run: %.0f%s; most peers had none)",
        memory, errors->value, worst_dimm(at, false).text);
}

const char *bws_needs_memory_repair(bws_subject *at)
{
    if (quote_if_any(at, BWS_Q_REMAP_FAILED))
        return bws_because(at, "the GPU failed to remap a bad row of its memory");
    return BECAUSE_IF(quote_if_any(at, BWS_Q_REMAP_PENDING), at,
                      "the remapping of a bad row of its memory is pending until the GPU is reset");
}

/* A power cap and a clock setting are the site's choice. */
const char *bws_has_slowdown(bws_subject *at)
{
    const bws_observation *seen = quote_if_any(at, BWS_Q_THROTTLE_REASONS);
    int32_t reasons = (seen ? (int32_t)seen->value : 0) &
                      (BWS_THERMAL_SLOWDOWN | BWS_POWER_BRAKE | BWS_HARDWARE_SLOWDOWN);
    return BECAUSE_IF(reasons, at, "the GPU was held back by %s", throttle_name(reasons));
}

/* A slot can be narrower than the card by design, so the peers' value comes before the card's. */
static int expected_of(const bws_subject *at, bws_quantity_id quantity, int own, int most)
{
    double peers = bws_usual_beside(at, quantity, at->device).expected;
    return own <= 0 ? own : peers > 0 ? (int)peers : most;
}

const char *bws_has_downgraded_link(bws_subject *at)
{
    const bws_evidence *own = &at->row->evidence;
    bool is_on_nvlink = own->nvlinks_active > 0 &&
                        bws_access_of(at->judgement->survey, at->row)->memory == BWS_AT_GPU;
    if (!at->observation->is_link || is_on_nvlink)
        return NULL;
    int lanes = expected_of(at, BWS_Q_PCIE_WIDTH, own->pcie_width, own->pcie_max_width),
        generation =
            expected_of(at, BWS_Q_PCIE_GENERATION, own->pcie_generation, own->pcie_max_generation);
    if (own->pcie_width < lanes)
        return bws_because(at, "likely a downgraded PCIe link (x%d, not x%d)", own->pcie_width,
                           lanes);
    return BECAUSE_IF(own->pcie_generation < generation, at,
                      "likely a downgraded PCIe link (generation %d, not %d)", own->pcie_generation,
                      generation);
}

const char *bws_has_uncorrected_errors(bws_subject *at)
{
    double errors = (double)at->row->evidence.ecc_uncorrected;
    return BECAUSE_IF(errors > 0, at, "likely failing GPU memory (uncorrected ECC errors: %.0f)",
                      errors);
}

const char *bws_has_more_corrected_errors(bws_subject *at)
{
    double errors = (double)at->row->evidence.ecc_corrected;
    return BECAUSE_IF(errors >
                          fmax(bws_usual_beside(at, BWS_Q_ECC_CORRECTED, at->device).expected, 0),
                      at, "likely failing GPU memory (corrected ECC errors: %.0f)", errors);
}

const char *bws_is_throttled(bws_subject *at)
{
    double usual = fmax(bws_usual_beside(at, BWS_Q_THROTTLE_REASONS, at->device).expected, 0);
    const char *name =
        throttle_name(BWS_MAX(at->row->evidence.throttle_reasons, 0) & ~(int32_t)usual);
    return BECAUSE_IF(name, at, "likely throttling: the GPU was held back by %s", name);
}
