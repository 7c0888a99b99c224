/* Finding tables and columns by name, and blank rows. */
#include <math.h>
#include <string.h>

#include "model/columns.h"
#include "util/text.h"

bws_table_id bws_find_table(const char *name)
{
    bws_table_id table = 0;
    while (table < BWS_FILE_TABLES && strcmp(bws_tables[table].name, name) != 0)
        table++;
    return table;
}

const bws_column *bws_find_column(bws_table_id table, const char *name)
{
    BWS_EACH_COLUMN (column, &bws_tables[table])
        if (strcmp(column->name, name) == 0)
            return column;
    return NULL;
}

void bws_row_clear(bws_table_id table, void *row)
{
    memset(row, 0, bws_tables[table].row_bytes);
    BWS_EACH_COLUMN (column, &bws_tables[table]) {
        if (column->type == BWS_COLUMN_COUNT)
            bws_cell_set_count(row, column, -1);
        else if (column->type == BWS_COLUMN_REAL)
            bws_cell_set_real(row, column, NAN);
        else if (column->type == BWS_COLUMN_TEXT)
            bws_cell_set_text(row, column, "");
        else
            bws_cell_set_count(row, column,
                               bws_find_name("", column->choices, column->choice_count));
    }
}

bws_measurement bws_blank_measurement(void)
{
    bws_measurement blank;
    bws_row_clear(BWS_MEASUREMENTS, &blank);
    return blank;
}
