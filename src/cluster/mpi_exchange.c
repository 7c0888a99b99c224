/* Measures the network between two ranks. The sender times each batch of messages until the
 * receiver acknowledges it, so that no byte counts while it is still in a buffer. Every wait ends
 * at the pair's timeout. */
#include <math.h>
#include <mpi.h>
#include <sched.h>
#include <sys/mman.h>

#include "cluster/exchange.h"
#include "probe/data.h"
#include "util/stats.h"
#include "util/sysfs.h"

#define FIRST_TAG 1000 /* above those of the protocol's channels */
#define FIRST_BATCH_BYTES (64 << 10)
#define BATCH_NS (25 * BWS_MILLISECOND)
#define MAX_GROWTH 4
#define MAX_IN_FLIGHT 16
#define WINDOWS_PER_BATCH 128 /* so that about 200 us of messages are in flight */
#define MIN_SAMPLES 3
#define WARM_UP_PINGS 2 /* the first ones open the connection */
#define MIN_PINGS 5
#define MAX_PINGS 1000
#define PINGS_NS (10 * BWS_MILLISECOND)
/* A wait spins, then yields, then sleeps: ranks may share cores with each other and the kernel. */
#define SPIN_NS (20 * BWS_MICROSECOND)
#define YIELD_NS (1500 * BWS_MICROSECOND)
#define SLEEP_NS (100 * BWS_MICROSECOND)
#define MESSAGE_WORDS (BWS_MESSAGE_BYTES / BWS_WORD_BYTES)

typedef struct {
    int64_t messages, message_bytes; /* 0 messages ends the turn */
    bws_transfer transfer;           /* the sender's result, in that last header */
} batch_header;

typedef struct {
    uint64_t outgoing[MESSAGE_WORDS], incoming[MAX_IN_FLIGHT][MESSAGE_WORDS];
    batch_header header;
    int64_t word;
} buffers;

/* The rounds reuse one set of buffers, so that the adapter registers it only once. After a timeout
 * MPI may still write to that set, so it is replaced and never freed. */
static BWS_LIST(buffers *) buffer_sets;
static bool last_set_is_busy;

typedef struct {
    const bws_pair_order *order;
    buffers *memory;
    int64_t deadline_ns;
    bool (*go_on)(void *);
    void *context;
    size_t incoming_bytes[MAX_IN_FLIGHT]; /* of the last message in each buffer */
} endpoint;

