/* Reads a survey from its file. The dense arrays are derived, so only the tables are read. */
#include <inttypes.h>
#include <string.h>

#include "store/hdf5/layout.h"
#include "store/hdf5/read.h"

#define MAX_ROWS 100000000
#define USUAL_EXPANSION 8 /* of a table in memory over the whole file, at most */

typedef struct {
    bws_h5_column stored;         /* not open if the file lacks the column */
    BWS_LIST(const char *) names; /* what its indexes refer to, if it stores text that way */
} column_reader;

static int open_column(const bws_h5_reader *in, bws_table_id table, size_t position,
                       column_reader *reader, bws_error *err)
{
    const bws_table *layout = &bws_tables[table];
    const bws_column *column = &layout->columns[position];
    bws_phrase path = bws_phrase_of("/%s/%s", layout->name, column->name);
    /* A column that was added after the file was written is unknown. */
    if (position >= layout->required_count && bws_h5_is_absent(in, path.text))
        return 0;
    if (bws_h5_open_column(in, path.text, &reader->stored, err))
        return -1;
    bws_phrase names_path = bws_h5_names_path(table, column);
    if (!*names_path.text)
        return 0;
    bws_h5_column names;
    int rc = bws_h5_open_column(in, names_path.text, &names, err);
    if (!rc) {
        reader->names.count = names.rows;
        rc = bws_h5_read_texts(in, &names, 0, names.rows, BWS_RESERVE(reader->names, names.rows),
                               err);
    }
    bws_h5_close_column(&names);
    return rc;
}

static int read_texts(const bws_h5_reader *in, const column_reader *reader, size_t start,
                      size_t count, bws_cell_block *block, bws_error *err)
{
    if (!reader->names.at)
        return bws_h5_read_texts(in, &reader->stored, start, count, block->texts, err);
    if (bws_h5_read_counts(&reader->stored, start, count, block->counts, err))
        return -1;
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)block->counts[i] >= reader->names.count)
            return bws_fail(err, "%s has the index %" PRId64 ", which names nothing",
                            reader->stored.path, block->counts[i]);
        block->texts[i] = reader->names.at[block->counts[i]];
    }
    return 0;
}

static int read_cells(const bws_h5_reader *in, const column_reader *reader,
                      const bws_column *column, size_t start, size_t count, bws_cell_block *block,
                      bws_error *err)
{
    if (column->type == BWS_COLUMN_REAL)
        return bws_h5_read_reals(&reader->stored, start, count, block->reals, err);
    if (column->type == BWS_COLUMN_COUNT)
        return bws_h5_read_counts(&reader->stored, start, count, block->counts, err);
    if (read_texts(in, reader, start, count, block, err))
        return -1;
    const char *last = NULL;
    for (size_t i = 0; column->choices && i < count; i++) {
        const char *text = block->texts[i];
        block->counts[i] = text == last
                               ? block->counts[i - 1]
                               : bws_find_name(text, column->choices, column->choice_count);
        last = text;
    }
    return 0;
}

/* Returns the first cell whose value the column cannot hold, or `count`. */
static size_t store_cells(const bws_cell_block *block, bws_column column, size_t count, char *rows,
                          size_t row_bytes)
{
    for (size_t i = 0; i < count; i++, rows += row_bytes)
        if (column.type == BWS_COLUMN_TEXT)
            bws_cell_set_text(rows, &column, block->texts[i]);
        else if (column.type == BWS_COLUMN_REAL)
            bws_cell_set_real(rows, &column, block->reals[i]);
        else if (bws_cell_set_count(rows, &column, block->counts[i]))
            return i;
    return count;
}

typedef struct {
    bws_cell_block cells;
    bws_sample_row samples[BWS_CHUNK_ROWS]; /* which wait here to be packed */
    bws_sample_row last;                    /* the sample that was added last */
} workspace;

static int add_sample(bws_survey *survey, bws_sample_row *last, const bws_sample_row *found,
                      size_t index, bws_error *err)
{
    int64_t owner = found->measurement;
    bws_sample sample = found->sample;
    if ((uint64_t)owner >= survey->measurements.count || sample.duration_ns <= 0 ||
        sample.bytes <= 0)
        return bws_fail(err, "row %zu of /samples has no measurement, no duration or no bytes",
                        index);
    bws_measurement *row = &survey->measurements.at[owner];
    if ((row->stored_samples && owner != last->measurement) ||
        (int64_t)row->stored_samples >= row->samples)
        return bws_fail(
            err, "the samples of measurement %" PRId64 " are scattered, or more than it counts",
            owner);
    last->measurement = owner;
    bws_pack_sample(&survey->packed_samples, row, &last->sample, sample);
    return 0;
}

