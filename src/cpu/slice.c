#include "cpu/slice.h"

#include "probe/expected.h"
#include "util/units.h"

/* Long loops stop this often for a heartbeat. */
#define CHUNK_BYTES (16 * BWS_MIB)
#define CHECK_WORDS 8192

/* Working out the words takes longer than moving them, unless it is done in wide vectors. */
#if defined(__x86_64__)
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

WIDEST_VECTORS static void fill_buffer(const bws_slice *slice, int role)
{
    size_t count = slice->bytes / BWS_WORD_BYTES;
    bws_word *buffer = (bws_word *)slice->buffers[role];
    uint64_t seed = slice->seeds[role];
    for (size_t start = 0; buffer && start < count; start += BWS_MIB / BWS_WORD_BYTES) {
        size_t end = BWS_MIN(count, start + BWS_MIB / BWS_WORD_BYTES);
        for (size_t i = start; i < end; i++)
            buffer[i] = bws_data_word(seed, i);
        bws_beat(slice->heartbeat);
    }
}

void bws_slice_refill(bws_slice *slice, uint64_t seed)
{
    for (int role = 0; role < BWS_ROLES; role++)
        slice->seeds[role] = bws_derive_seed(seed, (uint64_t)role);
    slice->write_seed = bws_derive_seed(seed, BWS_ROLES);
    slice->passes_done = slice->loaded_sum = 0;
    fill_buffer(slice, BWS_TO);
}

void bws_slice_fill(bws_slice *slice, uint64_t seed)
{
    bws_slice_refill(slice, seed);
    fill_buffer(slice, BWS_FROM);
    fill_buffer(slice, BWS_ALSO);
    if (slice->access.pattern == BWS_PATTERN_CHASE)
        bws_chase_link(slice);
}

static void run_chunk(bws_slice *slice, size_t start, size_t bytes, uint64_t pass, uint64_t passes)
{
    char *at[BWS_ROLES];
    for (int role = 0; role < BWS_ROLES; role++)
        at[role] = slice->buffers[role] ? slice->buffers[role] + start : NULL;
    /* A soak copies to and fro, so that an error in any pass is still there at the end. */
    bool back = slice->access.soak && pass % 2;
    slice->loaded_sum += slice->kernel(&(bws_kernel_args){
        at[back ? BWS_FROM : BWS_TO], at[back ? BWS_TO : BWS_FROM], at[BWS_ALSO], bytes, passes,
        bws_written_word(slice->write_seed, pass, start / BWS_WORD_BYTES)});
    bws_beat(slice->heartbeat);
}

void bws_slice_run(bws_slice *slice, uint64_t passes)
{
    uint64_t first = slice->passes_done;
    if (slice->access.pattern != BWS_PATTERN_SEQUENTIAL)
        bws_pattern_run(slice, passes);
    else if (slice->bytes <= CHUNK_BYTES && !slice->access.soak)
        run_chunk(slice, 0, slice->bytes, first, passes);
    else /* Every chunk in turn within a pass, so that none is reused while it is in cache. */
        for (uint64_t pass = first; pass < first + passes; pass++)
            for (size_t start = 0; start < slice->bytes; start += CHUNK_BYTES)
                run_chunk(slice, start, BWS_MIN(CHUNK_BYTES, slice->bytes - start), pass, 1);
    slice->passes_done += passes;
}

uint64_t bws_slice_pass_bytes(const bws_slice *slice)
{
    bool sequential = slice->access.pattern == BWS_PATTERN_SEQUENTIAL;
    return bws_access_kind_buffers(slice->access.kind) *
           (sequential ? slice->bytes : bws_pattern_steps(slice) * BWS_WORD_BYTES);
}

/* What a buffer should hold. `read` stands for one that is as it was filled. */
typedef struct {
    bws_access_kind kind;
    uint64_t seed, second_seed;
} contents;

BWS_ANYWHERE uint64_t expected_word(contents held, uint64_t index)
{
    if (held.kind == BWS_WRITE)
        return bws_written_word(held.seed, 0, index);
    return bws_result_word(held.kind, bws_data_word(held.seed, index),
                           bws_data_word(held.second_seed, index));
}

/* No early exit, so that the compiler can vectorise it. */
BWS_ANYWHERE bool differs(const bws_word *buffer, size_t start, size_t end, contents held,
                          bws_access_kind kind, uint64_t *sum)
{
    uint64_t wrong = 0, total = 0;
    held.kind = kind;
    for (size_t i = start; i < end; i++) {
        wrong |= buffer[i] ^ expected_word(held, i);
        total += buffer[i];
    }
    *sum += total;
    return wrong;
}

WIDEST_VECTORS static bool block_differs(const bws_word *buffer, size_t start, size_t end,
                                         contents held, uint64_t *sum)
{
    switch (held.kind) {
    case BWS_WRITE:
        return differs(buffer, start, end, held, BWS_WRITE, sum);
    case BWS_SCALE:
        return differs(buffer, start, end, held, BWS_SCALE, sum);
    case BWS_ADD:
        return differs(buffer, start, end, held, BWS_ADD, sum);
    case BWS_TRIAD:
        return differs(buffer, start, end, held, BWS_TRIAD, sum);
    default:
        return differs(buffer, start, end, held, BWS_COPY, sum);
    }
}

static int check_buffer(const bws_slice *slice, int role, contents held, uint64_t *sum,
                        bws_error *err)
{
    const bws_word *buffer = (const bws_word *)slice->buffers[role];
    size_t count = slice->bytes / BWS_WORD_BYTES;
    *sum = 0;
    for (size_t start = 0; buffer && start < count; start += CHECK_WORDS) {
        size_t end = BWS_MIN(count, start + CHECK_WORDS);
        if (start % (BWS_MIB / BWS_WORD_BYTES) == 0)
            bws_beat(slice->heartbeat);
        if (!block_differs(buffer, start, end, held, sum))
            continue;
        for (size_t i = start; i < end; i++)
            if (buffer[i] != expected_word(held, i))
                return bws_wrong_word(role, i, buffer[i], expected_word(held, i), err);
        return bws_fail(err, "bytes %zu to %zu read back wrong once, and then right",
                        start * BWS_WORD_BYTES, end * BWS_WORD_BYTES);
    }
    return 0;
}

int bws_slice_validate(bws_slice *slice, bws_error *err)
{
    bws_access_kind kind = slice->access.kind;
    bool sequential = slice->access.pattern == BWS_PATTERN_SEQUENTIAL;
    if (!sequential && bws_pattern_check_and_undo(slice, err))
        return -1;

    contents result = {kind, slice->seeds[BWS_FROM], slice->seeds[BWS_ALSO]};
    if (!sequential)
        result = (contents){BWS_READ, slice->seeds[BWS_TO], 0};
    else if (kind == BWS_WRITE)
        result.seed = bws_written_word(slice->write_seed, slice->passes_done - 1, 0);
    uint64_t sum, unused;
    if (check_buffer(slice, BWS_FROM, (contents){BWS_READ, slice->seeds[BWS_FROM], 0}, &sum, err) ||
        check_buffer(slice, BWS_ALSO, (contents){BWS_READ, slice->seeds[BWS_ALSO], 0}, &unused,
                     err) ||
        check_buffer(slice, BWS_TO, result, &unused, err))
        return -1;
    if (sequential && kind == BWS_READ && slice->loaded_sum != sum * slice->passes_done)
        return bws_fail(err, "the words that were loaded do not add up to those in the buffer");
    return 0;
}
