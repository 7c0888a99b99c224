/* Bandwidth and latency against the working set, drawn as bars. */
#include <math.h>

#include "report/grid.h"
#include "report/show/profile.h"
#include "util/units.h"

#define MAX_CURVES 3 /* side by side */
#define RULE "------------------"
#define BAR_WIDTH ((int)sizeof RULE - 1)
#define LATENCY_BAR_WIDTH 54
#define CACHE_LEVELS 3

static bool is_sweep(bws_points access)
{
    size_t sizes = 0;
    for (; access.count; sizes++)
        bws_next_alike(&access, BWS_SAME_SIZE);
    return sizes >= BWS_MIN_SWEEP_SIZES;
}

bool bws_has_sweep(bws_points hardware)
{
    while (hardware.count)
        if (is_sweep(bws_next_alike(&hardware, BWS_SAME_ACCESS)))
            return true;
    return false;
}

/* The device's cache sizes are those that all of its threads reach. */
static bool uses_every_thread(const bws_point *point)
{
    return !point->access.threads && point->access.pattern != BWS_PATTERN_CHASE;
}

/* Rules off the caches that `bytes` is the first working set to outgrow. */
static void mark_caches(bws_grid *grid, const bws_device *device, int64_t previous, int64_t bytes)
{
    const int64_t holds[CACHE_LEVELS] = {device->l1_bytes, device->l2_bytes, device->l3_bytes};
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (holds[level] <= 0 || holds[level] < previous || holds[level] >= bytes)
            continue;
        bws_grid_add(grid, "L%d holds %s", level + 1, bws_bytes_text(holds[level]).text);
        for (size_t column = 1; column < grid->columns; column++)
            bws_grid_text(grid, column % 2 ? "-----" : RULE);
    }
}

/* -1 once every curve is used up. */
static int64_t smallest_size(const bws_points *curves, size_t count)
{
    int64_t smallest = -1;
    for (size_t i = 0; i < count; i++)
        if (curves[i].count && (smallest < 0 || curves[i].at->row->working_set_bytes < smallest))
            smallest = curves[i].at->row->working_set_bytes;
    return smallest;
}

/* Uses the curves up. */
static void print_bandwidth(FILE *out, bws_points *curves, size_t count)
{
    const bws_device *device = curves->at->device;
    bws_grid grid = bws_grid_with(">working set");
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        bws_grid_heading(&grid, ">GB/s");
        bws_grid_heading(&grid, curves[i].at->row->access);
        for (bws_points rest = curves[i]; rest.count;)
            highest =
                fmax(highest, bws_median_point(bws_next_alike(&rest, BWS_SAME_SIZE)).bytes_per_s);
    }
    for (int64_t previous = 0, bytes; (bytes = smallest_size(curves, count)) >= 0;
         previous = bytes) {
        mark_caches(&grid, device, previous, bytes);
        bws_grid_text(&grid, bws_bytes_text(bytes).text);
        for (size_t i = 0; i < count; i++) {
            bool measured = curves[i].count && curves[i].at->row->working_set_bytes == bytes;
            double rate =
                measured ? bws_median_point(bws_next_alike(&curves[i], BWS_SAME_SIZE)).bytes_per_s
                         : NAN;
            bws_grid_text(&grid, bws_gbps_text(rate).text);
            bws_grid_bar(&grid, rate / highest, BAR_WIDTH);
        }
    }
    bws_grid_print_if_filled(out, &grid, "Bandwidth by working set:");
}

static double value_of(bws_point point, bool latency)
{
    return latency ? point.latency_ns : point.bytes_per_s / 1e9;
}

/* Fewer threads reach less cache than the device holds, so each row's own level is the mark. */
static void print_by_level(FILE *out, bws_points curve)
{
    bool latency = !isnan(curve.at->latency_ns);
    fprintf(out, "\n%s of %s by working set:\n", latency ? "Latency" : "Bandwidth",
            bws_printable(curve.at->row->access).text);
    bws_grid grid =
        bws_grid_with(latency ? ">working set|level|>ns|" : ">working set|level|>GB/s|");
    double highest = 0;
    for (bws_points rest = curve; rest.count;)
        highest = fmax(highest,
                       value_of(bws_median_point(bws_next_alike(&rest, BWS_SAME_SIZE)), latency));
    while (curve.count) {
        bws_point point = bws_median_point(bws_next_alike(&curve, BWS_SAME_SIZE));
        bws_grid_text(&grid, bws_bytes_text(point.row->working_set_bytes).text);
        bws_grid_text(&grid, bws_level_names[point.row->level]);
        bws_grid_text(&grid, bws_number_text(value_of(point, latency)).text);
        bws_grid_bar(&grid, value_of(point, latency) / highest, LATENCY_BAR_WIDTH);
    }
    bws_grid_print(out, &grid);
}

void bws_print_sweeps(FILE *out, bws_points hardware)
{
    bws_points curves[MAX_CURVES];
    size_t count = 0;
    for (bws_points rest = hardware; rest.count;) {
        bws_points access = bws_next_alike(&rest, BWS_SAME_ACCESS);
        if (is_sweep(access) && uses_every_thread(access.at))
            curves[count++] = access;
        if (count == MAX_CURVES || (count && !rest.count)) {
            print_bandwidth(out, curves, count);
            count = 0;
        }
    }
    while (hardware.count) {
        bws_points access = bws_next_alike(&hardware, BWS_SAME_ACCESS);
        if (is_sweep(access) && !uses_every_thread(access.at))
            print_by_level(out, access);
    }
}
