#include "model/samples.h"

#include <string.h>

#define MAX_SAMPLE_BYTES 30 /* three numbers of ten bytes */

/* Seven bits a byte, with the sign in the lowest. Unsigned, so that any difference wraps safely. */
static unsigned char *put_difference(unsigned char *out, int64_t value, uint64_t expected)
{
    uint64_t difference = (uint64_t)value - expected;
    uint64_t bits = difference << 1 ^ -(difference >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *out++ = (unsigned char)(bits | 0x80);
    *out++ = (unsigned char)bits;
    return out;
}

static inline int64_t get_difference(const unsigned char **in, uint64_t expected)
{
    uint64_t byte = *(*in)++, bits = byte & 0x7f;
    for (int shift = 7; byte >= 0x80; shift += 7) {
        byte = *(*in)++;
        bits |= (byte & 0x7f) << shift;
    }
    return (int64_t)(expected + (bits >> 1 ^ -(bits & 1)));
}

static uint64_t end_of(const bws_sample *sample)
{
    return (uint64_t)sample->start_ns + (uint64_t)sample->duration_ns;
}

void bws_pack_sample(bws_packed_samples *all, bws_measurement *row, bws_sample *last,
                     bws_sample sample)
{
    if (!row->stored_samples++) {
        row->first_sample = all->count;
        *last = (bws_sample){0};
    }
    unsigned char *out = BWS_RESERVE(*all, all->count + MAX_SAMPLE_BYTES);
    out = put_difference(out + all->count, sample.start_ns, end_of(last));
    out = put_difference(out, sample.duration_ns, (uint64_t)last->duration_ns);
    out = put_difference(out, sample.bytes, (uint64_t)last->bytes);
    all->count = (size_t)(out - all->at);
    *last = sample;
}

bws_sample_walk bws_walk_samples(const bws_packed_samples *all, const bws_measurement *row)
{
    if (!row->stored_samples)
        return (bws_sample_walk){0};
    return (bws_sample_walk){all->at + row->first_sample, row->stored_samples};
}

bool bws_next_sample(bws_sample_walk *walk)
{
    if (!walk->left)
        return false;
    bws_sample *sample = &walk->sample;
    sample->start_ns = get_difference(&walk->next, end_of(sample));
    sample->duration_ns = get_difference(&walk->next, (uint64_t)sample->duration_ns);
    sample->bytes = get_difference(&walk->next, (uint64_t)sample->bytes);
    walk->left--;
    return true;
}

void bws_copy_samples(bws_packed_samples *to, const bws_packed_samples *from, bws_measurement *row)
{
    if (!row->stored_samples)
        return;
    bws_sample_walk walk = bws_walk_samples(from, row);
    const unsigned char *first = walk.next;
    while (walk.left)
        bws_next_sample(&walk);
    size_t bytes = (size_t)(walk.next - first);
    BWS_RESERVE(*to, to->count + bytes);
    memcpy(to->at + to->count, first, bytes);
    row->first_sample = to->count;
    to->count += bytes;
}

bws_sample *bws_unpack_samples(const bws_packed_samples *all, const bws_measurement *row)
{
    bws_sample *samples = bws_alloc(row->stored_samples, sizeof *samples), *next = samples;
    for (bws_sample_walk walk = bws_walk_samples(all, row); bws_next_sample(&walk);)
        *next++ = walk.sample;
    return samples;
}
