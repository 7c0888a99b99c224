#include "store/hdf5/read.h"

#include <string.h>

#include "util/text.h"

/* Even a fleet of identical hosts needs more than this for each row, over all its columns. */
#define MAX_ROWS_PER_BYTE 8
#define MAX_CHUNK_ROWS (1 << 22)
#define CHECKSUM_BYTES 4
#define MAX_TEXT_BYTES (4 << 20)

static bool is_hard_link(hid_t file, const char *path)
{
    H5L_info_t link;
    return H5Lexists(file, path, H5P_DEFAULT) > 0 &&
           H5Lget_info(file, path, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

/* Other kinds of link could lead to another file. */
bool bws_h5_exists(const bws_h5_reader *in, const char *path)
{
    char group[96];
    BWS_FORMAT(group, "%.*s", (int)(strrchr(path, '/') - path), path);
    return (!*group || is_hard_link(in->file, group)) && is_hard_link(in->file, path);
}

static bool is_stored_plainly(hid_t dataset, size_t *checksummed_chunk_rows)
{
    hid_t creation = H5Dget_create_plist(dataset);
    H5D_layout_t layout = H5Pget_layout(creation);
    hsize_t chunk = 0;
    bool plain = layout >= 0 && layout != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
                 (layout != H5D_CHUNKED ||
                  (H5Pget_chunk(creation, 1, &chunk) == 1 && chunk <= MAX_CHUNK_ROWS));
    if (H5Pget_filter_by_id2(creation, H5Z_FILTER_FLETCHER32, NULL, NULL, NULL, 0, NULL, NULL) >= 0)
        *checksummed_chunk_rows = chunk;
    H5Pclose(creation);
    return plain;
}

int bws_h5_open_column(const bws_h5_reader *in, const char *path, bws_h5_column *column,
                       bws_error *err)
{
    *column = (bws_h5_column){.file_bytes = in->file_bytes};
    BWS_FORMAT(column->path, "%s", path);
    hid_t dataset = bws_h5_exists(in, path) ? H5Dopen2(in->file, path, H5P_DEFAULT) : -1;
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
    return 0;
}

void bws_h5_close_column(bws_h5_column *column)
{
    if (column->dataset)
        H5Dclose(column->dataset);
    column->dataset = 0;
}

static bool has_index(hid_t dataset)
{
#if H5_VERSION_GE(1, 12, 0)
    H5O_native_info_t info;
    herr_t rc = H5Oget_native_info(dataset, &info, H5O_NATIVE_INFO_META_SIZE);
#else
    H5O_info_t info;
    herr_t rc = H5Oget_info(dataset, &info);
#endif
    return rc < 0 || info.meta_size.obj.index_size > 0;
}

/* The index of a column's chunks has no checksum. Damage there could hide a chunk, or have HDF5
 * skip a filter and then read past the chunk's end. */
static bool has_sound_index(const bws_h5_column *column)
{
    hid_t dataset = column->dataset;
    hsize_t unseen = H5Dget_storage_size(dataset);
    bws_buffer chunk = {0};
    bool sound = unseen || !has_index(dataset); /* it is made with the first chunk */
    for (hsize_t row = 0; sound && row < column->rows; row += column->checksummed_chunk_rows) {
        hsize_t bytes = 0;
        uint32_t skipped_filters = 0;
        if (H5Dget_chunk_storage_size(dataset, &row, &bytes) < 0 || !bytes)
            continue; /* one with no known value is not written */
        sound = bytes > CHECKSUM_BYTES && bytes <= column->file_bytes &&
                H5Dread_chunk(dataset, H5P_DEFAULT, &row, &skipped_filters,
                              BWS_RESERVE(chunk, bytes)) >= 0 &&
                !skipped_filters;
        unseen -= bytes;
    }
    free(chunk.at);
    return sound && !unseen;
}

static int read_block(const bws_h5_column *column, hid_t type, hsize_t start, hsize_t count,
                      void *values, bws_error *err)
{
    if (!count)
        return 0;
    if (!start && column->checksummed_chunk_rows && !has_sound_index(column))
        return bws_fail(err, "%s is damaged", column->path);
    hid_t in_file = H5Dget_space(column->dataset), in_memory = H5Screate_simple(1, &count, NULL);
    /* HDF5 clears its conversion buffer for each read, and the default one has a megabyte. */
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, (size_t)32 << 10, NULL, NULL);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &start, NULL, &count, NULL) >= 0 &&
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

int64_t bws_h5_root_count(const bws_h5_reader *in, const char *name)
{
    int64_t value = -1;
    hid_t attribute = H5Aopen(in->file, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1 ||
        H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0)
        value = -1;
    H5Sclose(space);
    H5Aclose(attribute);
    return value;
}
