#include <math.h>

#include "bwsurvey/classifier.h"
#include "cpu/slice.h"
#include "testing.h"
#include "util/units.h"

#define BASE UINT64_C(0x7f1200000000)
#define STACK UINT64_C(0x7ffc00001000)
#define ARRAY(n) (BASE + (uint64_t)(n)*64 * BWS_MIB)
#define STEPS 20000

static void add(bws_classifier *classifier, uint64_t address, uint32_t size, bws_operation what)
{
    assert_int_equal(bws_classifier_add(classifier, address, size, what, NULL), 0);
}

static bws_classification finish(bws_classifier *classifier)
{
    bws_classification result = bws_classifier_result(classifier);
    bws_classifier_destroy(classifier);
    return result;
}

static void expect(const char *what, bws_classification got, bws_pattern pattern, int64_t stride,
                   bws_access_kind kind)
{
    if (got.pattern != pattern || got.stride_bytes != stride || got.kind != kind ||
        got.confidence < 0.8)
        fail_msg("%s: %s %s, stride %ld, confidence %.2f", what, bws_pattern_name(got.pattern),
                 bws_access_kind_name(got.kind), (long)got.stride_bytes, got.confidence);
}

TEST(tells_the_patterns_of_our_own_kernels)
{
    static const struct {
        const char *label;
        size_t bytes;
        int64_t stride, footprint;
    } rows[] = {
        {"read+stride=16", BWS_MIB, 16, BWS_MIB},
        {"write+stride=64", 4 * BWS_MIB, 64, 4 * BWS_MIB},
        {"copy+stride=256", 4 * BWS_MIB, 256, 2 * BWS_MIB},
        {"read+stride=4096", 512 * BWS_MIB, 4096, 8 * BWS_MIB},
        {"read+random", 64 * BWS_KIB, -1, 64 * BWS_KIB},
        {"write+random", 4 * BWS_MIB, -1, 4 * BWS_MIB},
        {"copy+random", 3 * BWS_MIB, -1, 4 * BWS_MIB}, /* 2^15 of each buffer's lines */
        {"read+chase", 3 * BWS_MIB, -1, 3 * BWS_MIB},
    };
    EACH_ROW (row, rows) {
        bws_slice slice = {.bytes = row->bytes, .line_bytes = 64};
        assert_int_equal(bws_access_parse(row->label, &slice.access, NULL), 0);
        bws_classifier *classifier = bws_classifier_create();
        for (uint64_t step = 0; step < bws_pattern_steps(&slice); step++) {
            uint64_t offset = 8 * bws_pattern_word(&slice, step);
            if (slice.access.kind != BWS_WRITE)
                add(classifier, ARRAY(0) + offset, 8, BWS_LOAD);
            if (slice.access.kind != BWS_READ)
                add(classifier, ARRAY(16) + offset, 8, BWS_STORE);
        }
        bws_classification got = finish(classifier);
        expect(row->label, got, row->stride > 0 ? BWS_PATTERN_STRIDED : BWS_PATTERN_RANDOM,
               row->stride, slice.access.kind);
        assert_int_equal(got.footprint_bytes, row->footprint);
    }
}

TEST(separates_interleaved_streams_among_stack_traffic)
{
    static const struct {
        int streams, step;
        uint32_t size;
        bws_pattern pattern;
    } rows[] = {
        {3, 8, 8, BWS_PATTERN_SEQUENTIAL},   {3, -8, 8, BWS_PATTERN_SEQUENTIAL},
        {2, 64, 64, BWS_PATTERN_SEQUENTIAL}, {2, 1, 1, BWS_PATTERN_SEQUENTIAL},
        {3, 4, 0, BWS_PATTERN_SEQUENTIAL},   {3, -8, 0, BWS_PATTERN_SEQUENTIAL},
        {32, 8, 8, BWS_PATTERN_SEQUENTIAL},  {2, 8, 4, BWS_PATTERN_STRIDED},
        {3, 64, 0, BWS_PATTERN_STRIDED},     {6, -1000, 8, BWS_PATTERN_STRIDED},
    };
    uint64_t seed = 1;
    EACH_ROW (row, rows) {
        bws_classifier *classifier = bws_classifier_create();
        for (int64_t i = 0; i < STEPS; i++)
            for (int stream = 0; stream < row->streams; stream++) {
                add(classifier, STACK + next_random(&seed) % 16 * 8, row->size,
                    i % 2 ? BWS_LOAD : BWS_STORE);
                add(classifier, ARRAY(stream) + (uint64_t)(i * row->step), row->size,
                    stream % 2 ? BWS_STORE : BWS_LOAD);
            }
        bws_classification got = finish(classifier);
        expect("streams", got, row->pattern, abs(row->step), BWS_COPY);
        assert_int_equal(got.streams, row->streams);
        assert_true(got.backward_share == (row->step < 0));
        assert_true(got.repeated_accesses > 0.99 * STEPS * row->streams);
    }
}

