/* What is known of a host besides its speed: settings, clocks, links and error counters. */
#include "judge/observe/health.h"

#include <string.h>

#include "util/stats.h"

#define SOFTWARE_THERMAL_SLOWDOWN 0x20

typedef struct {
    const bws_survey *survey;
    bws_judged_host *host;
    bws_observation of; /* the device or part whose facts come next */
} lister;

void bws_observe_evidence(bws_judged_host *host, const bws_observation *of,
                          bws_quantity_id quantity, double value, bool applies)
{
    const bws_judgement *judgement = host->judgement;
    bool is_known = value >= 0, is_judged = bws_quantities[quantity].role != BWS_SHOWN;
    if (is_known ? !is_judged && !judgement->is_detailed
                 : !applies || host->row != judgement->shown)
        return;
    bws_observation fact = *of;
    fact.quantity = quantity;
    fact.value = is_known ? value : NAN;
    bws_observe(host, fact);
}

static void add_if(lister *to, bool applies, bws_quantity_id quantity, double number)
{
    bws_observe_evidence(to->host, &to->of, quantity, number, applies);
}

static void add(lister *to, bws_quantity_id quantity, double number)
{
    add_if(to, true, quantity, number);
}

static void add_text(lister *to, bws_quantity_id quantity, const char *text)
{
    to->of.text = text;
    add(to, quantity, *text ? (double)bws_name_id(text) : NAN);
    to->of.text = NULL;
}

static void list_host_errors(lister *to)
{
    bws_row_range range = bws_rows_of_host(to->survey, BWS_ECC_COUNTS, to->host->row);
    const bws_ecc_count *first = NULL, *last = NULL;
    int64_t uncorrected = -1;
    for (size_t i = range.first; i < range.end; i++) {
        const bws_ecc_count *row = &to->survey->ecc_counts.at[i];
        uncorrected = BWS_MAX(uncorrected, row->uncorrected > 0 ? row->uncorrected : -1);
        if (strcmp(row->dimm, BWS_ALL_DIMMS) != 0)
            continue;
        uncorrected = BWS_MAX(uncorrected, row->uncorrected);
        if (row->corrected >= 0) {
            first = first ? first : row;
            last = row;
        }
    }
    add(to, BWS_Q_ECC_CORRECTED, last ? (double)last->corrected : -1);
    add(to, BWS_Q_ECC_GROWTH, last != first ? (double)(last->corrected - first->corrected) : -1);
    add(to, BWS_Q_ECC_UNCORRECTED, (double)uncorrected);
}

static void list_host(lister *to)
{
    const bws_host *host = to->host->row;
    add_text(to, BWS_Q_BIOS, host->bios_version);
    add_text(to, BWS_Q_MICROCODE, host->microcode);
    add_text(to, BWS_Q_OS_KERNEL, host->os_kernel);
    add_text(to, BWS_Q_GOVERNOR, host->governor);
    add(to, BWS_Q_MAX_CLOCK, host->max_clock_mhz);
    add_text(to, BWS_Q_HUGE_PAGES, host->huge_pages);
    if (host->gpus || *host->driver)
        add_text(to, BWS_Q_DRIVER, host->driver);
    list_host_errors(to);
}

typedef struct {
    int32_t width, generation;
} pcie_link;

typedef struct {
    int64_t least, most, growth;
} counter;

/* Over all of its rows; -1 where none knows. */
typedef struct {
    pcie_link any, loaded;
    int32_t throttle_reasons, remap_failed, remap_pending, remapped_corrected, remapped_uncorrected,
        xid;
    int64_t uncorrected, nvlinks;
    counter corrected, pcie_replays, nvlink_errors;
} device_evidence;

static int64_t least_known(int64_t a, int64_t b)
{
    return a < 0 || (b >= 0 && b < a) ? b : a;
}

static void widen(pcie_link *link, const bws_evidence *seen)
{
    link->width = BWS_MAX(link->width, seen->pcie_width ? seen->pcie_width : -1);
    link->generation =
        BWS_MAX(link->generation, seen->pcie_generation ? seen->pcie_generation : -1);
}

