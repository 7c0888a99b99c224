/* Which cores count as alike, and what is kept of their threads' rates. */
#include <math.h>

#include "model/columns.h"
#include "probe/measurement.h"
#include "testing.h"

#define MAX_THREADS 40

typedef struct {
    int core, kind, l2; /* l2 says which cache it uses */
    int64_t l2_bytes, bytes_per_ns;
} thread;

static const bws_task in_l2 = {.access = {.kind = BWS_READ}, .size.kind = BWS_SIZE_L2};

static bws_thread_rows rows_of(const thread *threads, size_t count, const bws_task *task,
                               bws_measurement *measurement)
{
    bws_topology topology = {0};
    bws_planned_device device = {0};
    bws_thread_timing timings[MAX_THREADS];
    for (size_t i = 0; i < count; i++) {
        const thread *each = &threads[i];
        BWS_PUSH(topology.cpus, (bws_cpu){.os_index = 2 * (int)i,
                                          .core = each->core,
                                          .cache = {each->core, each->l2, 0},
                                          .cache_bytes = {32 << 10, each->l2_bytes, 32 << 20},
                                          .kind = each->kind});
        BWS_PUSH(device.cpus, 2 * (int)i);
        timings[i] = (bws_thread_timing){each->bytes_per_ns * 1000, 1000, 250};
    }
    *measurement = bws_blank_measurement();
    bws_thread_rows rows =
        bws_thread_rows_of(&topology, &device, task, timings, count, measurement);
    free(topology.cpus.at);
    free(device.cpus.at);
    return rows;
}

TEST(a_thread_is_held_only_to_those_on_like_cores)
{
    static const struct {
        const char *what;
        size_t count;
        thread threads[4];
        int slowest_percent, cpu;
    } rows[] = {
        {"one of two", 2, {{0, 0, 0, 9, 100}, {1, 0, 1, 9, 60}}, 60, 2},
        {"one of three", 3, {{0, 0, 0, 9, 90}, {1, 0, 1, 9, 50}, {2, 0, 2, 9, 110}}, 50, 2},
        {"a fast one is no measure",
         4,
         {{0, 0, 0, 9, 99}, {1, 0, 1, 9, 100}, {2, 0, 2, 9, 100}, {3, 0, 3, 9, 200}},
         99,
         0},
        {"efficiency cores",
         4,
         {{0, 1, 0, 9, 100}, {1, 1, 1, 9, 100}, {2, 0, 2, 9, 40}, {3, 0, 3, 9, 39}},
         98,
         6},
        {"a smaller L2", 3, {{0, 0, 0, 9, 100}, {1, 0, 1, 9, 99}, {2, 0, 2, 4, 40}}, 99, 2},
        {"a shared L2",
         4,
         {{0, 0, 0, 9, 100}, {1, 0, 1, 9, 100}, {2, 0, 2, 9, 50}, {3, 0, 2, 9, 48}},
         96,
         6},
        {"two threads on one core",
         4,
         {{0, 0, 0, 9, 50}, {0, 0, 0, 9, 49}, {1, 0, 1, 9, 100}, {2, 0, 2, 9, 100}},
         98,
         2},
        {"no like core", 2, {{0, 0, 0, 9, 100}, {1, 1, 1, 9, 40}}, -1, -1},
        {"one thread", 1, {{0, 0, 0, 9, 100}}, -1, -1},
    };
    EACH_ROW (row, rows) {
        bws_measurement measurement;
        bws_thread_rows got = rows_of(row->threads, row->count, &in_l2, &measurement);
        assert_int_equal(got.count, row->count);
        int cpu = isnan(got.at->relative_speed) ? -1 : got.at->cpu;
        if (measurement.evidence.slowest_thread_percent != row->slowest_percent || cpu != row->cpu)
            fail_msg("%s: %d%% on CPU %d", row->what, measurement.evidence.slowest_thread_percent,
                     cpu);
        const thread *slowest = &row->threads[got.at->cpu / 2];
        assert_true(got.at->bandwidth_bytes_per_s == 1e9 * (double)slowest->bytes_per_ns);
        assert_true(got.at->preempted_share == 0.25);
        free(got.at);
    }
}

TEST(only_plain_probes_of_a_cores_own_caches_count)
{
    static const thread threads[] = {{0, 0, 0, 9, 100}, {1, 0, 1, 9, 60}};
    bws_task tasks[] = {in_l2, in_l2, in_l2};
    tasks[0].size.kind = BWS_SIZE_L3;
    tasks[1].size.kind = BWS_SIZE_DEFAULT;
    tasks[2].access.pattern = BWS_PATTERN_CHASE;
    EACH_ROW (task, tasks) {
        bws_measurement measurement;
        bws_thread_rows got = rows_of(threads, 2, task, &measurement);
        assert_int_equal(got.count, 0);
        assert_int_equal(measurement.evidence.slowest_thread_percent, -1);
        free(got.at);
    }
}

TEST(a_large_survey_keeps_the_slowest_few)
{
    static const size_t slow_and_kept[][2] = {{0, 0}, {2, 2}, {19, 16}};
    EACH_ROW (row, slow_and_kept) {
        thread threads[MAX_THREADS];
        for (int i = 0; i < MAX_THREADS; i++)
            threads[i] = (thread){i, 0, i, 9, (size_t)i < (*row)[0] ? 50 + i : 100 - i % 3};
        bws_measurement measurement;
        bws_thread_rows got = rows_of(threads, MAX_THREADS, &in_l2, &measurement);
        bws_keep_slow_threads(&got);
        assert_int_equal(got.count, (*row)[1]);
        for (size_t i = 0; i < got.count; i++)
            assert_int_equal(got.at[i].cpu, 2 * i);
        free(got.at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_is_held_only_to_those_on_like_cores),
        cmocka_unit_test(only_plain_probes_of_a_cores_own_caches_count),
        cmocka_unit_test(a_large_survey_keeps_the_slowest_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
