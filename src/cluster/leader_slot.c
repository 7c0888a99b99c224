/* One slot on one host: prepare, barrier, start at the agreed instant, sample, validate. */
#include <math.h>

#include "cluster/leader.h"
#include "model/wire.h"
#include "probe/measurement.h"

/* How long to sleep between polls of MPI. An event from this rank's workers ends the sleep. */
#define SAMPLING_NS (40 * BWS_MILLISECOND)
#define WORKING_NS (4 * BWS_MILLISECOND)
#define BARRIER_NS (500 * BWS_MICROSECOND)
/* With more hosts, a row for every thread would outgrow all the other tables. */
#define MAX_HOSTS_WITH_ALL_THREADS 64
#define ALONE_MARGIN_NS (6 * BWS_MILLISECOND)

size_t bws_leader_count_in(const bws_leader *leader, bws_device_phase phase)
{
    size_t count = 0;
    BWS_EACH (device, leader->devices)
        count += device->phase == phase;
    return count;
}

static bool await_none_in(bws_leader *leader, bws_device_phase phase)
{
    bool going = leader->state.status != BWS_HOST_STOPPED;
    while (going && bws_leader_count_in(leader, phase))
        going = bws_leader_listen(leader, WORKING_NS);
    return going;
}

static const bws_task *task_in(const bws_stage *stage, const bws_led_device *device)
{
    if (stage->kind == BWS_SOAK_STAGE)
        return device->has_soak_task ? &device->soak_task : NULL;
    return bws_plan_task(device->plan, stage->slot);
}

static const bws_task *runnable_task(const bws_led_device *device, const bws_stage *stage)
{
    const bws_task *task = task_in(stage, device);
    return task && !*task->skip_reason ? task : NULL;
}

static void open_device(bws_leader *leader, bws_led_device *device)
{
    const bws_planned_device *plan = device->plan;
    bws_target *target = bws_alloc(1, sizeof *target);
    BWS_FORMAT(target->name, "%s", plan->name);
    BWS_FORMAT(target->uuid, "%s", plan->gpu ? plan->gpu->uuid : "");
    BWS_FORMAT(target->kernel, "%s", leader->session->config->request->kernel);
    bws_plan_list_peers(plan, target->peer_uuids, sizeof target->peer_uuids);
    target->kind = plan->kind;
    target->numa_index = plan->domain ? plan->domain->os_index : -1;
    target->only_domain = leader->topology->domains.count == 1;
    target->bystanders = plan->bystanders;
    BWS_EACH (cpu, plan->cpus)
        target->cpus[target->cpu_count++] = (uint16_t)*cpu;
    BWS_EACH (task, plan->tasks)
        if (!*task->skip_reason && task->access.memory == BWS_AT_LOCAL)
            target->largest_working_set_bytes =
                BWS_MAX(target->largest_working_set_bytes, task->working_set_bytes);
    bws_leader_command(leader, device, BWS_COMMAND_OPEN, target, sizeof *target);
    free(target);
}

static bool is_in_wave(const bws_led_device *device, const bws_stage *stage)
{
    return stage->kind == BWS_SOAK_STAGE ? runnable_task(device, stage) != NULL
                                         : device->plan->wave == bws_slot_wave(stage->slot);
}

/* Has the worker of the task's peer GPU lend its buffers. That GPU has no task in this slot. */
static bool obtain_loan(bws_leader *leader, const bws_task *task, bws_loan *loan)
{
    BWS_EACH (peer, leader->devices) {
        if (!peer->plan->gpu || strcmp(peer->plan->gpu->uuid, task->peer_uuid) != 0 ||
            peer->phase == BWS_LOST)
            continue;
        if (peer->phase == BWS_CLOSED)
            open_device(leader, peer);
        peer->phase = BWS_PREPARING;
        bws_leader_command(leader, peer, BWS_COMMAND_LEND, task, sizeof *task);
        if (!await_none_in(leader, BWS_PREPARING))
            return false;
        if (peer->phase == BWS_IDLE)
            *loan = peer->loan;
    }
    return true;
}

