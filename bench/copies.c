#include "copies.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "model/wire.h"
#include "probe/data.h"

/* Copies take their results in turn from this many draws. It is more hosts than a chunk of the file
 * holds, so that the file is no smaller for it. */
#define DRAWS 503
#define SAMPLES 10
#define NAME_BYTES 9

fleet_record fleet;

static struct {
    bws_transport real;
    bws_message original; /* that is being copied */
    int next_rank;
    bws_buffer draws[DRAWS];
    uint64_t draw_count;
} state;

int64_t cpu_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * BWS_SECOND + now.tv_nsec;
}

static double noise(void)
{
    return (double)(bws_derive_seed(1, state.draw_count++) >> 11) * 0x1p-53;
}

/* Devices differ by 2%, and the samples of one by 1%. */
static void add_noise(bws_measurement *row, bws_sample first, bws_sample *samples)
{
    int64_t bytes = BWS_MAX(5000000000 / row->working_set_bytes, 1) * row->working_set_bytes;
    int64_t start_ns = first.start_ns + (int64_t)(1e6 * noise()), total_ns = 0;
    double rate = row->bandwidth_bytes_per_s * (0.99 + 0.02 * noise());
    for (int i = 0; i < SAMPLES; i++) {
        samples[i] =
            (bws_sample){start_ns + total_ns + (int64_t)(3e3 * noise()),
                         (int64_t)(1e9 * (double)bytes / rate / (0.995 + 0.01 * noise())), bytes};
        total_ns += samples[i].duration_ns;
    }
    row->stored_samples = row->samples = SAMPLES;
    row->efficiency *= rate / row->bandwidth_bytes_per_s;
    row->bandwidth_bytes_per_s = rate;
    row->best_bytes_per_s = rate * (1 + 0.005 * noise());
    row->worst_bytes_per_s = rate * (1 - 0.005 * noise());
    row->start_skew_ns = (int64_t)(5e3 * noise());
    row->bytes = SAMPLES * bytes;
    row->duration_ns = (double)total_ns;
    row->access_count = SAMPLES * bytes / 64;
    row->cache_hit_rate = noise();
    row->cache_misses = (int64_t)(1e8 * noise());
    row->peak_memory_bytes = row->working_set_bytes;
    row->evidence.huge_page_share = 1;
    row->evidence.other_load_cores = noise() / 50;
}

static void draw_results(const bws_message *original, bws_buffer *into, size_t count)
{
    bws_survey *rows = bws_survey_create();
    bws_wire_reader in = bws_wire_reader_of(original->data, original->bytes);
    if (bws_wire_get_rows(&in, rows, NULL))
        abort();
    for (bws_buffer *draw = into; draw < into + count; draw++) {
        draw->count = 0;
        for (bws_table_id table = 0; table < BWS_TABLES; table++)
            for (size_t i = 0; table != BWS_MEASUREMENTS && i < rows->tables[table].count; i++)
                bws_wire_put_row(draw, table, bws_survey_row(rows, table, i), NULL);
        BWS_EACH (exact, rows->measurements) {
            bws_measurement row = *exact;
            bws_sample samples[SAMPLES];
            bws_sample_walk walk = bws_walk_samples(&rows->packed_samples, exact);
            if (bws_next_sample(&walk))
                add_noise(&row, walk.sample, samples);
            bws_wire_put_row(draw, BWS_MEASUREMENTS, &row, samples);
        }
    }
    bws_survey_destroy(rows);
}

/* Names have one length, so they can be changed in place. */
static void rename_host(bws_message *message)
{
    char old[16], new[16], *end = (char *)message->data + message->bytes;
    BWS_FORMAT(old, HOST_NAME_FORMAT, state.original.from);
    BWS_FORMAT(new, HOST_NAME_FORMAT, message->from);
    for (char *at = message->data; (at = memmem(at, (size_t)(end - at), old, NAME_BYTES));)
        at = mempcpy(at, new, NAME_BYTES);
}

static bws_message next_copy(void)
{
    bws_message copy = state.original;
    /* In no order, as a network would have it. The factor is prime. */
    int64_t turn = state.next_rank++ - state.real.size;
    copy.from = state.real.size + (int)(turn * 1000003 % fleet.copies);
    if (copy.type == BWS_ROWS) {
        copy.data = state.draws[copy.from % DRAWS].at;
        copy.bytes = state.draws[copy.from % DRAWS].count;
    }
    copy.data = bws_duplicate(copy.data, copy.bytes);
    if (copy.bytes)
        rename_host(&copy);
    return copy;
}

static bool receive_real(bws_message *message)
{
    if (!state.real.receive(state.real.context, BWS_TO_ROOT, message))
        return false;
    if (fleet.copies && message->from == state.real.size - 1) {
        free(state.original.data);
        state.original = *message;
        state.original.data = bws_duplicate(message->data, message->bytes);
        state.next_rank = state.real.size;
        if (message->type == BWS_ROWS)
            draw_results(message, state.draws,
                         (size_t)BWS_MIN(DRAWS, state.real.size + fleet.copies));
    }
    if (message->type == BWS_ROWS) {
        bws_buffer noisy = {0};
        draw_results(message, &noisy, 1);
        free(message->data);
        message->data = noisy.at;
        message->bytes = noisy.count;
    }
    return true;
}

static bool receive(void *context, bws_channel channel, bws_message *message)
{
    if (channel != BWS_TO_ROOT)
        return state.real.receive(context, channel, message);
    if (state.next_rank < state.real.size + fleet.copies)
        *message = next_copy();
    else if (!receive_real(message))
        return false;
    fleet.received_bytes += message->bytes;
    if (message->type == BWS_ROWS && state.next_rank == state.real.size + fleet.copies) {
        fleet.last_result_ns = bws_now_ns();
        fleet.last_result_cpu_ns = cpu_time_ns();
    }
    return true;
}

bws_transport with_copies(bws_transport real)
{
    state.real = real;
    state.next_rank = real.size += fleet.copies;
    real.receive = receive;
    return real;
}

void forget_copies(void)
{
    free(state.original.data);
    for (size_t i = 0; i < DRAWS; i++)
        free(state.draws[i].at);
}
