/* What needs samples or an inventory. tests/system/test_accept.py has the rest. */
#include "unit/testing.h"

#include <math.h>

#include "accept/accept.h"
#include "util/units.h"

#define MS INT64_C(1000000)
#define MIB ((int64_t)BWS_MIB)

static bws_survey *one_host(const char *profile)
{
    bws_survey *survey = bws_survey_create();
    bws_survey_add(survey, BWS_RUNS, &(bws_run){.run = 1, .complete = 1, .profile = profile});
    bws_survey_add(survey, BWS_HOSTS, &(bws_host){"cn1", 1});
    return survey;
}

static bws_device *add_device(bws_survey *survey, const char *name)
{
    bws_device device;
    bws_row_clear(BWS_DEVICES, &device);
    device.host = "cn1";
    device.name = name;
    device.run = 1;
    return bws_survey_add(survey, BWS_DEVICES, &device);
}

static bws_measurement *add_row(bws_survey *survey, const char *device, const char *access,
                                int64_t working_set_bytes)
{
    bws_measurement row = bws_blank_measurement();
    row.host = "cn1";
    row.device = device;
    row.access = access;
    row.working_set_bytes = working_set_bytes;
    row.bandwidth_bytes_per_s = 1e9;
    row.attempt = row.run = 1;
    row.samples = 10;
    return bws_survey_add(survey, BWS_MEASUREMENTS, &row);
}

typedef struct {
    int64_t start_ms, each_ms, gbps[5]; /* up to a 0 */
} series;

static void add_series(bws_survey *survey, const char *device, const series *of)
{
    bws_sample samples[BWS_COUNT(of->gbps)];
    int64_t count = 0, each_ns = of->each_ms * MS;
    for (; of->gbps[count]; count++)
        samples[count] =
            (bws_sample){of->start_ms * MS + count * each_ns, each_ns, of->gbps[count] * each_ns};
    add_device(survey, device);
    bws_survey_add_samples(survey, add_row(survey, device, "triad", MIB), samples, (size_t)count);
}

typedef struct {
    bool passed;
    double figure;
} outcome;

static outcome apply(bws_survey *survey, const char *rule)
{
    bws_buffer text = {0};
    bws_strings notes = {0};
    bws_rules rules = {0};
    bws_acceptance result = {0};
    bws_error err;
    bws_buffer_printf(&text, "per,devices,access,statistic,at_least,memory_kind,name\n%s\n", rule);
    if (bws_survey_validate(survey, &err) || bws_rules_read(&text, &rules, &notes, &err) ||
        bws_accept(&(bws_accept_input){survey}, &rules, &result, &err))
        fail_msg("%s", err.text);
    outcome seen = {result.passed, result.rules.count ? result.rules.at->figure : NAN};
    bws_acceptance_free(&result);
    bws_rules_free(&rules);
    free(text.at);
    return seen;
}

TEST(a_sum_is_best_and_worst_at_one_time)
{
    static const struct {
        series a, b;
        double best, worst, mean;
    } rows[] = {
        /* Each is fast while the other is slow: never 240, and never 160. */
        {{0, 10, {120, 80, 100}}, {0, 10, {80, 120, 90}}, 200, 190, 100 + 290.0 / 3},
        /* Two of b's samples fall in each of a's. */
        {{0, 20, {100, 50}}, {0, 10, {10, 30, 40, 60}}, 120, 100, 110},
        /* Before b starts and after a ends, there is no sum. */
        {{0, 10, {900, 100, 110}}, {10, 10, {50, 60, 1}}, 170, 150, 370 + 37},
        /* The two fast samples share a tenth of their time. */
        {{0, 10, {100, 200, 100}}, {9, 10, {100, 200, 100}}, 310, 290, 800.0 / 3},
    };
    EACH_ROW (row, rows) {
        bws_survey *survey = one_host("quick");
        add_series(survey, "numa0", &row->a);
        add_series(survey, "numa1", &row->b);
        assert_float_equal(apply(survey, "host,*,triad,best,1GB/s").figure / 1e9, row->best, 1e-4);
        assert_float_equal(apply(survey, "cluster,*,triad,worst,1GB/s").figure / 1e9, row->worst,
                           1e-4);
        assert_float_equal(apply(survey, "host,*,triad,mean,1GB/s").figure / 1e9, row->mean, 1e-4);
        bws_survey_destroy(survey);
    }
}

