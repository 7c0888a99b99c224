/* What the test of a cause is given. A test reads comparisons, and works out no statistic. */
#ifndef BWS_JUDGE_EXPLAIN_SUBJECT_H
#define BWS_JUDGE_EXPLAIN_SUBJECT_H

#include "judge/compare/compare.h"

/* A cause that is tried on a host gets no device, and one tried on a device gets no row. */
typedef struct {
    const bws_judgement *judgement;
    const bws_judged_host *host;
    const bws_device *device;
    const bws_observation *busy; /* for a device: the figure that shows other work on it, if any */
    /* The finding quotes these three. */
    const bws_measurement *row;
    const bws_observation *observation;
    bws_comparison with;
} bws_subject;

/* Says why the cause holds, in text that lives as long as the judgement; NULL where it does not. */
typedef const char *bws_cause_test(bws_subject *at);

#define bws_because(at, ...) bws_words((at)->judgement, __VA_ARGS__)
#define BECAUSE_IF(holds, at, ...) ((holds) ? bws_because(at, __VA_ARGS__) : NULL)

/* Makes the finding about that observation, and returns it. */
const bws_observation *bws_quote(bws_subject *at, const bws_observation *observation);

/* For a low figure: what is usual for another fact of its host, by the cohort or by the baseline,
 * whichever the figure fell short of. */
bws_comparison bws_usual_beside(const bws_subject *at, bws_quantity_id quantity,
                                const bws_device *device);

/* Whether its peers are known, and most of them have zero. */
bool bws_peers_have_none(const bws_observation *count);

/* Whether it is low, beyond doubt, and so gives the finding that its quantity names. */
bool bws_is_at_fault(const bws_observation *fact);

/* Its value beside the expected one, such as "cores: 63, against 64 on most such hosts". */
bws_sentence bws_contrast(const bws_observation *fact, const bws_comparison *with);
/* That, after the likely cause that its quantity gives. */
const char *bws_why_low(const bws_observation *fact);

/* Of a probe that would have decided. A skip is shared where the device has other deciding figures,
 * and no like device ran the probe, here or in the baseline: it comes with the design or the job.
 */
typedef enum { BWS_NO_SKIP, BWS_OWN_SKIP, BWS_SHARED_SKIP } bws_skip;
bws_skip bws_skip_of(const bws_judged_host *host, const bws_device *device,
                     const bws_measurement *row);
/* NULL where it has none. */
const bws_measurement *bws_first_shared_skip(const bws_judged_host *host);

#endif
