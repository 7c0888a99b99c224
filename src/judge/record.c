/* The verdicts as tables, with the cohorts and thresholds behind them, so that a plot needs no
 * judge of its own. */
#include "judge/explain/incidents.h"
#include "judge/explain/remarks.h"
#include "judge/judge.h"
#include "judge/observe/sources.h"
#include "model/fabric.h"
#include "util/hostlist.h"
#include "util/key_index.h"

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
                            .expected_bytes_per_s = worst->expected_bytes_per_s,
                            .quantity = worst->quantity,
                            .unit = worst->unit,
                            .value = worst->value,
                            .expected = worst->expected};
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

static void record_remarks(bws_survey *survey, const bws_judgement *judgement)
{
    bws_remarks remarks = bws_find_remarks(judgement);
    BWS_EACH (remark, remarks) {
        char *hosts = bws_hostlist_fold(remark->hosts.at, remark->hosts.count);
        bws_survey_add(survey, BWS_REMARKS,
                       &(bws_remark_row){(int32_t)survey->remarks.count,
                                         (int32_t)remark->hosts.count, hosts, remark->cause,
                                         remark->detail.text});
        free(hosts);
    }
    bws_remarks_free(&remarks);
}

static void record_cohort(bws_survey *survey, const bws_cohort *cohort)
{
    const bws_peer_key *key = &cohort->key;
    bws_survey_add(
        survey, BWS_COHORTS,
        &(bws_cohort_row){.cohort = (int32_t)survey->cohorts.count,
                          .model = key->like.model,
                          .memory_kind = key->like.memory_kind,
                          .access = key->access,
                          .size_class = bws_cohort_size(key).text,
                          .device = key->device,
                          .domains_per_package = key->like.domains_per_package,
                          .threads = key->threads,
                          .kernel_id = key->kernel_id,
                          .host_memory_bytes = key->host_memory_bytes ? key->host_memory_bytes : -1,
                          .hosts = (int32_t)cohort->all.hosts,
                          .devices = (int32_t)cohort->all.devices,
                          .median_bytes_per_s = cohort->all.median,
                          .noise = cohort->noise,
                          .detectable_loss = cohort->detectable_loss});
}

static bool was_judged_slow(const bws_observation *figure)
{
    BWS_EACH (finding, figure->host->findings)
        if (finding->verdict == BWS_VERDICT_SLOW && finding->observation == figure)
            return true;
    return false;
}

static int32_t measurement_of(const bws_survey *survey, const bws_observation *each)
{
    return each->row ? (int32_t)(each->row - survey->measurements.at) : -1;
}

/* `cohorts` numbers them as /cohorts does. */
static void record_figure(bws_survey *survey, const bws_observation *figure,
                          const bws_key_index *cohorts)
{
    bws_comparison with = bws_compare_with_cohort(figure);
    int32_t cohort = (int32_t)bws_find_key(cohorts, &figure->cohort);
    bws_device *device = &survey->devices.at[figure->device - survey->devices.at];
    if (!figure->is_link && device->cohort < 0)
        device->cohort = cohort;
    bws_survey_add_pooled(survey, BWS_FIGURES,
                          &(bws_figure_row){.measurement = measurement_of(survey, figure),
                                            .cohort = cohort,
                                            .bandwidth_bytes_per_s = figure->value,
                                            .expected_bytes_per_s = with.expected,
                                            .threshold_bytes_per_s = with.threshold,
                                            .counts = (int8_t)bws_counts_in_cohort(figure),
                                            .slow = (int8_t)was_judged_slow(figure)});
}

static void record_figures(bws_survey *survey, const bws_judgement *judgement)
{
    bws_key_index cohorts = {sizeof(bws_cohort *)};
    BWS_EACH (cohort, judgement->cohorts)
        if ((*cohort)->decides && bws_is_figure((*cohort)->key.quantity)) {
            bws_key_number(&cohorts, cohort);
            record_cohort(survey, *cohort);
        }
    BWS_EACH (device, survey->devices)
        device->cohort = -1;
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (figure, host->figures)
            if (figure->decides)
                record_figure(survey, figure, &cohorts);
    bws_key_index_free(&cohorts);
}

