#include <math.h>
#include <string.h>

#include "report/grid.h"
#include "report/show/profile.h"
#include "util/units.h"

#define THREAD_BAR_WIDTH 40
#define LOAD_BAR_WIDTH 30

static bool is_pattern(bws_access access)
{
    return !access.threads && access.memory == BWS_AT_LOCAL && access.load_share == 0 &&
           (access.pattern != BWS_PATTERN_SEQUENTIAL || access.offset_bytes);
}

static bool is_thread_count(bws_access access)
{
    return access.threads && access.memory == BWS_AT_LOCAL && access.pattern != BWS_PATTERN_CHASE;
}

static bws_points points_of(bws_points hardware, bws_access access)
{
    char label[BWS_ACCESS_LABEL_SIZE];
    return bws_points_at_largest(hardware, bws_access_label(&access, label));
}

/* Takes the next access off `rest`, and returns its median at its largest working set. */
static bws_point next_access(bws_points *rest)
{
    bws_points all = bws_next_alike(rest, BWS_SAME_ACCESS);
    return bws_median_point(bws_points_at_largest(all, all.at->row->access));
}

static void print_patterns(FILE *out, bws_points hardware)
{
    bws_grid grid = bws_grid_with("access|>working set|level|>GB/s|>of sequential|");
    for (bws_points rest = hardware; rest.count;) {
        bws_point point = next_access(&rest);
        bws_access access = point.access;
        if (!is_pattern(access))
            continue;
        bws_points plain = points_of(hardware, (bws_access){.kind = access.kind});
        bws_grid_text(&grid, point.row->access);
        bws_grid_text(&grid, bws_bytes_text(point.row->working_set_bytes).text);
        bws_grid_text(&grid, bws_level_names[point.row->level]);
        bws_grid_text(&grid, bws_gbps_text(point.bytes_per_s).text);
        if (plain.count && plain.at->row->working_set_bytes == point.row->working_set_bytes)
            bws_grid_add(&grid, "%.1f%%",
                         100 * point.bytes_per_s / bws_median_point(plain).bytes_per_s);
        else
            bws_grid_text(&grid, "-");
        if (isnan(point.latency_ns))
            bws_grid_text(&grid, "");
        else
            bws_grid_add(&grid, "%s ns a load", bws_number_text(point.latency_ns).text);
    }
    bws_grid_print_if_filled(out, &grid, "Patterns, counting only the bytes asked for:");
}

static void add_thread_curve(bws_grid *grid, bws_points curve, const char *label)
{
    double highest = 0;
    BWS_EACH (point, curve)
        highest = fmax(highest, point->bytes_per_s);
    BWS_EACH (point, curve) {
        int32_t threads = point->row->threads;
        bws_grid_text(grid, point == curve.at ? label : "");
        bws_grid_text(grid, bws_count_text(threads).text);
        bws_grid_text(grid, bws_bytes_text(point->row->working_set_bytes).text);
        bws_grid_text(grid, bws_gbps_text(threads > 0 ? point->bytes_per_s / threads : NAN).text);
        bws_grid_text(grid, bws_gbps_text(point->bytes_per_s).text);
        bws_grid_bar(grid, point->bytes_per_s / highest, THREAD_BAR_WIDTH);
    }
}

static void print_thread_curves(FILE *out, bws_points hardware)
{
    bws_grid grid = bws_grid_with("access|>threads|>working set|>a thread|>GB/s|");
    bws_series_list curves = {0};
    for (bws_points rest = hardware; rest.count;) {
        bws_point point = next_access(&rest);
        bws_access whole = point.access;
        if (!is_thread_count(whole))
            continue;
        whole.threads = 0;
        bws_point_series *curve = bws_series_of(&curves, whole);
        BWS_PUSH(curve->points, point);
    }
    BWS_EACH (curve, curves) {
        bws_points full = points_of(hardware, curve->access);
        if (full.count)
            BWS_PUSH(curve->points, bws_median_point(full));
        add_thread_curve(&grid, curve->points, curve->label);
    }
    bws_series_list_free(&curves);
    bws_grid_print_if_filled(out, &grid, "Thread scaling:");
}

static int compare_loads(const void *a, const void *b)
{
    const bws_point *x = a, *y = b;
    return BWS_COMPARE(x->access.load_share, y->access.load_share);
}

