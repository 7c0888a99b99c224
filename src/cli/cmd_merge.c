#include <dirent.h>
#include <limits.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/saving.h"
#include "judge/judge.h"
#include "store/journal.h"
#include "store/merge.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/units.h"

#define MAX_JOURNAL_BYTES BWS_GIB

typedef struct {
    char *output, *expect_hosts, *baseline_for;
    bool force;
} merge_values;

static const bws_option options[] = {
    {"output", 'o', BWS_OPTION_TEXT, offsetof(merge_values, output), "FILE",
     "the merged survey; required"},
    {"force", 0, BWS_OPTION_FLAG, offsetof(merge_values, force), NULL,
     "replace the output if it exists"},
    {"expect-hosts", 0, BWS_OPTION_LIST, offsetof(merge_values, expect_hosts), "LIST",
     "hosts that are missing if no input has them"},
    {"baseline-for", 0, BWS_OPTION_TEXT, offsetof(merge_values, baseline_for), "HOST",
     "keep only HOST and a sample of each cohort:\na small baseline for that host"},
    {0}};

typedef struct {
    bws_merger *merger;
    bool is_for_baseline; /* which keeps neither samples nor a soak's intervals */
    bws_strings journals; /* which wait until every survey is in */
    bws_strings repeats;  /* the inputs with a run that another has given */
} merging;

static int add_journal(merging *job, const char *path, bws_error *err)
{
    bws_buffer bytes = {0};
    bws_strings expected = {0};
    bws_survey *part = NULL;
    int rc = bws_read_file(path, MAX_JOURNAL_BYTES, &bytes, err);
    if (!rc && bws_journal_decode(&bytes, &part, &expected, err))
        rc = bws_fail_in(err, "cannot read %s", path);
    if (!rc && !part)
        bws_say("warning: %s ends inside its first record, so it adds nothing", path);
    else if (!rc && !bws_merge_journal(job->merger, part, &expected))
        bws_strings_add(&job->repeats, path);
    bws_survey_destroy(part);
    bws_strings_free(&expected);
    free(bytes.at);
    return rc;
}

static int add_file(merging *job, const char *path, bws_error *err)
{
    if (bws_is_journal(path)) {
        bws_strings_add(&job->journals, path);
        return 0;
    }
    bws_survey *survey = bws_survey_read(
        path, job->is_for_baseline ? BWS_WITHOUT_SAMPLES : BWS_WITH_SAMPLES, NULL, err);
    if (!survey)
        return -1;
    if (job->is_for_baseline)
        survey->soak.count = 0;
    if (bws_merge_survey(job->merger, survey))
        bws_strings_add(&job->repeats, path);
    bws_survey_destroy(survey);
    return 0;
}

static int is_input(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return ending &&
           (!strcmp(ending, ".journal") || !strcmp(ending, ".h5") || !strcmp(ending, ".journals"));
}

/* A folder stands for the surveys and journals in it, and in its own folders of journals. */
static int add_input(merging *job, const char *path, int depth, bws_error *err)
{
    struct dirent **entries;
    int count = depth < 2 ? scandir(path, &entries, is_input, versionsort) : -1;
    if (count < 0)
        return add_file(job, path, err);
    int rc = count || depth ? 0 : bws_fail(err, "%s holds no .h5 or .journal file", path);
    for (int i = 0; i < count; i++) {
        char inside[PATH_MAX];
        if (!rc)
            rc = add_input(job, BWS_FORMAT(inside, "%s/%s", path, entries[i]->d_name), depth + 1,
                           err);
        free(entries[i]);
    }
    free(entries);
    return rc;
}

static int add_inputs(bws_merger *merger, const bws_strings *paths, bool is_for_baseline,
                      bws_error *err)
{
    merging job = {merger, is_for_baseline};
    int rc = 0;
    for (size_t i = 0; !rc && i < paths->count; i++)
        rc = add_input(&job, paths->at[i], 0, err);
    for (size_t i = 0; !rc && i < job.journals.count; i++)
        rc = add_journal(&job, job.journals.at[i], err);
    if (!rc && job.repeats.count > 1)
        bws_say("%s and %zu more repeat runs of other inputs; each run is taken once",
                job.repeats.at[0], job.repeats.count - 1);
    else if (!rc && job.repeats.count)
        bws_say("%s repeats a run of another input; each run is taken once", job.repeats.at[0]);
    bws_strings_free(&job.journals);
    bws_strings_free(&job.repeats);
    return rc;
}

/* Replaces the fleet's survey with what is needed to judge one host against it. */
static bws_survey *cut_baseline(bws_survey *fleet, const char *name, bws_error *err)
{
    bool *is_kept = bws_rows_of_baseline(fleet, name);
    bws_survey *part = bws_survey_subset(fleet, is_kept, err);
    if (!part)
        bws_error_set(err, "the inputs hold no measurement that '%s' could be compared with", name);
    bws_survey_destroy(fleet);
    free(is_kept);
    return part;
}

static int merge_main(const bws_invocation *call)
{
    const merge_values *values = call->values;
    bws_strings expected = {0};
    bws_error *err = call->err;
    if (!values->output)
        return bws_refuse("merge needs an output: -o FILE");
    if (bws_check_output(values->output, values->force, err) ||
        (values->expect_hosts && bws_hostlist_expand(values->expect_hosts, &expected, err)))
        return -1;
    bws_merger *merger = bws_merger_create();
    int rc = add_inputs(merger, &call->operands, values->baseline_for != NULL, err);
    bws_survey *survey = bws_merger_finish(merger, &expected, rc ? NULL : err);
    if (!rc && survey && values->baseline_for)
        survey = cut_baseline(survey, values->baseline_for, err);
    int exit_code = rc || !survey ? -1 : bws_save_survey(survey, values->output, values->force);
    if (survey && exit_code == BWS_EXIT_DONE)
        bws_say("wrote %s: %zu run%s%s", values->output, survey->runs.count,
                bws_plural(survey->runs.count),
                bws_survey_is_complete(survey) ? "" : ", incomplete");
    bws_survey_destroy(survey);
    bws_strings_free(&expected);
    return exit_code;
}

const bws_subcommand bws_merge_command = {
    .name = "merge",
    .operands = "-o FILE INPUT...",
    .summary = "Join surveys, journals, or folders of them into one survey.",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .values_bytes = sizeof(merge_values),
    .main = merge_main};
