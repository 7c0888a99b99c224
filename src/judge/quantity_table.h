/* Everything that the judge observes, one row each: QUANTITY(ID, the fields of bws_quantity).
 * quantity.h includes this file for the IDs, and quantity.c for the table. */

/* Figures: the bandwidth of a probe. observe/probes.c */
QUANTITY(BANDWIDTH, "bandwidth", "bandwidth", BWS_IN_BANDWIDTH, BWS_DECIDES, BWS_NOISY,
         .peers = BWS_BY_PROBE, .past = BWS_ANY_PAST, .may_split = true)
QUANTITY(CACHE_BANDWIDTH, "cache_bandwidth", "bandwidth", BWS_IN_BANDWIDTH, BWS_EXPLAINS, BWS_NOISY,
         .peers = BWS_BY_PROBE, .past = BWS_ANY_PAST, .may_split = true)
QUANTITY(NETWORK_BANDWIDTH, "network_bandwidth", "bandwidth", BWS_IN_NETWORK_BANDWIDTH, BWS_DECIDES,
         BWS_NOISY, .peers = BWS_BY_PROBE, .past = BWS_ANY_PAST, .may_split = true)

/* Healthy hosts differ much more in latency: it takes 1.3 times theirs in a retest too, or twice.
 */
QUANTITY(MEMORY_LATENCY, "memory_latency", "latency", BWS_IN_NS, BWS_DECIDES, BWS_NOISY,
         BWS_LOWER_IS_BETTER, BWS_BY_PROBE, BWS_ANY_PAST, .min_loss = 1 - 1 / 1.3, .sure_loss = 0.5,
         .min_loss_in_vm = 0.5,
         .low = {BWS_VERDICT_SLOW, "memory_latency", "likely its memory's settings or a DIMM"})

/* observe/cores.c. Healthy cores differ a little in their clocks, and in how pages fall in L2. */
QUANTITY(CORE_SPEED, "core_speed", "speed beside like cores", BWS_IN_SHARE, BWS_DECIDES, BWS_NOISY,
         .peers = BWS_BY_BOARD, .past = BWS_PEERS_PAST, .min_loss = 0.15, .ignores_noise = true,
         .sure_loss = 1, .is_share = true, .needs_no_peers = true)
QUANTITY(CORE_TIME, "core_time", "time on its CPU", BWS_IN_SHARE, BWS_DECIDES, BWS_NOISY,
         .min_loss = 0.1, .sure_loss = 1, .is_share = true, .needs_no_peers = true)

/* observe/network.c and switches.c. Routes that collide cost a healthy fabric under 20%. */
QUANTITY(TRANSFER_BANDWIDTH, "transfer_bandwidth", "bandwidth to one partner",
         BWS_IN_NETWORK_BANDWIDTH, BWS_EXPLAINS, BWS_NOISY, .min_loss = 0.2, .may_split = true)
QUANTITY(NETWORK_LATENCY, "network_latency", "latency", BWS_IN_NS, BWS_DECIDES, BWS_NOISY,
         BWS_LOWER_IS_BETTER, BWS_BY_NAME, .min_loss = 1 - 1 / 1.3, .sure_loss = 0.5,
         .min_loss_in_vm = 0.5, .ignores_noise = true,
         .low = {BWS_VERDICT_SLOW, "network_latency",
                 "likely its network link, adapter or settings"})
QUANTITY(UPLINK_OUT, "uplink_out_bandwidth", "out", BWS_IN_NETWORK_BANDWIDTH, BWS_DECIDES,
         BWS_NOISY, .min_loss = 0.2)
QUANTITY(UPLINK_IN, "uplink_in_bandwidth", "in", BWS_IN_NETWORK_BANDWIDTH, BWS_DECIDES, BWS_NOISY,
         .min_loss = 0.2)

/* observe/soak.c. Air reaches a host's devices in turn, so peers are those in the same place. */
QUANTITY(SOAK_KEPT, "soak_kept", "end of the soak over its start", BWS_IN_SHARE, BWS_DECIDES,
         BWS_NOISY, .peers = BWS_BY_NAME, .is_share = true)
