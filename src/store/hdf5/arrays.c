/* The two dense arrays. Only chunks that hold a figure are written, so a survey whose hosts share
 * few working sets stays small. */
#include <math.h>

#include "model/query.h"
#include "store/hdf5/write.h"
#include "util/key_index.h"

#define AXES 4
static const uint32_t largest_chunk[AXES] = {256, 16, 16, 1};

typedef struct {
    uint32_t at[AXES];
    double value;
} cell;

typedef struct {
    hsize_t start[AXES];
    BWS_LIST(cell) cells;
} chunk;

/* A dataset, and the figures that have not been written to it yet. */
typedef struct {
    bws_h5_dataset_spec spec;
    hid_t dataset;
    bws_key_index starts;
    BWS_LIST(chunk) chunks; /* numbered as in `starts` */
} array;

static array create_array(bws_h5_writer *out, hid_t file, bws_h5_dataset_spec spec)
{
    return (array){spec, bws_h5_dataset(out, file, &spec), {sizeof(hsize_t[AXES])}};
}

static void write_chunk(bws_h5_writer *out, const array *to, const chunk *part)
{
    const bws_h5_dataset_spec *spec = &to->spec;
    hsize_t extent[AXES] = {0}, count = 1;
    for (int axis = 0; axis < spec->rank; axis++) {
        extent[axis] = BWS_MIN(spec->chunk[axis], spec->shape[axis] - part->start[axis]);
        count *= extent[axis];
    }
    double *values = bws_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    BWS_EACH (figure, part->cells) {
        size_t place = 0;
        for (int axis = 0; axis < spec->rank; axis++)
            place = place * extent[axis] + figure->at[axis] - part->start[axis];
        values[place] = figure->value;
    }
    bws_h5_write_block(out, to->dataset, H5T_NATIVE_DOUBLE, spec->rank, part->start, extent,
                       values);
    free(values);
}

static void write_pending(bws_h5_writer *out, array *to)
{
    BWS_EACH (part, to->chunks) {
        write_chunk(out, to, part);
        free(part->cells.at);
    }
    free(to->chunks.at);
    bws_key_index_free(&to->starts);
    *to = (array){to->spec, to->dataset, {to->starts.key_bytes}};
}

/* The figures come sorted by host, so a chunk is complete once a later host's figure comes. */
static void add_cell(bws_h5_writer *out, array *to, cell figure)
{
    if (to->chunks.count && figure.at[0] >= to->chunks.at->start[0] + largest_chunk[0])
        write_pending(out, to);
    chunk own = {{0}};
    for (int axis = 0; axis < to->spec.rank; axis++)
        own.start[axis] = figure.at[axis] - figure.at[axis] % largest_chunk[axis];
    size_t number = bws_key_number(&to->starts, own.start);
    if (number >= to->chunks.count)
        BWS_PUSH(to->chunks, own);
    BWS_PUSH(to->chunks.at[number].cells, figure);
}

static cell cell_of(const bws_measurement *row, const bws_h5_axes *axes, bws_counts working_sets)
{
    const int64_t *size = bsearch(&row->working_set_bytes, working_sets.at, working_sets.count,
                                  sizeof *size, bws_compare_counts);
    return (cell){{(uint32_t)axes->host.index_of[bws_name_id(row->host)],
                   (uint32_t)axes->device.index_of[bws_name_id(row->device)],
                   (uint32_t)axes->access.index_of[bws_name_id(row->access)],
                   size ? (uint32_t)(size - working_sets.at) : 0},
                  row->bandwidth_bytes_per_s};
}

void bws_h5_write_arrays(bws_h5_writer *out, hid_t file, const bws_survey *survey,
                         const bws_h5_axes *axes)
{
    bws_counts all = bws_distinct_counts(survey, BWS_MEASUREMENTS, "working_set_bytes");
    bws_counts working_sets = all;
    for (; working_sets.count && *working_sets.at <= 0; working_sets.at++) /* unknown ones */
        working_sets.count--;
    hid_t scale = bws_h5_dataset(
        out, file,
        &(bws_h5_dataset_spec){.name = "working_set",
                               .description = "the bytes that a probe's buffers span",
                               .units = "bytes",
                               .type = H5T_STD_I64LE,
                               .rank = 1,
                               .shape = {working_sets.count}});
    bws_h5_write_block(out, scale, H5T_NATIVE_INT64, 1, &(hsize_t){0},
                       &(hsize_t){working_sets.count}, working_sets.at);

    bws_h5_dataset_spec spec = {
        .name = "bandwidth",
        .description = "the median sample of attempt 1 of each host's latest run",
        .units = "bytes/s",
        .type = H5T_IEEE_F64LE,
        .rank = 4,
        .shape = {axes->host.names.count, axes->device.names.count, axes->access.names.count,
                  working_sets.count},
        .scales = {axes->host.scale, axes->device.scale, axes->access.scale, scale}};
    for (int axis = 0; axis < AXES; axis++)
        spec.chunk[axis] = BWS_MIN(spec.shape[axis], largest_chunk[axis]);
    array every = create_array(out, file, spec);
    spec.name = "memory_bandwidth";
    spec.description =
        "bandwidth at the largest working set that has a figure, unless that is cached";
    spec.rank = 3;
    array in_memory = create_array(out, file, spec);

    BWS_EACH (row, survey->measurements) {
        if (!bws_is_current(survey, row))
            continue;
        cell figure = cell_of(row, axes, working_sets);
        if (row->working_set_bytes > 0) /* an imported link's is unknown */
            add_cell(out, &every, figure);
        if (bws_is_memory_figure(survey, row))
            add_cell(out, &in_memory, figure);
    }
    write_pending(out, &every);
    write_pending(out, &in_memory);
    CHECK(H5Dclose(every.dataset));
    CHECK(H5Dclose(in_memory.dataset));
    CHECK(H5Dclose(scale));
    free(all.at);
}