static void add_load_curve(bws_grid *grid, bws_points curve, const char *label)
{
    double highest = 0;
    BWS_EACH (point, curve)
        highest = fmax(highest, point->latency_ns);
    BWS_EACH (point, curve) {
        double share = point->access.load_share;
        bws_grid_text(grid, point == curve.at ? label : "");
        bws_grid_text(grid, share > 0 ? bws_phrase_of("%g%%", 100 * share).text : "idle");
        bws_grid_text(grid, bws_bytes_text(point->row->working_set_bytes).text);
        bws_grid_text(grid, bws_level_names[point->row->level]);
        bws_grid_text(grid, share > 0 ? bws_gbps_text(point->bytes_per_s).text : "-");
        bws_grid_text(grid, bws_number_text(point->latency_ns).text);
        bws_grid_bar(grid, point->latency_ns / highest, LOAD_BAR_WIDTH);
    }
}

static void print_load_curves(FILE *out, bws_points hardware)
{
    bws_grid grid = bws_grid_with("access|>load|>working set|level|>GB/s|>ns|");
    bws_series_list curves = {0};
    for (bws_points rest = hardware; rest.count;) {
        bws_point point = next_access(&rest);
        bws_access idle = point.access;
        if (idle.load_share == 0 || !(point.latency_ns > 0))
            continue;
        idle.load_share = 0;
        bws_point_series *curve = bws_series_of(&curves, idle);
        BWS_PUSH(curve->points, point);
    }
    BWS_EACH (curve, curves) {
        bws_access alone = curve->access;
        alone.threads = 0;
        bws_points idle = points_of(hardware, alone);
        if (idle.count && bws_median_point(idle).latency_ns > 0)
            BWS_PUSH(curve->points, bws_median_point(idle));
        bws_sort(curve->points.at, curve->points.count, sizeof(bws_point), compare_loads);
        add_load_curve(&grid, curve->points, curve->label);
    }
    bws_series_list_free(&curves);
    bws_grid_print_if_filled(out, &grid, "Latency under load, while the other threads read:");
}

static bool is_part(bws_access access)
{
    return is_pattern(access) || is_thread_count(access) || access.load_share > 0;
}

static void print_hardware(FILE *out, bws_points hardware)
{
    bool has_parts = bws_has_sweep(hardware);
    BWS_EACH (point, hardware)
        has_parts |= is_part(point->access);
    if (!has_parts)
        return;
    const bws_device *device = hardware.at->device;
    fprintf(out, "\n== %ss", bws_device_kinds[device->kind].noun);
    if (*hardware.at->like.model)
        fprintf(out, " of %s", bws_printable(hardware.at->like.model).text);
    if (*device->memory_kind)
        fprintf(out, ", %s", bws_printable(device->memory_kind).text);
    if (bws_device_kinds[device->kind].has_cores && device->cores_owned > 0)
        fprintf(out, ", %d core%s", device->cores_owned, bws_plural((size_t)device->cores_owned));
    fputs(": the median device ==\n", out);
    bws_print_sweeps(out, hardware);
    print_load_curves(out, hardware);
    print_patterns(out, hardware);
    print_thread_curves(out, hardware);
}

/* A quick look, which spares a large survey of the standard profile the sorting. */
static bool may_have_parts(const bws_survey *survey)
{
    size_t sizes = 0;
    for (size_t i = 0; i < survey->measurements.count; i++) {
        const bws_measurement *row = &survey->measurements.at[i];
        bool continues = i && row->access == row[-1].access && row->device == row[-1].device &&
                         row->host == row[-1].host && row->run == row[-1].run;
        sizes = continues ? sizes + (row->working_set_bytes != row[-1].working_set_bytes) : 1;
        bws_access access = *bws_access_of(survey, row);
        if (sizes >= BWS_MIN_SWEEP_SIZES || is_part(access) || bws_is_in_matrix(access))
            return true;
    }
    return false;
}

void bws_print_profile(FILE *out, const bws_survey *survey, const char *only_host)
{
    if (!may_have_parts(survey))
        return;
    bws_points all = bws_collect_points(survey, only_host);
    for (bws_points models = all; models.count;) {
        bws_points model = bws_next_alike(&models, BWS_SAME_MODEL);
        for (bws_points rest = model; rest.count;)
            print_hardware(out, bws_next_alike(&rest, BWS_SAME_HARDWARE));
        bws_print_matrices(out, model);
    }
    free(all.at);
}
