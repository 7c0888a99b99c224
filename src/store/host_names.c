#include "store/merge.h"

#include <string.h>

#include "util/hostlist.h"

/* One for each pooled name. */
typedef struct {
    const char *other_form; /* with or without the domain; NULL if the survey has only this one */
    int32_t latest_run;
    bool shares_a_run; /* with its other form, so the two are different hosts */
} spelling;

static bws_strings sorted_hosts(const bws_survey *survey, bool only_full_names)
{
    bws_strings names = {0};
    bool *is_listed = bws_alloc(bws_names_count(survey->names), sizeof *is_listed);
    BWS_EACH (host, survey->hosts) {
        if (is_listed[bws_name_id(host->name)])
            continue;
        is_listed[bws_name_id(host->name)] = true;
        if (!only_full_names || strcmp(bws_short_host_name(host->name).text, host->name) != 0)
            bws_strings_add(&names, host->name);
    }
    free(is_listed);
    bws_sort_hosts(&names);
    return names;
}

void bws_drop_present_hosts(const bws_survey *survey, bws_strings *expected)
{
    bws_strings present = sorted_hosts(survey, false), absent = {0};
    BWS_EACH (name, *expected)
        if (bws_find_listed_host(*name, &present) < 0)
            bws_strings_add(&absent, *name);
    bws_strings_free(&present);
    bws_strings_free(expected);
    *expected = absent;
}

/* Returns whether any host has both forms. */
static bool pair_forms(bws_survey *survey, spelling *spellings)
{
    bws_strings full_names = sorted_hosts(survey, true);
    bool any = false;
    BWS_EACH (host, survey->hosts) {
        spelling *own = &spellings[bws_name_id(host->name)];
        own->latest_run = BWS_MAX(own->latest_run, host->run);
        ptrdiff_t at = bws_find_listed_host(host->name, &full_names);
        if (at < 0 || strcmp(full_names.at[at], host->name) == 0)
            continue;
        own->other_form = bws_intern(survey->names, full_names.at[at]);
        spellings[bws_name_id(own->other_form)].other_form = host->name;
        any = true;
    }
    bws_strings_free(&full_names);
    return any;
}

static void rename_column(bws_survey *survey, bws_table_id table, const char *name,
                          const spelling *spellings)
{
    const bws_column *column = bws_find_column(table, name);
    for (size_t i = 0; column && i < survey->tables[table].count; i++) {
        void *row = bws_survey_row(survey, table, i);
        const spelling *own = &spellings[bws_name_id(bws_cell_text(row, column))];
        if (own->other_form && !own->shares_a_run &&
            own->latest_run < spellings[bws_name_id(own->other_form)].latest_run)
            bws_cell_set_text(row, column, own->other_form);
    }
}

static void find_shared_runs(bws_survey *survey, spelling *spellings)
{
    bws_names *seen = bws_names_create();
    BWS_EACH (host, survey->hosts) {
        spelling *own = &spellings[bws_name_id(host->name)];
        if (!own->other_form)
            continue;
        char key[BWS_MAX_HOST_NAME + 16];
        BWS_FORMAT(key, "%d %s", host->run, bws_short_host_name(host->name).text);
        if (!bws_add_name(seen, key))
            own->shares_a_run = spellings[bws_name_id(own->other_form)].shares_a_run = true;
    }
    bws_names_destroy(seen);
}

void bws_unify_host_names(bws_survey *survey)
{
    spelling *spellings = bws_alloc(bws_names_count(survey->names), sizeof *spellings);
    if (pair_forms(survey, spellings)) {
        find_shared_runs(survey, spellings);
        for (bws_table_id table = 0; table < BWS_TABLES; table++) {
            rename_column(survey, table, table == BWS_HOSTS ? "name" : "host", spellings);
            rename_column(survey, table, "peer_host", spellings);
        }
    }
    free(spellings);
}
