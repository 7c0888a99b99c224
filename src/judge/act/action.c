#include "judge/act/action.h"

#include <string.h>

bool bws_should_drain(const bws_judged_host *host)
{
    /* Fragmented memory is what earlier jobs left behind, and no fault of the host. */
    BWS_EACH (finding, host->findings)
        if (finding->verdict < BWS_VERDICT_UNJUDGED && strcmp(finding->cause, "no_huge_pages") != 0)
            return !bws_is_absent(host);
    return false;
}

int bws_check_drain(const bws_judgement *judgement, double max_share, size_t *absent,
                    bws_error *err)
{
    size_t drained = 0, surveyed = 0;
    BWS_EACH (host, judgement->hosts) {
        drained += bws_should_drain(host);
        surveyed += !bws_is_absent(host);
    }
    *absent = judgement->hosts.count - surveyed;
    if (drained > 1 && (double)drained > max_share * (double)surveyed + 1e-9)
        return bws_fail(err,
                        "refusing to drain %zu of %zu hosts, which is over %g%%: so many mostly "
                        "share one cause. Read 'bwsurvey check', then raise --max-drain",
                        drained, surveyed, 100 * max_share);
    return 0;
}
