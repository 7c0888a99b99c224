/* The CSV that `export` prints, or any table with the first five columns of its measurements, or
 * with the two hosts and the bandwidth of its pairs. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "bwsurvey/access.h"
#include "import/formats.h"
#include "model/device_kind.h"
#include "util/csv.h"
#include "util/hostlist.h"
#include "util/units.h"

enum { HOST, DEVICE, ACCESS, WORKING_SET, BANDWIDTH, REQUIRED_COLUMNS }; /* of a measurement */

typedef struct {
    size_t first, count;
} line_tally;

typedef struct {
    bws_names *names;
    bws_csv *csv;
    const bws_table *table;
    BWS_LIST(const char *) labels; /* the proper label for a pooled spelling's id, or NULL */
    line_tally commented, unknown, diagonal;
    BWS_LIST(size_t) present; /* the table's columns that the file has */
} reader;

static void count_line(line_tally *tally, size_t line)
{
    if (!tally->count++)
        tally->first = line;
}

static void note_lines(const line_tally *tally, const char *what, bws_strings *notes)
{
    if (tally->count > 1)
        bws_strings_printf(notes, "line %zu and %zu more: %s", tally->first, tally->count - 1,
                           what);
    else if (tally->count)
        bws_strings_printf(notes, "line %zu: %s", tally->first, what);
}

/* As R, pandas, SQL, Excel, nvidia-smi and the survey file itself write it. */
static bool is_unknown(const char *text)
{
    static const char *const spellings[] = {"",
                                            "nan",
                                            "na",
                                            "n/a",
                                            "null",
                                            "-1",
                                            "#n/a",
                                            "[n/a]",
                                            "[not supported]",
                                            "[unknown error]",
                                            "[insufficient permissions]"};
    return (*text < '0' || *text > '9') &&
           bws_find_name(text, spellings, BWS_COUNT(spellings)) >= 0;
}

static bool has_units(const bws_column *column, const char *units)
{
    return column->units && !strcmp(column->units, units);
}

static int read_count(const char *text, const bws_column *column, void *row, bws_error *err)
{
    uint64_t count;
    double number;
    size_t hex_digits = strncasecmp(text, "0x", 2) ? 0 : strspn(text + 2, "0123456789abcdefABCDEF");
    if (hex_digits && !text[2 + hex_digits]) {
        count = strtoull(text, NULL, 16);
    } else if (bws_parse_count(text, 0, INT64_MAX, &count, NULL)) {
        if (!bws_parse_number(text, &number, NULL) && number == floor(number) && number < 0x1p63)
            count = (uint64_t)number;
        else if (!has_units(column, "bytes"))
            return bws_fail(err, "'%s' is not a whole number of 0 or more", text);
        else if (bws_parse_bytes(text, &count, err))
            return -1;
    }
    return count > INT64_MAX || bws_cell_set_count(row, column, (int64_t)count)
               ? bws_fail(err, "%s is too large", text)
               : 0;
}

static int read_real(const char *text, const bws_column *column, void *row, bws_error *err)
{
    double value;
    int rc = has_units(column, "bytes/s") && strpbrk(text, "bB") ? bws_parse_rate(text, &value, err)
             : !column->units && strchr(text, '%') ? bws_parse_percent(text, &value, err)
                                                   : bws_parse_number(text, &value, err);
    if (!rc)
        bws_cell_set_real(row, column, value);
    return rc;
}

static int read_choice(const char *text, const bws_column *column, void *row, bws_error *err)
{
    int choice = bws_find_name(text, column->choices, column->choice_count);
    if (choice >= 0)
        return bws_cell_set_count(row, column, choice);
    if (is_unknown(text))
        return 0;
    bws_buffer choices = {0};
    for (size_t i = 0; i < column->choice_count; i++)
        if (*column->choices[i])
            bws_buffer_printf(&choices, "%s%s", choices.count ? ", " : "", column->choices[i]);
    bws_error_set(err, "'%s' is none of %s", text, choices.at);
    free(choices.at);
    return -1;
}

static int read_access(reader *in, const char *text, bws_measurement *row, bws_error *err)
{
    uint32_t id = bws_name_id(bws_intern(in->names, text));
    while (in->labels.count <= id)
        BWS_PUSH(in->labels, NULL);
    bws_access access;
    char label[BWS_ACCESS_LABEL_SIZE];
    if (!in->labels.at[id]) {
        if (bws_access_parse(text, &access, err))
            return -1;
        in->labels.at[id] = bws_intern(in->names, bws_access_label(&access, label));
    }
    row->access = in->labels.at[id];
    return 0;
}

/* GPU0 is gpu0. A site's own name for a device is kept as it is. */
static const char *device_name(reader *in, const char *text)
{
    bws_phrase lower;
    bws_lower(memcpy(lower.text, text, strlen(text) + 1));
    return bws_intern(in->names, bws_kind_of_device(lower.text) ? lower.text : text);
}

