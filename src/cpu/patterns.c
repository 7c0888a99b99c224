#include "cpu/slice.h"

#include "probe/expected.h"
#include "util/alloc.h"

/* Long loops stop this often for a heartbeat. It is also the longest pass of a chase, which
 * carries on round its cycle: a whole lap of memory would take seconds. */
#define CHUNK_STEPS UINT64_C(65536)

typedef struct {
    bws_pattern pattern;
    uint64_t unit_words; /* of a stride, or else of a line */
    uint64_t lines;
    unsigned bits;
} walk;

static walk walk_of(const bws_slice *slice)
{
    uint64_t lines = slice->bytes / slice->line_bytes;
    size_t unit_bytes = slice->access.pattern == BWS_PATTERN_STRIDED ? slice->access.stride_bytes
                                                                     : slice->line_bytes;
    return (walk){slice->access.pattern, unit_bytes / BWS_WORD_BYTES, lines,
                  bws_bits_within(lines)};
}

BWS_ANYWHERE uint64_t word_at(walk route, uint64_t step)
{
    if (route.pattern == BWS_PATTERN_STRIDED)
        return step * route.unit_words;
    if (route.pattern == BWS_PATTERN_RANDOM)
        return bws_random_line(step, route.lines, route.bits) * route.unit_words;
    return bws_cycle_line(step % route.lines, route.lines, route.bits) * route.unit_words;
}

uint64_t bws_pattern_word(const bws_slice *slice, uint64_t step)
{
    return word_at(walk_of(slice), step);
}

uint64_t bws_pattern_steps(const bws_slice *slice)
{
    walk route = walk_of(slice);
    if (route.pattern == BWS_PATTERN_STRIDED)
        return slice->bytes / slice->access.stride_bytes;
    return route.pattern == BWS_PATTERN_RANDOM ? UINT64_C(1) << route.bits
                                               : BWS_MIN(route.lines, CHUNK_STEPS);
}

static void beat_now_and_then(const bws_slice *slice, uint64_t step)
{
    if (step % CHUNK_STEPS == 0)
        bws_beat(slice->heartbeat);
}

void bws_chase_link(bws_slice *slice)
{
    walk route = walk_of(slice);
    bws_word *buffer = (bws_word *)slice->buffers[BWS_FROM];
    uint64_t here = word_at(route, 0);
    slice->chase_offset = here;
    for (uint64_t place = 1; place <= route.lines; place++) {
        uint64_t next = word_at(route, place);
        buffer[here] = (uintptr_t)&buffer[next];
        here = next;
        beat_now_and_then(slice, place);
    }
}

static void chase(bws_slice *slice, uint64_t hops)
{
    const bws_word *buffer = (const bws_word *)slice->buffers[BWS_FROM];
    const volatile bws_word *at = &buffer[slice->chase_offset];
    while (hops) {
        uint64_t now = BWS_MIN(hops, CHUNK_STEPS);
        for (hops -= now; now; now--)
            at = (const bws_word *)(uintptr_t)*at; // NOLINT(performance-no-int-to-ptr)
        bws_beat(slice->heartbeat);
    }
    slice->chase_offset = (uint64_t)(at - buffer);
}

BWS_ANYWHERE void visit(bws_slice *slice, bws_access_kind kind, walk route, uint64_t pass,
                        uint64_t start, uint64_t end)
{
    volatile bws_word *to = (bws_word *)slice->buffers[BWS_TO];
    const volatile bws_word *from = (bws_word *)slice->buffers[BWS_FROM],
                            *also = (bws_word *)slice->buffers[BWS_ALSO];
    uint64_t sum = 0, seed = slice->write_seed;
    for (uint64_t step = start; step < end; step++) {
        uint64_t i = word_at(route, step);
        if (kind == BWS_READ)
            sum += from[i];
        else if (kind == BWS_WRITE)
            to[i] = bws_written_word(seed, pass, step);
        else
            to[i] = bws_result_word(kind, from[i], bws_kind_loads_two(kind) ? also[i] : 0);
    }
    slice->loaded_sum += sum;
}

