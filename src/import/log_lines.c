#include "import/log_lines.h"

#include <string.h>

#include "import/benchmark_text.h"
#include "import/labels.h"
#include "util/hostlist.h"

/* One short label can stand for a million hosts. Ten thousand need a tenth of this. */
#define MAX_UNFOLDED_LINES 4000000
#define PSSH_ERRORS "Stderr: "

typedef struct {
    char *text;
    size_t number;
} raw_line;

typedef struct {
    bws_log_lines *log;
    BWS_LIST(raw_line) raw;
    bws_names *headed; /* the hosts that have a block */
    size_t unfolded;
} reader;

static void cut_lines(reader *in, char *text)
{
    for (size_t number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end == '\r');
        text += *text == '\n';
        *end = '\0';
        line += strspn(line, " \t");
        if (*line)
            BWS_PUSH(in->raw, (raw_line){line, number});
        in->log->was_cancelled |= bws_reports_cancellation(line);
    }
}

/* The hosts whose block starts at this line, or "". */
static bws_span block_at(const reader *in, size_t index)
{
    const raw_line *line = &in->raw.at[index];
    return index + 2 < in->raw.count ? bws_block_hosts(line[0].text, line[1].text, line[2].text)
                                     : (bws_span){0};
}

/* A list that does not parse names nobody. */
static int unfold(reader *in, bws_span list, bws_strings *names, bws_error *err)
{
    bws_buffer text = {0};
    bws_buffer_add(&text, list.at, list.length);
    bws_strings_free(names);
    bws_hostlist_expand(text.at, names, NULL);
    free(text.at);
    in->unfolded += names->count > 1 ? names->count : 0;
    return in->unfolded > MAX_UNFOLDED_LINES
               ? bws_fail(err, "its host lists unfold to over %d lines", MAX_UNFOLDED_LINES)
               : 0;
}

static int add_line(reader *in, bws_span list, bws_log_line line, bws_error *err)
{
    bws_log_lines *log = in->log;
    if (!list.length ||
        (!memchr(list.at, '[', list.length) && !memchr(list.at, ',', list.length))) {
        line.label = bws_intern_bytes(log->names, list.length ? list.at : "", list.length);
        BWS_PUSH(log->lines, line);
        return 0;
    }
    bws_strings names = {0};
    int rc = unfold(in, list, &names, err);
    for (size_t i = 0; !rc && i < BWS_MAX(names.count, 1); i++) {
        line.label = bws_intern(log->names, names.count ? names.at[i] : "");
        BWS_PUSH(log->lines, line);
    }
    bws_strings_free(&names);
    return rc;
}

static int list_headed_hosts(reader *in, bws_error *err)
{
    bws_strings names = {0};
    int rc = 0;
    for (size_t i = 0; !rc && i < in->raw.count; i++) {
        bws_span hosts = block_at(in, i);
        if (!hosts.length)
            continue;
        rc = unfold(in, hosts, &names, err);
        BWS_EACH (name, names)
            bws_intern(in->headed, *name);
    }
    bws_strings_free(&names);
    return rc;
}

static const char *pooled(reader *in, bws_span span)
{
    return span.length ? bws_intern_bytes(in->log->names, span.at, span.length) : NULL;
}

/* Inside a block "Copy: 12.5" has no label, but clush prints standard error as it comes. */
static bool interrupts_block(reader *in, const bws_label_parts *label, size_t headed_count)
{
    const char *name = bws_intern_bytes(in->headed, label->who.at, label->who.length);
    return bws_name_id(name) < headed_count || bws_starts_with(label->rest, "ssh: ");
}

static int add_labelled(reader *in, bws_label_parts label, size_t number, bws_error *err)
{
    for (;;) {
        bws_label_parts next;
        char *tag = bws_find_tag(label.rest, label.tag, &next);
        if (tag)
            *tag = '\0';
        bws_log_line line = {.text = label.rest,
                             .number = number,
                             .kind = tag ? BWS_LINE_PART : BWS_LINE_WHOLE,
                             .host = pooled(in, label.host)};
        if (add_line(in, label.who, line, err))
            return -1;
        if (!tag)
            return 0;
        label = next;
    }
}

static int sort_out(reader *in, bws_error *err)
{
    size_t headed_count = bws_names_count(in->headed);
    bws_span block = {0};
    bool is_launchers_block = false;
    int rc = 0;
    for (size_t i = 0; !rc && i < in->raw.count; i++) {
        bws_log_line line = {.text = in->raw.at[i].text, .number = in->raw.at[i].number};
        bws_label_parts label;
        bws_span hosts = block_at(in, i);
        if (hosts.length) {
            block = hosts;
            is_launchers_block = bws_is_launcher_label(pooled(in, block));
            i += 2;
        } else if ((hosts = bws_heading_host(line.text)).length) {
            block = hosts;
            is_launchers_block = false;
            line.kind = BWS_LINE_ABOUT; /* so that a host with no output is missing */
            rc = add_line(in, block, line, err);
        } else if (bws_read_launcher_message(line.text, is_launchers_block, &label) ||
                   (!block.length && bws_read_dead_rank(line.text, &label))) {
            line.text = label.rest;
            line.kind = BWS_LINE_ABOUT;
            line.host = pooled(in, label.host);
            rc = add_line(in, label.who, line, err);
        } else if (bws_read_label(line.text, &label) &&
                   (!block.length || interrupts_block(in, &label, headed_count))) {
            rc = add_labelled(in, label, line.number, err);
        } else {
            line.is_in_block = block.length > 0;
            if (line.is_in_block && bws_starts_with(line.text, PSSH_ERRORS))
                line.text += strlen(PSSH_ERRORS);
            rc = add_line(in, block, line, err);
        }
    }
    return rc;
}

