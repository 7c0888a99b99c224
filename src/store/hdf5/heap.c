/* The layout is that of "Global Heap" in the HDF5 file format specification. */
#include "store/hdf5/read.h"

#include <string.h>
#include <unistd.h>

#define TAG "bwsurvey heap reference"
#define SIGNATURE "GCOL\1"
#define PADDED(bytes) (((bytes) + 7) / 8 * 8)

/* A collection and each of its objects start with 8 bytes and then their size. */
enum { SIZE_AT = 8, MAX_OBJECTS = 1 << 16 };

typedef struct {
    uint64_t address, index, length;
    size_t row;
} reference;

typedef struct {
    uint64_t address; /* of its collection */
    size_t at, length;
    bool is_used; /* each string has one reference, so a second one is damaged */
} object;

/* A type conversion for HDF5 that leaves the stored references as they are. It accepts only our
 * opaque type as its target, so other users of HDF5 in the process are not affected. */
static herr_t keep_references(hid_t from, hid_t to, H5T_cdata_t *call, size_t count, size_t stride,
                              size_t background_stride, void *values, void *background,
                              hid_t transfer)
{
    (void)count, (void)stride, (void)background_stride, (void)values, (void)background,
        (void)transfer;
    if (call->command != H5T_CONV_INIT)
        return 0;
    char *tag = H5Tget_tag(to);
    bool is_ours = tag && strcmp(tag, TAG) == 0 && H5Tget_size(from) == H5Tget_size(to);
    H5free_memory(tag);
    return is_ours ? 0 : -1;
}

int bws_h5_heap_open(bws_h5_heap *heap, hid_t file, size_t file_bytes)
{
    hid_t creation = H5Fget_create_plist(file), text = H5Tcopy(H5T_C_S1);
    bool failed = H5Pget_sizes(creation, &heap->address_bytes, &heap->length_bytes) < 0 ||
                  H5Pget_userblock(creation, &heap->base) < 0;
    heap->file_bytes = file_bytes;
    heap->reference_type = H5Tcreate(H5T_OPAQUE, 4 + heap->address_bytes + 4);
    failed = failed || H5Tset_tag(heap->reference_type, TAG) < 0 ||
             H5Tset_size(text, H5T_VARIABLE) < 0 ||
             H5Tregister(H5T_PERS_SOFT, TAG, text, heap->reference_type, keep_references) < 0;
    H5Tclose(text);
    H5Pclose(creation);
    return failed ? -1 : 0;
}

void bws_h5_heap_close(const bws_h5_heap *heap)
{
    H5Tunregister(H5T_PERS_SOFT, NULL, -1, -1, keep_references);
    H5Tclose(heap->reference_type);
}

static uint64_t little_endian(const char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | (unsigned char)bytes[count];
    return value;
}

static int read_bytes(const bws_h5_heap *heap, uint64_t address, uint64_t count, bws_buffer *into)
{
    uint64_t end = heap->file_bytes - BWS_MIN(heap->base, heap->file_bytes);
    if (address > end || count > end - address)
        return -1;
    BWS_RESERVE(*into, count);
    if (heap->image)
        return memcpy(into->at, heap->image + heap->base + address, count), 0;
    return pread(heap->fd, into->at, count, (off_t)(heap->base + address)) == (ssize_t)count ? 0
                                                                                             : -1;
}

static int read_collection(const bws_h5_heap *heap, uint64_t address, bws_buffer *bytes,
                           object *objects)
{
    size_t header = PADDED(SIZE_AT + heap->length_bytes);
    if (read_bytes(heap, address, header, bytes) ||
        memcmp(bytes->at, SIGNATURE, strlen(SIGNATURE)) != 0)
        return -1;
    uint64_t size = little_endian(bytes->at + SIZE_AT, heap->length_bytes);
    if (read_bytes(heap, address, size, bytes))
        return -1;
    for (size_t at = header; at + header <= size;) {
        uint64_t index = little_endian(bytes->at + at, 2),
                 length = little_endian(bytes->at + at + SIZE_AT, heap->length_bytes);
        if (!index) /* the free space at the end */
            break;
        at += header;
        if (length > size - at || objects[index].address == address)
            return -1;
        objects[index] = (object){address, at, length};
        at += PADDED(length);
    }
    return 0;
}

static int compare_addresses(const void *a, const void *b)
{
    return BWS_COMPARE(((const reference *)a)->address, ((const reference *)b)->address);
}

int bws_h5_heap_texts(const bws_h5_heap *heap, const char *references, size_t count,
                      bws_names *names, const char **texts)
{
    reference *sorted = bws_alloc(count, sizeof *sorted);
    for (size_t row = 0; row < count; row++, references += 4 + heap->address_bytes + 4)
        sorted[row] = (reference){.length = little_endian(references, 4),
                                  .address = little_endian(references + 4, heap->address_bytes),
                                  .index = little_endian(references + 4 + heap->address_bytes, 4),
                                  .row = row};
    bws_sort(sorted, count, sizeof *sorted, compare_addresses); /* to read each collection once */
    object *objects = bws_alloc(MAX_OBJECTS, sizeof *objects);
    bws_buffer bytes = {0};
    const reference *each = sorted;
    for (; each < sorted + count; each++) {
        if (!each->address && !each->length) { /* never written */
            texts[each->row] = bws_intern(names, "");
            continue;
        }
        bool is_loaded = each > sorted && each[-1].address == each->address;
        if (!each->address || each->index >= MAX_OBJECTS ||
            (!is_loaded && read_collection(heap, each->address, &bytes, objects)))
            break;
        object *found = &objects[each->index];
        if (!bytes.at || found->address != each->address || found->length != each->length ||
            found->is_used || memchr(bytes.at + found->at, '\0', found->length))
            break;
        found->is_used = true;
        texts[each->row] = bws_intern_bytes(names, bytes.at + found->at, found->length);
    }
    int rc = each < sorted + count ? -1 : 0;
    free(bytes.at);
    free(objects);
    free(sorted);
    return rc;
}
