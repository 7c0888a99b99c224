#include "store/merge.h"

#include <inttypes.h>
#include <string.h>

#include "model/fabric.h"
#include "util/sha256.h"

typedef struct {
    int64_t start_unix_ns;
    bool from_journals, has_pairs;
    int32_t number;   /* in the order of the inputs; number_in_time_order changes it */
    bws_names *hosts; /* for a run made of journals: the hosts whose journal was added */
    bws_strings expected;
} source;

struct bws_merger {
    bws_survey *survey;
    BWS_LIST(source) sources; /* one for each row of survey->runs */
    bws_names *keys;          /* the host_keys of all that was added */
    bws_strings absent;       /* hosts that were absent from a run that was left out */
};

bws_merger *bws_merger_create(void)
{
    return bws_duplicate(&(bws_merger){.survey = bws_survey_create(), .keys = bws_names_create()},
                         sizeof(bws_merger));
}

static int32_t new_run(bws_merger *merger, const bws_run *run, bool from_journals)
{
    int32_t number = (int32_t)merger->sources.count + 1;
    BWS_PUSH(merger->sources, (source){run->start_unix_ns,
                                       from_journals,
                                       false,
                                       number,
                                       from_journals ? bws_names_create() : NULL,
                                       {0}});
    ((bws_run *)bws_survey_add(merger->survey, BWS_RUNS, run))->run = number;
    return number;
}

/* `pooled` has a place for each name of `from`, so that each is looked up only once. */
static void *copy_row(bws_survey *to, const bws_survey *from, bws_table_id table, const void *row,
                      const char **pooled)
{
    bws_any_row copy;
    memcpy(&copy, row, bws_tables[table].row_bytes);
    BWS_EACH_COLUMN (column, &bws_tables[table]) {
        if (column->type != BWS_COLUMN_TEXT)
            continue;
        const char *text = bws_cell_text(row, column), **own = &pooled[bws_name_id(text)];
        *own = *own ? *own : bws_intern(to->names, text);
        bws_cell_set_text(&copy, column, *own);
    }
    if (table == BWS_MEASUREMENTS)
        bws_copy_samples(&to->packed_samples, &from->packed_samples, &copy.measurement);
    return bws_survey_add_pooled(to, table, &copy);
}

/* `numbers` gives each run of `from` its new number, or 0 to leave it out. Tables with any of the
 * flags in `skipped` are left out too. */
static void copy_rows(bws_survey *to, const bws_survey *from, unsigned skipped,
                      const int32_t *numbers)
{
    const char **pooled = bws_alloc(bws_names_count(from->names), sizeof *pooled);
    for (bws_table_id table = BWS_RUNS + 1; table < BWS_TABLES; table++) {
        if (bws_tables[table].flags & (skipped | BWS_TABLE_DERIVED))
            continue;
        const bws_column *column = bws_find_column(table, "run");
        if (from->tables[table].count)
            bws_survey_reserve(to, table, from->tables[table].count);
        for (size_t i = 0; i < from->tables[table].count; i++) {
            const void *row = bws_survey_row(from, table, i);
            const bws_run *run = bws_survey_find_run(from, (int32_t)bws_cell_count(row, column));
            if (!run || !numbers[run - from->runs.at])
                continue;
            bws_cell_set_count(copy_row(to, from, table, row, pooled), column,
                               numbers[run - from->runs.at]);
        }
    }
    free(pooled);
}

static uint64_t add_to_checksum(uint64_t sum, const bws_measurement *row)
{
    uint64_t figure = row->status;
    if (row->status == BWS_OK)
        memcpy(&figure, &row->bandwidth_bytes_per_s, sizeof figure);
    sum = (sum ^ sum >> 32) * UINT64_C(0x100000001b3) + (uint64_t)row->working_set_bytes;
    return sum * 31 + figure;
}

/* A text for each row of the hosts table, by which the same run of a host is known in two inputs.
 * The start time alone is not enough: imported runs may have none, and the parts of one job share
 * theirs. So it also holds digests of the command and of the measurements. */
static bws_strings host_keys(const bws_survey *survey)
{
    bws_strings keys = {0};
    bws_digest *commands = bws_alloc(survey->runs.count, sizeof *commands);
    BWS_EACH (run, survey->runs)
        commands[run - survey->runs.at] = bws_sha256(run->command_line, strlen(run->command_line));
    const bws_measurement *rows = survey->measurements.at;
    size_t next = 0;
    BWS_EACH (host, survey->hosts) {
        const bws_run *run = bws_survey_find_run(survey, host->run);
        uint64_t sum = 0;
        while (next < survey->measurements.count && rows[next].host == host->name &&
               rows[next].run == host->run)
            sum = add_to_checksum(sum, &rows[next++]);
        bws_strings_printf(&keys, "%" PRId64 " %.16s %" PRIx64 " %s", run->start_unix_ns,
                           commands[run - survey->runs.at].text, sum, host->name);
    }
    free(commands);
    return keys;
}

