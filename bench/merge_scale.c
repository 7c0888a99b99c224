/* What `merge` costs for the journals of a simulated fleet, without opening their files.
 *   bench-merge HOSTS FILE
 * Each host has 8 NUMA domains and the standard profile, with 10 noisy samples a probe. */
#include <stdio.h>
#include <sys/resource.h>

#include "cli/saving.h"
#include "model/wire.h"
#include "plan/inventory.h"
#include "probe/data.h"
#include "probe/measurement.h"
#include "store/journal.h"
#include "store/merge.h"
#include "util/clock.h"
#include "util/units.h"

enum { DOMAINS = 8, CORES = 16, SAMPLES = 10 };

typedef struct {
    bws_topology topology;
    bws_plan *plan;
    uint64_t draws;
} fleet;

static double noise(fleet *f)
{
    return (double)(bws_derive_seed(1, f->draws++) >> 11) * 0x1p-53;
}

static void plan_host(fleet *f)
{
    bws_topology *topology = &f->topology;
    *topology = (bws_topology){.cpu_model = "Simulated 64-core processor",
                               .line_bytes = BWS_MIN_LINE_BYTES,
                               .host_limit = {-1, ""},
                               .process_limit = {-1, ""}};
    for (int index = 0; index < DOMAINS; index++) {
        bws_domain domain = {
            index, true, "DDR", {{0}}, 96 * (int64_t)BWS_GIB, 90 * (int64_t)BWS_GIB, -1, 115e9};
        for (int cpu = index * CORES; cpu < (index + 1) * CORES; cpu++) {
            BWS_PUSH(
                topology->cpus,
                (bws_cpu){cpu, cpu, index / 4, {cpu, cpu, cpu / 8}, {32 << 10, 1 << 20, 32 << 20}});
            bws_cpu_set_add(&domain.local_cpus, cpu);
            bws_cpu_set_add(&topology->owned, cpu);
        }
        BWS_PUSH(topology->domains, domain);
    }
    bws_request request = {0};
    bws_request_set_probes(&request, "standard", NULL, NULL, 0, NULL);
    f->plan = bws_plan_create(topology, 1, &request, NULL);
    bws_request_free(&request);
}

static void put_inventory(const fleet *f, const char *host, bws_buffer *rows)
{
    bws_survey *own = bws_survey_create();
    bws_add_inventory(own, host, &f->topology, f->plan, &(int){0}, 1);
    bws_wire_put_row(rows, BWS_HOSTS, own->hosts.at, NULL);
    BWS_EACH (device, own->devices)
        bws_wire_put_row(rows, BWS_DEVICES, device, NULL);
    bws_survey_destroy(own);
}

static void put_slot(fleet *f, const char *host, int slot, bws_buffer *rows)
{
    BWS_EACH (device, f->plan->devices) {
        if ((size_t)slot >= device->tasks.count) /* only one domain a socket reads from another */
            continue;
        const bws_task *task = &device->tasks.at[slot];
        bws_outcome outcome = bws_outcome_blank();
        bws_sample samples[SAMPLES];
        int64_t passes = (int64_t)(5e9 / (double)task->working_set_bytes),
                bytes = passes * task->working_set_bytes;
        int64_t start_ns = slot * BWS_SECOND + (int64_t)(1e6 * noise(f)), total_ns = 0;
        double rate = 90 + 2 * noise(f);
        for (int i = 0; i < SAMPLES; i++) {
            samples[i] = (bws_sample){start_ns + total_ns + (int64_t)(3e3 * noise(f)),
                                      (int64_t)((double)bytes / (rate + noise(f))), bytes};
            total_ns += samples[i].duration_ns;
        }
        BWS_FORMAT(outcome.kernel_id, "simulated-r1");
        outcome.sample_count = SAMPLES;
        outcome.start_skew_ns = (int64_t)(5e3 * noise(f));
        outcome.metrics = bws_metrics_from_transfer(SAMPLES * bytes, (double)total_ns);
        outcome.metrics.access_count = SAMPLES * bytes / 64;
        outcome.metrics.cache_hit_rate = noise(f);
        outcome.metrics.cache_misses = (int64_t)(1e8 * noise(f));
        outcome.metrics.peak_memory_bytes = task->working_set_bytes;
        outcome.evidence.huge_page_share = 1;
        outcome.evidence.other_load_cores = noise(f) / 50;
        bws_measurement_text text;
        bws_measurement row =
            bws_measurement_of(&f->topology, device, task, &outcome, samples, &text);
        row.host = host;
        row.attempt = 1;
        row.slot = slot;
        bws_wire_put_row(rows, BWS_MEASUREMENTS, &row, samples);
    }
}

static const bws_run run_row = {1, 1, 0, "", "", "", "", "", "", "", ""};

/* Slot -1 stands for the inventory. */
static bws_survey *merge(fleet *f, uint64_t hosts, int64_t *spent_ns, size_t *wire_bytes)
{
    bws_merger *merger = bws_merger_create();
    bws_buffer rows = {0}, journal = {0};
    bws_strings nobody = {0};
    char name[32];
    for (uint64_t host = 0; host < hosts; host++, journal.count = 0) {
        BWS_FORMAT(name, "cn%05d", (int)host);
        bws_journal_encode_header(&journal);
        bws_wire_put_row(&rows, BWS_RUNS, &run_row, NULL);
        for (int slot = -1; slot < (int)f->plan->devices.at->tasks.count; slot++, rows.count = 0) {
            slot < 0 ? put_inventory(f, name, &rows) : put_slot(f, name, slot, &rows);
            bws_journal_encode_record(&journal, BWS_RECORD_ROWS, &rows);
        }
        bws_journal_encode_record(&journal, BWS_RECORD_FINISHED, &rows);
        *wire_bytes += journal.count;
        *spent_ns -= bws_now_ns();
        bws_survey *part;
        if (bws_journal_decode(&journal, &part, &nobody, NULL))
            abort();
        bws_merge_journal(merger, part, &nobody);
        bws_survey_destroy(part);
        *spent_ns += bws_now_ns();
    }
    free(rows.at);
    free(journal.at);
    *spent_ns -= bws_now_ns();
    bws_survey *survey = bws_merger_finish(merger, &nobody, NULL);
    *spent_ns += bws_now_ns();
    return survey;
}

int main(int argc, char **argv)
{
    uint64_t hosts;
    if (argc != 3 || bws_parse_count(argv[1], 1, 99999, &hosts, NULL)) {
        fputs("usage: bench-merge HOSTS FILE\n", stderr);
        return 2;
    }
    static fleet f;
    plan_host(&f);
    int64_t merging_ns = 0;
    size_t journal_bytes = 0;
    bws_survey *survey = merge(&f, hosts, &merging_ns, &journal_bytes);
    int64_t merged_ns = bws_now_ns();
    int exit_code = bws_save_survey(survey, argv[2], true);
    int64_t saving_ns = bws_now_ns() - merged_ns;

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"measurements\": %zu, \"journals_mb\": %.1f, \"merging_s\": %.3f, "
           "\"saving_s\": %.3f, \"peak_memory_mb\": %.0f}\n",
           survey->measurements.count, (double)journal_bytes / 1e6, (double)merging_ns / 1e9,
           (double)saving_ns / 1e9, (double)usage.ru_maxrss * 1024 / 1e6);
    bws_survey_destroy(survey);
    return exit_code;
}
