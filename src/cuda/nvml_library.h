/* The part of NVML's interface that is used. Its header may be absent, so the few types are
 * restated. Its functions return 0 for success. */
#ifndef BWS_CUDA_NVML_LIBRARY_H
#define BWS_CUDA_NVML_LIBRARY_H

typedef void *bws_nvml_handle;

enum {
    BWS_NVML_INVALID_ARGUMENT = 2,
    BWS_NVML_NOT_SUPPORTED = 3,
    BWS_NVML_INSUFFICIENT_SIZE = 7,
    BWS_NVML_TIMEOUT = 10
};

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} bws_nvml_pci_info;

typedef struct {
    unsigned long long total, free, used;
} bws_nvml_memory_info;

typedef struct {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
} bws_nvml_process;

enum { BWS_NVML_UNSIGNED_INT = 1, BWS_NVML_UNSIGNED_LONG, BWS_NVML_UNSIGNED_LONG_LONG };

typedef struct {
    unsigned id, scope;
    long long timestamp_us, latency_us;
    int type, error;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
} bws_nvml_field;

typedef struct {
    bws_nvml_handle device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
} bws_nvml_event;

typedef int (*bws_nvml_number_getter)(bws_nvml_handle, unsigned *);
typedef int (*bws_nvml_process_lister)(bws_nvml_handle, unsigned *, bws_nvml_process *);

/* A function that the driver lacks is NULL. */
typedef struct {
    int (*init)(void), (*shutdown)(void);
    int (*driver)(char *, unsigned);
    int (*count)(unsigned *);
    int (*by_index)(unsigned, bws_nvml_handle *);
    int (*by_uuid)(const char *, bws_nvml_handle *), (*by_address)(const char *, bws_nvml_handle *);
    int (*uuid)(bws_nvml_handle, char *, unsigned);
    int (*pci)(bws_nvml_handle, bws_nvml_pci_info *);
    int (*memory)(bws_nvml_handle, bws_nvml_memory_info *);
    int (*mig_mode)(bws_nvml_handle, unsigned *, unsigned *);
    int (*slice)(bws_nvml_handle, unsigned, bws_nvml_handle *);
    int (*ecc)(bws_nvml_handle, int, int, unsigned long long *);
    int (*remapped_rows)(bws_nvml_handle, unsigned *, unsigned *, unsigned *, unsigned *);
    int (*throttle)(bws_nvml_handle, unsigned long long *);
    int (*clock)(bws_nvml_handle, int, unsigned *);
    int (*nvlink_state)(bws_nvml_handle, unsigned, unsigned *);
    int (*nvlink_errors)(bws_nvml_handle, unsigned, int, unsigned long long *);
    int (*temperature)(bws_nvml_handle, int, unsigned *);
    int (*fields)(bws_nvml_handle, int, bws_nvml_field *);
    int (*create_events)(bws_nvml_handle *), (*free_events)(bws_nvml_handle);
    int (*register_events)(bws_nvml_handle, unsigned long long, bws_nvml_handle);
    int (*next_event)(bws_nvml_handle, bws_nvml_event *, unsigned);
    bws_nvml_process_lister processes, mps_processes;
    bws_nvml_number_getter max_slices, instance, power_limit, power, pcie_replays;
    bws_nvml_number_getter width, max_width, generation, max_generation;
} bws_nvml;

/* Whether the driver has the function, and it succeeded. */
#define BWS_NVML_ASK(nvml, function, ...)                                                          \
    ((nvml) && (nvml)->function && (nvml)->function(__VA_ARGS__) == 0)

#endif
