/* The survey file. docs/file-format.md describes it. */
#ifndef BWS_STORE_SURVEY_FILE_H
#define BWS_STORE_SURVEY_FILE_H

#include "model/survey.h"
#include "util/sha256.h"
#include "util/text.h"

#define BWS_FORMAT_VERSION 1

/* The samples are written first. Freeing them then makes room for the rest of the file. */
typedef enum { BWS_KEEP_SAMPLES, BWS_DROP_SAMPLES } bws_samples_after;

/* Builds the file in `image`, for bws_write_file. HDF5 never touches the disk, so its locking and
 * its behaviour on a full disk do not matter. Sorts the survey. */
int bws_survey_encode(bws_survey *survey, bws_samples_after after, bws_buffer *image,
                      bws_error *err);

typedef enum {
    BWS_WITHOUT_SAMPLES,
    BWS_WITH_SAMPLES,
    BWS_WITH_PLOT_TABLES,
    BWS_EVERY_TABLE = BWS_WITH_SAMPLES | BWS_WITH_PLOT_TABLES
} bws_read_depth;

/* Returns the survey sorted and validated, or NULL. A `digest` is of the bytes that were decoded: a
 * file that changes meanwhile is refused. Lack of memory is an error, not an exit. */
bws_survey *bws_survey_read(const char *path, bws_read_depth depth, bws_digest *digest,
                            bws_error *err);

#endif