/* Constant arguments give each kind and pattern a loop of its own, with no branch in it. */
#define VISIT(KIND)                                                                                \
    case KIND:                                                                                     \
        if (route.pattern == BWS_PATTERN_STRIDED)                                                  \
            visit(slice, KIND, (walk){BWS_PATTERN_STRIDED, route.unit_words, 0, 0}, pass, start,   \
                  end);                                                                            \
        else                                                                                       \
            visit(slice, KIND,                                                                     \
                  (walk){BWS_PATTERN_RANDOM, route.unit_words, route.lines, route.bits}, pass,     \
                  start, end);                                                                     \
        break

static void visit_chunk(bws_slice *slice, walk route, uint64_t pass, uint64_t start, uint64_t end)
{
    switch (slice->access.kind) {
        VISIT(BWS_READ);
        VISIT(BWS_WRITE);
        VISIT(BWS_COPY);
        VISIT(BWS_SCALE);
        VISIT(BWS_ADD);
        VISIT(BWS_TRIAD);
    }
}

void bws_pattern_run(bws_slice *slice, uint64_t passes)
{
    walk route = walk_of(slice);
    uint64_t steps = bws_pattern_steps(slice);
    if (route.pattern == BWS_PATTERN_CHASE) {
        chase(slice, steps * passes);
        return;
    }
    for (uint64_t pass = slice->passes_done; pass < slice->passes_done + passes; pass++)
        for (uint64_t start = 0; start < steps; start += CHUNK_STEPS) {
            visit_chunk(slice, route, pass, start, BWS_MIN(steps, start + CHUNK_STEPS));
            if (steps > CHUNK_STEPS)
                bws_beat(slice->heartbeat);
        }
    bws_beat(slice->heartbeat);
}

static int check_and_undo_chase(bws_slice *slice, walk route, bws_error *err)
{
    bws_word *buffer = (bws_word *)slice->buffers[BWS_FROM];
    for (uint64_t place = 1, here = word_at(route, 0), next; place <= route.lines;
         place++, here = next) {
        next = word_at(route, place);
        if (buffer[here] != (uintptr_t)&buffer[next])
            return bws_wrong_word(BWS_FROM, here, buffer[here], (uintptr_t)&buffer[next], err);
        buffer[here] = bws_data_word(slice->seeds[BWS_FROM], here);
        beat_now_and_then(slice, place);
    }
    if (slice->chase_offset != word_at(route, bws_pattern_steps(slice) * slice->passes_done))
        return bws_fail(err, "the chase did not end where its hops lead");
    return 0;
}

int bws_pattern_check_and_undo(bws_slice *slice, bws_error *err)
{
    walk route = walk_of(slice);
    if (route.pattern == BWS_PATTERN_CHASE)
        return check_and_undo_chase(slice, route, err);
    bws_access_kind kind = slice->access.kind;
    bws_word *to = (bws_word *)slice->buffers[BWS_TO];
    uint64_t sum = 0, steps = bws_pattern_steps(slice);
    for (uint64_t step = 0; step < steps; step++) {
        uint64_t i = word_at(route, step);
        uint64_t expected = kind == BWS_WRITE
                                ? bws_written_word(slice->write_seed, slice->passes_done - 1, step)
                                : bws_result_word(kind, bws_data_word(slice->seeds[BWS_FROM], i),
                                                  bws_data_word(slice->seeds[BWS_ALSO], i));
        sum += expected;
        if (to && to[i] != expected)
            return bws_wrong_word(BWS_TO, i, to[i], expected, err);
        if (to)
            to[i] = bws_data_word(slice->seeds[BWS_TO], i);
        beat_now_and_then(slice, step);
    }
    if (kind == BWS_READ && slice->loaded_sum != sum * slice->passes_done)
        return bws_fail(err, "the words that were loaded do not add up to those in the buffer");
    return 0;
}
