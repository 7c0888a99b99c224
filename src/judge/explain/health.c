#include "judge/explain/health.h"

#include <math.h>
#include <string.h>

#include "judge/compare/exact.h"

const char *bws_throttle_name(int32_t reasons)
{
    return reasons & BWS_THERMAL_SLOWDOWN    ? "heat"
           : reasons & BWS_POWER_BRAKE       ? "the power brake"
           : reasons & BWS_HARDWARE_SLOWDOWN ? "its hardware"
           : reasons & BWS_POWER_CAP         ? "its power cap"
           : reasons & BWS_CLOCK_SETTING     ? "a clock setting"
                                             : NULL;
}

static const bws_fact *fact_of(const bws_subject *at, bws_fact_kind kind)
{
    return bws_find_fact(bws_facts_of(at->judgement->facts, at->host), kind,
                         at->device ? at->device->name : at->judgement->survey->no_text);
}

static double number_of(const bws_subject *at, bws_fact_kind kind)
{
    const bws_fact *fact = fact_of(at, kind);
    return fact ? fact->value.number : NAN;
}

/* ", most on ..." for the DIMM with the most uncorrected errors, or with the most new corrected
 * ones. A DIMM that a reading does not list had none then. */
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
    double uncorrected = number_of(at, BWS_FACT_ECC_UNCORRECTED);
    if (uncorrected > 0)
        return bws_because(at, "likely failing %s (uncorrected ECC errors: %.0f%s)", memory,
                           uncorrected, worst_dimm(at, true).text);
    const bws_fact *growth = fact_of(at, BWS_FACT_ECC_GROWTH);
    return BECAUSE_IF(
        growth && growth->value.number > 0 && bws_usual_value(growth).value.number == 0, at,
        "likely failing %s (corrected ECC errors during the run: %.0f%s; most peers had none)",
        memory, growth->value.number, worst_dimm(at, false).text);
}

const char *bws_needs_memory_repair(bws_subject *at)
{
    if (number_of(at, BWS_FACT_REMAP_FAILED) > 0)
        return bws_because(at, "the GPU failed to remap a bad row of its memory");
    return BECAUSE_IF(number_of(at, BWS_FACT_REMAP_PENDING) > 0, at,
                      "the remapping of a bad row of its memory is pending until the GPU is reset");
}

/* A power cap and a clock setting are the site's choice. */
const char *bws_has_slowdown(bws_subject *at)
{
    int32_t reasons = (int32_t)fmax(number_of(at, BWS_FACT_THROTTLE_REASONS), 0) &
                      (BWS_THERMAL_SLOWDOWN | BWS_POWER_BRAKE | BWS_HARDWARE_SLOWDOWN);
    return BECAUSE_IF(reasons, at, "the GPU was held back by %s", bws_throttle_name(reasons));
}

const char *bws_has_lesser_pcie_link(bws_subject *at)
{
    bws_host_facts facts = bws_facts_of(at->judgement->facts, at->host);
    BWS_EACH (fact, facts) {
        bool is_width = fact->kind == BWS_FACT_PCIE_WIDTH;
        if ((!is_width && fact->kind != BWS_FACT_PCIE_GENERATION) ||
            (at->device ? fact->part != at->device->name : fact->of != BWS_PART_ADAPTER) ||
            !(fact->value.number < bws_expected_value(fact)))
            continue;
        return bws_because(at, "the PCIe link%s%.60s is %s%.0f, and %s%.0f on its peers",
                           at->device ? "" : " of ", at->device ? "" : fact->part,
                           is_width ? "x" : "generation ", fact->value.number, is_width ? "x" : "",
                           bws_expected_value(fact));
    }
    return NULL;
}

const char *bws_has_fewer_nvlinks(bws_subject *at)
{
    const bws_fact *links = fact_of(at, BWS_FACT_NVLINKS);
    return BECAUSE_IF(links && links->value.number < bws_expected_value(links), at,
                      "active NVLinks: %.0f, and %.0f on its peers", links->value.number,
                      bws_expected_value(links));
}

/* "" unless the figure is of a read from another domain. */
static bws_phrase remote_domain(const bws_subject *at)
{
    const bws_access *access = bws_access_of(at->judgement->survey, at->row);
    bws_phrase name = {""};
    if (access->memory == BWS_AT_NUMA)
        BWS_FORMAT(name.text, "numa%u", (unsigned)access->memory_index);
    return name;
}

static bool is_slow_locally(const bws_subject *at, const char *domain)
{
    size_t probes = 0, low = 0;
    BWS_EACH (figure, at->host->figures)
        if (figure->decides && !figure->is_link && !strcmp(figure->device->name, domain)) {
            bws_comparison with = bws_compare(at->judgement, figure);
            probes++;
            low += bws_falls_short(bws_upper_bytes_per_s(figure), &with);
        }
    return low && 2 * low >= probes;
}

const char *bws_has_slow_socket_link(bws_subject *at)
{
    bws_phrase domain = remote_domain(at);
    return BECAUSE_IF(
        *domain.text && !is_slow_locally(at, domain.text) && !is_slow_locally(at, at->device->name),
        at, "likely the link between the sockets of %.40s and %s", at->device->name, domain.text);
}

const char *bws_has_slow_remote_memory(bws_subject *at)
{
    bws_phrase domain = remote_domain(at);
    return BECAUSE_IF(*domain.text && is_slow_locally(at, domain.text), at,
                      "likely the memory of %s, which is slow for its own cores too", domain.text);
}
