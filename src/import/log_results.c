#include "import/log_results.h"

#include <math.h>
#include <string.h>

#include "import/formats.h"

static int32_t count_or_unknown(double count)
{
    return count >= 1 && count <= INT32_MAX ? (int32_t)count : -1;
}

static bool has_number(const char *device)
{
    return device && strpbrk(device, "0123456789");
}

static int name_device(bws_log *log, const bws_setup *setup, int printed, const char **name,
                       bws_error *err)
{
    bws_import *import = log->import;
    const bws_strings *given = &import->devices;
    size_t run = (size_t)log->host_runs++;
    if (given->count > 1) {
        if (run >= given->count)
            return bws_fail(err, "%s has more runs than the %zu devices that --device names",
                            log->host, given->count);
        *name = bws_intern(import->survey->names, given->at[run]);
        return 0;
    }
    /* A task that sees only its own GPU calls it 0, so then the order of the tasks decides. */
    int number = printed > 0 ? printed : log->task_number;
    if (printed >= 0 && given->count && has_number(given->at[0])) {
        if (!log->has_numbered_device)
            log->first_device_number = printed;
        log->has_numbered_device = true;
        number = log->task_number + printed - log->first_device_number;
        if (number < 0)
            return bws_fail(err, "the output numbers its devices, so give --device no number");
    }
    *name = bws_import_device(import, setup->is_on_gpu ? "gpu" : "numa", number);
    if (!given->count && !setup->is_on_gpu && !setup->is_on_cpu)
        bws_import_note(import,
                        "it does not say whether it ran on a GPU, so it is taken for a NUMA "
                        "domain; for a GPU, give --device gpu");
    if (!given->count && setup->may_be_on_cpu)
        bws_import_note(import, "'%s' is taken for a GPU; for a CPU, give --device numa",
                        bws_printable(setup->model).text);
    if (!given->count && log->task_number && printed <= 0)
        bws_import_note(import,
                        "tasks that share a host are taken for its devices, numbered from 0 "
                        "in task order; none of their figures is the whole host's");
    return 0;
}

static const char *kernel_id(bws_names *names, const bws_setup *setup)
{
    const char *parts[] = {setup->version, setup->implementation,
                           setup->is_fortran ? "fortran" : "", setup->ranks > 0 ? "mpi" : ""};
    if (setup->program ? !*setup->program : !setup->is_fortran)
        return bws_intern(names, "");
    bws_buffer text = {0};
    bws_buffer_printf(&text, "%s", setup->program ? setup->program : "stream");
    for (size_t i = 0; i < BWS_COUNT(parts); i++)
        bws_buffer_printf(&text, "%s%s", *parts[i] ? "-" : "", parts[i]);
    const char *id = bws_intern(names, bws_lower(text.at));
    free(text.at);
    return id;
}

/* In a sweep of thread counts, only a device's highest is its figure. */
static void mark_fewer_threads(bws_log *log, bws_measurement *rows, size_t count)
{
    bws_names *devices = bws_names_create();
    int32_t *most = bws_alloc(count, sizeof *most);
    for (bws_measurement *row = rows; row < rows + count; row++) {
        uint32_t id = bws_name_id(bws_intern(devices, row->device));
        most[id] = BWS_MAX(most[id], row->threads);
    }
    for (bws_measurement *row = rows; row < rows + count; row++) {
        if (row->threads < 1 || row->threads == most[bws_name_id(bws_intern(devices, row->device))])
            continue;
        row->access = bws_intern(log->import->survey->names,
                                 bws_phrase_of("%s+threads=%d", row->access, row->threads).text);
        bws_import_note(log->import, "it has several thread counts; the highest decides, and the "
                                     "others are kept as +threads=N");
    }
    free(most);
    bws_names_destroy(devices);
}

