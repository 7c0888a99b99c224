/* Each rule of docs/reference.md on bandwidth, with the smallest fleet that shows it. */
#include "fleet.h"
#include "judge/act/action.h"

TEST(slow_is_below_the_median_by_more_than_the_tolerance)
{
    static const struct {
        size_t hosts;
        double gb_per_s;
        const char *want;
    } rows[] = {{5, 95, "ok*5"},
                {5, 94.9, "slow:unknown ok*4"},
                {5, 150, "ok*5"},
                {3, 80, "slow:unknown ok*2"},
                {2, 10, "unjudged:small_cohort*2"},
                {1, 10, "unjudged:small_cohort"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(row->hosts, "numa0", 100);
        set_speed(survey, 0, 1, row->gb_per_s);
        assert_outcome(survey, row->want);
    }
}

/* Forty hosts around 100 in even steps, and one more. The median deviation is ten steps. */
static bws_survey *stepped(double first, double step)
{
    bws_survey *survey = fleet_of(41, "numa0", first);
    for (size_t i = 1; i < 41; i++)
        set_speed(survey, i, i + 1, 100 + step * ((double)i - 20));
    return survey;
}

TEST(slow_is_also_beyond_the_noise)
{
    /* 5 x 1.4826 x 2% = 14.8% */
    assert_outcome(stepped(85.3, 0.2), "ok*41");
    assert_outcome(stepped(85.1, 0.2), "slow:unknown ok*40");
}

TEST(a_cohort_that_would_pass_a_quarter_is_unjudged_but_can_still_accuse)
{
    assert_outcome(stepped(80, 0.3), "ok*41");
    assert_outcome(stepped(80, 0.338), "unjudged:noisy_cohort*41");
    assert_outcome(stepped(60, 0.338), "slow:unknown unjudged:noisy_cohort*40");
}

TEST(three_devices_of_one_host_can_accuse_but_not_clear_it)
{
    for (int slow = 0; slow <= 1; slow++) {
        bws_survey *survey = fleet_of(1, "gpu0", slow ? 80 : 100);
        for (const char *const *gpu = (const char *[]){"gpu1", "gpu2", NULL}; *gpu; gpu++) {
            add_device(survey, "cn0", *gpu);
            add_row(survey, "cn0", *gpu, "copy", 100);
        }
        assert_outcome(survey, slow ? "slow:unknown" : "unjudged:small_cohort");
    }
}

TEST(the_median_attempt_decides_and_other_work_excuses)
{
    static const struct {
        double gb_per_s[3], load[3];
        const char *want;
    } rows[] = {{{60, 100, 100}, {0}, "ok*5"},
                {{60, 100}, {0}, "ok*5"},
                {{100, 60, 60}, {0}, "slow:unknown ok*4"},
                {{60}, {0.5}, "unjudged:busy ok*4"},
                {{100}, {4}, "unjudged:busy ok*4"},
                {{60}, {0.05}, "slow:unknown ok*4"},
                {{60, 60, 60}, {2, 2, 0}, "unjudged:busy ok*4"},
                {{60, 100, 100}, {2, 0, 0}, "ok*5"},
                {{60, 60, 100}, {2, 0, 0}, "ok*5"},
                {{60, 60, 60}, {2, 0, 0}, "slow:unknown ok*4"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(5, "numa0", 100);
        set_speed(survey, 0, 1, row->gb_per_s[0]);
        survey->measurements.at[0].evidence.other_load_cores = row->load[0];
        for (int i = 1; i < 3 && row->gb_per_s[i] > 0; i++) {
            bws_measurement *retest = add_row(survey, "cn0", "numa0", "copy", row->gb_per_s[i]);
            retest->attempt = i + 1;
            retest->evidence.other_load_cores = row->load[i];
        }
        assert_outcome(survey, row->want);
    }
    bws_survey *survey = fleet_of(5, "gpu0", 100);
    set_speed(survey, 0, 1, 50);
    survey->measurements.at[0].evidence.gpu_processes = 1;
    assert_outcome(survey, "unjudged:busy ok*4");
}

TEST(a_job_with_under_half_of_the_cores_judges_nothing)
{
    bws_survey *survey = fleet_of(6, "numa0", 100);
    set_speed(survey, 0, 2, 50);
    survey->devices.at[0].cores_owned = 31;
    survey->devices.at[1].cores_owned = 32;
    assert_outcome(survey, "unjudged:partly_owned slow:unknown ok*4");
}

TEST(only_links_and_plain_memory_probes_at_their_largest_decide)
{
    static const struct {
        const char *device, *access;
        int64_t bytes;
        bws_level level;
        bool decides;
    } rows[] = {{"numa0", "triad", GIB, BWS_LEVEL_MEMORY, true},
                {"numa0", "triad", GIB, BWS_LEVEL_UNKNOWN, true},
                {"numa0", "copy", 2 * GIB, BWS_LEVEL_MEMORY, true},
                {"numa0", "copy", GIB / 2, BWS_LEVEL_MEMORY, false},
                {"numa0", "triad", GIB, BWS_LEVEL_MIXED, false},
                {"numa0", "triad", GIB, BWS_LEVEL_L3, false},
                {"numa0", "copy+streaming", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+random", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+chase", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+stride=256", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+offset=4", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+threads=1", GIB, BWS_LEVEL_MEMORY, false},
                {"numa0", "read+memory=numa1", GIB, BWS_LEVEL_MEMORY, true},
                {"numa0", "read+memory=numa1", GIB, BWS_LEVEL_L3, false},
                {"numa0", "read+chase+memory=numa1", GIB, BWS_LEVEL_MEMORY, false},
                {"gpu0", "read+l2=0.5", GIB, BWS_LEVEL_MEMORY, false},
                {"gpu0", "copy+sync=cube", GIB, BWS_LEVEL_MEMORY, false},
                {"gpu0", "read+memory=host", GIB, BWS_LEVEL_LINK, true},
                {"gpu0", "read+memory=host", GIB, BWS_LEVEL_UNKNOWN, true}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(5, row->device, 100);
        for (size_t i = 0; i < 6; i++) {
            bws_measurement *added =
                add_row(survey, host_name(i % 5).text, row->device, row->access, i % 5 ? 50 : 25);
            added->attempt += i == 5;
            added->working_set_bytes = row->bytes;
            added->level = row->level;
            SET_TEXT(survey, added->size_class, "");
        }
        const char *slow =
            strstr(row->access, "=numa") ? "slow:socket_link ok*4" : "slow:unknown ok*4";
        assert_outcome(survey, row->decides ? slow : "ok*5");
    }
    bws_survey *survey = fleet_of(3, "numa0", 100);
    BWS_EACH (row, survey->measurements)
        row->level = BWS_LEVEL_L2;
    assert_outcome(survey, "unjudged:no_memory_probe*3");
}

TEST(unlike_devices_are_not_compared)
{
    for (int difference = 0; difference < 8; difference++) {
        bws_survey *survey = fleet_of(5, "numa0", 100);
        bws_measurement *row = survey->measurements.at;
        set_speed(survey, 0, 1, 50);
        row->threads -= difference == 0;
        survey->devices.at->domains_per_package += difference == 1;
        SET_TEXT(survey, row->model, difference == 2 ? "older" : "cpu");
        SET_TEXT(survey, row->size_class, difference == 3 ? "60%" : "default");
        SET_TEXT(survey, survey->devices.at->memory_kind, difference == 4 ? "CXL" : "DDR");
        SET_TEXT(survey, row->kernel_id, difference == 5 ? "r0" : "r1");
        survey->hosts.at->memory_bytes *= difference == 6 ? 2 : 1;
        row->working_set_bytes /= difference == 7 ? 2 : 1; /* but the class is the same */
        assert_outcome(survey, difference < 7 ? "unjudged:small_cohort ok*4" : "slow:unknown ok*4");
    }
}

TEST(a_link_is_compared_with_the_same_slot_of_other_hosts)
{
    bws_survey *survey = fleet_of(5, "gpu0", 100);
    for (size_t i = 0; i < 5; i++) {
        add_device(survey, host_name(i).text, "gpu1");
        add_row(survey, host_name(i).text, "gpu0", "read+memory=host", 50)->level = BWS_LEVEL_LINK;
        add_row(survey, host_name(i).text, "gpu1", "read+memory=host", 25)->level = BWS_LEVEL_LINK;
    }
    assert_outcome(survey, "ok*5");
}

TEST(a_large_slower_group_is_unjudged_and_a_small_one_is_slow)
{
    static const struct {
        size_t hosts, slower;
        const char *want;
    } rows[] = {{20, 10, "unjudged:slower_group*10 ok*10"},
                {20, 16, "unjudged:slower_group*16 ok*4"},
                {20, 6, "unjudged:slower_group*6 ok*14"},
                {20, 5, "slow:unknown*5 ok*15"},
                {6, 3, "unjudged:slower_group*3 ok*3"},
                {4, 2, "unjudged:slower_group*2 ok*2"},
                {20, 19, "ok*20"},
                {100, 98, "ok*100"},
                {100, 97, "unjudged:slower_group*97 ok*3"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(row->hosts, "numa0", 100);
        set_speed(survey, 0, row->slower, 85);
        assert_outcome(survey, row->want);
    }
    bws_survey *survey = fleet_of(20, "numa0", 100);
    set_speed(survey, 0, 10, 85);
    set_speed(survey, 0, 1, 60);
    assert_outcome(survey, "slow:unknown unjudged:slower_group*9 ok*10");
}

static void spoil(bws_measurement *row, bws_status status)
{
    row->status = status;
    row->bandwidth_bytes_per_s = NAN;
}

TEST(statuses_give_verdicts_and_the_first_that_applies_wins)
{
    bws_survey *survey = fleet_of(14, "numa0", 100);
    spoil(&survey->measurements.at[0], BWS_CORRUPT);
    survey->hosts.at[0].status = survey->hosts.at[1].status = BWS_HOST_MISSING;
    set_speed(survey, 1, 3, 50);
    spoil(add_row(survey, "cn2", "numa0", "read+random", 1), BWS_FAILED);
    add_device(survey, "cn3", "gpu0")->status = BWS_DEVICE_TIMEOUT;
    add_device(survey, "cn4", "gpu0")->status = BWS_DEVICE_SKIPPED;
    spoil(add_row(survey, "cn5", "numa0", "read", 1), BWS_SKIPPED);
    survey->hosts.at[6].status = BWS_HOST_STOPPED;
    add_device(survey, "cn7", "gpu0")->status = BWS_DEVICE_EXCLUDED;
    spoil(add_row(survey, "cn8", "numa0", "read+memory=host", 1), BWS_SKIPPED);
    survey->measurements.at[survey->measurements.count - 1].level = BWS_LEVEL_UNKNOWN;
    /* Spelt out, as released files have it. */
    bws_survey_add_absent_host(survey, "cn14", "it is expected, but no rank answered from it");
    assert_outcome(survey, "corrupt:corrupt_data missing:no_answer missing:failed missing:timeout "
                           "unjudged:skipped*2 unjudged:stopped ok*7 missing:absent");
}

TEST(a_stopped_host_is_slow_only_once_it_was_retested)
{
    bws_survey *survey = fleet_of(9, "numa0", 100);
    set_speed(survey, 0, 2, 50);
    survey->hosts.at[0].status = survey->hosts.at[1].status = BWS_HOST_STOPPED;
    add_row(survey, "cn1", "numa0", "copy", 50)->attempt = 2;
    assert_outcome(survey, "unjudged:stopped slow:unknown ok*7");
}

TEST(only_a_hosts_latest_run_counts)
{
    bws_survey *survey = fleet_of(5, "numa0", 100);
    bws_survey_add(survey, BWS_RUNS, &(bws_run){.run = 2});
    spoil(&survey->measurements.at[0], BWS_CORRUPT);
    for (size_t i = 0; i < 2; i++) {
        add_host(survey, host_name(i).text)->run = 2;
        add_device(survey, host_name(i).text, "numa0")->run = 2;
        add_row(survey, host_name(i).text, "numa0", "copy", i ? 50 : 100)->run = 2;
    }
    bws_judgement *judgement = judge(survey, NULL);
    const bws_judged_host *host = &judgement->hosts.at[1];
    assert_int_equal(host->figures.count, 1);
    const bws_observation *figure = host->figures.at;
    assert_ptr_equal(figure->row, &survey->measurements.at[3]);
    assert_true(figure->value == 50 * GB);
    assert_true(figure->cohort->all.median == 100 * GB);
    bws_judgement_destroy(judgement);
    assert_outcome(survey, "ok slow:unknown ok*3");
}

TEST(one_unlucky_figure_is_no_evidence)
{
    static const char *const accesses[] = {"add", "scale", "triad"};
    static const struct {
        double gb_per_s[3], retest;
        const char *want;
    } rows[] = {{{100, 100, 100}, 0, "ok*5"},
                {{100, 100, 100}, 100, "ok*5"},
                {{100, 100, 100}, 60, "slow:unknown ok*4"},
                {{60, 100, 100}, 0, "unjudged:not_retested ok*4"},
                {{60, 97, 100}, 0, "unjudged:not_retested ok*4"},
                {{60, 94, 100}, 0, "slow:unknown ok*4"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(5, "numa0", 100);
        set_speed(survey, 0, 1, 60);
        survey->measurements.at->slot = 7;
        for (size_t i = 0; i < 15; i++)
            add_row(survey, host_name(i / 3).text, "numa0", accesses[i % 3],
                    i < 3 ? row->gb_per_s[i] : 100);
        if (row->retest > 0)
            add_row(survey, "cn0", "numa0", "copy", row->retest)->attempt = 2;
        size_t count;
        bws_judgement *judgement = bws_judge_by_default(survey);
        int32_t *slots = bws_slots_to_retest(judgement, false, &count);
        bws_judgement_destroy(judgement);
        assert_true(count > 0 && slots[count - 1] == 7);
        free(slots);
        assert_outcome(survey, row->want);
    }
}

TEST(a_link_needs_no_support_from_the_memory)
{
    bws_survey *survey = fleet_of(5, "gpu0", 100);
    for (size_t i = 0; i < 5; i++) {
        add_row(survey, host_name(i).text, "gpu0", "triad", 100);
        add_row(survey, host_name(i).text, "gpu0", "read+memory=host", i ? 50 : 25)->level =
            BWS_LEVEL_LINK;
    }
    assert_outcome(survey, "slow:unknown ok*4");
}

TEST(a_slower_group_is_judged_by_its_size_and_its_loss)
{
    static const struct {
        size_t hosts, slower;
        double gb_per_s;
        const char *want;
    } rows[] = {{200, 100, 96, "ok*200"},
                {200, 40, 96, "ok*200"},
                {200, 40, 94, "slow:unknown*40 ok*160"},
                {200, 80, 80, "unjudged:slower_group*80 ok*120"},
                {200, 80, 79, "slow:unknown*80 ok*120"},
                {9, 3, 30, "slow:unknown*3 ok*6"},
                {200, 184, 50, "unjudged:slower_group*184 ok*16"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(row->hosts, "numa0", 100);
        set_speed(survey, 0, row->slower, row->gb_per_s);
        assert_outcome(survey, row->want);
    }
}

TEST(each_device_is_held_to_its_own_group)
{
    bws_survey *survey = fleet_of(90, "numa0", 100);
    set_speed(survey, 0, 60, 96);
    set_speed(survey, 0, 30, 88);
    set_speed(survey, 0, 1, 82);
    set_speed(survey, 30, 31, 93);
    assert_outcome(survey, "slow:unknown unjudged:slower_group*29 ok*60");
}

static bws_survey *with_second_domain(size_t hosts, double numa0, double numa1)
{
    bws_survey *survey = fleet_of(hosts, "numa0", numa0);
    for (size_t i = 0; i < hosts; i++) {
        add_device(survey, host_name(i).text, "numa1");
        add_row(survey, host_name(i).text, "numa1", "copy", numa1);
    }
    return survey;
}

TEST(a_difference_that_goes_with_the_name_is_the_design)
{
    assert_outcome(with_second_domain(3, 70, 100), "ok*3");
    bws_survey *survey = with_second_domain(20, 93, 100);
    set_speed(survey, 20, 21, 93);
    assert_outcome(survey, "slow:unknown ok*19");
    /* One host cannot show that, but its baseline can. */
    survey = with_second_domain(1, 93, 100);
    add_device(survey, "cn0", "numa2");
    add_row(survey, "cn0", "numa2", "copy", 100);
    assert_against(survey, with_second_domain(20, 93, 100), "ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_is_below_the_median_by_more_than_the_tolerance),
        cmocka_unit_test(slow_is_also_beyond_the_noise),
        cmocka_unit_test(a_cohort_that_would_pass_a_quarter_is_unjudged_but_can_still_accuse),
        cmocka_unit_test(three_devices_of_one_host_can_accuse_but_not_clear_it),
        cmocka_unit_test(the_median_attempt_decides_and_other_work_excuses),
        cmocka_unit_test(a_job_with_under_half_of_the_cores_judges_nothing),
        cmocka_unit_test(only_links_and_plain_memory_probes_at_their_largest_decide),
        cmocka_unit_test(unlike_devices_are_not_compared),
        cmocka_unit_test(a_link_is_compared_with_the_same_slot_of_other_hosts),
        cmocka_unit_test(a_large_slower_group_is_unjudged_and_a_small_one_is_slow),
        cmocka_unit_test(statuses_give_verdicts_and_the_first_that_applies_wins),
        cmocka_unit_test(a_stopped_host_is_slow_only_once_it_was_retested),
        cmocka_unit_test(only_a_hosts_latest_run_counts),
        cmocka_unit_test(one_unlucky_figure_is_no_evidence),
        cmocka_unit_test(a_link_needs_no_support_from_the_memory),
        cmocka_unit_test(a_slower_group_is_judged_by_its_size_and_its_loss),
        cmocka_unit_test(each_device_is_held_to_its_own_group),
        cmocka_unit_test(a_difference_that_goes_with_the_name_is_the_design),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
