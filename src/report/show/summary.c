#include "report/show/summary.h"

#include <math.h>

#include "model/probe_words.h"
#include "report/grid.h"
#include "util/key_index.h"
#include "util/stats.h"
#include "util/units.h"

typedef struct {
    bws_device_class like;
    const char *access, *size_class;
    int64_t working_set_bytes; /* -1 unless the size class is unknown */
} probe_key;

/* The rate is copied out, so that sorting stays in the cache. */
typedef struct {
    double bytes_per_s;
    const bws_measurement *row;
} rated_row;

typedef BWS_LIST(rated_row) rated_rows;

static int compare_rates(const void *a, const void *b)
{
    const rated_row *x = a, *y = b;
    int order = BWS_COMPARE(x->bytes_per_s, y->bytes_per_s);
    return order ? order : BWS_COMPARE(x->row, y->row);
}

static int compare_summaries(const void *a, const void *b)
{
    const bws_probe_summary *one = a, *other = b;
    const bws_measurement *x = one->lowest, *y = other->lowest;
    int order = bws_compare_device_classes(&one->like, &other->like);
    order = order ? order : BWS_COMPARE(x->slot, y->slot);
    order = order ? order : BWS_COMPARE(bws_name_id(x->access), bws_name_id(y->access));
    order = order ? order : BWS_COMPARE(bws_name_id(x->size_class), bws_name_id(y->size_class));
    return order ? order : BWS_COMPARE(x->working_set_bytes, y->working_set_bytes);
}

/* Of the current rows of one probe on like devices. */
static bws_probe_summary summarise_probe(const bws_survey *survey, rated_rows rows)
{
    bws_sort(rows.at, rows.count, sizeof *rows.at, compare_rates);
    const bws_measurement *lowest = rows.at->row, *below = rows.at[(rows.count - 1) / 2].row,
                          *above = rows.at[rows.count / 2].row;
    const bws_device *device =
        bws_survey_find_device(survey, lowest->host, lowest->run, lowest->device);
    bws_probe_summary summary = {
        .like = bws_device_class_of(device, lowest),
        .access = bws_access_of(survey, lowest),
        .lowest = lowest,
        .devices = rows.count,
        .median_bytes_per_s = (below->bandwidth_bytes_per_s + above->bandwidth_bytes_per_s) / 2,
        .highest_bytes_per_s = rows.at[rows.count - 1].bytes_per_s};
    bws_reals latencies = {0}, peaks = {0}, shares = {0};
    BWS_EACH (each, rows) {
        summary.sizes_differ |= each->row->working_set_bytes != lowest->working_set_bytes;
        if (!isnan(each->row->latency_ns))
            BWS_PUSH(latencies, each->row->latency_ns);
        if (each->row->peak_bytes_per_s > 0) {
            BWS_PUSH(peaks, each->row->peak_bytes_per_s);
            BWS_PUSH(shares, each->bytes_per_s / each->row->peak_bytes_per_s);
        }
    }
    summary.share_of_peak = bws_median(shares.at, shares.count);
    summary.peak_bytes_per_s = bws_median(peaks.at, peaks.count);
    free(shares.at);
    free(peaks.at);
    summary.median_latency_ns = bws_median(latencies.at, latencies.count);
    free(latencies.at);
    return summary;
}

bws_summary bws_summarise(const bws_survey *survey)
{
    BWS_LIST(rated_rows) probes = {0};
    bws_key_index keys = {sizeof(probe_key)};
    BWS_EACH (device, survey->devices) {
        bws_device_rows rows = bws_rows_of_device(survey, device);
        BWS_EACH (row, rows) {
            if (!bws_is_current(survey, row))
                continue;
            probe_key key = {bws_device_class_of(device, row), row->access, row->size_class,
                             *row->size_class ? -1 : row->working_set_bytes};
            size_t number = bws_key_number(&keys, &key);
            if (number >= probes.count)
                BWS_PUSH(probes, (rated_rows){0});
            BWS_PUSH(probes.at[number], (rated_row){row->bandwidth_bytes_per_s, row});
        }
    }
    bws_summary summary = {0};
    BWS_EACH (rows, probes) {
        BWS_PUSH(summary, summarise_probe(survey, *rows));
        free(rows->at);
    }
    free(probes.at);
    bws_key_index_free(&keys);
    bws_sort(summary.at, summary.count, sizeof *summary.at, compare_summaries);
    return summary;
}

static size_t count_hosts(const bws_survey *survey)
{
    size_t hosts = 0;
    BWS_EACH (host, survey->hosts)
        hosts += bws_is_latest_run(survey, host->name, host->run);
    return hosts;
}