/* A run is left out only if an earlier input gave the same results for every host that took part.
 */
size_t bws_merge_survey(bws_merger *merger, const bws_survey *survey)
{
    int32_t *numbers = bws_alloc(survey->runs.count, sizeof *numbers);
    bws_strings keys = host_keys(survey);
    bool *is_known = bws_alloc(survey->runs.count, sizeof *is_known);
    size_t known_count = bws_names_count(merger->keys), left_out = 0;
    BWS_EACH (host, survey->hosts) {
        size_t run = (size_t)(bws_survey_find_run(survey, host->run) - survey->runs.at);
        if (host->absent > 0)
            continue;
        if (bws_name_id(bws_intern(merger->keys, keys.at[host - survey->hosts.at])) < known_count)
            is_known[run] = true;
        else
            numbers[run] = 1;
    }
    for (size_t run = 0; run < survey->runs.count; run++)
        if (numbers[run] || !is_known[run])
            numbers[run] = new_run(merger, &survey->runs.at[run], false);
        else
            left_out++;
    BWS_EACH (host, survey->hosts)
        if (host->absent > 0 && !numbers[bws_survey_find_run(survey, host->run) - survey->runs.at])
            bws_strings_add(&merger->absent, host->name);
    BWS_EACH (pair, survey->pairs) {
        const bws_run *run = bws_survey_find_run(survey, pair->run);
        if (run && numbers[run - survey->runs.at])
            merger->sources.at[numbers[run - survey->runs.at] - 1].has_pairs = true;
    }
    copy_rows(merger->survey, survey, 0, numbers);
    bws_strings_free(&keys);
    free(is_known);
    free(numbers);
    return left_out;
}

static source *job_of(bws_merger *merger, const bws_run *run)
{
    BWS_EACH (each, merger->sources)
        if (each->from_journals && each->start_unix_ns == run->start_unix_ns)
            return each;
    return NULL;
}

bool bws_merge_journal(bws_merger *merger, const bws_survey *part, const bws_strings *expected)
{
    bws_strings keys = host_keys(part);
    bool is_new = keys.count && bws_add_name(merger->keys, keys.at[0]);
    bws_strings_free(&keys);
    if (!is_new)
        return false;
    source *job = job_of(merger, part->runs.at);
    bool is_first = !job;
    if (is_first) {
        new_run(merger, part->runs.at, true);
        job = &merger->sources.at[merger->sources.count - 1];
    }
    if (!bws_add_name(job->hosts, part->hosts.at->name))
        return false;
    copy_rows(merger->survey, part, is_first ? 0 : BWS_TABLE_PER_RUN, &job->number);
    BWS_EACH (name, *expected)
        bws_strings_add(&job->expected, *name);
    return true;
}

/* A journal is left out if the job's own file was merged too. Count the hosts of that file as
 * present, so that they are not reported to have left no journal. */
static void add_hosts_of_own_file(const bws_survey *survey, const source *job)
{
    for (size_t i = 0; job->expected.count && i < survey->hosts.count; i++)
        if (survey->runs.at[survey->hosts.at[i].run - 1].start_unix_ns == job->start_unix_ns)
            bws_add_name(job->hosts, survey->hosts.at[i].name);
}

static void add_missing(bws_survey *survey, bws_names *present, const bws_strings *expected,
                        int32_t run, const char *reason)
{
    BWS_EACH (name, *expected)
        if (bws_add_name(present, *name)) {
            bws_survey_add_absent_host(survey, *name, reason)->run = run;
            survey->runs.at[run - 1].complete = 0;
        }
}

/* By start time, with an unknown start first. A job's own file holds more than its journals, so it
 * sorts after them and counts as the later run. Likewise the file with pairs sorts after the one
 * that version 0.2.0 wrote before the rounds. */
static int compare_sources(const void *a, const void *b)
{
    const source *x = a, *y = b;
    if (x->start_unix_ns != y->start_unix_ns)
        return BWS_COMPARE(x->start_unix_ns, y->start_unix_ns);
    if (x->from_journals != y->from_journals)
        return BWS_COMPARE(y->from_journals, x->from_journals);
    return x->has_pairs != y->has_pairs ? BWS_COMPARE(x->has_pairs, y->has_pairs)
                                        : BWS_COMPARE(x->number, y->number);
}

static void number_in_time_order(const bws_merger *merger)
{
    int32_t *final = bws_alloc(merger->sources.count + 1, sizeof *final);
    for (size_t i = 0; i < merger->sources.count; i++)
        final[merger->sources.at[i].number] = (int32_t)i + 1;
    for (bws_table_id table = BWS_RUNS; table < BWS_TABLES; table++) {
        const bws_column *column = bws_find_column(table, "run");
        for (size_t i = 0; i < merger->survey->tables[table].count; i++) {
            void *row = bws_survey_row(merger->survey, table, i);
            bws_cell_set_count(row, column, final[bws_cell_count(row, column)]);
        }
    }
    free(final);
}

