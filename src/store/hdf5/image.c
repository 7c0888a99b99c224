/* Making the file in memory. */
#include "store/hdf5/writer.h"
#include "store/survey_file.h"

#define CHECK(call) bws_h5_check(out, call)

/* HDF5 builds the file in the caller's buffer, and leaves it there when it closes. A copy from
 * H5Fget_file_image would double the memory, and in 1.10 has a wrong superblock checksum. */
static void *resize_image(void *old, size_t bytes, H5FD_file_image_op_t why, void *context)
{
    (void)why;
    bws_buffer *image = context;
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

/* The buffer grows in steps. A version 2 superblock has the true length, lowest byte first. */
static size_t end_of_file(const bws_buffer *image)
{
    enum { LENGTH_AT = 28 };
    size_t bytes = 0;
    for (int i = 7; i >= 0; i--)
        bytes = bytes << 8 | (unsigned char)image->at[LENGTH_AT + i];
    return bytes;
}

/* Takes over the access list. */
static hid_t create_file(const char *path, hid_t access)
{
    bws_h5_writer writer = {0}, *out = &writer;
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    bws_h5_track_order(out, creation);
    CHECK(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110));
    hid_t file = out->failed ? -1 : H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    return file;
}

/* Returns whether all went well. */
static bool fill_and_close(hid_t file, bws_survey *survey, bws_samples_after after)
{
    bws_survey_sort(survey);
    bws_h5_writer writer = {.failed = file < 0, .text_type = H5Tcopy(H5T_C_S1)}, *out = &writer;
    CHECK(H5Tset_size(out->text_type, H5T_VARIABLE));
    CHECK(H5Tset_cset(out->text_type, H5T_CSET_UTF8));
    if (!out->failed)
        bws_h5_write_contents(out, file, survey, after);
    CHECK(H5Fclose(file));
    H5Tclose(out->text_type);
    return !out->failed;
}

int bws_survey_encode(bws_survey *survey, bws_samples_after after, bws_buffer *image,
                      bws_error *err)
{
    bws_h5_keep_quiet();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* HDF5 clears each step at once, so only a large one gets huge pages. */
    H5Pset_fapl_core(access, BWS_MAX((size_t)1 << 20, 8 * survey->measurements.count), false);
    H5Pset_file_image_callbacks(access,
                                &(H5FD_file_image_callbacks_t){.image_realloc = resize_image,
                                                               .image_free = keep_image,
                                                               .udata_copy = share_context,
                                                               .udata_free = keep_context,
                                                               .udata = image});
    /* HDF5 looks for a file of this name even so; none can have it. */
    bool is_whole =
        fill_and_close(create_file("/dev/null/survey", access), survey, after) && image->at;
    image->count = is_whole ? end_of_file(image) : 0;
    return is_whole && image->count <= image->capacity
               ? 0
               : bws_fail(err, "HDF5 could not build the file; it may be out of memory");
}
