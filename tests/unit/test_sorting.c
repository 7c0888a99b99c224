/* Sorting tables, packing samples, and numbering keys. */
#include "model/survey.h"
#include "probe/data.h"
#include "testing.h"
#include "util/key_index.h"
#include "util/text.h"

static void add_rows(bws_survey *survey, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        char host[16], device[16];
        bws_measurement row = bws_blank_measurement();
        row.host = BWS_FORMAT(host, "n%d", (int)(bws_derive_seed(1, i) % (i + 1) / 8));
        row.device = BWS_FORMAT(device, "numa%d", (int)(bws_derive_seed(2, i) % 12));
        row.slot = (int32_t)i;
        bws_survey_add(survey, BWS_MEASUREMENTS, &row);
    }
}

static void test_rows_sort_by_name_and_keep_equals_in_order(void **state)
{
    (void)state;
    bws_survey *survey = bws_survey_create();
    for (size_t first = 0, end = 3; end < 3000; first = end, end *= 3) {
        add_rows(survey, first, end);
        bws_survey_sort(survey);
        size_t slots = (size_t)survey->measurements.at->slot;
        for (const bws_measurement *row = survey->measurements.at + 1;
             row < survey->measurements.at + end; row++) {
            int order = bws_natural_compare(row[-1].host, row->host);
            order = order ? order : bws_natural_compare(row[-1].device, row->device);
            assert_true(order ? order < 0 : row[-1].slot < row->slot);
            slots += (size_t)row->slot;
        }
        assert_int_equal(slots, end * (end - 1) / 2);
    }
    bws_survey_destroy(survey);
}

static void test_any_sample_unpacks_as_it_was(void **state)
{
    (void)state;
    const bws_sample samples[] = {
        {INT64_MIN, INT64_MAX, 1}, {INT64_MAX, 1, INT64_MAX}, {-5, 127, 128},
        {122, 127, 128},           {0, INT64_MAX, 1},         {1000, 50000000, 5000000000}};
    bws_survey *survey = bws_survey_create();
    bws_measurement rows[BWS_COUNT(samples)];
    for (size_t i = 0; i < BWS_COUNT(samples); i++)
        bws_survey_add_samples(survey, &rows[i], samples + i, BWS_COUNT(samples) - i);
    for (size_t i = 0; i < BWS_COUNT(samples); i++) {
        bws_sample *unpacked = bws_unpack_samples(&survey->packed_samples, &rows[i]);
        assert_int_equal(rows[i].stored_samples, BWS_COUNT(samples) - i);
        assert_memory_equal(unpacked, samples + i, rows[i].stored_samples * sizeof *unpacked);
        free(unpacked);
    }
    bws_survey_destroy(survey);
}

static void test_a_walk_over_the_samples_can_start_anywhere(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 3, 0, 0, 1, 2, 0}, owners[] = {1, 1, 1, 4, 5, 5};
    const bws_sample samples[] = {{0, 1, 1}, {1, 1, 1}, {2, 1, 1}, {3, 1, 1}, {4, 1, 1}, {5, 1, 1}};
    bws_survey *survey = bws_survey_create();
    add_rows(survey, 0, BWS_COUNT(counts));
    for (size_t i = 0, used = 0; i < BWS_COUNT(counts); used += counts[i++])
        bws_survey_add_samples(survey, &survey->measurements.at[i], samples + used, counts[i]);
    for (size_t first = 0; first <= BWS_COUNT(samples); first++) {
        bws_row_walk walk = bws_walk_rows(survey, BWS_SAMPLES, first);
        for (size_t i = first; i < BWS_COUNT(samples); i++) {
            const bws_sample_row *row = bws_next_row(&walk);
            assert_int_equal(row->measurement, owners[i]);
            assert_int_equal(row->sample.start_ns, i);
        }
        assert_null(bws_next_row(&walk));
    }
    bws_survey_destroy(survey);
}

static void test_keys_keep_their_numbers(void **state)
{
    (void)state;
    bws_key_index index = {2 * sizeof(uint64_t)};
    for (uint64_t i = 0; i < 3000; i++) {
        uint64_t key[] = {i / 50 << 40, i % 50};
        assert_true(bws_find_key(&index, key) == BWS_NO_KEY);
        assert_int_equal(bws_key_number(&index, key), i);
        assert_int_equal(bws_key_number(&index, (uint64_t[]){i / 100 << 40, i / 2 % 50}), i / 2);
        assert_int_equal(bws_find_key(&index, key), i);
    }
    bws_key_index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rows_sort_by_name_and_keep_equals_in_order),
        cmocka_unit_test(test_any_sample_unpacks_as_it_was),
        cmocka_unit_test(test_a_walk_over_the_samples_can_start_anywhere),
        cmocka_unit_test(test_keys_keep_their_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