/* The journals of both ends hold a transfer, and neither holds the device that made it. */
static void complete_pairs(bws_survey *survey)
{
    if (!survey->pairs.count)
        return;
    bws_survey_sort(survey);
    bws_pair *last = survey->pairs.at;
    BWS_EACH (pair, survey->pairs)
        if (bws_tables[BWS_PAIRS].compare(last, pair))
            *++last = *pair;
    survey->pairs.count = (size_t)(last + 1 - survey->pairs.at);
    bws_add_link_rows(survey, BWS_NETWORK_KERNEL, BWS_MESSAGES_IN_FLIGHT * BWS_MESSAGE_BYTES);
}

bws_survey *bws_merger_finish(bws_merger *merger, const bws_strings *expected, bws_error *err)
{
    bws_survey *survey = merger->survey;
    bws_sort(merger->sources.at, merger->sources.count, sizeof(source), compare_sources);
    BWS_EACH (job, merger->sources) {
        add_hosts_of_own_file(survey, job);
        add_missing(survey, job->hosts, &job->expected, job->number, "it left no journal");
        bws_names_destroy(job->hosts);
        bws_strings_free(&job->expected);
    }
    bws_names *present = bws_names_create();
    BWS_EACH (name, *expected)
        bws_strings_add(&merger->absent, *name);
    bws_drop_present_hosts(survey, &merger->absent);
    if (merger->sources.count)
        add_missing(survey, present, &merger->absent,
                    merger->sources.at[merger->sources.count - 1].number,
                    "it was expected, but none of the merged files has it");
    bws_names_destroy(present);
    number_in_time_order(merger);
    bws_unify_host_names(survey);
    complete_pairs(survey);
    int rc = merger->sources.count ? bws_survey_validate(survey, err)
                                   : bws_fail(err, "the inputs hold no whole record");
    free(merger->sources.at);
    bws_names_destroy(merger->keys);
    bws_strings_free(&merger->absent);
    free(merger);
    if (rc)
        bws_survey_destroy(survey);
    return rc ? NULL : survey;
}

static bool is_of_kept_host(const bws_survey *survey, const bool *is_host_kept, const char *name,
                            int32_t run)
{
    const bws_host *host = bws_survey_find_host(survey, name, run);
    return host && is_host_kept[host - survey->hosts.at];
}

bws_survey *bws_survey_subset(const bws_survey *from, const bool *is_kept, bws_error *err)
{
    bws_survey *to = bws_survey_create();
    bool *is_run_kept = bws_alloc(from->runs.count, sizeof *is_run_kept);
    bool *is_host_kept = bws_alloc(from->hosts.count, sizeof *is_host_kept);
    const bws_host *last_host = NULL;
    const bws_device *last_device = NULL;
    BWS_EACH (row, from->measurements) {
        if (!is_kept[row - from->measurements.at])
            continue;
        const bws_host *host = bws_survey_find_host(from, row->host, row->run);
        const bws_device *device = bws_survey_find_device(from, row->host, row->run, row->device);
        if (host != last_host)
            bws_survey_add(to, BWS_HOSTS, last_host = host);
        if (device != last_device)
            bws_survey_add(to, BWS_DEVICES, last_device = device);
        bws_survey_add(to, BWS_MEASUREMENTS, row);
        is_host_kept[host - from->hosts.at] = true;
        is_run_kept[bws_survey_find_run(from, row->run) - from->runs.at] = true;
    }
    BWS_EACH (adapter, from->adapters)
        if (is_of_kept_host(from, is_host_kept, adapter->host, adapter->run))
            bws_survey_add(to, BWS_ADAPTERS, adapter);
    BWS_EACH (count, from->ecc_counts)
        if (is_of_kept_host(from, is_host_kept, count->host, count->run))
            bws_survey_add(to, BWS_ECC_COUNTS, count);
    BWS_EACH (errors, from->link_errors)
        if (is_of_kept_host(from, is_host_kept, errors->host, errors->run))
            bws_survey_add(to, BWS_LINK_ERRORS, errors);
    free(is_host_kept);
    BWS_EACH (run, from->runs)
        if (is_run_kept[run - from->runs.at])
            bws_survey_add(to, BWS_RUNS, run);
    BWS_EACH (label, from->labels) {
        const bws_run *run = bws_survey_find_run(from, label->run);
        if (run && is_run_kept[run - from->runs.at])
            bws_survey_add(to, BWS_LABELS, label);
    }
    free(is_run_kept);
    bws_survey_drop_samples(to);
    if (bws_survey_validate(to, err) == 0)
        return to;
    bws_survey_destroy(to);
    return NULL;
}
