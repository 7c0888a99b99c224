#include "judge/explain/remarks.h"

#include <string.h>

#include "judge/explain/peak.h"
#include "judge/observe/sources.h"
#include "model/device_kind.h"
#include "model/probe_words.h"
#include "util/key_index.h"
#include "util/units.h"

/* Turbo with every core busy stays above this share of the highest clock. */
#define HELD_CLOCK_SHARE (2.0 / 3)

/* Each test says what is amiss on one host, or "". */
#define NOTHING ((bws_phrase){""})

static bws_phrase memory_below_peak(const bws_judged_host *host)
{
    BWS_EACH (device, host->devices) {
        if (device->kind != BWS_KIND_NUMA || !(device->peak_bytes_per_s > 0))
            continue;
        const bws_observation *best = bws_best_memory_figure(host, device);
        if (bws_share_of_peak(best) < BWS_LOW_SHARE_OF_PEAK)
            return bws_phrase_of("%.40s gets at most %.0f%% of its peak of %s GB/s, in %s; its "
                                 "cores may be too few or too slow for its memory",
                                 device->name, 100 * bws_share_of_peak(best),
                                 bws_gbps_text(device->peak_bytes_per_s).text, best->row->access);
    }
    return NOTHING;
}

static const bws_adapter *fastest_port(const bws_judged_host *host)
{
    const bws_survey *survey = host->judgement->survey;
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host->row);
    const bws_adapter *fastest = NULL;
    for (size_t i = rows.first; i < rows.end; i++) {
        const bws_adapter *port = &survey->adapters.at[i];
        if (port->up > 0 && port->rate_bytes_per_s > (fastest ? fastest->rate_bytes_per_s : 0))
            fastest = port;
    }
    return fastest;
}

/* A port is held to its own rate. Which ports the ranks used is not known, so their sum is held to
 * one. */
static bws_phrase port_below_rate(const bws_judged_host *host)
{
    double sent = 0;
    BWS_EACH (figure, host->figures) {
        if (figure->quantity != BWS_Q_NETWORK_BANDWIDTH ||
            bws_access_of(host->judgement->survey, figure->row)->kind != BWS_WRITE)
            continue;
        double share = figure->kindest / figure->device->peak_bytes_per_s;
        if (!bws_is_port(figure->device->name))
            sent += figure->kindest;
        else if (share < BWS_LOW_SHARE_OF_PEAK)
            return bws_phrase_of("the port %.40s sends %s, which is %.0f%% of its rate",
                                 figure->device->port, bws_rate_text(figure->kindest, true).text,
                                 100 * share);
    }
    const bws_adapter *port = sent > 0 ? fastest_port(host) : NULL;
    if (!port || sent >= BWS_LOW_SHARE_OF_PEAK * port->rate_bytes_per_s)
        return NOTHING;
    return bws_phrase_of("the host sends %s, which is %.0f%% of the rate of its port %.40s",
                         bws_rate_text(sent, true).text, 100 * sent / port->rate_bytes_per_s,
                         port->name);
}

typedef struct {
    int width, max_width, generation, max_generation;
} pcie_link;

static bws_phrase shortfall_of(const char *card, pcie_link link)
{
    if (link.width > 0 && link.width < link.max_width)
        return bws_phrase_of("%.40s has a PCIe link of x%d, and could use x%d", card, link.width,
                             link.max_width);
    if (link.generation > 0 && link.generation < link.max_generation)
        return bws_phrase_of("%.40s has a PCIe link of generation %d, and could use %d", card,
                             link.generation, link.max_generation);
    return NOTHING;
}

/* A link drops to an older generation unless it is carrying a transfer. */
static bws_phrase gpu_link(const bws_judged_host *host)
{
    bws_phrase found = NOTHING;
    BWS_EACH (device, host->devices) {
        if (device->kind != BWS_KIND_GPU || *found.text)
            continue;
        pcie_link link = {0};
        bws_device_rows rows = bws_rows_of_device(host->judgement->survey, device);
        BWS_EACH (row, rows) {
            link.width = BWS_MAX(link.width, row->evidence.pcie_width);
            link.max_width = BWS_MAX(link.max_width, row->evidence.pcie_max_width);
            link.generation = BWS_MAX(link.generation, row->evidence.pcie_generation);
            if (bws_access_of(host->judgement->survey, row)->memory == BWS_AT_HOST)
                link.max_generation =
                    BWS_MAX(link.max_generation, row->evidence.pcie_max_generation);
        }
        found = shortfall_of(device->name, link);
    }
    return found;
}

/* Only the fastest ports count: a management port may well have a narrow link. */
static bws_phrase adapter_link(const bws_judged_host *host)
{
    const bws_survey *survey = host->judgement->survey;
    const bws_adapter *fastest = fastest_port(host);
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host->row);
    bws_phrase found = NOTHING;
    for (size_t i = rows.first; fastest && i < rows.end && !*found.text; i++) {
        const bws_adapter *port = &survey->adapters.at[i];
        if (port->up > 0 && port->rate_bytes_per_s == fastest->rate_bytes_per_s)
            found = shortfall_of(port->name,
                                 (pcie_link){port->pcie_width, port->pcie_max_width,
                                             port->pcie_generation, port->pcie_max_generation});
    }
    return found;
}