QUANTITY(SOAK_START, "soak_start", "start of the soak", BWS_IN_BANDWIDTH, BWS_EXPLAINS, BWS_NOISY,
         .peers = BWS_BY_NAME)
QUANTITY(SOAK_END, "soak_end", "end of the soak", BWS_IN_BANDWIDTH, BWS_EXPLAINS, BWS_NOISY,
         .peers = BWS_BY_NAME)
QUANTITY(SOAK_MEAN, "soak_mean", "mean of the soak", BWS_IN_BANDWIDTH, BWS_DECIDES, BWS_NOISY,
         .peers = BWS_BY_NAME)
QUANTITY(SOAK_WORST, "soak_worst_stretch", "worst long stretch of the soak", BWS_IN_BANDWIDTH,
         BWS_DECIDES, BWS_NOISY, .peers = BWS_BY_NAME)
QUANTITY(SOAK_OVER_PROBE, "soak_over_probe", "end of the soak over the probe", BWS_IN_SHARE,
         BWS_EXPLAINS, BWS_NOISY, .peers = BWS_BY_NAME)
QUANTITY(SOAK_STALLS, "soak_stalls", "stalls", BWS_IN_COUNT, BWS_DECIDES, BWS_EVENTS,
         BWS_LOWER_IS_BETTER, BWS_BY_NAME)
QUANTITY(SOAK_CLOCK, "soak_clock", "clock", BWS_IN_MHZ, BWS_EXPLAINS, BWS_MEDIAN,
         BWS_NONE_IS_BETTER, BWS_BY_NAME)
QUANTITY(SOAK_TEMPERATURE, "soak_temperature", "temperature", BWS_IN_CELSIUS, BWS_EXPLAINS,
         BWS_MEDIAN, BWS_NONE_IS_BETTER, BWS_BY_NAME)
QUANTITY(SOAK_POWER, "soak_power", "power", BWS_IN_WATTS, BWS_EXPLAINS, BWS_MEDIAN,
         BWS_NONE_IS_BETTER, BWS_BY_NAME)

/* observe/inventory.c. Firmware and the kernel keep a little more memory on some hosts. */
QUANTITY(MEMORY, "memory_bytes", "memory", BWS_IN_BYTES, BWS_DECIDES, BWS_CONFIGURATION,
         .peers = BWS_BY_CPU_MODEL, .past = BWS_OWN_PAST, .min_loss = 0.03 - 1e-12, .slack = 0.015,
         .low = {BWS_VERDICT_ODD, "less_memory", "likely a lost DIMM or memory channel"})
QUANTITY(CORES, "cores", "cores", BWS_IN_COUNT, BWS_DECIDES, BWS_CONFIGURATION,
         .peers = BWS_BY_CPU_MODEL, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "fewer_cores", "likely cores that failed or were turned off"})
QUANTITY(UNSUPPORTED_GPUS, "unsupported_gpus", "AMD or Intel GPUs", BWS_IN_COUNT, BWS_DECIDES,
         BWS_CONFIGURATION, .peers = BWS_BY_CPU_MODEL, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "fewer_gpus", "likely a GPU that fell off the bus"})
QUANTITY(GPUS, "gpus", "GPUs", BWS_IN_COUNT, BWS_DECIDES, BWS_CONFIGURATION,
         .peers = BWS_BY_CPU_MODEL, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "fewer_gpus", "likely a GPU that fell off the bus"})
QUANTITY(NUMA_DOMAINS, "numa_domains", "NUMA domains", BWS_IN_COUNT, BWS_DECIDES, BWS_CONFIGURATION,
         BWS_SAME_IS_BETTER, BWS_BY_CPU_MODEL, BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "numa_mode", "likely another NUMA mode in the BIOS"})
QUANTITY(IMPORTED_GPUS, "imported_gpus", "GPUs", BWS_IN_COUNT, BWS_DECIDES, BWS_COMMONEST,
         .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_UNJUDGED, "fewer_devices",
                 "devices are lost, or were left out of the imported rows"})
