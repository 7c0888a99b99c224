/* A source turns some of the survey's tables into observations of the judgement's hosts. */
#ifndef BWS_JUDGE_OBSERVE_SOURCES_H
#define BWS_JUDGE_OBSERVE_SOURCES_H

#include "judge/judgement.h"

void bws_observe_all(bws_judgement *judgement);
/* Only what a host has and how healthy it is. */
void bws_observe_hardware(bws_judgement *judgement);
/* One for each of a host's rows in /pairs. No verdict needs them, so they are not among all. */
void bws_observe_transfers(bws_judgement *judgement);

/* The sources; order.c runs them. All but the first may read the figures. */
void bws_observe_probes(bws_judged_host *host);
void bws_observe_inventory(bws_judged_host *host);
void bws_observe_health(bws_judged_host *host);
void bws_observe_cores(bws_judgement *judgement, bws_judged_host *host);
void bws_find_soaks(bws_judged_host *host);
void bws_observe_soaks(bws_judgement *judgement);
void bws_observe_network(bws_judgement *judgement);

/* Adds an observation to the host, and returns it until the next is added. It decides if its
 * quantity does. Where it has no `kindest` value, that is its `value`. */
bws_observation *bws_observe(bws_judged_host *host, bws_observation observation);
/* For that many more facts, or figures. */
void bws_make_room(bws_judged_host *host, bool for_facts, size_t more);
/* Adds one that only serves as a peer. Its `host` may be the baseline's. */
void bws_add_stand_in(bws_judgement *judgement, bws_observation observation);

/* An imported device has it only in its rows. */
const char *bws_model_of(const bws_device *device, bws_device_rows rows);

/* Of a figure's good attempts, busy or not. */
double bws_lowest_attempt(const bws_observation *figure);

/* NVML's nvmlClocksThrottleReason bits, of which BWS_Q_THROTTLE_REASONS is a mask. */
enum {
    BWS_CLOCK_SETTING = 0x02,
    BWS_POWER_CAP = 0x04,
    BWS_HARDWARE_SLOWDOWN = 0x08,
    BWS_THERMAL_SLOWDOWN = 0x20 | 0x40,
    BWS_POWER_BRAKE = 0x80
};

#endif
