/* The lines that STREAM and BabelStream print, one at a time. Each is trimmed. */
#ifndef BWS_IMPORT_BENCHMARK_TEXT_H
#define BWS_IMPORT_BENCHMARK_TEXT_H

#include <stdbool.h>

/* What the lines above a table say. Zero and "" are unknown. */
typedef struct {
    const char *program;
    char version[32], implementation[32], model[128];
    double elements, element_bytes, rounded_array_bytes, passes;
    double threads;            /* of each rank */
    double ranks;              /* whose rates the table adds up */
    bool is_fortran;           /* STREAM's, whose MPI version gives the elements of one rank */
    bool is_on_gpu, is_on_cpu; /* neither, where the output does not say */
    bool may_be_on_cpu; /* OpenCL or SYCL on a device of unknown name, which is taken for a GPU */
} bws_setup;

/* What follows `prefix`, in any letter case and without leading blanks; or NULL. */
const char *bws_text_after(const char *text, const char *prefix);
/* Sets `number` only where the line starts with `prefix`, and returns whether it does. */
bool bws_read_number_after(const char *line, const char *prefix, double *number);

/* The bytes in the unit that `text` starts with, such as MB, MiB or mbytes; or 0. */
double bws_unit_at(const char *text);

/* The program's name and version. */
bool bws_is_banner(const char *line);
void bws_read_banner(const char *line, bws_setup *setup);

/* STREAM's size of a word. It is the first line of the versions that have no banner, and comes
 * before the banner in Fortran. */
bool bws_is_word_size(const char *line);

/* The bytes in the unit of the rates under a table's heading; 0 for any other line. */
double bws_heading_unit(const char *line);
/* Where a whole heading starts within the line, or NULL. */
const char *bws_find_heading(const char *line);

/* Whether only a benchmark would print this line. */
bool bws_is_landmark(const char *line);

/* Returns whether the line says anything of the set-up. */
bool bws_read_setup(const char *line, bws_setup *setup);

/* The number in "Using device: 2" or "CUDA Device 2: ...", or -1. */
int bws_read_device_number(const char *line);

bool bws_reports_wrong_data(const char *line);
/* Whether the line says that the run stopped for a reason that is not its host's. */
bool bws_reports_own_failure(const char *line);

#endif
