/* Hosts of two packages of NUMA domains, whose workers answer as real ones do and suffer their
 * faults. */
#include "util/units.h"
#include "virtual/rank.h"

#define PREPARING_NS (50 * BWS_MILLISECOND)
#define SAMPLING_NS (400 * BWS_MILLISECOND)
#define HANG_NS (2 * BWS_SECOND) /* after which a real pool gives its worker up */
#define FAULTY_DEVICE 1

static bws_topology *discover_topology(bws_error *err)
{
    (void)err;
    virtual_rank *rank = current_rank();
    rank->is_dead |= rank->host->fault == DIES_PLANNING;
    bws_topology *topology = bws_alloc(1, sizeof *topology);
    *topology = (bws_topology){.cpu_model = "Virtual",
                               .line_bytes = BWS_MIN_LINE_BYTES,
                               .host_limit = {-1, ""},
                               .process_limit = {-1, ""}};
    for (int i = 0; i < virtual_domains(); i++) {
        bws_domain domain = {.os_index = i,
                             .allowed = true,
                             .memory_kind = "DDR",
                             .memory_bytes = 64 * (int64_t)BWS_GIB,
                             .available_bytes = 60 * (int64_t)BWS_GIB,
                             .memory_side_cache_bytes = -1,
                             .peak_bytes_per_s = 200e9};
        bws_cpu_set_add(&domain.local_cpus, i);
        bws_cpu_set_add(&topology->allowed, i);
        BWS_PUSH(topology->domains, domain);
        BWS_PUSH(
            topology->cpus,
            (bws_cpu){i, i, 2 * i / virtual_domains(), {i, i, i}, {32 << 10, 1 << 20, 32 << 20}});
    }
    return topology;
}

static void answer(int worker, int64_t after_ns, int type, const void *data, size_t bytes)
{
    virtual_rank *rank = current_rank();
    enqueue(rank, &rank->events, virtual_time_ns() + after_ns,
            (bws_message){type, worker, -1, bytes, bws_duplicate(data, bytes)});
}

static void give_result(int worker, int64_t after_ns, int64_t duration_ns)
{
    const virtual_rank *rank = current_rank();
    struct {
        bws_outcome outcome;
        bws_sample sample;
    } result = {bws_outcome_blank(), {virtual_time_ns(), SAMPLING_NS, 100 * SAMPLING_NS}};
    if (rank->host->fault == SLOW_DEVICE && worker == FAULTY_DEVICE)
        result.sample.bytes = 70 * SAMPLING_NS;
    result.outcome.sample_count = 1;
    result.outcome.metrics.duration_ns = (double)duration_ns;
    BWS_FORMAT(result.outcome.kernel_id, "virtual-r1");
    answer(worker, after_ns, BWS_EVENT_RESULT, &result, sizeof result);
}

bool strike(virtual_rank *rank, int worker)
{
    virtual_host *host = rank->host;
    bool is_follower = rank->number && rank[-1].host == host;
    host->is_struck = true;
    rank->is_dead |= host->fault == DIES || (host->fault == FOLLOWER_DIES && is_follower);
    if (host->fault == PAUSES)
        rank->paused_until_ns = virtual_time_ns() + host->delay_ns;
    bool hangs = host->fault == WORKER_HANGS;
    if (worker != FAULTY_DEVICE || (!hangs && host->fault != WORKER_CRASHES))
        return false;
    bws_outcome end = bws_outcome_blank();
    bws_outcome_set(&end, hangs ? BWS_TIMEOUT : BWS_FAILED, "as scripted");
    end.is_blameless = !hangs;
    answer(worker, hangs ? HANG_NS : 0, BWS_EVENT_GONE, &end, sizeof end);
    return true;
}

/* A soak ends by itself, or early at STOP. */
static void command_soak(virtual_rank *rank, int worker, int type)
{
    int64_t soak_ns = current_job()->soak_ns, now = virtual_time_ns();
    if (type == BWS_COMMAND_START) {
        rank->soak_began_ns[worker] = now;
        give_result(worker, soak_ns, soak_ns);
    } else if (type == BWS_COMMAND_STOP && now < rank->soak_began_ns[worker] + soak_ns) {
        give_result(worker, BWS_MILLISECOND, now - rank->soak_began_ns[worker]);
    }
}

static void command(bws_worker_pool *pool, int worker, int type, const void *data, size_t bytes)
{
    (void)pool, (void)bytes;
    virtual_rank *rank = current_rank();
    if (type == BWS_COMMAND_PREPARE) {
        rank->soak_began_ns[worker] = ((const bws_task *)data)->access.soak ? -1 : 0;
        answer(worker, PREPARING_NS, BWS_EVENT_READY, NULL, 0);
    }
    if (worker < VIRTUAL_MAX_DOMAINS && rank->soak_began_ns[worker]) {
        command_soak(rank, worker, type);
        return;
    }
    if (type == BWS_COMMAND_STOP)
        give_result(worker, BWS_MILLISECOND, SAMPLING_NS);
    if (type != BWS_COMMAND_START ||
        (rank->stages_started[worker]++ == rank->host->from_stage && strike(rank, worker)))
        return;
    rank->sampling_until_ns = virtual_time_ns() + SAMPLING_NS;
    if (((const bws_start *)data)->contend)
        answer(worker, SAMPLING_NS, BWS_EVENT_DONE, NULL, 0);
    else
        give_result(worker, SAMPLING_NS, SAMPLING_NS);
}

static bool wait(bws_worker_pool *pool, int64_t timeout_ns, bws_message *event)
{
    (void)pool;
    virtual_rank *rank = current_rank();
    bool has_event = dequeue(&rank->events, event);
    if (!has_event && timeout_ns) {
        virtual_sleep_ns(timeout_ns);
        has_event = dequeue(&rank->events, event);
    }
    bool is_cut_off =
        rank->is_dead || (rank->host->fault == LOSES_OUTGOING && rank->host->is_struck);
    if (has_event && event->type == BWS_EVENT_RESULT && !is_cut_off) {
        rank->host->finished[event->subject]++;
        rank->host->last_result_ns = virtual_time_ns();
    }
    return has_event;
}

static bool are_sampling(const bws_worker_pool *pool)
{
    (void)pool;
    return false; /* it only chooses how long to sleep */
}

static const bws_backend no_backend;
const bws_platform scripted_platform = {discover_topology, &no_backend, NULL};
const bws_workers scripted_workers = {NULL, command, wait, are_sampling};