static bws_phrase memory_population(const bws_judged_host *host)
{
    const bws_host *row = host->row;
    if (row->empty_channels > 0)
        return bws_phrase_of(
            "only %d of %d memory channels hold a DIMM, and each one adds bandwidth",
            row->filled_channels, row->filled_channels + row->empty_channels);
    if (row->least_channel_bytes < row->most_channel_bytes)
        return bws_phrase_of("the memory channels hold from %s to %s, so part of the memory is "
                             "spread over fewer of them",
                             bws_bytes_text(row->least_channel_bytes).text,
                             bws_bytes_text(row->most_channel_bytes).text);
    if (row->filled_channels > 0 && row->packages > 0 && row->filled_channels % row->packages)
        return bws_phrase_of(
            "%d sockets have %d filled memory channels, so one has fewer than another",
            row->packages, row->filled_channels);
    return NOTHING;
}

/* Under intel_pstate and amd-pstate, powersave raises the clock under load and costs nothing. */
static bws_phrase governor(const bws_judged_host *host)
{
    const bws_host *row = host->row;
    if (strcmp(row->governor, "powersave") != 0 && strcmp(row->governor, "userspace") != 0)
        return NOTHING;
    int clock_mhz = 0;
    BWS_EACH (figure, host->figures)
        if (figure->device->kind == BWS_KIND_NUMA)
            clock_mhz = BWS_MAX(clock_mhz, figure->row->evidence.clock_mhz);
    if (!clock_mhz || row->max_clock_mhz <= 0)
        return bws_phrase_of("the CPU governor is %s, which may hold the clock down under load",
                             row->governor);
    if (clock_mhz >= HELD_CLOCK_SHARE * row->max_clock_mhz)
        return NOTHING;
    return bws_phrase_of("the CPU governor is %s, and the cores ran at %d of %d MHz under load",
                         row->governor, clock_mhz, row->max_clock_mhz);
}

static bws_phrase no_huge_pages(const bws_judged_host *host)
{
    if (strcmp(host->row->huge_pages, "never") == 0)
        BWS_EACH (figure, host->figures)
            if (figure->decides && figure->device->kind == BWS_KIND_NUMA &&
                !(figure->row->evidence.huge_page_share > 0))
                return bws_phrase_of("transparent huge pages are turned off, so large arrays lose "
                                     "time in TLB misses");
    return NOTHING;
}

static const struct {
    const char *cause;
    bws_phrase (*test)(const bws_judged_host *host);
} kinds[] = {{"below_peak", memory_below_peak},
             {"below_peak", port_below_rate},
             {"pcie_link", gpu_link},
             {"pcie_link", adapter_link},
             {"memory_population", memory_population},
             {"governor", governor},
             {"no_huge_pages", no_huge_pages}};

typedef BWS_LIST(const bws_judged_host *) peers;
typedef BWS_LIST(peers) peer_groups;

static peer_groups group_like_hosts(const bws_judgement *judgement)
{
    typedef struct {
        const char *group, *cpu_model, *gpu_model;
        int64_t memory_bytes, gpus;
    } likeness;
    peer_groups groups = {0};
    bws_key_index keys = {sizeof(likeness)};
    BWS_EACH (host, judgement->hosts) {
        if (!host->figures.count)
            continue;
        likeness key = {host->group, host->row->cpu_model, NULL, host->usual_memory_bytes,
                        host->row->gpus};
        for (size_t i = host->figures.count; i-- && !key.gpu_model;)
            if (host->figures.at[i].device->kind == BWS_KIND_GPU)
                key.gpu_model = host->figures.at[i].row->model;
        size_t number = bws_key_number(&keys, &key);
        if (number >= groups.count)
            BWS_PUSH(groups, (peers){0});
        BWS_PUSH(groups.at[number], host);
    }
    bws_key_index_free(&keys);
    return groups;
}

/* One kind of remark, in one group. */
typedef struct {
    bws_remark remark;
    bws_phrase first;
    bool differs;
} tally;

static void count_host(tally *to, const bws_judged_host *host, const char *what)
{
    if (!*what)
        return;
    if (!to->remark.hosts.count)
        BWS_FORMAT(to->first.text, "%s", what);
    to->differs |= strcmp(what, to->first.text) != 0;
    BWS_PUSH(to->remark.hosts, host->row->name);
}

static void add_remarks_on(bws_remarks *remarks, const peers *group)
{
    tally tallies[BWS_COUNT(kinds)] = {0};
    BWS_EACH (host, *group)
        for (size_t kind = 0; kind < BWS_COUNT(kinds); kind++)
            count_host(&tallies[kind], *host, kinds[kind].test(*host).text);
    for (size_t kind = 0; kind < BWS_COUNT(kinds); kind++) {
        bws_remark *remark = &tallies[kind].remark;
        /* What under half of them have, the comparisons show. */
        if (!remark->hosts.count || 2 * remark->hosts.count < group->count) {
            free(remark->hosts.at);
            continue;
        }
        remark->cause = kinds[kind].cause;
        if (tallies[kind].differs)
            BWS_FORMAT(remark->detail.text, "for example on %s, %s", remark->hosts.at[0],
                       tallies[kind].first.text);
        else
            BWS_FORMAT(remark->detail.text, "%s", tallies[kind].first.text);
        BWS_PUSH(*remarks, *remark);
    }
}

static int by_most_hosts(const void *a, const void *b)
{
    return BWS_COMPARE(((const bws_remark *)b)->hosts.count, ((const bws_remark *)a)->hosts.count);
}

bws_remarks bws_find_remarks(const bws_judgement *judgement)
{
    bws_remarks remarks = {0};
    peer_groups groups = group_like_hosts(judgement);
    BWS_EACH (group, groups) {
        add_remarks_on(&remarks, group);
        free(group->at);
    }
    free(groups.at);
    bws_stable_sort(remarks.at, remarks.count, sizeof(bws_remark), by_most_hosts);
    return remarks;
}

void bws_remarks_free(bws_remarks *remarks)
{
    BWS_EACH (remark, *remarks)
        free(remark->hosts.at);
    free(remarks->at);
}
