#include "report/show/host_evidence.h"

#include <string.h>

#include "judge/judge.h"
#include "report/grid.h"

static bool is_of_dimm(const bws_observation *fact)
{
    return fact->quantity == BWS_Q_DIMM_SIZE || fact->quantity == BWS_Q_DIMM_SPEED;
}

static const char *part_of(const bws_observation *fact)
{
    return fact->device ? fact->device->name : fact->part;
}

static void add_values(bws_grid *grid, const bws_observation *fact)
{
    bws_grid_text(grid, bws_value_text(fact).text);
    bws_grid_text(grid, bws_value_text(bws_usual(fact)).text);
}

static void print_facts(FILE *out, const bws_judged_host *host)
{
    bws_grid grid = bws_grid_with("Evidence||this host|usual on its peers");
    BWS_EACH (fact, host->facts) {
        if (is_of_dimm(fact))
            continue;
        bool is_first = fact == host->facts.at || part_of(fact) != part_of(fact - 1);
        bws_grid_text(&grid, !is_first ? "" : *part_of(fact) ? part_of(fact) : "host");
        bws_grid_text(&grid, bws_quantity_of(fact)->words);
        add_values(&grid, fact);
    }
    bws_grid_print_if_filled(out, &grid, NULL);
}

static void print_dimms(FILE *out, const bws_survey *survey, const bws_judged_host *host)
{
    bws_row_range range = bws_rows_of_host(survey, BWS_DIMMS, host->row);
    bws_grid grid = bws_grid_with("DIMM slot|>size|>usual|>MT/s|>usual|module|serial number");
    size_t next = range.first;
    BWS_EACH (fact, host->facts) {
        if (!is_of_dimm(fact))
            continue;
        const bws_dimm *dimm = &survey->dimms.at[next];
        if (fact->quantity == BWS_Q_DIMM_SIZE)
            bws_grid_text(&grid, dimm->slot);
        add_values(&grid, fact);
        if (fact->quantity == BWS_Q_DIMM_SPEED) {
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
    bws_judgement *health = bws_compare_health(judgement, host->row);
    host = &health->hosts.at[host - judgement->hosts.at];
    print_facts(out, host);
    print_ecc_counts(out, judgement->survey, host);
    print_dimms(out, judgement->survey, host);
    bws_judgement_destroy(health);
}

static void json_value(bws_json *json, const char *key, const bws_observation *fact)
{
    if (fact && fact->text)
        bws_json_text(json, key, fact->text);
    else
        bws_json_real(json, key, fact ? fact->value : NAN);
}

void bws_json_host_evidence(bws_json *json, const bws_judgement *judgement,
                            const bws_judged_host *host)
{
    bws_judgement *health = bws_compare_health(judgement, host->row);
    bws_json_open(json, "evidence", '[');
    BWS_EACH (fact, health->hosts.at[host - judgement->hosts.at].facts) {
        bws_json_open(json, NULL, '{');
        bws_json_text(json, "part", part_of(fact));
        bws_json_text(json, "name", bws_quantity_of(fact)->name);
        json_value(json, "value", fact);
        json_value(json, "usual", bws_usual(fact));
        bws_json_count(json, "compared", (int64_t)bws_usual_cohort(fact)->all.devices);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_judgement_destroy(health);
}
