/* A host must not pass after a repair because the new survey left out what had failed. */
#include <string.h>

#include "accept/steps.h"

typedef struct {
    const bws_acceptance *before;
    const char *const *successors;
    const bws_survey *later;
    bws_rule_result *now;
    BWS_LIST(bws_rule_figure) lost;
} search;

static int look_for(search *s, const char *earlier_host, const char *device, bws_error *err)
{
    const bws_survey *earlier = s->before->survey;
    const char *successor =
        s->successors[bws_accept_find_host(earlier, earlier_host, s->before->run) -
                      earlier->hosts.at];
    const char *host =
        bws_accept_find_host(s->later, successor ? successor : earlier_host, 0)->name;
    if (!bws_rule_covers_host(s->now->rule, host))
        return bws_fail(err, "%s replaces %s, so add it to the rule's hosts", host, earlier_host);
    const bws_rule_figure *last = s->lost.count ? &s->lost.at[s->lost.count - 1] : NULL;
    if (!bws_find_figure(s->now, host, device) && !bws_find_failure(s->now, host, device) &&
        !(last && last->host == host && !strcmp(last->device, device)))
        BWS_PUSH(s->lost, (bws_rule_figure){host, device});
    return 0;
}

static int find_lost(search *s, const bws_rule_result *then, bws_error *err)
{
    BWS_EACH (figure, then->figures)
        if (look_for(s, figure->host, figure->device, err))
            return -1;
    BWS_EACH (failure, then->failures) {
        const char *device = then->rule->per == BWS_PER_DEVICE ? failure->device : "";
        if (*failure->host && !bws_find_figure(then, failure->host, device) &&
            look_for(s, failure->host, device, err))
            return -1;
    }
    return 0;
}

int bws_add_retest_gaps(const bws_acceptance *before, const char *const *successors,
                        bws_acceptance *after, bws_error *err)
{
    BWS_EACH (now, after->rules) {
        if (now->rule->per == BWS_PER_CLUSTER)
            continue;
        search s = {before, successors, after->survey, now};
        int rc = find_lost(&s, &before->rules.at[now - after->rules.at], err);
        BWS_EACH (lost, s.lost)
            bws_add_gap(now, lost->host, lost->device, "the survey after its repair left this out");
        free(s.lost.at);
        if (rc)
            return bws_fail_in_rule(err, now->rule);
        bws_settle_failures(now);
        after->passed &= now->passed;
    }
    return 0;
}
