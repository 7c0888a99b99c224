/* The sorts and the packing that large surveys need, each against the plain way. */
#include <math.h>

#include "model/survey.h"
#include "model/table_sort.h"
#include "probe/data.h"
#include "testing.h"
#include "util/key_index.h"
#include "util/stats.h"
#include "util/text.h"

static int compare_reals(const void *a, const void *b)
{
    return BWS_COMPARE(*(const double *)a, *(const double *)b);
}

static void test_reals_sort_as_qsort_does(void **state)
{
    (void)state;
    static const double extremes[] = {INFINITY, -INFINITY, 0, 0x1p-1074, -0x1p1023};
    for (size_t count = 1; count < 30000; count = 2 * count + 5)
        for (int shape = 0; shape < 4; shape++) {
            double *values = bws_alloc(count, sizeof *values);
            for (size_t i = 0; i < count; i++) {
                uint64_t draw = bws_derive_seed(count, i);
                values[i] = shape == 0   ? 1e11 + (double)(draw >> 34)
                            : shape == 1 ? (double)(draw % 7) - 3
                            : shape == 2 ? ldexp((double)(int32_t)draw, (int)(draw >> 56) - 128)
                            : draw % 3   ? 1 + (double)(draw >> 54) * 0x1p-52
                                         : extremes[draw % BWS_COUNT(extremes)];
            }
            double *expected = bws_duplicate(values, count * sizeof *values);
            qsort(expected, count, sizeof *expected, compare_reals);
            for (size_t some = count - 1; some <= count; some++) {
                double *sorted = bws_duplicate(values, some * sizeof *values);
                double median = bws_median(sorted, some), found = bws_median_in_place(values, some);
                assert_memory_equal(&found, &median, sizeof found);
                free(sorted);
            }
            bws_sort_reals(values, count);
            assert_memory_equal(values, expected, count * sizeof *values);
            free(values);
            free(expected);
        }
}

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

static int compare_slots_down(const void *a, const void *b)
{
    return BWS_COMPARE(((const bws_measurement *)b)->slot, ((const bws_measurement *)a)->slot);
}

static void test_an_order_need_not_begin_with_the_first_column(void **state)
{
    (void)state;
    bws_survey *survey = bws_survey_create();
    add_rows(survey, 0, 200);
    bws_table table = bws_tables[BWS_MEASUREMENTS];
    table.compare = compare_slots_down;
    bws_sort_rows(&table, survey->tables[BWS_MEASUREMENTS].at, 200, bws_names_count(survey->names));
    for (int i = 0; i < 200; i++)
        assert_int_equal(survey->measurements.at[i].slot, 199 - i);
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
        cmocka_unit_test(test_reals_sort_as_qsort_does),
        cmocka_unit_test(test_rows_sort_by_name_and_keep_equals_in_order),
        cmocka_unit_test(test_an_order_need_not_begin_with_the_first_column),
        cmocka_unit_test(test_any_sample_unpacks_as_it_was),
        cmocka_unit_test(test_keys_keep_their_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
