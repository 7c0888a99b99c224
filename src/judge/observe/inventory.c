/* Hardware that differs from the host's baseline, or from what is usual for its CPU model. */
#include "judge/internal.h"
#include "judge/judge.h"
#include "util/units.h"

#define SAME_MEMORY 0.015 /* firmware and the kernel keep a little more on some hosts */

typedef struct {
    bws_judged_host *host;
    const char *model;
    int64_t amount;
    bool by_rows;
    size_t alike; /* hosts of its model with this amount, itself included */
} holding;

static int64_t count_devices(const bws_judged_host *host, bws_device_kind kind)
{
    int64_t count = 0;
    BWS_EACH (device, host->devices)
        count += device->kind == kind;
    return count;
}

/* Files of 0.1.0 count a GPU's memory as the host's where hwloc showed it as a NUMA domain. They
 * are told by a count of domains that takes in every NUMA device. */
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

bool bws_has_same_domains(const bws_judged_host *now, const bws_judged_host *then)
{
    int32_t domains = without_gpu_memory(now).numa_domains;
    return domains > 1 && domains == without_gpu_memory(then).numa_domains;
}

static holding holding_of(bws_judged_host *host, bws_part part)
{
    bws_host row = without_gpu_memory(host);
    /* Unsupported GPUs are counted apart, since files of 0.1.0 do not know of them. */
    const int64_t amounts[BWS_PARTS] = {row.memory_bytes, row.cores_total, row.unsupported_gpus,
                                        (int64_t)row.gpus - BWS_MAX(row.unsupported_gpus, 0),
                                        row.numa_domains};
    holding has = {host, row.cpu_model, amounts[part]};
    if (has.amount >= 0 || part < BWS_GPUS)
        return has;
    bws_device_kind kind = part == BWS_GPUS ? BWS_KIND_GPU : BWS_KIND_NUMA;
    has.by_rows = true;
    has.amount = count_devices(host, kind);
    BWS_EACH (device, host->devices)
        for (size_t i = 0; device->kind == kind && i < host->measurements.count; i++)
            if (host->measurements.at[i].device == device->name) {
                has.model = host->measurements.at[i].model;
                return has;
            }
    return has;
}

static bool is_amiss(const holding *has, bws_part part, int64_t expected)
{
    if (part == BWS_MEMORY)
        return (double)has->amount <= BWS_LESS_MEMORY * (double)expected;
    return part == BWS_NUMA_COUNT && !has->by_rows ? has->amount != expected
                                                   : has->amount < expected;
}

static int compare_models(const holding *x, const holding *y)
{
    if (x->host->group != y->host->group)
        return strcmp(x->host->group, y->host->group);
    return x->by_rows != y->by_rows ? BWS_COMPARE(x->by_rows, y->by_rows)
                                    : BWS_COMPARE(bws_name_id(x->model), bws_name_id(y->model));
}

static int compare_holdings(const void *a, const void *b)
{
    const holding *x = a, *y = b;
    int order = compare_models(x, y);
    return order ? order : BWS_COMPARE(x->amount, y->amount);
}

static bool is_rare(size_t alike, size_t hosts)
{
    return 10 * alike < hosts || (alike == 1 && hosts >= 5);
}

/* Clearly more than is usual is a configuration of its own, and so is each clear step above that.
 */
static void set_usual_memory(const holding *sorted, size_t count, int64_t usual)
{
    for (const holding *has = sorted; has < sorted + count; has++) {
        if ((double)has->amount > BWS_MORE_MEMORY * (double)usual)
            usual = has->amount;
        has->host->usual_memory_bytes = usual;
    }
}

