#include "model/blocks.h"

#include <string.h>

bws_block *bws_block_create(const bws_survey *survey, bws_table_id table)
{
    bws_block *block = bws_alloc(1, sizeof *block);
    block->survey = survey;
    block->table = table;
    if (table == BWS_SAMPLES)
        block->room = bws_alloc(BWS_BLOCK_ROWS, bws_tables[table].row_bytes);
    return block;
}

void bws_block_destroy(bws_block *block)
{
    free(block->room);
    free(block);
}

static void unpack_samples(bws_block *block)
{
    const bws_survey *survey = block->survey;
    bws_sample_row *rows = block->room;
    block->count = 0;
    for (; block->measurement < survey->measurements.count; block->measurement++) {
        const bws_measurement *owner = &survey->measurements.at[block->measurement];
        size_t wanted = block->start + block->count;
        if (block->samples_before + owner->stored_samples > wanted) {
            bws_sample_walk walk = bws_walk_samples(&survey->packed_samples, owner);
            for (size_t passed = block->samples_before; passed < wanted; passed++)
                bws_next_sample(&walk);
            block->count +=
                bws_next_sample_rows(&walk, (int64_t)block->measurement, rows + block->count,
                                     BWS_BLOCK_ROWS - block->count);
            if (block->count == BWS_BLOCK_ROWS)
                return;
        }
        block->samples_before += owner->stored_samples;
    }
}

bool bws_block_seek(bws_block *block, size_t start)
{
    block->start = start;
    block->rows = block->room;
    if (block->table == BWS_SAMPLES) {
        unpack_samples(block);
        return block->count;
    }
    block->count = BWS_MIN(BWS_BLOCK_ROWS, block->survey->tables[block->table].count - start);
    if (block->count)
        block->rows = bws_survey_row(block->survey, block->table, start);
    return block->count;
}

bool bws_block_next(bws_block *block)
{
    return bws_block_seek(block, block->start + block->count);
}
