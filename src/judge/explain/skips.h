/* Which skipped probes count against a host. */
#ifndef BWS_JUDGE_EXPLAIN_SKIPS_H
#define BWS_JUDGE_EXPLAIN_SKIPS_H

#include "judge/judgement.h"

/* Of a probe that would have decided. A skip is shared where the device has other deciding figures,
 * and no like device ran the probe, here or in the baseline: it comes with the design or the job.
 */
typedef enum { BWS_NO_SKIP, BWS_OWN_SKIP, BWS_SHARED_SKIP } bws_skip;
bws_skip bws_skip_of(const bws_judged_host *host, const bws_device *device,
                     const bws_measurement *row);
/* NULL where it has none. */
const bws_measurement *bws_first_shared_skip(const bws_judged_host *host);

#endif
