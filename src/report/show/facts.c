/* Single facts of a survey, so that no script has to pick them out of a table. */
#include <string.h>

#include "judge/act/action.h"
#include "report/show/views.h"
#include "util/cpu_set.h"
#include "util/hostlist.h"

bool bws_has_measurements(const bws_survey *survey)
{
    BWS_EACH (row, survey->measurements)
        if (row->status == BWS_OK || row->status == BWS_CORRUPT)
            return true;
    return false;
}

static const char *outcome_of(const bws_survey *survey)
{
    if (!bws_has_measurements(survey))
        return "empty";
    BWS_EACH (host, survey->hosts)
        if (host->status == BWS_HOST_STOPPED)
            return "stopped";
    return "finished";
}

static void print_cpus(FILE *out, const bws_survey *survey, const char *host)
{
    bws_cpu_set all = {{0}}, own;
    BWS_EACH (device, survey->devices)
        if (device->kind == BWS_KIND_NUMA && bws_same_host(device->host, host) &&
            bws_is_latest_run(survey, device->host, device->run) &&
            bws_cpu_set_parse(device->cpus, &own, NULL) == 0)
            bws_cpu_set_unite(&all, &own);
    char *list = bws_cpu_set_text(&all);
    fprintf(out, "%s\n", list);
    free(list);
}

int bws_print_fact(FILE *out, const bws_survey *survey, const char *name, const char *host,
                   bws_error *err)
{
    if (host && !strcmp(name, "cpus"))
        print_cpus(out, survey, host);
    else if (!host && !strcmp(name, "outcome"))
        fprintf(out, "%s\n", outcome_of(survey));
    else if (!host && !strcmp(name, "profile"))
        fprintf(out, "%s\n", bws_printable(bws_latest_profile(survey)).text);
    else
        return bws_fail(err, "ask for outcome, for profile, or for cpus with --host");
    return 0;
}