static bool prepare(bws_leader *leader, const bws_stage *stage)
{
    /* Close the devices of an earlier wave first, to free their memory. */
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_IDLE && !is_in_wave(device, stage)) {
            device->phase = BWS_CLOSING;
            bws_leader_command(leader, device, BWS_COMMAND_CLOSE, NULL, 0);
        }
    if (!await_none_in(leader, BWS_CLOSING))
        return false;
    BWS_EACH (device, leader->devices) {
        const bws_task *task = runnable_task(device, stage);
        /* Before this worker has a command, or a hung peer would make it look hung too. */
        bws_loan loan = {.refusal = "the peer GPU's worker was lost"};
        if (task && *task->peer_uuid && !obtain_loan(leader, task, &loan))
            return false;
        if (!task || device->phase == BWS_LOST)
            continue;
        if (device->phase == BWS_CLOSED)
            open_device(leader, device);
        if (*task->peer_uuid)
            bws_leader_command(leader, device, BWS_COMMAND_BORROW, &loan, sizeof loan);
        device->phase = BWS_PREPARING;
        bws_task attempt = *task;
        attempt.is_retest = stage->attempt > 1;
        bws_leader_command(leader, device, BWS_COMMAND_PREPARE, &attempt, sizeof attempt);
    }
    return await_none_in(leader, BWS_PREPARING);
}

/* Sets the start instant, on this host's clock. Returns false if it is not the common one. */
static bool pass_barrier(bws_leader *leader, const bws_stage *stage, int32_t stage_index,
                         int64_t *instant_ns)
{
    /* Wait longer than the root does, so that a host goes on alone only if the root is gone. */
    int64_t timeout_ns =
        bws_barrier_timeout(stage, leader->deadline_ns - leader->session->clock.now_ns());
    int64_t until_ns = leader->session->clock.now_ns() + timeout_ns + timeout_ns / 2 +
                       leader->session->stall_ns / 2;
    int64_t poll_ns = bws_leader_count_in(leader, BWS_PREPARED) || bws_is_root(leader->session)
                          ? BARRIER_NS
                          : WORKING_NS;
    if (!leader->is_alone)
        bws_report(leader->session, BWS_READY, stage_index, NULL, 0);
    for (bool first = true; !leader->is_alone && leader->go_stage < stage_index &&
                            bws_leader_listen(leader, first ? 0 : poll_ns);
         first = false)
        if (leader->session->clock.now_ns() > until_ns && !bws_is_root(leader->session)) {
            leader->is_alone = true;
            bws_report(leader->session, BWS_READY, INT32_MAX, NULL, 0);
        }
    int64_t agreed_ns = leader->go.instant_ns - leader->clock.offset_ns,
            now = leader->session->clock.now_ns();
    bool is_agreed = !leader->is_alone && leader->go_stage == stage_index &&
                     agreed_ns - now < leader->go.margin_ns + BWS_SECOND;
    *instant_ns = is_agreed ? agreed_ns : now + ALONE_MARGIN_NS;
    return is_agreed;
}

static void sample(bws_leader *leader, const bws_stage *stage, int64_t instant_ns)
{
    bws_start start = {instant_ns, bws_leader_count_in(leader, BWS_PREPARED) > 1};
    int64_t soonest_end_ns = 0;
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_PREPARED) {
            device->phase = BWS_SAMPLING;
            soonest_end_ns =
                BWS_MAX(soonest_end_ns, instant_ns + bws_shortest_ns(runnable_task(device, stage)));
            bws_leader_command(leader, device, BWS_COMMAND_START, &start, sizeof start);
        }
    while (bws_leader_count_in(leader, BWS_SAMPLING))
        if (!bws_leader_listen(
                leader, leader->session->clock.now_ns() < soonest_end_ns ||
                                leader->session->workers.are_sampling(leader->session->workers.pool)
                            ? SAMPLING_NS
                            : WORKING_NS))
            return;
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_CONTENDING)
            bws_leader_command(leader, device, BWS_COMMAND_STOP, NULL, 0);
    await_none_in(leader, BWS_CONTENDING);
}

