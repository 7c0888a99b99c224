/* A chunk as HDF5's filters would leave it: shuffled, deflated and with a checksum. Any HDF5 reads
 * it back through its own. */
#include <endian.h>
#include <string.h>

#include "store/hdf5/writer.h"
#include "util/checksums.h"
#include "util/deflate.h"

#define PIECE ((size_t)16384)

/* Shuffling puts the first byte of every value first, then the second, and so on. */
static unsigned char *shuffle_and_deflate(unsigned char *room, const bws_h5_value *values,
                                          size_t count, size_t width)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= values[i].bits ^ values[0].bits;
    bws_deflater stream = bws_deflate_begin(room);
    unsigned char plane[PIECE];
    for (size_t shift = 0; shift < 8 * width; shift += 8)
        for (size_t first = 0, bytes; (bytes = BWS_MIN(PIECE, count - first)); first += bytes) {
            if (!(differing >> shift & 0xff)) {
                bws_deflate_run(&stream, (unsigned char)(values[0].bits >> shift), bytes);
                continue;
            }
            for (size_t i = 0; i < bytes; i++)
                plane[i] = (unsigned char)(values[first + i].bits >> shift);
            bws_deflate_bytes(&stream, plane, bytes);
        }
    return bws_deflate_end(&stream);
}

/* Each value's surplus bytes are overwritten by the next. */
static unsigned char *copy_values(unsigned char *room, const bws_h5_value *values, size_t count,
                                  size_t width)
{
    for (size_t i = 0; i < count; i++, room += width)
        memcpy(room, &(uint64_t){htole64(values[i].bits)}, sizeof(uint64_t));
    return room;
}

bws_h5_chunked bws_h5_chunked_dataset(bws_h5_writer *out, hid_t parent,
                                      const bws_h5_dataset_spec *spec)
{
    bws_h5_chunked made = {bws_h5_dataset(out, parent, spec), 1, H5Tget_size(spec->type),
                           bws_h5_is_deflated(spec)};
    for (int axis = 0; axis < spec->rank; axis++)
        made.chunk_values *= spec->chunk[axis];
    return made;
}

void bws_h5_encode_chunk(const bws_h5_chunked *to, bws_h5_value *values, size_t count,
                         bws_buffer *chunk)
{
    for (size_t i = count; i < to->chunk_values; i++)
        values[i] = values[count - 1];
    size_t most = bws_deflate_bound(to->chunk_values * to->width) + sizeof(uint32_t);
    unsigned char *room = (unsigned char *)BWS_RESERVE(*chunk, most);
    unsigned char *end = (to->is_deflated ? shuffle_and_deflate
                                          : copy_values)(room, values, to->chunk_values, to->width);
    size_t bytes = (size_t)(end - room);
    memcpy(end, &(uint32_t){htole32(bws_fletcher32(room, bytes))}, sizeof(uint32_t));
    chunk->count = bytes + sizeof(uint32_t);
}

void bws_h5_write_chunk(bws_h5_writer *out, const bws_h5_chunked *to, const hsize_t *start,
                        const bws_buffer *chunk)
{
    bws_h5_check(out, H5Dwrite_chunk(to->dataset, H5P_DEFAULT, 0, start, chunk->count, chunk->at));
}
