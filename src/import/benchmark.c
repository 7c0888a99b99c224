/* What one task of STREAM or BabelStream printed. Both report the rate of their best pass. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "import/formats.h"
#include "import/log_results.h"
#include "util/units.h"

#define ANY_GAP ",: \t"
#define MAX_FIELDS 12
#define SHARED_FILE "where tasks share a file, run them with srun --label"

typedef struct {
    bws_log *log;
    bws_setup setup;
    bws_execution now;
    double unit_bytes; /* of the table's rates; 0 before its heading */
    bool has_banner, is_csv;
    size_t unused_line;    /* of this table's last row that is no kernel of ours */
    bool is_next_corrupt;  /* BabelStream validates before it prints */
    size_t announced_line; /* of a "Using device" whose run has not started */
    int device_number;     /* the last one announced, or -1 */
    bool is_announced;     /* by a script, whose number holds where the program sees only a GPU 0 */
    size_t abandoned_line; /* of a start that was followed by another, with no results between */
    size_t last_unused_line;
    bool has_rows;
} reader;

static bool has_table(const reader *in)
{
    return in->now.has_results || in->unused_line;
}

static int end_execution(reader *in, bws_error *err)
{
    bws_execution done = in->now;
    if (!has_table(in) && !done.start_line)
        return 0;
    size_t unused_line = done.has_results || done.is_corrupt ? 0 : in->unused_line;
    in->now = (bws_execution){.is_corrupt = in->is_next_corrupt};
    in->unit_bytes = 0;
    in->unused_line = 0;
    in->has_banner = in->is_next_corrupt = false;
    if (unused_line) {
        in->last_unused_line = unused_line;
        return 0;
    }
    in->has_rows = true;
    done.device_number = in->device_number;
    return bws_log_add_execution(in->log, &in->setup, &done, err);
}

/* Two starts in a row are a crash under one label. With no label they may be two runs at once. */
static int start_execution(reader *in, size_t line, bws_error *err)
{
    if (in->now.start_line && !has_table(in)) {
        if (!*in->log->lines->label)
            return bws_fail(err,
                            "line %zu: the benchmark starts again before any result; take out a "
                            "run that crashed, and " SHARED_FILE,
                            line);
        in->abandoned_line = in->now.start_line;
    }
    if (end_execution(in, err))
        return -1;
    in->setup = (bws_setup){0};
    in->now.start_line = line;
    return 0;
}

static int announce_device(reader *in, int number, size_t line, bws_error *err)
{
    if (in->announced_line && number != in->device_number)
        return bws_fail(err,
                        "line %zu names a device, but the one on line %zu has no run; take out a "
                        "device that did not run, and " SHARED_FILE,
                        line, in->announced_line);
    if (in->now.start_line && !has_table(in))
        in->abandoned_line = in->now.start_line;
    if (end_execution(in, err))
        return -1;
    in->announced_line = line;
    in->device_number = number;
    in->is_announced = true;
    return 0;
}

static double exact_array_bytes(const bws_setup *setup)
{
    return setup->elements * setup->element_bytes * (setup->is_fortran ? fmax(setup->ranks, 1) : 1);
}

static int keep_result(reader *in, bws_access_kind kind, double bytes_per_s, size_t line,
                       bws_error *err)
{
    const bws_setup *setup = &in->setup;
    double exact_bytes = exact_array_bytes(setup);
    double array_bytes = exact_bytes > 0 ? exact_bytes : setup->rounded_array_bytes;
    if (!(array_bytes >= 1 && array_bytes < BWS_MAX_ARRAY_BYTES))
        return bws_fail(err, "no line above gives the size of the arrays as STREAM or BabelStream "
                             "does, or it is printed as 0; keep the whole output");
    if (in->now.results[kind].line)
        return bws_fail(err, "the table has this kernel already, on line %zu; " SHARED_FILE,
                        in->now.results[kind].line);
    if (in->abandoned_line && !in->now.start_line)
        return bws_fail(err,
                        "this table may belong to the run that starts on line %zu; " SHARED_FILE,
                        in->abandoned_line);
    in->now.results[kind].bytes_per_s = round(bytes_per_s);
    in->now.results[kind].array_bytes = array_bytes;
    in->now.results[kind].line = line;
    in->now.has_results = true;
    return 0;
}

