#include "report/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "util/units.h"

#define SCREEN_WIDTH 100

void bws_grid_text(bws_grid *grid, const char *text)
{
    bws_strings_add(&grid->cells, bws_printable(text).text);
}

void bws_grid_heading(bws_grid *grid, const char *heading)
{
    if (*heading == '>' && grid->columns < 64)
        grid->right_aligned |= UINT64_C(1) << grid->columns;
    grid->columns++;
    bws_grid_text(grid, heading + (*heading == '>'));
}

bws_grid bws_grid_with(const char *headings)
{
    bws_grid grid = {0};
    bws_strings each = {0};
    bws_split(headings, '|', &each);
    BWS_EACH (heading, each)
        bws_grid_heading(&grid, *heading);
    bws_strings_free(&each);
    return grid;
}

void bws_grid_add(bws_grid *grid, const char *format, ...)
{
    bws_phrase cell;
    va_list args;
    va_start(args, format);
    vsnprintf(cell.text, sizeof cell.text, format, args);
    va_end(args);
    bws_grid_text(grid, cell.text);
}

void bws_grid_bar(bws_grid *grid, double share, int width)
{
    bws_phrase bar = {{0}};
    if (share > 0 && share <= 1)
        memset(bar.text, '#', (size_t)BWS_MAX(1, lround(share * width)));
    bws_grid_text(grid, bar.text);
}

bws_phrase bws_number_text(double value)
{
    return bws_gbps_text(value * 1e9);
}

bws_phrase bws_count_text(int64_t count)
{
    return count < 0 ? (bws_phrase){"-"} : bws_phrase_of("%" PRId64, count);
}

static int characters_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void bws_grid_print(FILE *out, bws_grid *grid)
{
    int *widths = bws_alloc(grid->columns, sizeof *widths);
    for (size_t i = 0; i < grid->cells.count; i++)
        widths[i % grid->columns] =
            BWS_MAX(widths[i % grid->columns], characters_in(grid->cells.at[i]));
    int owed = 0; /* spaces are held back, so that no line ends in any */
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t column = i % grid->columns;
        const char *cell = grid->cells.at[i];
        int padding = widths[column] - characters_in(cell);
        bool right = column < 64 && (grid->right_aligned >> column & 1);
        owed += right ? padding : 0;
        if (*cell) {
            fprintf(out, "%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += (right ? 0 : padding) + 2;
        if (column + 1 == grid->columns) {
            fputc('\n', out);
            owed = 0;
        }
    }
    free(widths);
    bws_strings_free(&grid->cells);
}

void bws_grid_print_if_filled(FILE *out, bws_grid *grid, const char *title)
{
    if (grid->cells.count == grid->columns) {
        bws_strings_free(&grid->cells);
        return;
    }
    fputc('\n', out);
    if (title)
        bws_print_folded(out, 0, "%s", title);
    bws_grid_print(out, grid);
}

void bws_print_escaped(FILE *out, const char *text)
{
    for (; *text; text++)
        fputs(bws_printable((char[]){*text, '\0'}).text, out);
}

int bws_print_folded(FILE *out, int indent, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    int lines = 1, used = 0;
    char *rest = text;
    for (char *word; (word = strsep(&rest, " "));) {
        int length = characters_in(word);
        bool breaks = used > indent && used + 1 + length > SCREEN_WIDTH;
        int spaces = breaks ? indent : word != text;
        lines += breaks;
        used = (breaks ? 0 : used) + spaces + length;
        if (out) {
            fprintf(out, "%s%*s", breaks ? "\n" : "", spaces, "");
            bws_print_escaped(out, word);
            fputs(rest ? "" : "\n", out);
        }
    }
    return lines;
}
