#include "testing.h"

#include "probe/sampler.h"
#include "util/clock.h"

#define PASS_BYTES 4096
#define PASS_NS 40
#define OVERHEAD_NS 400

/* `state` counts the runs that are still to be held up for 50 ms. */
static int run(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
               bws_outcome *outcome)
{
    (void)outcome;
    int *hiccups = state;
    timing->last_start_ns = instant_ns + 7;
    timing->bytes = (int64_t)passes * PASS_BYTES;
    timing->duration_ns =
        (int64_t)passes * PASS_NS + OVERHEAD_NS + ((*hiccups)-- > 0 ? 50 * BWS_MILLISECOND : 0);
    return 0;
}

static void observe(void *state, bool after, bws_outcome *outcome)
{
    (void)state, (void)after, (void)outcome;
}

TEST(a_disturbed_warm_up_leaves_no_mark_on_the_samples)
{
    for (int trial = 0; trial < 4; trial++) {
        int hiccups = trial % 2;
        bws_task task = {.working_set_bytes = PASS_BYTES,
                         .threads = 1,
                         .min_samples = 10,
                         .duration_ns = 150 * BWS_MILLISECOND,
                         .access.pattern = trial / 2 ? BWS_PATTERN_RANDOM : BWS_PATTERN_SEQUENTIAL};
        bws_sampler sampler = {.backend = &(bws_backend){.run = run, .observe = observe},
                               .state = &hiccups};
        bws_samples samples = {0};
        bws_outcome outcome = bws_outcome_blank();
        assert_int_equal(bws_take_samples(&sampler, &task, 1000, &samples, &outcome), 0);
        assert_int_equal(outcome.start_skew_ns, 7);
        assert_in_range(samples.count, 10, 11);
        assert_true(outcome.metrics.duration_ns >= 150e6);
        BWS_EACH (sample, samples)
            assert_true(bws_sample_rate(sample) > 0.999 * 1e9 * PASS_BYTES / PASS_NS);
        free(samples.at);
    }
}

static void tune(void *state, int64_t instant_ns, int64_t duration_ns, bws_outcome *outcome)
{
    assert_int_equal(instant_ns, 1000);
    assert_int_equal(duration_ns, 300 * BWS_MILLISECOND);
    assert_int_equal(*(int *)state, 0); /* nothing has run yet */
    outcome->start_skew_ns = 3;
    outcome->tuned_threads = 2;
}

TEST(a_race_starts_the_slot_and_gives_no_sample)
{
    int hiccups = 0;
    bws_task task = {.working_set_bytes = PASS_BYTES,
                     .threads = 4,
                     .min_samples = 10,
                     .duration_ns = 150 * BWS_MILLISECOND,
                     .access.loop = BWS_LOOP_TUNED};
    bws_sampler sampler = {.backend = &(bws_backend){.tune = tune, .run = run, .observe = observe},
                           .state = &hiccups};
    bws_samples samples = {0};
    bws_outcome outcome = bws_outcome_blank();
    assert_int_equal(bws_take_samples(&sampler, &task, 1000, &samples, &outcome), 0);
    assert_int_equal(outcome.start_skew_ns, 3);
    assert_int_equal(bws_threads_used(&task, &outcome), 2);
    assert_in_range(samples.count, 10, 11);
    free(samples.at);
}

/* `state` is the share by which every other run is slower; its sign keeps track of which. */
static int run_unevenly(void *state, uint64_t passes, int64_t instant_ns, bws_timing *timing,
                        bws_outcome *outcome)
{
    (void)instant_ns, (void)outcome;
    double *swing = state;
    *swing = -*swing;
    timing->bytes = (int64_t)passes * PASS_BYTES;
    timing->duration_ns = (int64_t)((double)passes * PASS_NS * (1 + BWS_MAX(*swing, 0)));
    return 0;
}

static int64_t sampled_ms(double swing, bws_task task)
{
    task.working_set_bytes = PASS_BYTES;
    task.threads = 1;
    task.min_samples = BWS_MAX(task.min_samples, 10);
    task.duration_ns = 500 * BWS_MILLISECOND;
    bws_sampler sampler = {.backend = &(bws_backend){.run = run_unevenly, .observe = observe},
                           .state = &swing};
    bws_samples samples = {0};
    bws_outcome outcome = bws_outcome_blank();
    assert_int_equal(bws_take_samples(&sampler, &task, 0, &samples, &outcome), 0);
    assert_true(samples.count >= (size_t)task.min_samples);
    free(samples.at);
    return (int64_t)outcome.metrics.duration_ns / BWS_MILLISECOND;
}

TEST(a_probe_ends_early_only_where_its_samples_agree)
{
    bws_task early = {.may_end_early = true};
    assert_in_range(sampled_ms(0.02, early), 250, 280);
    assert_in_range(sampled_ms(0.04, early), 350, 450);
    assert_in_range(sampled_ms(0.10, early), 500, 530);
    assert_in_range(sampled_ms(0, (bws_task){.may_end_early = true, .min_samples = 1000}), 1000,
                    1001);
}

TEST(a_retest_and_a_probe_for_a_contract_take_the_whole_time)
{
    assert_in_range(sampled_ms(0, (bws_task){.may_end_early = true, .is_retest = true}), 500, 530);
    assert_in_range(sampled_ms(0, (bws_task){0}), 500, 550);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probe_ends_early_only_where_its_samples_agree),
        cmocka_unit_test(a_retest_and_a_probe_for_a_contract_take_the_whole_time),
        cmocka_unit_test(a_race_starts_the_slot_and_gives_no_sample),
        cmocka_unit_test(a_disturbed_warm_up_leaves_no_mark_on_the_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
