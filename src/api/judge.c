#include "bwsurvey/judge.h"

#include "api/reserved.h"
#include "judge/act/pick.h"
#include "util/c_locale.h"
#include "util/guard.h"

typedef struct {
    const bws_survey *survey, *baseline;
    const bws_host_groups *groups;
    double tolerance;
    bws_judgement *judgement;
} judging;

static int judge(void *context, bws_error *err)
{
    judging *job = context;
    if (!job->survey)
        return bws_fail(err, "there is no survey to judge");
    if (!(job->tolerance >= 0 && job->tolerance < 1))
        return bws_fail(err, "the tolerance %g is not from 0 to under 1", job->tolerance);
    job->judgement = bws_judge_survey(job->survey, job->baseline, job->groups, job->tolerance);
    return 0;
}

bws_judgement *bws_judge(const bws_survey *survey, const bws_judge_options *options, bws_error *err)
{
    const bws_judge_options given = options ? *options : (bws_judge_options){0};
    judging job = {survey, given.baseline, given.groups,
                   given.has_tolerance ? given.tolerance : BWS_DEFAULT_TOLERANCE};
    if (bws_check_reserved(given.reserved, BWS_COUNT(given.reserved), err) ||
        bws_guarded(judge, &job, err))
        return NULL;
    return job.judgement;
}

void bws_judgement_free(bws_judgement *judgement)
{
    bws_judgement_destroy(judgement);
}

bool bws_judgement_used_baseline(const bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (figure, host->figures)
            if (figure->decides && bws_has_baseline(figure))
                return true;
    return false;
}

size_t bws_judgement_host_count(const bws_judgement *judgement)
{
    return judgement->hosts.count;
}

const bws_judged_host *bws_judgement_host(const bws_judgement *judgement, size_t index)
{
    return index < judgement->hosts.count ? &judgement->hosts.at[index] : NULL;
}

const bws_judged_host *bws_judgement_find_host(const bws_judgement *judgement, const char *name)
{
    return name ? bws_judged_host_named(judgement, name) : NULL;
}

const char *bws_judged_host_name(const bws_judged_host *host)
{
    return host->row->name;
}

const char *bws_judged_host_verdict(const bws_judged_host *host)
{
    return bws_verdict_names[host->verdict];
}

bool bws_judged_host_is_sound(const bws_judged_host *host, bool strict)
{
    return bws_verdict_is_sound(host->verdict, strict);
}

double bws_judged_host_relative_speed(const bws_judged_host *host)
{
    return host->relative_speed;
}

double bws_judged_host_detectable_loss(const bws_judged_host *host)
{
    return host->detectable_loss;
}

size_t bws_judged_host_finding_count(const bws_judged_host *host)
{
    return host->findings.count;
}

int bws_judged_host_finding(const bws_judged_host *host, size_t index, bws_finding_info *info,
                            bws_error *err)
{
    if (index >= host->findings.count)
        return bws_fail_as(err, BWS_ERROR_NOT_FOUND, "%s has no finding %zu", host->row->name,
                           index);
    BWS_USE_C_LOCALE;
    const bws_finding *finding = &host->findings.at[index];
    *info = (bws_finding_info){.verdict = bws_verdict_names[finding->verdict],
                               .cause = finding->cause,
                               .device = finding->device,
                               .access = finding->access,
                               .working_set_bytes = finding->working_set_bytes,
                               .bandwidth_bytes_per_s = finding->bandwidth_bytes_per_s,
                               .expected_bytes_per_s = finding->expected_bytes_per_s,
                               .quantity = finding->quantity,
                               .unit = finding->unit,
                               .value = finding->value,
                               .expected = finding->expected};
    BWS_FORMAT(info->detail, "%s", bws_finding_detail(finding).text);
    return 0;
}
