/* Rows as bytes, for the gather and the journals alike. Independent of byte order. */
#ifndef BWS_MODEL_WIRE_H
#define BWS_MODEL_WIRE_H

#include "model/survey.h"
#include "util/text.h"

void bws_wire_put_text(bws_buffer *out, const char *text);

/* Appends one row; a measurement takes its `stored_samples` from `samples`. */
void bws_wire_put_row(bws_buffer *out, bws_table_id table, const void *row,
                      const bws_sample *samples);

/* Reading past the end gives zeros and sets `broken`, so one check at the end will do. */
typedef struct {
    const unsigned char *next, *end;
    bool broken;
} bws_wire_reader;

bws_wire_reader bws_wire_reader_of(const void *data, size_t bytes);
const char *bws_wire_get_text(bws_wire_reader *in, bws_names *names);

/* Adds all the rows that are left to the survey, or none of them. */
int bws_wire_get_rows(bws_wire_reader *in, bws_survey *survey, bws_error *err);

#endif
