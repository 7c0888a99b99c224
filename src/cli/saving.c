#include "cli/saving.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "accept/run_rules.h"
#include "cli/messages.h"
#include "judge/judge.h"
#include "report/table.h"
#include "site/launcher.h"
#include "store/survey_file.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/timed_call.h"

int bws_save_survey(bws_survey *survey, const char *path, bool replace)
{
    bws_error err;
    bws_buffer image = {0};
    bws_record_default_verdicts(survey);
    bws_record_run_rules(survey);
    bool failed = bws_survey_encode(survey, BWS_DROP_SAMPLES, &image, &err) ||
                  bws_write_file(path, image.at, image.count, replace, &err);
    free(image.at);
    if (failed)
        bws_say("%s", err.text);
    return failed ? BWS_EXIT_NOTHING : BWS_EXIT_DONE;
}

typedef struct {
    bws_buffer image;
    char path[PATH_MAX];
    bool replace, is_rescue;
    int stalls; /* calls that still use the image */
} writing;

static int write_image(void *argument, bws_error *err)
{
    writing *file = argument;
    if (bws_write_file(file->path, file->image.at, file->image.count, file->replace, err))
        return -1;
    char full[PATH_MAX];
    if (file->is_rescue && realpath(file->path, full))
        BWS_FORMAT(file->path, "%s", full);
    return 0;
}

/* Even a crowded file system takes a megabyte a second. */
static int write_within(writing *file, int64_t timeout_ns, bws_error *err)
{
    int64_t ample_ns = 60 * BWS_SECOND + (int64_t)file->image.count * BWS_MICROSECOND;
    bws_timed_call call = {write_image, file, sizeof *file, BWS_MIN(timeout_ns, ample_ns)};
    int rc = bws_call_with_timeout(&call, err);
    file->stalls += call.timed_out;
    return call.timed_out ? bws_fail_in(err, "cannot write %s", file->path) : rc;
}

static bool rescue(writing *file, int64_t timeout_ns)
{
    char wanted[PATH_MAX];
    const char *folders[] = {file->stalls ? NULL : dirname(BWS_FORMAT(wanted, "%s", file->path)),
                             ".",
                             getenv("TMPDIR"),
                             getenv("HOME"),
                             "/tmp",
                             "/dev/shm"};
    file->replace = false;
    file->is_rescue = true;
    for (size_t i = 0; i < BWS_COUNT(folders); i++) {
        if (!folders[i] || !*folders[i])
            continue;
        BWS_FORMAT(file->path, "%s/bwsurvey-rescued-%d.h5", folders[i], (int)getpid());
        if (write_within(file, timeout_ns / (int64_t)BWS_COUNT(folders), NULL) == 0)
            return true;
    }
    return false;
}

bws_rescue bws_save_or_rescue(bws_survey *survey, char *path, size_t size, bool replace,
                              int64_t timeout_ns)
{
    bws_error err;
    writing file = {.replace = replace};
    BWS_FORMAT(file.path, "%s", path);
    bws_rescue outcome = BWS_SAVED;
    bws_record_run_rules(survey);
    bool encoded = bws_survey_encode(survey, BWS_DROP_SAMPLES, &file.image, &err) == 0;
    if (!encoded || write_within(&file, timeout_ns / 2, &err)) {
        outcome = encoded && rescue(&file, timeout_ns / 2) ? BWS_SAVED_ELSEWHERE : BWS_PRINTED;
        bws_format(path, size, "%s", file.path);
        if (outcome == BWS_SAVED_ELSEWHERE)
            bws_say("%s. The survey is saved on %s instead as %s", err.text, bws_host_name().text,
                    path);
        else
            bws_say("%s, nor anywhere else. The results follow on standard output, as CSV for "
                    "'bwsurvey import'",
                    err.text);
    }
    if (outcome == BWS_PRINTED)
        bws_print_csv(stdout, survey, BWS_MEASUREMENTS);
    if (!file.stalls)
        free(file.image.at);
    return outcome;
}
