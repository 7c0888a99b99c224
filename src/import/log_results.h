/* One task's lines, and the rows that its runs of a benchmark become. */
#ifndef BWS_IMPORT_LOG_RESULTS_H
#define BWS_IMPORT_LOG_RESULTS_H

#include "bwsurvey/access.h"
#include "import/benchmark_text.h"
#include "import/log_lines.h"
#include "import/state.h"

#define BWS_STREAM_KERNELS (BWS_TRIAD + 1)
#define BWS_MAX_ARRAY_BYTES 0x1p50

/* The lines that one task printed, or a whole file's. */
typedef struct {
    bws_import *import;
    const bws_log_line *lines;
    size_t line_count;
    const char *host; /* pooled */
    int task_number;  /* among the host's tasks */
    int host_runs;    /* so far, by all of them; it indexes a list in --device */
    bool was_cancelled;

    /* What has been read so far. */
    bool has_numbered_device;
    int first_device_number;
    double max_ranks;
} bws_log;

/* One run of a benchmark. */
typedef struct {
    size_t start_line; /* 0 for a table with no banner of its own */
    int device_number; /* -1 where the output gives none */
    bool is_corrupt, is_blameless, has_results;
    struct {
        double bytes_per_s, array_bytes;
        size_t line;
    } results[BWS_STREAM_KERNELS];
} bws_execution;

/* One with no results becomes a row that is not ok. */
int bws_log_add_execution(bws_log *log, const bws_setup *setup, const bws_execution *done,
                          bws_error *err);

/* Once the log is read, for its rows from `first_row` on. Returns whether any is a repeat. */
bool bws_log_number_attempts(bws_log *log, size_t first_row);

/* The readers. */
int bws_log_read_benchmark(bws_log *log, bws_error *err);
bool bws_log_is_hpcc(const bws_log *log);
int bws_log_read_hpcc(bws_log *log, bws_error *err);

#endif
