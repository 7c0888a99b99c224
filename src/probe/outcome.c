#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/columns.h"
#include "probe/backend.h"

bws_outcome bws_outcome_blank(void)
{
    bws_measurement blank = bws_blank_measurement();
    return (bws_outcome){.metrics = bws_metrics_from_transfer(-1, NAN),
                         .evidence = blank.evidence,
                         .l2 = blank.l2,
                         .preempted_cores = NAN,
                         .bystander_cores = NAN,
                         .start_skew_ns = -1};
}

void bws_outcome_set(bws_outcome *outcome, bws_status status, const char *format, ...)
{
    outcome->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(outcome->reason, sizeof outcome->reason, format, args);
    va_end(args);
}
