/* What the scheduler has given the job. */
#ifndef BWS_SITE_JOB_H
#define BWS_SITE_JOB_H

#include <stdint.h>

#include "util/text.h"

/* Of Slurm, PBS or Flux; NULL outside a job. */
const char *bws_job_id(void);

/* Appends the job's hosts, where its scheduler lists them. A host may come more than once. */
int bws_allocated_hosts(bws_strings *hosts, bws_error *err);

/* The host that runs the job's script: this one if Slurm names it, else the first. May be NULL. */
const char *bws_batch_host(const bws_strings *allocated_hosts);

/* Slurm's counts of CPUs on this host; 0 where unknown. A CPU is a thread or a core, as the site
 * and the job's flags have it, and no variable says which. */
typedef struct {
    int job, step;
    bool has_cpuset; /* one was set for this process's cgroup, and not just inherited */
} bws_allocation;

/* From Slurm's variables and this process's cgroup; all zero outside a job. */
bws_allocation bws_allocated_cpus(void);

/* Whether this process's cgroup, or one above it short of the top, names its CPUs. */
bool bws_has_own_cpuset(const char *root);

/* This host's switches in Slurm's topology, as in "core.leaf3"; "" where it has none. */
bws_phrase bws_switch_path(void);

/* On this host; -1 where Slurm names no limit. */
int64_t bws_allocated_memory_bytes(void);

/* Slurm's partition; NULL outside a job. */
const char *bws_job_partition(void);

#endif
