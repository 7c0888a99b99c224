#include "cuda/nvml.h"

#include <math.h>

enum { CORRECTED, UNCORRECTED };
enum { SM_CLOCK = 1, MEMORY_CLOCK = 2 };
#define SINCE_DRIVER_LOADED 0
#define MAX_NVLINKS 36
#define DIE_SENSOR 0

#define ASK(function, ...) BWS_NVML_ASK(gpu->nvml, function, gpu->card, __VA_ARGS__)

static int64_t ecc_count(const bws_nvml_gpu *gpu, int type)
{
    unsigned long long count;
    return ASK(ecc, type, SINCE_DRIVER_LOADED, &count) ? (int64_t)BWS_MIN(count, INT64_MAX) : -1;
}

int64_t bws_nvml_corrected_errors(const bws_nvml_gpu *gpu)
{
    return ecc_count(gpu, CORRECTED);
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

void bws_nvml_read_health(const bws_nvml_gpu *gpu, int64_t corrected_at_start,
                          bws_evidence *evidence)
{
    if (!gpu->nvml)
        return;
    evidence->ecc_corrected = ecc_count(gpu, CORRECTED);
    evidence->ecc_uncorrected = ecc_count(gpu, UNCORRECTED);
    if (evidence->ecc_corrected >= 0 && corrected_at_start >= 0)
        evidence->ecc_corrected_growth = BWS_MAX(0, evidence->ecc_corrected - corrected_at_start);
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
