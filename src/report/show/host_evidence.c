#include "report/show/host_evidence.h"

#include <string.h>

#include "judge/compare/exact.h"
#include "report/grid.h"

static bws_phrase own_text(const bws_fact *fact)
{
    return bws_value_text(fact->kind, fact->value);
}

static bws_phrase usual_text(const bws_fact *fact)
{
    return bws_value_text(fact->kind, bws_usual_value(fact).value);
}

static void print_facts(FILE *out, bws_host_facts facts)
{
    bws_grid grid = bws_grid_with("Evidence||this host|usual on its peers");
    BWS_EACH (fact, facts) {
        if (fact->of == BWS_PART_DIMM)
            continue;
        bool is_first = fact == facts.at || fact->part != fact[-1].part;
        bws_grid_text(&grid, !is_first ? "" : *fact->part ? fact->part : "host");
        bws_grid_text(&grid, bws_fact_types[fact->kind].words);
        bws_grid_text(&grid, own_text(fact).text);
        bws_grid_text(&grid, usual_text(fact).text);
    }
    bws_grid_print_if_filled(out, &grid, NULL);
}

static void print_dimms(FILE *out, const bws_survey *survey, const bws_judged_host *host,
                        bws_host_facts facts)
{
    bws_row_range range = bws_rows_of_host(survey, BWS_DIMMS, host->row);
    bws_grid grid = bws_grid_with("DIMM slot|>size|>usual|>MT/s|>usual|module|serial number");
    size_t next = range.first;
    BWS_EACH (fact, facts) {
        if (fact->of != BWS_PART_DIMM)
            continue;
        const bws_dimm *dimm = &survey->dimms.at[next];
        if (fact->kind == BWS_FACT_DIMM_SIZE)
            bws_grid_text(&grid, dimm->slot);
        bws_grid_text(&grid, own_text(fact).text);
        bws_grid_text(&grid, usual_text(fact).text);
        if (fact->kind == BWS_FACT_DIMM_SPEED) {
            bws_grid_add(&grid, "%s %s", dimm->size_bytes ? dimm->manufacturer : "empty",
                         dimm->part_number);
            bws_grid_text(&grid, dimm->serial_number);
            next++;
        }
    }
    bws_grid_print_if_filled(out, &grid, NULL);
}

static void print_ecc_counts(FILE *out, const bws_survey *survey, const bws_judged_host *host)
{
    bws_row_range range = bws_rows_of_host(survey, BWS_ECC_COUNTS, host->row);
    bws_grid grid = bws_grid_with("DIMM with errors|label|read|>corrected|>uncorrected");
    for (size_t i = range.first; i < range.end; i++) {
        const bws_ecc_count *row = &survey->ecc_counts.at[i];
        if (strcmp(row->dimm, BWS_ALL_DIMMS) == 0)
            continue;
        bws_grid_text(&grid, row->dimm);
        bws_grid_text(&grid, row->label);
        bws_grid_text(&grid, row->reading == 0   ? "before"
                             : row->reading == 1 ? "after"
                                                 : "after retests");
        bws_grid_text(&grid, bws_count_text(row->corrected).text);
        bws_grid_text(&grid, bws_count_text(row->uncorrected).text);
    }
    bws_grid_print_if_filled(out, &grid, NULL);
}

void bws_print_host_evidence(FILE *out, const bws_judgement *judgement, const bws_judged_host *host)
{
    bws_fleet_facts *fleet = bws_gather_facts(judgement, true);
    print_facts(out, bws_facts_of(fleet, host));
    print_ecc_counts(out, judgement->survey, host);
    print_dimms(out, judgement->survey, host, bws_facts_of(fleet, host));
    bws_fleet_facts_destroy(fleet);
}

static void json_value(bws_json *json, const char *key, bws_value value)
{
    if (value.text)
        bws_json_text(json, key, value.text);
    else
        bws_json_real(json, key, value.number);
}

void bws_json_host_evidence(bws_json *json, const bws_judgement *judgement,
                            const bws_judged_host *host)
{
    bws_fleet_facts *fleet = bws_gather_facts(judgement, true);
    bws_host_facts facts = bws_facts_of(fleet, host);
    bws_json_open(json, "evidence", '[');
    BWS_EACH (fact, facts) {
        bws_usual usual = bws_usual_value(fact);
        bws_json_open(json, NULL, '{');
        bws_json_text(json, "part", fact->part);
        bws_json_text(json, "name", bws_fact_types[fact->kind].name);
        json_value(json, "value", fact->value);
        json_value(json, "usual", usual.value);
        bws_json_count(json, "compared", (int64_t)usual.parts);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_fleet_facts_destroy(fleet);
}
