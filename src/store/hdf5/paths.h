/* Where the file keeps what its writer and its reader must agree on. */
#ifndef BWS_STORE_HDF5_PATHS_H
#define BWS_STORE_HDF5_PATHS_H

#include "model/columns.h"
#include "util/text.h"

#define BWS_AXIS_COLUMNS 3 /* a measurement's host, device and access index the root's scales */

static inline bool bws_h5_is_axis(bws_table_id table, const bws_column *column)
{
    return table == BWS_MEASUREMENTS && column - bws_tables[table].columns < BWS_AXIS_COLUMNS;
}

/* The list of names that a column indexes, or "" where it holds its values itself. */
static inline bws_phrase bws_h5_names_path(bws_table_id table, const bws_column *column)
{
    bws_phrase path = {""};
    if (!(bws_tables[table].flags & BWS_TABLE_INDEXED) || !bws_column_has_text(column))
        return path;
    if (table == BWS_MEASUREMENTS)
        BWS_FORMAT(path.text, "%s/%s", bws_h5_is_axis(table, column) ? "" : "/names", column->name);
    else
        BWS_FORMAT(path.text, "/names/%s_%s", bws_tables[table].name, column->name);
    return path;
}

#endif
