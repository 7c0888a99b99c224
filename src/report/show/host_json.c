#include "report/check/formats.h"
#include "report/show/host_evidence.h"
#include "report/show/views.h"
#include "report/table.h"

static void json_comparison(bws_json *json, const bws_observation *figure)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "device", figure->row->device);
    bws_json_text(json, "access", figure->row->access);
    bws_json_count(json, "working_set_bytes", figure->row->working_set_bytes);
    bws_json_bool(json, "decides", figure->decides);
    bws_json_real(json, "bandwidth_bytes_per_s", figure->value);
    bws_json_real(json, "expected_bytes_per_s", bws_expected(figure));
    bws_json_real(json, "noise", figure->cohort->noise);
    bws_json_count(json, "cohort_devices", (int64_t)figure->cohort->all.devices);
    bws_json_count(json, "cohort_hosts", (int64_t)figure->cohort->all.hosts);
    bws_json_close(json, '}');
}

static void json_observation(bws_json *json, const bws_observation *fact)
{
    bws_comparison with = bws_compare(fact);
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "device", fact->device ? fact->device->name : "");
    bws_json_text(json, "part", fact->part);
    bws_json_text(json, "quantity", with.quantity->name);
    bws_json_text(json, "access", fact->row ? fact->row->access : "");
    bws_json_text(json, "unit", bws_unit_name(with.quantity->unit));
    bws_json_real(json, "value", bws_quoted_value(fact));
    bws_json_real(json, "expected", with.expected);
    bws_json_real(json, "threshold", with.threshold);
    bws_json_bool(json, "low", bws_is_low(fact, &with));
    bws_json_close(json, '}');
}

static bool is_about(const bws_survey *survey, const bws_judged_host *host, bws_table_id table,
                     const void *row)
{
    const bws_any_row *any = row;
    switch (table) {
    case BWS_RUNS:
        return bws_survey_find_host(survey, host->row->name, any->run.run);
    case BWS_LABELS:
        return bws_survey_find_host(survey, host->row->name, any->label.run);
    default:
        return bws_cell_text(row, bws_tables[table].columns) == host->row->name;
    }
}

void bws_print_host_json(FILE *out, const bws_judgement *judgement, const bws_judged_host *host)
{
    const bws_survey *survey = judgement->survey;
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    bws_json_verdict(&json, host);
    bws_json_open(&json, "comparisons", '[');
    BWS_EACH (figure, host->figures)
        json_comparison(&json, figure);
    bws_json_close(&json, ']');
    bws_json_open(&json, "observations", '[');
    BWS_EACH (fact, host->facts)
        if (fact->decides)
            json_observation(&json, fact);
    bws_json_close(&json, ']');
    bws_json_host_evidence(&json, judgement, host);
    /* All but the first two begin with the host's name. */
    static const bws_table_id tables[] = {
        BWS_RUNS,    BWS_LABELS,     BWS_HOSTS, BWS_DEVICES,  BWS_MEASUREMENTS,
        BWS_THREADS, BWS_ECC_COUNTS, BWS_DIMMS, BWS_ADAPTERS, BWS_LINK_ERRORS};
    for (size_t each = 0; each < BWS_COUNT(tables); each++) {
        bws_table_id table = tables[each];
        bws_json_open(&json, bws_tables[table].name, '[');
        for (size_t i = 0; i < survey->tables[table].count; i++)
            if (is_about(survey, host, table, bws_survey_row(survey, table, i)))
                bws_json_row(&json, table, bws_survey_row(survey, table, i));
        bws_json_close(&json, ']');
    }
    bws_json_close(&json, '}');
}
