/* The runs of a merged survey that are not their hosts' latest. */
#include "judge/explain/causes.h"
#include "judge/judge.h"
#include "judge/observe/soak.h"
#include "util/key_index.h"

static int by_newest_run(const void *a, const void *b)
{
    const bws_host *x = *(const bws_host *const *)a, *y = *(const bws_host *const *)b;
    return x->run != y->run ? BWS_COMPARE(y->run, x->run) : BWS_COMPARE(x, y);
}

/* A batch is as many whole runs from `first` on as have no host in common. */
static size_t end_of_batch(const bws_host_rows *rows, size_t first)
{
    bws_key_index names = {sizeof(const char *)};
    size_t end = first;
    while (end < rows->count && bws_key_number(&names, &rows->at[end]->name) == end - first)
        end++;
    bws_key_index_free(&names);
    while (end < rows->count && rows->at[end - 1]->run == rows->at[end]->run)
        end--;
    return end;
}

/* Runs that follow each other and have no host in common are compared together, as those of a
 * rolling survey were when they were the latest. */
void bws_visit_earlier_runs(const bws_judgement *latest,
                            bool (*is_wanted)(const bws_survey *survey, const bws_host *row),
                            void (*visit)(bws_judgement *earlier, void *context), void *context)
{
    const bws_survey *survey = latest->survey;
    if (survey->hosts.count == latest->hosts.count)
        return;
    bws_host_rows rows = {0};
    BWS_EACH (row, survey->hosts)
        BWS_PUSH(rows, row);
    bws_sort(rows.at, rows.count, sizeof(bws_host *), by_newest_run);
    for (size_t first = 0, end; first < rows.count; first = end) {
        end = end_of_batch(&rows, first);
        bws_host_rows batch = {rows.at + first, end - first};
        bool has_wanted = false;
        BWS_EACH (row, batch)
            has_wanted = has_wanted || (!bws_is_latest_run(survey, (*row)->name, (*row)->run) &&
                                        (!is_wanted || is_wanted(survey, *row)));
        if (!has_wanted)
            continue;
        bws_sort(batch.at, batch.count, sizeof(bws_host *), bws_compare_pointers);
        bws_judgement *earlier = bws_compare_runs(latest, &batch);
        visit(earlier, context);
        bws_judgement_destroy(earlier);
    }
    free(rows.at);
}

/* Whether that run measured the device, with a soak that long; or shows that the host no longer has
 * it. */
static bool supersedes(const bws_survey *survey, const bws_host *later, const bws_device *device,
                       double soak_ns)
{
    bool has_its_kind = device->kind == BWS_KIND_GPU && later->gpus == 0;
    bws_row_range range = bws_rows_of_host(survey, BWS_DEVICES, later);
    for (size_t i = range.first; i < range.end; i++) {
        const bws_device *now = &survey->devices.at[i];
        has_its_kind |= now->kind == device->kind;
        if (now->name != device->name)
            continue;
        bws_device_rows rows = bws_rows_of_device(survey, now);
        BWS_EACH (row, rows)
            if (row->status == BWS_OK)
                return bws_longest_soak_ns(survey, later) >= BWS_SAME_SOAK_SPAN * soak_ns;
        return false;
    }
    return has_its_kind;
}

static bool is_last_word_on(const bws_survey *survey, const bws_host *row, const bws_device *device,
                            bool in_soak)
{
    double soak_ns = in_soak ? bws_longest_soak_ns(survey, row) : 0;
    const bws_host *end = survey->hosts.at + survey->hosts.count;
    for (const bws_host *later = row + 1; later < end && later->name == row->name; later++)
        if (supersedes(survey, later, device, soak_ns))
            return false;
    return true;
}

/* Most runs are superseded whole, and need not be judged. */
static bool has_a_last_word(const bws_survey *survey, const bws_host *row)
{
    bws_row_range range = bws_rows_of_host(survey, BWS_DEVICES, row);
    for (size_t i = range.first; i < range.end; i++)
        if (survey->devices.at[i].status != BWS_DEVICE_EXCLUDED &&
            is_last_word_on(survey, row, &survey->devices.at[i], true))
            return true;
    return false;
}

/* Its device is NULL where a later run has superseded the finding. */
static bws_old_fault what_stands(const bws_judged_host *then, const bws_finding *finding)
{
    const bws_survey *survey = then->judgement->survey;
    bws_old_fault fault = {.verdict = finding->verdict, .cause = finding->cause};
    BWS_EACH (device, then->devices)
        if (!strcmp(device->name, finding->device) &&
            is_last_word_on(survey, then->row, device, !strcmp(finding->access, BWS_SOAK_ACCESS)))
            fault.device = device;
    BWS_EACH (row, then->measurements)
        if (row->device == finding->device && row->access == finding->access &&
            row->working_set_bytes == finding->working_set_bytes)
            fault.row = row;
    return fault;
}

static void note_old_faults(bws_judgement *earlier, void *context)
{
    bws_judgement *latest = context;
    bws_give_verdicts(earlier);
    BWS_EACH (then, earlier->hosts) {
        const bws_judged_host *named = bws_judged_host_named(latest, then->row->name);
        bws_judged_host *host = &latest->hosts.at[named - latest->hosts.at];
        BWS_EACH (finding, then->findings)
            if (host->row != then->row && !host->old_fault.device &&
                finding->verdict < BWS_VERDICT_UNJUDGED && !finding->is_symptom)
                host->old_fault = what_stands(then, finding);
    }
}

void bws_find_old_faults(bws_judgement *latest)
{
    bws_visit_earlier_runs(latest, has_a_last_word, note_old_faults, latest);
}
