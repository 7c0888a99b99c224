/* Writing a survey for a command. */
#ifndef BWS_CLI_SAVING_H
#define BWS_CLI_SAVING_H

#include "store/survey_file.h"

/* For results that can be made again. Says why it failed, and returns the exit code. */
int bws_save_survey(bws_survey *survey, const char *path, bool replace);

typedef enum { BWS_SAVED, BWS_SAVED_ELSEWHERE, BWS_PRINTED } bws_rescue;

/* For results that cannot be had again: where `path` fails or stalls, it tries other folders, and
 * at last prints them. Says what happened, and puts the place in `path`. The verdicts must have
 * been recorded. It drops the survey's samples. */
bws_rescue bws_save_or_rescue(bws_survey *survey, char *path, size_t size, bool replace,
                              int64_t timeout_ns);

#endif
