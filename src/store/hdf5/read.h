/* Reading one-dimensional datasets from a file that may be damaged or foreign. */
#ifndef BWS_STORE_HDF5_READ_H
#define BWS_STORE_HDF5_READ_H

#include <hdf5.h>

#include "model/survey.h"
#include "store/hdf5/heap.h"

typedef struct {
    hid_t file;
    bws_names *names;
    size_t file_bytes;
    bws_h5_heap heap;
} bws_h5_reader;

typedef struct {
    hid_t dataset; /* 0 where it is not open */
    size_t rows, file_bytes;
    size_t checksummed_chunk_rows; /* 0 where it has no such chunks */
    H5T_class_t holds;
    char path[96];
} bws_h5_column;

bool bws_h5_exists(const bws_h5_reader *in, const char *path);

/* Refuses another shape, data kept outside the file, and more rows than the file could hold. */
int bws_h5_open_column(const bws_h5_reader *in, const char *path, bws_h5_column *column,
                       bws_error *err);
void bws_h5_close_column(bws_h5_column *column);

/* A column is read from its first row on, which is when the index of its chunks is checked. */
int bws_h5_read_counts(const bws_h5_column *column, size_t start, size_t count, int64_t *values,
                       bws_error *err);
int bws_h5_read_reals(const bws_h5_column *column, size_t start, size_t count, double *values,
                      bws_error *err);
/* Pooled in the reader's names. */
int bws_h5_read_texts(const bws_h5_reader *in, const bws_h5_column *column, size_t start,
                      size_t count, const char **values, bws_error *err);

/* -1 where the root has no such attribute, or it is not one whole number. */
int64_t bws_h5_root_count(const bws_h5_reader *in, const char *name);

#endif
