#include "cli/judging.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>

#include "cli/messages.h"
#include "store/survey_file.h"
#include "util/beside.h"
#include "util/hostlist.h"
#include "util/units.h"

static bool is_any_host_declared(const bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts)
        if (*host->group)
            return true;
    return false;
}

int bws_open_references(const bws_judging_values *values, bws_references *references,
                        bws_error *err)
{
    *references = (bws_references){.tolerance = BWS_DEFAULT_TOLERANCE};
    if (values->tolerance && bws_parse_percent(values->tolerance, &references->tolerance, err))
        return bws_fail_in(err, "--tolerance");
    if (references->tolerance >= 1)
        return bws_fail(err, "--tolerance: '%s' is not under 100%%", values->tolerance);
    if (values->groups && !(references->groups = bws_host_groups_open(values->groups, err)))
        return bws_fail_in(err, "--groups");
    if (values->baseline)
        references->baseline = bws_survey_open(values->baseline, BWS_OPEN_TO_JUDGE, err);
    return values->baseline && !references->baseline ? -1 : 0;
}

void bws_close_references(bws_references *references)
{
    bws_host_groups_close(references->groups);
    bws_survey_close(references->baseline);
}

void bws_warn_of_unused_references(const bws_judging_values *values, const bws_judgement *judgement)
{
    if (values->baseline && !bws_judgement_used_baseline(judgement))
        bws_say(
            "warning: no bandwidth is compared with %s. That needs a measurement of memory, taken "
            "with no other load, of the same model, access, size, thread count and version of "
            "the measuring code (kernel_id)",
            values->baseline);
    if (values->groups && !is_any_host_declared(judgement))
        bws_say("warning: %s names none of the survey's hosts", values->groups);
}

static void *compare_baseline(void *references)
{
    const bws_references *with = references;
    return bws_compare_baseline(with->baseline, with->groups, with->tolerance);
}

int bws_judge_file(const char *path, const bws_judging_values *values, bws_digest *digest,
                   bws_judged_file *judged, bws_error *err)
{
    /* Each stage reuses what the last one freed, which saves page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    *judged = (bws_judged_file){0};
    bws_references *with = &judged->references;
    if (bws_open_references(values, with, err))
        return -1;
    bws_beside comparing = with->baseline ? bws_start_beside(compare_baseline, with)
                                          : (bws_beside){compare_baseline, with};
    judged->survey = bws_survey_read(path, BWS_WITHOUT_SAMPLES, digest, err);
    bws_judgement *past = bws_wait_for(comparing);
    if (!judged->survey) {
        bws_judgement_destroy(past);
        return -1;
    }
    judged->judgement = bws_judge_against(judged->survey, past, with->groups, with->tolerance);
    bws_warn_of_unused_references(values, judged->judgement);
    return 0;
}

void bws_close_judged_file(bws_judged_file *judged)
{
    bws_judgement_free(judged->judgement);
    bws_close_references(&judged->references);
    bws_survey_close(judged->survey);
}

bool bws_can_list_host(const char *name)
{
    bool is_plain = bws_host_name_is_plain(name);
    if (!is_plain)
        bws_say("warning: '%s' is left out, since Slurm would not read it as one host's name",
                bws_printable(name).text);
    return is_plain;
}

void bws_print_hosts(const char *const *names, size_t count, bool as_hostfile)
{
    for (size_t i = 0; as_hostfile && i < count; i++)
        puts(names[i]);
    if (as_hostfile || !count)
        return;
    char *list = bws_hostlist_fold(names, count);
    puts(list);
    free(list);
}
