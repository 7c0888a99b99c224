#include "cuda/nvml.h"

#include <math.h>

enum { CORRECTED, UNCORRECTED };
enum { SM_CLOCK = 1, MEMORY_CLOCK = 2 };
enum { LINK_REPLAYS, LINK_RECOVERIES };
#define SINCE_DRIVER_LOADED 0
#define MAX_NVLINKS 36
#define DIE_SENSOR 0

#define ASK(function, ...) BWS_NVML_ASK(gpu->nvml, function, gpu->card, __VA_ARGS__)

static int64_t ecc_count(const bws_nvml_gpu *gpu, int type)
{
    unsigned long long count;
    return ASK(ecc, type, SINCE_DRIVER_LOADED, &count) ? (int64_t)BWS_MIN(count, INT64_MAX) : -1;
}

/* CRC errors are left out, since sound links have some. A sum that lacks a link is unknown. */
static int64_t nvlink_errors(const bws_nvml_gpu *gpu)
{
    int64_t sum = -1;
    for (unsigned link = 0; gpu->nvml && gpu->nvml->nvlink_errors && link < MAX_NVLINKS; link++)
        for (int counter = LINK_REPLAYS; counter <= LINK_RECOVERIES; counter++) {
            unsigned long long count;
            int rc = gpu->nvml->nvlink_errors(gpu->card, link, counter, &count);
            if (rc && rc != BWS_NVML_INVALID_ARGUMENT && rc != BWS_NVML_NOT_SUPPORTED)
                return -1;
            if (!rc)
                sum = BWS_MAX(sum, 0) + (int64_t)BWS_MIN(count, INT64_MAX / 1024);
        }
    return sum;
}

bws_gpu_errors bws_nvml_count_errors(const bws_nvml_gpu *gpu)
{
    unsigned replays;
    return (bws_gpu_errors){ecc_count(gpu, CORRECTED),
                            ASK(pcie_replays, &replays) ? (int64_t)replays : -1,
                            nvlink_errors(gpu)};
}

static int64_t growth(int64_t before, int64_t now)
{
    return before >= 0 && now >= 0 ? BWS_MAX(now - before, 0) : -1;
}

static int32_t capped(int64_t count)
{
    return (int32_t)BWS_MIN(count, INT32_MAX);
}

/* A link that the card does not have is refused. After any other error the count would be too low.
 */
static int8_t active_nvlinks(const bws_nvml_gpu *gpu)
{
    int known = 0, active = 0;
    for (unsigned link = 0; gpu->nvml->nvlink_state && link < MAX_NVLINKS; link++) {
        unsigned state;
        int rc = gpu->nvml->nvlink_state(gpu->card, link, &state);
        if (rc && rc != BWS_NVML_INVALID_ARGUMENT && rc != BWS_NVML_NOT_SUPPORTED)
            return -1;
        known += !rc;
        active += !rc && state;
    }
    return (int8_t)(known ? active : -1);
}

/* -1 for a value that no working GPU has. */
static int figure(unsigned value, unsigned most)
{
    return value && value <= most ? (int)value : -1;
}

void bws_nvml_read_health(const bws_nvml_gpu *gpu, const bws_gpu_errors *at_start,
                          bws_evidence *evidence)
{
    if (!gpu->nvml)
        return;
    bws_gpu_errors now = bws_nvml_count_errors(gpu);
    evidence->ecc_corrected = now.ecc_corrected;
    evidence->ecc_uncorrected = ecc_count(gpu, UNCORRECTED);
    evidence->ecc_corrected_growth = growth(at_start->ecc_corrected, now.ecc_corrected);
    evidence->pcie_replays = at_start->pcie_replays < 0 ? -1 : capped(now.pcie_replays);
    evidence->pcie_replay_growth = capped(growth(at_start->pcie_replays, now.pcie_replays));
    evidence->nvlink_errors = capped(now.nvlink_errors);
    evidence->nvlink_error_growth = capped(growth(at_start->nvlink_errors, now.nvlink_errors));
    unsigned corrected_rows, uncorrected_rows, pending, failed, milliwatts;
    if (ASK(remapped_rows, &corrected_rows, &uncorrected_rows, &pending, &failed)) {
        evidence->row_remap_pending = (int8_t)(pending != 0);
        evidence->row_remap_failed = (int8_t)(failed != 0);
    }
    if (ASK(power_limit, &milliwatts))
        evidence->power_limit_watts = (int16_t)figure(milliwatts / 1000, INT16_MAX);
    evidence->nvlinks_active = active_nvlinks(gpu);
}

static int16_t clock_mhz(const bws_nvml_gpu *gpu, int clock)
{
    unsigned mhz;
    return (int16_t)(ASK(clock, clock, &mhz) ? figure(mhz, INT16_MAX) : -1);
}

bws_sensor_values bws_nvml_read_sensors(const bws_nvml_gpu *gpu)
{
    unsigned celsius, milliwatts;
    int mhz = clock_mhz(gpu, SM_CLOCK);
    return (bws_sensor_values){mhz > 0 ? 1e6 * mhz : NAN,
                               ASK(temperature, DIE_SENSOR, &celsius) && celsius ? (double)celsius
                                                                                 : NAN,
                               ASK(power, &milliwatts) && milliwatts ? milliwatts / 1e3 : NAN};
}

static int8_t link_figure(const bws_nvml_gpu *gpu, bws_nvml_number_getter get)
{
    unsigned value;
    return (int8_t)(get && get(gpu->card, &value) == 0 ? figure(value, INT8_MAX) : -1);
}

void bws_nvml_read_speeds(const bws_nvml_gpu *gpu, bool has_pcie_link, bws_evidence *evidence)
{
    if (!gpu->nvml)
        return;
    unsigned long long reasons;
    evidence->throttle_reasons = ASK(throttle, &reasons) ? (int32_t)(reasons & INT32_MAX) : -1;
    evidence->clock_mhz = clock_mhz(gpu, SM_CLOCK);
    evidence->memory_clock_mhz = clock_mhz(gpu, MEMORY_CLOCK);
    if (!has_pcie_link)
        return;
    evidence->pcie_width = link_figure(gpu, gpu->nvml->width);
    evidence->pcie_generation = link_figure(gpu, gpu->nvml->generation);
    evidence->pcie_max_width = link_figure(gpu, gpu->nvml->max_width);
    evidence->pcie_max_generation = link_figure(gpu, gpu->nvml->max_generation);
}
