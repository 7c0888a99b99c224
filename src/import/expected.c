/* The hosts that a log or --hosts names, and that have no result in any input. */
#include <string.h>

#include "import/formats.h"
#include "util/hostlist.h"

void bws_import_expect(bws_import *import, const char *host, const char *reason)
{
    bws_names *names = import->survey->names;
    if (strlen(host) <= BWS_MAX_HOST_NAME)
        BWS_PUSH(import->expected,
                 (bws_expected_host){bws_intern(names, host), bws_intern(names, reason)});
}

bool bws_import_expect_file(bws_import *import, const char *path)
{
    const char *host = bws_import_listed_host(import, bws_host_of_file(import, path).text);
    if (host)
        bws_import_expect(import, host, "its file holds no benchmark's output");
    return host != NULL;
}

static const char *name_at(const void *hosts, size_t index)
{
    return ((const bws_host *)hosts)[index].name;
}

static bool has_rows(const bws_survey *survey, size_t host_count, const char *name)
{
    return bws_find_host(name, survey->hosts.at, host_count, name_at) >= 0;
}

/* A host's short and full names come together. The sort keeps the log's own reason first. */
static int compare_expected(const void *a, const void *b)
{
    const bws_expected_host *x = a, *y = b;
    return bws_natural_compare(bws_short_host_name(x->name).text,
                               bws_short_host_name(y->name).text);
}

/* A list that fits no input is no evidence that its hosts are missing. */
static void expect_listed_hosts(bws_import *import)
{
    const bws_survey *survey = import->survey;
    bool fits = false;
    BWS_EACH (name, import->task_hosts)
        fits = fits || has_rows(survey, survey->hosts.count, *name);
    if (!fits && import->task_hosts.count)
        bws_strings_add(
            &import->notes,
            "--hosts is not used: the inputs have no numbered tasks, and none of its hosts");
    for (size_t i = 0; fits && i < import->task_hosts.count; i++)
        bws_import_expect(import, import->task_hosts.at[i],
                          "it is in --hosts, but no input has a result from it");
}

void bws_import_add_missing_hosts(bws_import *import)
{
    bws_survey *survey = import->survey;
    expect_listed_hosts(import);
    bws_stable_sort(import->expected.at, import->expected.count, sizeof *import->expected.at,
                    compare_expected);
    size_t host_count = survey->hosts.count;
    int32_t last_run = 1;
    BWS_EACH (host, survey->hosts)
        last_run = BWS_MAX(last_run, host->run);
    BWS_EACH (pair, survey->pairs)
        last_run = BWS_MAX(last_run, pair->run);
    bws_names *seen = bws_names_create();
    BWS_LIST(const char *) missing = {0};
    BWS_EACH (host, import->expected) {
        if (!bws_add_name(seen, host->name) || has_rows(survey, host_count, host->name) ||
            (missing.count && bws_same_host(missing.at[missing.count - 1], host->name)))
            continue;
        bws_survey_add_absent_host(survey, host->name, host->reason)->run = last_run;
        BWS_PUSH(missing, host->name);
    }
    if (missing.count)
        bws_strings_printf(&import->notes, "%s gave no result, and %s recorded as missing",
                           bws_hostlist_brief(missing.at, missing.count, 80).text,
                           missing.count == 1 ? "is" : "are");
    free(missing.at);
    bws_names_destroy(seen);
}