QUANTITY(IMPORTED_DOMAINS, "imported_numa_domains", "NUMA domains", BWS_IN_COUNT, BWS_DECIDES,
         BWS_COMMONEST, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_UNJUDGED, "fewer_devices",
                 "devices are lost, or were left out of the imported rows"})

/* observe/health.c: a host's settings. */
QUANTITY(BIOS, "bios_version", "BIOS", BWS_IN_TEXT, BWS_NOTED, BWS_MAJORITY, BWS_SAME_IS_BETTER,
         BWS_BY_BOARD, BWS_ANY_PAST)
QUANTITY(MICROCODE, "microcode", "microcode", BWS_IN_TEXT, BWS_NOTED, BWS_MAJORITY,
         BWS_SAME_IS_BETTER, BWS_BY_BOARD)
QUANTITY(OS_KERNEL, "os_kernel", "kernel", BWS_IN_TEXT, BWS_SHOWN, BWS_MAJORITY, BWS_SAME_IS_BETTER,
         BWS_BY_BOARD)
QUANTITY(GOVERNOR, "governor", "governor", BWS_IN_TEXT, BWS_NOTED, BWS_MAJORITY, BWS_SAME_IS_BETTER,
         BWS_BY_BOARD, BWS_ANY_PAST)
QUANTITY(MAX_CLOCK, "max_clock_mhz", "highest clock, MHz", BWS_IN_MHZ, BWS_SHOWN, BWS_MEDIAN,
         .peers = BWS_BY_BOARD)
QUANTITY(HUGE_PAGES, "huge_pages", "huge pages", BWS_IN_TEXT, BWS_NOTED, BWS_MAJORITY,
         BWS_SAME_IS_BETTER, BWS_BY_BOARD)
QUANTITY(DRIVER, "driver", "GPU driver", BWS_IN_TEXT, BWS_NOTED, BWS_MAJORITY, BWS_SAME_IS_BETTER,
         BWS_BY_BOARD)

/* observe/health.c: memory and cores. */
QUANTITY(DOMAIN_MEMORY, "domain_memory_bytes", "total memory", BWS_IN_BYTES, BWS_EXPLAINS,
         BWS_MEDIAN, .peers = BWS_BY_BOARD, .past = BWS_ANY_PAST, .min_loss = 0.05 - 1e-12)
QUANTITY(FREE_MEMORY, "free_bytes", "free memory", BWS_IN_BYTES, BWS_SHOWN, BWS_MEDIAN,
         .peers = BWS_BY_SLOT)
QUANTITY(FRAGMENTED, "fragmented_share", "of that, fragmented", BWS_IN_SHARE, BWS_SHOWN, BWS_MEDIAN,
         .peers = BWS_BY_SLOT)
QUANTITY(HUGE_PAGE_SHARE, "huge_page_share", "buffers on huge pages", BWS_IN_SHARE, BWS_EXPLAINS,
         BWS_MEDIAN, .peers = BWS_BY_BOARD, .past = BWS_ANY_PAST)
QUANTITY(CLOCK, "clock_mhz", "clock, MHz", BWS_IN_MHZ, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_SLOT, .past = BWS_PEERS_PAST, .min_loss = 0.15,
         .low = {BWS_VERDICT_ODD, "gpu_clock",
                 "likely a clock setting, or a lack of power or cooling"})
QUANTITY(SLOWEST_THREAD, "slowest_thread_percent", "slowest core, % of like ones", BWS_IN_PERCENT,
         BWS_SHOWN, BWS_MEDIAN, .peers = BWS_BY_BOARD)
QUANTITY(ECC_CORRECTED, "ecc_corrected", "corrected ECC errors", BWS_IN_COUNT, BWS_EXPLAINS,
         BWS_MEDIAN, BWS_LOWER_IS_BETTER, BWS_BY_BOARD, BWS_ANY_PAST)
QUANTITY(ECC_GROWTH, "ecc_corrected_growth", "of those, during the run", BWS_IN_COUNT, BWS_EXPLAINS,
         BWS_MEDIAN, BWS_LOWER_IS_BETTER, BWS_BY_BOARD)