static double cleared_dip(const bws_observation *each, const bws_comparison *with)
{
    if (!bws_is_figure(each->quantity) || bws_is_low(each, with))
        return NAN;
    double lowest = bws_lowest_attempt(each);
    return bws_falls_short(lowest, with) ? lowest : NAN;
}

/* Those that decide, and any other number that is low. */
static void record_observations(bws_survey *survey, const bws_judged_host *host)
{
    int32_t number = 0;
    BWS_EACH_OBSERVATION (each, host) {
        bws_comparison with = bws_compare(each);
        bool is_low = bws_is_low(each, &with);
        if (!isnan(each->value) && !each->text && (each->decides || is_low)) {
            bws_survey_add(survey, BWS_OBSERVATIONS,
                           &(bws_observation_row){.host = host->row->name,
                                                  .run = host->row->run,
                                                  .device = each->device ? each->device->name : "",
                                                  .part = each->part,
                                                  .quantity = with.quantity->name,
                                                  .value = bws_quoted_value(each),
                                                  .expected = with.expected,
                                                  .threshold = with.threshold,
                                                  .low = (int8_t)is_low,
                                                  .access = each->row ? each->row->access : "",
                                                  .measurement = measurement_of(survey, each),
                                                  .counts = (int8_t)bws_counts_in_cohort(each),
                                                  .decides = (int8_t)each->decides,
                                                  .number = number++,
                                                  .dip = cleared_dip(each, &with)});
        }
    }
}

/* Beside their rows in /pairs: those of the hosts' latest runs, or else those of earlier ones. */
static void record_transfers(bws_survey *survey, const bws_judgement *like, bool of_latest_runs)
{
    if (!survey->pairs.count)
        return;
    bws_judgement *transfers = bws_compare_transfers(like);
    BWS_EACH (host, transfers->hosts) {
        if (bws_is_latest_run(survey, host->row->name, host->row->run) != of_latest_runs)
            continue;
        bws_pair *pair = &survey->pairs.at[bws_rows_of_host(survey, BWS_PAIRS, host->row).first];
        BWS_EACH (each, host->facts) {
            bws_comparison with = bws_compare(each);
            pair->expected_bytes_per_s = with.expected;
            pair->low = (int8_t)(isnan(each->value + with.expected) ? -1 : bws_is_low(each, &with));
            pair++;
        }
    }
    bws_judgement_destroy(transfers);
}

static void record_earlier_runs(bws_judgement *earlier, void *survey)
{
    BWS_EACH (host, earlier->hosts)
        if (!bws_is_latest_run(survey, host->row->name, host->row->run))
            record_observations(survey, host);
    record_transfers(survey, earlier, false);
}

void bws_record_verdicts(bws_survey *survey, const bws_judgement *judgement)
{
    for (bws_table_id table = 0; table < BWS_TABLES; table++)
        if (bws_tables[table].flags & BWS_TABLE_DERIVED)
            survey->tables[table].count = 0;
    int32_t network_run = bws_network_run(survey);
    BWS_EACH (run, survey->runs)
        run->bisection_bytes_per_s =
            run->run == network_run ? bws_bisection(survey, run->run) : NAN;
    record_incidents(survey, judgement);
    record_remarks(survey, judgement);
    record_figures(survey, judgement);
    BWS_EACH (host, judgement->hosts) {
        record_verdict(survey, host);
        record_observations(survey, host);
    }
    record_transfers(survey, judgement, true);
    bws_visit_earlier_runs(judgement, NULL, record_earlier_runs, survey);
    for (const bws_quantity *each = bws_quantities; each < bws_quantities + BWS_QUANTITY_COUNT;
         each++)
        bws_survey_add(
            survey, BWS_QUANTITIES,
            &(bws_quantity_row){
                each->name, bws_unit_name(each->unit), bws_direction_name(each->better),
                each->scale == BWS_NOISY ? fmax(judgement->tolerance, each->min_loss) : NAN});
}

void bws_record_default_verdicts(bws_survey *survey)
{
    bws_judgement *judgement = bws_judge_by_default(survey);
    bws_record_verdicts(survey, judgement);
    bws_judgement_destroy(judgement);
}
