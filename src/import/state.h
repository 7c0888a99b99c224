/* An import while it is under way. */
#ifndef BWS_IMPORT_STATE_H
#define BWS_IMPORT_STATE_H

#include "model/survey.h"
#include "util/text.h"

/* Of a row's host, device and run. Text is pooled; unknown is "" or -1. */
typedef struct {
    const char *host, *device, *bios_version, *os_kernel, *memory_kind;
    int64_t memory_bytes, start_unix_ns;
    int32_t run;
    size_t input, line;
} bws_facts;

typedef struct {
    const char *text; /* in `note_texts` */
    size_t first_input, last_input, more_inputs;
} bws_input_note;

typedef struct {
    const char *name, *reason; /* pooled */
} bws_expected_host;

typedef struct {
    size_t input, line;
} bws_origin;

/* Starts as all zero but for `survey`, which is the caller's, and empty but for the labels of
 * every run. */
typedef struct {
    bws_survey *survey;
    bws_strings task_hosts;   /* of each task that `srun --label` numbers; may be empty */
    bws_strings listed_hosts; /* the same in natural order, once one is looked up */
    bws_strings
        devices; /* from --device: none, "gpu1" or just "gpu", or one for each run of a host */
    bool has_start;
    int64_t start_unix_ns; /* of the runs whose input does not say */
    BWS_LIST(bws_facts) facts;
    BWS_LIST(int64_t) row_times;       /* of the measurements that have a start_time and no run */
    BWS_LIST(bws_origin) pair_origins; /* of the rows of /pairs, until those are sorted */
    bws_strings inputs;                /* the names so far */
    BWS_LIST(bws_expected_host) expected;
    bws_names *note_texts;
    BWS_LIST(bws_input_note) input_notes; /* by the id of their text */
    bws_strings notes;                    /* for the user, once the import is finished */
} bws_import;

#endif
