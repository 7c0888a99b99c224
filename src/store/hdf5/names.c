/* The lists of names that the file's indexes point into. */
#include "store/hdf5/paths.h"
#include "store/hdf5/writer.h"

void bws_h5_write_names(bws_h5_writer *out, hid_t parent, const char *name, const char *description,
                        bws_h5_axis *axis)
{
    hsize_t count = axis->names.count;
    axis->scale = bws_h5_dataset(out, parent,
                                 &(bws_h5_dataset_spec){.name = name,
                                                        .description = description,
                                                        .type = out->text_type,
                                                        .rank = 1,
                                                        .shape = {count}});
    bws_h5_write_block(out, axis->scale, out->text_type, 1, &(hsize_t){0}, &count, axis->names.at);
}

static bool is_indexed_text(bws_table_id table, const bws_column *column)
{
    return column->type == BWS_COLUMN_TEXT && *bws_h5_names_path(table, column).text;
}

bws_h5_axis *bws_h5_distinct_names(const bws_survey *survey, bws_table_id id)
{
    const bws_table *table = &bws_tables[id];
    bws_h5_axis *axes = bws_alloc(table->column_count, sizeof *axes);
    BWS_LIST(const bws_column *) wanted = {0};
    size_t pool = bws_names_count(survey->names);
    BWS_EACH_COLUMN (column, table)
        if (is_indexed_text(id, column) || (id == BWS_HOSTS && column == table->columns)) {
            BWS_PUSH(wanted, column);
            axes[column - table->columns].index_of = bws_alloc(pool, sizeof(int32_t));
        }
    const char **by_id = bws_alloc(pool, sizeof *by_id);
    for (size_t i = 0; wanted.count && i < survey->tables[id].count; i++) {
        const void *row = survey->tables[id].at + i * table->row_bytes;
        BWS_EACH (column, wanted) {
            const char *name = bws_cell_text(row, *column);
            by_id[bws_name_id(name)] = name;
            axes[*column - table->columns].index_of[bws_name_id(name)] = 1;
        }
    }
    BWS_EACH (column, wanted) {
        bws_h5_axis *axis = &axes[*column - table->columns];
        for (size_t name = 0; name < pool; name++)
            if (axis->index_of[name])
                axis->index_of[name] = (int32_t)BWS_PUSH(axis->names, by_id[name]);
    }
    free(by_id);
    free(wanted.at);
    return axes;
}

void bws_h5_release_names(bws_h5_axis *axis)
{
    if (axis->scale > 0)
        H5Dclose(axis->scale);
    free(axis->names.at);
    free(axis->index_of);
}