static void read_counter(counter *all, int64_t count, int64_t growth)
{
    all->growth = BWS_MAX(all->growth, growth);
    /* Imported rows may have only the counter, which never falls. */
    if (count >= 0 && all->most >= 0)
        all->growth = BWS_MAX(all->growth, BWS_MAX(count - all->least, all->most - count));
    all->least = least_known(all->least, count);
    all->most = BWS_MAX(all->most, count);
}

static void add_row(device_evidence *all, const bws_evidence *seen)
{
    widen(&all->any, seen);
    if (seen->throttle_reasons >= 0)
        all->throttle_reasons = BWS_MAX(all->throttle_reasons, 0) | seen->throttle_reasons;
    all->uncorrected = BWS_MAX(all->uncorrected, seen->ecc_uncorrected);
    all->remap_failed = BWS_MAX(all->remap_failed, seen->row_remap_failed);
    all->remap_pending = BWS_MAX(all->remap_pending, seen->row_remap_pending);
    all->remapped_corrected = BWS_MAX(all->remapped_corrected, seen->rows_remapped_corrected);
    all->remapped_uncorrected = BWS_MAX(all->remapped_uncorrected, seen->rows_remapped_uncorrected);
    all->xid = BWS_MAX(all->xid, seen->xid);
    all->nvlinks = least_known(all->nvlinks, seen->nvlinks_active);
    read_counter(&all->corrected, seen->ecc_corrected, seen->ecc_corrected_growth);
    read_counter(&all->pcie_replays, seen->pcie_replays, seen->pcie_replay_growth);
    read_counter(&all->nvlink_errors, seen->nvlink_errors, seen->nvlink_error_growth);
}

/* NVML reports a hardware slowdown for a moment while the clock changes, and a software thermal one
 * now and then on GPUs that lose nothing by it. Clears those, and returns the readings with one. */
static int clear_brief_slowdowns(bws_device_rows rows, int32_t *reasons)
{
    int known = 0, hardware = 0, thermal = 0;
    BWS_EACH (row, rows) {
        int32_t seen = row->evidence.throttle_reasons;
        known += seen >= 0;
        hardware += seen >= 0 && seen & BWS_HARDWARE_SLOWDOWN;
        thermal += seen >= 0 && seen & SOFTWARE_THERMAL_SLOWDOWN;
    }
    if (hardware == 1 && known > 2)
        *reasons &= ~BWS_HARDWARE_SLOWDOWN;
    if (!thermal || 3 * thermal > known)
        return 0;
    *reasons &= ~SOFTWARE_THERMAL_SLOWDOWN;
    return thermal;
}

/* The higher of two middle readings, so that it is low only where most are. Other processes draw
 * power that costs a GPU its clocks. */
static double usual_reading(bws_device_rows rows, size_t offset)
{
    bws_reals known = {0};
    BWS_EACH (row, rows) {
        int16_t reading = *(const int16_t *)((const char *)&row->evidence + offset);
        if (reading > 0 && row->evidence.gpu_processes <= 0)
            BWS_PUSH(known, reading);
    }
    bws_sort_reals(known.at, known.count);
    double usual = known.count ? known.at[known.count / 2] : NAN;
    free(known.at);
    return usual;
}

#define USUAL(rows, field) usual_reading(rows, offsetof(bws_evidence, field))

