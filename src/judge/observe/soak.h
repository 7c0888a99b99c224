/* Each device's soak against those of its peers; docs/soak.md has the rules. */
#ifndef BWS_JUDGE_OBSERVE_SOAK_H
#define BWS_JUDGE_OBSERVE_SOAK_H

#include "judge/explain/subject.h"
#include "judge/observe/soak_series.h"

/* What the peers did in as much of their soaks. */
typedef struct {
    size_t hosts; /* the device's own among them */
    double kept;  /* the median of their ends over their starts */
    double noise; /* the further loss that chance explains */
    double start_bytes_per_s, end_bytes_per_s;
    double stalls; /* their sum, with each device's held to `stall_cap` */
    double stall_cap;
    bws_sensor_values at_end;
    /* Of those that ended a soak of the same kernel and size as `load`, which may be NULL. */
    const bws_measurement *load;
    double min_end_bytes_per_s, min_end_over_probe; /* that chance and the tolerance explain */
} bws_soak_peers;

typedef struct bws_judged_soak {
    const bws_judged_host *host;
    const bws_device *device;
    const bws_cohort *cohort; /* that of its memory in the probes */
    const bws_figure *figure; /* its sustained one; NULL where the soak did not end */
    bws_soak_series series;
    double span_ns, probe_bytes_per_s, start_bytes_per_s, end_bytes_per_s;
    bws_soak_peers peers; /* of no hosts where it is too short to judge */
    bool has_faded, keeps_stalling;
    bool fell_at_once; /* it was low from the soak's start, and not in the probes */
} bws_judged_soak;

static inline bool bws_soak_is_judged(const bws_judged_soak *soak)
{
    return soak->peers.hosts >= BWS_MIN_COHORT;
}

/* After the cohorts are formed. It sets `soaks` of the judgement and its hosts. */
void bws_collect_soaks(bws_judgement *judgement);
/* The baseline's, if it has any, must have been collected. */
void bws_judge_soaks(bws_judgement *judgement);

/* NULL where the device had none. */
const bws_judged_soak *bws_soak_of(const bws_judged_host *host, const bws_device *device);
/* The mean of its peers, without the few that keep stalling. */
double bws_usual_stalls(const bws_judged_soak *soak);

/* soak_causes.c. Tests for bws_causes, on a device. */
const char *bws_fades(bws_subject *at);
/* It would, but other work ran beside its soak. */
const char *bws_fades_while_busy(bws_subject *at);
/* Gives a finding of the cause `fades` its figures. */
void bws_quote_soak(const bws_judged_soak *soak, bws_finding *finding);
/* Adds to the notes of a host what its soaks showed or could not show. */
void bws_add_soak_notes(const bws_judgement *judgement, bws_judged_host *host);

#endif
