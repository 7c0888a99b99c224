/* A job's log, sorted by who printed each line. */
#ifndef BWS_IMPORT_LOG_LINES_H
#define BWS_IMPORT_LOG_LINES_H

#include "util/names.h"
#include "util/text.h"

typedef enum {
    BWS_LINE_WHOLE,
    BWS_LINE_PART, /* another task's output came before its end */
    BWS_LINE_ABOUT /* what the launcher said of this host or task */
} bws_line_kind;

typedef struct {
    const char *label; /* pooled: a host's name, a task's number, or "" */
    char *text;        /* trimmed, and without its label; hosts may share it */
    size_t number;
    bws_line_kind kind;
    bool is_in_block; /* under a heading that names its hosts */
    const char *host; /* pooled, where the launcher gave a task's host; else NULL */
} bws_log_line;

typedef struct {
    bws_names *names;
    BWS_LIST(bws_log_line) lines; /* by label, then in the order of the file */
    bws_strings joined;           /* the lines that came in parts */
    bool was_cancelled;           /* so a run that stops short need not be its host's fault */
    size_t unread_table_line;     /* of a heading with unknown text before it, or 0 */
} bws_log_lines;

/* Cuts up `text`, which must outlive `log`. Where no benchmark's output has a label, every line
 * gets the label "". Call bws_log_lines_free after a failure too. */
int bws_log_lines_read(bws_log_lines *log, char *text, bws_error *err);
void bws_log_lines_free(bws_log_lines *log);

#endif
