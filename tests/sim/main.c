/* bwsurvey with scripted devices in place of real ones: every other part is the product's own.
 * host.h has the variables that describe the host, and network.c those of the network.
 *
 *   SIM_PACE      real time for each unit of reported time; 0.02 by default
 *   SIM_LOG       a file to which each run of passes appends: host device start_ns end_ns
 *   SIM_FAULTS    HOST:DEVICE:FAULT[:VALUE[:FROM_TASK]],...; HOST and DEVICE are shell patterns
 *
 * Faults begin with the device's task FROM_TASK, counted from 0:
 *   slow:0.7    runs at that share of 100 GB/s      dip:0.7   the same, for that one task
 *   busy:1.5    sees that many cores of other work  corrupt   fails validation
 *   crash:7     the worker raises that signal       hang      the worker never returns
 *   rank:19     the worker's rank gets that signal
 *   core:0.6    its last thread runs at that share  coredip:0.6  the same, for that one task
 *   steal:0.15  other work takes that share of its last thread's time
 *   latency:1.5 a chase takes that many times 100 ns a load, whatever its other faults
 *   latencydip:1.5  the same, for that one task
 *   port-errors:3   each task adds that many symbol errors to the host's ports in SIM_SYSFS
 * Of a GPU, which otherwise has 1980 MHz, 700 W and no errors:
 *   clock:1005  watts:350   heat, heatdip   the software's thermal flag: always, or in one task
 *   replays:20, nvlink-errors:2   each task adds that many
 * In a soak, which runs on reported time alone, and whose sensors follow the speed:
 *   fade:0.9    runs at that share after two minutes   stall:30  stands still for 2 s that often
 *   sag:0.6     runs at that share from 90 s to 210 s, and then recovers
 *   die:90      its rank is killed after that many seconds */
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "probe/data.h"
#include "sim/host.h"
#include "topology/gpus.h"
#include "util/clock.h"

#define BYTES_PER_NS 100.0
#define LOAD_NS 100.0
#define LOADS_PER_PASS 65536

static pid_t rank_pid;

typedef struct {
    const bws_target *target;
    bws_heartbeat *heartbeat;
    bws_task task;
    int task_number;
    int64_t soak_start_ns, soaked_ns;
    _Atomic double soak_share;
    bws_thread_timing threads[BWS_MAX_CPUS];
} device;

static bool has_fault(const device *d, const char *name, double *value)
{
    bws_strings faults = {0};
    bws_split(getenv("SIM_FAULTS") ? getenv("SIM_FAULTS") : "", ',', &faults);
    bool found = false;
    BWS_EACH (fault, faults) {
        bws_strings parts = {0};
        bws_split(*fault, ':', &parts);
        long from = parts.count > 4 ? strtol(parts.at[4], NULL, 10) : 0;
        if (parts.count >= 3 && !fnmatch(parts.at[0], bws_host_name().text, 0) &&
            !fnmatch(parts.at[1], d->target->name, 0) && !strcmp(parts.at[2], name) &&
            (!strstr(name, "dip") ? d->task_number >= from : d->task_number == from)) {
            found = true;
            *value = parts.count > 3 ? strtod(parts.at[3], NULL) : 0;
        }
        bws_strings_free(&parts);
    }
    bws_strings_free(&faults);
    return found;
}

static void discover(bws_gpus *gpus, bws_heartbeat *heartbeat)
{
    (void)heartbeat;
    bws_topology *topology = sim_host_is_real() ? NULL : sim_topology(NULL);
    for (size_t i = 0; topology && i < topology->gpus.count; i++)
        BWS_PUSH(*gpus, topology->gpus.at[i]);
    bws_topology_destroy(topology);
}

static int open_device(const bws_target *target, bws_heartbeat *heartbeat, void **state,
                       bws_outcome *outcome)
{
    (void)outcome;
    *state = bws_duplicate(&(device){.target = target, .heartbeat = heartbeat, .task_number = -1},
                           sizeof(device));
    return 0;
}

static int prepare(void *state, const bws_task *task, bws_outcome *outcome)
{
    device *d = state;
    d->task = *task;
    d->task_number++;
    BWS_FORMAT(outcome->kernel_id, "sim-r1");
    return 0;
}

static void suffer_faults(const device *d)
{
    double value;
    if (has_fault(d, "crash", &value)) {
        signal((int)value, SIG_DFL);
        raise((int)value);
    }
    if (has_fault(d, "rank", &value))
        kill(rank_pid, (int)value);
    while (has_fault(d, "hang", &value))
        pause();
}

/* Only the threads' own times show these faults, so that a test sees what they alone lead to. */
static void time_threads(device *d, bws_timing *timing)
{
    int count = d->task.threads;
    for (int i = 0; i < count; i++)
        d->threads[i] = (bws_thread_timing){timing->bytes / count, timing->duration_ns};
    double share = 1, stolen = 0;
    if (!has_fault(d, "core", &share))
        has_fault(d, "coredip", &share);
    has_fault(d, "steal", &stolen);
    bws_thread_timing *last = &d->threads[count - 1];
    last->duration_ns = (int64_t)((double)last->duration_ns / share / (1 - stolen));
    last->preempted_ns = (int64_t)(stolen * (double)last->duration_ns);
    timing->threads = d->threads;
}

