/* A simulated fleet's results, which waits.py reads.
 *   bench-fleet HOSTS NIGHT FILE.h5     its survey
 *   bench-fleet HOSTS NIGHT FOLDER      its journals
 * A host has a NUMA domain, 2 GPUs and 2 RDMA ports. It runs the quick profile, a soak and the
 * network rounds. One host in a hundred has a slow GPU, and another a slow port. */
#include <limits.h>
#include <stdio.h>

#include "cli/saving.h"
#include "model/wire.h"
#include "plan/inventory.h"
#include "plan/pairing.h"
#include "plan/soak.h"
#include "probe/data.h"
#include "probe/measurement.h"
#include "store/journal.h"
#include "util/clock.h"
#include "util/units.h"

enum { DOMAINS = 1, CORES = 16, GPUS = 2, PORTS = 2, SAMPLES = 10, HOSTS_A_SWITCH = 32 };
enum { FAULT_EVERY = 100, SLOW_GPU_AT = 5, SLOW_PORT_AT = 11 };
#define ROUNDS (BWS_NEAR_ROUNDS + BWS_MAX_FAR_ROUNDS)
#define SOAK_NS (300 * BWS_SECOND)
#define PORT_RATE 25e9

typedef struct {
    int hosts;
    uint64_t night, draws;
    bws_request request;
    bws_topology topology;
    bws_plan *plan;
    int *partners[ROUNDS];
} fleet;

static double noise(fleet *f)
{
    return (double)(bws_derive_seed(f->night, f->draws++) >> 11) * 0x1p-53;
}

static bws_phrase name_of(int host)
{
    bws_phrase name;
    BWS_FORMAT(name.text, "cn%d", host);
    return name;
}

static void plan_host(fleet *f)
{
    bws_topology *topology = &f->topology;
    *topology = (bws_topology){.cpu_model = "Simulated 16-core processor",
                               .line_bytes = BWS_MIN_LINE_BYTES,
                               .host_limit = {-1, ""},
                               .process_limit = {-1, ""},
                               .max_clock_mhz = 3700,
                               .rdma_ports = PORTS};
    for (int index = 0; index < DOMAINS; index++) {
        bws_domain domain = {
            index, true, "DDR", {{0}}, 96 * (int64_t)BWS_GIB, 90 * (int64_t)BWS_GIB, -1, 115e9};
        for (int cpu = index * CORES; cpu < (index + 1) * CORES; cpu++) {
            BWS_PUSH(
                topology->cpus,
                (bws_cpu){cpu, cpu, index, {cpu, cpu, cpu / 8}, {32 << 10, 1 << 20, 32 << 20}});
            bws_cpu_set_add(&domain.local_cpus, cpu);
            bws_cpu_set_add(&topology->allowed, cpu);
            bws_cpu_set_add(&topology->owned, cpu);
        }
        BWS_PUSH(topology->domains, domain);
    }
    for (int index = 0; index < GPUS; index++) {
        bws_gpu gpu = {.mig_instance = -1,
                       .number = index,
                       .numa_index = index * DOMAINS / GPUS,
                       .model = "Simulated GPU",
                       .memory_kind = "HBM",
                       .memory_bytes = 80 * (int64_t)BWS_GIB,
                       .available_bytes = 79 * (int64_t)BWS_GIB,
                       .l2_bytes = 50 << 20,
                       .peak_bytes_per_s = 2e12};
        BWS_FORMAT(gpu.pci_address, "0000:%02x:00.0", 0x10 + index);
        bws_cpu_set_add(&gpu.seen_by, 0);
        BWS_PUSH(topology->gpus, gpu);
    }
    bws_request_set_probes(&f->request, "quick", NULL, NULL, 0, NULL);
    f->plan = bws_plan_create(topology, 1, &f->request, NULL);
}

static void pair_hosts(fleet *f)
{
    int *leaf = bws_alloc((size_t)f->hosts, sizeof *leaf);
    for (int host = 0; host < f->hosts; host++)
        leaf[host] = host / HOSTS_A_SWITCH;
    bws_host_order order = {f->hosts, leaf};
    for (int round = 0; round < ROUNDS; round++) {
        int *partner = f->partners[round] = bws_alloc((size_t)f->hosts, sizeof *partner);
        if (round < BWS_NEAR_ROUNDS)
            bws_pair_near(order, round, partner);
        else if (!bws_pair_far(order, round - BWS_NEAR_ROUNDS, partner))
            for (int host = 0; host < f->hosts; host++)
                partner[host] = BWS_UNPAIRED;
    }
    free(leaf);
}