TEST(samples_with_no_common_moment_have_no_sum)
{
    bws_survey *survey = one_host("quick");
    add_series(survey, "numa0", &(series){0, 10, {100, 100}});
    add_series(survey, "numa1", &(series){20, 10, {100, 100}});
    outcome seen = apply(survey, "host,*,triad,best,1GB/s");
    assert_false(seen.passed);
    assert_true(isnan(seen.figure));
    bws_survey_destroy(survey);
}

TEST(a_device_that_was_not_measured_cannot_pass)
{
    static const struct {
        bws_device_status status;
        int64_t memory_bytes;
        const char *memory_kind;
        bool want;
    } rows[] = {{BWS_DEVICE_SKIPPED, MIB, "DDR", false},
                {BWS_DEVICE_SKIPPED, MIB, "HBM", true},
                {BWS_DEVICE_SKIPPED, 0, "DDR", true},
                {BWS_DEVICE_EXCLUDED, MIB, "DDR", true},
                {BWS_DEVICE_FAILED, MIB, "HBM", false}};
    EACH_ROW (row, rows) {
        bws_survey *survey = one_host("quick");
        add_device(survey, "numa0")->memory_kind = bws_intern(survey->names, "DDR");
        add_row(survey, "numa0", "triad", MIB);
        bws_device *other = add_device(survey, "numa1");
        other->status = row->status;
        other->memory_bytes = row->memory_bytes;
        other->memory_kind = bws_intern(survey->names, row->memory_kind);
        assert_int_equal(apply(survey, "device,*,triad,median,1GB/s,ddr").passed, row->want);
        bws_survey_destroy(survey);
    }
}

TEST(an_incomplete_survey_fails)
{
    bws_survey *survey = one_host("quick");
    add_series(survey, "numa0", &(series){0, 10, {100}});
    assert_true(apply(survey, "host,*,triad,mean,100GB/s").passed);
    survey->runs.at->complete = 0;
    assert_false(apply(survey, "host,*,triad,mean,100GB/s").passed);
    bws_survey_destroy(survey);
}

TEST(run_rules_at_and_just_under_their_limits)
{
    enum { HELD = BWS_RUN_RULE_HELD, UNKNOWN, BROKEN };
    static const struct {
        int64_t last_level_bytes, triad_bytes;
        int32_t samples;
        bws_level level;
        int array_size, repeats;
    } rows[] = {
        {32 * MIB, 384 * MIB, 10, BWS_LEVEL_MEMORY, HELD, HELD},
        {32 * MIB, 384 * MIB - 1, 10, BWS_LEVEL_MEMORY, BROKEN, HELD},
        {32 * MIB, 384 * MIB, 9, BWS_LEVEL_MEMORY, HELD, BROKEN},
        {50 * MIB, 600 * MIB, 10, BWS_LEVEL_MEMORY, HELD, HELD},
        {50 * MIB, 599 * MIB, 10, BWS_LEVEL_MEMORY, BROKEN, HELD},
        {105 * MIB, 1260 * MIB, 10, BWS_LEVEL_MEMORY, HELD, HELD},
        {-1, 384 * MIB, 10, BWS_LEVEL_UNKNOWN, UNKNOWN, HELD},
    };
    EACH_ROW (row, rows) {
        bws_survey *survey = one_host("acceptance");
        bws_device *device = add_device(survey, "numa0");
        device->last_level_bytes = row->last_level_bytes;
        bws_measurement *triad = add_row(survey, "numa0", "triad", row->triad_bytes);
        triad->samples = row->samples;
        triad->level = row->level;
        assert_int_equal(apply(survey, "host,*,triad,median,1GB/s").passed,
                         row->array_size != BROKEN && row->repeats != BROKEN);
        bws_run_rule rules[BWS_RUN_RULES];
        assert_true(bws_check_run_rules(survey, 0, rules));
        assert_int_equal(rules[BWS_RULE_ARRAY_SIZE].state, row->array_size);
        assert_int_equal(rules[BWS_RULE_REPEATS].state, row->repeats);
        bws_survey_destroy(survey);
    }
}