/* What looked like a label, such as "Copy:", is none. mpirun's time stamp is still taken off. */
static void take_unlabelled(reader *in)
{
    const char *none = bws_intern(in->log->names, "");
    in->log->lines.count = 0;
    BWS_EACH (raw, in->raw) {
        bws_label_parts label;
        bool is_stamped = bws_read_label(raw->text, &label) && !label.who.length;
        BWS_PUSH(in->log->lines,
                 (bws_log_line){none, bws_trim(is_stamped ? label.rest : raw->text), raw->number});
    }
}

static int compare_labels(const void *a, const void *b)
{
    const bws_log_line *x = a, *y = b;
    return x->label == y->label ? 0 : bws_natural_compare(x->label, y->label);
}

static void join_parts(bws_log_lines *log)
{
    size_t kept = 0;
    bws_buffer whole = {0};
    for (size_t i = 0; i < log->lines.count; i++) {
        bws_log_line line = log->lines.at[i];
        if (line.kind == BWS_LINE_PART || whole.at)
            bws_buffer_add(&whole, line.text, strlen(line.text));
        if (line.kind == BWS_LINE_PART && i + 1 < log->lines.count &&
            log->lines.at[i + 1].label == line.label)
            continue;
        if (whole.at) {
            line.text = bws_buffer_take(&whole);
            BWS_PUSH(log->joined, line.text);
        }
        line.text = bws_trim(line.text);
        if (*line.text)
            log->lines.at[kept++] = line;
    }
    log->lines.count = kept;
}

/* Whether a host's blocks only repeat lines that it has printed with a label. */
static bool blocks_repeat(const bws_log_line *first, const bws_log_line *end)
{
    const bws_log_line *labelled = first;
    for (const bws_log_line *line = first; line < end; line++) {
        if (!line->is_in_block)
            continue;
        while (labelled < line &&
               (labelled->is_in_block || strcmp(labelled->text, line->text) != 0))
            labelled++;
        if (labelled++ == line)
            return false;
    }
    return true;
}

/* clush -b -v prints each line as it comes and again in a block. That is one run, not two. */
static void drop_repeated_blocks(bws_log_lines *log)
{
    bws_log_line *lines = log->lines.at;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < log->lines.count;) {
        while (end < log->lines.count && lines[end].label == lines[first].label)
            end++;
        bool repeats = blocks_repeat(lines + first, lines + end);
        for (; first < end; first++)
            if (!repeats || !lines[first].is_in_block)
                lines[kept++] = lines[first];
    }
    log->lines.count = kept;
}

/* A diff leaves out what hosts share, and does not say whose a line is. */
static int refuse_diff(const reader *in, bws_error *err)
{
    BWS_EACH (raw, in->raw)
        if (bws_starts_with(raw->text, "+Triad:") || bws_starts_with(raw->text, "+Triad "))
            return bws_fail(err, "line %zu is from a diff; run clush with -b and without --diff",
                            raw->number);
    return 0;
}

/* A table with other text before its lines is not read. That is refused where it is all that a
 * host printed. Beside a plain table it is most likely a copy, as clush -d and grep print. */
static int check_unknown_labels(bws_log_lines *log, bws_error *err)
{
    bws_names *with_table = bws_names_create();
    BWS_EACH (line, log->lines)
        if (bws_heading_unit(line->text) > 0) {
            bws_intern(with_table, line->label);
            bws_intern(with_table, ""); /* the job's own lines may quote any host's table */
        }
    size_t count = bws_names_count(with_table);
    int rc = 0;
    for (size_t i = 0; !rc && i < log->lines.count; i++) {
        const bws_log_line *line = &log->lines.at[i];
        const char *heading = bws_find_heading(line->text);
        if (!heading || heading == line->text)
            continue;
        if (bws_name_id(bws_intern(with_table, line->label)) >= count)
            rc = bws_fail(err,
                          "line %zu has '%.*s' before a table's heading, which is not a label "
                          "that import knows; take it off each line",
                          line->number, (int)BWS_MIN(heading - line->text, 60), line->text);
        else if (!log->unread_table_line)
            log->unread_table_line = line->number;
    }
    bws_names_destroy(with_table);
    return rc;
}

int bws_log_lines_read(bws_log_lines *log, char *text, bws_error *err)
{
    *log = (bws_log_lines){.names = bws_names_create()};
    reader in = {log, .headed = bws_names_create()};
    cut_lines(&in, text);
    int rc = refuse_diff(&in, err) || list_headed_hosts(&in, err) || sort_out(&in, err) ? -1 : 0;
    if (!rc) {
        bws_stable_sort(log->lines.at, log->lines.count, sizeof *log->lines.at, compare_labels);
        join_parts(log);
        drop_repeated_blocks(log);
        size_t with = 0, without = 0;
        BWS_EACH (line, log->lines)
            if (bws_is_landmark(line->text))
                *(*line->label ? &with : &without) = line->number;
        if (with && without)
            rc = bws_fail(err,
                          "the results at line %zu have a task's label and those at line %zu have "
                          "none; put them in separate files",
                          with, without);
        else if (!with)
            take_unlabelled(&in);
    }
    bws_names_destroy(in.headed);
    free(in.raw.at);
    return rc ? -1 : check_unknown_labels(log, err);
}

void bws_log_lines_free(bws_log_lines *log)
{
    bws_names_destroy(log->names);
    bws_strings_free(&log->joined);
    free(log->lines.at);
}