QUANTITY(ECC_UNCORRECTED, "ecc_uncorrected", "uncorrected ECC errors", BWS_IN_COUNT, BWS_EXPLAINS,
         BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_SLOT)
QUANTITY(DIMM_SIZE, "size_bytes", "size", BWS_IN_BYTES, BWS_SHOWN, BWS_MAJORITY,
         .peers = BWS_BY_SLOT)
QUANTITY(DIMM_SPEED, "speed_mts", "MT/s", BWS_IN_MTS, BWS_SHOWN, BWS_MAJORITY, .peers = BWS_BY_SLOT)

/* observe/health.c: GPUs. The slot of a PCIe link, a GPU's or a port's, is in its `variant`. */
QUANTITY(MEMORY_CLOCK, "memory_clock_mhz", "memory clock, MHz", BWS_IN_MHZ, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_SLOT, .past = BWS_PEERS_PAST, .min_loss = 0.15,
         .low = {BWS_VERDICT_ODD, "gpu_clock", "likely a clock setting"})
QUANTITY(POWER_LIMIT, "power_limit_watts", "power limit, W", BWS_IN_WATTS, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_SLOT, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "gpu_clock", "likely a power limit that was left set"})
QUANTITY(BRIEF_HEAT, "brief_thermal_readings", "readings with a brief thermal slowdown",
         BWS_IN_COUNT, BWS_NOTED, BWS_MEDIAN, BWS_NONE_IS_BETTER, BWS_BY_SLOT, .min_errors = 1)
QUANTITY(THROTTLE_REASONS, "throttle_reasons", "clock reasons", BWS_IN_MASK, BWS_EXPLAINS,
         BWS_MAJORITY, BWS_SAME_IS_BETTER, BWS_BY_BOARD, BWS_ANY_PAST)
QUANTITY(REMAP_FAILED, "row_remap_failed", "row remapping failed", BWS_IN_FLAG, BWS_EXPLAINS,
         BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_SLOT)
QUANTITY(REMAP_PENDING, "row_remap_pending", "row remapping pending", BWS_IN_FLAG, BWS_EXPLAINS,
         BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_SLOT)
QUANTITY(REMAPPED_CORRECTED, "rows_remapped_corrected", "rows remapped for corrected errors",
         BWS_IN_COUNT, BWS_SHOWN, BWS_MEDIAN, .peers = BWS_BY_SLOT)
QUANTITY(REMAPPED_UNCORRECTED, "rows_remapped_uncorrected", "rows remapped for uncorrected errors",
         BWS_IN_COUNT, BWS_SHOWN, BWS_MEDIAN, .peers = BWS_BY_SLOT)
/* Another program's bug also raises an Xid, so it accuses nobody. */
QUANTITY(XID, "xid", "Xid event", BWS_IN_COUNT, BWS_NOTED, BWS_MAJORITY, BWS_NONE_IS_BETTER,
         BWS_BY_SLOT, .min_errors = 1)
QUANTITY(PCIE_WIDTH, "pcie_width", "PCIe lanes", BWS_IN_COUNT, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_BOARD, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "pcie_link", "likely a downgraded PCIe link"})
QUANTITY(PCIE_GENERATION, "pcie_generation", "PCIe generation", BWS_IN_COUNT, BWS_DECIDES,
         BWS_MEDIAN, .peers = BWS_BY_BOARD, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "pcie_link", "likely a downgraded PCIe link"})
QUANTITY(NVLINKS, "nvlinks_active", "active NVLinks", BWS_IN_COUNT, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_SLOT, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "nvlink", "likely an NVLink that is down"})

/* observe/adapters.c. A port's slot is in its `variant`. The three counts stay together. */
QUANTITY(WORKING_PORTS, "working_rdma_ports", "working RDMA ports", BWS_IN_COUNT, BWS_DECIDES,
         BWS_CONFIGURATION, .peers = BWS_BY_BOARD, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "port_down", "likely a bad cable, port or adapter"})