/* Runs at another size, or on another device, are no repeats. */
bool bws_log_number_attempts(bws_log *log, size_t first_row)
{
    bws_measurement *rows = log->import->survey->measurements.at + first_row;
    size_t count = log->import->survey->measurements.count - first_row;
    mark_fewer_threads(log, rows, count);
    bws_names *probes = bws_names_create();
    int32_t *attempts = bws_alloc(count, sizeof *attempts);
    for (bws_measurement *row = rows; row < rows + count; row++) {
        bws_phrase probe = bws_phrase_of("%s %s %lld", row->device, row->access,
                                         (long long)row->working_set_bytes);
        row->attempt = ++attempts[bws_name_id(bws_intern(probes, probe.text))];
    }
    bool repeats = bws_names_count(probes) < count;
    if (repeats)
        bws_import_note(log->import,
                        "repeated runs are taken for attempts on one device, and their median is "
                        "judged; if they are not, give each host a file or a label, and name the "
                        "devices as in --device 'gpu[0-3]'");
    free(attempts);
    bws_names_destroy(probes);
    return repeats;
}

static int add_row(bws_log *log, const bws_measurement *row, size_t line, bws_error *err)
{
    return bws_import_row(log->import, row, line, err) ? bws_fail_in(err, "line %zu", line) : 0;
}

static int add_unfinished(bws_log *log, const bws_execution *done, bws_measurement *row,
                          bws_error *err)
{
    bws_names *names = log->import->survey->names;
    row->access = bws_intern(names, "triad"); /* which both programs run unless told otherwise */
    row->samples = -1;
    if (!done->is_corrupt) {
        row->status = BWS_FAILED;
        row->reason = bws_intern(names, log->was_cancelled
                                            ? "the job was cancelled before the benchmark's results"
                                            : "the benchmark's output ends before its results");
        row->blameless = (int8_t)(done->is_blameless || log->was_cancelled);
        bws_import_note(log->import, "a run that starts and has no results is recorded as failed");
    }
    return add_row(log, row, done->start_line, err);
}

int bws_log_add_execution(bws_log *log, const bws_setup *setup, const bws_execution *done,
                          bws_error *err)
{
    bws_names *names = log->import->survey->names;
    bws_measurement row;
    bws_survey_blank_row(log->import->survey, BWS_MEASUREMENTS, &row);
    if (name_device(log, setup, done->device_number, &row.device, err))
        return -1;
    row.host = log->host;
    row.run = row.attempt = 1;
    row.model = bws_intern(names, setup->model);
    row.kernel_id = kernel_id(names, setup);
    row.threads = count_or_unknown(setup->ranks > 0 ? setup->ranks * fmax(setup->threads, 1)
                                                    : setup->threads);
    /* The first pass is dropped, and in Fortran with MPI the last one too. */
    row.samples = count_or_unknown(setup->passes - 1 - (setup->is_fortran && setup->ranks > 0));
    log->max_ranks = fmax(log->max_ranks, setup->ranks);
    if (done->is_corrupt) {
        row.status = BWS_CORRUPT;
        row.reason = bws_intern(names, "the benchmark's own validation failed");
    }
    if (!done->has_results)
        return add_unfinished(log, done, &row, err);
    if (setup->ranks > 1)
        bws_import_note(log->import,
                        "each figure is a sum over %.0f ranks, which is one host's only if they "
                        "all ran on that host",
                        setup->ranks);
    if (!done->results[BWS_TRIAD].line)
        bws_import_note(log->import, "a table has no Triad, so it may have been cut short");
    for (bws_access_kind kind = 0; kind < BWS_STREAM_KERNELS; kind++) {
        if (!done->results[kind].line)
            continue;
        row.access = bws_intern(names, bws_access_kind_name(kind));
        row.working_set_bytes =
            llround(done->results[kind].array_bytes) * bws_access_kind_buffers(kind);
        if (!done->is_corrupt)
            row.bandwidth_bytes_per_s = row.best_bytes_per_s = done->results[kind].bytes_per_s;
        if (add_row(log, &row, done->results[kind].line, err))
            return -1;
    }
    return 0;
}
