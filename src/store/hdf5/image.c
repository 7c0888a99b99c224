/* Builds the file in memory. */
#include <malloc.h>

#include "store/hdf5/write.h"

#define USUAL_BYTES_PER_MEASUREMENT 200

/* HDF5 builds the file in the caller's buffer, and leaves it there when it closes. A copy from
 * H5Fget_file_image would double the memory, and in 1.10 has a wrong superblock checksum. */
static void *resize_image(void *old, size_t bytes, H5FD_file_image_op_t why, void *context)
{
    (void)why;
    bws_buffer *image = context;
    /* Growing may copy the image, so the first block is as large as the file is likely to be. */
    bytes = BWS_MAX(bytes, image->capacity);
    char *resized = bws_on_huge_pages(realloc(old, bytes), bytes);
    if (resized)
        *image = (bws_buffer){resized, image->count, bytes};
    return resized;
}

static herr_t keep_image(void *bytes, H5FD_file_image_op_t why, void *context)
{
    (void)bytes, (void)why, (void)context;
    return 0;
}

static void *share_context(void *context)
{
    return context;
}

static herr_t keep_context(void *context)
{
    (void)context;
    return 0;
}

/* The buffer grows in steps, so it is longer than the file. The superblock, of version 2, holds the
 * true length as a little-endian number. */
static size_t end_of_file(const bws_buffer *image)
{
    enum { LENGTH_AT = 28 };
    size_t bytes = 0;
    for (int i = 7; i >= 0; i--)
        bytes = bytes << 8 | (unsigned char)image->at[LENGTH_AT + i];
    return bytes;
}

static hid_t create_in_memory(bws_h5_writer *out, bws_buffer *image, size_t step_bytes)
{
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share_context,
                                             .udata_free = keep_context,
                                             .udata = image};
    bws_h5_track_order(out, creation);
    CHECK(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110));
    CHECK(H5Pset_fapl_core(access, step_bytes, false));
    CHECK(H5Pset_file_image_callbacks(access, &callbacks));
    /* HDF5 still looks for a file of this name, so use one that cannot exist. */
    hid_t file = CHECK(H5Fcreate("/dev/null/survey", H5F_ACC_TRUNC, creation, access));
    H5Pclose(access);
    H5Pclose(creation);
    return file;
}

int bws_survey_encode(bws_survey *survey, bws_samples_after after, bws_buffer *image,
                      bws_error *err)
{
    bws_survey_sort(survey);
    /* The judgement was freed in small blocks, which malloc would keep beside the image. */
    malloc_trim(0);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    bws_h5_writer writer = {.text_type = H5Tcopy(H5T_C_S1)}, *out = &writer;
    CHECK(H5Tset_size(out->text_type, H5T_VARIABLE));
    CHECK(H5Tset_cset(out->text_type, H5T_CSET_UTF8));
    image->capacity = USUAL_BYTES_PER_MEASUREMENT * survey->measurements.count;
    hid_t file = create_in_memory(out, image, BWS_MAX(1 << 20, 8 * survey->measurements.count));
    if (!out->failed)
        bws_h5_write_contents(out, file, survey, after);
    CHECK(H5Fclose(file));
    H5Tclose(out->text_type);
    image->count = out->failed || !image->at ? 0 : end_of_file(image);
    if (!image->count || image->count > image->capacity)
        return bws_fail(err, "HDF5 could not build the file; it may be out of memory");
    return 0;
}
