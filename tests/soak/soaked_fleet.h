/* Scripted devices under the product's own soak loop, in virtual time, and surveys of them. */
#ifndef BWS_TESTS_SOAKED_FLEET_H
#define BWS_TESTS_SOAKED_FLEET_H

#include "judge/judge.h"
#include "probe/soak.h"

/* Times are in seconds. All zero but `seconds` is a steady device of 100 GB/s. */
typedef struct {
    double seconds;
    uint64_t seed;
    double offset;                 /* of its speed throughout, as a share */
    double jitter, drift;          /* standard deviations: of each run, and of a slow wander */
    double sag;                    /* lost as it warms up, mostly in the first minute */
    double loss, loss_at;          /* in all, from then on, in place of the sag */
    double loss_for, loss_every;   /* if given, it then recovers, and loses again */
    double stall_every, stall_for; /* it stands still */
    bool is_preempted;             /* the loss and the stalls are other work's */
    double dies_at;
} soak_script;

typedef BWS_LIST(bws_interval) soak_intervals;

/* As one of so many hosts. The caller frees `at`. */
soak_intervals run_script(soak_script script, int hosts);

/* A draw from the standard normal distribution. */
double next_normal(uint64_t *seed);

/* A survey with its run, to which these add the host cn<number> and then its devices. A device gets
 * one probe at 100 GB/s, its intervals, and its sustained figure. */
bws_survey *soaked_survey(void);
void add_soaked_host(bws_survey *survey, int number);
bws_measurement *add_soaked_device(bws_survey *survey, int number, const char *device,
                                   soak_intervals intervals);

#endif
