/* Single cores, by the threads' own rates in the cache probes. A host has a hundred cores that can
 * each be unlucky, so a core is as good as its best attempt. */
#include "judge/observe/sources.h"
#include "util/cpu_set.h"
#include "util/stats.h"

/* /threads lists the cores that are slower than this, and may leave out the others. */
#define LAGS_BELOW 0.9
#define RETESTED_PROBES 2

typedef struct {
    const bws_thread_row *at;
    size_t count;
} thread_rows;

/* One CPU in one probe. Both shares are 1 for an attempt in which it did not lag. */
typedef struct {
    double first, best;
} share_in_probe;

static bool times_threads(const bws_observation *probe, const bws_device *device)
{
    return probe->device == device && !probe->is_busy &&
           probe->row->evidence.slowest_thread_percent >= 0;
}

/* A core that lags has either lost time to other work, or run slowly in the time that it had. */
static double share_of(const bws_thread_row *row, bws_quantity_id quantity)
{
    double time = 1 - fmin(fmax(row->preempted_share, 0), 0.999);
    return quantity == BWS_Q_CORE_TIME ? time : fmin(fmax(row->relative_speed, 1e-3) / time, 1);
}

static share_in_probe share_in(const bws_observation *probe, thread_rows rows,
                               bws_quantity_id quantity)
{
    share_in_probe share = {1, 0};
    size_t lagged = 0;
    BWS_EACH (row, rows)
        if (row->access == probe->row->access && row->relative_speed < LAGS_BELOW &&
            row->working_set_bytes == probe->row->working_set_bytes) {
            share.first =
                row->attempt == probe->row->attempt ? share_of(row, quantity) : share.first;
            share.best = fmax(share.best, share_of(row, quantity));
            lagged++;
        }
    share.best = lagged < probe->attempts ? 1 : share.best;
    return share;
}

/* A core is as good as its best attempt in the first two probes where it looked low, which a retest
 * repeats; and at least as good as in half of all its probes. */
static void observe_cpu(bws_judged_host *host, bws_observation cpu, thread_rows rows)
{
    const bws_measurement *retested[RETESTED_PROBES];
    size_t count = 0;
    bws_reals bests = {0};
    cpu.attempts = UINT16_MAX;
    BWS_EACH (probe, host->figures) {
        if (!times_threads(probe, cpu.device))
            continue;
        share_in_probe share = share_in(probe, rows, cpu.quantity);
        BWS_PUSH(bests, share.best);
        if (count < RETESTED_PROBES && share.first < 1 - bws_quantity_of(&cpu)->min_loss) {
            retested[count++] = probe->row;
            cpu.value = fmax(cpu.value, share.best);
            cpu.attempts = BWS_MIN(cpu.attempts, probe->attempts);
        }
    }
    bws_sort_reals(bests.at, bests.count);
    cpu.value = count ? fmax(cpu.value, bests.at[(bests.count - 1) / 2]) : 1;
    for (size_t i = 0; i < count && cpu.value < 1; i++) {
        cpu.row = retested[i];
        bws_observe(host, cpu);
    }
    free(bests.at);
}

/* Where the slowest core of most peers lags too, that much is the design. */
static void add_slowest_core(bws_judgement *judgement, bws_observation core, bws_reals *shares)
{
    shares->count = 0;
    BWS_EACH (probe, core.host->figures)
        if (times_threads(probe, core.device))
            BWS_PUSH(*shares, probe->row->evidence.slowest_thread_percent / 100.0);
    core.value = bws_median(shares->at, shares->count);
    if (core.value > 0)
        bws_add_stand_in(judgement, core);
}

static void observe_device(bws_judged_host *host, bws_observation core, bws_row_range range)
{
    const bws_thread_row *all = host->judgement->survey->threads.at;
    core.is_no_peer = true;
    for (size_t first = range.first, end; first < range.end; first = end) {
        bool lags = false;
        for (end = first; end < range.end && all[end].device == all[first].device &&
                          all[end].cpu == all[first].cpu;
             end++)
            lags |= all[end].relative_speed < LAGS_BELOW;
        if (!lags || all[first].device != core.device->name || all[first].cpu < 0 ||
            all[first].cpu >= BWS_MAX_CPUS)
            continue;
        core.part = bws_words(host->judgement, "cpu%d", all[first].cpu);
        for (core.quantity = BWS_Q_CORE_SPEED; core.quantity <= BWS_Q_CORE_TIME; core.quantity++)
            observe_cpu(host, core, (thread_rows){all + first, end - first});
    }
}

void bws_observe_cores(bws_judgement *judgement, bws_judged_host *host)
{
    bws_reals shares = {0};
    bws_row_range range = bws_rows_of_host(judgement->survey, BWS_THREADS, host->row);
    BWS_EACH (device, host->devices) {
        if (device->kind != BWS_KIND_NUMA)
            continue;
        bws_observation core = {host, device, .quantity = BWS_Q_CORE_SPEED};
        add_slowest_core(judgement, core, &shares);
        observe_device(host, core, range);
    }
    free(shares.at);
}
