#include "import/import.h"

/* Telling the formats apart, and building the tables that the measurements imply. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "import/formats.h"
#include "model/device_kind.h"
#include "util/csv.h"
#include "util/hostlist.h"

/* The file has a dense array with an axis for these, which a column of the wrong figures would make
 * take hours. */
#define MAX_WORKING_SETS 20000

/* An imported row has no samples, so until the end `first_sample` holds its input and line. */
#define LINE_BITS 32

static const char *input_of(const bws_import *import, size_t origin)
{
    return import->inputs.at[origin >> LINE_BITS];
}

int bws_import_row(bws_import *import, const bws_measurement *row, size_t line, bws_error *err)
{
    if (strlen(row->host) > BWS_MAX_HOST_NAME)
        return bws_fail(err, "the host's name is over %d bytes", BWS_MAX_HOST_NAME);
    if (bws_measurement_validate(row, err))
        return -1;
    bws_measurement *added = bws_survey_add_pooled(import->survey, BWS_MEASUREMENTS, row);
    added->first_sample = (import->inputs.count - 1) << LINE_BITS | (uint32_t)line;
    return 0;
}

const char *bws_import_device(const bws_import *import, const char *kind, int number)
{
    const char *given = import->devices.count ? import->devices.at[0] : kind;
    int letters = (int)strcspn(given, "0123456789");
    char name[64];
    if (!number && given[letters]) /* whole, since a GPU's instance has a second number */
        return bws_intern(import->survey->names, given);
    return bws_intern(
        import->survey->names,
        BWS_FORMAT(name, "%.*s%ld", letters, given, strtol(given + letters, NULL, 10) + number));
}

static int read_any_format(bws_import *import, const char *name, bws_buffer *bytes,
                           bws_strings *notes, bool *is_idle_host, bws_error *err)
{
    bool is_csv, is_log;
    if (bws_decode_text(bytes, notes, err))
        return -1;
    int rc = bws_import_csv(import, bytes->at, notes, &is_csv, err);
    if (is_csv)
        return rc;
    bool is_empty = !bytes->count;
    bws_tidy_pasted_text(bytes->at);
    bool has_triad_row = strstr(bytes->at, "Triad:") || strstr(bytes->at, "Triad  ");
    rc = bws_import_benchmark_log(import, name, bytes->at, &is_log, err);
    if (is_log)
        return rc;
    if (has_triad_row)
        return bws_fail(err, "it has a row of Triad, but no line above gives its unit or the size "
                             "of the arrays; keep the whole output");
    *is_idle_host = bws_import_expect_file(import, name);
    if (*is_idle_host)
        return 0;
    return is_empty
               ? -1
               : bws_fail(err, "%s, and it is not STREAM's or BabelStream's output", err->text);
}

static size_t count_rows(const bws_import *import)
{
    return import->survey->measurements.count + import->survey->pairs.count;
}

int bws_import_add(bws_import *import, const char *name, bws_buffer *bytes, bws_error *err)
{
    size_t rows = count_rows(import);
    bws_strings notes = {0};
    bws_error cause;
    bws_strings_add(&import->inputs, name);
    bool is_idle_host = false;
    int rc = read_any_format(import, name, bytes, &notes, &is_idle_host, &cause);
    BWS_EACH (note, notes)
        bws_import_note(import, "%s", *note);
    bws_strings_free(&notes);
    if (rc)
        return bws_fail(err, "%s: %s", name, cause.text);
    return count_rows(import) == rows && !is_idle_host
               ? bws_fail(err, "%s holds no measurement", name)
               : 0;
}

static int refuse_repeats(const bws_import *import, bws_error *err)
{
    const bws_measurement *rows = import->survey->measurements.at;
    for (size_t i = 1; i < import->survey->measurements.count; i++) {
        if (bws_tables[BWS_MEASUREMENTS].compare(&rows[i - 1], &rows[i]))
            continue;
        size_t first = BWS_MIN(rows[i - 1].first_sample, rows[i].first_sample),
               second = BWS_MAX(rows[i - 1].first_sample, rows[i].first_sample);
        return bws_fail(err,
                        "%s: line %" PRIu32 " repeats %s %s %s from line %" PRIu32
                        " of %s; repeats need their own attempt or run, and hosts their own name",
                        input_of(import, second), (uint32_t)second, rows[i].host, rows[i].device,
                        rows[i].access, (uint32_t)first, input_of(import, first));
    }
    return 0;
}

