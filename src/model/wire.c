#include "model/wire.h"

#include <string.h>

/* Seven bits a byte, lowest first. */
static void put_bits(bws_buffer *out, uint64_t bits)
{
    unsigned char bytes[10];
    size_t used = 0;
    for (; bits >= 0x80; bits >>= 7)
        bytes[used++] = (unsigned char)(bits | 0x80);
    bytes[used++] = (unsigned char)bits;
    bws_buffer_add(out, bytes, used);
}

static uint64_t get_bits(bws_wire_reader *in)
{
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        bits |= (uint64_t)(*in->next & 0x7f) << shift;
        if (*in->next++ < 0x80)
            return bits;
    }
    in->broken = true;
    return 0;
}

/* One is added so that unknown, -1, takes a single byte. */
static void put_count(bws_buffer *out, int64_t value)
{
    put_bits(out, (uint64_t)value + 1);
}

static int64_t get_count(bws_wire_reader *in)
{
    return (int64_t)(get_bits(in) - 1);
}

/* Byte-swapped, since NaN and round numbers end in zero bytes. */
static void put_real(bws_buffer *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_bits(out, __builtin_bswap64(bits));
}

static double get_real(bws_wire_reader *in)
{
    uint64_t bits = __builtin_bswap64(get_bits(in));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void bws_wire_put_text(bws_buffer *out, const char *text)
{
    put_bits(out, strlen(text));
    bws_buffer_add(out, text, strlen(text));
}

const char *bws_wire_get_text(bws_wire_reader *in, bws_names *names)
{
    uint64_t length = get_bits(in);
    if (length > (uint64_t)(in->end - in->next)) {
        in->broken = true;
        length = 0;
    }
    in->next += length;
    return bws_intern_bytes(names, (const char *)in->next - length, length);
}

static void put_cells(bws_buffer *out, const bws_table *table, size_t first, const void *row)
{
    for (const bws_column *column = table->columns + first;
         column < table->columns + table->column_count; column++) {
        if (column->type == BWS_COLUMN_TEXT)
            bws_wire_put_text(out, bws_cell_text(row, column));
        else if (column->type == BWS_COLUMN_REAL)
            put_real(out, bws_cell_real(row, column));
        else
            put_count(out, bws_cell_count(row, column));
    }
}

/* A measurement's samples follow it without their first column, which would name it. The high half
 * of their count says how many columns they have beyond the required ones. */
void bws_wire_put_row(bws_buffer *out, bws_table_id table, const void *row,
                      const bws_sample *samples)
{
    put_bits(out, table);
    put_bits(out, bws_tables[table].column_count);
    put_cells(out, &bws_tables[table], 0, row);
    if (table != BWS_MEASUREMENTS)
        return;
    const bws_table *layout = &bws_tables[BWS_SAMPLES];
    uint32_t count = ((const bws_measurement *)row)->stored_samples;
    put_bits(out, (uint64_t)(layout->column_count - layout->required_count) << 32 | count);
    for (uint32_t i = 0; i < count; i++)
        put_cells(out, layout, 1, &(bws_sample_row){.sample = samples[i]});
}

bws_wire_reader bws_wire_reader_of(const void *data, size_t bytes)
{
    return (bws_wire_reader){data, (const unsigned char *)data + bytes, false};
}

static void get_cells(bws_wire_reader *in, bws_survey *survey, bws_table_id table, size_t first,
                      size_t end, void *row)
{
    if (end < bws_tables[table].column_count)
        bws_survey_blank_row(survey, table, row);
    else
        memset(row, 0, bws_tables[table].row_bytes);
    in->broken |= end > bws_tables[table].column_count;
    for (size_t i = first; i < end && !in->broken; i++) {
        const bws_column *column = &bws_tables[table].columns[i];
        if (column->type == BWS_COLUMN_TEXT)
            bws_cell_set_text(row, column, bws_wire_get_text(in, survey->names));
        else if (column->type == BWS_COLUMN_REAL)
            bws_cell_set_real(row, column, get_real(in));
        else if (bws_cell_set_count(row, column, get_count(in)))
            in->broken = true;
    }
}

static void get_samples(bws_wire_reader *in, bws_survey *survey, bws_measurement *row)
{
    uint64_t head = get_bits(in), columns = bws_tables[BWS_SAMPLES].required_count + (head >> 32);
    for (bws_sample last; row->stored_samples < (uint32_t)head && !in->broken;) {
        bws_sample_row one;
        get_cells(in, survey, BWS_SAMPLES, 1, columns, &one);
        in->broken |= one.sample.duration_ns <= 0 || one.sample.bytes <= 0;
        bws_pack_sample(&survey->packed_samples, row, &last, one.sample);
    }
}

static int get_row(bws_wire_reader *in, bws_survey *survey, bws_error *err)
{
    uint64_t table = get_bits(in), column_count = get_bits(in);
    if (table >= BWS_TABLES || column_count > bws_tables[table].column_count)
        return bws_fail(err, "a row is damaged, or from a newer bwsurvey");
    bws_any_row row;
    get_cells(in, survey, table, 0, column_count, &row);
    if (table == BWS_MEASUREMENTS)
        get_samples(in, survey, &row.measurement);
    if (in->broken)
        return bws_fail(err, "a row of %s is damaged", bws_tables[table].name);
    bws_survey_add_pooled(survey, table, &row);
    return 0;
}

int bws_wire_get_rows(bws_wire_reader *in, bws_survey *survey, bws_error *err)
{
    bws_survey before = *survey;
    while (in->next < in->end) {
        if (get_row(in, survey, err) == 0)
            continue;
        for (int table = 0; table < BWS_TABLES; table++)
            survey->tables[table].count = before.tables[table].count;
        survey->packed_samples.count = before.packed_samples.count;
        return -1;
    }
    return 0;
}
