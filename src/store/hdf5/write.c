#include "store/hdf5/write.h"

#include <hdf5_hl.h>
#include <math.h>

#include "store/hdf5/layout.h"

#define ORDERED (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)
#define DEFLATE_LEVEL 1
#define MAX_COMPACT_TEXTS 4000 /* of 16 bytes each; a dataset's header holds 64 KiB */

hid_t bws_h5_check(bws_h5_writer *out, hid_t result)
{
    out->failed |= result < 0;
    return result;
}

void bws_h5_track_order(bws_h5_writer *out, hid_t creation_list)
{
    CHECK(H5Pset_link_creation_order(creation_list, ORDERED));
    CHECK(H5Pset_attr_creation_order(creation_list, ORDERED));
}

hid_t bws_h5_group(bws_h5_writer *out, hid_t parent, const char *name)
{
    hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    bws_h5_track_order(out, creation);
    hid_t group = CHECK(H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Pclose(creation);
    return group;
}

static void write_attribute(bws_h5_writer *out, hid_t object, const char *name, hid_t type,
                            const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = CHECK(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    CHECK(H5Awrite(attribute, type, value));
    CHECK(H5Aclose(attribute));
    H5Sclose(space);
}

void bws_h5_text_attribute(bws_h5_writer *out, hid_t object, const char *name, const char *value)
{
    write_attribute(out, object, name, out->text_type, &value);
}

void bws_h5_count_attribute(bws_h5_writer *out, hid_t object, const char *name, int64_t value)
{
    write_attribute(out, object, name, H5T_NATIVE_INT64, &value);
}

static void set_storage(bws_h5_writer *out, hid_t creation, const bws_h5_dataset_spec *spec)
{
    H5T_class_t type_class = H5Tget_class(spec->type);
    if (type_class == H5T_FLOAT)
        CHECK(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){NAN}));
    else if (type_class == H5T_INTEGER)
        CHECK(H5Pset_fill_value(creation, H5T_NATIVE_INT64, &(int64_t){-1}));
    /* Text can have no filter, but a compact dataset is covered by its header's checksum. */
    else if (spec->shape[0] && spec->shape[0] <= MAX_COMPACT_TEXTS)
        CHECK(H5Pset_layout(creation, H5D_COMPACT));
    for (int axis = 0; axis < spec->rank; axis++)
        if (!spec->chunk[axis])
            return;
    CHECK(H5Pset_chunk(creation, spec->rank, spec->chunk));
    if (!spec->is_incompressible && CHECK(H5Zfilter_avail(H5Z_FILTER_DEFLATE))) {
        CHECK(H5Pset_shuffle(creation));
        CHECK(H5Pset_deflate(creation, DEFLATE_LEVEL));
    }
    CHECK(H5Pset_fletcher32(creation));
}

hid_t bws_h5_dataset(bws_h5_writer *out, hid_t parent, const bws_h5_dataset_spec *spec)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE),
          space = H5Screate_simple(spec->rank, spec->shape, NULL);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    CHECK(H5Pset_chunk_cache(access, 0, 0, 1)); /* chunks are written whole, and once */
    CHECK(H5Pset_attr_creation_order(creation, ORDERED));
    set_storage(out, creation, spec);
    hid_t dataset =
        CHECK(H5Dcreate2(parent, spec->name, spec->type, space, H5P_DEFAULT, creation, access));
    H5Pclose(access);
    H5Pclose(creation);
    H5Sclose(space);

    if (!spec->scales[0])
        CHECK(H5DSset_scale(dataset, spec->name));
    for (int axis = 0; spec->scales[0] && axis < spec->rank; axis++)
        CHECK(H5DSattach_scale(dataset, spec->scales[axis], (unsigned)axis));
    bws_h5_text_attribute(out, dataset, "description", spec->description);
    if (spec->units)
        bws_h5_text_attribute(out, dataset, "units", spec->units);
    return dataset;
}

void bws_h5_write_block(bws_h5_writer *out, hid_t dataset, hid_t memory_type, int rank,
                        const hsize_t *start, const hsize_t *count, const void *values)
{
    if (!count[0])
        return;
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(rank, count, NULL);
    CHECK(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    CHECK(H5Pset_buffer(transfer, BWS_CONVERSION_BYTES, NULL, NULL));
    CHECK(H5Dwrite(dataset, memory_type, in_memory, in_file, transfer, values));
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}
