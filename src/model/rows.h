/* The rows of a survey's tables. columns.c says what each field means; text is pooled. */
#ifndef BWS_MODEL_ROWS_H
#define BWS_MODEL_ROWS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "bwsurvey/metrics.h"

/* This and the level take a byte each, because a large survey has over a million of both. */
typedef enum __attribute__((packed)) {
    BWS_OK,
    BWS_CORRUPT,
    BWS_SKIPPED,
    BWS_FAILED,
    BWS_TIMEOUT
} bws_status;

typedef enum {
    BWS_HOST_OK,
    BWS_HOST_STOPPED, /* by a signal or the deadline, while still answering */
    BWS_HOST_MISSING
} bws_host_status;

typedef enum {
    BWS_DEVICE_OK,
    BWS_DEVICE_EXCLUDED, /* by the user's choice, so nothing is amiss */
    BWS_DEVICE_SKIPPED,  /* by permissions or the job's limits */
    BWS_DEVICE_FAILED,
    BWS_DEVICE_TIMEOUT
} bws_device_status;

typedef enum {
    BWS_KIND_UNKNOWN,
    BWS_KIND_NUMA,
    BWS_KIND_GPU,
    BWS_KIND_NET,
    BWS_KINDS
} bws_device_kind;

typedef enum __attribute__((packed)) {
    BWS_LEVEL_UNKNOWN,
    BWS_LEVEL_L1,
    BWS_LEVEL_L2,
    BWS_LEVEL_L3,
    BWS_LEVEL_MIXED,
    BWS_LEVEL_MEMORY,
    BWS_LEVEL_LINK
} bws_level;

/* Wholly or in part. An imported row of unknown level counts as memory. */
static inline bool bws_level_is_cached(bws_level level)
{
    return level != BWS_LEVEL_UNKNOWN && level < BWS_LEVEL_MEMORY;
}

/* Worst first. Those before BWS_VERDICT_UNJUDGED are findings. */
typedef enum {
    BWS_VERDICT_CORRUPT,
    BWS_VERDICT_MISSING,
    BWS_VERDICT_SLOW,
    BWS_VERDICT_ODD,
    BWS_VERDICT_UNJUDGED,
    BWS_VERDICT_OK
} bws_verdict_kind;

typedef struct {
    int32_t run, complete;
    int64_t start_unix_ns;
    const char *start_time, *tool_version, *command_line, *job_id, *profile;
    const char *compiler, *compiler_flags, *mpi_library;
    int8_t network;
    int64_t soak_ns;
    double bisection_bytes_per_s;
} bws_run;

typedef struct {
    int32_t run;
    const char *key, *value;
} bws_label;

typedef struct {
    const char *name;
    int32_t run;
    bws_host_status status;
    const char *reason, *cpu_model, *os_kernel, *bios_version, *governor, *huge_pages;
    int64_t memory_bytes, clock_uncertainty_ns;
    int32_t packages, cores_total, numa_domains, gpus, ranks, unsupported_gpus;
    int8_t absent;
    const char *microcode, *driver;
    const char *leaf_switch, *switches;
    int8_t cut_off;
    int32_t max_clock_mhz, rdma_ports;
    int8_t virtual_machine;
    int32_t filled_channels, empty_channels;
    int64_t least_channel_bytes, most_channel_bytes;
    const char *chassis_serial;
} bws_host;

typedef struct {
    const char *host, *name;
    int32_t run;
    bws_device_kind kind;
    bws_device_status status;
    int32_t rank, wave, cores_owned, cores_total, domains_per_package;
    const char *reason, *memory_kind, *model, *cpus, *uuid, *pci_address, *nearest_numa;
    int64_t memory_bytes, l1_bytes, l2_bytes, l3_bytes, last_level_bytes, memory_side_cache_bytes;
    double peak_bytes_per_s;
    int64_t cache_total_bytes;
    const char *vendor;
    int8_t blameless;
    int64_t free_bytes;
    double fragmented_share;
    int32_t cohort;
    const char *port;
} bws_device;

#define BWS_SUPPORTED_GPU_VENDOR "NVIDIA"

static inline bool bws_is_unsupported_gpu(const bws_device *device)
{
    return *device->vendor && strcmp(device->vendor, BWS_SUPPORTED_GPU_VENDOR) != 0;
}

static inline bool bws_fits_memory_side_cache(int64_t working_set_bytes, int64_t cache_bytes)
{
    return cache_bytes > 0 && working_set_bytes <= cache_bytes;
}

/* A GPU's memory that the kernel shows as a NUMA domain, as on GH200. It is not the host's. */
static inline bool bws_is_gpu_memory(const char *memory_kind)
{
    return strcmp(memory_kind, "GPU") == 0;
}

/* What was seen while measuring, from which a cause can be told. */
typedef struct {
    double huge_page_share, other_load_cores;
    int64_t ecc_corrected, ecc_uncorrected, ecc_corrected_growth;
    int32_t gpu_processes, throttle_reasons;
    int32_t pcie_replays, pcie_replay_growth, nvlink_errors, nvlink_error_growth;
    int8_t pcie_width, pcie_max_width, pcie_generation, pcie_max_generation;
    /* Narrow, because a large survey has over a million of these. */
    int8_t nvlinks_active, row_remap_failed, row_remap_pending, slowest_thread_percent;
    int16_t clock_mhz, memory_clock_mhz, power_limit_watts;
    int16_t rows_remapped_corrected, rows_remapped_uncorrected, xid;
} bws_evidence;