static bool is_named(const bws_column *column, const char *name)
{
    return !strcmp(column->name, name);
}

static int read_cell(reader *in, size_t index, void *row, bws_error *err)
{
    const bws_column *column = &in->table->columns[index];
    const char *cell = bws_csv_cell(in->csv, index);
    bool is_text = column->type == BWS_COLUMN_TEXT,
         is_device = is_text && (is_named(column, "device") || is_named(column, "peer_device")),
         is_access = is_text && is_named(column, "access");
    bws_phrase word;
    if (!*cell)
        return is_device || is_access || is_named(column, "host") || is_named(column, "peer_host")
                   ? bws_fail(err, "it is empty")
                   : 0;
    if (column->type == BWS_COLUMN_COUNT || column->type == BWS_COLUMN_REAL) {
        if (bws_csv_quantity(in->csv, index, &word, err))
            return -1;
        if (is_unknown(word.text))
            return 0;
        return (column->type == BWS_COLUMN_COUNT ? read_count : read_real)(word.text, column, row,
                                                                           err);
    }
    if (is_text && !is_device && !is_access) {
        if (strlen(cell) > BWS_IMPORT_MAX_TEXT_BYTES)
            return bws_fail(err, "it is over %s", bws_bytes_text(BWS_IMPORT_MAX_TEXT_BYTES).text);
        bws_cell_set_text(row, column, bws_intern(in->names, cell));
        return 0;
    }
    if (bws_csv_word(in->csv, index, &word, err))
        return -1;
    if (!is_device)
        return is_access ? read_access(in, word.text, row, err)
                         : read_choice(word.text, column, row, err);
    bws_cell_set_text(row, column, device_name(in, word.text));
    return *word.text ? 0 : bws_fail(err, "it is empty");
}

/* Into a copy of `blank`. Returns 1 for a row, 0 at the end, or -1. */
static int read_row(reader *in, const void *blank, void *row, size_t row_bytes, bws_error *err)
{
    int more;
    while ((more = bws_csv_next(in->csv, err)) > 0 && bws_csv_is_commented_out(in->csv))
        count_line(&in->commented, bws_csv_line(in->csv));
    memcpy(row, blank, row_bytes);
    BWS_EACH (index, in->present)
        if (more > 0 && read_cell(in, *index, row, err))
            return bws_fail_in(err, "line %zu, %s", bws_csv_line(in->csv),
                               in->table->columns[*index].name);
    return more;
}

/* Its column follows those of a measurement. */
static int read_fact(reader *in, bws_fact fact, bws_facts *facts, bws_error *err)
{
    size_t index = bws_tables[BWS_MEASUREMENTS].column_count + fact;
    bws_phrase word;
    if ((fact == BWS_FACT_MEMORY ? bws_csv_quantity(in->csv, index, &word, err)
                                 : bws_csv_word(in->csv, index, &word, err)))
        return -1;
    if (is_unknown(word.text))
        return 0;
    if (fact == BWS_FACT_START)
        return bws_parse_time(word.text, &facts->start_unix_ns, err);
    if (fact == BWS_FACT_MEMORY) {
        bws_host host = {0};
        int rc = read_count(word.text, bws_find_column(BWS_HOSTS, "memory_bytes"), &host, err);
        facts->memory_bytes = host.memory_bytes;
        return rc;
    }
    *(fact == BWS_FACT_BIOS ? &facts->bios_version
      : fact == BWS_FACT_OS ? &facts->os_kernel
                            : &facts->memory_kind) = bws_intern(in->names, word.text);
    return 0;
}

static int read_facts(reader *in, bws_import *import, const bws_measurement *row, bws_error *err)
{
    const char *none = import->survey->no_text;
    bws_facts facts = {row->host,
                       row->device,
                       none,
                       none,
                       none,
                       -1,
                       -1,
                       row->run,
                       import->inputs.count - 1,
                       bws_csv_line(in->csv)};
    bool has_any = false;
    for (bws_fact fact = 0; fact < BWS_FACTS; fact++) {
        if (!bws_csv_has_column(in->csv, bws_tables[BWS_MEASUREMENTS].column_count + fact))
            continue;
        has_any = true;
        if (read_fact(in, fact, &facts, err))
            return bws_fail_in(err, "line %zu, %s", facts.line, bws_fact_names[fact]);
    }
    if (facts.start_unix_ns >= 0 &&
        !*bws_csv_cell(in->csv,
                       (size_t)(bws_find_column(BWS_MEASUREMENTS, "run") - in->table->columns)))
        BWS_PUSH(import->row_times, facts.start_unix_ns);
    if (has_any)
        bws_import_facts(import, &facts);
    return 0;
}

