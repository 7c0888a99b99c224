/* The two dense arrays. Only chunks that hold a figure are written, so a survey whose hosts share
 * few working sets stays small. */
#include <math.h>

#include "model/query.h"
#include "store/hdf5/writer.h"
#include "util/key_index.h"
#include "util/parallel.h"

#define AXES 4
static const uint32_t largest_chunk[AXES] = {256, 16, 16, 1};

typedef struct {
    uint32_t at[AXES];
    double value;
} cell;

typedef BWS_LIST(int64_t) sizes;

/* Those of one chunk. */
typedef struct {
    uint32_t start[AXES];
    BWS_LIST(cell) cells;
    bws_buffer encoded;
} chunk;

/* The part of one that holds one chunk's width of hosts. */
typedef struct {
    bws_key_index starts;
    BWS_LIST(chunk) chunks; /* as `starts` */
} array;

static void add_cell(array *to, cell figure)
{
    chunk own = {{0}};
    for (int axis = 0; axis < AXES; axis++)
        own.start[axis] = figure.at[axis] / largest_chunk[axis] * largest_chunk[axis];
    size_t number = bws_key_number(&to->starts, own.start);
    if (number >= to->chunks.count)
        BWS_PUSH(to->chunks, own);
    BWS_PUSH(to->chunks.at[number].cells, figure);
}

static size_t place_of(const bws_h5_dataset_spec *spec, const chunk *in, const cell *figure)
{
    size_t place = 0;
    for (int axis = 0; axis < spec->rank; axis++)
        place = place * spec->chunk[axis] + figure->at[axis] - in->start[axis];
    return place;
}

static void encode_chunks(const bws_h5_dataset_spec *spec, const bws_h5_chunked *to, array *figures)
{
    bws_h5_value *values = bws_alloc(to->chunk_values, sizeof *values);
    bws_buffer room = {0};
    BWS_EACH (each, figures->chunks) {
        for (size_t i = 0; i < to->chunk_values; i++)
            values[i].real = NAN;
        BWS_EACH (figure, each->cells)
            values[place_of(spec, each, figure)].real = figure->value;
        free(each->cells.at);
        bws_h5_encode_chunk(to, values, to->chunk_values, &room);
        bws_buffer_add(&each->encoded, room.at, room.count);
    }
    free(room.at);
    free(values);
}

static int compare_sizes(const void *a, const void *b)
{
    return BWS_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* There are few, so the list is thinned as it grows and never gets long. */
static sizes distinct_working_sets(const bws_survey *survey)
{
    sizes all = {0};
    size_t known = 0;
    BWS_RESERVE(all, 1);
    BWS_EACH (row, survey->measurements) {
        int64_t bytes = row->working_set_bytes;
        if (bytes > 0 && !bsearch(&bytes, all.at, known, sizeof bytes, compare_sizes))
            BWS_PUSH(all, bytes);
        if (all.count > 2 * known)
            known = all.count = bws_sort_unique(all.at, all.count, sizeof bytes, compare_sizes);
    }
    all.count = bws_sort_unique(all.at, all.count, sizeof *all.at, compare_sizes);
    return all;
}

enum { EVERY, IN_MEMORY, ARRAYS };

typedef struct {
    bws_h5_writer *out;
    const bws_survey *survey;
    const bws_h5_axes *axes;
    sizes working_sets;
    bws_h5_dataset_spec specs[ARRAYS];
    bws_h5_chunked stored[ARRAYS];
    array parts[BWS_MAX_PARALLEL_THREADS][ARRAYS];
} arrays_job;

static size_t first_row_of(const arrays_job *job, size_t host)
{
    if (host >= job->axes->host.names.count)
        return job->survey->measurements.count;
    bws_host before_every_run = {.name = job->axes->host.names.at[host], .run = INT32_MIN};
    return bws_rows_of_host(job->survey, BWS_MEASUREMENTS, &before_every_run).first;
}

static void encode_hosts(void *context, size_t thread, size_t index)
{
    arrays_job *job = context;
    const bws_h5_axes *axes = job->axes;
    const bws_survey *survey = job->survey;
    array *parts = job->parts[thread];
    parts[EVERY] = parts[IN_MEMORY] = (array){{sizeof(uint32_t[AXES])}};
    size_t end = first_row_of(job, (index + 1) * largest_chunk[0]);
    for (size_t i = first_row_of(job, index * largest_chunk[0]); i < end; i++) {
        const bws_measurement *row = &survey->measurements.at[i];
        if (!bws_is_current(survey, row))
            continue;
        const int64_t *size = bsearch(&row->working_set_bytes, job->working_sets.at,
                                      job->working_sets.count, sizeof *size, compare_sizes);
        cell figure = {{(uint32_t)axes->host.index_of[bws_name_id(row->host)],
                        (uint32_t)axes->device.index_of[bws_name_id(row->device)],
                        (uint32_t)axes->access.index_of[bws_name_id(row->access)],
                        (uint32_t)(size - job->working_sets.at)},
                       row->bandwidth_bytes_per_s};
        add_cell(&parts[EVERY], figure);
        figure.at[3] = 0;
        if (bws_is_memory_figure(survey, row))
            add_cell(&parts[IN_MEMORY], figure);
    }
    for (int i = 0; i < ARRAYS; i++)
        encode_chunks(&job->specs[i], &job->stored[i], &parts[i]);
}

static void write_hosts(void *context, size_t thread, size_t index)
{
    (void)index;
    arrays_job *job = context;
    bws_h5_keep_quiet();
    for (int i = 0; i < ARRAYS; i++) {
        array *part = &job->parts[thread][i];
        BWS_EACH (each, part->chunks) {
            const uint32_t *at = each->start;
            bws_h5_write_chunk(job->out, &job->stored[i],
                               (hsize_t[AXES]){at[0], at[1], at[2], at[3]}, &each->encoded);
            free(each->encoded.at);
        }
        free(part->chunks.at);
        bws_key_index_free(&part->starts);
    }
}

void bws_h5_write_arrays(bws_h5_writer *out, hid_t file, const bws_survey *survey,
                         const bws_h5_axes *axes)
{
    sizes working_sets = distinct_working_sets(survey);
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
    arrays_job job = {out, survey, axes, working_sets, {spec, spec}};
    job.specs[IN_MEMORY].name = "memory_bandwidth";
    job.specs[IN_MEMORY].description =
        "bandwidth at the largest working set that has a figure, unless that is cached";
    job.specs[IN_MEMORY].rank = 3;
    for (int i = 0; i < ARRAYS; i++)
        job.stored[i] = bws_h5_chunked_dataset(out, file, &job.specs[i]);
    bws_run_parallel(&(bws_parallel){
        &job, (spec.shape[0] + largest_chunk[0] - 1) / largest_chunk[0],
        bws_parallel_threads(survey->measurements.count), encode_hosts, write_hosts});
    for (int i = 0; i < ARRAYS; i++)
        H5Dclose(job.stored[i].dataset);
    H5Dclose(scale);
    free(working_sets.at);
}
