/* Measures the link between two ports with RDMA writes. A write completes when the far adapter has
 * acknowledged it, so no byte counts while it is still in a buffer, and the far CPU has no part in
 * any figure. Every wait ends at the pair's timeout. */
#include "rdma/driver.h"

#include <poll.h>

#include "probe/data.h"
#include "probe/window.h"
#include "rdma/port.h"
#include "util/stats.h"

#define MIN_PINGS 5
#define MAX_PINGS 1000
#define PINGS_NS (10 * BWS_MILLISECOND)
#define PINGS_LEAD_NS (25 * BWS_MILLISECOND) /* by then the partner has connected */
/* Only a ping is awaited by spinning, since all of a host's workers may share one core. */
#define PING_SPIN_NS (100 * BWS_MICROSECOND)
#define BEAT_MS 100
#define POLLED_AT_ONCE 64

typedef struct {
    bws_port *port;
    const bws_port_order *order;
    struct ibv_qp *connection;
    bws_heartbeat *heartbeat;
    int64_t deadline_ns;
    bws_window window;
    int notes_received, notes_taken;
} endpoint;

/* Returns how many there were, or -1 if the connection has failed. */
static int take_completions(endpoint *self)
{
    struct ibv_wc done[POLLED_AT_ONCE];
    int count = ibv_poll_cq(self->port->completions, POLLED_AT_ONCE, done);
    for (int i = 0; i < count; i++) {
        if (done[i].status != IBV_WC_SUCCESS)
            return -1;
        if (done[i].opcode & IBV_WC_RECV) {
            self->notes_received++;
        } else {
            self->window.in_flight--;
            self->window.acknowledged_bytes += (int64_t)done[i].wr_id;
        }
    }
    return count;
}

static void sleep_until_event(const bws_port *port)
{
    struct ibv_cq *queue;
    void *unused;
    if (poll(&(struct pollfd){port->channel->fd, POLLIN, 0}, 1, BEAT_MS) > 0 &&
        port->verbs.get_cq_event(port->channel, &queue, &unused) == 0)
        port->verbs.ack_cq_events(queue, 1);
}

static bool await_completion(endpoint *self, int64_t spin_ns)
{
    int count;
    for (int64_t began_ns = bws_now_ns(); !(count = take_completions(self));) {
        int64_t now = bws_now_ns();
        if (now - began_ns < spin_ns)
            continue;
        bws_beat(self->heartbeat);
        if (now > self->deadline_ns || ibv_req_notify_cq(self->port->completions, 0))
            return false;
        /* One that came just before the request raises no event. */
        if ((count = take_completions(self)))
            break;
        sleep_until_event(self->port);
    }
    return count > 0;
}

static bool post(endpoint *self, struct ibv_send_wr request, const void *data, size_t bytes)
{
    struct ibv_sge source = {(uintptr_t)data, (uint32_t)bytes, self->port->region->lkey};
    struct ibv_send_wr *refused;
    request.wr_id = bytes;
    request.sg_list = &source;
    request.num_sge = 1;
    self->window.in_flight++;
    self->window.posted_bytes += (int64_t)bytes;
    return ibv_post_send(self->connection, &request, &refused) == 0;
}

static bool post_write(endpoint *self, size_t offset, size_t bytes)
{
    const bws_port_address *peer = &self->order->peer;
    return post(self,
                (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE,
                                     .wr.rdma = {peer->buffer + offset, peer->key}},
                (const char *)self->port->memory->outgoing + offset, bytes);
}

static bool drain(endpoint *self, int64_t spin_ns)
{
    while (self->window.in_flight)
        if (!await_completion(self, spin_ns))
            return false;
    return true;
}

/* A note arrives after all the writes that went before it. */
static bool send_note(endpoint *self, const bws_transfer *note)
{
    bws_transfer *place = &self->port->memory->note_out;
    *place = *note;
    return post(self, (struct ibv_send_wr){.opcode = IBV_WR_SEND}, place, sizeof *place) &&
           drain(self, 0);
}

static bool receive_note(endpoint *self, bws_transfer *note)
{
    while (self->notes_received == self->notes_taken)
        if (!await_completion(self, 0))
            return false;
    *note = self->port->memory->notes_in[self->notes_taken++];
    return true;
}

static void sleep_until(int64_t instant_ns)
{
    for (int64_t left_ns; (left_ns = instant_ns - bws_now_ns()) > 0;)
        bws_sleep_ns(left_ns);
}