TEST(follows_a_stream_that_unrolling_has_reordered)
{
    bws_classifier *classifier = bws_classifier_create();
    for (uint64_t i = 0; i < STEPS; i++)
        add(classifier, BASE + (i ^ 3) * 32, 32, BWS_LOAD);
    expect("reordered", finish(classifier), BWS_PATTERN_SEQUENTIAL, 32, BWS_READ);
}

TEST(follows_records_with_fields_of_unequal_size_backward)
{
    bws_classifier *classifier = bws_classifier_create();
    for (uint64_t record = BASE; record > BASE - 16 * STEPS; record -= 16) {
        add(classifier, record, 4, BWS_LOAD);
        add(classifier, record + 4, 4, BWS_LOAD);
        add(classifier, record + 8, 8, BWS_LOAD);
    }
    expect("records", finish(classifier), BWS_PATTERN_SEQUENTIAL, 4, BWS_READ);
}

TEST(an_update_in_place_is_a_copy)
{
    bws_classifier *classifier = bws_classifier_create();
    for (uint64_t i = 0; i < 2 * STEPS; i++)
        add(classifier, BASE + i / 2 * 8, 8, i % 2 ? BWS_STORE : BWS_LOAD);
    expect("update", finish(classifier), BWS_PATTERN_SEQUENTIAL, 8, BWS_COPY);
}

TEST(whole_records_at_random_places_are_random)
{
    bws_classifier *classifier = bws_classifier_create();
    uint64_t seed = 2, record = 0;
    for (uint64_t i = 0; i < STEPS; i++) {
        record = i % 16 ? record : BASE + next_random(&seed) % 1000000 * 128;
        add(classifier, record + i % 16 * 8, 8, BWS_LOAD);
    }
    expect("records", finish(classifier), BWS_PATTERN_RANDOM, -1, BWS_READ);
}

TEST(multiplicative_hashes_of_consecutive_keys_are_random)
{
    static const uint64_t factors[] = {2654435761, 0x9e3779b97f4a7c15, 40503, 1103515245};
    static const uint64_t table_slots[] = {1 << 16, 1 << 20, 1000003};
    EACH_ROW (factor, factors)
        EACH_ROW (slots, table_slots) {
            /* Near none or half of the table, it is one or two plain strided streams. */
            uint64_t step = *factor % *slots, twice = 2 * step % *slots;
            if (BWS_MIN(twice, *slots - twice) < *slots / 30)
                continue;
            bws_classifier *classifier = bws_classifier_create();
            for (uint64_t key = 0; key < STEPS; key++)
                add(classifier, BASE + key * step % *slots * 8, 8, BWS_LOAD);
            expect("hashed", finish(classifier), BWS_PATTERN_RANDOM, -1, BWS_READ);
        }
}

static bws_classification fill_then_walk_columns(uint64_t filled, uint64_t walked)
{
    enum { SIDE = 300 };
    bws_classifier *classifier = bws_classifier_create();
    for (uint64_t i = 0; i < SIDE * SIDE; i++)
        add(classifier, filled + 8 * i, 8, BWS_STORE);
    for (uint64_t i = 0; i < SIDE * SIDE; i++)
        add(classifier, walked + 8 * (i % SIDE * SIDE + i / SIDE), 8, BWS_LOAD);
    return finish(classifier);
}

TEST(filling_is_set_up_only_where_the_data_is_read_later)
{
    bws_classification same = fill_then_walk_columns(ARRAY(0), ARRAY(0));
    expect("the same matrix", same, BWS_PATTERN_STRIDED, 2400, BWS_READ);
    assert_in_range(same.setup_accesses, 86000, 90200);
    bws_classification other = fill_then_walk_columns(ARRAY(0), ARRAY(1));
    expect("another matrix", other, BWS_PATTERN_MIXED, -1, BWS_COPY);
    assert_int_equal(other.setup_accesses, 0);
}

