/* Single facts of a survey, so that no script has to pick them out of a table. */
#include <string.h>

#include "model/query.h"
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
    BWS_EACH (row, survey->verdicts)
        if (!strcmp(row->cause, "not_measured"))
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

static const bws_host *latest_row_of(const bws_survey *survey, const char *name)
{
    BWS_EACH (host, survey->hosts)
        if (bws_same_host(host->name, name) && bws_is_latest_run(survey, host->name, host->run))
            return host;
    return NULL;
}

/* As the file records it. A slow switch says nothing against the hosts under it. */
static bool is_sound(const bws_verdict *verdict)
{
    return verdict->verdict == BWS_VERDICT_OK || !strcmp(verdict->cause, "network_switch");
}

/* The sound hosts that could be the other end of its retest: on its switch, and like it first. */
static void print_partners(FILE *out, const bws_survey *survey, const char *name)
{
    const bws_host *own = latest_row_of(survey, name);
    for (int like = 1; like >= 0; like--)
        BWS_EACH (verdict, survey->verdicts) {
            const bws_host *host =
                bws_survey_find_host(survey, verdict->host, bws_latest_run(survey, verdict->host));
            if (host && host != own && is_sound(verdict) &&
                (!own || host->leaf_switch == own->leaf_switch) &&
                like == (own && host->cpu_model == own->cpu_model))
                fprintf(out, "%s\n", bws_printable(host->name).text);
        }
}

static int32_t ranks_of(const bws_survey *survey, const char *name)
{
    const bws_host *host = latest_row_of(survey, name);
    return host ? BWS_MAX(host->ranks, 1) : 1;
}

int bws_print_fact(FILE *out, const bws_survey *survey, const char *name, const char *host,
                   bws_error *err)
{
    if (host && !strcmp(name, "cpus"))
        print_cpus(out, survey, host);
    else if (host && !strcmp(name, "partners"))
        print_partners(out, survey, host);
    else if (host && !strcmp(name, "ranks"))
        fprintf(out, "%d\n", ranks_of(survey, host));
    else if (!host && !strcmp(name, "outcome"))
        fprintf(out, "%s\n", outcome_of(survey));
    else
        return bws_fail(err, "ask for outcome, or with --host for cpus, partners or ranks");
    return 0;
}
