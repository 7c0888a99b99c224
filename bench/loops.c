/* Every variant that +tuned races, on the same threads and pages of the first NUMA domain, in
 * alternating heats; and how near to the best of them the real race comes.
 *   bench-loops ACCESSES [SIZE [RACES [SECONDS]]]
 * Each probe gets RACES races in one placement. Up to SECONDS in all are spent on the other. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "cpu/backend.h"
#include "cpu/heats.h"
#include "placement.h"
#include "util/stats.h"
#include "util/text.h"
#include "util/units.h"

enum { DEFAULT_LOOP, PLAIN_LOOP }; /* their places among the variants */
#define ROUNDS_PER_RACE 20
#define MAX_RACES 50
#define MAX_ROUNDS ((size_t)MAX_RACES * ROUNDS_PER_RACE)
#define POLL_US 30000

typedef struct {
    double rates[MAX_ROUNDS];
    size_t wins;
} record;

/* One probe in one placement. */
typedef struct {
    record *records; /* one a variant */
    size_t races;
} series;

typedef struct {
    bws_task task;
    bws_variants variants;
    series in[PLACEMENTS];
    int64_t longest_race_ns;
} probe;

typedef struct {
    uint64_t races, seconds;
    BWS_LIST(probe) probes;
} benchmark;

typedef struct {
    double median, low, high;
} ratio;

/* The median over the rounds, with its 95% interval from the sign test. */
static ratio ratio_of(const double *over, const double *under, size_t rounds)
{
    double ratios[MAX_ROUNDS];
    for (size_t i = 0; i < rounds; i++)
        ratios[i] = over[i] / under[i];
    double median = bws_median(ratios, rounds);
    size_t dropped = 0;
    for (double term = pow(0.5, (double)rounds), tail = term;; dropped++) {
        term *= (double)(rounds - dropped) / (double)(dropped + 1);
        tail += term;
        if (tail > 0.025)
            return (ratio){median, ratios[dropped], ratios[rounds - 1 - dropped]};
    }
}

static void print_ratio(const char *name, ratio figure)
{
    printf("  %s %.3f (%.3f to %.3f)", name, figure.median, figure.low, figure.high);
}

/* A round is over in less time than the machine keeps one speed. */
static void run_round(bws_heats *heats, record *records, size_t round)
{
    size_t count = heats->variants.count;
    for (size_t i = 0; i < count; i++) {
        size_t variant = round % 2 ? count - 1 - i : i;
        records[variant].rates[round] = bws_run_heat(heats, variant).rate;
    }
}

/* Returns +tuned over +plain. */
static double report_series(const bws_variants *variants, const series *taken)
{
    const record *records = taken->records;
    size_t rounds = taken->races * ROUNDS_PER_RACE;
    const double *plain = records[PLAIN_LOOP].rates, *best = plain;
    double tuned[MAX_ROUNDS] = {0}, sorted[MAX_ROUNDS];
    for (size_t i = 0; i < variants->count; i++) {
        const double *rates = records[i].rates;
        best = ratio_of(rates, best, rounds).median > 1 ? rates : best;
        for (size_t round = 0; round < rounds; round++)
            tuned[round] += rates[round] * (double)records[i].wins / (double)taken->races;
        printf("  %-24s %6.1f GB/s", variants->at[i].id,
               bws_median(memcpy(sorted, rates, sizeof sorted), rounds));
        print_ratio("over plain", ratio_of(rates, plain, rounds));
        printf("  won %zu\n", records[i].wins);
    }
    printf("  tuned %.1f GB/s", bws_median(memcpy(sorted, tuned, sizeof sorted), rounds));
    print_ratio("over best", ratio_of(tuned, best, rounds));
    print_ratio("over plain", ratio_of(tuned, plain, rounds));
    print_ratio("over default", ratio_of(tuned, records[DEFAULT_LOOP].rates, rounds));
    putchar('\n');
    return ratio_of(tuned, plain, rounds).median;
}

static void report(const benchmark *b, placement where)
{
    double log_gains = 0;
    size_t reported = 0;
    BWS_EACH (each, b->probes) {
        if (!each->in[where].races)
            continue;
        char label[BWS_ACCESS_LABEL_SIZE];
        printf("%s, %s, on %s: %zu races; the longest added %.2f s\n",
               bws_access_label(&each->task.access, label),
               bws_bytes_text(each->task.working_set_bytes).text, placement_names[where],
               each->in[where].races, (double)each->longest_race_ns / BWS_SECOND);
        log_gains += log(report_series(&each->variants, &each->in[where]));
        reported++;
    }
    if (reported == b->probes.count)
        printf("tuned over plain on %s, geometric mean: %.3f\n", placement_names[where],
               exp(log_gains / (double)reported));
}

static placement placement_now(const bws_cpu_device *device)
{
    return placement_of(device->pool, device->target->cpu_count);
}