void bws_print_headline(FILE *out, const bws_survey *survey)
{
    size_t hosts = count_hosts(survey), domains = 0, gpus = 0, skipped_gpus = 0;
    BWS_EACH (device, survey->devices) {
        if (!bws_is_latest_run(survey, device->host, device->run) ||
            device->status == BWS_DEVICE_EXCLUDED)
            continue;
        domains += device->kind == BWS_KIND_NUMA && device->status != BWS_DEVICE_SKIPPED;
        gpus += device->kind == BWS_KIND_GPU;
        skipped_gpus += device->kind == BWS_KIND_GPU && device->status == BWS_DEVICE_SKIPPED;
    }
    bws_reals skews = {0};
    BWS_EACH (row, survey->measurements)
        if (row->start_skew_ns >= 0)
            BWS_PUSH(skews, (double)row->start_skew_ns);
    fprintf(out, "%zu host%s, %zu NUMA domain%s, %zu GPU%s", hosts, bws_plural(hosts), domains,
            bws_plural(domains), gpus, bws_plural(gpus));
    if (skipped_gpus)
        fprintf(out, " (%zu not measured)", skipped_gpus);
    if (skews.count)
        fprintf(out, "; median start skew %s",
                bws_duration_text((int64_t)bws_median(skews.at, skews.count)).text);
    fputs(bws_survey_is_complete(survey) ? "\n" : "; INCOMPLETE\n", out);
    free(skews.at);
}

bws_phrase bws_share_of_peak_text(double share, double peak_bytes_per_s)
{
    return isnan(share)
               ? bws_phrase_of("-")
               : bws_phrase_of("%.0f%% of %s", 100 * share, bws_gbps_text(peak_bytes_per_s).text);
}

static void add_probe_row(bws_grid *grid, const bws_probe_summary *probe, bool has_range,
                          bool has_peak)
{
    const bws_measurement *lowest = probe->lowest;
    if (probe->like.kind == BWS_KIND_NUMA)
        bws_grid_text(grid, lowest->access);
    else
        bws_grid_add(grid, "%s %s", bws_device_kinds[probe->like.kind].name,
                     bws_access_verb(lowest->access));
    bws_grid_text(grid, probe->sizes_differ ? lowest->size_class
                                            : bws_bytes_text(lowest->working_set_bytes).text);
    bws_grid_text(grid, bws_level_names[lowest->level]);
    bws_grid_text(grid, bws_gbps_text(lowest->bandwidth_bytes_per_s).text);
    if (has_range) {
        bws_grid_text(grid, bws_gbps_text(probe->median_bytes_per_s).text);
        bws_grid_text(grid, bws_gbps_text(probe->highest_bytes_per_s).text);
    }
    if (has_peak)
        bws_grid_text(grid,
                      bws_share_of_peak_text(probe->share_of_peak, probe->peak_bytes_per_s).text);
    bws_grid_add(grid, "%.40s %s", lowest->host, lowest->device);
    bws_buffer medians = {0};
    bool is_network = bws_is_network_access(lowest->access);
    if (is_network)
        bws_buffer_printf(&medians, ", %s Gb/s", bws_gigabits_text(probe->median_bytes_per_s).text);
    if (!isnan(probe->median_latency_ns))
        bws_buffer_printf(&medians, ", %.1f %s", probe->median_latency_ns / (is_network ? 1e3 : 1),
                          is_network ? "us" : "ns");
    bws_grid_add(grid, "%s%s", medians.count ? "median" : "", medians.count ? medians.at + 1 : "");
    free(medians.at);
}

static void print_class(FILE *out, const bws_device_class *like)
{
    fprintf(out, "%s", *like->model ? bws_printable(like->model).text : "Unknown model");
    if (*like->memory_kind && !bws_is_gpu_memory(like->memory_kind))
        fprintf(out, ", %s", bws_printable(like->memory_kind).text);
    if (like->domains_per_package > 1)
        fprintf(out, ", %d domains a package", like->domains_per_package);
    fputs(":\n", out);
}

static void print_table(FILE *out, const bws_probe_summary *probes, size_t count)
{
    bool has_range = false, has_peak = false;
    for (size_t i = 0; i < count; i++) {
        has_range |= probes[i].devices > 1;
        has_peak |= !isnan(probes[i].share_of_peak);
    }
    bws_phrase headings = bws_phrase_of(
        "access|>size|level|%s|%s%s|", has_range ? ">lowest|>median|>highest" : ">bandwidth",
        has_peak ? ">share of peak|" : "", has_range ? "lowest on" : "on");
    bws_grid grid = bws_grid_with(headings.text);
    for (size_t i = 0; i < count; i++)
        add_probe_row(&grid, &probes[i], has_range, has_peak);
    bws_grid_print(out, &grid);
}

