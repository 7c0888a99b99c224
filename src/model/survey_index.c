/* The order of a survey's rows, and the look-ups that rest on it. */
#undef NDEBUG /* the checks are cheap, and a wrong answer is worse than none */
#include <assert.h>

#include "model/survey.h"

/* A name that was pooled after the sort is no host's. */
static bws_host *find_host(const bws_survey *survey, const char *name, int32_t run)
{
    uint32_t id = bws_name_id(name);
    bws_row_span rows = id < survey->facts.count ? survey->facts.at[id].hosts : (bws_row_span){0};
    return rows.count
               ? bsearch(&(bws_host){.name = name, .run = run}, &survey->hosts.at[rows.first],
                         rows.count, sizeof(bws_host), bws_tables[BWS_HOSTS].compare)
               : NULL;
}

static void extend_span(bws_row_span *span, size_t row)
{
    if (!span->count++)
        span->first = (uint32_t)row;
}

/* Such a table follows the hosts, and is ordered by its first field, `host`, and by `run`. */
static bool is_of_hosts(bws_table_id table)
{
    return table > BWS_HOSTS && !(bws_tables[table].flags & BWS_TABLE_DERIVED);
}

/* Notes where each host's rows are. Returns whether every row comes after the one before it. */
static bool index_rows(bws_survey *survey, bws_table_id table)
{
    const bws_table *layout = &bws_tables[table];
    size_t count = survey->sorted_rows[table] = survey->tables[table].count;
    free(survey->rows_of_hosts[table]);
    bws_row_span *spans = survey->rows_of_hosts[table] =
        count && is_of_hosts(table) ? bws_alloc(survey->hosts.count, sizeof *spans) : NULL;
    const bws_column *runs = spans ? bws_find_column(table, "run") : NULL;
    const bws_host *host = NULL;
    const char *row = survey->tables[table].at;
    bool is_in_order = true;
    for (size_t i = 0; i < count; i++, row += layout->row_bytes) {
        is_in_order = is_in_order && (!i || layout->compare(row - layout->row_bytes, row) < 0);
        if (!spans)
            continue;
        const char *name = bws_cell_text(row, layout->columns);
        int32_t run = (int32_t)bws_cell_count(row, runs);
        if (!host || host->name != name || host->run != run)
            host = find_host(survey, name, run);
        if (host)
            extend_span(&spans[host - survey->hosts.at], i);
    }
    return is_in_order;
}

static void index_hosts(bws_survey *survey)
{
    BWS_EACH (host, survey->hosts) {
        bws_name_facts *facts = &survey->facts.at[bws_name_id(host->name)];
        facts->latest_run = host->run;
        extend_span(&facts->hosts, (size_t)(host - survey->hosts.at));
    }
}

static void index_access(bws_survey *survey, const char *label)
{
    uint32_t *number = &survey->facts.at[bws_name_id(label)].access_number;
    bws_access access;
    if (!*number && bws_access_parse(label, &access, NULL) == 0)
        *number = (uint32_t)BWS_PUSH(survey->accesses, access) + 1;
}

/* Devices and measurements are in the same order. */
static void index_measurements(bws_survey *survey)
{
    const bws_device *devices = survey->devices.at;
    size_t count = survey->devices.count, next = 0;
    free(survey->rows_of_devices);
    survey->rows_of_devices = bws_alloc(count, sizeof *survey->rows_of_devices);
    survey->accesses.count = 0;
    bws_device key = {0};
    int order = -1; /* of the next device against the key */
    BWS_EACH (row, survey->measurements) {
        index_access(survey, row->access);
        if (row->host != key.host || row->run != key.run || row->device != key.name) {
            key = (bws_device){row->host, row->device, row->run};
            order = -1;
            while (next < count &&
                   (order = bws_tables[BWS_DEVICES].compare(&devices[next], &key)) < 0)
                next++;
        }
        if (!order)
            extend_span(&survey->rows_of_devices[next], (size_t)(row - survey->measurements.at));
    }
}

static uint32_t rank_of_host(const void *row)
{
    return bws_name_id(*(const char *const *)row);
}

bws_table_id bws_survey_sort(bws_survey *survey)
{
    bws_names_sort(survey->names);
    free(survey->facts.at);
    survey->facts.count = bws_names_count(survey->names);
    survey->facts.at = bws_alloc(survey->facts.count, sizeof *survey->facts.at);
    bws_table_id repeating = BWS_TABLES;
    for (bws_table_id table = 0; table < BWS_TABLES; table++) {
        if (!index_rows(survey, table)) {
            bws_sort_by_rank(survey->tables[table].at, survey->tables[table].count,
                             bws_tables[table].row_bytes, is_of_hosts(table) ? rank_of_host : NULL,
                             bws_tables[table].compare);
            if (!index_rows(survey, table))
                repeating = BWS_MIN(repeating, table);
        }
        if (table == BWS_HOSTS)
            index_hosts(survey);
    }
    index_measurements(survey);
    return repeating;
}

static bool is_sorted(const bws_survey *survey, bws_table_id table)
{
    return survey->sorted_rows[table] == survey->tables[table].count;
}

void bws_require_sorted(const bws_survey *survey)
{
    assert(is_sorted(survey, BWS_RUNS) && is_sorted(survey, BWS_HOSTS) &&
           is_sorted(survey, BWS_DEVICES) && is_sorted(survey, BWS_MEASUREMENTS));
}

bws_run *bws_survey_find_run(const bws_survey *survey, int32_t run)
{
    bws_require_sorted(survey);
    return survey->runs.count ? bsearch(&(bws_run){.run = run}, survey->runs.at, survey->runs.count,
                                        sizeof(bws_run), bws_tables[BWS_RUNS].compare)
                              : NULL;
}

bws_host *bws_survey_find_host(const bws_survey *survey, const char *name, int32_t run)
{
    bws_require_sorted(survey);
    assert(bws_is_pooled(survey->names, name));
    return find_host(survey, name, run);
}

bws_device *bws_survey_find_device(const bws_survey *survey, const char *host, int32_t run,
                                   const char *name)
{
    assert(bws_is_pooled(survey->names, name));
    const bws_host *owner = bws_survey_find_host(survey, host, run);
    bws_row_range rows = owner ? bws_rows_of_host(survey, BWS_DEVICES, owner) : (bws_row_range){0};
    return rows.first < rows.end ? bsearch(&(bws_device){.host = host, .run = run, .name = name},
                                           &survey->devices.at[rows.first], rows.end - rows.first,
                                           sizeof(bws_device), bws_tables[BWS_DEVICES].compare)
                                 : NULL;
}

bws_row_range bws_rows_of_host(const bws_survey *survey, bws_table_id table, const bws_host *host)
{
    size_t at = (size_t)(host - survey->hosts.at);
    assert(is_of_hosts(table) && is_sorted(survey, table) && at < survey->sorted_rows[BWS_HOSTS]);
    const bws_row_span *spans = survey->rows_of_hosts[table];
    return spans ? (bws_row_range){spans[at].first, (size_t)spans[at].first + spans[at].count}
                 : (bws_row_range){0};
}

bws_device_rows bws_rows_of_device(const bws_survey *survey, const bws_device *device)
{
    bws_require_sorted(survey);
    bws_row_span rows = survey->rows_of_devices[device - survey->devices.at];
    return (bws_device_rows){rows.count ? &survey->measurements.at[rows.first] : NULL, rows.count};
}
