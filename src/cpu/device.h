/* The state of the CPU back end: one NUMA domain's threads and memory. */
#ifndef BWS_CPU_DEVICE_H
#define BWS_CPU_DEVICE_H

#include "cpu/slice.h"
#include "cpu/thread_pool.h"
#include "probe/backend.h"
#include "probe/binding.h"

enum { BWS_CACHE_REFERENCES, BWS_CACHE_MISSES, BWS_COUNTERS };

typedef struct {
    bws_slice slice;
    int counters[BWS_COUNTERS];
    int64_t bytes, start_ns, end_ns, preempted_ns, counted[BWS_COUNTERS];
    int pin_error;
    bws_status verdict;
    bws_error problem; /* also keeps threads' busy fields off each other's cache lines */
} bws_thread_state;

typedef struct {
    const bws_target *target;
    bws_heartbeat *heartbeat;
    const bws_kernel_set *kernels;
    bws_thread_pool *pool;
    bws_thread_state *thread_states;
    bws_thread_timing *timings;
    bws_arena arena;
    int arena_domain;
    size_t used_bytes;
    bws_task task; /* as last prepared */
    int threads;   /* that have slices */
    unsigned access_bytes;
    uint64_t seed, passes;
    int64_t instant_ns, watch_start_ns, watch_busy_ns;
    atomic_bool is_chasing;  /* the load of +loaded lasts as long as this */
    double load_ns_per_byte; /* the pace of each of its threads; 0 is their full rate */
} bws_cpu_device;

/* backend.c. One timed run by all the threads, from the instant unless that is 0. */
bws_timing bws_run_threads(bws_cpu_device *d, uint64_t passes, int64_t instant_ns);

/* buffers.c: the device's memory, and its threads' slices of it. */

int bws_provide_arena(bws_cpu_device *d, const bws_task *task, bws_outcome *outcome);

/* Gives each of the device's threads a slice of its task. */
void bws_lay_out(bws_cpu_device *d, bws_kernel kernel);

void bws_fill_buffers(bws_cpu_device *d);
/* For slices that were laid out again in the same places, and whose sources are still filled. */
void bws_refill_destinations(bws_cpu_device *d);
/* Takes the first source out of the caches, where the kernels have streaming stores. */
void bws_evict_source(bws_cpu_device *d);

/* load.c: +loaded. Thread 0 chases, and the others are the load. */

#define BWS_CPU_LOAD_REVISION 1 /* raise it with any change that can move its figures */

/* A thread's part of one run. Returns the bytes that it loaded. */
int64_t bws_run_loaded(bws_cpu_device *d, int thread);
/* Measures the load's full rate, beside the chase, and sets its pace to the task's share of it. */
void bws_calibrate_load(bws_cpu_device *d, int64_t instant_ns, int64_t duration_ns,
                        bws_outcome *outcome);
/* Validation adds up whole passes, and a load stops wherever the chase ends. */
void bws_finish_load_pass(bws_slice *slice);

/* counters.c: what the kernel counts for us, a thread's cache events and other CPUs' busy time. */

/* One perf event of the calling thread, in user mode. -1 where that is not allowed or not there. */
int bws_counter_open(uint32_t type, uint64_t event);
/* -1 where it is not counting. */
int64_t bws_counter_read(int counter);

/* How long these CPUs have been busy in all, by a file like /proc/stat; -1 where unreadable. */
int64_t bws_busy_ns(const char *stat_path, const bws_cpu_set *cpus);

#endif
