/* The file's attributes, dimension scales and tables. */
#include <math.h>
#include <string.h>

#include "store/hdf5/layout.h"
#include "store/hdf5/write.h"
#include "util/key_index.h"

typedef struct {
    const bws_survey *survey;
    const bws_h5_axes *axes;
    bws_table_id id;
    hsize_t rows;
    hid_t names_group, group, row_scale;
} table_writer;

typedef struct {
    const bws_column *column;
    hid_t dataset;
    bws_h5_axis axis; /* all zero unless its text is stored as indexes */
    int64_t stored_rows;
} column_writer;

/* Writes the column's distinct texts, or its choices, as a dimension scale. */
static bws_h5_axis write_axis(bws_h5_writer *out, hid_t parent, const char *name,
                              const char *description, const bws_survey *survey, bws_table_id table,
                              const bws_column *column)
{
    size_t pool = bws_names_count(survey->names);
    bws_h5_axis axis = {.index_of = bws_alloc(pool, sizeof *axis.index_of)};
    const char **by_id = bws_alloc(pool, sizeof *by_id);
    for (size_t i = 0; i < column->choice_count; i++)
        BWS_PUSH(axis.names, column->choices[i]);
    for (size_t i = 0; !column->choices && i < survey->tables[table].count; i++) {
        const char *text = bws_cell_text(bws_survey_row(survey, table, i), column);
        by_id[bws_name_id(text)] = text;
    }
    for (size_t id = 0; id < pool; id++)
        if (by_id[id])
            axis.index_of[id] = (int32_t)BWS_PUSH(axis.names, by_id[id]);
    free(by_id);
    hsize_t count = axis.names.count;
    axis.scale = bws_h5_dataset(
        out, parent, &(bws_h5_dataset_spec){name, description, NULL, out->text_type, 1, {count}});
    bws_h5_write_block(out, axis.scale, out->text_type, 1, &(hsize_t){0}, &count, axis.names.at);
    return axis;
}

static void close_axis(bws_h5_writer *out, const bws_h5_axis *axis)
{
    CHECK(H5Dclose(axis->scale));
    free(axis->names.at);
    free(axis->index_of);
}

static hid_t add_column(bws_h5_writer *out, const table_writer *table, bws_h5_dataset_spec spec)
{
    spec.rank = 1;
    spec.shape[0] = table->rows;
    spec.chunk[0] = spec.type == out->text_type ? 0 : BWS_MIN(table->rows, BWS_CHUNK_ROWS);
    spec.scales[0] = table->row_scale;
    return bws_h5_dataset(out, table->group, &spec);
}

/* Measured reals do not compress, but some columns, such as the peak, repeat a few values. A short
 * column is always compressed: a damaged address could otherwise lead to a run of zeros, which
 * passes as zeros with a right checksum. */
static bool is_incompressible(const table_writer *table, const bws_column *column)
{
    enum { ROWS = 1024, REPEATS = 16 };
    if (column->type != BWS_COLUMN_REAL || table->rows < ROWS)
        return false;
    bws_key_index values = {sizeof(double)};
    bws_row_walk rows = bws_walk_rows(table->survey, table->id, 0);
    for (size_t i = 0; i < ROWS; i++)
        bws_key_number(&values, &(double){bws_cell_real(bws_next_row(&rows), column)});
    size_t distinct = values.keys.count;
    bws_key_index_free(&values);
    return distinct > ROWS / REPEATS;
}

static column_writer open_plain_column(bws_h5_writer *out, const table_writer *table,
                                       const bws_column *column)
{
    hid_t type = bws_column_has_text(column)       ? out->text_type
                 : column->type == BWS_COLUMN_REAL ? H5T_IEEE_F64LE
                 : column->size == 8               ? H5T_STD_I64LE
                                                   : H5T_STD_I32LE;
    bws_h5_dataset_spec spec = {column->name, column->description, column->units, type,
                                .is_incompressible = is_incompressible(table, column)};
    return (column_writer){column, add_column(out, table, spec)};
}

