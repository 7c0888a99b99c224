/* Makes HDF5 objects in a form that both of xarray's netCDF engines can read. The writer remembers
 * any failure, so callers check once, at the end. */
#ifndef BWS_STORE_HDF5_WRITE_H
#define BWS_STORE_HDF5_WRITE_H

#include <hdf5.h>

#include "store/survey_file.h"

typedef struct {
    bool failed;
    hid_t text_type;
} bws_h5_writer;

/* Returns the result of an HDF5 call, and notes in the writer if it is a failure. */
hid_t bws_h5_check(bws_h5_writer *out, hid_t result);
#define CHECK(call) bws_h5_check(out, call)

/* Makes a new group or file list its members in the order of their creation, as netCDF needs. */
void bws_h5_track_order(bws_h5_writer *out, hid_t creation_list);
hid_t bws_h5_group(bws_h5_writer *out, hid_t parent, const char *name);

void bws_h5_text_attribute(bws_h5_writer *out, hid_t object, const char *name, const char *value);
void bws_h5_count_attribute(bws_h5_writer *out, hid_t object, const char *name, int64_t value);

typedef struct {
    const char *name, *description, *units; /* the units may be NULL */
    hid_t type;
    int rank;
    hsize_t shape[4], chunk[4]; /* without a chunk size, it is stored in one piece */
    hid_t scales[4];            /* without scales, the dataset is a dimension scale itself */
    bool is_incompressible;     /* deflate would gain little, and cost every reader time */
} bws_h5_dataset_spec;

/* Numbers that are never written read back as unknown: NaN or -1. */
hid_t bws_h5_dataset(bws_h5_writer *out, hid_t parent, const bws_h5_dataset_spec *spec);

void bws_h5_write_block(bws_h5_writer *out, hid_t dataset, hid_t memory_type, int rank,
                        const hsize_t *start, const hsize_t *count, const void *values);

/* The distinct texts of a column, in order. The file stores indexes into such a list. */
typedef struct {
    BWS_LIST(const char *) names;
    int32_t *index_of; /* by a pooled name's id */
    hid_t scale;
} bws_h5_axis;

typedef struct {
    bws_h5_axis host, device, access;
} bws_h5_axes;

/* Writes /working_set, /bandwidth and /memory_bandwidth. */
void bws_h5_write_arrays(bws_h5_writer *out, hid_t file, const bws_survey *survey,
                         const bws_h5_axes *axes);

typedef struct {
    bws_table_id table;
    const char *name, *description;
    void (*fill)(const bws_survey *survey, int32_t *values); /* one for each row; they start as 0 */
} bws_h5_derived_column;

/* Ends with an entry that has no name. */
extern const bws_h5_derived_column bws_h5_derived_columns[];

/* Writes all of a sorted survey. */
void bws_h5_write_contents(bws_h5_writer *out, hid_t file, bws_survey *survey,
                           bws_samples_after after);

#endif
