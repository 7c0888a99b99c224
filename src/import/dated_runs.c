/* The runs of rows that have only their time, as in a site's log of nightly results. */
#include "import/formats.h"

typedef struct {
    int64_t unix_ns;
    bws_measurement *row;
} dated_row;

typedef BWS_LIST(int64_t) run_starts;

static int compare_times(const void *a, const void *b)
{
    return BWS_COMPARE(((const dated_row *)a)->unix_ns, ((const dated_row *)b)->unix_ns);
}

/* The row after the longest pause between two rows, so that a night's hosts stay together. */
static size_t after_longest_pause(const dated_row *rows, size_t first, size_t last)
{
    size_t found = first + 1;
    for (size_t i = found; i <= last; i++)
        if (rows[i].unix_ns - rows[i - 1].unix_ns >= rows[found].unix_ns - rows[found - 1].unix_ns)
            found = i;
    return found;
}

/* Of each run but the first. */
static run_starts find_starts(const dated_row *rows, size_t count)
{
    run_starts starts = {0};
    bws_names *probes = bws_names_create();
    size_t *after_latest = bws_alloc(count, sizeof *after_latest), run_start = 0;
    for (size_t i = 0; i < count; i++) {
        const bws_measurement *row = rows[i].row;
        bws_phrase probe = bws_phrase_of("%u %u %u %lld %d", bws_name_id(row->host),
                                         bws_name_id(row->device), bws_name_id(row->access),
                                         (long long)row->working_set_bytes, row->attempt);
        size_t *after = &after_latest[bws_name_id(bws_intern(probes, probe.text))];
        if (*after > run_start && rows[*after - 1].unix_ns < rows[i].unix_ns) {
            run_start = after_longest_pause(rows, *after - 1, i);
            BWS_PUSH(starts, rows[run_start].unix_ns);
        }
        *after = i + 1;
    }
    free(after_latest);
    bws_names_destroy(probes);
    return starts;
}

static int32_t run_at(const run_starts *starts, int64_t unix_ns)
{
    size_t low = 0;
    for (size_t high = starts->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (starts->at[middle] <= unix_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low + 1;
}

void bws_import_number_runs(bws_import *import)
{
    bws_survey *survey = import->survey;
    size_t count = import->row_times.count;
    if (!count || count != survey->measurements.count || survey->pairs.count)
        return;
    dated_row *rows = bws_alloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (dated_row){import->row_times.at[i], &survey->measurements.at[i]};
    bws_stable_sort(rows, count, sizeof *rows, compare_times);
    run_starts starts = find_starts(rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i].row->run = run_at(&starts, rows[i].unix_ns);
    BWS_EACH (facts, import->facts)
        facts->run = run_at(&starts, facts->start_unix_ns);
    if (starts.count)
        bws_strings_printf(&import->notes,
                           "the rows have no run, so their times divide them into %zu runs",
                           starts.count + 1);
    free(starts.at);
    free(rows);
}
