#include "judge/observe/health.h"

#include <math.h>
#include <string.h>

#include "util/stats.h"
#include "util/units.h"

const bws_fact_type bws_fact_types[] = {
    [BWS_FACT_BIOS] = {"bios_version", "BIOS", BWS_AS_TEXT, .is_judged = true},
    [BWS_FACT_MICROCODE] = {"microcode", "microcode", BWS_AS_TEXT, .is_judged = true},
    [BWS_FACT_GOVERNOR] = {"governor", "governor", BWS_AS_TEXT, .is_judged = true},
    [BWS_FACT_HUGE_PAGES] = {"huge_pages", "huge pages", BWS_AS_TEXT, .is_judged = true},
    [BWS_FACT_DRIVER] = {"driver", "GPU driver", BWS_AS_TEXT, .is_judged = true},
    [BWS_FACT_OS_KERNEL] = {"os_kernel", "kernel", BWS_AS_TEXT},
    [BWS_FACT_MAX_CLOCK] = {"max_clock_mhz", "highest clock, MHz", BWS_AS_COUNT, .varies = true},
    [BWS_FACT_FREE_MEMORY] = {"free_bytes", "free memory", BWS_AS_BYTES, .varies = true},
    [BWS_FACT_FRAGMENTED] = {"fragmented_share", "of that, fragmented", BWS_AS_SHARE,
                             .varies = true},
    [BWS_FACT_CLOCK] = {"clock_mhz", "clock, MHz", BWS_AS_COUNT, .varies = true},
    [BWS_FACT_SLOWEST_THREAD] = {"slowest_thread_percent", "slowest core, % of like ones",
                                 BWS_AS_COUNT, .is_judged = true, .varies = true,
                                 .is_by_model = true},
    [BWS_FACT_MEMORY_CLOCK] = {"memory_clock_mhz", "memory clock, MHz", BWS_AS_COUNT,
                               .varies = true},
    [BWS_FACT_POWER_LIMIT] = {"power_limit_watts", "power limit, W", BWS_AS_COUNT},
    [BWS_FACT_THROTTLE_REASONS] = {"throttle_reasons", "clock reasons", BWS_AS_MASK,
                                   .is_judged = true},
    [BWS_FACT_ECC_CORRECTED] = {"ecc_corrected", "corrected ECC errors", BWS_AS_COUNT,
                                .varies = true},
    [BWS_FACT_ECC_GROWTH] = {"ecc_corrected_growth", "of those, during the run", BWS_AS_COUNT,
                             .is_judged = true, .varies = true, .is_by_model = true},
    [BWS_FACT_ECC_UNCORRECTED] = {"ecc_uncorrected", "uncorrected ECC errors", BWS_AS_COUNT,
                                  .is_judged = true},
    [BWS_FACT_REMAP_FAILED] = {"row_remap_failed", "row remapping failed", BWS_AS_FLAG,
                               .is_judged = true},
    [BWS_FACT_REMAP_PENDING] = {"row_remap_pending", "row remapping pending", BWS_AS_FLAG,
                                .is_judged = true},
    [BWS_FACT_NVLINKS] = {"nvlinks_active", "active NVLinks", BWS_AS_COUNT, .is_judged = true,
                          .varies = true},
    [BWS_FACT_PORT_UP] = {"up", "port up", BWS_AS_FLAG, .is_judged = true},
    [BWS_FACT_PORT_RATE] = {"rate_bytes_per_s", "port rate", BWS_AS_RATE, .is_judged = true},
    [BWS_FACT_PORT_WIDTH] = {"link_width", "port lanes", BWS_AS_COUNT},
    [BWS_FACT_PCIE_WIDTH] = {"pcie_width", "PCIe lanes", BWS_AS_COUNT, .is_judged = true,
                             .varies = true},
    [BWS_FACT_PCIE_GENERATION] = {"pcie_generation", "PCIe generation", BWS_AS_COUNT,
                                  .is_judged = true, .varies = true},
    [BWS_FACT_DIMM_SIZE] = {"size_bytes", "size", BWS_AS_BYTES},
    [BWS_FACT_DIMM_SPEED] = {"speed_mts", "MT/s", BWS_AS_COUNT},
};

typedef struct {
    const bws_survey *survey;
    const bws_judged_host *host;
    bool all;
    bws_facts *facts;
    bws_fact part; /* whose facts come next */
} lister;

static void begin_part(lister *to, bws_part_kind of, const char *name, const char *model)
{
    to->part = (bws_fact){.of = of, .part = name, .model = model};
}