/* Some rounds, and then a race that shares no heat with them. They count only if the placement
 * held throughout. */
static int take_turn(probe *p, placement where, bws_cpu_device *device, bws_outcome *outcome)
{
    if (bws_cpu_backend.prepare(device, &p->task, outcome))
        return -1;
    bws_heats heats = bws_heats_for(device);
    free(p->variants.at);
    p->variants = heats.variants;
    series *taken = &p->in[where];
    if (!taken->records)
        taken->records = bws_alloc(p->variants.count, sizeof *taken->records);
    for (size_t round = 0; round < ROUNDS_PER_RACE; round++) {
        run_round(&heats, taken->records, taken->races * ROUNDS_PER_RACE + round);
        if (placement_now(device) != where)
            return 0;
    }
    int64_t start_ns = bws_now_ns();
    bws_cpu_backend.tune(device, 0, bws_tuning_ns(&p->task), outcome);
    p->longest_race_ns = BWS_MAX(p->longest_race_ns, bws_now_ns() - start_ns);
    if (placement_now(device) != where)
        return 0;
    for (size_t i = 0; i < p->variants.count; i++)
        taken->records[i].wins += !strcmp(p->variants.at[i].id, outcome->kernel_id);
    taken->races++;
    return 0;
}

static int take_turns(benchmark *b, bws_cpu_device *device, bws_outcome *outcome)
{
    int64_t end_ns = bws_now_ns() + (int64_t)b->seconds * BWS_SECOND;
    bool is_done[PLACEMENTS] = {0};
    while (b->probes.count && (!(is_done[ONE_DIE] || is_done[TWO_DIES]) ||
                               (is_done[ONE_DIE] != is_done[TWO_DIES] && bws_now_ns() < end_ns))) {
        placement where = placement_now(device);
        probe *next = b->probes.at;
        BWS_EACH (each, b->probes)
            next = each->in[where].races < next->in[where].races ? each : next;
        is_done[where] = next->in[where].races == b->races;
        if (is_done[where])
            usleep(POLL_US);
        else if (take_turn(next, where, device, outcome))
            return -1;
    }
    return 0;
}

static int run_device(benchmark *b, const bws_planned_device *plan, bool only_domain,
                      bws_error *err)
{
    static bws_heartbeat heartbeat;
    static bws_target target;
    target.numa_index = plan->domain->os_index;
    target.only_domain = only_domain;
    BWS_EACH (cpu, plan->cpus)
        target.cpus[target.cpu_count++] = (uint16_t)*cpu;
    BWS_EACH (task, plan->tasks) {
        if (*task->skip_reason || task->access.pattern != BWS_PATTERN_SEQUENTIAL)
            return bws_fail(err, "%s",
                            *task->skip_reason ? task->skip_reason : "a probe is not sequential");
        probe added = {*task};
        added.task.access.loop = BWS_LOOP_TUNED;
        BWS_PUSH(b->probes, added);
    }
    void *device;
    bws_outcome outcome = bws_outcome_blank();
    bool failed = bws_cpu_backend.open(&target, &heartbeat, &device, &outcome) ||
                  take_turns(b, device, &outcome);
    bws_cpu_backend.close(device);
    if (failed)
        return bws_fail(err, "%s", outcome.reason);
    report(b, ONE_DIE);
    report(b, TWO_DIES);
    return 0;
}

static int run(benchmark *b, const bws_request *request, bws_error *err)
{
    bws_topology *topology = bws_topology_discover(err);
    bws_plan *plan = topology ? bws_plan_create(topology, 1, request, err) : NULL;
    int rc = -1;
    if (plan && plan->devices.at->status != BWS_DEVICE_OK)
        bws_error_set(err, "the first domain cannot be measured: %s", plan->devices.at->reason);
    else if (plan)
        rc = run_device(b, plan->devices.at, topology->domains.count == 1, err);
    bws_plan_destroy(plan);
    bws_topology_destroy(topology);
    return rc;
}

int main(int argc, char **argv)
{
    bws_error err = {"usage: bench-loops ACCESSES [SIZE [RACES [SECONDS]]]"};
    benchmark b = {.races = 8};
    bws_request request = {0};
    bool failed =
        argc < 2 || argc > 5 ||
        (argc > 3 && bws_parse_count(argv[3], 1, MAX_RACES, &b.races, &err)) ||
        (argc > 4 && bws_parse_count(argv[4], 0, 86400, &b.seconds, &err)) ||
        bws_request_set_probes(&request, "standard", argv[1], argc > 2 ? argv[2] : NULL, 0, &err) ||
        run(&b, &request, &err);
    bws_request_free(&request);
    BWS_EACH (each, b.probes) {
        free(each->variants.at);
        free(each->in[ONE_DIE].records);
        free(each->in[TWO_DIES].records);
    }
    free(b.probes.at);
    if (failed)
        fprintf(stderr, "%s\n", err.text);
    return failed ? 2 : 0;
}
