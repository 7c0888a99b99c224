/* What the job owns, from made-up /proc and /sys trees, and what the kernel really bound. */
#include "testing.h"

#include <ftw.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpu/device.h"
#include "probe/binding.h"
#include "topology/host_state.h"
#include "topology/ownership.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/units.h"

static char root[64];

static int make_root(void **state)
{
    (void)state;
    const char *const inherited[] = {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"};
    EACH_ROW (name, inherited)
        unsetenv(*name);
    return mkdtemp(BWS_FORMAT(root, "/tmp/bws-root-XXXXXX")) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    char path[256];
    BWS_FORMAT(path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    assert_int_equal(bws_write_file(path, text, strlen(text), true, NULL), 0);
}

static bws_memory_limit host_limit(void)
{
    bws_topology topology = {.host_limit = {-1, ""}, .process_limit = {-1, ""}};
    bws_read_host_state(root, &topology);
    return topology.host_limit;
}

TEST(a_cgroup_v2_ancestor_limits_memory_and_page_cache_gives_way)
{
    put("/proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:    8000000 kB\n");
    assert_int_equal(host_limit().bytes, 8192000000);
    put("/proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    put("/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    put("/sys/fs/cgroup/slurm/job_7/memory.max", "1000000\n");
    put("/sys/fs/cgroup/slurm/job_7/memory.current", "400000\n");
    put("/sys/fs/cgroup/slurm/job_7/memory.stat",
        "anon 1\ninactive_file 200000\nactive_file 100000\n");
    assert_int_equal(host_limit().bytes, 900000);
    assert_contains(host_limit().name, "cgroup");
}

TEST(a_cgroup_v1_limits_memory_even_inside_a_container)
{
    put("/proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/unseen\n");
    put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(host_limit().bytes, -1);
    put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000000\n");
    put("/sys/fs/cgroup/memory/memory.usage_in_bytes", "1000000\n");
    assert_int_equal(host_limit().bytes, 4000000);
}

TEST(busy_time_counts_only_the_cpus_asked_for)
{
    put("/stat", "cpu  9 9 9 9 9 9 9 9\ncpu0 1 2 3 1000 2000 4 5 3000\ncpu1 7 0 0 1 1 0 0 0\ncpu10 "
                 "100 0 0 1 1 0 0 0\nintr 5\n");
    char path[128];
    bws_cpu_set cpus;
    bws_cpu_set_parse("0,10", &cpus, NULL);
    assert_int_equal(bws_busy_ns(BWS_FORMAT(path, "%s/stat", root), &cpus),
                     115 * BWS_SECOND / sysconf(_SC_CLK_TCK));
    assert_int_equal(bws_busy_ns(BWS_FORMAT(path, "%s/absent", root), &cpus), -1);
}

TEST(the_job_owns_its_cpuset_narrowed_to_its_allocation)
{
    static const struct {
        bool launched;
        const char *cpuset, *affinity;
        bws_allocation allocated;
        const char *owned;
    } rows[] = {
        {false, "0-7", "1,9", {0}, "1"},
        {true, "0-7", "1", {0}, "0-7"},
        {true, "0-7", "1", {8}, "0-7"},
        {true, "0-7", "4-5", {2}, "4-5"},
        {true, "0-7", "0-7", {3}, "0-2"},
        /* Slurm counts cores: a whole host, confined or not, and then a part of one. */
        {true, "0-15", "0-15", {8}, "0-15"},
        {true, "0-15", "0,2,4,6,8,10,12,14", {8}, "0-15"},
        {true, "0-15", "0-1", {8, 8, true}, "0-15"},
        {true, "0-15", "4-9", {3}, "4-9"},
        /* The same count in threads is half of the host. */
        {true, "0-15", "8-15", {8}, "8-15"},
        /* CoreSpecCount keeps the last core, with a cpuset and without. */
        {true, "0-13", "0-1", {14, 14, true}, "0-13"},
        {true, "0-13", "0-1", {7, 7, true}, "0-13"},
        {true, "0-15", "0-13", {14}, "0-13"},
        {true, "0-15", "0-13", {7}, "0-13"},
        /* A cpuset that is wider than the job is someone else's doing. */
        {true, "0-15", "4-7", {4, 4, true}, "4-7"},
        {true, "0-15", "4-15", {12, 12, true}, "4-15"},
    };
    EACH_ROW (row, rows) {
        bws_topology topology = {0};
        for (int cpu = 0; cpu < 16; cpu++)
            BWS_PUSH(topology.cpus, (bws_cpu){.os_index = cpu, .core = cpu / 2});
        bws_job_share share = {.launched = row->launched, .allocated_cpus = row->allocated};
        bws_cpu_set_parse(row->cpuset, &topology.allowed, NULL);
        bws_cpu_set_parse(row->affinity, &share.affinity, NULL);
        bws_topology_own(&topology, &share);
        char *owned = bws_cpu_set_text(&topology.owned);
        assert_string_equal(owned, row->owned);
        free(owned);
        free(topology.cpus.at);
    }
}

TEST(a_cpuset_is_known_by_its_cpus_and_not_by_its_name)
{
    put("/proc/self/cpuset", "/\n");
    put("/sys/fs/cgroup/cpuset.cpus", "0-7\n");
    assert_false(bws_has_own_cpuset(root));
    put("/proc/self/cpuset", "/slurm/job_7/step_0\n");
    put("/sys/fs/cgroup/slurm/job_7/cpuset.cpus", "\n");
    assert_false(bws_has_own_cpuset(root));
    put("/sys/fs/cgroup/cpuset/slurm/job_7/step_0/cpuset.cpus", "0-3\n");
    assert_true(bws_has_own_cpuset(root));
    put("/proc/self/cpuset", "/slurm/s5K1/step_0/user/task_0\n");
    put("/sys/fs/cgroup/slurm/s5K1/cpuset.cpus", "0-3\n");
    assert_true(bws_has_own_cpuset(root));
}

TEST(a_thread_binding_is_read_back)
{
    int cpu = sched_getcpu();
    assert_int_equal(bws_pin_thread(cpu), 0);
    assert_true(bws_thread_is_pinned(cpu));
    assert_false(bws_thread_is_pinned(cpu + 1));
    assert_int_not_equal(bws_pin_thread(BWS_MAX_CPUS - 1), 0);
}

TEST(memory_on_the_wrong_domain_fails_the_measurement)
{
    bws_arena arena;
    bws_outcome outcome = bws_outcome_blank();
    assert_int_equal(bws_arena_map(&arena, 4 * BWS_MIB, 1000, false, &outcome), -1);
    assert_contains(outcome.reason, "numa1000");
    assert_int_equal(bws_arena_map(&arena, 4 * BWS_MIB, -1, false, &outcome), 0);
    memset(arena.start, 1, arena.bytes);
    arena.numa_index = 1000;
    assert_int_equal(bws_arena_check(&arena, arena.bytes, &outcome), -1);
    bws_arena_unmap(&arena);
    if (outcome.status == BWS_SKIPPED)
        skip(); /* a container that forbids the question */
    assert_int_equal(outcome.status, BWS_FAILED);
    assert_contains(outcome.reason, "did not hold");
}

TEST(a_counter_counts_or_is_unknown)
{
    assert_int_equal(bws_counter_read(bws_counter_open(PERF_TYPE_SOFTWARE, 0xffff)), -1);
    int counter = bws_counter_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    if (counter < 0)
        skip();
    int64_t before = bws_counter_read(counter);
    bws_wait_until(bws_now_ns() + BWS_MILLISECOND);
    assert_true(before >= 0 && bws_counter_read(counter) > before);
    close(counter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_cgroup_v2_ancestor_limits_memory_and_page_cache_gives_way,
                                        make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_cgroup_v1_limits_memory_even_inside_a_container,
                                        make_root, remove_root),
        cmocka_unit_test_setup_teardown(busy_time_counts_only_the_cpus_asked_for, make_root,
                                        remove_root),
        cmocka_unit_test(the_job_owns_its_cpuset_narrowed_to_its_allocation),
        cmocka_unit_test_setup_teardown(a_cpuset_is_known_by_its_cpus_and_not_by_its_name,
                                        make_root, remove_root),
        cmocka_unit_test(a_thread_binding_is_read_back),
        cmocka_unit_test(memory_on_the_wrong_domain_fails_the_measurement),
        cmocka_unit_test(a_counter_counts_or_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