/* `applies` says whether the part could have it, so that it is worth calling unknown. */
static void add_value(lister *to, bws_fact_kind kind, bws_value value, bool applies)
{
    bool is_known = !isnan(value.number);
    if (to->all ? !is_known && !applies : !is_known || !bws_fact_types[kind].is_judged)
        return;
    to->part.kind = kind;
    to->part.value = value;
    BWS_PUSH(*to->facts, to->part);
}

static void add_if(lister *to, bool applies, bws_fact_kind kind, double number)
{
    add_value(to, kind, (bws_value){number >= 0 ? number : NAN}, applies);
}

static void add(lister *to, bws_fact_kind kind, double number)
{
    add_if(to, true, kind, number);
}

static void add_text(lister *to, bws_fact_kind kind, const char *text)
{
    add_value(to, kind, (bws_value){*text ? (double)bws_name_id(text) : NAN, text}, true);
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
    add(to, BWS_FACT_ECC_CORRECTED, last ? (double)last->corrected : -1);
    add(to, BWS_FACT_ECC_GROWTH, last != first ? (double)(last->corrected - first->corrected) : -1);
    add(to, BWS_FACT_ECC_UNCORRECTED, (double)uncorrected);
}

static void list_host(lister *to)
{
    const bws_host *host = to->host->row;
    begin_part(to, BWS_PART_HOST, to->survey->no_text, to->survey->no_text);
    add_text(to, BWS_FACT_BIOS, host->bios_version);
    add_text(to, BWS_FACT_MICROCODE, host->microcode);
    add_text(to, BWS_FACT_OS_KERNEL, host->os_kernel);
    add_text(to, BWS_FACT_GOVERNOR, host->governor);
    add(to, BWS_FACT_MAX_CLOCK, host->max_clock_mhz);
    add_text(to, BWS_FACT_HUGE_PAGES, host->huge_pages);
    if (host->gpus || *host->driver)
        add_text(to, BWS_FACT_DRIVER, host->driver);
    list_host_errors(to);
}

typedef struct {
    int32_t width, generation;
} pcie_link;

/* Over all of its rows; -1 where none knows. */
typedef struct {
    pcie_link any, loaded;
    int32_t throttle_reasons, uncorrected, remap_failed, remap_pending, growth;
    int32_t least_corrected, most_corrected;
    int32_t nvlinks, memory_clock, power_limit;
} device_evidence;

static int32_t least_known(int32_t a, int32_t b)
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
static bool has_lone_slowdown(const bws_measurement *rows, size_t count)
{
    size_t known = 0, slowed = 0;
    for (const bws_measurement *row = rows; row < rows + count; row++) {
        int32_t reasons = row->evidence.throttle_reasons;
        known += reasons >= 0;
        slowed += reasons >= 0 && reasons & BWS_HARDWARE_SLOWDOWN;
    }
    return slowed == 1 && known > 2;
}

static void list_device(lister *to, const bws_device *device, const bws_measurement *rows,
                        size_t count)
{
    device_evidence all;
    memset(&all, 0xff, sizeof all); /* -1 throughout */
    bws_reals clocks = {0}, slowest = {0};
    for (const bws_measurement *row = rows; row < rows + count; row++) {
        const bws_evidence *seen = &row->evidence;
        add_row(&all, seen);
        if (device->kind == BWS_KIND_GPU && bws_access_of(to->survey, row)->memory == BWS_AT_HOST)
            widen(&all.loaded, seen);
        if (to->all && seen->clock_mhz > 0)
            BWS_PUSH(clocks, seen->clock_mhz);
        if (seen->slowest_thread_percent >= 0)
            BWS_PUSH(slowest, seen->slowest_thread_percent);
    }
    if (all.throttle_reasons > 0 && has_lone_slowdown(rows, count))
        all.throttle_reasons &= ~BWS_HARDWARE_SLOWDOWN;
    bool is_gpu = device->kind == BWS_KIND_GPU;
    begin_part(to, BWS_PART_DEVICE, device->name, bws_device_class_of(device, rows).model);
    add_if(to, !is_gpu, BWS_FACT_FREE_MEMORY, is_gpu ? -1 : (double)device->free_bytes);
    add_if(to, !is_gpu, BWS_FACT_FRAGMENTED, is_gpu ? -1 : device->fragmented_share);
    add(to, BWS_FACT_CLOCK, bws_median(clocks.at, clocks.count));
    add_if(to, !is_gpu, BWS_FACT_SLOWEST_THREAD, bws_median(slowest.at, slowest.count));
    add_if(to, is_gpu, BWS_FACT_MEMORY_CLOCK, all.memory_clock);
    add_if(to, is_gpu, BWS_FACT_POWER_LIMIT, all.power_limit);
    add_if(to, is_gpu, BWS_FACT_THROTTLE_REASONS, all.throttle_reasons);
    add_if(to, is_gpu, BWS_FACT_ECC_CORRECTED, all.most_corrected);
    add_if(to, is_gpu, BWS_FACT_ECC_GROWTH, all.growth);
    add_if(to, is_gpu, BWS_FACT_ECC_UNCORRECTED, all.uncorrected);
    add_if(to, is_gpu, BWS_FACT_REMAP_FAILED, all.remap_failed);
    add_if(to, is_gpu, BWS_FACT_REMAP_PENDING, all.remap_pending);
    add_if(to, is_gpu, BWS_FACT_NVLINKS, all.nvlinks);
    /* An idle link slows down, so its best counts, and that under a transfer where there was one.
     * Unknown ones are not listed, since the link of a GH200 is not PCIe. */
    add_if(to, false, BWS_FACT_PCIE_WIDTH, all.loaded.width > 0 ? all.loaded.width : all.any.width);
    add_if(to, false, BWS_FACT_PCIE_GENERATION,
           all.loaded.generation > 0 ? all.loaded.generation : all.any.generation);
    free(clocks.at);
    free(slowest.at);
}

