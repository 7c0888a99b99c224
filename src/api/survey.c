#include "bwsurvey/survey.h"

#include <string.h>

#include "store/survey_file.h"

bws_survey *bws_survey_open(const char *path, unsigned flags, bws_error *err)
{
    if (!path || flags & ~BWS_OPEN_TO_JUDGE)
        return bws_error_set(err, "the path is NULL, or a flag is unknown"), NULL;
    return bws_survey_read(
        path, flags ? BWS_WITHOUT_SAMPLES : BWS_WITH_SAMPLES | BWS_WITH_PLOT_TABLES, NULL, err);
}

void bws_survey_close(bws_survey *survey)
{
    bws_survey_destroy(survey);
}

/* Its id, or -1. */
static int find_table(const bws_survey *survey, const char *name, bws_error *err)
{
    if (!survey || !name)
        return bws_fail(err, "the survey or the table's name is NULL");
    for (int id = 0; id < BWS_FILE_TABLES; id++)
        if (strcmp(bws_tables[id].name, name) == 0)
            return id;
    return bws_fail_as(err, BWS_ERROR_NOT_FOUND, "a survey has no table '%s'", name);
}

static bws_value_type type_of(const bws_column *column)
{
    return bws_column_has_text(column)       ? BWS_VALUE_TEXT
           : column->type == BWS_COLUMN_REAL ? BWS_VALUE_REAL
                                             : BWS_VALUE_COUNT;
}

const char *bws_survey_table(const bws_survey *survey, size_t index)
{
    return survey && index < BWS_FILE_TABLES ? bws_tables[index].name : NULL;
}

const char *bws_survey_column(const bws_survey *survey, const char *table, size_t index,
                              bws_value_type *type)
{
    int id = find_table(survey, table, NULL);
    if (id < 0 || index >= bws_tables[id].column_count)
        return NULL;
    if (type)
        *type = type_of(&bws_tables[id].columns[index]);
    return bws_tables[id].columns[index].name;
}

int bws_survey_rows(const bws_survey *survey, const char *table, size_t *rows, bws_error *err)
{
    int id = find_table(survey, table, err);
    if (id < 0)
        return -1;
    *rows = bws_survey_row_count(survey, (bws_table_id)id);
    return 0;
}

static int copy_cells(const bws_survey *survey, const char *table, const char *name, size_t first,
                      size_t count, bws_value_type type, void *values, bws_error *err)
{
    static const char *const type_names[] = {"counts", "reals", "texts"};
    int id = find_table(survey, table, err);
    if (id < 0)
        return -1;
    const bws_column *column = name ? bws_find_column((bws_table_id)id, name) : NULL;
    if (!column)
        return bws_fail_as(err, BWS_ERROR_NOT_FOUND, "/%s has no column '%s'", table,
                           name ? name : "");
    if (type_of(column) != type)
        return bws_fail(err, "/%s/%s holds %s, not %s", table, name, type_names[type_of(column)],
                        type_names[type]);
    size_t rows = bws_survey_row_count(survey, (bws_table_id)id);
    if (first > rows || count > rows - first)
        return bws_fail_as(err, BWS_ERROR_NOT_FOUND, "/%s has only %zu rows", table, rows);
    bws_row_walk walk = bws_walk_rows(survey, (bws_table_id)id, first);
    for (size_t i = 0; i < count; i++) {
        const void *row = bws_next_row(&walk);
        if (type == BWS_VALUE_COUNT)
            ((int64_t *)values)[i] = bws_cell_count(row, column);
        else if (type == BWS_VALUE_REAL)
            ((double *)values)[i] = bws_cell_real(row, column);
        else
            ((const char **)values)[i] = bws_cell_text(row, column);
    }
    return 0;
}

int bws_survey_counts(const bws_survey *survey, const char *table, const char *column, size_t first,
                      size_t count, int64_t *values, bws_error *err)
{
    return copy_cells(survey, table, column, first, count, BWS_VALUE_COUNT, values, err);
}

int bws_survey_reals(const bws_survey *survey, const char *table, const char *column, size_t first,
                     size_t count, double *values, bws_error *err)
{
    return copy_cells(survey, table, column, first, count, BWS_VALUE_REAL, values, err);
}

int bws_survey_texts(const bws_survey *survey, const char *table, const char *column, size_t first,
                     size_t count, const char **values, bws_error *err)
{
    return copy_cells(survey, table, column, first, count, BWS_VALUE_TEXT, values, err);
}