QUANTITY(WORKING_INTERFACES, "working_interfaces", "working network interfaces", BWS_IN_COUNT,
         BWS_DECIDES, BWS_CONFIGURATION, .peers = BWS_BY_BOARD, .past = BWS_OWN_PAST,
         .low = {BWS_VERDICT_ODD, "port_down", "likely a bad cable, port or adapter"})
QUANTITY(WORKING_LIKE_PORTS, "working_ports_of_model", "working ports", BWS_IN_COUNT, BWS_DECIDES,
         BWS_MEDIAN, .peers = BWS_BY_SLOT, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "port_down", "likely a bad cable, port or adapter"})
QUANTITY(PORT_UP, "up", "port up", BWS_IN_FLAG, BWS_EXPLAINS, BWS_MAJORITY, .peers = BWS_BY_BOARD)
QUANTITY(PORT_RATE, "rate_bytes_per_s", "port rate", BWS_IN_PORT_RATE, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_BOARD, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "port_down", "likely a bad cable or port"})
QUANTITY(PORT_WIDTH, "link_width", "port lanes", BWS_IN_COUNT, BWS_DECIDES, BWS_MEDIAN,
         .peers = BWS_BY_BOARD, .past = BWS_PEERS_PAST,
         .low = {BWS_VERDICT_ODD, "port_down", "likely a bad cable or port"})

/* The error counters of links. A port's narrowest ones saturate at 255, and a GPU replays a few
 * packets when its link changes speed. */
QUANTITY(PORT_ERRORS, "port_errors", "port errors", BWS_IN_COUNT, BWS_NOTED, BWS_EVENTS,
         BWS_LOWER_IS_BETTER, BWS_BY_BOARD, .min_errors = 255)
QUANTITY(PORT_ERROR_GROWTH, "port_error_growth", "port errors during the run", BWS_IN_COUNT,
         BWS_DECIDES, BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_BOARD, BWS_PEERS_PAST,
         .min_errors = 1, .low = {BWS_VERDICT_ODD, "link_errors", "likely a bad cable or port"})
QUANTITY(PCIE_ERRORS, "pcie_errors", "PCIe errors", BWS_IN_COUNT, BWS_NOTED, BWS_EVENTS,
         BWS_LOWER_IS_BETTER, BWS_BY_BOARD, .min_errors = 255)
QUANTITY(PCIE_ERROR_GROWTH, "pcie_error_growth", "PCIe errors during the run", BWS_IN_COUNT,
         BWS_DECIDES, BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_BOARD, BWS_PEERS_PAST,
         .min_errors = 1,
         .low = {BWS_VERDICT_ODD, "link_errors", "likely a bad card, riser or slot"})
QUANTITY(PCIE_REPLAYS, "pcie_replays", "PCIe replays", BWS_IN_COUNT, BWS_NOTED, BWS_MEDIAN,
         BWS_NONE_IS_BETTER, BWS_BY_SLOT, .min_errors = 255)
QUANTITY(PCIE_REPLAY_GROWTH, "pcie_replay_growth", "PCIe replays during the run", BWS_IN_COUNT,
         BWS_DECIDES, BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_SLOT, BWS_PEERS_PAST,
         .min_errors = 10,
         .low = {BWS_VERDICT_ODD, "link_errors", "likely a bad card, riser or slot"})
QUANTITY(NVLINK_ERRORS, "nvlink_errors", "NVLink errors", BWS_IN_COUNT, BWS_NOTED, BWS_EVENTS,
         BWS_LOWER_IS_BETTER, BWS_BY_SLOT, .min_errors = 255)
QUANTITY(NVLINK_ERROR_GROWTH, "nvlink_error_growth", "NVLink errors during the run", BWS_IN_COUNT,
         BWS_DECIDES, BWS_MAJORITY, BWS_LOWER_IS_BETTER, BWS_BY_SLOT, BWS_PEERS_PAST,
         .min_errors = 1, .low = {BWS_VERDICT_ODD, "link_errors", "likely a bad NVLink"})
