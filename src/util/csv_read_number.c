/* Numbers with a decimal point or comma, and with or without marks between the thousands. */
#include <string.h>

#include "util/csv_reader.h"

#define DIGITS "0123456789"
#define EITHER '?'

static size_t digits_at(const char *text)
{
    return strspn(text, DIGITS);
}

/* Of the leading digits and marks, without an exponent or a unit. */
static size_t number_length(const char *text)
{
    size_t length = strspn(text, DIGITS ".,");
    while (length && (text[length] == ' ' || text[length] == '\'') && digits_at(text + length + 1))
        length += 1 + strspn(text + length + 1, DIGITS ".,");
    return length;
}

/* What a number shows the decimal mark to be: '.', ',', EITHER as in 1,234, or 0 for nothing. */
static char mark_shown_by(const char *text)
{
    size_t length = number_length(text), last = 0, repeats = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] == '.' || text[i] == ',') {
            repeats = repeats && text[last] == text[i] ? repeats + 1 : 1;
            last = i;
        }
    if (!repeats)
        return 0;
    if (repeats > 1)
        return text[last] == '.' ? ',' : '.';
    bool has_exponent = text[length] == 'e' || text[length] == 'E';
    if (last >= 1 && last <= 3 && *text != '0' && digits_at(text) == last && length == last + 4 &&
        !has_exponent)
        return EITHER;
    return text[last];
}

static char mark_of_file(bws_csv *csv)
{
    if (csv->knows_decimal_mark)
        return csv->decimal_mark;
    bool point = false, comma = false;
    bws_csv_cursor row = {.next = csv->first_row, .separator = csv->at.separator};
    while (*row.next && !bws_csv_split_row(&row, NULL))
        for (size_t column = 0; column < csv->column_count; column++) {
            bws_phrase word;
            if (!csv->columns[column].is_number ||
                !bws_csv_plain_spaces(bws_csv_cell_at(&row, csv->places[column]), &word))
                continue;
            char mark = mark_shown_by(word.text);
            point |= mark == '.';
            comma |= mark == ',';
        }
    bws_csv_cursor_free(&row);
    csv->knows_decimal_mark = true;
    if (point != comma)
        csv->decimal_mark = point ? '.' : ',';
    return csv->decimal_mark;
}

/* In place. Any mark but the decimal one must stand before a group of three digits. */
static bool respell(char *text, char decimal_mark)
{
    const char *from = text + digits_at(text), *end = text + number_length(text);
    char *to = text + digits_at(text);
    if (from < end && *from != decimal_mark && (to == text || to > text + 3 || *text == '0'))
        return false;
    for (; from < end && *from != decimal_mark; from += 4, to += 3) {
        if (digits_at(from + 1) != 3)
            return false;
        memmove(to, from + 1, 3);
    }
    if (from < end) {
        *to++ = '.';
        from++;
    }
    bool is_sound = from + digits_at(from) == end;
    memmove(to, from, strlen(from) + 1);
    return is_sound;
}

static int refuse_ambiguous(const char *text, bws_error *err)
{
    int whole = (int)digits_at(text);
    const char *after = text + whole + 1;
    return bws_fail(err, "'%s' is ambiguous; write %.*s%.3s or %.*s.%.3s0", text, whole, text,
                    after, whole, text, after);
}

int bws_csv_quantity(bws_csv *csv, size_t column, bws_phrase *quantity, bws_error *err)
{
    return bws_csv_word(csv, column, quantity, err)
               ? -1
               : bws_csv_respell(csv, column, quantity->text, err);
}

int bws_csv_respell(bws_csv *csv, size_t column, char *text, bws_error *err)
{
    if (!text[digits_at(text)])
        return 0;
    char mark = mark_shown_by(text);
    /* Where commas separate the cells, a point is a decimal point. */
    if (mark == EITHER && csv->at.separator == ',' && text[digits_at(text)] == '.')
        mark = '.';
    if (mark == EITHER) {
        mark = mark_of_file(csv);
        if (!mark)
            return refuse_ambiguous(text, err);
    }
    return respell(text, mark) ? 0
                               : bws_fail(err, "'%s' is not a number", bws_csv_cell(csv, column));
}
