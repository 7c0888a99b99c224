#include "cuda/nvml.h"

#include <math.h>

#include "util/clock.h"

enum { CORRECTED, UNCORRECTED };
enum { SM_CLOCK = 1, MEMORY_CLOCK = 2 };
enum { LINK_REPLAYS, LINK_RECOVERIES };
#define SINCE_DRIVER_LOADED 0
#define MAX_NVLINKS 36
#define DIE_SENSOR 0
#define XID_EVENTS 8
#define MEMORY_TEMPERATURE_FIELD 82
#define FIRST_SLOWDOWN_FIELD 269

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

static bws_gpu_errors count_errors(const bws_nvml_gpu *gpu)
{
    unsigned replays;
    return (bws_gpu_errors){ecc_count(gpu, CORRECTED),
                            ASK(pcie_replays, &replays) ? (int64_t)replays : -1,
                            nvlink_errors(gpu)};
}

bws_nvml_watch bws_nvml_start_watch(const bws_nvml_gpu *gpu)
{
    bws_nvml_watch watch = {count_errors(gpu), .xid = -1};
    if (!BWS_NVML_ASK(gpu->nvml, create_events, &watch.events))
        watch.events = NULL;
    else if (gpu->nvml->next_event && ASK(register_events, XID_EVENTS, watch.events))
        watch.xid = 0;
    return watch;
}

void bws_nvml_end_watch(const bws_nvml_gpu *gpu, const bws_nvml_watch *watch)
{
    if (watch->events)
        (void)BWS_NVML_ASK(gpu->nvml, free_events, watch->events);
}

/* The first names the fault, and those after it are mostly its effects. */
static int16_t first_xid(const bws_nvml_gpu *gpu, bws_nvml_watch *watch)
{
    bws_nvml_event event;
    if (watch->xid)
        return watch->xid;
    int rc = gpu->nvml->next_event(watch->events, &event, 1);
    if (!rc)
        watch->xid = (int16_t)BWS_MIN(event.data, INT16_MAX);
    return (int16_t)(rc && rc != BWS_NVML_TIMEOUT ? -1 : watch->xid);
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

void bws_nvml_read_health(const bws_nvml_gpu *gpu, bws_nvml_watch *watch, bws_evidence *evidence)
{
    if (!gpu->nvml)
        return;
    const bws_gpu_errors *at_start = &watch->at_start;
    bws_gpu_errors now = count_errors(gpu);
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
        evidence->rows_remapped_corrected = (int16_t)BWS_MIN(corrected_rows, INT16_MAX);
        evidence->rows_remapped_uncorrected = (int16_t)BWS_MIN(uncorrected_rows, INT16_MAX);
    }
    if (ASK(power_limit, &milliwatts))
        evidence->power_limit_watts = (int16_t)figure(milliwatts / 1000, INT16_MAX);
    evidence->nvlinks_active = active_nvlinks(gpu);
    evidence->xid = first_xid(gpu, watch);
}

static int16_t clock_mhz(const bws_nvml_gpu *gpu, int clock)
{
    unsigned mhz;
    return (int16_t)(ASK(clock, clock, &mhz) ? figure(mhz, INT16_MAX) : -1);
}

static double field_value(const bws_nvml_gpu *gpu, unsigned id)
{
    bws_nvml_field field = {id};
    if (!ASK(fields, 1, &field) || field.error)
        return NAN;
    if (field.type == BWS_NVML_UNSIGNED_INT)
        return field.value.narrow;
    bool is_wide =
        field.type == BWS_NVML_UNSIGNED_LONG || field.type == BWS_NVML_UNSIGNED_LONG_LONG;
    return is_wide ? (double)field.value.wide : NAN;
}

/* Since the last reading. The slowdowns can overlap, so the longest counts. The power cap is left
 * out, since a soak is meant to reach it. */
static double throttled_share(const bws_nvml_gpu *gpu, bws_nvml_watch *watch)
{
    int64_t now_ns = bws_now_ns(), then_ns = watch->sensors_read_ns;
    double longest_ns = 0;
    bool is_known = then_ns > 0;
    for (unsigned i = 0; i < BWS_NVML_SLOWDOWNS; i++) {
        double total_ns = field_value(gpu, FIRST_SLOWDOWN_FIELD + i);
        is_known &= total_ns >= watch->slowdowns_ns[i];
        longest_ns = fmax(longest_ns, total_ns - watch->slowdowns_ns[i]);
        watch->slowdowns_ns[i] = total_ns;
    }
    watch->sensors_read_ns = now_ns;
    return is_known ? fmin(longest_ns / (double)(now_ns - then_ns), 1) : NAN;
}

/* NVML gives 0 for a sensor that is not there. */
static double if_positive(double value)
{
    return value > 0 ? value : NAN;
}

bws_sensor_values bws_nvml_read_sensors(const bws_nvml_gpu *gpu, bws_nvml_watch *watch)
{
    unsigned celsius, milliwatts, limit;
    double watts = ASK(power, &milliwatts) ? if_positive(milliwatts / 1e3) : NAN;
    return (bws_sensor_values){
        .clock_hz = if_positive(1e6 * clock_mhz(gpu, SM_CLOCK)),
        .temperature_celsius = ASK(temperature, DIE_SENSOR, &celsius) ? if_positive(celsius) : NAN,
        .power_watts = watts,
        .memory_temperature_celsius = if_positive(field_value(gpu, MEMORY_TEMPERATURE_FIELD)),
        .power_share = ASK(power_limit, &limit) ? watts / if_positive(limit / 1e3) : NAN,
        .throttled_share = throttled_share(gpu, watch)};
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