TEST(repeated_writing_is_not_set_up)
{
    bws_classifier *classifier = bws_classifier_create();
    for (uint64_t i = 0; i < 11 * STEPS; i++)
        add(classifier, BASE + i % STEPS * 8, 8, i < 10 * STEPS ? BWS_STORE : BWS_LOAD);
    expect("ten passes and a checksum", finish(classifier), BWS_PATTERN_SEQUENTIAL, 8, BWS_WRITE);
}

TEST(a_gather_is_mixed_and_asking_early_changes_nothing)
{
    bws_classification results[2];
    for (int asks = 0; asks < 2; asks++) {
        bws_classifier *classifier = bws_classifier_create();
        uint64_t seed = 3;
        for (uint64_t i = 0; i < STEPS; i++) {
            add(classifier, ARRAY(0) + 4 * i, 4, BWS_LOAD);
            add(classifier, ARRAY(1) + next_random(&seed) % 1000000 * 8, 8, BWS_LOAD);
            if (asks && i % 999 == 0)
                assert_int_equal(bws_classifier_result(classifier).accesses, 2 * i + 2);
        }
        results[asks] = finish(classifier);
    }
    expect("gather", results[0], BWS_PATTERN_MIXED, -1, BWS_READ);
    assert_true(fabs(results[0].random_share - 0.5) < 0.01);
    assert_true(results[0].random_share == results[1].random_share);
    assert_int_equal(results[0].footprint_bytes, results[1].footprint_bytes);
}

TEST(a_large_footprint_is_estimated_within_two_percent)
{
    static const uint64_t strides[] = {64, 4096, BWS_GIB};
    EACH_ROW (stride, strides) {
        bws_classifier *classifier = bws_classifier_create();
        for (uint64_t i = 0; i < 600000; i++)
            add(classifier, i * *stride, 8, BWS_LOAD);
        assert_in_range(finish(classifier).footprint_bytes, 588000 * 64, 612000 * 64);
    }
}

TEST(too_little_is_unknown_and_a_little_is_doubtful)
{
    bws_classifier *classifier = bws_classifier_create();
    assert_int_equal(bws_classifier_result(classifier).pattern, BWS_PATTERN_UNKNOWN);
    for (int i = 0; i < 1000; i++)
        add(classifier, 0, 8, BWS_LOAD);
    bws_classification got = bws_classifier_result(classifier);
    assert_true(got.pattern == BWS_PATTERN_UNKNOWN && got.confidence == 0);
    assert_int_equal(got.footprint_bytes, 64);
    for (uint64_t i = 1; i < 4; i++)
        add(classifier, 8 * i, 8, BWS_LOAD);
    got = finish(classifier);
    assert_true(got.pattern == BWS_PATTERN_SEQUENTIAL && got.confidence < 0.5);
}

TEST(refuses_impossible_accesses_and_is_unchanged)
{
    bws_classifier *classifier = bws_classifier_create();
    bws_error err;
    assert_int_equal(bws_classifier_add(classifier, UINT64_MAX, 2, BWS_LOAD, &err), -1);
    assert_contains(err.text, "past the last address");
    assert_int_equal(bws_classifier_add(classifier, 0, 65537, BWS_LOAD, &err), -1);
    assert_contains(err.text, "65537 bytes");
    assert_int_equal(bws_classifier_add(classifier, 0, 8, (bws_operation)0, NULL), -1);
    add(classifier, UINT64_MAX, 1, BWS_STORE);
    add(classifier, 60, 8, BWS_LOAD);
    bws_classification got = finish(classifier);
    assert_int_equal(got.accesses, 2);
    assert_int_equal(got.footprint_bytes, 3 * 64);
    bws_classifier_destroy(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_the_patterns_of_our_own_kernels),
        cmocka_unit_test(separates_interleaved_streams_among_stack_traffic),
        cmocka_unit_test(follows_a_stream_that_unrolling_has_reordered),
        cmocka_unit_test(follows_records_with_fields_of_unequal_size_backward),
        cmocka_unit_test(an_update_in_place_is_a_copy),
        cmocka_unit_test(whole_records_at_random_places_are_random),
        cmocka_unit_test(multiplicative_hashes_of_consecutive_keys_are_random),
        cmocka_unit_test(filling_is_set_up_only_where_the_data_is_read_later),
        cmocka_unit_test(repeated_writing_is_not_set_up),
        cmocka_unit_test(a_gather_is_mixed_and_asking_early_changes_nothing),
        cmocka_unit_test(a_large_footprint_is_estimated_within_two_percent),
        cmocka_unit_test(too_little_is_unknown_and_a_little_is_doubtful),
        cmocka_unit_test(refuses_impossible_accesses_and_is_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
