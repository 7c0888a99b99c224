/* The file's attributes, dimension scales and tables. */
#include <string.h>

#include "store/hdf5/paths.h"
#include "store/hdf5/writer.h"
#include "util/key_index.h"

typedef struct {
    const bws_survey *survey;
    bws_table_id id;
    hsize_t rows;
    hid_t group, row_scale;
} table_writer;

static bws_h5_chunked add_column(bws_h5_writer *out, const table_writer *table,
                                 bws_h5_dataset_spec spec)
{
    spec.rank = 1;
    spec.shape[0] = table->rows;
    spec.chunk[0] = spec.type == out->text_type ? 0 : BWS_MIN(table->rows, BWS_BLOCK_ROWS);
    spec.scales[0] = table->row_scale;
    return bws_h5_chunked_dataset(out, table->group, &spec);
}

static bws_h5_column_writer begin_indexed_column(bws_h5_writer *out, const table_writer *table,
                                                 hid_t names_group, const bws_column *column,
                                                 bws_h5_axis *names)
{
    bws_h5_column_writer writer = {
        add_column(out, table,
                   (bws_h5_dataset_spec){column->name, column->description, NULL, H5T_STD_I32LE}),
        names->index_of};
    bws_phrase path = bws_h5_names_path(table->id, column);
    bws_h5_text_attribute(out, writer.stored.dataset, "names", path.text);
    for (size_t i = 0; column->choices && i < column->choice_count; i++)
        BWS_PUSH(names->names, column->choices[i]);
    if (!bws_h5_is_axis(table->id, column))
        bws_h5_write_names(out, names_group, strrchr(path.text, '/') + 1, column->description,
                           names);
    return writer;
}

/* Some real columns, such as the peak, repeat a few values. The first rows tell. */
static bool is_noisy(const table_writer *table, const bws_column *column)
{
    enum { ROWS = 1024, REPEATS = 16 };
    if (column->type != BWS_COLUMN_REAL || table->id == BWS_SAMPLES || table->rows < ROWS)
        return column->type == BWS_COLUMN_REAL;
    bws_key_index values = {sizeof(double)};
    for (size_t i = 0; i < ROWS; i++) {
        const void *row = bws_survey_row(table->survey, table->id, i);
        bws_key_number(&values, &(double){bws_cell_real(row, column)});
    }
    size_t distinct = values.keys.count;
    bws_key_index_free(&values);
    return distinct > ROWS / REPEATS;
}

static bws_h5_column_writer begin_plain_column(bws_h5_writer *out, const table_writer *table,
                                               const bws_column *column)
{
    hid_t type = bws_column_has_text(column)       ? out->text_type
                 : column->type == BWS_COLUMN_REAL ? H5T_IEEE_F64LE
                 : column->size == 8               ? H5T_STD_I64LE
                                                   : H5T_STD_I32LE;
    return (bws_h5_column_writer){
        add_column(out, table,
                   (bws_h5_dataset_spec){column->name, column->description, column->units, type,
                                         .is_noisy = is_noisy(table, column)})};
}

static void write_answer(bws_h5_writer *out, const table_writer *table, const bws_h5_answer *answer)
{
    int32_t *values = bws_alloc(table->rows, sizeof *values);
    answer->fill(table->survey, values);
    bws_h5_chunked stored = add_column(
        out, table, (bws_h5_dataset_spec){answer->name, answer->description, NULL, H5T_STD_I32LE});
    bws_h5_value *cells = bws_alloc(stored.chunk_values, sizeof *cells);
    bws_buffer chunk = {0};
    for (hsize_t start = 0; start < table->rows; start += BWS_BLOCK_ROWS) {
        size_t count = BWS_MIN(BWS_BLOCK_ROWS, table->rows - start);
        for (size_t i = 0; i < count; i++)
            cells[i].count = values[start + i];
        bws_h5_encode_chunk(&stored, cells, count, &chunk);
        bws_h5_write_chunk(out, &stored, &start, &chunk);
    }
    H5Dclose(stored.dataset);
    free(chunk.at);
    free(cells);
    free(values);
}

/* Takes over the names of its columns. */
static void write_table(bws_h5_writer *out, hid_t file, hid_t names_group, const bws_survey *survey,
                        bws_table_id id, bws_h5_axis *names)
{
    const bws_table *layout = &bws_tables[id];
    table_writer table = {survey, id, bws_survey_row_count(survey, id),
                          bws_h5_group(out, file, layout->name)};
    bws_h5_column_writer *writers = bws_alloc(layout->column_count + 1, sizeof *writers);
    writers[layout->column_count].stored = add_column(
        out, &table, (bws_h5_dataset_spec){"row", "the row, from 0", NULL, H5T_STD_I64LE});
    table.row_scale = writers[layout->column_count].stored.dataset;
    for (size_t c = 0; c < layout->column_count; c++) {
        const bws_column *column = &layout->columns[c];
        writers[c] = *bws_h5_names_path(id, column).text
                         ? begin_indexed_column(out, &table, names_group, column, &names[c])
                         : begin_plain_column(out, &table, column);
    }
    bws_h5_write_cells(out, survey, id, table.rows, writers);
    for (size_t c = 0; c < layout->column_count; c++) {
        H5Dclose(writers[c].stored.dataset);
        bws_h5_release_names(&names[c]);
    }
    free(names);
    free(writers);
    for (const bws_h5_answer *answer = bws_h5_answers; answer->name; answer++)
        if (answer->table == id)
            write_answer(out, &table, answer);
    H5Dclose(table.row_scale);
    H5Gclose(table.group);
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
    /* The host axis has the hosts without a measurement too. */
    bws_h5_axis *of_hosts = bws_h5_distinct_names(survey, BWS_HOSTS),
                *keys = bws_h5_distinct_names(survey, BWS_MEASUREMENTS);
    bws_h5_release_names(&keys[0]);
    keys[0] = of_hosts[0];
    free(of_hosts);
    write_attributes(out, file, survey);
    bws_h5_write_names(out, file, "host", "every host, answering or not", &keys[0]);
    bws_h5_write_names(out, file, "device", "every device that has a measurement", &keys[1]);
    bws_h5_write_names(out, file, "access", "every access label", &keys[2]);
    bws_h5_write_arrays(out, file, survey, &(bws_h5_axes){keys[0], keys[1], keys[2]});
    hid_t names_group = bws_h5_group(out, file, "names");
    write_table(out, file, names_group, survey, BWS_SAMPLES,
                bws_h5_distinct_names(survey, BWS_SAMPLES));
    if (after == BWS_DROP_SAMPLES)
        bws_survey_drop_samples(survey);
    for (bws_table_id table = 0; table < BWS_TABLES; table++)
        write_table(out, file, names_group, survey, table,
                    table == BWS_MEASUREMENTS ? keys : bws_h5_distinct_names(survey, table));
    H5Gclose(names_group);
}