static column_writer open_indexed_column(bws_h5_writer *out, const table_writer *table,
                                         const bws_column *column, const char *names_path)
{
    const bws_h5_axes *axes = table->axes;
    const bws_h5_axis root_axes[BWS_AXIS_COLUMNS] = {axes->host, axes->device, axes->access};
    hid_t dataset = add_column(
        out, table, (bws_h5_dataset_spec){column->name, column->description, NULL, H5T_STD_I32LE});
    bws_h5_text_attribute(out, dataset, "names", names_path);
    if (bws_h5_is_axis(table->id, column))
        return (column_writer){column, dataset, root_axes[column - bws_tables[table->id].columns]};
    return (column_writer){column, dataset,
                           write_axis(out, table->names_group, strrchr(names_path, '/') + 1,
                                      column->description, table->survey, table->id, column)};
}

static void close_column(bws_h5_writer *out, const table_writer *table, const column_writer *to)
{
    if (table->rows > BWS_CHUNK_ROWS && !bws_column_has_text(to->column))
        bws_h5_count_attribute(out, to->dataset, BWS_STORED_ROWS, to->stored_rows);
    if (to->axis.index_of && !bws_h5_is_axis(table->id, to->column))
        close_axis(out, &to->axis);
    CHECK(H5Dclose(to->dataset));
}

/* Returns the type of the values that it put in `cells`, or 0 if none of them is known. */
static hid_t gather_cells(const bws_h5_writer *out, const column_writer *to, const char *rows,
                          size_t row_bytes, size_t count, bws_cell_block *cells)
{
    const bws_column column = *to->column; /* a copy, so that the compiler can hoist its tests */
    const int32_t *index_of = to->axis.index_of;
    bool is_any_known = false;
    if (column.type == BWS_COLUMN_REAL) {
        for (size_t i = 0; i < count; i++, rows += row_bytes) {
            cells->reals[i] = bws_cell_real(rows, &column);
            is_any_known |= !isnan(cells->reals[i]);
        }
        return is_any_known ? H5T_NATIVE_DOUBLE : 0;
    }
    if (bws_column_has_text(&column) && !index_of) {
        for (size_t i = 0; i < count; i++, rows += row_bytes)
            cells->texts[i] = bws_cell_text(rows, &column);
        return out->text_type;
    }
    for (size_t i = 0; i < count; i++, rows += row_bytes) {
        cells->counts[i] = column.type == BWS_COLUMN_TEXT
                               ? index_of[bws_name_id(bws_cell_text(rows, &column))]
                               : bws_cell_count(rows, &column);
        is_any_known |= cells->counts[i] != -1;
    }
    return is_any_known ? H5T_NATIVE_INT64 : 0;
}

/* Writes all columns of one chunk's rows before the next, while those rows are in the cache. A
 * chunk in which nothing is known is left out. */
static void write_rows(bws_h5_writer *out, const table_writer *table, column_writer *columns)
{
    const bws_table *layout = &bws_tables[table->id];
    bool is_packed = table->id == BWS_SAMPLES;
    bws_sample_row *unpacked = bws_alloc(is_packed ? BWS_CHUNK_ROWS : 0, sizeof *unpacked);
    bws_cell_block *cells = bws_alloc(1, sizeof *cells);
    bws_row_walk walk = bws_walk_rows(table->survey, table->id, 0);
    for (hsize_t start = 0; start < table->rows; start += BWS_CHUNK_ROWS) {
        hsize_t count = BWS_MIN(BWS_CHUNK_ROWS, table->rows - start);
        for (size_t i = 0; is_packed && i < count; i++)
            unpacked[i] = *(const bws_sample_row *)bws_next_row(&walk);
        const char *rows =
            is_packed ? (void *)unpacked : bws_survey_row(table->survey, table->id, start);
        for (size_t i = 0; i < count; i++)
            cells->counts[i] = (int64_t)(start + i);
        bws_h5_write_block(out, table->row_scale, H5T_NATIVE_INT64, 1, &start, &count, cells);
        for (column_writer *to = columns; to < columns + layout->column_count; to++) {
            hid_t type = gather_cells(out, to, rows, layout->row_bytes, count, cells);
            if (!type)
                continue;
            bws_h5_write_block(out, to->dataset, type, 1, &start, &count, cells);
            to->stored_rows += (int64_t)count;
        }
    }
    free(cells);
    free(unpacked);
}

