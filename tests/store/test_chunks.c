/* Our own chunk encoder, read back through HDF5's filters, which check both checksums. */
#include "probe/data.h"
#include "store/hdf5/writer.h"
#include "testing.h"

typedef enum { ZEROS, ONES, COUNTING, NOISE, RUNS, PERIODS, PATCHES, SHAPES } shape;

static uint64_t value_at(shape kind, size_t index, size_t scale)
{
    uint64_t noise = bws_derive_seed(scale, index);
    switch (kind) {
    case ZEROS:
        return 0;
    case ONES:
        return UINT64_MAX;
    case COUNTING:
        return index * scale;
    case RUNS:
        return bws_derive_seed(1, index / scale);
    case PERIODS:
        return bws_derive_seed(1, index % scale);
    case PATCHES:
        return index / scale % 2 ? noise | 0x9090909090909090 : 7;
    default:
        return noise;
    }
}

static void round_trip(bws_h5_writer *out, hid_t file, bws_h5_dataset_spec spec, shape kind,
                       size_t scale)
{
    size_t count = spec.shape[0];
    bws_h5_value *values = bws_alloc(count, sizeof *values);
    uint64_t *read = bws_alloc(count, sizeof *read);
    for (size_t i = 0; i < count; i++)
        values[i].bits = value_at(kind, i, scale);
    bws_h5_chunked to = bws_h5_chunked_dataset(out, file, &spec);
    bws_buffer chunk = {0};
    bws_h5_encode_chunk(&to, values, count, &chunk);
    bws_h5_write_chunk(out, &to, &(hsize_t){0}, &chunk);
    bool is_same = !out->failed &&
                   H5Dread(to.dataset, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, read) >= 0;
    for (size_t i = 0; i < count; i++)
        is_same &= read[i] == (to.width == 8 ? values[i].bits : (uint32_t)values[i].bits);
    if (!is_same)
        fail_msg("%zu values of %zu bytes, of shape %d at scale %zu", count, to.width, kind, scale);
    if (to.is_deflated && count > 10000 && kind <= ONES)
        assert_true(H5Dget_storage_size(to.dataset) < count * to.width / 100);
    H5Dclose(to.dataset);
    H5Ldelete(file, spec.name, H5P_DEFAULT);
    free(chunk.at);
    free(values);
    free(read);
}

static void test_hdf5_reads_every_chunk_back(void **state)
{
    (void)state;
    /* Around the limits of a match, a stored block, a lane and a piece. */
    static const size_t counts[] = {1, 8, 9, 10, 63, 64, 259, 260, 261, 262, 517, 16384, 16385};
    static const size_t scales[] = {1, 3, 9, 12, 63, 72, 130, 260, 5000};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 20, false);
    hid_t file = H5Fcreate("/dev/null/chunks", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    bws_h5_writer out = {.text_type = H5Tcopy(H5T_C_S1)};
    H5Tset_size(out.text_type, H5T_VARIABLE);
    size_t turn = 0;
    for (size_t c = 0; c < BWS_COUNT(counts); c++)
        for (shape kind = 0; kind < SHAPES; kind++)
            for (size_t s = 0; s < (kind < RUNS ? 4 : BWS_COUNT(scales)); s++, turn++)
                round_trip(&out, file,
                           (bws_h5_dataset_spec){.name = "column",
                                                 .description = "",
                                                 .type = turn % 2 ? H5T_STD_U32LE : H5T_STD_U64LE,
                                                 .rank = 1,
                                                 .shape = {counts[c]},
                                                 .chunk = {counts[c]},
                                                 .is_noisy = kind < RUNS && s >= 2},
                           kind, scales[s]);
    H5Tclose(out.text_type);
    H5Fclose(file);
    H5Pclose(access);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_hdf5_reads_every_chunk_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
