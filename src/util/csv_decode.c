/* From the encodings that editors and spreadsheets save to UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "util/csv.h"

#define REPLACEMENT "\xef\xbf\xbd"

static bool begins_with(const bws_buffer *bytes, const char *mark)
{
    return bytes->count >= strlen(mark) && memcmp(bytes->at, mark, strlen(mark)) == 0;
}

/* A unit that means nothing in the encoding becomes the replacement character. */
static int convert(bws_buffer *text, const char *encoding, size_t unit_bytes, bws_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return bws_fail(err, "cannot read %s: %s; save it as UTF-8", encoding, strerror(errno));
    size_t in_left = text->count, out_left = 3 * in_left;
    char *in = text->at, *decoded = bws_alloc(out_left + 1, 1), *out = decoded;
    while (iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1) {
        size_t skipped = BWS_MIN(unit_bytes, in_left);
        in += skipped;
        in_left -= skipped;
        out = stpcpy(out, REPLACEMENT);
        out_left -= strlen(REPLACEMENT);
    }
    iconv_close(converter);
    free(text->at);
    *text = (bws_buffer){decoded, (size_t)(out - decoded), (size_t)(out - decoded) + 1};
    return 0;
}

static size_t line_at(const bws_buffer *text, size_t offset)
{
    size_t line = 1;
    for (size_t at = 0; at < offset; at++)
        line += text->at[at] == '\n' || (text->at[at] == '\r' && text->at[at + 1] != '\n');
    return line;
}

int bws_decode_text(bws_buffer *text, bws_strings *notes, bws_error *err)
{
    static const struct {
        const char *mark, *what;
    } binaries[] = {{"PK\3\4", "a workbook or a zip archive; save the sheet as CSV"},
                    {"\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"},
                    {"\x1f\x8b", "compressed; unpack it first"},
                    {"\x89HDF", "an HDF5 file, such as a survey, and not text"}};
    bws_buffer_add(text, "", 0);
    for (size_t i = 0; i < BWS_COUNT(binaries); i++)
        if (begins_with(text, binaries[i].mark))
            return bws_fail(err, "it is %s", binaries[i].what);
    if ((begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff")) &&
        convert(text, "UTF-16", 2, err))
        return -1;
    if (begins_with(text, "\xef\xbb\xbf")) {
        text->count -= 3;
        memmove(text->at, text->at + 3, text->count + 1);
    }
    if (strlen(text->at) < text->count)
        return bws_fail(err, "line %zu holds a NUL byte, so it is not text; save it as UTF-8",
                        line_at(text, strlen(text->at)));
    size_t sound_bytes = (size_t)(bws_end_of_utf8(text->at) - text->at);
    if (sound_bytes == text->count)
        return 0;
    bws_strings_printf(notes, "line %zu is not UTF-8, so it is read as Windows-1252",
                       line_at(text, sound_bytes));
    return convert(text, "CP1252", 1, err);
}