static void write_derived_column(bws_h5_writer *out, const table_writer *table,
                                 const bws_h5_derived_column *column)
{
    int32_t *values = bws_alloc(table->rows, sizeof *values);
    column->fill(table->survey, values);
    hid_t dataset = add_column(
        out, table, (bws_h5_dataset_spec){column->name, column->description, NULL, H5T_STD_I32LE});
    bws_h5_write_block(out, dataset, H5T_NATIVE_INT32, 1, &(hsize_t){0}, &table->rows, values);
    CHECK(H5Dclose(dataset));
    free(values);
}

static void write_table(bws_h5_writer *out, hid_t file, hid_t names_group, const bws_survey *survey,
                        bws_table_id id, const bws_h5_axes *axes)
{
    const bws_table *layout = &bws_tables[id];
    table_writer table = {survey, axes, id, bws_survey_row_count(survey, id), names_group};
    table.group = bws_h5_group(out, file, layout->name);
    table.row_scale = add_column(
        out, &table, (bws_h5_dataset_spec){"row", "the row, from 0", NULL, H5T_STD_I64LE});
    column_writer *columns = bws_alloc(layout->column_count, sizeof *columns);
    for (size_t c = 0; c < layout->column_count; c++) {
        bws_phrase path = bws_h5_names_path(id, &layout->columns[c]);
        columns[c] = *path.text ? open_indexed_column(out, &table, &layout->columns[c], path.text)
                                : open_plain_column(out, &table, &layout->columns[c]);
    }
    write_rows(out, &table, columns);
    for (size_t c = 0; c < layout->column_count; c++)
        close_column(out, &table, &columns[c]);
    free(columns);
    for (const bws_h5_derived_column *column = bws_h5_derived_columns; column->name; column++)
        if (column->table == id)
            write_derived_column(out, &table, column);
    CHECK(H5Dclose(table.row_scale));
    CHECK(H5Gclose(table.group));
}

static void write_attributes(bws_h5_writer *out, hid_t file, const bws_survey *survey)
{
    const bws_run *latest = &survey->runs.at[survey->runs.count - 1];
    bws_h5_count_attribute(out, file, "format_version", BWS_FORMAT_VERSION);
    BWS_EACH_COLUMN (column, &bws_tables[BWS_RUNS])
        if (column->type == BWS_COLUMN_TEXT)
            bws_h5_text_attribute(out, file, column->name, bws_cell_text(latest, column));
    bws_h5_count_attribute(out, file, "complete", bws_survey_is_complete(survey));
    BWS_EACH (attribute, survey->attributes)
        bws_h5_text_attribute(out, file, attribute->key, attribute->value);
}

void bws_h5_write_contents(bws_h5_writer *out, hid_t file, bws_survey *survey,
                           bws_samples_after after)
{
    write_attributes(out, file, survey);
    bws_h5_axes axes;
    axes.host = write_axis(out, file, "host", "every host, answering or not", survey, BWS_HOSTS,
                           bws_find_column(BWS_HOSTS, "name"));
    axes.device = write_axis(out, file, "device", "every device that has a measurement", survey,
                             BWS_MEASUREMENTS, bws_find_column(BWS_MEASUREMENTS, "device"));
    axes.access = write_axis(out, file, "access", "every access label", survey, BWS_MEASUREMENTS,
                             bws_find_column(BWS_MEASUREMENTS, "access"));
    bws_h5_write_arrays(out, file, survey, &axes);
    hid_t names_group = bws_h5_group(out, file, "names");
    write_table(out, file, names_group, survey, BWS_SAMPLES, &axes);
    if (after == BWS_DROP_SAMPLES)
        bws_survey_drop_samples(survey);
    for (bws_table_id table = 0; table < BWS_TABLES; table++)
        write_table(out, file, names_group, survey, table, &axes);
    CHECK(H5Gclose(names_group));
    close_axis(out, &axes.host);
    close_axis(out, &axes.device);
    close_axis(out, &axes.access);
}
