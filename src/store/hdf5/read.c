#include "store/hdf5/read.h"

#include <string.h>

#include "store/hdf5/layout.h"

/* Even a survey of identical hosts does not compress to fewer bytes than this allows. */
#define MAX_ROWS_PER_BYTE 8
#define MAX_CHUNK_ROWS (1 << 22)
#define CHECKSUM_BYTES 4
#define MAX_TEXT_BYTES (4 << 20)

bool bws_h5_is_absent(const bws_h5_reader *in, const char *path)
{
    return H5Lexists(in->file, path, H5P_DEFAULT) == 0;
}

static bool is_hard_link(hid_t file, const char *path)
{
    H5L_info_t link;
    return H5Lget_info(file, path, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

/* Follows only hard links, since other kinds could lead to another file. */
static hid_t open_dataset(hid_t file, const char *path)
{
    bws_phrase group = bws_phrase_of("%.*s", (int)(strrchr(path, '/') - path), path);
    bool is_here = (!*group.text || is_hard_link(file, group.text)) && is_hard_link(file, path);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    /* Chunks are read whole, and once, so a cache would only hold memory. */
    hid_t dataset =
        is_here && H5Pset_chunk_cache(access, 0, 0, 1) >= 0 ? H5Dopen2(file, path, access) : -1;
    H5Pclose(access);
    return dataset;
}

static bool is_stored_plainly(hid_t dataset, size_t *checksummed_chunk_rows)
{
    hid_t creation = H5Dget_create_plist(dataset);
    H5D_layout_t layout = H5Pget_layout(creation);
    hsize_t chunk = 0;
    int filters = H5Pget_nfilters(creation);
    bool plain = layout >= 0 && layout != H5D_VIRTUAL && filters >= 0 &&
                 H5Pget_external_count(creation) == 0 &&
                 (layout != H5D_CHUNKED ||
                  (H5Pget_chunk(creation, 1, &chunk) == 1 && chunk <= MAX_CHUNK_ROWS));
    for (unsigned i = 0; plain && i < (unsigned)filters; i++) {
        H5Z_filter_t filter = H5Pget_filter2(creation, i, NULL, NULL, NULL, 0, NULL, NULL);
        if (filter == H5Z_FILTER_FLETCHER32)
            *checksummed_chunk_rows = chunk;
        plain = filter >= 0;
    }
    H5Pclose(creation);
    return plain;
}

/* HDF5 makes a dataset's index when the first chunk is written. False after an error. */
static bool lacks_index(hid_t dataset)
{
#if H5_VERSION_GE(1, 12, 0)
    H5O_native_info_t info;
    herr_t rc = H5Oget_native_info(dataset, &info, H5O_NATIVE_INFO_META_SIZE);
#else
    H5O_info_t info;
    herr_t rc = H5Oget_info(dataset, &info);
#endif
    return rc >= 0 && info.meta_size.obj.index_size == 0;
}

static bool has_every_filter(hid_t dataset, hsize_t row, size_t bytes, bws_buffer *room)
{
    uint32_t skipped = 0;
    BWS_RESERVE(*room, bytes);
#if H5_VERSION_GE(2, 0, 0)
    herr_t rc = H5Dread_chunk2(dataset, H5P_DEFAULT, &row, &skipped, room->at, &bytes);
#else
    herr_t rc = H5Dread_chunk(dataset, H5P_DEFAULT, &row, &skipped, room->at);
#endif
    return rc >= 0 && !skipped;
}

/* The index of a column's chunks has no checksum. Damage there could hide a chunk, or make HDF5
 * skip a filter and then read past the chunk's end. HDF5 fails alike for a chunk that was left out
 * and for one that is lost, so the chunks found must add up to the column's bytes and rows. */
static bool has_sound_index(const bws_h5_column *column)
{
    hid_t dataset = column->dataset;
    hsize_t stored_bytes = H5Dget_storage_size(dataset), found_bytes = 0;
    int64_t stored_rows = 0, found_rows = 0;
    bws_buffer room = {0};
    bool sound = stored_bytes && bws_h5_read_attribute(dataset, BWS_STORED_ROWS, &stored_rows) == 0;
    for (hsize_t row = 0; sound && row < column->rows; row += column->checksummed_chunk_rows) {
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(dataset, &row, &bytes) < 0 || !bytes)
            continue;
        sound = bytes > CHECKSUM_BYTES && bytes <= column->file_bytes &&
                has_every_filter(dataset, row, bytes, &room);
        found_bytes += bytes;
        found_rows += (int64_t)BWS_MIN(column->checksummed_chunk_rows, column->rows - row);
    }
    free(room.at);
    return sound && found_bytes == stored_bytes && found_rows >= stored_rows;
}

int bws_h5_open_column(const bws_h5_reader *in, const char *path, bws_h5_column *column,
                       bws_error *err)
{
    *column = (bws_h5_column){.file_bytes = in->file_bytes};
    BWS_FORMAT(column->path, "%s", path);
    hid_t dataset = open_dataset(in->file, path);
    if (dataset < 0)
        return bws_fail(err, "%s is missing or damaged", path);
    column->dataset = dataset;
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    hsize_t rows = 0;
    bool is_list = H5Sget_simple_extent_ndims(space) == 1 &&
                   H5Sget_simple_extent_dims(space, &rows, NULL) == 1;
    column->holds = H5Tget_class(type);
    column->rows = rows;
    H5Tclose(type);
    H5Sclose(space);
    if (!is_list || !is_stored_plainly(dataset, &column->checksummed_chunk_rows))
        return bws_fail(err, "%s is not a plain list", path);
    if (rows / (column->holds == H5T_STRING ? 1 : MAX_ROWS_PER_BYTE) > in->file_bytes)
        return bws_fail(err, "%s claims %llu rows, more than a file of this size holds", path,
                        (unsigned long long)rows);
    column->is_unwritten = column->checksummed_chunk_rows && lacks_index(dataset);
    return 0;
}

void bws_h5_close_column(bws_h5_column *column)
{
    if (column->dataset)
        H5Dclose(column->dataset);
    column->dataset = 0;
}

static int read_block(const bws_h5_column *column, hid_t type, hsize_t start, hsize_t count,
                      void *values, bws_error *err)
{
    if (!count)
        return 0;
    if (!start && column->checksummed_chunk_rows && !column->is_unwritten &&
        !has_sound_index(column))
        return bws_fail(err, "%s is damaged", column->path);
    hid_t in_file = H5Dget_space(column->dataset), in_memory = H5Screate_simple(1, &count, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    bool read = H5Pset_buffer(transfer, BWS_CONVERSION_BYTES, NULL, NULL) >= 0 &&
                H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &start, NULL, &count, NULL) >= 0 &&
                H5Dread(column->dataset, type, in_memory, in_file, transfer, values) >= 0;
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read ? 0 : bws_fail(err, "%s is damaged", column->path);
}

int bws_h5_read_counts(const bws_h5_column *column, size_t start, size_t count, int64_t *values,
                       bws_error *err)
{
    if (column->holds != H5T_INTEGER)
        return bws_fail(err, "%s does not hold whole numbers", column->path);
    return read_block(column, H5T_NATIVE_INT64, start, count, values, err);
}

int bws_h5_read_reals(const bws_h5_column *column, size_t start, size_t count, double *values,
                      bws_error *err)
{
    if (column->holds != H5T_FLOAT && column->holds != H5T_INTEGER)
        return bws_fail(err, "%s does not hold numbers", column->path);
    return read_block(column, H5T_NATIVE_DOUBLE, start, count, values, err);
}

int bws_h5_read_texts(const bws_h5_reader *in, const bws_h5_column *column, size_t start,
                      size_t count, const char **values, bws_error *err)
{
    hid_t type = H5Dget_type(column->dataset);
    bool is_text = H5Tis_variable_str(type) > 0;
    H5Tclose(type);
    if (!is_text)
        return bws_fail(err, "%s does not hold variable-length text", column->path);
    char *references = bws_alloc(count, H5Tget_size(in->heap.reference_type));
    int rc = read_block(column, in->heap.reference_type, start, count, references, err);
    if (!rc && bws_h5_heap_texts(&in->heap, references, count, in->names, values))
        rc = bws_fail(err, "the text of %s is damaged", column->path);
    for (size_t i = 0; !rc && i < count; i++)
        if (strlen(values[i]) > MAX_TEXT_BYTES)
            rc = bws_fail(err, "%s holds a text of over 4 MiB", column->path);
    free(references);
    return rc;
}

int bws_h5_read_attribute(hid_t object, const char *name, int64_t *value)
{
    if (H5Aexists(object, name) == 0)
        return 0;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    bool read = H5Sget_simple_extent_npoints(space) == 1 &&
                H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return read ? 0 : -1;
}
