#include <ctype.h>
#include <string.h>

#include "core/csv.h"

/* Outside quotes the reader trims white space, not all of which is ASCII. */
static bool may_be_trimmed(char end)
{
    return isspace((unsigned char)end) || (unsigned char)end >= 0x80;
}

void bws_csv_add_text(bws_buffer *line, const char *text)
{
    size_t length = strlen(text);
    if (!length)
        return;
    bool quoted =
        strpbrk(text, ",;\"\t\r\n") || may_be_trimmed(*text) || may_be_trimmed(text[length - 1]);
    bws_buffer_add(line, "\"", quoted);
    bws_buffer_add(line, "'", strchr(BWS_CSV_GUARDED, *text) != NULL);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        bws_buffer_add(line, text, (size_t)(quote - text));
        bws_buffer_add(line, "\"\"", 2);
    }
    bws_buffer_add(line, text, strlen(text));
    bws_buffer_add(line, "\"", quoted);
}
