/* The layout is that of "Global Heap" in the HDF5 file format specification. */
#include "store/hdf5/read.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#define TAG "bwsurvey heap reference"
#define SIGNATURE "GCOL\1"
#define PADDED(bytes) (((bytes) + 7) / 8 * 8)

/* A collection and each of its objects start with 8 bytes and then their size. */
enum { SIZE_AT = 8 };

/* Consecutive rows whose strings lie in one collection. */
typedef struct {
    uint64_t address;
    size_t first, end;
} stretch;

typedef struct {
    size_t at, length; /* `at` is 0 where the collection has no such object */
} object;

typedef struct {
    uint64_t address;
    bws_buffer bytes;
    BWS_LIST(object) objects; /* by their indexes */
} collection;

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
    if (count < sizeof value)
        memcpy(&value, bytes, count);
    else
        memcpy(&value, bytes, sizeof value);
    return le64toh(value);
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

static int read_collection(const bws_h5_heap *heap, uint64_t address, collection *into)
{
    bws_buffer *bytes = &into->bytes;
    size_t header = PADDED(SIZE_AT + heap->length_bytes);
    into->address = address;
    into->objects.count = 0;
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
        while (into->objects.count <= index)
            BWS_PUSH(into->objects, (object){0});
        if (length > size - at || into->objects.at[index].at)
            return -1;
        into->objects.at[index] = (object){at, length};
        at += PADDED(length);
    }
    return 0;
}

/* A reference holds a length, a collection's address and an index. NULL where it is damaged. */
static const char *take_text(const bws_h5_heap *heap, const char *reference, collection *from,
                             bws_names *names)
{
    uint64_t length = little_endian(reference, 4),
             index = little_endian(reference + 4 + heap->address_bytes, 4);
    if (!from->address) /* never written */
        return length ? NULL : bws_intern(names, "");
    if (index >= from->objects.count)
        return NULL;
    object found = from->objects.at[index];
    from->objects.at[index].at = 0; /* each string has one reference, so a second one is damaged */
    if (!found.at || found.length != length || memchr(from->bytes.at + found.at, '\0', length))
        return NULL;
    return bws_intern_bytes(names, from->bytes.at + found.at, length);
}

static int compare_addresses(const void *a, const void *b)
{
    return BWS_COMPARE(((const stretch *)a)->address, ((const stretch *)b)->address);
}

int bws_h5_heap_texts(const bws_h5_heap *heap, const char *references, size_t count,
                      bws_names *names, const char **texts)
{
    size_t reference_bytes = 4 + heap->address_bytes + 4;
    BWS_LIST(stretch) stretches = {0};
    for (size_t row = 0; row < count; row++) {
        uint64_t address =
            little_endian(references + row * reference_bytes + 4, heap->address_bytes);
        if (!row || address != stretches.at[stretches.count - 1].address)
            BWS_PUSH(stretches, (stretch){address, row});
        stretches.at[stretches.count - 1].end = row + 1;
    }
    /* Each collection is then read once. */
    bws_sort(stretches.at, stretches.count, sizeof(stretch), compare_addresses);
    collection loaded = {0};
    int rc = 0;
    for (size_t i = 0; !rc && i < stretches.count; i++) {
        stretch rows = stretches.at[i];
        rc = rows.address != loaded.address ? read_collection(heap, rows.address, &loaded) : 0;
        for (size_t row = rows.first; !rc && row < rows.end; row++) {
            texts[row] = take_text(heap, references + row * reference_bytes, &loaded, names);
            rc = texts[row] ? 0 : -1;
        }
    }
    free(loaded.bytes.at);
    free(loaded.objects.at);
    free(stretches.at);
    return rc;
}
