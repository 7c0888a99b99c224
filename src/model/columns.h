/* One description of every table, which drives the file, the journals, export and import. */
#ifndef BWS_MODEL_COLUMNS_H
#define BWS_MODEL_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>

#include "model/rows.h"

/* With none of these, hosts produce a table's rows, which are journalled, gathered and merged by
 * their `run` column; and it is empty where a file lacks it. */
enum {
    BWS_TABLE_REQUIRED = 1,  /* a file that lacks it is damaged */
    BWS_TABLE_PER_RUN = 2,   /* every journal of a run repeats it */
    BWS_TABLE_DERIVED = 4,   /* worked out for each file, so never merged */
    BWS_TABLE_FOR_PLOTS = 8, /* read back only on request */
    BWS_TABLE_INDEXED = 16   /* large; text does not compress, so the file holds indexes to it */
};

/* X(id, name, row type, required columns, flags). Journals hold a table's position: add new ones
 * last. columns.c gives each its NAME_columns and its order. */
#define BWS_FOR_TABLES(X)                                                                          \
    X(RUNS, runs, run, 2, BWS_TABLE_REQUIRED | BWS_TABLE_PER_RUN)                                  \
    X(LABELS, labels, label, 3, BWS_TABLE_REQUIRED | BWS_TABLE_PER_RUN)                            \
    X(HOSTS, hosts, host, 3, BWS_TABLE_REQUIRED)                                                   \
    X(DEVICES, devices, device, 5, BWS_TABLE_REQUIRED)                                             \
    X(MEASUREMENTS, measurements, measurement, 22, BWS_TABLE_REQUIRED | BWS_TABLE_INDEXED)         \
    X(VERDICTS, verdicts, verdict, 2, BWS_TABLE_REQUIRED | BWS_TABLE_DERIVED)                      \
    X(COHORTS, cohorts, cohort_row, 1, BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS)                    \
    X(FIGURES, figures, figure_row, 1, BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS)                    \
    X(INCIDENTS, incidents, incident_row, 1, BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS)              \
    X(THREADS, threads, thread_row, 7, BWS_TABLE_INDEXED)                                          \
    X(ECC_COUNTS, ecc_counts, ecc_count, 4, 0)                                                     \
    X(DIMMS, dimms, dimm, 3, BWS_TABLE_INDEXED)                                                    \
    X(ADAPTERS, adapters, adapter, 3, 0)                                                           \
    X(SOAK, soak, soak_row, 6, BWS_TABLE_INDEXED)                                                  \
    X(PAIRS, pairs, pair, 9, BWS_TABLE_INDEXED)                                                    \
    X(OBSERVATIONS, observations, observation_row, 9,                                              \
      BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS | BWS_TABLE_INDEXED)                                 \
    X(QUANTITIES, quantities, quantity_row, 3, BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS)            \
    X(LINK_ERRORS, link_errors, link_errors, 4, BWS_TABLE_INDEXED)                                 \
    X(REMARKS, remarks, remark_row, 1, BWS_TABLE_DERIVED | BWS_TABLE_FOR_PLOTS)

#define BWS_TABLE_ID(id, ...) BWS_##id,
typedef enum {
    BWS_FOR_TABLES(BWS_TABLE_ID) BWS_TABLES,
    BWS_SAMPLES = BWS_TABLES, /* in a survey and on the wire, these go with their measurement */
    BWS_FILE_TABLES
} bws_table_id;

#define BWS_TABLE_ROW(id, name, row, ...) bws_##row row;
typedef union {
    BWS_FOR_TABLES(BWS_TABLE_ROW)
    bws_sample_row sample_row;
} bws_any_row;

typedef enum {
    BWS_COLUMN_COUNT,
    BWS_COLUMN_REAL,
    BWS_COLUMN_TEXT,
    BWS_COLUMN_CHOICE
} bws_column_type;

typedef struct {
    const char *name;
    bws_column_type type;
    size_t offset, size;
    const char *units; /* NULL where it has none */
    const char *description;
    const char *const *choices; /* the names of an enum's values */
    size_t choice_count;
    bool is_signed; /* a count that may be negative, and is never unknown */
} bws_column;

/* Whether bws_cell_text reads it. */
static inline bool bws_column_has_text(const bws_column *column)
{
    return column->type == BWS_COLUMN_TEXT || column->type == BWS_COLUMN_CHOICE;
}

typedef struct {
    const char *name;
    size_t row_bytes;
    const bws_column *columns;
    size_t column_count;
    size_t required_count; /* the first columns, without which a row means nothing */
    unsigned flags;
    int (*compare)(const void *, const void *); /* by its keys, which no two rows share */
} bws_table;

extern const bws_table bws_tables[BWS_FILE_TABLES];

/* BWS_FILE_TABLES where there is none of that name. */
bws_table_id bws_find_table(const char *name);
/* NULL where it has none of that name. */
const bws_column *bws_find_column(bws_table_id table, const char *name);

#define BWS_EACH_COLUMN(column, table)                                                             \
    for (const bws_column *column = (table)->columns;                                              \
         (column) < (table)->columns + (table)->column_count; (column)++)

extern const char *const bws_status_names[5];
extern const char *const bws_host_status_names[3];
extern const char *const bws_device_status_names[5];
extern const char *const bws_device_kind_names[BWS_KINDS];
extern const char *const bws_level_names[7];
extern const char *const bws_verdict_names[6];

#define BWS_CELL(type) (*(type *)((char *)row + column->offset))

/* Counts and choices. */
static inline int64_t bws_cell_count(const void *row, const bws_column *column)
{
    return column->size == 8   ? BWS_CELL(const int64_t)
           : column->size == 4 ? BWS_CELL(const int32_t)
           : column->size == 2 ? BWS_CELL(const int16_t)
                               : BWS_CELL(const int8_t);
}

static inline double bws_cell_real(const void *row, const bws_column *column)
{
    return BWS_CELL(const double);
}

/* Text and choices. */
static inline const char *bws_cell_text(const void *row, const bws_column *column)
{
    return column->choices ? column->choices[bws_cell_count(row, column)]
                           : BWS_CELL(const char *const);
}

/* Returns -1 where the column cannot hold the value. */
static inline int bws_cell_set_count(void *row, const bws_column *column, int64_t value)
{
    int64_t most =
        column->choices ? (int64_t)column->choice_count - 1 : INT64_MAX >> (64 - 8 * column->size);
    if ((value < (column->choices ? 0 : -1) && !column->is_signed) || value > most)
        return -1;
    if (column->size == 8)
        BWS_CELL(int64_t) = value;
    else if (column->size == 4)
        BWS_CELL(int32_t) = (int32_t)value;
    else if (column->size == 2)
        BWS_CELL(int16_t) = (int16_t)value;
    else
        BWS_CELL(int8_t) = (int8_t)value;
    return 0;
}

static inline void bws_cell_set_real(void *row, const bws_column *column, double value)
{
    BWS_CELL(double) = value;
}

static inline void bws_cell_set_text(void *row, const bws_column *column, const char *text)
{
    BWS_CELL(const char *) = text;
}

/* Makes every column unknown; a choice that has no unknown gets its first. */
void bws_row_clear(bws_table_id table, void *row);

bws_measurement bws_blank_measurement(void);

#endif
