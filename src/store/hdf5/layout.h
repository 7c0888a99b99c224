/* What the file's writer and its reader must agree on. */
#ifndef BWS_STORE_HDF5_LAYOUT_H
#define BWS_STORE_HDF5_LAYOUT_H

#include "model/columns.h"
#include "util/text.h"

#define BWS_CHUNK_ROWS ((size_t)16384)

/* HDF5 clears its conversion buffer for each read and write, so its own 1 MiB is slow. This holds a
 * whole chunk: with less, a write would compress the chunk once for each part. */
#define BWS_CONVERSION_BYTES (BWS_CHUNK_ROWS * sizeof(int64_t))

/* The values of one column in one chunk. */
typedef union {
    int64_t counts[BWS_CHUNK_ROWS];
    double reals[BWS_CHUNK_ROWS];
    const char *texts[BWS_CHUNK_ROWS];
} bws_cell_block;

/* An attribute of a column with several chunks: the rows in those that were written. It lets the
 * reader tell a chunk that was lost from one that was left out. */
#define BWS_STORED_ROWS "stored_rows"

#define BWS_AXIS_COLUMNS 3 /* a measurement's host, device and access index the root's scales */

static inline bool bws_h5_is_axis(bws_table_id table, const bws_column *column)
{
    return table == BWS_MEASUREMENTS && column - bws_tables[table].columns < BWS_AXIS_COLUMNS;
}

/* The path of the list of names that a column's indexes refer to, or "" if it stores no indexes. */
static inline bws_phrase bws_h5_names_path(bws_table_id table, const bws_column *column)
{
    if (!(bws_tables[table].flags & BWS_TABLE_INDEXED) || !bws_column_has_text(column))
        return (bws_phrase){""};
    if (table == BWS_MEASUREMENTS)
        return bws_phrase_of("%s/%s", bws_h5_is_axis(table, column) ? "" : "/names", column->name);
    return bws_phrase_of("/names/%s_%s", bws_tables[table].name, column->name);
}

#endif