static void list_device(lister *to, const bws_device *device, bws_device_rows rows)
{
    device_evidence all;
    memset(&all, 0xff, sizeof all); /* -1 throughout */
    bool is_gpu = device->kind == BWS_KIND_GPU, is_detailed = to->host->judgement->is_detailed;
    bws_reals slowest = {0}, huge_pages = {0};
    BWS_EACH (row, rows) {
        const bws_evidence *seen = &row->evidence;
        add_row(&all, seen);
        if (is_gpu && bws_access_of(to->survey, row)->memory == BWS_AT_HOST)
            widen(&all.loaded, seen);
        if (is_detailed && seen->slowest_thread_percent >= 0)
            BWS_PUSH(slowest, seen->slowest_thread_percent);
        if (!is_gpu && !isnan(seen->huge_page_share) && !bws_level_is_cached(row->level))
            BWS_PUSH(huge_pages, seen->huge_page_share);
    }
    int hot_readings =
        all.throttle_reasons > 0 ? clear_brief_slowdowns(rows, &all.throttle_reasons) : 0;
    to->of = (bws_observation){.device = device, .variant = bws_model_of(device, rows)};
    if (!is_gpu) {
        add(to, BWS_Q_FREE_MEMORY, (double)device->free_bytes);
        add(to, BWS_Q_FRAGMENTED, device->fragmented_share);
        add(to, BWS_Q_DOMAIN_MEMORY, (double)device->memory_bytes);
        add(to, BWS_Q_HUGE_PAGE_SHARE, bws_median(huge_pages.at, huge_pages.count));
    }
    if (is_gpu || is_detailed) /* a CPU's is read once its probe has ended, so it is only shown */
        add(to, BWS_Q_CLOCK, USUAL(rows, clock_mhz));
    add_if(to, !is_gpu, BWS_Q_SLOWEST_THREAD, bws_median(slowest.at, slowest.count));
    add_if(to, is_gpu, BWS_Q_MEMORY_CLOCK, USUAL(rows, memory_clock_mhz));
    add_if(to, is_gpu, BWS_Q_POWER_LIMIT, USUAL(rows, power_limit_watts));
    add_if(to, is_gpu, BWS_Q_THROTTLE_REASONS, all.throttle_reasons);
    add_if(to, false, BWS_Q_BRIEF_HEAT, hot_readings ? hot_readings : -1);
    add_if(to, is_gpu, BWS_Q_ECC_CORRECTED, (double)all.corrected.most);
    add_if(to, is_gpu, BWS_Q_ECC_GROWTH, (double)all.corrected.growth);
    add_if(to, is_gpu, BWS_Q_ECC_UNCORRECTED, (double)all.uncorrected);
    add_if(to, is_gpu, BWS_Q_REMAP_FAILED, all.remap_failed);
    add_if(to, is_gpu, BWS_Q_REMAP_PENDING, all.remap_pending);
    add_if(to, false, BWS_Q_REMAPPED_CORRECTED, all.remapped_corrected);
    add_if(to, false, BWS_Q_REMAPPED_UNCORRECTED, all.remapped_uncorrected);
    add_if(to, false, BWS_Q_XID, all.xid);
    if (all.any.width > 0 || all.any.generation > 0)
        to->of.variant = bws_words(to->host->judgement, "%s %s", to->of.variant, device->name);
    /* An idle link slows down, so its best counts, and that under a transfer where there was one.
     * Unknown ones are not listed, since the link of a GH200 is not PCIe. */
    add_if(to, false, BWS_Q_PCIE_WIDTH, all.loaded.width > 0 ? all.loaded.width : all.any.width);
    add_if(to, false, BWS_Q_PCIE_GENERATION,
           all.loaded.generation > 0 ? all.loaded.generation : all.any.generation);
    add_if(to, false, BWS_Q_PCIE_REPLAYS, (double)all.pcie_replays.most);
    add_if(to, false, BWS_Q_PCIE_REPLAY_GROWTH, (double)all.pcie_replays.growth);
    add_if(to, is_gpu, BWS_Q_NVLINKS, (double)all.nvlinks);
    add_if(to, false, BWS_Q_NVLINK_ERRORS, (double)all.nvlink_errors.most);
    add_if(to, false, BWS_Q_NVLINK_ERROR_GROWTH, (double)all.nvlink_errors.growth);
    free(slowest.at);
    free(huge_pages.at);
}

static void list_dimms(lister *to)
{
    bws_row_range range = bws_rows_of_host(to->survey, BWS_DIMMS, to->host->row);
    for (size_t i = range.first; i < range.end; i++) {
        const bws_dimm *dimm = &to->survey->dimms.at[i];
        to->of = (bws_observation){.part = dimm->slot};
        add(to, BWS_Q_DIMM_SIZE, (double)dimm->size_bytes);
        add(to, BWS_Q_DIMM_SPEED, dimm->speed_mts);
    }
}

void bws_observe_health(bws_judged_host *host)
{
    lister to = {host->judgement->survey, host};
    list_host(&to);
    BWS_EACH (device, host->devices) {
        bws_device_rows rows = bws_rows_of_device(host->judgement->survey, device);
        if (rows.count && device->kind != BWS_KIND_NET) /* its evidence is the adapters' */
            list_device(&to, device, rows);
    }
    if (host->judgement->is_detailed)
        list_dimms(&to);
}
