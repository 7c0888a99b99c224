/* Bandwidth and latency from each device to the memory of each other one. */
#include <math.h>
#include <string.h>

#include "report/grid.h"
#include "report/show/profile.h"

/* More than any host has; an imported table could otherwise ask for their square in cells. */
#define MAX_DEVICES 256

/* The device whose memory the point's buffers are in. */
static bws_phrase memory_of(const bws_point *point)
{
    bws_access access = point->access;
    if (access.memory == BWS_AT_LOCAL)
        return bws_phrase_of("%s", point->device->name);
    bws_device_kind kind = access.memory == BWS_AT_GPU ? BWS_KIND_GPU : BWS_KIND_NUMA;
    return bws_phrase_of("%s%u", bws_device_kinds[kind].name, access.memory_index);
}

static bws_access without_memory(bws_access access)
{
    access.memory = BWS_AT_LOCAL;
    access.memory_index = 0;
    return access;
}

/* Adds the name if it is new. */
static size_t place_of(bws_strings *names, const char *name)
{
    int place = bws_find_name(name, (const char *const *)names->at, names->count);
    if (place < 0)
        bws_strings_add(names, name);
    return place < 0 ? names->count - 1 : (size_t)place;
}

/* `points` are those of one access, wherever its memory is. */
static void print_matrix(FILE *out, bws_points points, const char *label)
{
    bws_strings from = {0}, to = {0};
    BWS_EACH (point, points) {
        place_of(&from, point->device->name);
        place_of(&to, memory_of(point).text);
        if (from.count == MAX_DEVICES || to.count == MAX_DEVICES)
            points.count = (size_t)(point - points.at) + 1;
    }
    bws_sort(from.at, from.count, sizeof *from.at, bws_compare_texts);
    bws_sort(to.at, to.count, sizeof *to.at, bws_compare_texts);
    const bws_point **cells = bws_alloc(from.count * to.count, sizeof(bws_point *));
    BWS_EACH (point, points) {
        const bws_point **cell = &cells[place_of(&from, point->device->name) * to.count +
                                        place_of(&to, memory_of(point).text)];
        if (!*cell || (*cell)->row->working_set_bytes < point->row->working_set_bytes)
            *cell = point;
    }
    bool latency = !isnan(points.at->latency_ns);
    bws_grid grid = bws_grid_with("from \\ memory of");
    BWS_EACH (name, to)
        bws_grid_heading(&grid, bws_phrase_of(">%s", *name).text);
    for (size_t i = 0; i < from.count * to.count; i++) {
        if (i % to.count == 0)
            bws_grid_text(&grid, from.at[i / to.count]);
        bws_grid_text(&grid, bws_number_text(!cells[i] ? NAN
                                             : latency ? cells[i]->latency_ns
                                                       : cells[i]->bytes_per_s / 1e9)
                                 .text);
    }
    const char *model = points.at->like.model;
    fprintf(out, "\n%s of %s between devices%s%s, in %s:\n", latency ? "Latency" : "Bandwidth",
            label, *model ? " of " : "", bws_printable(model).text, latency ? "ns" : "GB/s");
    bws_grid_print(out, &grid);
    free(cells);
    bws_strings_free(&from);
    bws_strings_free(&to);
}

void bws_print_matrices(FILE *out, bws_points model)
{
    bws_series_list all = {0};
    BWS_EACH (point, model)
        if (bws_is_in_matrix(point->access))
            bws_series_of(&all, without_memory(point->access));
    size_t matrices = all.count;
    BWS_EACH (point, model)
        if (matrices && point->access.memory != BWS_AT_HOST) {
            bws_point_series *series = bws_series_of(&all, without_memory(point->access));
            BWS_PUSH(series->points, *point);
        }
    for (size_t i = 0; i < matrices; i++)
        print_matrix(out, all.at[i].points, all.at[i].label);
    bws_series_list_free(&all);
}
