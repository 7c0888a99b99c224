#include "model/survey.h"

#undef NDEBUG /* the checks are cheap, and a wrong answer is worse than none */
#include <assert.h>
#include <string.h>

#include "util/key_index.h"

bws_survey *bws_survey_create(void)
{
    bws_survey *survey = bws_alloc(1, sizeof *survey);
    survey->names = bws_names_create();
    survey->no_text = bws_intern(survey->names, "");
    return survey;
}

void bws_survey_destroy(bws_survey *survey)
{
    if (!survey)
        return;
    for (int table = 0; table < BWS_TABLES; table++)
        free(survey->tables[table].at);
    free(survey->packed_samples.at);
    free(survey->attributes.at);
    free(survey->facts.at);
    free(survey->accesses.at);
    bws_names_destroy(survey->names);
    free(survey);
}

void *bws_survey_row(const bws_survey *survey, bws_table_id table, size_t index)
{
    return survey->tables[table].at + index * bws_tables[table].row_bytes;
}

size_t bws_survey_row_count(const bws_survey *survey, bws_table_id table)
{
    if (table != BWS_SAMPLES)
        return survey->tables[table].count;
    size_t count = 0;
    BWS_EACH (row, survey->measurements)
        count += row->stored_samples;
    return count;
}

bws_row_walk bws_walk_rows(const bws_survey *survey, bws_table_id table, size_t first)
{
    bws_row_walk walk = {survey, table, table == BWS_SAMPLES ? 0 : first};
    if (table != BWS_SAMPLES)
        return walk;
    while (first && first >= survey->measurements.at[walk.next].stored_samples)
        first -= survey->measurements.at[walk.next++].stored_samples;
    while (first--)
        bws_next_row(&walk);
    return walk;
}

const void *bws_next_row(bws_row_walk *walk)
{
    const bws_survey *survey = walk->survey;
    if (walk->table != BWS_SAMPLES)
        return walk->next < survey->tables[walk->table].count
                   ? bws_survey_row(survey, walk->table, walk->next++)
                   : NULL;
    while (!bws_next_sample(&walk->samples)) {
        if (walk->next == survey->measurements.count)
            return NULL;
        walk->samples =
            bws_walk_samples(&survey->packed_samples, &survey->measurements.at[walk->next++]);
    }
    walk->sample_row = (bws_sample_row){(int64_t)walk->next - 1, walk->samples.sample};
    return &walk->sample_row;
}

bws_counts bws_distinct_counts(const bws_survey *survey, bws_table_id table, const char *column)
{
    const bws_column *found = bws_find_column(table, column);
    bws_key_index seen = {sizeof(int64_t)};
    bws_counts values = {0};
    for (size_t i = 0; i < survey->tables[table].count; i++) {
        int64_t value = bws_cell_count(bws_survey_row(survey, table, i), found);
        if (bws_key_number(&seen, &value) == values.count)
            BWS_PUSH(values, value);
    }
    bws_key_index_free(&seen);
    bws_sort(values.at, values.count, sizeof *values.at, bws_compare_counts);
    return values;
}

static void pool_text(bws_survey *survey, bws_table_id table, void *row)
{
    BWS_EACH_COLUMN (column, &bws_tables[table])
        if (column->type == BWS_COLUMN_TEXT)
            bws_cell_set_text(row, column, bws_intern(survey->names, bws_cell_text(row, column)));
}

static void *append(bws_survey *survey, bws_table_id table, const void *row)
{
    bws_rows *rows = &survey->tables[table];
    size_t bytes = bws_tables[table].row_bytes;
    rows->at = bws_reserve(rows->at, &rows->capacity, rows->count + 1, bytes);
    return memcpy(rows->at + rows->count++ * bytes, row, bytes);
}

void *bws_survey_add_pooled(bws_survey *survey, bws_table_id table, const void *row)
{
    /* A producer that forgets to pool does so in every row, so a few rows are enough to check. */
    if (survey->tables[table].count % 1024 == 0)
        BWS_EACH_COLUMN (column, &bws_tables[table])
            if (column->type == BWS_COLUMN_TEXT)
                assert(bws_is_pooled(survey->names, bws_cell_text(row, column)));
    return append(survey, table, row);
}