static int read_measurements(reader *in, bws_import *import, bws_error *err)
{
    bws_measurement blank, row;
    bws_survey_blank_row(import->survey, BWS_MEASUREMENTS, &blank);
    blank.attempt = blank.run = 1;
    if (import->devices.count)
        blank.device = bws_import_device(import, "", 0);
    int more;
    while ((more = read_row(in, &blank, &row, sizeof row, err)) > 0) {
        size_t line = bws_csv_line(in->csv);
        if (row.status == BWS_OK && isnan(row.bandwidth_bytes_per_s)) {
            row.status = BWS_SKIPPED;
            row.reason = bws_intern(in->names, "the imported row has no bandwidth");
            count_line(&in->unknown, line);
        }
        if (bws_import_row(import, &row, line, err))
            return bws_fail_in(err, "line %zu", line);
        if (read_facts(in, import, &row, err))
            return -1;
    }
    return more;
}

static int read_pairs(reader *in, bws_import *import, bws_error *err)
{
    bws_pair blank, row;
    bws_survey_blank_row(import->survey, BWS_PAIRS, &blank);
    blank.run = 1;
    blank.device = bws_import_device(import, "net", 0);
    int more;
    while ((more = read_row(in, &blank, &row, sizeof row, err)) > 0) {
        size_t line = bws_csv_line(in->csv);
        if (bws_same_host(row.host, row.peer_host)) {
            count_line(&in->diagonal, line);
            continue;
        }
        if (!*row.peer_device)
            row.peer_device = row.device;
        if (row.status == BWS_OK && isnan(row.bandwidth_bytes_per_s)) {
            row.status = BWS_SKIPPED;
            count_line(&in->unknown, line);
        }
        if (bws_import_pair(import, &row, line, err))
            return bws_fail_in(err, "line %zu", line);
    }
    return more;
}

static int read_rows(reader *in, bws_import *import, bws_error *err)
{
    const bws_rows *rows = &import->survey->tables[in->table - bws_tables];
    size_t before = rows->count;
    for (size_t i = 0; i < in->table->column_count; i++)
        if (bws_csv_has_column(in->csv, i))
            BWS_PUSH(in->present, i);
    int rc =
        (in->table == &bws_tables[BWS_PAIRS] ? read_pairs : read_measurements)(in, import, err);
    free(in->present.at);
    if (rc)
        return -1;
    if (in->unknown.count && in->unknown.count == rows->count - before)
        return bws_fail(err,
                        "line %zu: the status is ok, but the bandwidth is unknown, as it is in "
                        "every row",
                        in->unknown.first);
    return 0;
}

/* With room for the facts. The caller frees. */
static bws_csv_column *columns_of(const bws_table *table)
{
    bws_csv_column *columns = bws_alloc(table->column_count + BWS_FACTS, sizeof *columns);
    for (size_t i = 0; i < table->column_count; i++) {
        const bws_column *column = &table->columns[i];
        bool is_required = table == &bws_tables[BWS_MEASUREMENTS]
                               ? i < REQUIRED_COLUMNS
                               : i == HOST || is_named(column, "peer_host") ||
                                     is_named(column, "bandwidth_bytes_per_s");
        columns[i] =
            (bws_csv_column){column->name, is_required,
                             column->type == BWS_COLUMN_COUNT || column->type == BWS_COLUMN_REAL};
    }
    return columns;
}

int bws_import_csv(bws_import *import, const char *text, bws_strings *notes, bool *is_csv,
                   bws_error *err)
{
    reader in = {import->survey->names, .table = &bws_tables[BWS_MEASUREMENTS]};
    bws_csv_column *columns = columns_of(in.table);
    columns[DEVICE].is_required = import->devices.count != 1;
    for (bws_fact fact = 0; fact < BWS_FACTS; fact++)
        columns[in.table->column_count + fact] =
            (bws_csv_column){bws_fact_names[fact], false, fact == BWS_FACT_MEMORY};
    in.csv = bws_csv_open(text, columns, in.table->column_count + BWS_FACTS, err);
    if (!in.csv && strcasestr(text, "peer")) {
        free(columns);
        in.table = &bws_tables[BWS_PAIRS];
        columns = columns_of(in.table);
        /* What the header lacks is said of pairs only where the text is surely of them. */
        in.csv = bws_csv_open(text, columns, in.table->column_count,
                              strcasestr(text, "peer_host") ? err : &(bws_error){0});
    }
    *is_csv = in.csv != NULL;
    int rc = in.csv ? read_rows(&in, import, err) : -1;
    if (!rc)
        bws_csv_note_other_columns(in.csv, notes);
    note_lines(&in.commented, "a row that starts with # is passed over", notes);
    note_lines(&in.diagonal, "a pair of a host with itself is passed over", notes);
    note_lines(&in.unknown, "a row with no bandwidth is recorded as skipped", notes);
    bws_csv_close(in.csv);
    free(in.labels.at);
    free(columns);
    return rc;
}
