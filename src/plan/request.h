/* What the user asked for: the same on every rank. */
#ifndef BWS_PLAN_REQUEST_H
#define BWS_PLAN_REQUEST_H

#include "bwsurvey/access.h"
#include "model/rows.h"
#include "model/size_class.h"
#include "util/cpu_set.h"

#define BWS_MAX_ITERATIONS 100000
#define BWS_MAX_PROBES 4096

/* A profile's probe can stand for a series that only the host can spell out. */
typedef enum {
    BWS_ONCE,
    BWS_EACH_PEER,        /* +memory of each other device of the same kind */
    BWS_RING,             /* +memory of the next socket, or of the next GPU */
    BWS_EACH_THREAD_COUNT /* +threads=1, 2, 4 ... */
} bws_series;

typedef struct {
    bws_access access;
    bws_size_class size;
    bws_series series;
    bws_device_kind only; /* unknown for both kinds */
    /* Where what the user chose cannot run, the reason is recorded. A profile just leaves it out.
     */
    bool chosen_by_user, size_chosen_by_user;
    bool is_extra; /* it is left out where it does not fit, and never refuses a --size */
    bool may_end_early;
    int64_t duration_ns;
    int32_t min_samples;
} bws_probe;

typedef BWS_LIST(bws_probe) bws_probes;

typedef struct {
    char model[96]; /* "" for any */
    double bytes_per_s;
} bws_peak;

typedef struct {
    const char *profile;
    bws_probes probes;
    bws_strings devices; /* "cpu", "gpu" or names; empty for all */
    int max_threads;     /* 0 for no limit */
    bool has_cpus, smt;
    bws_cpu_set cpus;
    char kernel[16]; /* "" for the CPU's best */
    BWS_LIST(bws_peak) peaks;
    int64_t soak_ns, ramp_ns; /* 0 for none; see soak.h */
    bool chooses_ramp;        /* by the number of hosts, since the user gave none */
} bws_request;

/* `accesses` and `sizes` are lists that replace the profile's, or NULL. `iterations` may be 0. */
int bws_request_set_probes(bws_request *request, const char *profile, const char *accesses,
                           const char *sizes, int iterations, bws_error *err);
int bws_request_set_devices(bws_request *request, const char *list, bws_error *err);
/* [MODEL=]RATE */
int bws_request_add_peak(bws_request *request, const char *text, bws_error *err);
void bws_request_free(bws_request *request);

/* With no name, whether any device of that kind is wanted. */
bool bws_request_wants(const bws_request *request, bws_device_kind kind, const char *name);

/* NaN where none was given for the model. */
double bws_request_peak(const bws_request *request, const char *model);

#endif
