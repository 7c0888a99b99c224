/* The cohorts and thresholds behind the verdicts, so that a plot needs no judge of its own. */
#include <inttypes.h>
#include <string.h>

#include "judge/steps.h"

static void record_cohort(bws_survey *survey, const bws_cohort *cohort)
{
    const bws_cohort_key *key = &cohort->key;
    char bytes[24];
    BWS_FORMAT(bytes, "%" PRId64, key->working_set_bytes);
    bws_survey_add(survey, BWS_COHORTS,
                   &(bws_cohort_row){.cohort = (int32_t)survey->cohorts.count,
                                     .model = key->model,
                                     .memory_kind = key->memory_kind,
                                     .access = key->access,
                                     .size_class = *key->size_class ? key->size_class : bytes,
                                     .device = key->device,
                                     .domains_per_package = key->domains_per_package,
                                     .threads = key->threads,
                                     .hosts = (int32_t)cohort->all.hosts,
                                     .devices = (int32_t)cohort->all.devices,
                                     .median_bytes_per_s = cohort->all.median_bytes_per_s,
                                     .noise = cohort->noise,
                                     .detectable_loss = cohort->detectable_loss});
}

static bool was_judged_slow(const bws_figure *figure)
{
    BWS_EACH (finding, figure->host->findings)
        if (finding->verdict == BWS_VERDICT_SLOW && !strcmp(finding->device, figure->row->device) &&
            !strcmp(finding->access, figure->row->access))
            return true;
    return false;
}

static int compare_cohorts(const void *a, const void *b)
{
    return bws_compare_cohort_keys(&(*(const bws_cohort *const *)a)->key,
                                   &(*(const bws_cohort *const *)b)->key);
}

void bws_record_cohorts(bws_survey *survey, const bws_judgement *judgement)
{
    const bws_cohort **deciding = bws_alloc(judgement->cohorts.count + 1, sizeof(bws_cohort *));
    BWS_EACH (cohort, judgement->cohorts)
        if ((*cohort)->decides) {
            deciding[survey->cohorts.count] = *cohort;
            record_cohort(survey, *cohort);
        }
    BWS_EACH (figure, judgement->figures) {
        if (!figure->decides)
            continue;
        const bws_cohort **cohort = bsearch(&figure->cohort, deciding, survey->cohorts.count,
                                            sizeof(bws_cohort *), compare_cohorts);
        bws_comparison with = bws_compare_with_cohort(judgement, figure);
        bws_survey_add_pooled(
            survey, BWS_FIGURES,
            &(bws_figure_row){.measurement = (int32_t)(figure->row - survey->measurements.at),
                              .cohort = (int32_t)(cohort - deciding),
                              .bandwidth_bytes_per_s = figure->bytes_per_s,
                              .expected_bytes_per_s = with.expected_bytes_per_s,
                              .threshold_bytes_per_s =
                                  with.expected_bytes_per_s * (1 - with.detectable_loss),
                              .counts = (int8_t)bws_counts_in_cohort(figure),
                              .slow = (int8_t)was_judged_slow(figure)});
    }
    free(deciding);
}
