#include "report/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/csv.h"
#include "util/units.h"

void bws_json_row(bws_json *json, bws_table_id table, const void *row)
{
    bws_json_open(json, NULL, '{');
    BWS_EACH_COLUMN (column, &bws_tables[table]) {
        if (column->is_signed && bws_cell_count(row, column) < 0)
            bws_json_real(json, column->name, (double)bws_cell_count(row, column));
        else if (column->type == BWS_COLUMN_COUNT)
            bws_json_count(json, column->name, bws_cell_count(row, column));
        else if (column->type == BWS_COLUMN_REAL)
            bws_json_real(json, column->name, bws_cell_real(row, column));
        else
            bws_json_text(json, column->name, bws_cell_text(row, column));
    }
    bws_json_close(json, '}');
}

void bws_json_table(bws_json *json, const bws_survey *survey, bws_table_id table)
{
    bws_json_open(json, bws_tables[table].name, '[');
    bws_row_walk rows = bws_walk_rows(survey, table, 0);
    for (const void *row; (row = bws_next_row(&rows));)
        bws_json_row(json, table, row);
    bws_json_close(json, ']');
}

static void add_cell(bws_buffer *line, const void *row, const bws_column *column)
{
    char number[32] = "";
    if (bws_column_has_text(column))
        bws_csv_add_text(line, bws_cell_text(row, column));
    else if (column->type == BWS_COLUMN_COUNT &&
             (column->is_signed || bws_cell_count(row, column) >= 0))
        BWS_FORMAT(number, "%" PRId64, bws_cell_count(row, column));
    else if (column->type == BWS_COLUMN_REAL && isfinite(bws_cell_real(row, column)))
        bws_real_text(bws_cell_real(row, column), number);
    bws_buffer_add(line, number, strlen(number));
}

void bws_print_csv(FILE *out, const bws_survey *survey, bws_table_id table)
{
    const bws_table *layout = &bws_tables[table];
    BWS_EACH_COLUMN (column, layout)
        fprintf(out, "%s%s", column == layout->columns ? "" : ",", column->name);
    fputc('\n', out);
    bws_buffer line = {0};
    bws_row_walk rows = bws_walk_rows(survey, table, 0);
    for (const void *row; (row = bws_next_row(&rows)); line.count = 0) {
        BWS_EACH_COLUMN (column, layout) {
            bws_buffer_add(&line, ",", column != layout->columns);
            add_cell(&line, row, column);
        }
        fprintf(out, "%s\n", line.at);
    }
    free(line.at);
}
