/* The CSV reader on any bytes; and whatever text it yields must survive the writer. */
#include <string.h>

#include "util/csv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const bws_csv_column columns[] = {{"name", true, false}, {"value", true, true}};

static void check_round_trip(const char *cell)
{
    bws_buffer text = {0};
    bws_buffer_printf(&text, "name,value\n");
    bws_csv_add_text(&text, cell);
    bws_buffer_printf(&text, ",1\n");
    bws_csv *csv = bws_csv_open(text.at, columns, BWS_COUNT(columns), NULL);
    if (!csv || bws_csv_next(csv, NULL) != 1 || strcmp(bws_csv_cell(csv, 0), cell) != 0)
        abort();
    bws_csv_close(csv);
    free(text.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bws_buffer text = {0};
    bws_strings notes = {0};
    bws_error err;
    bws_buffer_add(&text, data, size);
    bws_csv *csv = bws_decode_text(&text, &notes, &err)
                       ? NULL
                       : bws_csv_open(text.at, columns, BWS_COUNT(columns), &err);
    if (csv && *bws_end_of_utf8(text.at))
        abort();
    while (csv && bws_csv_next(csv, &err) > 0) {
        bws_phrase quantity;
        bws_csv_quantity(csv, 1, &quantity, &err);
        check_round_trip(bws_csv_cell(csv, 0));
    }
    bws_csv_close(csv);
    bws_strings_free(&notes);
    free(text.at);
    return 0;
}