static size_t end_of_class(const bws_summary *summary, size_t first)
{
    size_t end = first + 1;
    while (end < summary->count &&
           !bws_compare_device_classes(&summary->at[first].like, &summary->at[end].like))
        end++;
    return end;
}

int bws_print_summary(FILE *out, const bws_summary *summary, size_t max_rows)
{
    enum { HEADING_LINES = 2, MIN_ROWS = 3 };
    size_t classes = 0, shown = 0, lines = 0;
    for (size_t first = 0; first < summary->count; first = end_of_class(summary, first))
        classes++;
    bool has_link = false;
    /* Each class gets an equal share of the rows that are left. Its first probes are the memory's.
     */
    for (size_t first = 0, left = classes; left && lines < max_rows; left--) {
        size_t end = end_of_class(summary, first), share = (max_rows - lines) / left;
        size_t rows = BWS_MIN(end - first, BWS_MAX(share, MIN_ROWS + HEADING_LINES) -
                                               (classes > 1) * HEADING_LINES);
        if (classes > 1)
            print_class(out, &summary->at[first].like);
        print_table(out, &summary->at[first], rows);
        for (size_t i = first; i < first + rows; i++)
            has_link |= summary->at[i].like.kind != BWS_KIND_NUMA &&
                        summary->at[i].access->memory != BWS_AT_LOCAL;
        shown += rows;
        lines += rows + 1 + (classes > 1);
        first = end;
    }
    if (shown < summary->count)
        fprintf(out, "... and %zu more probes, which 'bwsurvey show' lists\n",
                summary->count - shown);
    if (shown)
        fprintf(out, "GB/s (10^9 bytes). Copy counts both the bytes read and those written%s.\n",
                has_link ? "; a link, each byte once" : "");
    return (int)lines + (shown < summary->count) + (shown > 0);
}

int bws_print_gaps(FILE *out, const bws_survey *survey)
{
    int lines = 0;
    const bws_measurement *examples[BWS_TIMEOUT + 1] = {0};
    size_t counts[BWS_TIMEOUT + 1] = {0};
    BWS_EACH (row, survey->measurements)
        if (row->status != BWS_OK && bws_is_latest_run(survey, row->host, row->run) &&
            counts[row->status]++ == 0)
            examples[row->status] = row;
    for (int status = BWS_CORRUPT; status <= BWS_TIMEOUT; status++) {
        const bws_measurement *example = examples[status];
        if (example)
            lines += bws_print_folded(out, 2, "%s: %zu measurement%s, such as %s on %s %s: %s",
                                      bws_status_names[status], counts[status],
                                      bws_plural(counts[status]), bws_access_noun(example->access),
                                      example->host, example->device,
                                      *example->reason ? example->reason : "no reason is recorded");
    }
    return lines;
}

void bws_json_summary(bws_json *json, const bws_survey *survey)
{
    bws_json_bool(json, "complete", bws_survey_is_complete(survey));
    bws_json_count(json, "host_count", (int64_t)count_hosts(survey));
    bws_json_open(json, "probes", '[');
    bws_summary summary = bws_summarise(survey);
    BWS_EACH (probe, summary) {
        bws_json_open(json, NULL, '{');
        bws_json_text(json, "kind", bws_device_kinds[probe->like.kind].name);
        bws_json_text(json, "model", probe->like.model);
        bws_json_text(json, "memory_kind", probe->like.memory_kind);
        bws_json_text(json, "access", probe->lowest->access);
        bws_json_text(json, "size_class", probe->lowest->size_class);
        bws_json_count(json, "working_set_bytes",
                       probe->sizes_differ ? -1 : probe->lowest->working_set_bytes);
        bws_json_count(json, "devices", (int64_t)probe->devices);
        bws_json_real(json, "lowest_bytes_per_s", probe->lowest->bandwidth_bytes_per_s);
        bws_json_real(json, "median_bytes_per_s", probe->median_bytes_per_s);
        bws_json_real(json, "highest_bytes_per_s", probe->highest_bytes_per_s);
        bws_json_real(json, "peak_bytes_per_s", probe->peak_bytes_per_s);
        bws_json_real(json, "share_of_peak", probe->share_of_peak);
        bws_json_text(json, "lowest_host", probe->lowest->host);
        bws_json_text(json, "lowest_device", probe->lowest->device);
        bws_json_close(json, '}');
    }
    free(summary.at);
    bws_json_close(json, ']');
}