/* Other work anywhere in the package shares its memory, its L3 and its power. */
static double other_load_cores(const bws_leader *leader, const bws_led_device *device)
{
    double cores = device->result->bystander_cores;
    bws_cpu_set package = bws_topology_packages_of(leader->topology, &device->plan->cpu_set);
    BWS_EACH (other, leader->devices)
        if (other->result && !isnan(other->result->preempted_cores) &&
            bws_cpu_set_overlaps(&package, &other->plan->cpu_set))
            cores += other->result->preempted_cores;
    return cores;
}

static void put_threads(const bws_leader *leader, const bws_led_device *device,
                        const bws_task *task, bws_measurement *row, bws_buffer *rows)
{
    const bws_outcome *result = device->result;
    const void *timings = (const bws_sample *)(result + 1) + result->sample_count;
    bws_thread_rows threads = bws_thread_rows_of(leader->topology, device->plan, task, timings,
                                                 result->thread_count, row);
    if (leader->session->role.hosts > MAX_HOSTS_WITH_ALL_THREADS)
        bws_keep_slow_threads(&threads);
    BWS_EACH (thread, threads)
        bws_wire_put_row(rows, BWS_THREADS, thread, NULL);
    free(threads.at);
}

static void put_row(const bws_leader *leader, const bws_led_device *device, const bws_task *task,
                    const bws_stage *stage, bool was_agreed, bws_buffer *rows)
{
    bws_outcome unmeasured = device->phase == BWS_LOST ? device->loss : bws_outcome_blank();
    if (*task->skip_reason)
        bws_outcome_set(&unmeasured, BWS_SKIPPED, "%s", task->skip_reason);
    else if (device->phase != BWS_LOST)
        bws_outcome_set(&unmeasured, BWS_SKIPPED, "not measured: %s", leader->state.reason);
    const bws_outcome *outcome = device->result ? device->result : &unmeasured;
    bws_sample *samples = device->result ? (bws_sample *)(device->result + 1) : NULL;

    bws_measurement_text text;
    bws_measurement row =
        bws_measurement_of(leader->topology, device->plan, task, outcome, samples, &text);
    row.host = leader->session->host.text;
    row.attempt = stage->attempt;
    row.slot = stage->number;
    if (stage->kind == BWS_SOAK_STAGE) /* all ran together, so they may be summed */
        row.wave = 0;
    if (!was_agreed)
        row.start_skew_ns = -1;
    if (device->result && device->plan->kind == BWS_KIND_NUMA) {
        row.evidence.other_load_cores = other_load_cores(leader, device);
        put_threads(leader, device, task, &row, rows);
    }
    for (uint32_t i = 0; samples && i < row.stored_samples; i++)
        samples[i].start_ns += leader->clock.offset_ns - leader->origin_ns;
    bws_wire_put_row(rows, BWS_MEASUREMENTS, &row, samples);
}

void bws_leader_run_stage(bws_leader *leader, const bws_stage *stage, int32_t stage_index,
                          bws_buffer *rows)
{
    /* Free old results at the start, since those of an interrupted stage may arrive late. */
    BWS_EACH (device, leader->devices) {
        free(device->result);
        device->result = NULL;
    }
    int64_t instant_ns = 0, began_ns = leader->session->clock.now_ns();
    bool going = leader->state.status != BWS_HOST_STOPPED && prepare(leader, stage);
    int64_t filling_ns = leader->session->clock.now_ns() - began_ns;
    bool was_agreed = going && pass_barrier(leader, stage, stage_index, &instant_ns);
    going &= leader->state.status != BWS_HOST_STOPPED;
    if (going && stage->kind == BWS_SOAK_STAGE)
        bws_leader_soak(leader, instant_ns, filling_ns);
    else if (going)
        sample(leader, stage, instant_ns);

    BWS_EACH (device, leader->devices) {
        const bws_task *task = task_in(stage, device);
        /* A retest that could not run adds nothing to what the first attempt says. */
        if (task && (stage->attempt == 1 || device->result ||
                     (device->phase == BWS_LOST && !device->loss_is_recorded))) {
            put_row(leader, device, task, stage, was_agreed, rows);
            device->loss_is_recorded = device->phase == BWS_LOST && !device->result;
        }
    }
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_SAMPLING) /* interrupted; the root may poll again */
            device->phase = BWS_CONTENDING;
}