TEST(a_sum_that_lacks_a_device_is_no_figure)
{
    bws_survey *survey = one_host("quick");
    add_series(survey, "numa0", &(series){0, 10, {100}});
    add_device(survey, "numa1")->status = BWS_DEVICE_SKIPPED;
    assert_true(isnan(apply(survey, "host,*,triad,mean,1GB/s").figure));
    assert_true(isnan(apply(survey, "cluster,*,triad,mean,1GB/s").figure));
    assert_float_equal(apply(survey, "device,*,triad,mean,1GB/s").figure / 1e9, 100, 1e-4);
    bws_survey_destroy(survey);
}

TEST(only_a_figure_of_memory_meets_a_rule_with_no_working_set)
{
    static const struct {
        bws_level level;
        int64_t bytes;
        bool want;
    } rows[] = {{BWS_LEVEL_L1, MIB / 32, false},      {BWS_LEVEL_L3, 16 * MIB, false},
                {BWS_LEVEL_MIXED, 64 * MIB, false},   {BWS_LEVEL_MEMORY, 512 * MIB, true},
                {BWS_LEVEL_UNKNOWN, MIB / 32, false}, {BWS_LEVEL_UNKNOWN, 512 * MIB, true}};
    EACH_ROW (row, rows) {
        bws_survey *survey = one_host("quick");
        add_device(survey, "numa0");
        add_row(survey, "numa0", "triad", row->bytes)->level = row->level;
        assert_int_equal(apply(survey, "host,*,triad,median,1GB/s").passed, row->want);
        bws_survey_destroy(survey);
    }
}

TEST(ranks_that_share_an_adapter_are_summed_within_one_round)
{
    /* Each rank had 7 GB/s once, but the two never sent more than 10, nor received more than 8. */
    static const struct {
        const char *device;
        int32_t round;
        double sent, received;
    } rows[] = {{"net0", 1, 7e9, 1e9},
                {"net1", 1, 3e9, 7e9},
                {"net0", 2, 2e9, 7e9},
                {"net1", 2, 7e9, 0.5e9}};
    static const char sends[] = "host,*,write+memory=remote,median,1GB/s";
    bws_survey *survey = one_host("quick");
    for (const char *const *name = (const char *[]){"net0", "net1", NULL}; *name; name++) {
        add_device(survey, *name)->kind = BWS_KIND_NET;
        add_row(survey, *name, "write+memory=remote", MIB)->bandwidth_bytes_per_s = 7e9;
        add_row(survey, *name, "read+memory=remote", MIB)->bandwidth_bytes_per_s = 7e9;
    }
    assert_true(apply(survey, sends).figure == 14e9); /* with no pairs, as after an import */
    EACH_ROW (row, rows) {
        const char *peer = row->round == 1 ? "cn2" : "cn3";
        bws_survey_add(survey, BWS_PAIRS,
                       &(bws_pair){"cn1", row->device, peer, row->device, row->sent,
                                   .round = row->round, .run = 1, .turn = 1});
        bws_survey_add(survey, BWS_PAIRS,
                       &(bws_pair){peer, row->device, "cn1", row->device, row->received,
                                   .round = row->round, .run = 1, .turn = 2});
    }
    assert_true(apply(survey, sends).figure == 10e9);
    assert_true(apply(survey, "host,*,read+memory=remote,median,1GB/s").figure == 8e9);
    bws_survey_destroy(survey);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sum_is_best_and_worst_at_one_time),
        cmocka_unit_test(samples_with_no_common_moment_have_no_sum),
        cmocka_unit_test(a_device_that_was_not_measured_cannot_pass),
        cmocka_unit_test(an_incomplete_survey_fails),
        cmocka_unit_test(a_sum_that_lacks_a_device_is_no_figure),
        cmocka_unit_test(only_a_figure_of_memory_meets_a_rule_with_no_working_set),
        cmocka_unit_test(ranks_that_share_an_adapter_are_summed_within_one_round),
        cmocka_unit_test(run_rules_at_and_just_under_their_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
