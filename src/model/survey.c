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
    for (int table = 0; table < BWS_TABLES; table++) {
        free(survey->tables[table].at);
        free(survey->rows_of_hosts[table]);
    }
    free(survey->packed_samples.at);
    free(survey->attributes.at);
    free(survey->facts.at);
    free(survey->rows_of_devices);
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

char *bws_survey_reserve(bws_survey *survey, bws_table_id table, size_t count)
{
    bws_rows *rows = &survey->tables[table];
    size_t bytes = bws_tables[table].row_bytes;
    rows->at = bws_reserve(rows->at, &rows->capacity, rows->count + count, bytes);
    return rows->at + rows->count * bytes;
}

static void *append(bws_survey *survey, bws_table_id table, const void *row)
{
    void *added = memcpy(bws_survey_reserve(survey, table, 1), row, bws_tables[table].row_bytes);
    survey->tables[table].count++;
    return added;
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
    size_t bytes = bws_tables[table].row_bytes;
    char *first = bws_survey_reserve(survey, table, count);
    survey->tables[table].count += count;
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
