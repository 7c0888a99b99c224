#include "classify/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "classify/trace_line.h"
#include "util/text.h"

#define LONGEST_LINE 1023 /* remarks apart */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* The base is hexadecimal where one in eight of the first accesses needs it. A single one would
 * let a stray word such as "bad" change the meaning of every address. */
#define HELD_ACCESSES 1024
#define HEX_ONE_IN 8

typedef struct {
    bws_trace_line line;
    int64_t number;
} held_line;

typedef struct {
    bws_classifier *classifier;
    bool hex, base_is_known, has_accesses, from_valgrind;
    int64_t number; /* of the line being read */
    size_t held_count;
    held_line held[HELD_ACCESSES];
} reading;

static int deliver(reading *trace, const bws_trace_line *line, int64_t number, bws_error *err)
{
    bool hex = trace->hex || !line->is_bare;
    if (hex && !line->fits_hex)
        bws_error_set(err, "the address does not fit in 64 bits");
    else if (!hex && !line->fits_decimal)
        bws_error_set(err,
                      "'%" PRIx64 "' is not a decimal address; give --hex if all are hexadecimal",
                      line->as_hex);
    else if (!bws_classifier_add(trace->classifier, hex ? line->as_hex : line->as_decimal,
                                 line->size_bytes, line->operation, err))
        return 0;
    return bws_fail_in(err, "line %" PRId64, number);
}

static int release_held(reading *trace, bws_error *err)
{
    size_t lettered = 0, prefixed = 0;
    for (size_t i = 0; i < trace->held_count; i++) {
        lettered += trace->held[i].line.is_bare && !trace->held[i].line.fits_decimal;
        prefixed += !trace->held[i].line.is_bare;
    }
    trace->hex = !prefixed && lettered > 1 && lettered * HEX_ONE_IN >= trace->held_count;
    trace->base_is_known = true;
    for (size_t i = 0; i < trace->held_count; i++)
        if (deliver(trace, &trace->held[i].line, trace->held[i].number, err))
            return -1;
    return 0;
}

static const char *without_mark(const char *text)
{
    bool marked = *text == *BYTE_ORDER_MARK && bws_starts_with(text, BYTE_ORDER_MARK);
    return text + (marked ? strlen(BYTE_ORDER_MARK) : 0);
}

static int take_line(reading *trace, const char *text, bws_error *err)
{
    bws_trace_line line;
    int found = bws_trace_line_parse(text, &line, err);
    if (found < 0 && (trace->has_accesses || !bws_trace_line_is_heading(text))) {
        if (!trace->has_accesses && strcasestr(text, "addr"))
            bws_error_set(err, "the only columns that a heading may name are address, op and "
                               "size, with the address before the size");
        else if (trace->from_valgrind && err)
            bws_error_set(err, "%s; valgrind's --log-file keeps a program's own output apart",
                          err->text);
        return bws_fail_in(err, "line %" PRId64, trace->number);
    }
    int64_t number = trace->number++;
    if (found <= 0) {
        trace->from_valgrind |= *text == '=';
        return 0;
    }
    trace->has_accesses = true;
    if (trace->base_is_known)
        return deliver(trace, &line, number, err);
    trace->held[trace->held_count++] = (held_line){line, number};
    return trace->held_count == HELD_ACCESSES ? release_held(trace, err) : 0;
}

static int read_lines(reading *trace, FILE *in, bws_error *err)
{
    char text[LONGEST_LINE + 1] = "";
    for (int c = 0; c != EOF;) {
        bool follows_return = c == '\r';
        size_t length = 0;
        for (; (c = getc_unlocked(in)) >= ' ' || c == '\t'; length++)
            if (length < LONGEST_LINE)
                text[length] = (char)c;
            else if (length == LONGEST_LINE && !bws_trace_line_is_remark(without_mark(text)))
                return bws_fail(err, "line %" PRId64 ": it is longer than %d bytes", trace->number,
                                LONGEST_LINE);
        text[BWS_MIN(length, LONGEST_LINE)] = '\0';
        if (c == EOF && ferror(in))
            return bws_fail(err, "cannot read it: %s", strerror(errno));
        if (c != EOF && c != '\n' && c != '\r')
            return bws_fail(err,
                            "line %" PRId64 ": byte 0x%02x is not plain text; unpack a compressed "
                            "trace, and convert UTF-16 to UTF-8",
                            trace->number, c);
        if (!(follows_return && !length && c == '\n') && take_line(trace, without_mark(text), err))
            return -1;
    }
    return 0;
}

int bws_read_trace(FILE *in, bool hex, bws_classifier *classifier, bws_error *err)
{
    reading trace = {classifier, hex, .base_is_known = hex, .number = 1};
    if (read_lines(&trace, in, err) || (!trace.base_is_known && release_held(&trace, err)))
        return -1;
    if (trace.has_accesses)
        return 0;
    return bws_fail(err, "it holds no accesses%s",
                    trace.from_valgrind ? "; lackey needs --trace-mem=yes" : "");
}