static void time_soak(device *d, int64_t instant_ns, bws_timing *timing)
{
    d->soak_start_ns = instant_ns ? instant_ns : d->soak_start_ns;
    timing->first_start_ns = timing->last_start_ns = d->soak_start_ns + d->soaked_ns;
    double value, seconds = (double)d->soaked_ns / 1e9;
    d->soak_share = seconds > 120 && has_fault(d, "fade", &value) ? value : 1;
    if (seconds > 90 && seconds < 210 && has_fault(d, "sag", &value))
        d->soak_share = value;
    timing->duration_ns = (int64_t)((double)timing->duration_ns / d->soak_share);
    double later = seconds + (double)timing->duration_ns / 1e9;
    if (has_fault(d, "stall", &value) && floor(later / value) > floor(seconds / value))
        timing->duration_ns += 2 * BWS_SECOND;
    if (has_fault(d, "die", &value) && seconds > value)
        kill(rank_pid, SIGKILL);
    d->soaked_ns += timing->duration_ns;
}

static void time_chase(const device *d, uint64_t passes, bws_timing *timing)
{
    double factor = 1;
    if (!has_fault(d, "latency", &factor))
        has_fault(d, "latencydip", &factor);
    int64_t loads = LOADS_PER_PASS * (int64_t)passes;
    timing->bytes = loads * (int64_t)BWS_WORD_BYTES * BWS_MAX(d->task.threads, 1);
    timing->duration_ns = (int64_t)((double)loads * LOAD_NS * factor);
}

/* The load has its share of the device's rate, and at the full rate it triples the latency. */
static void time_load(device *d, double bytes_per_ns, bws_timing *timing)
{
    double load = d->task.access.load_share;
    timing->duration_ns = (int64_t)((double)timing->duration_ns * (1 + 2 * load));
    d->threads[0].duration_ns = timing->duration_ns;
    timing->bytes = (int64_t)(load * bytes_per_ns * (double)timing->duration_ns);
}

static bws_sensor_values read_sensors(void *state)
{
    double share = ((device *)state)->soak_share;
    return bws_basic_sensors(3e9 * share, 60 + 300 * (1 - share), 200);
}

static int run(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome)
{
    (void)outcome;
    device *d = state;
    if (instant_ns) {
        bws_wait_until(instant_ns);
        suffer_faults(d);
    }
    const char *pace_text = getenv("SIM_PACE"), *log_path = getenv("SIM_LOG");
    double share = 1, pace = pace_text ? strtod(pace_text, NULL) : 0.02;
    if (!has_fault(d, "slow", &share))
        has_fault(d, "dip", &share);
    timing->first_start_ns = timing->last_start_ns = bws_now_ns();
    timing->bytes = d->task.working_set_bytes * (int64_t)passes;
    timing->accesses = -1;
    timing->duration_ns = (int64_t)((double)timing->bytes / BYTES_PER_NS / share + 0.5);
    if (d->task.access.pattern == BWS_PATTERN_CHASE)
        time_chase(d, passes, timing);
    if (d->task.access.soak)
        time_soak(d, instant_ns, timing);
    if (d->task.threads > 0)
        time_threads(d, timing);
    if (d->task.access.load_share > 0)
        time_load(d, BYTES_PER_NS * share, timing);
    int64_t end_ns = bws_now_ns() + (int64_t)(pace * (double)timing->duration_ns);
    do {
        bws_sleep_ns(BWS_MIN(end_ns - bws_now_ns(), 100 * BWS_MILLISECOND));
        bws_beat(d->heartbeat);
    } while (bws_now_ns() < end_ns);
    int log = log_path ? open(log_path, O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;
    if (log >= 0) {
        dprintf(log, "%s %s %" PRId64 " %" PRId64 "\n", bws_host_name().text, d->target->name,
                timing->first_start_ns, bws_now_ns());
        close(log);
    }
    return 0;
}

static int32_t value_of(const device *d, const char *fault, double otherwise)
{
    has_fault(d, fault, &otherwise);
    return (int32_t)otherwise;
}

static void observe_gpu(const device *d, bws_evidence *seen)
{
    double unused;
    seen->clock_mhz = (int16_t)value_of(d, "clock", 1980);
    seen->power_limit_watts = (int16_t)value_of(d, "watts", 700);
    seen->throttle_reasons =
        has_fault(d, "heat", &unused) || has_fault(d, "heatdip", &unused) ? 0x20 : 0;
    seen->pcie_replays = seen->pcie_replay_growth =
        value_of(d, "replays", 0) * (d->task_number + 1);
    seen->nvlink_errors = seen->nvlink_error_growth =
        value_of(d, "nvlink-errors", 0) * (d->task_number + 1);
}

static void observe(void *state, bool after, bws_outcome *outcome)
{
    const device *d = state;
    if (after && d->task.threads < 0)
        observe_gpu(d, &outcome->evidence);
    if (after && value_of(d, "port-errors", 0))
        sim_add_port_errors(value_of(d, "port-errors", 0));
    outcome->bystander_cores = 0;
    has_fault(state, "busy", &outcome->bystander_cores);
}

static int finish(void *state, bws_outcome *outcome)
{
    double value;
    return has_fault(state, "corrupt", &value)
               ? bws_give_up(outcome, BWS_CORRUPT, "1 wrong bit, as scripted")
               : 0;
}

int main(int argc, char **argv)
{
    static bws_backend scripted = {.discover = discover,
                                   .open = open_device,
                                   .prepare = prepare,
                                   .run = run,
                                   .observe = observe,
                                   .finish = finish,
                                   .close = free};
    scripted.read_sensors = getenv("SIM_SYSFS") ? NULL : read_sensors;
    rank_pid = getpid();
    return bws_main(argc, argv,
                    &(bws_platform){sim_topology, &scripted, &scripted, sim_sysfs_root()});
}