/* From 10 TB/s up, BabelStream's rate fills its column of 12 and touches the next. */
static size_t field_length(const char *text, const char *gaps)
{
    size_t length = strcspn(text, gaps), whole = strspn(text, "0123456789");
    bool touches = whole >= 8 && length > whole + 4 && text[whole] == '.' &&
                   memchr(text + whole + 4, '.', length - whole - 4);
    return touches ? whole + 4 : length;
}

/* BabelStream in Fortran does not change its CSV heading for --gigs. */
static bool is_mislabelled(const reader *in, bws_access_kind kind, double rate, double best_s)
{
    double bytes = in->setup.elements * in->setup.element_bytes * bws_access_kind_buffers(kind);
    return best_s > 0 && bytes / best_s > 900 * rate * in->unit_bytes;
}

/* STREAM in Fortran counts a pass's bytes in 32 bits. A count that wraps is negative, or under
 * half of the true one. */
static bool has_overflowed(const reader *in, bws_access_kind kind, double rate, double best_s)
{
    double bytes = exact_array_bytes(&in->setup) * bws_access_kind_buffers(kind);
    return in->setup.is_fortran && bytes >= 0x1p31 && best_s > 0 &&
           rate * in->unit_bytes * best_s < 0.6 * bytes;
}

static int refuse_overflow(bws_error *err)
{
    return bws_fail(err, "the rate is far below what its size and time give, because STREAM in "
                         "Fortran counts bytes in 32 bits and overflows at 2 GiB; build it with "
                         "8-byte integers (-fdefault-integer-8), or use stream.c");
}

/* "Copy:  RATE TIME TIME TIME", or "Copy,PASSES,ELEMENTS,SIZEOF,RATE,TIME...". */
static int read_table_row(reader *in, const bws_log_line *line, bws_error *err)
{
    /* STREAM's names, BabelStream's for Scale, the first STREAM's, and two that we do not use. */
    static const char *const names[] = {"copy",     "scale",      "add",     "triad",
                                        "mul",      "assignment", "scaling", "summing",
                                        "saxpying", "dot",        "nstream"};
    static const bws_access_kind kinds[] = {BWS_COPY, BWS_SCALE, BWS_ADD, BWS_TRIAD, BWS_SCALE,
                                            BWS_COPY, BWS_SCALE, BWS_ADD, BWS_TRIAD};
    const char *gaps = in->is_csv ? ", \t" : ": \t", *text = line->text;
    char name[16], field[64];
    /* A row in the other form than its heading is refused, and not passed over. */
    size_t length = strcspn(text, ANY_GAP), count = 0;
    int kernel = bws_find_name(BWS_FORMAT(name, "%.*s", (int)BWS_MIN(length, 15), text), names,
                               BWS_COUNT(names));
    if (kernel >= (int)BWS_COUNT(kinds))
        in->unused_line = line->number;
    if (kernel < 0 || kernel >= (int)BWS_COUNT(kinds))
        return 0;
    if (in->now.results[kinds[kernel]].line &&
        isalpha((unsigned char)text[length + strspn(text + length, ANY_GAP)]))
        return 0; /* a job's own sentence, such as "Copy the results home" */
    double fields[MAX_FIELDS];
    for (text += length; count < MAX_FIELDS && *(text += strspn(text, gaps)); text += length) {
        length = field_length(text, gaps);
        BWS_FORMAT(field, "%.*s", (int)BWS_MIN(length, sizeof field), text);
        if (*field == '*')
            return bws_fail(err, "Fortran printed stars for a number that is too wide; widen the "
                                 "table's FORMAT in the benchmark, and run it again");
        if (*field == '-' && !count && in->setup.is_fortran)
            return refuse_overflow(err);
        if (bws_parse_number(field, &fields[count++], err))
            return -1;
    }
    if (count < (in->is_csv ? 5U : 4U))
        return bws_fail(err, "the row of %s is cut short", name);
    if (!in->is_csv && has_overflowed(in, kinds[kernel], fields[0], fields[2]))
        return refuse_overflow(err);
    if (in->is_csv) {
        in->setup.program = "babelstream";
        in->setup.passes = fields[0];
        in->setup.elements = fields[1];
        in->setup.element_bytes = fields[2];
    }
    if (in->is_csv && count >= 7 && is_mislabelled(in, kinds[kernel], fields[3], fields[4]))
        return bws_fail(err, "the rate is a thousandth of what its size and time give, as when "
                             "--gigs prints GB/s under a heading in MB/s; run without --gigs");
    return keep_result(in, kinds[kernel], fields[in->is_csv ? 3 : 0] * in->unit_bytes, line->number,
                       err);
}

