/* The table through which a worker drives one device. */
#ifndef BWS_PROBE_BACKEND_H
#define BWS_PROBE_BACKEND_H

#include "plan/plan.h"
#include "probe/heartbeat.h"

/* A device as its worker needs to know it. */
typedef struct {
    char name[24];
    bws_device_kind kind;
    int numa_index;   /* its own domain, or a GPU's nearest; -1 where unknown */
    bool only_domain; /* the host has no other, so memory needs no binding */
    char uuid[48];
    char peer_uuids[1024]; /* of the GPUs whose memory its tasks use, with commas between */
    char kernel[16];
    int64_t largest_working_set_bytes;
    bws_cpu_set bystanders;
    int cpu_count;
    uint16_t cpus[BWS_MAX_CPUS];
} bws_target;

/* Buffers on a peer GPU, which its own worker holds and lends for one task. In exclusive-process
 * mode, no other process may allocate there. */
typedef struct {
    char handle[64];   /* by which another process maps them */
    char refusal[256]; /* "" where they were lent */
} bws_loan;

/* One CPU thread's own part of a run, or of all the samples. */
typedef struct {
    int64_t bytes, duration_ns, preempted_ns;
} bws_thread_timing;

/* One run of whole passes by all of the device's threads. */
typedef struct {
    int64_t first_start_ns, last_start_ns; /* of its threads, by bws_now_ns */
    int64_t duration_ns, bytes, accesses;
    int64_t cache_references, cache_misses; /* -1 where they cannot be counted */
    int64_t preempted_ns;                   /* lost to other work, over all threads */
    const bws_thread_timing *threads;       /* one for each of the task's threads, or NULL */
} bws_timing;

/* What came of a task. In a message its samples follow it, and then its threads' totals. */
typedef struct {
    bws_status status;
    bool is_blameless; /* it failed, but through bwsurvey or the job and not through the host */
    char reason[256];
    char kernel_id[64];
    bws_metrics metrics;
    bws_evidence evidence;
    bws_l2_use l2;
    double preempted_cores, bystander_cores; /* other work on its own CPUs, and on idle ones */
    int64_t start_skew_ns;
    uint32_t sample_count, thread_count;
    int32_t tuned_threads; /* those of the variant that won a race; else 0 */
} bws_outcome;

/* Ok, with everything unknown. */
bws_outcome bws_outcome_blank(void);

void bws_outcome_set(bws_outcome *outcome, bws_status status, const char *format, ...)
    BWS_PRINTF(3);
#define bws_give_up(outcome, ...) (bws_outcome_set(outcome, __VA_ARGS__), -1)
/* For a failure that says nothing against the host. */
#define bws_give_up_blameless(outcome, ...)                                                        \
    ((outcome)->is_blameless = true, bws_give_up(outcome, BWS_FAILED, __VA_ARGS__))

/* The functions that take an outcome return -1 after putting the status and the reason in it. Any
 * of them may crash or hang, and keeps up the heartbeat while it makes progress. */
typedef struct {
    /* Lists the GPUs that this process can use, for bws_gpus_add_view. NULL for CPUs. */
    void (*discover)(bws_gpus *gpus, bws_heartbeat *heartbeat);
    /* Whether this host can run the forced kernel. NULL where there is no choice. */
    int (*check_kernel)(const char *name, bws_error *err);

    int (*open)(const bws_target *target, bws_heartbeat *heartbeat, void **state,
                bws_outcome *outcome);
    /* Fills the buffers, and describes the access in the outcome. */
    int (*prepare)(void *state, const bws_task *task, bws_outcome *outcome);
    /* For +tuned: from `instant_ns`, races the variants for `duration_ns`, and then prepares the
     * winner. Gives the start's skew in the outcome. NULL where there are no variants. */
    void (*tune)(void *state, int64_t instant_ns, int64_t duration_ns, bws_outcome *outcome);
    /* Starts at `instant_ns`, or at once where that is 0. */
    int (*run)(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome);
    /* Gathers evidence; called just before the first timed sample and just after the last. */
    void (*observe)(void *state, bool after, bws_outcome *outcome);
    /* Validates the data and the binding, and undoes what prepare changed. */
    int (*finish)(void *state, bws_outcome *outcome);
    void (*close)(void *state);
    /* Called from another thread during a soak. NULL for CPUs, whose sensors are in /sys. */
    bws_sensor_values (*read_sensors)(void *state);
    /* Allocates the buffers of another device's task, and keeps them until this device is next
     * used. NULL where a worker can allocate on its peers by itself. */
    int (*lend)(void *state, const bws_task *task, bws_loan *loan, bws_outcome *outcome);
    /* Comes before `prepare`, for a task whose buffers are lent. */
    void (*borrow)(void *state, const bws_loan *loan);
} bws_backend;

typedef struct bws_port_driver bws_port_driver; /* see port.h */

/* All that a run takes from the machine, so that tests can stand another in its place. */
typedef struct {
    bws_topology *(*discover_topology)(bws_error *err);
    const bws_backend *cpu;
    const bws_backend *gpu;       /* NULL in a build without CUDA */
    const char *sysfs_root;       /* goes in front of /sys; NULL where there is none to read */
    const bws_port_driver *ports; /* NULL in a build without libibverbs' header */
} bws_platform;

#endif