void *bws_survey_add(bws_survey *survey, bws_table_id table, const void *row)
{
    void *added = append(survey, table, row);
    pool_text(survey, table, added);
    return added;
}

void bws_survey_blank_row(bws_survey *survey, bws_table_id table, void *row)
{
    bws_row_clear(table, row);
    pool_text(survey, table, row);
}

void *bws_survey_add_blank_rows(bws_survey *survey, bws_table_id table, size_t count)
{
    bws_rows *rows = &survey->tables[table];
    size_t bytes = bws_tables[table].row_bytes;
    rows->at = bws_reserve(rows->at, &rows->capacity, rows->count + count, bytes);
    char *first = rows->at + rows->count * bytes;
    rows->count += count;
    bws_survey_blank_row(survey, table, first);
    for (size_t i = 1; i < count; i++)
        memcpy(first + i * bytes, first, bytes);
    return first;
}

void bws_survey_add_samples(bws_survey *survey, bws_measurement *measurement,
                            const bws_sample *samples, size_t count)
{
    bws_sample last;
    measurement->stored_samples = 0;
    for (size_t i = 0; i < count; i++)
        bws_pack_sample(&survey->packed_samples, measurement, &last, samples[i]);
}

bws_measurement *bws_survey_copy_measurement(bws_survey *to, const bws_survey *from,
                                             const bws_measurement *row)
{
    bws_measurement *copy = bws_survey_add(to, BWS_MEASUREMENTS, row);
    bws_copy_samples(&to->packed_samples, &from->packed_samples, copy);
    return copy;
}

void bws_survey_drop_samples(bws_survey *survey)
{
    BWS_EACH (row, survey->measurements)
        row->stored_samples = 0;
    free(survey->packed_samples.at);
    survey->packed_samples = (bws_packed_samples){0};
}

size_t bws_survey_first_out_of_order(const bws_survey *survey, bws_table_id table)
{
    for (size_t i = 1; i < survey->tables[table].count; i++)
        if (bws_tables[table].compare(bws_survey_row(survey, table, i - 1),
                                      bws_survey_row(survey, table, i)) >= 0)
            return i;
    return 0;
}

static size_t keyed_rows(const bws_survey *survey)
{
    return survey->runs.count + survey->hosts.count + survey->devices.count +
           survey->measurements.count;
}

static void index_access(bws_survey *survey, const char *label)
{
    uint32_t *number = &survey->facts.at[bws_name_id(label)].access_number;
    bws_access access;
    if (!*number && bws_access_parse(label, &access, NULL) == 0)
        *number = (uint32_t)BWS_PUSH(survey->accesses, access) + 1;
}

static void extend_span(bws_row_span *span, ptrdiff_t row)
{
    if (!span->count++)
        span->first = (uint32_t)row;
}

void bws_survey_sort(bws_survey *survey)
{
    bws_names_sort(survey->names);
    free(survey->facts.at);
    survey->facts.count = bws_names_count(survey->names);
    survey->facts.at = bws_alloc(survey->facts.count, sizeof *survey->facts.at);
    survey->accesses.count = 0;
    for (bws_table_id table = 0; table < BWS_TABLES; table++)
        bws_stable_sort(survey->tables[table].at, survey->tables[table].count,
                        bws_tables[table].row_bytes, bws_tables[table].compare);
    BWS_EACH (row, survey->measurements)
        index_access(survey, row->access);
    BWS_EACH (host, survey->hosts) {
        bws_name_facts *facts = &survey->facts.at[bws_name_id(host->name)];
        facts->latest_run = host->run;
        extend_span(&facts->hosts, host - survey->hosts.at);
    }
    BWS_EACH (device, survey->devices)
        extend_span(&survey->facts.at[bws_name_id(device->host)].devices,
                    device - survey->devices.at);
    survey->sorted_rows = keyed_rows(survey);
}

void bws_require_sorted(const bws_survey *survey)
{
    assert(survey->sorted_rows == keyed_rows(survey));
}