static void put_inventory(fleet *f, int host, bws_buffer *rows)
{
    bws_phrase name = name_of(host);
    BWS_EACH (gpu, f->topology.gpus)
        BWS_FORMAT(gpu->uuid, "GPU-%08x-%d", host, gpu->number);
    bws_survey *own = bws_survey_create();
    bws_host row = *bws_add_inventory(own, name.text, &f->topology, f->plan, &host, 1);
    char leaf[24], switches[40], port[24], address[24];
    row.leaf_switch = BWS_FORMAT(leaf, "leaf%d", host / HOSTS_A_SWITCH);
    row.switches = BWS_FORMAT(switches, "spine.%s", leaf);
    bws_wire_put_row(rows, BWS_HOSTS, &row, NULL);
    BWS_EACH (device, own->devices)
        bws_wire_put_row(rows, BWS_DEVICES, device, NULL);
    bws_survey_destroy(own);
    for (int index = 0; index < PORTS; index++) {
        BWS_FORMAT(port, "mlx5_%d:1", index);
        BWS_FORMAT(address, "0000:%02x:00.0", 0x40 + index);
        bws_adapter adapter = {name.text, port, "15b3:1021", address, PORT_RATE, 1,
                               1,         4,    16,          16,      5,         5};
        bws_wire_put_row(rows, BWS_ADAPTERS, &adapter, NULL);
        for (int reading = 1; reading <= 2; reading++)
            bws_wire_put_row(rows, BWS_LINK_ERRORS, &(bws_link_errors){name.text, port, 1, reading},
                             NULL);
    }
}

static double rate_of(fleet *f, int host, const bws_planned_device *device, const bws_task *task)
{
    bool is_slow = host % FAULT_EVERY == SLOW_GPU_AT && device->gpu && device->gpu->number == 1;
    double usual = !device->gpu ? 90e9 : task->access.memory == BWS_AT_LOCAL ? 1.7e12 : 25e9;
    return usual * (is_slow ? 0.8 : 1) * (0.99 + 0.02 * noise(f));
}

static void put_measurement(fleet *f, int host, const bws_planned_device *device,
                            const bws_task *task, const bws_sample *samples, int count,
                            bws_buffer *rows)
{
    bws_outcome outcome = bws_outcome_blank();
    int64_t bytes = 0, duration_ns = 0;
    for (int i = 0; i < count; i++) {
        bytes += samples[i].bytes;
        duration_ns += samples[i].duration_ns;
    }
    BWS_FORMAT(outcome.kernel_id, "simulated-r1");
    outcome.sample_count = count;
    outcome.start_skew_ns = (int64_t)(5e3 * noise(f));
    outcome.metrics = bws_metrics_from_transfer(bytes, (double)duration_ns);
    outcome.metrics.access_count = bytes / 64;
    outcome.metrics.peak_memory_bytes = task->working_set_bytes;
    outcome.evidence.huge_page_share = 1;
    outcome.evidence.other_load_cores = noise(f) / 50;
    bws_phrase name = name_of(host);
    bws_measurement_text text;
    bws_measurement row = bws_measurement_of(&f->topology, device, task, &outcome, samples, &text);
    row.host = name.text;
    row.attempt = 1;
    row.slot =
        task->access.soak ? (int32_t)device->tasks.count : (int32_t)(task - device->tasks.at);
    bws_wire_put_row(rows, BWS_MEASUREMENTS, &row, samples);
}

static void put_probe(fleet *f, int host, const bws_planned_device *device, const bws_task *task,
                      bws_buffer *rows)
{
    double rate = rate_of(f, host, device, task);
    int64_t bytes = (1 + (int64_t)rate / 20 / task->working_set_bytes) * task->working_set_bytes;
    int64_t start_ns = (task - device->tasks.at) * BWS_SECOND + (int64_t)(1e6 * noise(f));
    bws_sample samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        int64_t duration_ns = (int64_t)(1e9 * (double)bytes / rate * (0.995 + 0.01 * noise(f)));
        samples[i] = (bws_sample){start_ns, duration_ns, bytes};
        start_ns += duration_ns + (int64_t)(3e3 * noise(f));
    }
    put_measurement(f, host, device, task, samples, SAMPLES, rows);
}

static void put_soak(fleet *f, int host, const bws_planned_device *device, bws_buffer *rows)
{
    bws_task task = device->tasks.at[0];
    task.access = (bws_access){.kind = BWS_COPY, .soak = true};
    bws_phrase name = name_of(host);
    double rate = rate_of(f, host, device, &task);
    int count = bws_soak_intervals(SOAK_NS, f->hosts);
    bws_sample *samples = bws_alloc((size_t)count, sizeof *samples);
    int64_t spent_ns = 0;
    for (int i = 0; i < count; i++) {
        bws_soak_row row = {name.text, device->name, 60 * BWS_SECOND + spent_ns, .run = 1};
        row.duration_ns = bws_soak_interval_ns(i, count, SOAK_NS - spent_ns);
        row.duration_ns += (int64_t)(1e6 * noise(f));
        row.bandwidth_bytes_per_s = rate * (0.995 + 0.01 * noise(f));
        row.paused_share = 1e-3 * noise(f);
        row.sensors.temperature_celsius = round(60 + 4 * noise(f));
        row.sensors = bws_basic_sensors(3e9, row.sensors.temperature_celsius, 300 + noise(f));
        bws_wire_put_row(rows, BWS_SOAK, &row, NULL);
        double bytes = row.bandwidth_bytes_per_s * (double)row.duration_ns / 1e9;
        samples[i] = (bws_sample){row.start_ns, row.duration_ns, (int64_t)bytes};
        spent_ns += row.duration_ns;
    }
    put_measurement(f, host, device, &task, samples, count, rows);
    free(samples);
}