static void list_devices(lister *to)
{
    const bws_measurement *rows = to->host->measurements.at;
    size_t end = 0;
    BWS_EACH (device, to->host->devices) {
        size_t first = end;
        while (end < to->host->measurements.count && rows[end].device == device->name)
            end++;
        if (end > first && device->kind != BWS_KIND_NET) /* its evidence is the adapters' */
            list_device(to, device, rows + first, end - first);
    }
}

static void list_adapters(lister *to)
{
    bws_row_range range = bws_rows_of_host(to->survey, BWS_ADAPTERS, to->host->row);
    for (size_t i = range.first; i < range.end; i++) {
        const bws_adapter *adapter = &to->survey->adapters.at[i];
        begin_part(to, BWS_PART_ADAPTER, adapter->name, adapter->model);
        add(to, BWS_FACT_PORT_UP, adapter->up);
        /* An adapter that is not in use may have turned its link down to save power. */
        if (adapter->up <= 0)
            continue;
        add(to, BWS_FACT_PORT_RATE, adapter->rate_bytes_per_s);
        add_if(to, false, BWS_FACT_PORT_WIDTH, adapter->link_width);
        add(to, BWS_FACT_PCIE_WIDTH, adapter->pcie_width);
        add(to, BWS_FACT_PCIE_GENERATION, adapter->pcie_generation);
    }
}

static void list_dimms(lister *to)
{
    bws_row_range range = bws_rows_of_host(to->survey, BWS_DIMMS, to->host->row);
    for (size_t i = range.first; i < range.end; i++) {
        const bws_dimm *dimm = &to->survey->dimms.at[i];
        begin_part(to, BWS_PART_DIMM, dimm->slot, to->survey->no_text);
        add(to, BWS_FACT_DIMM_SIZE, (double)dimm->size_bytes);
        add(to, BWS_FACT_DIMM_SPEED, dimm->speed_mts);
    }
}

void bws_list_facts(const bws_survey *survey, const bws_judged_host *host, bool all,
                    bws_facts *facts)
{
    lister to = {survey, host, all, facts};
    list_host(&to);
    list_devices(&to);
    list_adapters(&to);
    if (all)
        list_dimms(&to);
}

bws_phrase bws_value_text(bws_fact_kind kind, bws_value value)
{
    bws_phrase text = {"-"};
    if (isnan(value.number))
        return text;
    /* A file may hold counts that a double rounds to more than any integer. */
    int64_t count = (int64_t)fmin(value.number, 0x1p62);
    switch (bws_fact_types[kind].format) {
    case BWS_AS_TEXT:
        BWS_FORMAT(text.text, "%s", value.text);
        break;
    case BWS_AS_COUNT:
        BWS_FORMAT(text.text, "%.0f", value.number);
        break;
    case BWS_AS_BYTES:
        return bws_bytes_text(count);
    case BWS_AS_SHARE:
        BWS_FORMAT(text.text, "%.0f%%", 100 * value.number);
        break;
    case BWS_AS_RATE:
        BWS_FORMAT(text.text, "%g Gbit/s", value.number * 8e-9);
        break;
    case BWS_AS_MASK:
        BWS_FORMAT(text.text, "0x%x", (unsigned)count);
        break;
    case BWS_AS_FLAG:
        BWS_FORMAT(text.text, "%s", count ? "yes" : "no");
        break;
    }
    return text;
}
