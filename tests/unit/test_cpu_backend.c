/* The CPU back end on real threads and memory, whatever the size of a page or a line. */
#include "testing.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cpu/backend.h"
#include "cpu/device.h"

#define THREADS 3

static bws_heartbeat heartbeat;
static bws_target target = {.numa_index = -1, .cpu_count = THREADS};

/* Returns the bytes of one pass, or -1 with the outcome. */
static int64_t measure(const char *label, int64_t working_set_bytes, int32_t line_bytes,
                       bws_outcome *outcome)
{
    bws_task task = {.working_set_bytes = working_set_bytes,
                     .level = BWS_LEVEL_MEMORY,
                     .threads = THREADS,
                     .line_bytes = line_bytes};
    assert_int_equal(bws_access_parse(label, &task.access, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        target.cpus[i] = (uint16_t)sched_getcpu();
    *outcome = bws_outcome_blank();
    bws_timing timing = {0};
    void *device;
    const bws_backend *cpu = &bws_cpu_backend;
    bool failed =
        cpu->open(&target, &heartbeat, &device, outcome) || cpu->prepare(device, &task, outcome);
    if (!failed && task.access.loop == BWS_LOOP_TUNED)
        cpu->tune(device, 0, 1, outcome);
    failed = failed || cpu->run(device, 2, 0, &timing, outcome) || cpu->finish(device, outcome);
    cpu->close(device);
    return failed ? -1 : timing.bytes / 2;
}

TEST(slices_are_whole_lines)
{
    static const struct {
        const char *label;
        int64_t working_set_bytes;
        int32_t line_bytes;
        int64_t pass_bytes;
    } rows[] = {{"read", 1000003, 64, 1000000},
                {"read", 1000003, 256, 999936},
                {"write", 768, 256, 768},
                {"triad", 1000003, 128, 999936},
                {"copy+offset=4095", 200000, 256, 199680},
                {"read+chase", 76800, 64, 9600}, /* a word of each line */
                {"read+chase", 76800, 256, 2400},
                {"write+random", 98304, 256, 3072}};
    EACH_ROW (row, rows) {
        bws_outcome outcome;
        int64_t bytes = measure(row->label, row->working_set_bytes, row->line_bytes, &outcome);
        if (bytes != row->pass_bytes)
            fail_msg("%s: %ld bytes a pass. %s", row->label, (long)bytes, outcome.reason);
    }
}

TEST(slices_that_fill_their_pages_are_still_kept_apart)
{
    bws_outcome outcome;
    assert_int_equal(measure("write", THREADS * 16384, 64, &outcome), THREADS * 16384);
    assert_int_equal(outcome.metrics.peak_memory_bytes, THREADS * (16384 + 4096));
}

TEST(only_the_loops_that_decide_nothing_get_skewed_buffers)
{
    enum { BYTES = THREADS * 2 * 16384 };
    bws_outcome deciding, plain;
    assert_int_equal(measure("copy", BYTES, 64, &deciding), BYTES);
    assert_int_equal(measure("copy+plain", BYTES, 64, &plain), BYTES);
    assert_int_equal(deciding.metrics.peak_memory_bytes, BYTES + THREADS * 2 * 4096);
    assert_int_equal(plain.metrics.peak_memory_bytes, BYTES + THREADS * (2 + 2 * 17) * 4096);
}

TEST(streaming_stores_must_start_on_a_line)
{
    bws_outcome outcome;
    if (measure("write+streaming", 76800, 256, &outcome) < 0) {
        assert_contains(outcome.reason, "portable kernels have no streaming");
        return;
    }
    assert_int_equal(measure("write+streaming+offset=64", 76800, 64, &outcome), 76800);
    assert_int_equal(measure("write+streaming+offset=64", 76800, 256, &outcome), -1);
    assert_contains(outcome.reason, "whole, aligned");
}

static long page_faults_of(void *device, const bws_task *task)
{
    struct rusage before, after;
    bws_outcome outcome = bws_outcome_blank();
    getrusage(RUSAGE_SELF, &before);
    assert_int_equal(bws_cpu_backend.prepare(device, task, &outcome), 0);
    getrusage(RUSAGE_SELF, &after);
    return after.ru_minflt - before.ru_minflt;
}

TEST(a_retest_gets_fresh_pages)
{
    enum { HUGE_PAGES = 16 };
    bws_task task = {.access.kind = BWS_READ,
                     .working_set_bytes = HUGE_PAGES << 21,
                     .level = BWS_LEVEL_MEMORY,
                     .threads = 1,
                     .line_bytes = 64};
    bws_target one = {.numa_index = -1, .cpu_count = 1, .cpus = {(uint16_t)sched_getcpu()}};
    bws_outcome outcome = bws_outcome_blank();
    void *device;
    assert_int_equal(bws_cpu_backend.open(&one, &heartbeat, &device, &outcome), 0);
    assert_true(page_faults_of(device, &task) >= HUGE_PAGES);
    /* NUMA balancing may add faults to any one try. */
    long fewest = HUGE_PAGES;
    for (int i = 0; i < 3 && fewest >= HUGE_PAGES; i++)
        fewest = page_faults_of(device, &task);
    assert_true(fewest < HUGE_PAGES);
    task.is_retest = true;
    assert_true(page_faults_of(device, &task) >= HUGE_PAGES);
    bws_cpu_backend.close(device);
}

/* One CPU runs all three threads, so any variant may win. */
TEST(the_winner_of_a_race_is_named_and_validated)
{
    const char *const labels[] = {"read+tuned", "read+tuned+offset=3", "write+tuned",
                                  "triad+tuned"};
    EACH_ROW (label, labels) {
        bws_outcome outcome;
        if (measure(*label, 76800, 64, &outcome) != 76800)
            fail_msg("%s: %s", *label, outcome.reason);
        assert_in_range(outcome.tuned_threads, 1, THREADS);
        assert_int_equal(outcome.tuned_threads < THREADS, strstr(outcome.kernel_id, "-t") != NULL);
    }
}

static uint64_t do_nothing(const bws_kernel_args *args)
{
    (void)args;
    return 0;
}

TEST(a_winner_cannot_pass_on_what_the_race_stored)
{
    bws_task task = {.access = {.kind = BWS_COPY, .loop = BWS_LOOP_TUNED},
                     .working_set_bytes = 8192,
                     .level = BWS_LEVEL_MEMORY,
                     .threads = 1,
                     .line_bytes = 64};
    bws_target one = {.numa_index = -1, .cpu_count = 1, .cpus = {(uint16_t)sched_getcpu()}};
    bws_outcome outcome = bws_outcome_blank();
    void *device;
    assert_int_equal(bws_cpu_backend.open(&one, &heartbeat, &device, &outcome), 0);
    assert_int_equal(bws_cpu_backend.prepare(device, &task, &outcome), 0);
    bws_cpu_backend.tune(device, 0, 1, &outcome);
    ((bws_cpu_device *)device)->thread_states->slice.kernel = do_nothing;
    assert_int_equal(bws_cpu_backend.run(device, 1, 0, &(bws_timing){0}, &outcome), 0);
    assert_int_equal(bws_cpu_backend.finish(device, &outcome), -1);
    assert_int_equal(outcome.status, BWS_CORRUPT);
    bws_cpu_backend.close(device);
}

enum { CHASE_BYTES = 64 * 1024, LOAD_SLICE_BYTES = 3 * 64 * 1024 + 64 };

static bws_cpu_device *prepare_load(const char *label, bws_outcome *outcome)
{
    bws_task task = {.working_set_bytes = CHASE_BYTES + (THREADS - 1) * LOAD_SLICE_BYTES,
                     .chase_bytes = CHASE_BYTES,
                     .level = BWS_LEVEL_MEMORY,
                     .threads = THREADS,
                     .line_bytes = 64};
    assert_int_equal(bws_access_parse(label, &task.access, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        target.cpus[i] = (uint16_t)sched_getcpu();
    *outcome = bws_outcome_blank();
    void *device;
    assert_int_equal(bws_cpu_backend.open(&target, &heartbeat, &device, outcome), 0);
    assert_int_equal(bws_cpu_backend.prepare(device, &task, outcome), 0);
    return device;
}

TEST(a_load_counts_what_it_read_and_not_the_chase)
{
    bws_outcome outcome;
    bws_cpu_device *device = prepare_load("read+chase+loaded", &outcome);
    bws_timing timing = bws_run_threads(device, 3, 0);
    assert_int_equal(timing.threads[0].bytes, 3 * CHASE_BYTES / 64 * 8);
    uint64_t read = 0;
    for (int i = 1; i < THREADS; i++) {
        const bws_slice *slice = &device->thread_states[i].slice;
        assert_int_equal(slice->bytes, LOAD_SLICE_BYTES);
        assert_true(slice->passes_done > 0);
        read += slice->passes_done * slice->bytes + slice->load_offset;
    }
    assert_int_equal(timing.bytes, read);
    assert_int_equal(bws_cpu_backend.finish(device, &outcome), 0);
    assert_contains(outcome.kernel_id, "-load-");
    bws_cpu_backend.close(device);
}

/* A busy machine can only slow it further. Its last burst need not wait. */
TEST(a_load_that_is_held_back_keeps_to_its_pace)
{
    bws_outcome outcome;
    bws_cpu_device *device = prepare_load("read+chase+loaded=0.01", &outcome);
    bws_cpu_backend.tune(device, 0, 1, &outcome);
    assert_true(device->load_ns_per_byte > 0);
    device->load_ns_per_byte = 100;
    bws_timing timing = bws_run_threads(device, 2000, 0);
    for (int i = 1; i < THREADS; i++)
        assert_in_range(timing.threads[i].bytes, 1,
                        timing.threads[i].duration_ns / 100 + 2 * 65536);
    assert_int_equal(bws_cpu_backend.finish(device, &outcome), 0);
    bws_cpu_backend.close(device);
}

TEST(a_load_is_validated)
{
    for (int skips_loads = 0; skips_loads < 2; skips_loads++) {
        bws_outcome outcome;
        bws_cpu_device *device = prepare_load("read+chase+loaded", &outcome);
        bws_slice *last = &device->thread_states[THREADS - 1].slice;
        if (skips_loads)
            last->kernel = do_nothing;
        else
            last->buffers[BWS_FROM][LOAD_SLICE_BYTES - 1] ^= 1;
        bws_run_threads(device, 1, 0);
        assert_int_equal(bws_cpu_backend.finish(device, &outcome), -1);
        assert_int_equal(outcome.status, BWS_CORRUPT);
        bws_cpu_backend.close(device);
    }
}

/* Prints what it ran on, for the tests that choose an emulated CPU. */
TEST(the_best_kernels_are_used_and_named)
{
    bws_outcome outcome;
    assert_int_equal(measure("read", 76800, 64, &outcome), 76800);
    assert_contains(outcome.kernel_id, bws_choose_kernels("", NULL)->name);
    printf("%s, pages of %ld bytes, lines of %ld\n", outcome.kernel_id, sysconf(_SC_PAGESIZE),
           sysconf(_SC_LEVEL1_DCACHE_LINESIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_are_whole_lines),
        cmocka_unit_test(slices_that_fill_their_pages_are_still_kept_apart),
        cmocka_unit_test(streaming_stores_must_start_on_a_line),
        cmocka_unit_test(a_retest_gets_fresh_pages),
        cmocka_unit_test(the_winner_of_a_race_is_named_and_validated),
        cmocka_unit_test(only_the_loops_that_decide_nothing_get_skewed_buffers),
        cmocka_unit_test(a_winner_cannot_pass_on_what_the_race_stored),
        cmocka_unit_test(a_load_counts_what_it_read_and_not_the_chase),
        cmocka_unit_test(a_load_that_is_held_back_keeps_to_its_pace),
        cmocka_unit_test(a_load_is_validated),
        cmocka_unit_test(the_best_kernels_are_used_and_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