static void *find(const bws_survey *survey, bws_table_id table, bws_row_span rows, const void *key)
{
    bws_require_sorted(survey);
    return rows.count ? bsearch(key, bws_survey_row(survey, table, rows.first), rows.count,
                                bws_tables[table].row_bytes, bws_tables[table].compare)
                      : NULL;
}

/* A name that was pooled after the sort is no host's. */
static bws_name_facts facts_of_host(const bws_survey *survey, const char *name)
{
    assert(bws_is_pooled(survey->names, name));
    uint32_t id = bws_name_id(name);
    return id < survey->facts.count ? survey->facts.at[id] : (bws_name_facts){0};
}

bws_run *bws_survey_find_run(const bws_survey *survey, int32_t run)
{
    return find(survey, BWS_RUNS, (bws_row_span){0, (uint32_t)survey->runs.count},
                &(bws_run){.run = run});
}

bws_host *bws_survey_find_host(const bws_survey *survey, const char *name, int32_t run)
{
    return find(survey, BWS_HOSTS, facts_of_host(survey, name).hosts,
                &(bws_host){.name = name, .run = run});
}

bws_device *bws_survey_find_device(const bws_survey *survey, const char *host, int32_t run,
                                   const char *name)
{
    assert(bws_is_pooled(survey->names, name));
    return find(survey, BWS_DEVICES, facts_of_host(survey, host).devices,
                &(bws_device){.host = host, .run = run, .name = name});
}

/* Compares a row's host and run with those of `host`. */
static int compare_owner(const void *row, const bws_column *names, const bws_column *runs,
                         const bws_host *host)
{
    const char *name = bws_cell_text(row, names);
    return name == host->name ? BWS_COMPARE(bws_cell_count(row, runs), host->run)
                              : BWS_COMPARE(bws_name_id(name), bws_name_id(host->name));
}

bws_row_range bws_rows_of_host(const bws_survey *survey, bws_table_id table, const bws_host *host)
{
    size_t first = 0, count = survey->tables[table].count, end = count;
    const bws_column *names = bws_tables[table].columns,
                     *runs = count ? bws_find_column(table, "run") : NULL;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (compare_owner(bws_survey_row(survey, table, middle), names, runs, host) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < count && !compare_owner(bws_survey_row(survey, table, end), names, runs, host))
        end++;
    return (bws_row_range){first, end};
}

size_t bws_survey_device_end(const bws_survey *survey, const bws_device *device, size_t first)
{
    const bws_measurement *rows = survey->measurements.at;
    while (first < survey->measurements.count && rows[first].host == device->host &&
           rows[first].run == device->run && rows[first].device == device->name)
        first++;
    return first;
}

bool bws_survey_is_complete(const bws_survey *survey)
{
    BWS_EACH (run, survey->runs)
        if (run->complete == 0)
            return false;
    return true;
}

bool bws_survey_settle_devices(bws_survey *survey)
{
    bool any = false;
    BWS_EACH (row, survey->measurements) {
        if (row->status != BWS_FAILED && row->status != BWS_TIMEOUT)
            continue;
        bws_device *device = bws_survey_find_device(survey, row->host, row->run, row->device);
        if (device && device->status == BWS_DEVICE_OK) {
            device->status = row->status == BWS_FAILED ? BWS_DEVICE_FAILED : BWS_DEVICE_TIMEOUT;
            device->reason = row->reason;
            device->blameless = row->blameless;
            any = true;
        }
    }
    return any;
}

bws_host *bws_survey_add_missing_host(bws_survey *survey, const char *name, const char *reason)
{
    bws_host row;
    bws_row_clear(BWS_HOSTS, &row);
    row.name = name;
    row.run = 1;
    row.status = BWS_HOST_MISSING;
    row.reason = reason;
    row.absent = 0;
    return bws_survey_add(survey, BWS_HOSTS, &row);
}

bws_host *bws_survey_add_absent_host(bws_survey *survey, const char *name, const char *reason)
{
    bws_host *row = bws_survey_add_missing_host(survey, name, reason);
    row->absent = 1;
    return row;
}
