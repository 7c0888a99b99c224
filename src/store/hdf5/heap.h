/* Variable-length strings lie in HDF5's global heap. Neither it nor the references to it have a
 * checksum, and HDF5 crashes or loops on damage there, so they are read here instead. */
#ifndef BWS_STORE_HDF5_HEAP_H
#define BWS_STORE_HDF5_HEAP_H

#include <hdf5.h>

#include "util/names.h"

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

#endif
