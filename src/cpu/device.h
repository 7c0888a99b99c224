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
    int64_t start_ns, end_ns, preempted_ns, counted[BWS_COUNTERS];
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
} bws_cpu_device;

/* buffers.c: the device's memory, and its threads' slices of it. */

int bws_provide_arena(bws_cpu_device *d, const bws_task *task, bws_outcome *outcome);

/* Gives each of the device's threads a slice of its task. */
void bws_lay_out(bws_cpu_device *d, bws_kernel kernel);

void bws_fill_buffers(bws_cpu_device *d);
/* For slices that were laid out again in the same places, and whose sources are still filled. */
void bws_refill_destinations(bws_cpu_device *d);
/* Takes the first source out of the caches, where the kernels have streaming stores. */
void bws_evict_source(bws_cpu_device *d);

/* counters.c: what the kernel counts for us, a thread's cache events and other CPUs' busy time. */

/* One perf event of the calling thread, in user mode. -1 where that is not allowed or not there. */
int bws_counter_open(uint32_t type, uint64_t event);
/* -1 where it is not counting. */
int64_t bws_counter_read(int counter);

/* How long these CPUs have been busy in all, by a file like /proc/stat; -1 where unreadable. */
int64_t bws_busy_ns(const char *stat_path, const bws_cpu_set *cpus);

#endif
