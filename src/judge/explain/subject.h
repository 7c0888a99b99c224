/* What the test of a cause is given, and the sentence that it returns. */
#ifndef BWS_JUDGE_EXPLAIN_SUBJECT_H
#define BWS_JUDGE_EXPLAIN_SUBJECT_H

#include "judge/internal.h"

/* What is finer than the scope is NULL. The finding quotes `row`, `figure` and `with`, so a test
 * that holds may set them. */
typedef struct {
    const bws_judgement *judgement;
    const bws_judged_host *host;
    const bws_device *device;
    const bws_figure *busy; /* for a device: the figure that shows other work on it, if any */
    const bws_measurement *row;
    const bws_figure *figure;
    bws_comparison with; /* its peer is never NULL for a low figure */
} bws_subject;

/* Text that lives as long as the judgement. */
const char *bws_because(const bws_subject *at, const char *format, ...) BWS_PRINTF(2);

#define BECAUSE_IF(holds, at, ...) ((holds) ? bws_because(at, __VA_ARGS__) : NULL)

#endif
