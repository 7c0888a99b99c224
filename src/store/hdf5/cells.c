/* A table's rows, taken apart into columns and written a block at a time. */
#include <math.h>

#include "store/hdf5/writer.h"
#include "util/parallel.h"

/* Rows that are taken apart together, column by column: few enough to stay in the cache. */
#define TILE_ROWS 64

/* Of one column, in one block. */
typedef struct {
    bws_h5_value *cells;
    bws_buffer chunk; /* empty where none is to be written */
} column_part;

typedef struct {
    bws_block *block;
    column_part *columns; /* and last, the rows' numbers */
} thread_state;

typedef struct {
    bws_h5_writer *out;
    bws_table_id table;
    const bws_h5_column_writer *writers;
    thread_state threads[BWS_MAX_PARALLEL_THREADS];
} table_job;

static void gather_cells(const bws_h5_column_writer *writer, const bws_column *column,
                         const char *rows, size_t row_bytes, size_t count, bws_h5_value *cells)
{
    const bws_column own = *column; /* so that its kind is told once, and not for every cell */
    const int32_t *index_of = writer->index_of;
    if (!writer->stored.chunk_values)
        for (size_t i = 0; i < count; i++)
            cells[i].text = bws_cell_text(rows + i * row_bytes, &own);
    else if (own.type == BWS_COLUMN_REAL)
        for (size_t i = 0; i < count; i++)
            cells[i].real = bws_cell_real(rows + i * row_bytes, &own);
    else if (index_of)
        for (size_t i = 0; i < count; i++)
            cells[i].count = index_of[bws_name_id(bws_cell_text(rows + i * row_bytes, &own))];
    else
        for (size_t i = 0; i < count; i++)
            cells[i].count = bws_cell_count(rows + i * row_bytes, &own);
}

static bool is_any_known(const bws_column *column, const bws_h5_value *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (column->type == BWS_COLUMN_REAL ? !isnan(cells[i].real) : cells[i].count != -1)
            return true;
    return false;
}

static void encode_block(void *context, size_t thread, size_t index)
{
    const table_job *job = context;
    const bws_table *layout = &bws_tables[job->table];
    bws_block *block = job->threads[thread].block;
    column_part *parts = job->threads[thread].columns;
    bws_block_seek(block, index * BWS_BLOCK_ROWS);
    for (size_t tile = 0; tile < block->count; tile += TILE_ROWS)
        for (size_t c = 0; c < layout->column_count; c++)
            gather_cells(&job->writers[c], &layout->columns[c],
                         block->rows + tile * layout->row_bytes, layout->row_bytes,
                         BWS_MIN(TILE_ROWS, block->count - tile), parts[c].cells + tile);
    for (size_t i = 0; i < block->count; i++)
        parts[layout->column_count].cells[i].count = (int64_t)(block->start + i);
    /* A chunk in which nothing is known is left out. */
    for (size_t c = 0; c <= layout->column_count; c++) {
        parts[c].chunk.count = 0;
        if (job->writers[c].stored.chunk_values &&
            (c == layout->column_count ||
             is_any_known(&layout->columns[c], parts[c].cells, block->count)))
            bws_h5_encode_chunk(&job->writers[c].stored, parts[c].cells, block->count,
                                &parts[c].chunk);
    }
}

static void write_block(void *context, size_t thread, size_t index)
{
    const table_job *job = context;
    const thread_state *own = &job->threads[thread];
    hsize_t start = index * BWS_BLOCK_ROWS, count = own->block->count;
    bws_h5_keep_quiet();
    for (size_t c = 0; c <= bws_tables[job->table].column_count; c++) {
        const bws_h5_chunked *stored = &job->writers[c].stored;
        if (!stored->chunk_values)
            bws_h5_write_block(job->out, stored->dataset, job->out->text_type, 1, &start, &count,
                               own->columns[c].cells);
        else if (own->columns[c].chunk.count)
            bws_h5_write_chunk(job->out, stored, &start, &own->columns[c].chunk);
    }
}

void bws_h5_write_cells(bws_h5_writer *out, const bws_survey *survey, bws_table_id table,
                        size_t rows, const bws_h5_column_writer *writers)
{
    table_job job = {out, table, writers};
    size_t threads = bws_parallel_threads(rows), columns = bws_tables[table].column_count + 1;
    for (thread_state *own = job.threads; own < job.threads + threads; own++) {
        *own = (thread_state){bws_block_create(survey, table),
                              bws_alloc(columns, sizeof *own->columns)};
        for (size_t c = 0; c < columns; c++)
            own->columns[c].cells = bws_alloc(BWS_MIN(rows, BWS_BLOCK_ROWS), sizeof(bws_h5_value));
    }
    bws_run_parallel(&(bws_parallel){&job, (rows + BWS_BLOCK_ROWS - 1) / BWS_BLOCK_ROWS, threads,
                                     encode_block, write_block});
    for (thread_state *own = job.threads; own < job.threads + threads; own++) {
        for (size_t c = 0; c < columns; c++) {
            free(own->columns[c].cells);
            free(own->columns[c].chunk.at);
        }
        free(own->columns);
        bws_block_destroy(own->block);
    }
}
