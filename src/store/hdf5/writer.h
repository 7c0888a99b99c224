/* HDF5 objects made the way that both of xarray's netCDF engines can read. A failure sticks in the
 * writer, so one check at the end will do. */
#ifndef BWS_STORE_HDF5_WRITER_H
#define BWS_STORE_HDF5_WRITER_H

#include <hdf5.h>

#include "model/blocks.h"
#include "store/survey_file.h"
#include "util/text.h"

typedef struct {
    bool failed;
    hid_t text_type;
} bws_h5_writer;

/* Keeps HDF5 from printing its errors. Some builds need it on each thread. */
void bws_h5_keep_quiet(void);

/* Passes an HDF5 result through, noting a failure. */
hid_t bws_h5_check(bws_h5_writer *out, hid_t result);

/* Of a group or a file. */
void bws_h5_track_order(bws_h5_writer *out, hid_t creation_list);
hid_t bws_h5_group(bws_h5_writer *out, hid_t parent, const char *name);

void bws_h5_text_attribute(bws_h5_writer *out, hid_t object, const char *name, const char *value);
void bws_h5_count_attribute(bws_h5_writer *out, hid_t object, const char *name, int64_t value);

typedef struct {
    const char *name, *description, *units; /* the units may be NULL */
    hid_t type;
    int rank;
    hsize_t shape[4], chunk[4]; /* no chunk: stored plainly */
    hid_t scales[4];            /* none: the dataset is a dimension scale itself */
    bool is_noisy;              /* deflate would gain little, and cost every reader time */
} bws_h5_dataset_spec;

/* Numbers that are never written read back as unknown. */
hid_t bws_h5_dataset(bws_h5_writer *out, hid_t parent, const bws_h5_dataset_spec *spec);

bool bws_h5_is_deflated(const bws_h5_dataset_spec *spec);

/* For a dataset that is stored plainly. */
void bws_h5_write_block(bws_h5_writer *out, hid_t dataset, hid_t memory_type, int rank,
                        const hsize_t *start, const hsize_t *count, const void *values);

typedef union {
    int64_t count;
    double real;
    const char *text;
    uint64_t bits;
} bws_h5_value;

/* A dataset of little-endian numbers that is written a whole chunk at a time. */
typedef struct {
    hid_t dataset;
    size_t chunk_values, width;
    bool is_deflated;
} bws_h5_chunked;

bws_h5_chunked bws_h5_chunked_dataset(bws_h5_writer *out, hid_t parent,
                                      const bws_h5_dataset_spec *spec);
/* Makes no call to HDF5. Pads the `count` values to `chunk_values`, for which they must have room.
 */
void bws_h5_encode_chunk(const bws_h5_chunked *to, bws_h5_value *values, size_t count,
                         bws_buffer *chunk);
void bws_h5_write_chunk(bws_h5_writer *out, const bws_h5_chunked *to, const hsize_t *start,
                        const bws_buffer *chunk);

typedef struct {
    bws_h5_chunked stored;   /* text has no chunks */
    const int32_t *index_of; /* where text is stored as an index */
} bws_h5_column_writer;

/* `writers` has one for each column, and then one for the rows' numbers. */
void bws_h5_write_cells(bws_h5_writer *out, const bws_survey *survey, bws_table_id table,
                        size_t rows, const bws_h5_column_writer *writers);

/* A dimension of the file: the distinct values of a column, in order. */
typedef struct {
    BWS_LIST(const char *) names;
    int32_t *index_of; /* by a pooled name's id */
    hid_t scale;
} bws_h5_axis;

/* The distinct texts of each column that is stored as indexes, and the hosts' names. One walk finds
 * them all. The caller frees the array, and releases each. */
bws_h5_axis *bws_h5_distinct_names(const bws_survey *survey, bws_table_id id);
void bws_h5_write_names(bws_h5_writer *out, hid_t parent, const char *name, const char *description,
                        bws_h5_axis *axis);
void bws_h5_release_names(bws_h5_axis *axis);

typedef struct {
    bws_h5_axis host, device, access;
} bws_h5_axes;

/* Writes /working_set, /bandwidth and /memory_bandwidth. */
void bws_h5_write_arrays(bws_h5_writer *out, hid_t file, const bws_survey *survey,
                         const bws_h5_axes *axes);

typedef struct {
    bws_table_id table;
    const char *name, *description;                          /* no name ends the list */
    void (*fill)(const bws_survey *survey, int32_t *values); /* one for each row; they start as 0 */
} bws_h5_answer;

extern const bws_h5_answer bws_h5_answers[];

/* Writes all of a sorted survey. */
void bws_h5_write_contents(bws_h5_writer *out, hid_t file, bws_survey *survey,
                           bws_samples_after after);

#endif
