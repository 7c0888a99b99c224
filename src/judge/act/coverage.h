/* What a survey must measure to show a fault, and what it did measure. Both are sets of keys:
 *
 *   numa0, numa0/copy         any probe of the device; that probe
 *   numa0/cores, numa0/soak   the speed of each of its cores; its soak
 *   gpu0/pcie_width, cores    that quantity of the device, or of the host
 *   host, soak, network       anything at all; any soak; any network figure
 *   all                       everything that the baseline measured */
#ifndef BWS_JUDGE_ACT_COVERAGE_H
#define BWS_JUDGE_ACT_COVERAGE_H

#include "judge/act/tag.h"

/* Among the judgement's words, each once. */
typedef BWS_LIST(const char *) bws_keys;

void bws_add_tags_of(const bws_judged_host *host, const bws_finding *finding, bws_tags *tags);

/* What this survey measured and judged on the host. The caller frees. */
bws_keys bws_covered_keys(const bws_judged_host *host);

/* Of the tags, and of whatever was low on the host in the baseline. The first that this survey did
 * not measure and judge; NULL where there is none. */
const char *bws_first_gap(const bws_judged_host *host, const bws_tags *tags);

/* The options of `run` that measure all of that, and otherwise measure as the baseline did, or with
 * none as this survey did. `host` is NULL for a node that the survey lacks. */
bws_phrase bws_retest_options(const bws_judgement *judgement, const bws_judged_host *host,
                              const bws_tags *tags);

#endif