/* Returns the usual amount. */
static int64_t compare_with_usual(holding *sorted, size_t count, bws_part part)
{
    double slack = part == BWS_MEMORY ? SAME_MEMORY : 0;
    const holding *usual = sorted;
    size_t most = 0;
    for (size_t i = 0, first = 0, end = 0; i < count; i++) {
        double amount = (double)sorted[i].amount;
        while ((double)sorted[first].amount < amount * (1 - slack))
            first++;
        while (end < count && (double)sorted[end].amount <= amount * (1 + slack))
            end++;
        sorted[i].alike = end - first;
        if (end - first > most) {
            most = end - first;
            usual = &sorted[first + most / 2];
        }
    }
    /* Too few imported rows only leave a host unjudged, so any minority is held to the rest. */
    for (const holding *has = sorted; has < sorted + count; has++)
        if ((has->by_rows || is_rare(has->alike, count)) && has->alike < most &&
            is_amiss(has, part, usual->amount))
            has->host->mismatches[part] =
                (bws_mismatch){has->amount, usual->amount, .by_rows = has->by_rows};
    return usual->amount;
}

static void compare_with_peers(bws_judgement *judgement, bws_part part)
{
    /* Hosts with no GPU are another configuration, and do not set how many is usual. */
    BWS_LIST(holding) all = {0};
    BWS_EACH (host, judgement->hosts) {
        holding has = holding_of(host, part);
        if (has.amount > 0 || part == BWS_MEMORY)
            BWS_PUSH(all, has);
    }
    bws_sort(all.at, all.count, sizeof(holding), compare_holdings);
    for (size_t first = 0, end; first < all.count; first = end) {
        for (end = first + 1; end < all.count && !compare_models(&all.at[first], &all.at[end]);)
            end++;
        size_t known = first;
        while (known < end && all.at[known].amount <= 0)
            known++;
        int64_t usual = known < end ? compare_with_usual(all.at + known, end - known, part) : 0;
        if (part == BWS_MEMORY)
            set_usual_memory(all.at + first, end - first, usual);
    }
    free(all.at);
}

static void compare_with_past(bws_judged_host *host, const bws_judged_host *past, bws_part part)
{
    bws_judged_host copy = *past;
    holding now = holding_of(host, part), then = holding_of(&copy, part);
    /* What was already amiss then is no measure. */
    if (past->mismatches[part].expected)
        then.amount = past->mismatches[part].expected;
    if (now.by_rows == then.by_rows && now.amount >= now.by_rows && then.amount > 0 &&
        is_amiss(&now, part, then.amount))
        host->mismatches[part] = (bws_mismatch){now.amount, then.amount, true, now.by_rows};
}

void bws_find_mismatches(bws_judgement *judgement)
{
    for (bws_part part = 0; part < BWS_PARTS; part++)
        compare_with_peers(judgement, part);
    if (!judgement->past)
        return;
    BWS_EACH (host, judgement->hosts) {
        const bws_judged_host *past = bws_judged_host_named(judgement->past, host->row->name);
        for (bws_part part = 0; past && part < BWS_PARTS; part++)
            compare_with_past(host, past, part);
    }
}

static bws_phrase amount_text(bws_part part, int64_t amount)
{
    bws_phrase text = bws_bytes_text(amount);
    if (part != BWS_MEMORY)
        BWS_FORMAT(text.text, "%lld", (long long)amount);
    return text;
}

bws_phrase bws_mismatch_text(const bws_judged_host *host, bws_part part)
{
    static const struct {
        const char *what, *likely;
    } parts[BWS_PARTS] = {
        {"memory", "likely a lost DIMM or memory channel"},
        {"cores", "likely cores that failed or were turned off"},
        {"AMD or Intel GPUs", "likely a GPU that fell off the bus"},
        {"GPUs", "likely a GPU that fell off the bus"},
        {"NUMA domains", "likely another NUMA mode in the BIOS"},
    };
    const bws_mismatch *odd = &host->mismatches[part];
    bws_phrase why;
    BWS_FORMAT(why.text, "%s (%s: %s, against %s %s)",
               odd->by_rows ? "devices are lost, or were left out of the imported rows"
                            : parts[part].likely,
               parts[part].what, amount_text(part, odd->found).text,
               amount_text(part, odd->expected).text,
               odd->by_baseline ? "in the baseline" : "on most such hosts");
    return why;
}
