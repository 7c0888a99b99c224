/* Journals hold columns by position, and export prints them in this order: add new ones last. */
#include "model/columns.h"

#include "util/alloc.h"
#include "util/names.h"

const char *const bws_status_names[] = {"ok", "corrupt", "skipped", "failed", "timeout"};
const char *const bws_host_status_names[] = {"ok", "stopped", "missing"};
const char *const bws_device_status_names[] = {"ok", "excluded", "skipped", "failed", "timeout"};
const char *const bws_level_names[] = {"", "L1", "L2", "L3", "mixed", "memory", "link"};
const char *const bws_verdict_names[] = {"corrupt", "missing", "slow", "odd", "unjudged", "ok"};
static const char *const pattern_names[] = {"sequential", "strided", "random",
                                            "chase",      "mixed",   ""};
static const char *const memory_type_names[] = {"", "host", "pinned-host", "device", "mixed"};

#define RATE "bytes/s"
#define COLUMN(name, field, type, ...)                                                             \
    {                                                                                              \
        name, BWS_COLUMN_##type, offsetof(ROW, field), sizeof(__typeof__(((ROW *)0)->field)),      \
            __VA_ARGS__                                                                            \
    }
#define NUMBER(name, field, type, units, description)                                              \
    COLUMN(name, field, type, units, description, NULL, 0)
