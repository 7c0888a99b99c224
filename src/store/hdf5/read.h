/* Reading one-dimensional datasets from a file that may be damaged or foreign. */
#ifndef BWS_STORE_HDF5_READ_H
#define BWS_STORE_HDF5_READ_H

#include <hdf5.h>

#include "store/survey_file.h"

/* heap.c: variable-length strings lie in HDF5's global heap. Neither it nor the references to it
 * have a checksum, and HDF5 crashes or loops on damage there, so they are read here instead. */

typedef struct {
    const char *image; /* the file's bytes, or NULL where they are read from `fd` */
    int fd;
    hid_t reference_type; /* reading strings as this gives their references, as they are stored */
    size_t file_bytes, address_bytes, length_bytes;
    hsize_t base; /* where addresses count from */
} bws_h5_heap;

/* The caller sets `image` or `fd`, and closes the heap even if this fails. */
int bws_h5_heap_open(bws_h5_heap *heap, hid_t file, size_t file_bytes);
void bws_h5_heap_close(const bws_h5_heap *heap);

/* Adds the string of each reference to the pool. Returns -1 where one is damaged. */
int bws_h5_heap_texts(const bws_h5_heap *heap, const char *references, size_t count,
                      bws_names *names, const char **texts);

/* read.c and decode.c */

typedef struct {
    hid_t file;
    bws_names *names;
    size_t file_bytes;
    bws_h5_heap heap;
} bws_h5_reader;

typedef struct {
    hid_t dataset; /* 0 where it is not open */
    size_t rows, file_bytes;
    size_t checksummed_chunk_rows; /* 0 unless it is stored in chunks with checksums */
    bool is_unwritten;             /* none of those chunks exists, so every value is unknown */
    H5T_class_t holds;
    char path[96];
} bws_h5_column;

/* True only if HDF5 says that there is no such link. After an error it is false, so that the caller
 * goes on to open the path, and reports the damage. */
bool bws_h5_is_absent(const bws_h5_reader *in, const char *path);

/* Refuses a dataset that is not one-dimensional, keeps its data outside the file, or claims more
 * rows than the file could hold. Close the column even then. */
int bws_h5_open_column(const bws_h5_reader *in, const char *path, bws_h5_column *column,
                       bws_error *err);
void bws_h5_close_column(bws_h5_column *column);

/* Read a column from its first row on: the read of row 0 checks the index of its chunks. */
int bws_h5_read_counts(const bws_h5_column *column, size_t start, size_t count, int64_t *values,
                       bws_error *err);
int bws_h5_read_reals(const bws_h5_column *column, size_t start, size_t count, double *values,
                      bws_error *err);
/* Adds the texts to the reader's pool of names. */
int bws_h5_read_texts(const bws_h5_reader *in, const bws_h5_column *column, size_t start,
                      size_t count, const char **values, bws_error *err);

/* Leaves `value` alone if there is no such attribute. Returns -1 if it is not one whole number, or
 * cannot be read. */
int bws_h5_read_attribute(hid_t object, const char *name, int64_t *value);

/* Fills an empty survey from an open file, and validates it. */
int bws_h5_decode(const bws_h5_reader *in, bws_survey *survey, bws_read_depth depth,
                  bws_error *err);

#endif
