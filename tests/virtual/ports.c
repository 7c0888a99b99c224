#include "virtual/ports.h"

#include "cluster/leader.h"
#include "model/wire.h"
#include "virtual/rank.h"

static const virtual_ports *all_ports;
/* By the host and the worker. */
static bool (*has_hung)[VIRTUAL_MAX_PORTS];
static int (*place_of)[VIRTUAL_MAX_PORTS];

static size_t own_host(void)
{
    return (size_t)(current_rank()->host - current_job()->hosts.at);
}

static void answer(int worker, int64_t at_ns, int type, const void *data, size_t bytes)
{
    virtual_rank *rank = current_rank();
    enqueue(rank, &rank->events, at_ns,
            (bws_message){type, worker, -1, bytes, bws_duplicate(data, bytes)});
}

static void end_worker(int worker, bool hangs)
{
    bws_outcome end = bws_outcome_blank();
    bws_outcome_set(&end, hangs ? BWS_TIMEOUT : BWS_FAILED, "as scripted");
    end.is_blameless = !hangs;
    has_hung[own_host()][worker - BWS_FIRST_PORT_WORKER] = true;
    answer(worker, virtual_time_ns() + (hangs ? BWS_MAX_STALL_NS : 0), BWS_EVENT_GONE, &end,
           sizeof end);
}

/* An address is the host's index and the port's place. */
static void open_port(int worker, const char *name)
{
    int place = VIRTUAL_MAX_PORTS - 1 - (name[strlen("mlx5_")] - '0');
    port_fault fault = all_ports[own_host()].faults[place];
    bws_port_state state = {.address = {.buffer = own_host(), .lid = (uint16_t)place}};
    place_of[own_host()][worker - BWS_FIRST_PORT_WORKER] = place;
    if (fault == PORT_LOCKED || fault == PORT_NO_VERBS)
        (void)bws_port_fail(&state, fault == PORT_LOCKED ? BWS_DEVICE_SKIPPED : BWS_DEVICE_EXCLUDED,
                            "as scripted");
    if (fault == PORT_HANGS_OPENING)
        end_worker(worker, true);
    else
        answer(worker, virtual_time_ns() + 200 * BWS_MILLISECOND, BWS_EVENT_PORT, &state,
               sizeof state);
}

static bws_transfer transfer(port_fault from, port_fault to, double share)
{
    double rate =
        share * VIRTUAL_PORT_RATE / (from == PORT_HALF_RATE || to == PORT_HALF_RATE ? 2 : 1);
    return (bws_transfer){from == PORT_DAMAGES ? BWS_CORRUPT : BWS_OK,
                          1,
                          (int64_t)rate,
                          BWS_SECOND,
                          0,
                          rate,
                          rate,
                          rate,
                          900};
}

static bool answers(port_fault fault)
{
    return fault == PORT_SOUND || fault == PORT_HALF_RATE || fault == PORT_DAMAGES;
}

static void exchange(int worker, const bws_port_order *order)
{
    int place = place_of[own_host()][worker - BWS_FIRST_PORT_WORKER];
    port_fault own = all_ports[own_host()].faults[place],
               peer = all_ports[order->peer.buffer].faults[order->peer.lid];
    if (has_hung[own_host()][worker - BWS_FIRST_PORT_WORKER])
        return;
    if (own == PORT_HANGS || own == PORT_CRASHES) {
        end_worker(worker, own == PORT_HANGS);
        return;
    }
    bool is_held_back = all_ports[own_host()].shares_slot &&
                        answers(all_ports[own_host()].faults[place ^ 1]) &&
                        answers(all_ports[order->peer.buffer].faults[place ^ 1]);
    double share = is_held_back ? 0.55 : 1;
    bws_pair_result result = {order->round, transfer(own, peer, share), transfer(peer, own, share)};
    int64_t end_ns = order->instant_ns - current_rank()->clock_offset_ns + BWS_EXCHANGE_NS;
    if (!answers(own) || !answers(peer) || place != order->peer.lid) {
        result.sent.status = result.received.status = BWS_TIMEOUT;
        end_ns += BWS_PAIR_TIMEOUT_NS;
    }
    answer(worker, end_ns, BWS_EVENT_PAIR, &result, sizeof result);
}

static void command(bws_worker_pool *pool, int worker, int type, const void *data, size_t bytes)
{
    if (type == BWS_COMMAND_OPEN_PORT)
        open_port(worker, data);
    else if (type == BWS_COMMAND_EXCHANGE)
        exchange(worker, data);
    else
        scripted_workers.command(pool, worker, type, data, bytes);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(bws_session_play) __real_bws_session_play, __wrap_bws_session_play;
__typeof__(bws_leader_read_health) __wrap_bws_leader_read_health;

void __wrap_bws_session_play(bws_session *session)
{
    session->workers.command = command;
    __real_bws_session_play(session);
}

void __wrap_bws_leader_read_health(bws_leader *leader, bws_buffer *rows)
{
    if (leader->health_readings++)
        return;
    const virtual_ports *own = &all_ports[own_host()];
    for (int place = 0; place < VIRTUAL_MAX_PORTS && own->faults[place]; place++) {
        char name[24], address[24];
        bws_adapter row;
        bws_row_clear(BWS_ADAPTERS, &row);
        row.host = current_rank()->host->name;
        row.run = 1;
        row.name = BWS_FORMAT(name, "mlx5_%d:1", VIRTUAL_MAX_PORTS - 1 - place);
        row.pci_address = BWS_FORMAT(address, "0000:%02x:00.0", own->bus + place);
        row.model = "15b3:1021";
        row.up = (int8_t)(own->faults[place] != PORT_DOWN);
        row.rate_bytes_per_s = row.up ? VIRTUAL_PORT_RATE : NAN;
        bws_wire_put_row(rows, BWS_ADAPTERS, &row, NULL);
    }
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void virtual_run_with_ports(virtual_job *job, const virtual_ports *ports)
{
    all_ports = ports;
    has_hung = bws_alloc(job->hosts.count, sizeof *has_hung);
    place_of = bws_alloc(job->hosts.count, sizeof *place_of);
    virtual_run(job);
    free(has_hung);
    free(place_of);
}
