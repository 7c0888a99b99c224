#include <math.h>
#include <string.h>

#include "report/accept/report.h"
#include "report/grid.h"
#include "report/show/profile.h"
#include "report/show/summary.h"
#include "report/show/views.h"
#include "report/table.h"
#include "util/key_index.h"
#include "util/units.h"

#define MAX_RUNS 5
#define MAX_DEVICES 256
#define LONG_TABLE_ROWS 40

static void print_runs(FILE *out, const bws_survey *survey)
{
    size_t first = survey->runs.count > MAX_RUNS ? survey->runs.count - MAX_RUNS : 0;
    if (first)
        fprintf(out, "%zu earlier runs, and:\n", first);
    for (const bws_run *run = survey->runs.at + first; run < survey->runs.at + survey->runs.count;
         run++) {
        bws_print_folded(out, 2, "Run %d: %s%s%s%s%s", run->run, run->start_time,
                         *run->job_id ? ", job " : "", run->job_id, *run->start_time ? ": " : "",
                         run->command_line);
        BWS_EACH (label, survey->labels)
            if (label->run == run->run)
                bws_print_folded(out, 4, "  %s=%s", label->key, label->value);
    }
}

/* Among one device's rows: attempt 1 of the memory figure, or a larger probe that went wrong. */
static const bws_measurement *row_to_show(const bws_survey *survey, const bws_measurement *rows,
                                          size_t count, const char *access)
{
    const bws_measurement *found = NULL;
    for (size_t i = 0; i < count; i++)
        if (rows[i].attempt == 1 && !strcmp(rows[i].access, access) &&
            (rows[i].status == BWS_OK ? bws_is_memory_figure(survey, &rows[i])
                                      : !bws_level_is_cached(rows[i].level)))
            found = &rows[i];
    return found;
}

static void add_device_row(bws_grid *grid, const bws_survey *survey, const bws_device *device,
                           const bws_measurement *rows, size_t count, bool has_peak)
{
    static const char *const accesses[] = {"copy", "read", "write", "triad"};
    bws_grid_text(grid, device->host);
    bws_grid_text(grid, device->name);
    bws_grid_text(grid, bws_bytes_text(device->memory_bytes).text);
    double best = NAN;
    for (size_t i = 0; i < BWS_COUNT(accesses); i++) {
        const bws_measurement *row = row_to_show(survey, rows, count, accesses[i]);
        bws_grid_text(grid, !row                    ? "-"
                            : row->status == BWS_OK ? bws_gbps_text(row->bandwidth_bytes_per_s).text
                                                    : bws_status_names[row->status]);
        if (row && row->status == BWS_OK)
            best = fmax(best, row->bandwidth_bytes_per_s);
    }
    double peak = device->peak_bytes_per_s;
    if (has_peak)
        bws_grid_text(grid, bws_share_of_peak_text(peak > 0 ? best / peak : NAN, peak).text);
    if (device->status == BWS_DEVICE_OK)
        bws_grid_text(grid, device->model);
    else
        bws_grid_add(grid, "%s: %s", bws_device_status_names[device->status], device->reason);
}

static void print_devices(FILE *out, const bws_survey *survey)
{
    bool has_peak = false;
    BWS_EACH (device, survey->devices)
        has_peak |= device->peak_bytes_per_s > 0;
    bws_grid grid =
        bws_grid_with(bws_phrase_of("host|device|>memory|>copy|>read|>write|>triad|%smodel",
                                    has_peak ? ">best, of peak|" : "")
                          .text);
    size_t listed = 0;
    BWS_EACH (device, survey->devices) {
        bws_device_rows rows = bws_rows_of_device(survey, device);
        if (device->kind != BWS_KIND_NET && bws_is_latest_run(survey, device->host, device->run) &&
            listed++ < MAX_DEVICES)
            add_device_row(&grid, survey, device, rows.at, rows.count, has_peak);
    }
    fputs("\nMemory bandwidth of each device, in GB/s:\n", out);
    bws_grid_print(out, &grid);
    if (listed > MAX_DEVICES)
        fprintf(out, "... and %zu more devices, which 'bwsurvey export' lists\n",
                listed - MAX_DEVICES);
    size_t troubled = 0;
    BWS_EACH (host, survey->hosts)
        if (host->status != BWS_HOST_OK && bws_is_latest_run(survey, host->name, host->run) &&
            troubled++ < MAX_DEVICES)
            bws_print_folded(out, 2, "%s is %s: %s", host->name,
                             bws_host_status_names[host->status], host->reason);
}

/* The sizes of one access on like devices. */
typedef struct {
    size_t sizes;
    int64_t largest_bytes;
} sweep;

static size_t sweep_number(bws_key_index *keys, const bws_probe_summary *probe)
{
    return bws_key_number(keys, &(bws_peer_key){probe->like, probe->lowest->access});
}

/* Whether it is in a matrix, or is a size of a sweep short of its end. */
static bool is_drawn(const sweep *own, const bws_probe_summary *probe)
{
    const bws_measurement *row = probe->lowest;
    return bws_is_in_matrix(*probe->access) ||
           (own->sizes >= BWS_MIN_SWEEP_SIZES && row->working_set_bytes < own->largest_bytes &&
            !row->size_class[strspn(row->size_class, "0123456789")]);
}

static void print_probes(FILE *out, const bws_summary *summary)
{
    bws_key_index keys = {sizeof(bws_peer_key)};
    sweep *sweeps = bws_alloc(summary->count, sizeof *sweeps);
    BWS_EACH (probe, *summary) {
        sweep *own = &sweeps[sweep_number(&keys, probe)];
        own->sizes++;
        own->largest_bytes = BWS_MAX(own->largest_bytes, probe->lowest->working_set_bytes);
    }
    bws_summary listed = {0};
    BWS_EACH (probe, *summary)
        if (summary->count <= LONG_TABLE_ROWS ||
            !is_drawn(&sweeps[sweep_number(&keys, probe)], probe))
            BWS_PUSH(listed, *probe);
    free(sweeps);
    bws_key_index_free(&keys);
    bws_print_summary(out, &listed, SIZE_MAX);
    if (listed.count < summary->count)
        fprintf(out,
                "%zu more probes are drawn below; --format json has their lowest and highest.\n",
                summary->count - listed.count);
    free(listed.at);
}

void bws_print_survey(FILE *out, const bws_survey *survey)
{
    bws_summary summary = bws_summarise(survey);
    print_runs(out, survey);
    bws_print_headline(out, survey);
    fputc('\n', out);
    print_probes(out, &summary);
    bws_print_gaps(out, survey);
    bws_print_run_rules(out, survey, 0);
    print_devices(out, survey);
    bws_print_rounds(out, survey);
    bws_print_profile(out, survey, NULL);
    free(summary.at);
}

void bws_print_survey_json(FILE *out, const bws_survey *survey)
{
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    bws_json_summary(&json, survey);
    for (bws_table_id table = BWS_RUNS; table <= BWS_DEVICES; table++)
        bws_json_table(&json, survey, table);
    bws_json_close(&json, '}');
}