#define COUNT(field, ...) NUMBER(#field, field, COUNT, __VA_ARGS__)
#define REAL(field, ...) NUMBER(#field, field, REAL, __VA_ARGS__)
#define TEXT(field, description) COLUMN(#field, field, TEXT, NULL, description, NULL, 0)
#define CHOICE(field, names, description)                                                          \
    COLUMN(#field, field, CHOICE, NULL, description, names, BWS_COUNT(names))
#define EVIDENCE(field, ...) NUMBER(#field, evidence.field, __VA_ARGS__)
#define BY(field) (x->field != y->field) ? BWS_COMPARE(x->field, y->field):
#define BY_NAME(field)                                                                             \
    (x->field != y->field) ? BWS_COMPARE(bws_name_id(x->field), bws_name_id(y->field)):
#define ORDER(name, keys)                                                                          \
    static int compare_##name(const void *a, const void *b)                                        \
    {                                                                                              \
        const ROW *x = a, *y = b;                                                                  \
        return keys 0;                                                                             \
    }
#define RUN COUNT(run, NULL, "the survey that this row came from, from 1 in time order")
#define BLAMELESS                                                                                  \
    COUNT(blameless, NULL,                                                                         \
          "1 where it failed through bwsurvey or the job, 0 where through the host")

#define ROW bws_run
ORDER(runs, BY(run))
static const bws_column runs_columns[] = {
    RUN,
    COUNT(complete, NULL, "1 where every host finished, else 0"),
    COUNT(start_unix_ns, "ns", "the start, since 1970"),
    TEXT(start_time, "the start, in UTC"),
    TEXT(tool_version, "bwsurvey's version"),
    TEXT(command_line, "the command, quoted for a shell"),
    TEXT(job_id, "the Slurm job"),
    TEXT(profile, "the profile"),
    TEXT(compiler, "what bwsurvey was compiled with"),
    TEXT(compiler_flags, "the compiler's flags"),
    TEXT(mpi_library, "the MPI library"),
    COUNT(network, NULL, "1 where --network was asked for, else 0"),
    COUNT(soak_ns, "ns", "the --soak that was asked for, or 0"),
    REAL(bisection_bytes_per_s, RATE, "what crossed at once between the two halves of its hosts"),
};
#undef ROW

#define ROW bws_label
ORDER(labels, BY(run) BY_NAME(key))
static const bws_column labels_columns[] = {
    RUN,
    TEXT(key, "the key of a --label"),
    TEXT(value, "its value"),
};
#undef ROW

#define ROW bws_host
ORDER(hosts, BY_NAME(name) BY(run))
static const bws_column hosts_columns[] = {
    TEXT(name, "the host"),
    RUN,
    CHOICE(status, bws_host_status_names, "ok, stopped (by a signal or the deadline) or missing"),
    TEXT(reason, "why the status is not ok"),
    TEXT(cpu_model, "the CPU model"),
    COUNT(memory_bytes, "bytes", "the host's memory without its GPUs', whatever the job owns"),
    TEXT(os_kernel, "the kernel release"),
    TEXT(bios_version, "the firmware version"),
    TEXT(governor, "the CPU frequency governor"),
    TEXT(huge_pages, "the transparent huge page mode"),
    COUNT(packages, NULL, "CPU packages"),
    COUNT(cores_total, NULL, "cores, whatever the job owns"),
    COUNT(numa_domains, NULL, "NUMA domains, without those that are a GPU's memory"),
    COUNT(gpus, NULL, "GPUs of any vendor, whether the job sees them or not"),
    COUNT(ranks, NULL, "ranks on the host"),
    COUNT(clock_uncertainty_ns, "ns",
          "the most by which start times and skews may be off the root's clock"),
    COUNT(unsupported_gpus, NULL, "those of its GPUs that are AMD's or Intel's"),
    COUNT(absent, NULL, "1 where it was expected but nothing came from it, else 0"),
    TEXT(microcode, "the CPUs' microcode revision"),
    TEXT(driver, "the GPU driver's version"),
    TEXT(leaf_switch, "the switch that it is attached to, by Slurm's topology"),
    COUNT(max_clock_mhz, "MHz", "the highest clock that the governor may choose"),
    TEXT(switches, "its switches from the top down to the leaf, joined by dots"),
    COUNT(cut_off, NULL, "1 where it was stopped by a break that may be at a switch or the root"),
    COUNT(virtual_machine, NULL, "1 where it is a virtual machine, else 0"),
    COUNT(rdma_ports, NULL, "its RDMA ports, working or not"),
    COUNT(filled_channels, NULL, "memory channels that hold a DIMM"),
    COUNT(empty_channels, NULL, "those of its sockets that hold none"),
    COUNT(least_channel_bytes, "bytes", "the memory in its smallest filled channel"),
    COUNT(most_channel_bytes, "bytes", "and in its largest"),
    TEXT(chassis_serial, "the serial number of its chassis, which only root can read"),
};
#undef ROW

#define ROW bws_device
ORDER(devices, BY_NAME(host) BY(run) BY_NAME(name))
static const bws_column devices_columns[] = {
    TEXT(host, "the host"),
    TEXT(name, "the device"),
    RUN,
    CHOICE(kind, bws_device_kind_names, "numa, gpu or net"),
    CHOICE(status, bws_device_status_names,
           "ok, excluded (by the user), skipped, failed or timeout"),
    TEXT(reason, "why the status is not ok"),
    TEXT(memory_kind, "DDR, HBM, CXL, NVM, tier2 and up, coreless, GPU or a MIG profile"),
    TEXT(model, "the CPU or GPU model"),
    COUNT(rank, NULL, "the rank that drove it"),
    COUNT(wave, NULL, "devices of one wave run at the same time; from 0"),
    TEXT(cpus, "the CPUs that its threads were pinned to"),
    COUNT(cores_owned, NULL, "the domain's cores that the job could use"),
    COUNT(cores_total, NULL, "the domain's cores"),
    COUNT(domains_per_package, NULL, "NUMA domains of this memory kind in its package"),
    COUNT(memory_bytes, "bytes", "its memory"),
    REAL(peak_bytes_per_s, RATE, "its theoretical peak"),
    COUNT(l1_bytes, "bytes", "the largest working set that fits in its threads' L1 caches"),
    COUNT(l2_bytes, "bytes", "likewise for L2"),
    COUNT(l3_bytes, "bytes", "likewise for L3"),
    COUNT(memory_side_cache_bytes, "bytes", "the cache in front of its memory"),
    TEXT(uuid, "a GPU's UUID"),
    TEXT(pci_address, "a GPU's or a port's PCI address"),
    TEXT(nearest_numa, "the NUMA domain nearest to a GPU"),
    COUNT(last_level_bytes, "bytes", "the sum of the last-level caches that it reaches"),
    COUNT(cache_total_bytes, "bytes", "the sum of the L2 and L3 caches that it reaches"),
    TEXT(vendor, "a GPU's vendor"),
    BLAMELESS,
    COUNT(free_bytes, "bytes", "a domain's free memory at the start, without the page cache"),
    REAL(fragmented_share, NULL, "the share of that in pieces smaller than a huge page"),
    COUNT(cohort, NULL,
          "in a latest run, the row in /cohorts of its memory's first deciding probe"),
    TEXT(port, "an RDMA port's name in the kernel and in /adapters, such as mlx5_0:1"),
};
#undef ROW

#define ROW bws_measurement
ORDER(measurements,
      BY_NAME(host) BY(run) BY_NAME(device) BY_NAME(access) BY(working_set_bytes) BY(attempt))
static const bws_column measurements_columns[] = {
    TEXT(host, "the host"),
    TEXT(device, "the device"),
    TEXT(access, "the access label"),
    COUNT(working_set_bytes, "bytes", "the size asked for, over all buffers and threads"),
    REAL(bandwidth_bytes_per_s, RATE, "the median sample"),
    COUNT(attempt, NULL, "1, and then the retests"),
    CHOICE(status, bws_status_names, "ok, corrupt, skipped, failed or timeout"),
    CHOICE(level, bws_level_names, "where the working set lives"),
    COUNT(threads, NULL, "CPU threads"),
    COUNT(samples, NULL, "timed samples"),
    COUNT(bytes, "bytes", "what the kernel asked for, over all samples"),
    REAL(duration_ns, "ns", "the time of all samples"),
    REAL(best_bytes_per_s, RATE, "the fastest sample"),
    REAL(worst_bytes_per_s, RATE, "the slowest sample"),
    COUNT(start_skew_ns, "ns", "how long after the agreed instant the last thread started"),
    REAL(latency_ns, "ns", "the time of one dependent load, in the median sample"),
    REAL(efficiency, NULL, "bandwidth over the peak, for memory"),
    TEXT(model, "the CPU or GPU model"),
    TEXT(size_class, "the size as it was asked for"),
    COUNT(wave, NULL, "devices of one wave run at the same time; from 0"),
    RUN,
    TEXT(kernel_id, "the kernel and its revision"),
    TEXT(reason, "why the status is not ok"),
    COUNT(slot, NULL, "measurements of one run, slot and attempt started together"),
    COUNT(access_count, NULL, "loads and stores, over all samples"),
    CHOICE(pattern, pattern_names, "the order of the accesses"),
    REAL(cache_hit_rate, NULL, "the share of last-level cache references that hit"),
    COUNT(cache_misses, NULL, "last-level cache misses, over all samples"),
    CHOICE(source, memory_type_names, "the memory that data came from"),
    CHOICE(destination, memory_type_names, "the memory that it went to"),
    COUNT(alignment_bytes, "bytes", "the alignment of every access"),
    COUNT(coalesced, NULL, "1 where neighbouring accesses are neighbours in memory"),
    COUNT(peak_memory_bytes, "bytes", "the memory that the probe's buffers took"),
    COUNT(fragmentation_events, NULL,
          "huge pages asked for and not granted, and allocations retried"),
    REAL(peak_bytes_per_s, RATE, "the peak that efficiency is measured against"),
    EVIDENCE(huge_page_share, REAL, NULL, "the share of the buffers that was on huge pages"),
    EVIDENCE(other_load_cores, REAL, NULL, "cores of the package kept busy by other work"),
    EVIDENCE(gpu_processes, COUNT, NULL, "other processes on the GPU"),
    EVIDENCE(throttle_reasons, COUNT, NULL, "NVML's mask of clock throttle reasons, under load"),
    EVIDENCE(ecc_corrected, COUNT, NULL, "corrected ECC errors since the driver loaded"),
    EVIDENCE(ecc_uncorrected, COUNT, NULL, "uncorrected ECC errors since the driver loaded"),
    EVIDENCE(pcie_width, COUNT, NULL, "PCIe lanes under load"),
    EVIDENCE(pcie_max_width, COUNT, NULL, "the most lanes that the link can have"),
    EVIDENCE(pcie_generation, COUNT, NULL, "the PCIe generation under load"),
    EVIDENCE(pcie_max_generation, COUNT, NULL, "the highest generation that the link can have"),
    NUMBER("l2_window_bytes", l2.window_bytes, COUNT, "bytes",
           "the L2 window that the driver took"),
    NUMBER("l2_hit_ratio", l2.hit_ratio, REAL, NULL, "that window's hit ratio"),
    NUMBER("l2_set_aside_bytes", l2.set_aside_bytes, COUNT, "bytes",
           "the L2 that was set aside for persisting lines"),
    BLAMELESS,
    EVIDENCE(nvlinks_active, COUNT, NULL, "the GPU's NVLinks that are up"),
    EVIDENCE(row_remap_failed, COUNT, NULL, "1 where the GPU failed to remap a memory row, else 0"),
    EVIDENCE(row_remap_pending, COUNT, NULL, "1 where a remapping awaits a GPU reset, else 0"),
    EVIDENCE(clock_mhz, COUNT, "MHz", "the clock of the cores or SMs, under load"),
    EVIDENCE(memory_clock_mhz, COUNT, "MHz", "the clock of a GPU's memory, under load"),
    EVIDENCE(power_limit_watts, COUNT, "W", "the power limit in force on a GPU"),
    EVIDENCE(ecc_corrected_growth, COUNT, NULL,
             "corrected ECC errors of a GPU since this run opened it"),
    EVIDENCE(slowest_thread_percent, COUNT, NULL,
             "the slowest thread's rate, in percent of that on like cores; at the sizes L1 and L2"),
    EVIDENCE(pcie_replays, COUNT, NULL, "packets that a GPU's PCIe link had to send again"),
    EVIDENCE(pcie_replay_growth, COUNT, NULL, "of those, since this run opened the GPU"),
    EVIDENCE(nvlink_errors, COUNT, NULL, "replays and recoveries of a GPU's NVLinks"),
    EVIDENCE(nvlink_error_growth, COUNT, NULL, "of those, since this run opened the GPU"),
    EVIDENCE(rows_remapped_corrected, COUNT, NULL,
             "memory rows that a GPU has replaced for corrected errors"),
    EVIDENCE(rows_remapped_uncorrected, COUNT, NULL, "those replaced for uncorrected errors"),
    EVIDENCE(xid, COUNT, NULL, "a GPU's first Xid event since this run opened it, or 0"),
};
#undef ROW

#define ROW bws_verdict
ORDER(verdicts, BY_NAME(host))
static const bws_column verdicts_columns[] = {
    TEXT(host, "the host"),
    CHOICE(verdict, bws_verdict_names, "corrupt, missing, slow, odd, unjudged or ok"),
    TEXT(cause, "the code of the likely cause of its worst finding"),
    TEXT(detail, "that finding in words; for an ok host, its note if it has one"),
    TEXT(device, "that finding's device"),
    TEXT(access, "its access"),
    COUNT(working_set_bytes, "bytes", "its working set"),
    REAL(bandwidth_bytes_per_s, RATE, "what was measured"),
    REAL(expected_bytes_per_s, RATE, "what was expected"),
    REAL(detectable_loss, NULL,
         "the smallest loss that would have been seen on any of its devices"),
    TEXT(quantity, "what that finding is about, as /quantities names it"),
    TEXT(unit, "the unit of the next two"),
    REAL(value, NULL, "what was observed"),
    REAL(expected, NULL, "what was expected"),
};
#undef ROW

#define ROW bws_cohort_row
ORDER(cohorts, BY(cohort))
static const bws_column cohorts_columns[] = {
    COUNT(cohort, NULL, "a cohort that decides verdicts, from 0"),
    TEXT(model, "the CPU or GPU model"),
    TEXT(memory_kind, "DDR, HBM, CXL, NVM, tier2 and up, coreless, GPU or a MIG profile"),
    TEXT(access, "the access label"),
    TEXT(size_class, "the size as it was asked for, or else in bytes"),
    TEXT(device, "the device, where the access has +memory"),
    COUNT(domains_per_package, NULL, "NUMA domains of this memory kind in a package"),
    COUNT(threads, NULL, "CPU threads"),
    COUNT(hosts, NULL, "hosts that count in it"),
    COUNT(devices, NULL, "devices that count in it"),
    REAL(median_bytes_per_s, RATE, "the median of their figures"),
    REAL(noise, NULL, "the loss that chance explains"),
    REAL(detectable_loss, NULL, "the greater of that and the tolerance"),
    TEXT(kernel_id, "the kernel and its revision"),
    COUNT(host_memory_bytes, "bytes",
          "its hosts' memory, where that is clearly more than is usual"),
};
#undef ROW

#define ROW bws_figure_row
ORDER(figures, BY(measurement))
static const bws_column figures_columns[] = {
    COUNT(measurement, NULL, "the row in /measurements of a deciding probe's first good attempt"),
    COUNT(cohort, NULL, "its row in /cohorts"),
    REAL(bandwidth_bytes_per_s, RATE, "the median attempt"),
    REAL(expected_bytes_per_s, RATE, "the median of its cohort, or of its mode in a split one"),
    REAL(threshold_bytes_per_s, RATE, "what was expected, less the detectable loss"),
    COUNT(counts, NULL, "0 where it was left out of its cohort as busy or partly owned, else 1"),
    COUNT(slow, NULL, "1 where it was judged slow, else 0"),
};
#undef ROW

#define ROW bws_incident_row
ORDER(incidents, BY(incident))
static const bws_column incidents_columns[] = {
    COUNT(incident, NULL, "findings that share a shape; from 0, worst first"),
    TEXT(hosts, "its hosts, folded as Slurm does"),
    COUNT(host_count, NULL, "how many they are"),
    CHOICE(verdict, bws_verdict_names, "their verdict"),
    TEXT(cause, "the code of the likely cause, on the worst of them"),
    TEXT(detail, "what they share, and the worst one's finding"),
};
#undef ROW

#define ROW bws_remark_row
ORDER(remarks, BY(remark))
static const bws_column remarks_columns[] = {
    COUNT(remark, NULL, "something amiss that like hosts share; from 0, of the most hosts first"),
    TEXT(hosts, "its hosts, folded as Slurm does"),
    COUNT(host_count, NULL, "how many they are"),
    TEXT(cause, "its code"),
    TEXT(detail, "the same in words"),
};
#undef ROW

#define ROW bws_thread_row
ORDER(threads, BY_NAME(host) BY(run) BY_NAME(device) BY(cpu) BY_NAME(access) BY(working_set_bytes)
                   BY(attempt))
static const bws_column threads_columns[] = {
    TEXT(host, "the host"),
    TEXT(device, "the device"),
    TEXT(access, "the access label"),
    COUNT(working_set_bytes, "bytes", "the probe's working set, over all threads"),
    COUNT(attempt, NULL, "1, and then the retests"),
    RUN,
    COUNT(cpu, NULL, "the CPU that the thread was pinned to"),
    REAL(bandwidth_bytes_per_s, RATE, "the thread's bytes over its own time, in all samples"),
    REAL(relative_speed, NULL, "that over the median of the other threads on like cores"),
    REAL(preempted_share, NULL, "the share of its time for which it was kept off its CPU"),
};
#undef ROW

#define ROW bws_ecc_count
ORDER(ecc_counts, BY_NAME(host) BY(run) BY_NAME(dimm) BY(reading))
static const bws_column ecc_counts_columns[] = {
    TEXT(host, "the host"),
    TEXT(dimm, "EDAC's name for a DIMM or rank that has errors, or 'all' for the host's total"),
    RUN,
    COUNT(reading, NULL,
          "0 before the probes, 1 after them, then one more after retests and after a soak"),
    TEXT(label, "EDAC's label for it"),
    COUNT(corrected, NULL, "corrected errors since the counters were reset"),
    COUNT(uncorrected, NULL, "uncorrected errors since then"),
};
#undef ROW

#define ROW bws_dimm
ORDER(dimms, BY_NAME(host) BY(run) BY(number))
static const bws_column dimms_columns[] = {
    TEXT(host, "the host"),
    COUNT(number, NULL, "the slot's place in the firmware's list, from 0"),
    RUN,
    TEXT(slot, "the firmware's name for the bank and the slot"),
    COUNT(size_bytes, "bytes", "the module's size; 0 in an empty slot"),
    COUNT(speed_mts, "MT/s", "the speed that it runs at"),
    COUNT(rated_speed_mts, "MT/s", "the highest speed that it can run at"),
    TEXT(manufacturer, "its manufacturer"),
    TEXT(part_number, "its part number"),
    TEXT(serial_number, "its serial number"),
};
#undef ROW

#define ROW bws_adapter
ORDER(adapters, BY_NAME(host) BY(run) BY_NAME(name))
static const bws_column adapters_columns[] = {
    TEXT(host, "the host"),
    TEXT(name, "an RDMA device and its port, or a network interface"),
    RUN,
    TEXT(model, "its PCI vendor and device IDs"),
    TEXT(pci_address, "its PCI address"),
    COUNT(up, NULL, "1 where the port is up, else 0"),
    REAL(rate_bytes_per_s, RATE, "the port's nominal rate, where it is up"),
    COUNT(link_width, NULL, "the lanes of an RDMA port that is up"),
    COUNT(pcie_width, NULL, "PCIe lanes"),
    COUNT(pcie_max_width, NULL, "the most lanes that the adapter can have"),
    COUNT(pcie_generation, NULL, "the PCIe generation"),
    COUNT(pcie_max_generation, NULL, "the highest generation that the adapter can have"),
};
#undef ROW

#define ROW bws_link_errors
#define ERRORS(name, counter, description) NUMBER(name, counts[counter], COUNT, NULL, description)
ORDER(link_errors, BY_NAME(host) BY(run) BY_NAME(port) BY(reading))
static const bws_column link_errors_columns[] = {
    TEXT(host, "the host"),
    TEXT(port, "its name in /adapters"),
    RUN,
    COUNT(reading, NULL, "0 before the probes, then one more after each part of the run"),
    ERRORS("symbol_errors", BWS_SYMBOL_ERRORS, "bad symbols on its lanes"),
    ERRORS("receive_errors", BWS_RECEIVE_ERRORS, "packets that arrived damaged"),
    ERRORS("integrity_errors", BWS_INTEGRITY_ERRORS, "times that its errors passed a threshold"),
    ERRORS("link_recoveries", BWS_LINK_RECOVERIES, "times that the link was retrained"),
    ERRORS("link_downs", BWS_LINK_DOWNS, "times that the link went down"),
    ERRORS("pcie_errors", BWS_PCIE_ERRORS, "errors at both ends of its adapter's PCIe link"),
    COUNT(sent_bytes, "bytes", "all that it has sent, which tells whether MPI used it"),
};
#undef ROW

#define ROW bws_soak_row
#define SENSOR(field, ...) NUMBER(#field, sensors.field, REAL, __VA_ARGS__)
ORDER(soak, BY_NAME(host) BY(run) BY_NAME(device) BY(start_ns))
static const bws_column soak_columns[] = {
    TEXT(host, "the host"),
    TEXT(device, "the device"),
    RUN,
    COLUMN("start_ns", start_ns, COUNT, "ns",
           "the interval's start, since the start of its run, by the root's clock",
           .is_signed = true),
    COUNT(duration_ns, "ns", "its length"),
    REAL(bandwidth_bytes_per_s, RATE, "the bytes moved in it, over its length"),
    SENSOR(clock_hz, "Hz", "the mean clock of the cores or SMs"),
    SENSOR(temperature_celsius, "degC", "the mean temperature of the CPU's package or the GPU"),
    SENSOR(power_watts, "W", "the mean power of the CPU's package or the GPU's board"),
    REAL(paused_share, NULL, "the share of it lost between passes, or to other work on its CPUs"),
    COUNT(stalls, NULL, "how often the device fell well below its recent speed for a while"),
    SENSOR(memory_temperature_celsius, "degC", "the mean temperature of a GPU's memory"),
    SENSOR(power_share, NULL, "a GPU's mean power, over its power limit"),
    SENSOR(throttled_share, NULL,
           "the share of the time that heat or the power brake slowed a GPU"),
};
#undef ROW

#define ROW bws_pair
ORDER(pairs,
      BY_NAME(host) BY(run) BY_NAME(device) BY(round) BY_NAME(peer_host) BY_NAME(peer_device))
static const bws_column pairs_columns[] = {
    TEXT(host, "the sender's host"),
    TEXT(device, "the sender"),
    TEXT(peer_host, "the receiver's host"),
    TEXT(peer_device, "the receiver"),
    COUNT(round, NULL, "pairs of one run and round ran together; from 1"),
    REAL(bandwidth_bytes_per_s, RATE, "the median batch of messages"),
    REAL(latency_ns, "ns", "half of the median round trip of 8 bytes"),
    CHOICE(status, bws_status_names, "ok, corrupt or timeout"),
    RUN,
    COUNT(switches, NULL, "the switches between the two hosts, by Slurm's topology"),
    COUNT(start_skew_ns, "ns", "how long after the agreed instant the sender started"),
    COUNT(turn, NULL, "1 or 2: the directions of a pair take turns within their round"),
    REAL(expected_bytes_per_s, RATE, "what is usual in its round, across as many switches"),
    COUNT(low, NULL, "1 where it is well below that, else 0"),
};
#undef ROW

#define ROW bws_observation_row
ORDER(observations, BY_NAME(host) BY(run) BY(number))
static const bws_column observations_columns[] = {
    TEXT(host, "the host"),
    RUN,
    TEXT(device, "the device, where it is of one"),
    TEXT(part, "a core, a port or a switch, where it is of one"),
    TEXT(quantity, "what was observed; /quantities has its unit"),
    REAL(value, NULL, "its attempts, combined"),
    REAL(expected, NULL, "what is usual among its peers"),
    REAL(threshold, NULL, "a value that is worse than this is low"),
    COUNT(low, NULL, "1 where it is low, else 0"),
    TEXT(access, "the access label, where it is of a probe"),
    COUNT(measurement, NULL, "the row in /measurements of that probe's first good attempt"),
    COUNT(counts, NULL, "0 where its peers were not held to it, as when it was busy, else 1"),
    COUNT(decides, NULL, "1 where a low value can be a finding, else 0"),
    COUNT(number, NULL, "its place among those of its host and run, from 0"),
    REAL(dip, NULL, "its worst attempt, where that is low and the others cleared it"),
};
#undef ROW

#define ROW bws_quantity_row
ORDER(quantities, BY_NAME(name))
static const bws_column quantities_columns[] = {
    TEXT(name, "the quantity"),
    TEXT(unit, "its unit; none for a count, a share or text"),
    TEXT(better, "higher, lower, or same as its peers"),
    REAL(tolerance, NULL, "the loss that always passes; unknown unless the quantity is noisy"),
};
#undef ROW

#define ROW bws_sample_row
#define SAMPLE(field, ...) NUMBER(#field, sample.field, __VA_ARGS__)
ORDER(samples, BY(measurement) BY(sample.start_ns))
static const bws_column samples_columns[] = {
    COUNT(measurement, NULL, "its row in /measurements"),
    COLUMN("start_ns", sample.start_ns, COUNT, "ns",
           "since the start of its run, by the root's clock", .is_signed = true),
    SAMPLE(duration_ns, COUNT, "ns", "from the first thread's start to the last one's end"),
    SAMPLE(bytes, COUNT, "bytes", "what the kernel asked for"),
};
#undef ROW

#define TABLE(id, name, row, required, flags)                                                      \
    {#name, sizeof(bws_##row), name##_columns, BWS_COUNT(name##_columns), required,                \
     flags, compare_##name},

const bws_table bws_tables[] = {BWS_FOR_TABLES(TABLE)
                                    TABLE(SAMPLES, samples, sample_row, 4, BWS_TABLE_REQUIRED)};
