/* How much hardware each host has. */
#include "judge/observe/sources.h"

static int32_t count_devices(const bws_judged_host *host, bws_device_kind kind)
{
    int32_t count = 0;
    BWS_EACH (device, host->devices)
        count += device->kind == kind;
    return count;
}

/* Files of 0.1.0 count a GPU's memory as the host's where hwloc showed it as a NUMA domain. In such
 * a file, the count of domains takes in every NUMA device. */
static bws_host without_gpu_memory(const bws_judged_host *host)
{
    bws_host row = *host->row;
    if (row.numa_domains != count_devices(host, BWS_KIND_NUMA))
        return row;
    BWS_EACH (device, host->devices)
        if (device->kind == BWS_KIND_NUMA && bws_is_gpu_memory(device->memory_kind)) {
            row.numa_domains--;
            if (device->memory_bytes > 0 && device->memory_bytes < row.memory_bytes)
                row.memory_bytes -= device->memory_bytes;
        }
    return row;
}

/* A host with none of something is another configuration, and sets no standard for the others. */
static void observe_amount(bws_judged_host *host, bws_quantity_id quantity, int64_t amount)
{
    bws_observe(host, (bws_observation){.quantity = quantity,
                                        .value = amount >= 0 ? (double)amount : NAN,
                                        .is_no_peer = amount == 0})
        ->decides = amount > 0 || (amount == 0 && host->judgement->past);
}

/* An imported host has no inventory, so its devices with rows are counted. */
static void observe_devices(bws_judged_host *host, bws_quantity_id quantity, bws_device_kind kind)
{
    BWS_EACH (device, host->devices)
        if (device->kind == kind) {
            bws_observe(host, (bws_observation){
                                  .quantity = quantity,
                                  .variant = bws_model_of(
                                      device, bws_rows_of_device(host->judgement->survey, device)),
                                  .value = count_devices(host, kind)});
            return;
        }
}

void bws_observe_inventory(bws_judged_host *host)
{
    bws_host row = without_gpu_memory(host);
    observe_amount(host, BWS_Q_MEMORY, row.memory_bytes);
    observe_amount(host, BWS_Q_CORES, row.cores_total);
    /* Unsupported GPUs are counted apart, since files of 0.1.0 do not know of them. */
    observe_amount(host, BWS_Q_UNSUPPORTED_GPUS, row.unsupported_gpus);
    if (row.gpus >= 0)
        observe_amount(host, BWS_Q_GPUS, (int64_t)row.gpus - BWS_MAX(row.unsupported_gpus, 0));
    else
        observe_devices(host, BWS_Q_IMPORTED_GPUS, BWS_KIND_GPU);
    if (row.numa_domains >= 0)
        observe_amount(host, BWS_Q_NUMA_DOMAINS, row.numa_domains);
    else
        observe_devices(host, BWS_Q_IMPORTED_DOMAINS, BWS_KIND_NUMA);
}
