/* A walk over any table of the file, as whole rows, a block at a time. */
#ifndef BWS_MODEL_BLOCKS_H
#define BWS_MODEL_BLOCKS_H

#include "model/survey.h"

#define BWS_BLOCK_ROWS ((size_t)16384)

typedef struct {
    const char *rows;
    size_t start, count;
    const bws_survey *survey;
    bws_table_id table;
    void *room;                         /* for the rows that a survey does not hold as they are */
    size_t measurement, samples_before; /* where the samples of the next block are sought */
} bws_block;

/* It is empty until it is moved on. */
bws_block *bws_block_create(const bws_survey *survey, bws_table_id table);
void bws_block_destroy(bws_block *block);

/* These return whether it has any rows. `start` must lie past the last block. */
bool bws_block_next(bws_block *block);
bool bws_block_seek(bws_block *block, size_t start);

#endif
