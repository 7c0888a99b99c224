/* What only a large fleet uses: the arena, the index of its rows, and samples. */
#include "fleet.h"
#include "util/stats.h"

TEST(arrays_of_an_arena_keep_their_items_in_any_order_of_growth)
{
    enum { ARRAYS = 7 };
    bws_arena arena = {0};
    size_t *arrays[ARRAYS] = {0}, counts[ARRAYS] = {0}, at = 0;
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        at = next_random(&seed) % 20 ? at : next_random(&seed) % ARRAYS;
        arrays[at] = bws_arena_extend(&arena, arrays[at], counts[at] * sizeof at, sizeof at);
        arrays[at][counts[at]] = ARRAYS * counts[at] + at;
        counts[at]++;
    }
    for (at = 0; at < ARRAYS; at++)
        for (size_t i = 0; i < counts[at]; i++)
            assert_int_equal(arrays[at][i], ARRAYS * i + at);
    bws_arena_free(&arena);
}

/* Rows of a host, a run or a device that the survey lacks belong to nobody. */
TEST(each_host_and_device_has_just_its_own_rows)
{
    bws_survey *survey = fleet_of(6, "numa1", 100);
    uint64_t seed = 2;
    for (int i = 0; i < 200; i++) {
        bws_measurement *row =
            add_row(survey, host_name(next_random(&seed) % 8).text,
                    bws_phrase_of("numa%d", (int)(next_random(&seed) % 3)).text, "read", 100);
        row->run = 1 + (int32_t)(next_random(&seed) % 2);
        row->attempt = i + 1;
    }
    assert_int_equal(bws_survey_sort(survey), BWS_TABLES);
    BWS_EACH (host, survey->hosts) {
        const bws_device *device =
            bws_survey_find_device(survey, host->name, 1, bws_intern(survey->names, "numa1"));
        bws_row_range range = bws_rows_of_host(survey, BWS_MEASUREMENTS, host);
        bws_device_rows rows = bws_rows_of_device(survey, device);
        BWS_EACH (row, survey->measurements) {
            size_t at = (size_t)(row - survey->measurements.at);
            bool is_own = row->host == host->name && row->run == 1;
            assert_int_equal(at >= range.first && at < range.end, is_own);
            assert_int_equal(row >= rows.at && row < rows.at + rows.count,
                             is_own && row->device == device->name);
        }
    }
    add_row(survey, "cn3", "numa1", "copy", 90);
    assert_int_equal(bws_survey_sort(survey), BWS_MEASUREMENTS);
    bws_survey_destroy(survey);
}

TEST(a_sample_takes_each_place_of_a_pattern_equally_often)
{
    static const size_t periods[] = {2, 8, 9, 146}, repeats[] = {50, 8192, 10000};
    EACH_ROW (period, periods)
        EACH_ROW (repeat, repeats) {
            bws_reals all = {0};
            for (size_t i = 0; i < *period * *repeat; i++)
                BWS_PUSH(all, (double)(i % *period));
            bws_reals sample = bws_sorted_sample(all);
            assert_int_equal(sample.count, BWS_MIN(*period * *repeat, 8192));
            for (size_t i = 0; i < sample.count; i++)
                assert_true(
                    fabs(sample.at[i] + 0.5 - (double)(i * *period) / (double)sample.count) <= 0.6);
            free(sample.at);
        }
}

/* A third of the hosts are at 80, and the rest at 100. Only the copy decides. */
TEST(a_sampled_cohort_still_counts_every_device)
{
    enum { HOSTS = 9000 };
    bws_survey *survey = fleet_of(HOSTS, "numa0", 100);
    set_speed(survey, 7, 8, 50);
    for (size_t i = 0; i < HOSTS; i++)
        add_row(survey, host_name(i).text, "numa0", "read", i % 3 ? 100 : 80)->level = BWS_LEVEL_L2;
    bws_judgement *judgement = judge(survey, NULL);
    assert_int_equal(judgement->counts[BWS_VERDICT_SLOW], 1);
    assert_int_equal(judgement->counts[BWS_VERDICT_OK], HOSTS - 1);
    const bws_cohort *cached = judgement->hosts.at->figures.at[1].cohort;
    assert_false(cached->decides);
    assert_int_equal(cached->all.devices, HOSTS);
    assert_int_equal(cached->modes.count, 2);
    assert_true(cached->modes.at[0].median == 100 * GB && cached->modes.at[1].median == 80 * GB);
    assert_int_equal(cached->modes.at[0].devices, 6000);
    assert_int_equal(cached->modes.at[1].hosts, 3000);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_of_an_arena_keep_their_items_in_any_order_of_growth),
        cmocka_unit_test(each_host_and_device_has_just_its_own_rows),
        cmocka_unit_test(a_sample_takes_each_place_of_a_pattern_equally_often),
        cmocka_unit_test(a_sampled_cohort_still_counts_every_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