/* What the host sends to its partner of one round: through MPI, and later from each port. */
static void put_transfers(fleet *f, int host, int round, bws_buffer *rows)
{
    int peer = f->partners[round][host];
    if (peer == BWS_UNPAIRED)
        return;
    bws_phrase name = name_of(host), peer_name = name_of(peer);
    bool has_slow_end = host % FAULT_EVERY == SLOW_PORT_AT || peer % FAULT_EVERY == SLOW_PORT_AT;
    for (int port = -1; port < PORTS; port++) {
        char device[24];
        bws_pair row;
        bws_row_clear(BWS_PAIRS, &row);
        row.host = name.text;
        row.peer_host = peer_name.text;
        row.device = row.peer_device = port < 0 ? "net0" : BWS_FORMAT(device, "port%d", port);
        row.run = 1;
        row.round = round + 1 + (port < 0 ? 0 : ROUNDS);
        row.turn = host < peer ? 1 : 2;
        row.switches = host / HOSTS_A_SWITCH == peer / HOSTS_A_SWITCH ? 1 : 3;
        row.bandwidth_bytes_per_s =
            PORT_RATE * (has_slow_end && port == 1 ? 0.5 : 1) * (0.96 + 0.01 * noise(f));
        row.latency_ns = 800 + 130 * row.switches + 20 * noise(f);
        row.start_skew_ns = (int64_t)(5e3 * noise(f));
        bws_wire_put_row(rows, BWS_PAIRS, &row, NULL);
    }
}

static void put_run(const fleet *f, bws_buffer *rows)
{
    char start[32];
    BWS_FORMAT(start, "2025-01-%02dT00:00:00Z", (int)f->night);
    int64_t start_ns = (1735603200 + 86400 * (int64_t)f->night) * BWS_SECOND;
    bws_run run = {1, 1, start_ns, start, "", "", "", "quick", "", "", "", 1, SOAK_NS, NAN};
    bws_wire_put_row(rows, BWS_RUNS, &run, NULL);
}

static void put_host(fleet *f, int host, bws_buffer *rows)
{
    put_inventory(f, host, rows);
    BWS_EACH (device, f->plan->devices) {
        BWS_EACH (task, device->tasks)
            put_probe(f, host, device, task, rows);
        put_soak(f, host, device, rows);
    }
    for (int round = 0; round < ROUNDS; round++)
        put_transfers(f, host, round, rows);
}

static int write_journals(fleet *f, const char *folder)
{
    bws_buffer rows = {0}, journal = {0};
    char path[PATH_MAX];
    for (int host = 0; host < f->hosts; host++, rows.count = journal.count = 0) {
        put_run(f, &rows);
        put_host(f, host, &rows);
        bws_journal_encode_header(&journal);
        bws_journal_encode_record(&journal, BWS_RECORD_ROWS, &rows);
        bws_journal_encode_record(&journal, BWS_RECORD_FINISHED, &(bws_buffer){0});
        FILE *file = fopen(BWS_FORMAT(path, "%s/cn%d.journal", folder, host), "w");
        if (!file || !fwrite(journal.at, journal.count, 1, file) || fclose(file)) {
            perror(path);
            exit(1);
        }
    }
    free(rows.at);
    free(journal.at);
    return 0;
}

static int write_survey(fleet *f, const char *path)
{
    bws_survey *survey = bws_survey_create();
    bws_buffer rows = {0};
    put_run(f, &rows);
    for (int host = 0; host < f->hosts; host++, rows.count = 0) {
        put_host(f, host, &rows);
        bws_wire_reader in = bws_wire_reader_of(rows.at, rows.count);
        if (bws_wire_get_rows(&in, survey, NULL))
            abort();
    }
    free(rows.at);
    bws_add_link_rows(survey, BWS_NETWORK_KERNEL, BWS_MESSAGES_IN_FLIGHT * BWS_MESSAGE_BYTES);
    BWS_EACH (device, survey->devices) /* a link with no rank is one whose rounds never ended */
        if (device->kind == BWS_KIND_NET)
            device->rank = device[-1].rank;
    int exit_code = bws_save_survey(survey, path, true);
    bws_survey_destroy(survey);
    return exit_code;
}

int main(int argc, char **argv)
{
    static fleet f;
    uint64_t hosts;
    if (argc != 4 || bws_parse_count(argv[1], 2, 1000000, &hosts, NULL) ||
        bws_parse_count(argv[2], 1, 31, &f.night, NULL)) {
        fputs("usage: bench-fleet HOSTS NIGHT FILE.h5|FOLDER\n", stderr);
        return 2;
    }
    f.hosts = (int)hosts;
    plan_host(&f);
    pair_hosts(&f);
    const char *ending = strrchr(argv[3], '.');
    return ending && !strcmp(ending, ".h5") ? write_survey(&f, argv[3])
                                            : write_journals(&f, argv[3]);
}