static int read_block(const bws_h5_reader *in, bws_survey *survey, bws_table_id table,
                      const column_reader *readers, size_t start, workspace *room, bws_error *err)
{
    const bws_table *layout = &bws_tables[table];
    size_t count = BWS_MIN(BWS_CHUNK_ROWS, readers->stored.rows - start), bytes = layout->row_bytes;
    char *rows = table == BWS_SAMPLES ? (char *)room->samples
                                      : bws_survey_add_blank_rows(survey, table, count);
    if (table == BWS_SAMPLES)
        memset(rows, 0xff, count * bytes); /* -1 throughout */
    for (size_t c = 0; c < layout->column_count; c++) {
        const bws_h5_column *stored = &readers[c].stored;
        /* Read the first block even of a column with no values, which checks its type. */
        if (!stored->dataset || (stored->is_unwritten && start))
            continue;
        if (read_cells(in, &readers[c], &layout->columns[c], start, count, &room->cells, err))
            return -1;
        size_t bad = store_cells(&room->cells, layout->columns[c], count, rows, bytes);
        if (bad < count)
            return bws_fail(err, "%s has an impossible value in row %zu", stored->path,
                            start + bad);
    }
    /* Stops early in a small file that claims millions of rows, all of them fill values. */
    if (table != BWS_SAMPLES && count > 1 && memcmp(rows, rows + bytes, bytes) == 0)
        return bws_fail(err, "the %s table holds a row twice", layout->name);
    for (size_t i = 0; table == BWS_SAMPLES && i < count; i++)
        if (add_sample(survey, &room->last, &room->samples[i], start + i, err))
            return -1;
    return 0;
}

static int read_table(const bws_h5_reader *in, bws_survey *survey, bws_table_id table,
                      bws_read_depth depth, workspace *room, bws_error *err)
{
    const bws_table *layout = &bws_tables[table];
    if ((layout->flags & BWS_TABLE_FOR_PLOTS && !(depth & BWS_WITH_PLOT_TABLES)) ||
        (!(layout->flags & BWS_TABLE_REQUIRED) &&
         bws_h5_is_absent(in, bws_phrase_of("/%s", layout->name).text)))
        return 0;
    size_t columns = layout->column_count;
    column_reader *readers = bws_alloc(columns, sizeof *readers);
    const bws_h5_column *first = &readers[0].stored;
    int rc = 0;
    for (size_t c = 0; !rc && c < columns; c++) {
        const bws_h5_column *stored = &readers[c].stored;
        rc = open_column(in, table, c, &readers[c], err);
        if (!rc && stored->dataset && stored->rows != first->rows)
            rc = bws_fail(err, "%s has %zu rows, but %s has %zu", stored->path, stored->rows,
                          first->path, first->rows);
    }
    if (!rc && table != BWS_SAMPLES && first->rows > MAX_ROWS)
        rc = bws_fail(err, "/%s has more than %d rows", layout->name, MAX_ROWS);
    size_t rows = table != BWS_SAMPLES || depth & BWS_WITH_SAMPLES ? first->rows : 0;
    /* Beyond this, memory grows block by block, so a false row count cannot claim much of it. */
    if (!rc && rows && table != BWS_SAMPLES)
        bws_survey_reserve(survey, table,
                           BWS_MIN(rows, USUAL_EXPANSION * in->file_bytes / layout->row_bytes));
    for (size_t start = 0; !rc && start < rows; start += BWS_CHUNK_ROWS)
        rc = read_block(in, survey, table, readers, start, room, err);
    for (size_t c = 0; c < columns; c++) {
        bws_h5_close_column(&readers[c].stored);
        free(readers[c].names.at);
    }
    free(readers);
    return rc;
}

int bws_h5_decode(const bws_h5_reader *in, bws_survey *survey, bws_read_depth depth, bws_error *err)
{
    int64_t version = 0, complete = 1;
    if (bws_h5_read_attribute(in->file, "format_version", &version))
        return bws_fail(err, "its format_version is damaged");
    if (version < 1)
        return bws_fail_as(err, BWS_ERROR_NOT_A_SURVEY,
                           "it is an HDF5 file, but not a survey: it has no format_version");
    if (version > BWS_FORMAT_VERSION)
        return bws_fail_as(err, BWS_ERROR_NEWER_FORMAT,
                           "it has the newer format version %" PRId64
                           ", and this bwsurvey reads up to %d",
                           version, BWS_FORMAT_VERSION);
    if (bws_h5_read_attribute(in->file, "complete", &complete))
        return bws_fail(err, "its attribute 'complete' is damaged");
    workspace *room = bws_alloc(1, sizeof *room);
    int rc = 0;
    for (bws_table_id table = 0; !rc && table < BWS_FILE_TABLES; table++)
        rc = read_table(in, survey, table, depth, room, err);
    free(room);
    if (rc || bws_survey_validate(survey, err))
        return -1;
    if (!complete && bws_survey_is_complete(survey))
        survey->runs.at[survey->runs.count - 1].complete = 0;
    return 0;
}