/* Measures latency as half the median time from posting one word to its acknowledgement. */
static bool ping(endpoint *self, double *latency_ns)
{
    sleep_until(self->order->instant_ns - PINGS_LEAD_NS);
    double halves[MAX_PINGS];
    size_t count = 0;
    for (int64_t end_ns = bws_now_ns() + PINGS_NS;
         count < MIN_PINGS || (count < MAX_PINGS && bws_now_ns() < end_ns);) {
        int64_t began_ns = bws_now_ns();
        if (!post_write(self, 0, BWS_WORD_BYTES) || !drain(self, PING_SPIN_NS))
            return false;
        halves[count++] = (double)(bws_now_ns() - began_ns) / 2;
    }
    *latency_ns = bws_median(halves, count);
    return true;
}

/* The figure is that of the whole turn, so that the pauses after lost packets count. */
static bool stream(endpoint *self, int64_t instant_ns, bws_transfer *transfer)
{
    sleep_until(instant_ns);
    bws_window *window = &self->window;
    *window = (bws_window){0};
    int64_t began_ns = bws_now_ns(), elapsed_ns = 0;
    for (;; elapsed_ns = bws_now_ns() - began_ns) {
        for (size_t bytes; (bytes = bws_next_message_bytes(window, elapsed_ns));)
            if (!post_write(self, (size_t)window->posted_bytes % BWS_PORT_BUFFER_BYTES, bytes))
                return false;
        if (!window->in_flight)
            break;
        if (!await_completion(self, 0))
            return false;
    }
    transfer->samples = 1;
    transfer->bytes = window->acknowledged_bytes;
    transfer->duration_ns = elapsed_ns;
    transfer->start_skew_ns = began_ns - instant_ns;
    transfer->bytes_per_s = transfer->best_bytes_per_s = transfer->worst_bytes_per_s =
        1e9 * (double)transfer->bytes / (double)elapsed_ns;
    return true;
}

static bool send_turn(endpoint *self, int64_t instant_ns, double latency_ns, bws_transfer *result)
{
    bws_transfer transfer = {.latency_ns = latency_ns}, answer;
    if (!stream(self, instant_ns, &transfer) || !send_note(self, &transfer) ||
        !receive_note(self, &answer))
        return false;
    *result = transfer;
    result->status = answer.status == BWS_OK ? BWS_OK : BWS_CORRUPT;
    return true;
}

static uint64_t seed_of(const bws_port_address *sender, int round)
{
    return bws_derive_seed((uint64_t)round << 32, sender->queue_pairs[round]);
}

static bool receive_turn(endpoint *self, bws_transfer *result)
{
    if (!receive_note(self, result))
        return false;
    uint64_t seed = seed_of(&self->order->peer, self->order->round), wrong = 0;
    for (size_t i = 0; i < BWS_MIN((size_t)result->bytes / BWS_WORD_BYTES, BWS_PORT_WORDS); i++)
        wrong |= self->port->memory->incoming[i] ^ bws_data_word(seed, i);
    result->status = wrong ? BWS_CORRUPT : BWS_OK;
    return send_note(self, result);
}

static bool take_turns(endpoint *self, bws_pair_result *result)
{
    int64_t first_ns = self->order->instant_ns;
    double latency_ns;
    if (!ping(self, &latency_ns))
        return false;
    if (self->order->sends_first)
        return send_turn(self, first_ns, latency_ns, &result->sent) &&
               receive_turn(self, &result->received);
    return receive_turn(self, &result->received) &&
           send_turn(self, first_ns + BWS_TURN_NS + BWS_TURN_GAP_NS, latency_ns, &result->sent);
}

static bws_pair_result exchange(void *state, const bws_port_order *order, bws_heartbeat *heartbeat)
{
    bws_port *port = state;
    bws_pair_result result = {order->round, {BWS_TIMEOUT}, {BWS_TIMEOUT}};
    endpoint self = {port, order, bws_port_connect(port, order), heartbeat,
                     order->instant_ns + BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS};
    if (!self.connection)
        return result;
    uint64_t seed = seed_of(&port->address, order->round);
    for (size_t i = 0; i < BWS_PORT_WORDS; i++)
        port->memory->outgoing[i] = bws_data_word(seed, i);
    /* A sound connection stays until the next round, in case its last packet is sent again. */
    if (!take_turns(&self, &result))
        bws_port_break_off(port, self.connection);
    return result;
}

const bws_port_driver bws_verbs_driver = {bws_port_open, exchange};