static bool await(const endpoint *self, MPI_Request *request)
{
    for (int64_t began_ns = bws_now_ns();;) {
        int done = 0;
        if (MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return false;
        if (done)
            return true;
        int64_t now = bws_now_ns();
        if (now - began_ns < SPIN_NS)
            continue;
        if (now > self->deadline_ns || !self->go_on(self->context))
            return false;
        if (now - began_ns < YIELD_NS)
            sched_yield();
        else
            bws_sleep_ns(SLEEP_NS);
    }
}

/* Each round has its own tag, so that a late message from an earlier round is never matched. */
static bool post(const endpoint *self, bool sends, void *data, size_t bytes, MPI_Request *request)
{
    int peer = self->order->peer_rank, tag = FIRST_TAG + self->order->round;
    return (sends ? MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, request)
                  : MPI_Irecv(data, (int)bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, request)) ==
           MPI_SUCCESS;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test. */
static bool move(const endpoint *self, bool sends, void *data, size_t bytes)
{
    MPI_Request request;
    return post(self, sends, data, bytes, &request) && await(self, &request);
}

static bool move_word(const endpoint *self, bool sends)
{
    return move(self, sends, &self->memory->word, sizeof self->memory->word);
}

static bool move_header(const endpoint *self, bool sends)
{
    return move(self, sends, &self->memory->header, sizeof self->memory->header);
}

/* Sends or receives the messages that the header announces, with several in flight at once. */
static bool move_batch(endpoint *self, bool sends)
{
    const batch_header *header = &self->memory->header;
    size_t bytes = BWS_MIN((size_t)header->message_bytes, BWS_MESSAGE_BYTES);
    int64_t depth = BWS_MIN(BWS_MAX(header->messages / WINDOWS_PER_BATCH, BWS_MESSAGES_IN_FLIGHT),
                            MAX_IN_FLIGHT);
    MPI_Request requests[MAX_IN_FLIGHT];
    for (int64_t i = 0; i < header->messages + depth; i++) {
        int64_t slot = i % depth;
        if (i >= depth && !await(self, &requests[slot]))
            return false;
        if (i >= header->messages)
            continue;
        if (!post(self, sends, sends ? self->memory->outgoing : self->memory->incoming[slot], bytes,
                  &requests[slot]))
            return false;
        if (!sends)
            self->incoming_bytes[slot] = bytes;
    }
    return true;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Measures latency as half the median round trip. Each ping carries 1, or 0 if it is the last. */
static bool ping(const endpoint *self, double *latency_ns)
{
    double halves[MAX_PINGS];
    int64_t end_ns = 0;
    for (int count = -WARM_UP_PINGS;; count++) {
        int64_t began_ns = bws_now_ns();
        end_ns = count ? end_ns : began_ns + PINGS_NS;
        bool is_last = count + 1 == MAX_PINGS || (count + 1 >= MIN_PINGS && began_ns > end_ns);
        self->memory->word = !is_last;
        if (!move_word(self, true) || !move_word(self, false))
            return false;
        if (count >= 0)
            halves[count] = (double)(bws_now_ns() - began_ns) / 2;
        if (is_last) {
            *latency_ns = bws_median(halves, (size_t)count + 1);
            return true;
        }
    }
}

static bool answer_pings(const endpoint *self)
{
    do {
        if (!move_word(self, false) || !move_word(self, true))
            return false;
    } while (self->memory->word);
    return true;
}

static batch_header batch_of(double bytes)
{
    int64_t messages = (int64_t)ceil(bytes / BWS_MESSAGE_BYTES);
    int64_t words = (int64_t)(bytes / (double)messages) / BWS_WORD_BYTES;
    return (batch_header){messages, messages > BWS_MESSAGES_IN_FLIGHT ? (int64_t)BWS_MESSAGE_BYTES
                                                                      : words * BWS_WORD_BYTES};
}

/* Batches grow until one lasts about BATCH_NS. Those under half of that are not counted. */
static bool send_batches(endpoint *self, int64_t end_ns, bws_transfer *transfer, bws_reals *rates)
{
    double wanted_bytes = FIRST_BATCH_BYTES;
    while (rates->count < MIN_SAMPLES || bws_now_ns() < end_ns) {
        batch_header *header = &self->memory->header;
        *header = batch_of(wanted_bytes);
        int64_t began_ns = bws_now_ns(), bytes = header->messages * header->message_bytes;
        if (!move_header(self, true) || !move_batch(self, true) || !move_word(self, false))
            return false;
        int64_t duration_ns = bws_now_ns() - began_ns;
        double growth = (double)BATCH_NS / (double)duration_ns;
        if (growth < 2) {
            BWS_PUSH(*rates, 1e9 * (double)bytes / (double)duration_ns);
            transfer->bytes += bytes;
            transfer->duration_ns += duration_ns;
        }
        /* Shrink slowly, so that one delayed batch does not make the next too short; but at once
         * where the batches would overrun the turn, as on a slow link after a first burst. */
        double least = fmin(0.9, MAX_GROWTH * growth / 2);
        wanted_bytes =
            fmax((double)bytes * fmax(fmin(growth, MAX_GROWTH), least), FIRST_BATCH_BYTES);
    }
    return true;
}

static bool send_turn(endpoint *self, int64_t instant_ns, double latency_ns, bws_transfer *result)
{
    bws_wait_until(instant_ns);
    bws_transfer transfer = {.start_skew_ns = bws_now_ns() - instant_ns, .latency_ns = latency_ns};
    bws_reals rates = {0};
    bool has_ended = send_batches(self, instant_ns + BWS_TURN_NS, &transfer, &rates);
    if (has_ended) {
        transfer.samples = (int32_t)rates.count;
        transfer.bytes_per_s = bws_median(rates.at, rates.count);
        transfer.worst_bytes_per_s = rates.at[0];
        transfer.best_bytes_per_s = rates.at[rates.count - 1];
        self->memory->header = (batch_header){.transfer = transfer};
    }
    free(rates.at);
    if (!has_ended || !move_header(self, true) || !move_word(self, false))
        return false;
    *result = transfer;
    result->status = self->memory->word ? BWS_OK : BWS_CORRUPT;
    return true;
}

static uint64_t seed_of(const bws_pair_order *order, int sender)
{
    return bws_derive_seed((uint64_t)order->round << 32, (uint64_t)sender);
}

static bool arrived_whole(const endpoint *self)
{
    uint64_t seed = seed_of(self->order, self->order->peer_rank), wrong = 0;
    for (int slot = 0; slot < MAX_IN_FLIGHT; slot++)
        for (size_t i = 0; i < self->incoming_bytes[slot] / BWS_WORD_BYTES; i++)
            wrong |= self->memory->incoming[slot][i] ^ bws_data_word(seed, i);
    return !wrong;
}

static bool receive_turn(endpoint *self, bws_transfer *result)
{
    while (move_header(self, false)) {
        if (!self->memory->header.messages) {
            *result = self->memory->header.transfer;
            self->memory->word = arrived_whole(self);
            result->status = self->memory->word ? BWS_OK : BWS_CORRUPT;
            return move_word(self, true);
        }
        if (!move_batch(self, false) || !move_word(self, true))
            return false;
    }
    return false;
}

static bool take_turns(endpoint *self, bws_pair_result *result)
{
    int64_t first_ns = self->order->instant_ns;
    double latency_ns;
    if (self->order->sends_first)
        return ping(self, &latency_ns) && send_turn(self, first_ns, latency_ns, &result->sent) &&
               receive_turn(self, &result->received);
    return answer_pings(self) && receive_turn(self, &result->received) &&
           send_turn(self, first_ns + BWS_TURN_NS + BWS_TURN_GAP_NS, result->received.latency_ns,
                     &result->sent);
}

/* Huge pages make it cheaper for the kernel or the adapter to pin a message. */
static buffers *allocate_buffers(void)
{
    void *memory;
    if (posix_memalign(&memory, BWS_USUAL_HUGE_PAGE_BYTES, sizeof(buffers)))
        bws_out_of_memory();
    madvise(memory, sizeof(buffers), MADV_HUGEPAGE);
    return memset(memory, 0, sizeof(buffers));
}

bws_pair_result bws_exchange(const bws_pair_order *order, bool (*go_on)(void *), void *context)
{
    if (!buffer_sets.count || last_set_is_busy)
        BWS_PUSH(buffer_sets, allocate_buffers());
    endpoint self = {order, buffer_sets.at[buffer_sets.count - 1],
                     order->instant_ns + BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS, go_on, context};
    for (size_t i = 0; i < MESSAGE_WORDS; i++)
        self.memory->outgoing[i] = bws_data_word(seed_of(order, order->rank), i);
    bws_pair_result result = {order->round, {BWS_TIMEOUT}, {BWS_TIMEOUT}};
    last_set_is_busy = !take_turns(&self, &result);
    return result;
}
