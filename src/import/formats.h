/* The readers behind bws_import_add. Each takes decoded text. */
#ifndef BWS_IMPORT_FORMATS_H
#define BWS_IMPORT_FORMATS_H

#include "import/state.h"

/* The longest that the survey file's reader takes. */
#define BWS_IMPORT_MAX_TEXT_BYTES (4 << 20)

/* Checks and appends a row whose text is pooled. */
int bws_import_row(bws_import *import, const bws_measurement *row, size_t line, bws_error *err);

/* The same for a row of /pairs. */
int bws_import_pair(bws_import *import, const bws_pair *pair, size_t line, bws_error *err);
/* Before the survey is sorted. */
int bws_import_refuse_repeated_pairs(const bws_import *import, bws_error *err);
/* Adds the hosts, devices and measurements that only the pairs imply. */
void bws_import_add_paired_hosts(bws_survey *survey);

typedef enum {
    BWS_FACT_MEMORY,
    BWS_FACT_BIOS,
    BWS_FACT_OS,
    BWS_FACT_KIND,
    BWS_FACT_START,
    BWS_FACTS
} bws_fact;
extern const char *const bws_fact_names[BWS_FACTS];

void bws_import_facts(bws_import *import, const bws_facts *facts);
/* Where no row has a run and each has a time, starts a new run wherever a measurement repeats. */
void bws_import_number_runs(bws_import *import);
/* Once the hosts, devices and runs are there. Refuses rows that disagree. */
int bws_import_settle_facts(bws_import *import, bws_error *err);

/* The pooled name of a host's device `number`: by --device if that is given, else of `kind`. */
const char *bws_import_device(const bws_import *import, const char *kind, int number);

/* `is_csv` tells whether a header was found. */
int bws_import_csv(bws_import *import, const char *text, bws_strings *notes, bool *is_csv,
                   bws_error *err);

/* Cuts `text` into lines. `is_log` tells whether any of them is a benchmark's. */
int bws_import_benchmark_log(bws_import *import, const char *path, char *text, bool *is_log,
                             bws_error *err);

/* The entry of --hosts for either form of the name, or NULL. */
const char *bws_import_listed_host(bws_import *import, const char *name);
/* logs/cn7.out gives cn7. Where the name has more dots, --hosts says which are the host's. */
bws_phrase bws_host_of_file(bws_import *import, const char *path);

/* For the user, about the input that is being read. */
void bws_import_note(bws_import *import, const char *format, ...) BWS_PRINTF(2);
/* Appends those to `notes`, each with the name of its input. */
void bws_import_list_notes(bws_import *import);

/* The host is missing, for this reason, unless some input has a row of it. */
void bws_import_expect(bws_import *import, const char *host, const char *reason);
/* Does that for a file with no result, and returns true, if --hosts has the file's name. */
bool bws_import_expect_file(bws_import *import, const char *path);
/* Once the hosts that have rows are there, in order. They join the last run. */
void bws_import_add_missing_hosts(bws_import *import);

#endif