/* What a GPU's driver made of an L2 window. */
typedef struct {
    double hit_ratio;
    int32_t window_bytes, set_aside_bytes;
} bws_l2_use;

typedef struct {
    int64_t start_ns, duration_ns, bytes;
} bws_sample;

/* A sample as the file and export show it. */
typedef struct {
    int64_t measurement;
    bws_sample sample;
} bws_sample_row;

static inline double bws_sample_rate(const bws_sample *sample)
{
    return 1e9 * (double)sample->bytes / (double)sample->duration_ns;
}

typedef struct {
    /* What the judge reads of every row comes first, so that it spans few cache lines. */
    const char *host, *device, *access;
    int64_t working_set_bytes;
    int32_t run, attempt;
    bws_status status;
    bws_level level;
    int8_t blameless;
    uint32_t stored_samples; /* fewer than `samples` in an imported row */
    double bandwidth_bytes_per_s, latency_ns;
    const char *model, *size_class, *kernel_id;
    int32_t threads, slot;
    bws_evidence evidence;
    const char *reason;
    int64_t start_skew_ns;
    size_t first_sample; /* see samples.h */
    int64_t bytes, access_count, cache_misses, peak_memory_bytes;
    double duration_ns, cache_hit_rate, peak_bytes_per_s;
    double best_bytes_per_s, worst_bytes_per_s, efficiency;
    bws_l2_use l2;
    int32_t samples, fragmentation_events, alignment_bytes, coalesced, wave;
    int8_t pattern, source, destination;
} bws_measurement;

typedef struct {
    const char *host;
    bws_verdict_kind verdict;
    const char *cause, *detail, *device, *access;
    int64_t working_set_bytes;
    double bandwidth_bytes_per_s, expected_bytes_per_s, detectable_loss;
    const char *quantity, *unit;
    double value, expected;
} bws_verdict;

typedef struct {
    int32_t cohort, domains_per_package, threads, hosts, devices;
    const char *model, *memory_kind, *access, *size_class, *device;
    double median_bytes_per_s, noise, detectable_loss;
    const char *kernel_id;
    int64_t host_memory_bytes;
} bws_cohort_row;

typedef struct {
    int32_t measurement, cohort;
    double bandwidth_bytes_per_s, expected_bytes_per_s, threshold_bytes_per_s;
    int8_t counts, slow;
} bws_figure_row;

typedef struct {
    int32_t incident, host_count;
    bws_verdict_kind verdict;
    const char *hosts, *cause, *detail;
} bws_incident_row;

typedef struct {
    int32_t remark, host_count;
    const char *hosts, *cause, *detail;
} bws_remark_row;

typedef struct {
    const char *host, *device, *part, *quantity, *access;
    double value, expected, threshold, dip;
    int32_t run, measurement, number;
    int8_t low, counts, decides;
} bws_observation_row;

typedef struct {
    const char *name, *unit, *better;
    double tolerance;
} bws_quantity_row;

typedef struct {
    const char *host, *device, *access;
    int64_t working_set_bytes;
    double bandwidth_bytes_per_s, relative_speed, preempted_share;
    int32_t run, attempt, cpu;
} bws_thread_row;

#define BWS_ALL_DIMMS "all"

typedef struct {
    const char *host, *dimm, *label;
    int32_t run, reading;
    int64_t corrected, uncorrected;
} bws_ecc_count;

typedef struct {
    const char *host, *slot, *manufacturer, *part_number, *serial_number;
    int32_t run, number, speed_mts, rated_speed_mts;
    int64_t size_bytes;
} bws_dimm;

typedef struct {
    const char *host, *name, *model, *pci_address;
    double rate_bytes_per_s;
    int32_t run;
    int8_t up, link_width, pcie_width, pcie_max_width, pcie_generation, pcie_max_generation;
} bws_adapter;

/* Only an RDMA device's name ends in a port's number. */
static inline bool bws_is_rdma(const bws_adapter *adapter)
{
    return strchr(adapter->name, ':') != NULL;
}

enum {
    BWS_SYMBOL_ERRORS,
    BWS_RECEIVE_ERRORS,
    BWS_INTEGRITY_ERRORS,
    BWS_LINK_RECOVERIES,
    BWS_LINK_DOWNS,
    BWS_PCIE_ERRORS,
    BWS_LINK_COUNTERS
};

typedef struct {
    const char *host, *port;
    int32_t run, reading;
    int64_t counts[BWS_LINK_COUNTERS], sent_bytes;
} bws_link_errors;

/* One direction between two ranks, in one network round. */
typedef struct {
    const char *host, *device, *peer_host, *peer_device;
    double bandwidth_bytes_per_s, latency_ns;
    int64_t start_skew_ns;
    int32_t round, turn, run, switches;
    bws_status status;
    int8_t low;
    double expected_bytes_per_s;
} bws_pair;

/* NaN where unknown. */
typedef struct {
    double clock_hz, temperature_celsius, power_watts;
    double memory_temperature_celsius, power_share, throttled_share; /* of a GPU */
} bws_sensor_values;

/* What any device may have, with the rest unknown. */
static inline bws_sensor_values bws_basic_sensors(double clock_hz, double celsius, double watts)
{
    return (bws_sensor_values){clock_hz, celsius, watts, NAN, NAN, NAN};
}

/* One interval of a soak. */
typedef struct {
    const char *host, *device;
    int64_t start_ns, duration_ns;
    double bandwidth_bytes_per_s, paused_share;
    bws_sensor_values sensors;
    int32_t run, stalls;
} bws_soak_row;

#define BWS_SOAK_ACCESS "copy+soak"

#endif
