/* One line of an address trace: ADDRESS with an optional R or W and size, or one of lackey's. */
#ifndef BWS_CLASSIFY_TRACE_LINE_H
#define BWS_CLASSIFY_TRACE_LINE_H

#include "bwsurvey/classifier.h"

typedef struct {
    /* An address with no 0x has two readings, and only the rest of the trace tells which holds. */
    uint64_t as_hex, as_decimal;
    bool is_bare, fits_hex, fits_decimal;
    uint32_t size_bytes;
    bws_operation operation;
} bws_trace_line;

/* Whether it is a comment or a message of valgrind's; the start of the line is enough. */
bool bws_trace_line_is_remark(const char *text);

/* Whether it names the columns, and in an order that bws_trace_line_parse reads. */
bool bws_trace_line_is_heading(const char *text);

/* Returns 1 for an access, 0 for a line that holds none, and -1 for a malformed one. */
int bws_trace_line_parse(const char *text, bws_trace_line *line, bws_error *err);

#endif
