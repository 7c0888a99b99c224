/* What is known of a host besides its speed: settings, clocks, links and error counters. */
#include <string.h>

#include "judge/observe/sources.h"
#include "util/stats.h"

typedef struct {
    const bws_survey *survey;
    bws_judged_host *host;
    bws_observation of; /* the device or part whose facts come next */
} lister;

/* `applies` says whether the part could have it, so that its page may call it unknown. */
static void add_value(lister *to, bws_quantity_id quantity, double value, const char *text,
                      bool applies)
{
    bool is_known = !isnan(value), is_judged = bws_quantities[quantity].role != BWS_SHOWN;
    if (to->host->judgement->is_detailed ? !is_known && !applies : !is_known || !is_judged)
        return;
    to->of.quantity = quantity;
    to->of.value = value;
    to->of.text = text;
    bws_observe(to->host, to->of);
}

static void add_if(lister *to, bool applies, bws_quantity_id quantity, double number)
{
    add_value(to, quantity, number >= 0 ? number : NAN, NULL, applies);
}

static void add(lister *to, bws_quantity_id quantity, double number)
{
    add_if(to, true, quantity, number);
}

static void add_text(lister *to, bws_quantity_id quantity, const char *text)
{
    add_value(to, quantity, *text ? (double)bws_name_id(text) : NAN, text, true);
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

/* Over all of its rows; -1 where none knows. */
typedef struct {
    pcie_link any, loaded;
    int32_t throttle_reasons, remap_failed, remap_pending;
    int64_t uncorrected, growth, least_corrected, most_corrected;
    int64_t nvlinks, memory_clock, power_limit;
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

static void add_row(device_evidence *all, const bws_evidence *seen)
{
    widen(&all->any, seen);
    if (seen->throttle_reasons >= 0)
        all->throttle_reasons = BWS_MAX(all->throttle_reasons, 0) | seen->throttle_reasons;
    all->uncorrected = BWS_MAX(all->uncorrected, seen->ecc_uncorrected);
    all->remap_failed = BWS_MAX(all->remap_failed, seen->row_remap_failed);
    all->remap_pending = BWS_MAX(all->remap_pending, seen->row_remap_pending);
    all->nvlinks = least_known(all->nvlinks, seen->nvlinks_active);
    all->memory_clock = least_known(all->memory_clock, seen->memory_clock_mhz);
    all->power_limit = least_known(all->power_limit, seen->power_limit_watts);
    all->growth = BWS_MAX(all->growth, seen->ecc_corrected_growth);
    /* Imported rows may have only the counter, which never falls. */
    if (seen->ecc_corrected >= 0 && all->most_corrected >= 0)
        all->growth = BWS_MAX(all->growth, BWS_MAX(seen->ecc_corrected - all->least_corrected,
                                                   all->most_corrected - seen->ecc_corrected));
    all->least_corrected = least_known(all->least_corrected, seen->ecc_corrected);
    all->most_corrected = BWS_MAX(all->most_corrected, seen->ecc_corrected);
}

/* NVML also reports a hardware slowdown for a moment while the clock changes. */
static bool has_lone_slowdown(bws_device_rows rows)
{
    size_t known = 0, slowed = 0;
    BWS_EACH (row, rows) {
        int32_t reasons = row->evidence.throttle_reasons;
        known += reasons >= 0;
        slowed += reasons >= 0 && reasons & BWS_HARDWARE_SLOWDOWN;
    }
    return slowed == 1 && known > 2;
}

static void list_device(lister *to, const bws_device *device, bws_device_rows rows)
{
    device_evidence all;
    memset(&all, 0xff, sizeof all); /* -1 throughout */
    bool is_gpu = device->kind == BWS_KIND_GPU, is_detailed = to->host->judgement->is_detailed;
    bws_reals clocks = {0}, slowest = {0}, huge_pages = {0};
    BWS_EACH (row, rows) {
        const bws_evidence *seen = &row->evidence;
        add_row(&all, seen);
        if (is_gpu && bws_access_of(to->survey, row)->memory == BWS_AT_HOST)
            widen(&all.loaded, seen);
        if (is_detailed && seen->clock_mhz > 0)
            BWS_PUSH(clocks, seen->clock_mhz);
        if (is_detailed && seen->slowest_thread_percent >= 0)
            BWS_PUSH(slowest, seen->slowest_thread_percent);
        if (!is_gpu && !isnan(seen->huge_page_share) && !bws_level_is_cached(row->level))
            BWS_PUSH(huge_pages, seen->huge_page_share);
    }
    if (all.throttle_reasons > 0 && has_lone_slowdown(rows))
        all.throttle_reasons &= ~BWS_HARDWARE_SLOWDOWN;
    to->of = (bws_observation){.device = device, .variant = bws_model_of(device, rows)};
    if (!is_gpu) {
        add(to, BWS_Q_FREE_MEMORY, (double)device->free_bytes);
        add(to, BWS_Q_FRAGMENTED, device->fragmented_share);
        add(to, BWS_Q_DOMAIN_MEMORY, (double)device->memory_bytes);
        add(to, BWS_Q_HUGE_PAGE_SHARE, bws_median(huge_pages.at, huge_pages.count));
    }
    add(to, BWS_Q_CLOCK, bws_median(clocks.at, clocks.count));
    add_if(to, !is_gpu, BWS_Q_SLOWEST_THREAD, bws_median(slowest.at, slowest.count));
    add_if(to, is_gpu, BWS_Q_MEMORY_CLOCK, (double)all.memory_clock);
    add_if(to, is_gpu, BWS_Q_POWER_LIMIT, (double)all.power_limit);
    add_if(to, is_gpu, BWS_Q_THROTTLE_REASONS, all.throttle_reasons);
    add_if(to, is_gpu, BWS_Q_ECC_CORRECTED, (double)all.most_corrected);
    add_if(to, is_gpu, BWS_Q_ECC_GROWTH, (double)all.growth);
    add_if(to, is_gpu, BWS_Q_ECC_UNCORRECTED, (double)all.uncorrected);
    add_if(to, is_gpu, BWS_Q_REMAP_FAILED, all.remap_failed);
    add_if(to, is_gpu, BWS_Q_REMAP_PENDING, all.remap_pending);
    /* An idle link slows down, so its best counts, and that under a transfer where there was one.
     * Unknown ones are not listed, since the link of a GH200 is not PCIe. */
    add_if(to, false, BWS_Q_PCIE_WIDTH, all.loaded.width > 0 ? all.loaded.width : all.any.width);
    add_if(to, false, BWS_Q_PCIE_GENERATION,
           all.loaded.generation > 0 ? all.loaded.generation : all.any.generation);
    add_if(to, is_gpu, BWS_Q_NVLINKS, (double)all.nvlinks);
    free(clocks.at);
    free(slowest.at);
    free(huge_pages.at);
}

static void list_adapters(lister *to)
{
    bws_row_range range = bws_rows_of_host(to->survey, BWS_ADAPTERS, to->host->row);
    for (size_t i = range.first; i < range.end; i++) {
        const bws_adapter *adapter = &to->survey->adapters.at[i];
        to->of = (bws_observation){.part = adapter->name, .variant = adapter->model};
        add(to, BWS_Q_PORT_UP, adapter->up);
        /* An adapter that is not in use may have turned its link down to save power. */
        if (adapter->up <= 0)
            continue;
        add(to, BWS_Q_PORT_RATE, adapter->rate_bytes_per_s);
        add_if(to, false, BWS_Q_PORT_WIDTH, adapter->link_width);
        add(to, BWS_Q_PCIE_WIDTH, adapter->pcie_width);
        add(to, BWS_Q_PCIE_GENERATION, adapter->pcie_generation);
    }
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

void bws_observe_health(bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts) {
        lister to = {judgement->survey, host};
        list_host(&to);
        BWS_EACH (device, host->devices) {
            bws_device_rows rows = bws_rows_of_device(host, device);
            if (rows.count && device->kind != BWS_KIND_NET) /* its evidence is the adapters' */
                list_device(&to, device, rows);
        }
        list_adapters(&to);
        if (judgement->is_detailed)
            list_dimms(&to);
    }
}