static int limit_working_sets(const bws_survey *survey, bws_error *err)
{
    bws_counts sizes = bws_distinct_counts(survey, BWS_MEASUREMENTS, "working_set_bytes");
    free(sizes.at);
    return sizes.count > MAX_WORKING_SETS
               ? bws_fail(err, "working_set_bytes has %zu different values, and the limit is %d",
                          sizes.count, MAX_WORKING_SETS)
               : 0;
}

static void add_hosts_and_devices(bws_survey *survey)
{
    bws_host blank_host, *host = NULL;
    bws_device blank_device, *device = NULL;
    bws_survey_blank_row(survey, BWS_HOSTS, &blank_host);
    bws_survey_blank_row(survey, BWS_DEVICES, &blank_device);
    BWS_EACH (row, survey->measurements) {
        if (!host || host->name != row->host || host->run != row->run) {
            host = bws_survey_add_pooled(survey, BWS_HOSTS, &blank_host);
            host->name = row->host;
            host->run = row->run;
            device = NULL;
        }
        if (!device || device->name != row->device) {
            device = bws_survey_add_pooled(survey, BWS_DEVICES, &blank_device);
            device->host = row->host;
            device->name = row->device;
            device->run = row->run;
            device->kind = bws_kind_of_device(row->device);
        }
        if (!*device->model)
            device->model = row->model;
        if (device->wave < 0)
            device->wave = row->wave;
        if (isnan(device->peak_bytes_per_s) && row->level != BWS_LEVEL_LINK)
            device->peak_bytes_per_s = row->peak_bytes_per_s;
        if (device->kind == BWS_KIND_NUMA && !*host->cpu_model)
            host->cpu_model = row->model;
        row->first_sample = 0;
    }
}

static void add_runs(bws_survey *survey, const char *command_line)
{
    bws_counts numbers = bws_distinct_counts(survey, BWS_HOSTS, "run");
    bws_run run;
    bws_row_clear(BWS_RUNS, &run);
    run.tool_version = bws_version();
    run.command_line = bws_intern_bytes(survey->names, command_line,
                                        strnlen(command_line, BWS_IMPORT_MAX_TEXT_BYTES));
    size_t labels = survey->labels.count;
    for (size_t i = 0; i < numbers.count; i++) {
        for (size_t k = 0; k < labels; k++) {
            bws_label copy = survey->labels.at[k];
            bws_label *label =
                i ? bws_survey_add_pooled(survey, BWS_LABELS, &copy) : &survey->labels.at[k];
            label->run = (int32_t)numbers.at[i];
        }
        run.run = (int32_t)numbers.at[i];
        bws_survey_add(survey, BWS_RUNS, &run);
    }
    free(numbers.at);
    BWS_EACH (host, survey->hosts)
        if (host->absent > 0)
            survey->runs.at[survey->runs.count - 1].complete = 0;
}

int bws_import_finish(bws_import *import, const char *command_line, bws_error *err)
{
    bws_survey *survey = import->survey;
    if (!count_rows(import))
        return bws_fail(err, "no input holds CSV, or the output of STREAM or BabelStream");
    if (bws_import_refuse_repeated_pairs(import, err))
        return -1;
    bws_import_number_runs(import);
    bws_survey_sort(survey);
    if (refuse_repeats(import, err) || limit_working_sets(survey, err))
        return -1;
    add_hosts_and_devices(survey);
    /* A host's pairs do not make up for a benchmark that gave no result on it. */
    bool has_figures = survey->hosts.count;
    if (has_figures)
        bws_import_add_missing_hosts(import);
    bws_import_add_paired_hosts(survey);
    if (!has_figures)
        bws_import_add_missing_hosts(import);
    add_runs(survey, command_line);
    bws_import_list_notes(import);
    if (bws_import_settle_facts(import, err) || bws_survey_validate(survey, err))
        return -1;
    bws_survey_settle_devices(survey);
    return 0;
}

void bws_import_free(bws_import *import)
{
    bws_strings_free(&import->task_hosts);
    bws_strings_free(&import->devices);
    bws_strings_free(&import->listed_hosts);
    free(import->row_times.at);
    free(import->facts.at);
    free(import->pair_origins.at);
    free(import->expected.at);
    free(import->input_notes.at);
    bws_names_destroy(import->note_texts);
    bws_strings_free(&import->inputs);
    bws_strings_free(&import->notes);
}
