/* Splitting text into rows and cells. */
#include <string.h>

#include "util/csv_reader.h"

/* The bytes of the white space at `text`, or 0. A byte-order mark counts, since joined files have
 * one in the middle. */
static size_t space_length(const char *text)
{
    static const char *const wide[] = {"\u00a0", "\u2009", "\u202f", "\u3000", "\ufeff"};
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t';
    for (size_t i = 0; i < BWS_COUNT(wide); i++)
        if (bws_starts_with(text, wide[i]))
            return strlen(wide[i]);
    return 0;
}

void bws_tidy_pasted_text(char *text)
{
    char *to = text;
    while (*text) {
        size_t space = space_length(text);
        size_t colour =
            text[0] == '\033' && text[1] == '[' ? 2 + strspn(text + 2, "0123456789;") : 0;
        if (colour && text[colour] == 'm') {
            text += colour + 1;
        } else if (space > 1) {
            *to++ = ' ';
            text += space;
        } else {
            *to++ = *text++;
        }
    }
    *to = '\0';
}

bool bws_csv_plain_spaces(const char *cell, bws_phrase *word)
{
    size_t used = 0;
    bool after_space = false;
    while (*cell && used + 2 < sizeof word->text) {
        size_t space = *cell == '\n' || *cell == '\r' ? 1 : space_length(cell);
        if (!space && after_space && used)
            word->text[used++] = ' ';
        if (!space)
            word->text[used++] = *cell;
        after_space = space;
        cell += space ? space : 1;
    }
    word->text[used] = '\0';
    return !*cell;
}

static bool ends_cell(char c, char separator)
{
    return c == separator || c == '\n' || c == '\r' || !c;
}

static const char *past_spaces(const char *text, char separator)
{
    for (size_t space; *text != separator && (space = space_length(text));)
        text += space;
    return text;
}

static int add_quoted(bws_csv_cursor *cursor, bws_error *err)
{
    const char *text = cursor->next + 1;
    for (;; text++) {
        const char *quote = strchr(text, '"');
        if (!quote)
            return bws_fail(err, "line %zu: a quote is opened and never closed", cursor->next_line);
        bool is_doubled = quote[1] == '"';
        bws_buffer_add(&cursor->cells, text, (size_t)(quote - text) + is_doubled);
        text = quote + 1;
        if (!is_doubled)
            break;
    }
    size_t first_line = cursor->next_line;
    for (; cursor->next < text; cursor->next++)
        cursor->next_line +=
            *cursor->next == '\n' || (*cursor->next == '\r' && cursor->next[1] != '\n');
    cursor->next = past_spaces(text, cursor->separator);
    bws_buffer_add(&cursor->cells, "", 1);
    return ends_cell(*cursor->next, cursor->separator)
               ? 0
               : bws_fail(err,
                          "line %zu: text follows a closing quote; inside quotes, write a quote "
                          "twice",
                          first_line);
}

static void add_bare(bws_csv_cursor *cursor)
{
    const char *start = cursor->next, *end = start, *text = start;
    bool is_ascii = true;
    while (!ends_cell(*text, cursor->separator)) {
        size_t space = space_length(text);
        is_ascii &= (unsigned char)*text < 0x80;
        text += space ? space : 1;
        if (!space)
            end = text;
    }
    /* With the byte that follows, which becomes the terminator. */
    size_t first = cursor->cells.count;
    bws_buffer_add(&cursor->cells, start, (size_t)(end - start) + 1);
    cursor->cells.at[cursor->cells.count - 1] = '\0';
    if (!is_ascii)
        bws_tidy_pasted_text(cursor->cells.at + first);
    cursor->next = text;
}

int bws_csv_split_row(bws_csv_cursor *cursor, bws_error *err)
{
    cursor->cells.count = cursor->starts.count = 0;
    cursor->line = cursor->next_line;
    for (;; cursor->next++) {
        BWS_PUSH(cursor->starts, cursor->cells.count);
        cursor->next = past_spaces(cursor->next, cursor->separator);
        if (*cursor->next != '"')
            add_bare(cursor);
        else if (add_quoted(cursor, err))
            return -1;
        if (*cursor->next != cursor->separator)
            break;
    }
    cursor->next += *cursor->next == '\r';
    cursor->next += *cursor->next == '\n';
    cursor->next_line++;
    return 0;
}

const char *bws_csv_cell_at(const bws_csv_cursor *cursor, size_t place)
{
    if (place >= cursor->starts.count)
        return "";
    const char *cell = cursor->cells.at + cursor->starts.at[place];
    return cell + (cell[0] == '\'' && cell[1] && strchr(BWS_CSV_GUARDED, cell[1]));
}

void bws_csv_cursor_free(bws_csv_cursor *cursor)
{
    free(cursor->cells.at);
    free(cursor->starts.at);
}
