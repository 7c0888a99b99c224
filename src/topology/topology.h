/* What a host has and what the job may use of it, as plain data. */
#ifndef BWS_TOPOLOGY_TOPOLOGY_H
#define BWS_TOPOLOGY_TOPOLOGY_H

#include "model/rows.h"
#include "site/job.h"
#include "topology/slots.h"
#include "util/alloc.h"
#include "util/cpu_set.h"

#define BWS_CACHE_LEVELS 3
#define BWS_MIN_LINE_BYTES 64
#define BWS_MAX_HOST_RANKS BWS_MAX_CPUS

typedef struct {
    int os_index;
    int core, package;           /* numbered across the host */
    int cache[BWS_CACHE_LEVELS]; /* which data cache of each level it uses, or -1 */
    int64_t cache_bytes[BWS_CACHE_LEVELS];
    int kind; /* differs between the performance and efficiency cores of a hybrid CPU */
} bws_cpu;

typedef struct {
    int os_index;
    bool allowed;
    char memory_kind[16];
    bws_cpu_set local_cpus; /* empty for memory with no cores of its own */
    int64_t memory_bytes, available_bytes, memory_side_cache_bytes; /* -1 where unknown */
    double peak_bytes_per_s;
    int64_t free_bytes;
    double fragmented_share; /* of the free memory: that in pieces smaller than a huge page */
} bws_domain;

static inline bool bws_domain_has_cores(const bws_domain *domain)
{
    return bws_cpu_set_next(&domain->local_cpus, -1) >= 0;
}

/* Only NVIDIA's can be measured. */
typedef enum { BWS_VENDOR_NVIDIA, BWS_VENDOR_AMD, BWS_VENDOR_INTEL } bws_gpu_vendor;

/* A whole GPU or a MIG slice. */
typedef struct {
    char pci_address[16]; /* 0000:3b:00.0 */
    int mig_instance;     /* -1 for a whole GPU */
    int number;           /* the N of gpuN */
    int numa_index;       /* the OS index of the nearest domain, or -1 */
    bws_gpu_vendor vendor;
    char uuid[48], model[96], memory_kind[32];
    char driver[32]; /* its version; empty where unknown */
    int64_t memory_bytes, available_bytes, l2_bytes;
    double peak_bytes_per_s;
    bws_device_status status;
    bool is_denied;    /* the job may not open its device file */
    bool is_blameless; /* it failed, but through bwsurvey or the job */
    char reason[200];
    bws_cpu_set seen_by; /* the ranks of this host that can use it, by local index */
} bws_gpu;

typedef BWS_LIST(bws_gpu) bws_gpus;

/* A bound on the memory that the job can still take; -1 bytes where there is none. */
typedef struct {
    int64_t bytes;
    const char *name;
} bws_memory_limit;

typedef struct {
    BWS_LIST(bws_cpu) cpus;       /* in hardware order, so a core's threads are neighbours */
    BWS_LIST(bws_domain) domains; /* by OS index */
    uint64_t *distances;          /* [from * domains + to], or NULL */
    int line_bytes;               /* of the longest cache line; a power of two */
    bws_population population;    /* of the memory channels */
    bws_gpus gpus;
    bws_cpu_set allowed; /* the cgroup's cpuset */
    bws_cpu_set owned;   /* the part of it that is the job's */
    bws_allocation allocated_cpus;
    bws_memory_limit host_limit, process_limit;
    char cpu_model[96], os_kernel[96], bios_version[64], governor[32], huge_pages[16];
    char microcode[32], chassis_serial[65];
    int max_clock_mhz;      /* -1 where unknown */
    int8_t virtual_machine; /* 1, 0, or -1 where unknown */
    int32_t rdma_ports;
} bws_topology;

/* From hwloc XML, owning all that the file allows, with every GPU seen by every rank. */
bws_topology *bws_topology_load_xml(const char *path, bws_error *err);

/* This host, owning all of its cpuset. GPUs are those on the PCI bus, not yet seen by any rank. */
bws_topology *bws_topology_discover(bws_error *err);

void bws_topology_destroy(bws_topology *topology);

/* NULL where there is none. */
const bws_domain *bws_topology_domain(const bws_topology *topology, int os_index);

/* How many cores have a thread in `cpus`. */
int bws_topology_cores(const bws_topology *topology, const bws_cpu_set *cpus);

/* All the CPUs of the packages that `cpus` touches. */
bws_cpu_set bws_topology_packages_of(const bws_topology *topology, const bws_cpu_set *cpus);

#endif
