/* Opens a file that may be damaged or foreign, and leaves HDF5's settings as the caller had them.
 */
#include <errno.h>
#include <hdf5_hl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/hdf5/read.h"
#include "util/beside.h"
#include "util/files.h"
#include "util/guard.h"

/* Locks fail on many Lustre and NFS mounts, and a survey is never changed in place. Older
 * versions of HDF5 cannot turn locking off, so for them the file is read into memory first. */
#define CAN_SKIP_LOCKS (H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7))

typedef struct {
    const char *path;
    bws_read_depth depth;
    bws_digest *digest; /* or NULL */
    struct stat found;
    bws_buffer image;
    bws_h5_reader in;
    bws_survey *survey;
} reading;

static int check_file(reading *job, bws_error *err)
{
    struct stat *info = &job->found;
    if (stat(job->path, info) || access(job->path, R_OK)) {
        bws_error_kind code = errno == ENOENT ? BWS_ERROR_NOT_FOUND : BWS_ERROR_UNREADABLE;
        return bws_fail_as(err, code, "%s", strerror(errno));
    }
    if (!S_ISREG(info->st_mode) || !info->st_size)
        return bws_fail_as(err, BWS_ERROR_NOT_A_SURVEY, "%s",
                           S_ISREG(info->st_mode) ? "it is empty" : "it is not a plain file");
    job->in.file_bytes = (size_t)info->st_size;
    return 0;
}

static int load_image(void *context, bws_error *err)
{
    reading *job = context;
    bws_buffer image = {0};
    BWS_RESERVE(image, job->in.file_bytes + 1);
    int rc = bws_read_file(job->path, SIZE_MAX, &image, err);
    if (rc)
        bws_error_set_code(err, BWS_ERROR_UNREADABLE);
    job->image = image;
    job->in.heap.image = image.at;
    job->in.file_bytes = image.count;
    return rc;
}

static hid_t open_on_disk(const char *path, int *fd)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* With the default driver, HDF5 would share state with a handle that the calling program has
     * on the same file. */
    bool failed = H5Pset_fapl_stdio(access) < 0;
#if CAN_SKIP_LOCKS
    failed |= H5Pset_file_locking(access, false, true) < 0;
#endif
    hid_t file = failed ? -1 : H5Fopen(path, H5F_ACC_RDONLY, access);
    void *stream;
    *fd = H5Fget_vfd_handle(file, access, &stream) < 0 ? -1 : fileno(*(FILE **)stream);
    H5Pclose(access);
    return file;
}

static int decode(void *context, bws_error *err)
{
    reading *job = context;
    bws_survey *survey = bws_survey_create();
    job->in.names = survey->names;
    int rc = bws_h5_decode(&job->in, survey, job->depth, err);
    if (rc)
        bws_survey_destroy(survey);
    else
        job->survey = survey;
    return rc;
}

static void *take_digest(void *context)
{
    const reading *job = context;
    *job->digest = job->image.at ? bws_sha256(job->image.at, job->image.count)
                                 : bws_sha256_of_file(job->in.heap.fd, job->in.file_bytes);
    return NULL;
}

static bool is_unchanged(const reading *job)
{
    struct stat now;
    return job->image.at || (!fstat(job->in.heap.fd, &now) && now.st_size == job->found.st_size &&
                             now.st_mtim.tv_sec == job->found.st_mtim.tv_sec &&
                             now.st_mtim.tv_nsec == job->found.st_mtim.tv_nsec);
}

/* The digest takes as long as the decoding, so they run side by side. */
static int decode_with_digest(reading *job, bws_error *err)
{
    bws_beside digest = bws_start_beside(take_digest, job);
    int rc = bws_guarded(decode, job, err);
    bws_wait_for(digest);
    if (rc || (*job->digest->text && is_unchanged(job)))
        return rc;
    bws_survey_destroy(job->survey);
    job->survey = NULL;
    return bws_fail_as(err, BWS_ERROR_UNREADABLE, "it changed or failed while it was read");
}

static int read_file(reading *job, bws_error *err)
{
    hid_t file = job->image.at
                     ? H5LTopen_file_image(job->image.at, job->image.count,
                                           H5LT_FILE_IMAGE_DONT_COPY | H5LT_FILE_IMAGE_DONT_RELEASE)
                     : open_on_disk(job->path, &job->in.heap.fd);
    if (file < 0)
        return H5Fis_hdf5(job->path) != 0
                   ? bws_fail(err, "it is truncated or damaged")
                   : bws_fail_as(err, BWS_ERROR_NOT_A_SURVEY,
                                 "it is not an HDF5 file; import reads CSV, and merge reads "
                                 "journals");
    job->in.file = file;
    int rc = bws_h5_heap_open(&job->in.heap, file, job->in.file_bytes)
                 ? bws_fail(err, "its header is damaged")
             : job->digest ? decode_with_digest(job, err)
                           : bws_guarded(decode, job, err);
    /* If memory ran out, decoding stopped with datasets still open. */
    for (hid_t dataset; H5Fget_obj_ids(file, H5F_OBJ_DATASET | H5F_OBJ_LOCAL, 1, &dataset) > 0;)
        if (H5Dclose(dataset) < 0)
            break;
    bws_h5_heap_close(&job->in.heap);
    H5Fclose(file);
    return rc;
}

/* After a wrong checksum HDF5 leaks objects, and would print a long report of them at exit. */
static void silence_hdf5(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static int read_quietly(reading *job, bws_error *err)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER; /* HDF5 is not thread-safe */
    static bool exits_silently;
    int rc;
    pthread_mutex_lock(&one_at_a_time);
    errno = 0;
    H5E_BEGIN_TRY
    {
        rc = read_file(job, err);
    }
    H5E_END_TRY;
    /* HDF5 fails in the same way for damage and for want of memory. */
    if (rc && errno == ENOMEM)
        rc = bws_fail_as(err, BWS_ERROR_NO_MEMORY, BWS_OUT_OF_MEMORY);
    else if (rc && bws_error_code(err) == BWS_ERROR_INVALID)
        bws_error_set_code(err, BWS_ERROR_DAMAGED);
    if (rc && !exits_silently)
        exits_silently = !atexit(silence_hdf5);
    pthread_mutex_unlock(&one_at_a_time);
    return rc;
}

bws_survey *bws_survey_read(const char *path, bws_read_depth depth, bws_digest *digest,
                            bws_error *err)
{
    reading job = {.path = path, .depth = depth, .digest = digest};
    if (check_file(&job, err) || (!CAN_SKIP_LOCKS && bws_guarded(load_image, &job, err)) ||
        read_quietly(&job, err))
        bws_error_prefix(err, "cannot read %s", path);
    free(job.image.at);
    return job.survey;
}