/* BabelStream's --triad-only prints "Bandwidth (GB/s):  812.345". */
static int read_lone_triad(reader *in, const char *unit, size_t line, bws_error *err)
{
    const char *colon = strchr(unit, ':');
    double rate;
    return bws_parse_number(colon ? colon + 1 : unit, &rate, err)
               ? -1
               : keep_result(in, BWS_TRIAD, rate * bws_unit_at(unit), line, err);
}

/* A banner and the size of a word belong to one run, in either order. */
static bool starts_execution(const reader *in, const char *text)
{
    bool has_started = in->now.start_line && !has_table(in);
    if (bws_is_banner(text))
        return !has_started || in->has_banner || !in->setup.is_fortran;
    return bws_is_word_size(text) && (!has_started || in->setup.element_bytes > 0);
}

static int read_above_table(reader *in, const bws_log_line *line, bws_error *err)
{
    const char *text = line->text;
    if (starts_execution(in, text) ? start_execution(in, line->number, err)
                                   : has_table(in) && end_execution(in, err))
        return -1;
    in->announced_line = 0;
    if (bws_is_banner(text)) {
        in->has_banner = true;
        bws_read_banner(text, &in->setup);
    } else if (bws_heading_unit(text) > 0) {
        in->unit_bytes = bws_heading_unit(text);
        in->is_csv = bws_text_after(text, "function,") != NULL;
    } else {
        bws_read_setup(text, &in->setup);
        if (!in->is_announced && bws_read_device_number(text) >= 0)
            in->device_number = bws_read_device_number(text);
    }
    return 0;
}

static int read_line(reader *in, const bws_log_line *line, bws_error *err)
{
    const char *text = line->text, *unit = bws_text_after(text, "Bandwidth (");
    bws_setup unused = in->setup;
    if (bws_is_landmark(text) || bws_read_setup(text, &unused))
        return read_above_table(in, line, err);
    if (bws_read_device_number(text) >= 0 && bws_text_after(text, "Using"))
        return announce_device(in, bws_read_device_number(text), line->number, err);
    if (bws_reports_wrong_data(text))
        *(in->is_csv && has_table(in) ? &in->is_next_corrupt : &in->now.is_corrupt) = true;
    else if (bws_reports_own_failure(text))
        in->now.is_blameless = true;
    else if (in->unit_bytes == 0 && bws_text_after(text, "Triad:"))
        return bws_fail(err, "line %zu: no heading above gives the unit of this rate",
                        line->number);
    else if (unit ? read_lone_triad(in, unit, line->number, err)
                  : in->unit_bytes > 0 && read_table_row(in, line, err))
        return bws_fail_in(err, "line %zu", line->number);
    return 0;
}

int bws_log_read_benchmark(bws_log *log, bws_error *err)
{
    reader in = {log, .device_number = -1};
    for (size_t i = 0; i < log->line_count; i++)
        if (log->lines[i].kind != BWS_LINE_ABOUT && read_line(&in, &log->lines[i], err))
            return -1;
    /* Standard error can arrive after the table that it came before. */
    in.now.is_corrupt |= in.is_next_corrupt;
    if (end_execution(&in, err))
        return -1;
    if (in.announced_line)
        bws_import_note(log->import, "the device that line %zu names has no run",
                        in.announced_line);
    if (in.last_unused_line && in.has_rows)
        bws_import_note(log->import, "a table with only Dot or Nstream is left out");
    if (in.has_rows)
        return 0;
    return in.last_unused_line
               ? bws_fail(
                     err,
                     "line %zu: the table has no kernel that bwsurvey uses; run Copy, Mul, Add "
                     "or Triad",
                     in.last_unused_line)
               : bws_fail(err, "the output that ends on line %zu has no row of results",
                          log->lines[log->line_count - 1].number);
}
