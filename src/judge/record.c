/* The verdicts as tables, with the cohorts and thresholds behind them, so that a plot needs no
 * judge of its own. */
#include <string.h>

#include "judge/explain/incidents.h"
#include "judge/internal.h"
#include "judge/judge.h"

static void record_verdict(bws_survey *survey, const bws_judged_host *host)
{
    bws_verdict row;
    bws_row_clear(BWS_VERDICTS, &row);
    bws_sentence detail = bws_host_note(host);
    if (host->findings.count) {
        const bws_finding *worst = host->findings.at;
        detail = bws_finding_detail(worst);
        row = (bws_verdict){.cause = worst->cause,
                            .device = worst->device,
                            .access = worst->access,
                            .working_set_bytes = worst->working_set_bytes,
                            .bandwidth_bytes_per_s = worst->bandwidth_bytes_per_s,
                            .expected_bytes_per_s = worst->expected_bytes_per_s};
    }
    row.host = host->row->name;
    row.verdict = host->verdict;
    row.detail = detail.text;
    row.detectable_loss = host->detectable_loss;
    bws_survey_add(survey, BWS_VERDICTS, &row);
}

static void record_incidents(bws_survey *survey, const bws_judgement *judgement)
{
    bws_incidents incidents = bws_find_incidents(judgement);
    survey->incidents.count = 0;
    BWS_EACH (incident, incidents) {
        char *hosts = bws_incident_hostlist(incident);
        bws_survey_add(survey, BWS_INCIDENTS,
                       &(bws_incident_row){.incident = (int32_t)survey->incidents.count,
                                           .host_count = (int32_t)incident->hosts.count,
                                           .verdict = incident->verdict,
                                           .hosts = hosts,
                                           .cause = incident->cause,
                                           .detail = incident->detail});
        free(hosts);
    }
    bws_incidents_free(&incidents);
}

static void record_cohort(bws_survey *survey, const bws_cohort *cohort)
{
    const bws_peer_key *key = &cohort->key;
    bws_phrase size;
    bws_survey_add(
        survey, BWS_COHORTS,
        &(bws_cohort_row){.cohort = (int32_t)survey->cohorts.count,
                          .model = key->like.model,
                          .memory_kind = key->like.memory_kind,
                          .access = key->access,
                          .size_class = bws_cohort_size(key, &size),
                          .device = key->device,
                          .domains_per_package = key->like.domains_per_package,
                          .threads = key->threads,
                          .kernel_id = key->kernel_id,
                          .host_memory_bytes = key->host_memory_bytes ? key->host_memory_bytes : -1,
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

void bws_record_verdicts(bws_survey *survey, const bws_judgement *judgement)
{
    survey->verdicts.count = survey->cohorts.count = survey->figures.count = 0;
    record_incidents(survey, judgement);
    BWS_EACH (host, judgement->hosts)
        record_verdict(survey, host);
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
                                            sizeof(bws_cohort *), bws_compare_cohorts);
        bws_comparison with = bws_compare_with_cohort(judgement, figure);
        bws_survey_add_pooled(
            survey, BWS_FIGURES,
            &(bws_figure_row){.measurement = (int32_t)(figure->row - survey->measurements.at),
                              .cohort = (int32_t)(cohort - deciding),
                              .bandwidth_bytes_per_s = figure->bytes_per_s,
                              .expected_bytes_per_s = with.expected_bytes_per_s,
                              .threshold_bytes_per_s =
                                  with.expected_bytes_per_s * (1 - with.max_loss),
                              .counts = (int8_t)bws_counts_in_cohort(figure),
                              .slow = (int8_t)was_judged_slow(figure)});
    }
    free(deciding);
}
