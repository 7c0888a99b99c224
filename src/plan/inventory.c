#include "plan/inventory.h"

#include "topology/gpus.h"

static void describe_domain(bws_device *row, const bws_domain *domain, const char *cpu_model)
{
    row->model = cpu_model;
    row->memory_kind = domain->memory_kind;
    row->memory_bytes = domain->memory_bytes;
    row->memory_side_cache_bytes = domain->memory_side_cache_bytes;
    row->free_bytes = domain->free_bytes;
    row->fragmented_share = domain->fragmented_share;
}

static void describe_gpu(bws_device *row, const bws_gpu *gpu)
{
    row->model = gpu->model;
    row->memory_kind = gpu->memory_kind;
    row->memory_bytes = gpu->memory_bytes;
    row->vendor = bws_gpu_vendor_names[gpu->vendor];
    row->uuid = gpu->uuid;
    if (gpu->is_blameless)
        row->blameless = 1;
    row->pci_address = gpu->pci_address;
}

static void add_device(bws_survey *survey, const char *host, const bws_topology *topology,
                       const bws_planned_device *device, const int *ranks)
{
    bws_device row;
    bws_row_clear(BWS_DEVICES, &row);
    char *cpus = bws_cpu_set_text(&device->cpu_set), nearest[24];
    row.host = host;
    row.name = device->name;
    row.run = 1;
    row.kind = device->kind;
    row.status = device->status;
    row.reason = device->reason;
    row.rank = device->rank < 0 ? -1 : ranks[device->rank];
    row.wave = device->wave;
    row.cpus = cpus;
    row.cores_owned = device->cores_owned;
    row.cores_total = device->cores_total;
    row.domains_per_package = device->domains_per_package;
    row.peak_bytes_per_s = device->peak_bytes_per_s;
    row.l1_bytes = device->cache_bytes[0];
    row.l2_bytes = device->cache_bytes[1];
    row.l3_bytes = device->cache_bytes[2];
    row.last_level_bytes = device->last_level_bytes ? device->last_level_bytes : -1;
    row.cache_total_bytes = device->cache_total_bytes ? device->cache_total_bytes : -1;
    if (device->gpu)
        describe_gpu(&row, device->gpu);
    else
        describe_domain(&row, device->domain, topology->cpu_model);
    if (device->gpu && device->domain)
        row.nearest_numa = BWS_FORMAT(nearest, "numa%d", device->domain->os_index);
    bws_survey_add(survey, BWS_DEVICES, &row);
    free(cpus);
}

bws_host *bws_add_inventory(bws_survey *survey, const char *host, const bws_topology *topology,
                            const bws_plan *plan, const int *ranks, size_t rank_count)
{
    BWS_EACH (device, plan->devices)
        add_device(survey, host, topology, device, ranks);

    bws_host row;
    bws_row_clear(BWS_HOSTS, &row);
    row.name = host;
    row.run = 1;
    row.absent = 0;
    row.cpu_model = topology->cpu_model;
    row.os_kernel = topology->os_kernel;
    row.bios_version = topology->bios_version;
    row.chassis_serial = topology->chassis_serial;
    row.governor = topology->governor;
    row.huge_pages = topology->huge_pages;
    row.max_clock_mhz = topology->max_clock_mhz;
    row.virtual_machine = topology->virtual_machine;
    row.rdma_ports = topology->rdma_ports;
    row.microcode = topology->microcode;
    if (topology->population.filled) {
        row.filled_channels = topology->population.filled;
        row.empty_channels = topology->population.empty;
        row.least_channel_bytes = topology->population.least_bytes;
        row.most_channel_bytes = topology->population.most_bytes;
    }
    BWS_EACH (gpu, topology->gpus)
        if (*gpu->driver)
            row.driver = gpu->driver;
    row.ranks = (int32_t)rank_count;
    row.numa_domains = 0;
    BWS_EACH (domain, topology->domains) {
        if (bws_is_gpu_memory(domain->memory_kind))
            continue;
        row.numa_domains++;
        if (domain->memory_bytes > 0)
            row.memory_bytes = BWS_MAX(row.memory_bytes, 0) + domain->memory_bytes;
    }
    BWS_EACH (cpu, topology->cpus) {
        row.packages = BWS_MAX(row.packages, cpu->package + 1);
        row.cores_total = BWS_MAX(row.cores_total, cpu->core + 1);
    }
    row.unsupported_gpus = bws_gpus_count_cards(&topology->gpus, false);
    row.gpus = bws_gpus_count_cards(&topology->gpus, true) + row.unsupported_gpus;
    return bws_survey_add(survey, BWS_HOSTS, &row);
}
