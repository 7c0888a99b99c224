#include "judge/observe/cores.h"

#include <math.h>

#include "judge/compare/exact.h"
#include "util/cpu_set.h"

/* Healthy cores differ a little in their clocks, and in how the pages fall in their L2. */
#define MIN_LOSS 0.15
#define MIN_LOST_TIME 0.1
#define RETESTED_PROBES 2

/* One CPU, over its device's cache probes that had no other work beside them. */
typedef struct {
    const bws_device *device;
    int32_t cpu;
    size_t probes;
    size_t low;                /* probes in which it was low at every attempt */
    size_t own;                /* of those, the ones that lost time does not explain */
    size_t confirmed, cleared; /* by a retest */
    double speed, preempted;   /* in its fastest low attempt */
    int32_t slots[RETESTED_PROBES];
} core;

typedef struct {
    const bws_judgement *judgement;
    const bws_judged_host *host;
    const bws_thread_row *next, *end;
} core_walk;

static bool is_low(const bws_thread_row *row, double limit)
{
    return row->relative_speed < limit ||
           (row->preempted_share >= MIN_LOST_TIME && row->relative_speed < 1 - MIN_LOST_TIME);
}

static void add_probe(core *of, const bws_figure *probe, const bws_thread_row *rows,
                      const bws_thread_row *end, double limit)
{
    size_t low = 0, own = 0;
    const bws_thread_row *fastest = NULL;
    for (const bws_thread_row *row = rows; row < end; row++) {
        if (row->access != probe->row->access ||
            row->working_set_bytes != probe->row->working_set_bytes || !is_low(row, limit))
            continue;
        low++;
        own += row->relative_speed < limit * (1 - row->preempted_share);
        fastest = fastest && fastest->relative_speed > row->relative_speed ? fastest : row;
    }
    of->probes++;
    of->cleared += low && low < probe->attempts;
    if (!fastest || low < probe->attempts)
        return;
    if (of->low < RETESTED_PROBES)
        of->slots[of->low] = probe->row->slot;
    of->low++;
    of->own += own == low;
    of->confirmed += low > 1;
    if (fastest->relative_speed > of->speed) {
        of->speed = fastest->relative_speed;
        of->preempted = fastest->preempted_share;
    }
}

/* Where the slowest core of most peers lags too, that much is the design. */
static double limit_for(const core_walk *walk, const char *device)
{
    const bws_fact *slowest = bws_find_fact(bws_facts_of(walk->judgement->facts, walk->host),
                                            BWS_FACT_SLOWEST_THREAD, device);
    double usual = fmin(slowest ? bws_expected_value(slowest) / 100 : NAN, 1);
    return usual * (1 - fmax(MIN_LOSS, walk->judgement->tolerance));
}

static core_walk walk_cores(const bws_judgement *judgement, const bws_judged_host *host)
{
    const bws_thread_row *rows = judgement->survey->threads.at;
    bws_row_range range = bws_rows_of_host(judgement->survey, BWS_THREADS, host->row);
    return (core_walk){judgement, host, rows ? rows + range.first : NULL,
                       rows ? rows + range.end : NULL};
}

/* The next that is low in at least half of its probes. */
static bool next_suspect(core_walk *walk, core *found)
{
    while (walk->next != walk->end) {
        const bws_thread_row *first = walk->next;
        bool lags = false;
        for (; walk->next < walk->end && walk->next->device == first->device &&
               walk->next->cpu == first->cpu;
             walk->next++)
            lags |= is_low(walk->next, 1 - MIN_LOSS);
        if (!lags || first->cpu < 0 || first->cpu >= BWS_MAX_CPUS)
            continue;
        *found = (core){.cpu = first->cpu};
        double limit = limit_for(walk, first->device);
        BWS_EACH (probe, walk->host->figures)
            if (probe->device->name == first->device && !probe->is_busy &&
                probe->row->evidence.slowest_thread_percent >= 0) {
                found->device = probe->device;
                add_probe(found, probe, first, walk->next, limit);
            }
        if (found->low && 2 * found->low >= found->probes)
            return true;
    }
    return false;
}

static const char *name_cores(const bws_subject *at, bool by_own_fault)
{
    core_walk walk = walk_cores(at->judgement, at->host);
    if (walk.next == walk.end)
        return NULL;
    bws_cpu_set cpus = {{0}};
    core worst = {.speed = INFINITY};
    for (core each; next_suspect(&walk, &each);)
        if (each.device == at->device && each.confirmed > each.cleared &&
            (2 * each.own >= each.probes) == by_own_fault) {
            bws_cpu_set_add(&cpus, each.cpu);
            worst = each.speed < worst.speed ? each : worst;
        }
    if (!worst.device)
        return NULL;
    char *list = bws_cpu_set_text(&cpus);
    bool are_many = bws_cpu_set_count(&cpus) > 1;
    const char *why = by_own_fault
                          ? bws_because(at,
                                        "CPU%s %.120s ran %s%.0f%% slower than like cores in the "
                                        "cache probes, and again in the retests",
                                        are_many ? "s" : "", list, are_many ? "up to " : "",
                                        100 * (1 - worst.speed))
                          : bws_because(at, "busy with other work, which took %.0f%% of CPU %d",
                                        100 * worst.preempted, worst.cpu);
    free(list);
    return why;
}

const char *bws_has_slow_core(bws_subject *at)
{
    return name_cores(at, true);
}

const char *bws_has_busy_core(bws_subject *at)
{
    return name_cores(at, false);
}

void bws_add_core_retests(const bws_judgement *judgement, const bws_judged_host *host,
                          bws_slot_numbers *slots)
{
    core_walk walk = walk_cores(judgement, host);
    for (core each; next_suspect(&walk, &each);)
        for (size_t i = 0; i < BWS_MIN(each.low, RETESTED_PROBES); i++)
            if (each.slots[i] >= 0)
                BWS_PUSH(*slots, each.slots[i]);
}

int32_t bws_unconfirmed_slow_cpu(const bws_judgement *judgement, const bws_judged_host *host)
{
    core_walk walk = walk_cores(judgement, host);
    for (core each; next_suspect(&walk, &each);)
        if (!each.confirmed && !each.cleared)
            return each.cpu;
    return -1;
}
