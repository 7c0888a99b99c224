/* A survey in memory: its tables, and the pool that holds their text. */
#ifndef BWS_MODEL_SURVEY_H
#define BWS_MODEL_SURVEY_H

#include "model/columns.h"
#include "model/samples.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/names.h"

typedef BWS_LIST(char) bws_rows; /* `count` and `capacity` are in rows */

typedef struct {
    uint32_t first, count;
} bws_row_span;

typedef struct {
    int32_t latest_run;     /* of the host with this name, or 0 */
    bws_row_span hosts;     /* its rows in that table, one for each run */
    uint32_t access_number; /* of this label in `accesses`, from 1; or 0 */
} bws_name_facts;

#define BWS_TABLE_LIST(id, name, row, ...) BWS_LIST(bws_##row) name;

typedef struct bws_survey {
    bws_names *names;
    const char *no_text; /* "", pooled */
    union {
        struct {
            BWS_FOR_TABLES(BWS_TABLE_LIST)
        };
        bws_rows tables[BWS_TABLES];
    };
    bws_packed_samples packed_samples;
    BWS_LIST(bws_label) attributes; /* further ones for the file's root; `run` is unused */
    /* What bws_survey_sort works out for query.h. */
    BWS_LIST(bws_name_facts) facts; /* by a pooled name's id */
    BWS_LIST(bws_access) accesses;
    bws_row_span *rows_of_hosts[BWS_TABLES]; /* by the row of the host, or NULL */
    bws_row_span *rows_of_devices;           /* their measurements, likewise */
    size_t sorted_rows[BWS_TABLES];
} bws_survey;

bws_survey *bws_survey_create(void) __attribute__((returns_nonnull));
void bws_survey_destroy(bws_survey *survey);

void *bws_survey_row(const bws_survey *survey, bws_table_id table, size_t index);
size_t bws_survey_row_count(const bws_survey *survey, bws_table_id table);

/* A walk over the rows of any table. For the samples, it unpacks each row in turn. */
typedef struct {
    const bws_survey *survey;
    bws_table_id table;
    size_t next; /* the next row; for the samples, the next measurement */
    bws_sample_walk samples;
    bws_sample_row sample_row;
} bws_row_walk;

bws_row_walk bws_walk_rows(const bws_survey *survey, bws_table_id table, size_t first);
/* NULL after the last. A sample's row lasts until the next call. */
const void *bws_next_row(bws_row_walk *walk);

typedef BWS_LIST(int64_t) bws_counts;

/* The values of a column of counts, each once and in rising order. The caller frees them. */
bws_counts bws_distinct_counts(const bws_survey *survey, bws_table_id table, const char *column);

/* Makes room for that many more rows, and returns the first. */
char *bws_survey_reserve(bws_survey *survey, bws_table_id table, size_t count);
/* Appends a copy of a row with its text pooled, and returns it. Row pointers last until the next
 * append. */
void *bws_survey_add(bws_survey *survey, bws_table_id table, const void *row);
/* The same for a row whose text is in this survey's pool already. */
void *bws_survey_add_pooled(bws_survey *survey, bws_table_id table, const void *row);
/* Appends rows as bws_survey_blank_row makes them, and returns the first. `count` is above 0. */
void *bws_survey_add_blank_rows(bws_survey *survey, bws_table_id table, size_t count);
/* A row with every column unknown and its text pooled. */
void bws_survey_blank_row(bws_survey *survey, bws_table_id table, void *row);

void bws_survey_add_samples(bws_survey *survey, bws_measurement *measurement,
                            const bws_sample *samples, size_t count);

/* Appends a measurement of another survey, with its samples. */
bws_measurement *bws_survey_copy_measurement(bws_survey *to, const bws_survey *from,
                                             const bws_measurement *row);

void bws_survey_drop_samples(bws_survey *survey);

/* Puts the pool and every table in natural order: measurements by host, run, device, access,
 * working set and attempt. The look-ups below need it. Returns the first table that holds a row
 * twice, or BWS_TABLES. */
bws_table_id bws_survey_sort(bws_survey *survey);
/* Aborts where a run, host, device or measurement has been added since, which is a bug. */
void bws_require_sorted(const bws_survey *survey);

/* Upgrades and sorts, and refuses a survey whose rows repeat, lack their host or device, or hold a
 * value that no measurement can have. */
int bws_survey_validate(bws_survey *survey, bws_error *err);

/* Whether a measurement's own values could be true. */
int bws_measurement_validate(const bws_measurement *row, bws_error *err);

/* By pooled names. NULL where there is none. */
bws_run *bws_survey_find_run(const bws_survey *survey, int32_t run);
bws_host *bws_survey_find_host(const bws_survey *survey, const char *name, int32_t run);
bws_device *bws_survey_find_device(const bws_survey *survey, const char *host, int32_t run,
                                   const char *name);

typedef struct {
    const bws_measurement *at;
    size_t count;
} bws_device_rows;

/* The measurements of one of the survey's devices. */
bws_device_rows bws_rows_of_device(const bws_survey *survey, const bws_device *device);

typedef struct {
    size_t first, end;
} bws_row_range;

/* The rows of one of the survey's hosts, in a table that hosts produce. */
bws_row_range bws_rows_of_host(const bws_survey *survey, bws_table_id table, const bws_host *host);

/* Gives a device that crashed or hung that status. The survey must be sorted. Returns whether
 * there was one. */
bool bws_survey_settle_devices(bws_survey *survey);

/* A host of run 1 of which nothing is known but that it did not answer. */
bws_host *bws_survey_add_missing_host(bws_survey *survey, const char *name, const char *reason);
/* The same for one that was expected, but from which nothing ever came. */
bws_host *bws_survey_add_absent_host(bws_survey *survey, const char *name, const char *reason);

/* Fills the columns that older surveys lack, where they hold the fact as a sentence. */
void bws_survey_upgrade(bws_survey *survey);

bool bws_survey_is_complete(const bws_survey *survey);

#endif
