#ifndef BWS_JUDGE_OBSERVE_SOAK_H
#define BWS_JUDGE_OBSERVE_SOAK_H

#include "judge/judgement.h"
#include "judge/observe/soak_series.h"

#define BWS_SOAK_FACTS 10       /* of each soak, at most */
#define BWS_SAME_SOAK_SPAN 0.95 /* soaks that are this near in length are compared as they are */

/* A device name on like hosts. */
typedef struct {
    const char *device, *group;
    bws_device_class like;
    int64_t threads;
} bws_soak_place;

/* One device's soak. Where it is long enough to judge, the device has the soak's facts too. */
typedef struct bws_soak {
    bws_judged_host *host;
    const bws_observation *probe;  /* the device's first deciding figure of its memory */
    const bws_observation *figure; /* its sustained one; NULL where the soak did not end */
    bws_soak_place place;
    bws_soak_series series;
    double span_ns;
    bws_soak_summary whole;
    double compared_ns; /* how much of it is compared; 0 where it cannot be judged */
} bws_soak;

/* Of any device in that run of the host; 0 where it had none. */
double bws_longest_soak_ns(const bws_survey *survey, const bws_host *host);

#endif
