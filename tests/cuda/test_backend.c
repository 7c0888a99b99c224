/* The back end's host code and kernels, on the fake runtime and the shim. */
#include "unit/testing.h"

#include <sys/mman.h>

#include "machine.h"
#include "rig.h"
#include "runtime.h"
#include "shim.h"
#include "util/units.h"

#define KIB INT64_C(1024)

static rig *r;
static bws_outcome outcome;

static int open_gpu(void **state)
{
    (void)state;
    r = rig_open(&outcome);
    return !r;
}

static int close_gpu(void **state)
{
    (void)state;
    rig_close(r);
    return fake_seen.allocations || fake_seen.contexts;
}

static int be_healthy(void **state)
{
    (void)state;
    shim_ignored_fence = 0;
    fake_kernel_ms = NULL;
    return unsetenv("FAKE_QUIRKS");
}

static int prepare(const char *label, int64_t bytes)
{
    bws_task task = rig_task(r, label, bytes);
    return rig_prepare(r, &task, &outcome);
}

static bws_timing run(uint64_t passes)
{
    bws_timing timing = {0};
    assert_int_equal(bws_cuda_backend.run(r->device, passes, 0, &timing, &outcome), 0);
    return timing;
}

static bws_status probe(const char *label, int64_t bytes)
{
    bws_timing timing;
    if (!prepare(label, bytes) && !bws_cuda_backend.run(r->device, 2, 0, &timing, &outcome)) {
        bws_cuda_backend.observe(r->device, true, &outcome);
        bws_cuda_backend.finish(r->device, &outcome);
    }
    return outcome.status;
}

static void assert_nothing_is_left(void)
{
    assert_int_equal(fake_seen.contexts, 1);
    assert_int_equal(fake_seen.pinned_ranges, 0);
    assert_in_range(fake_seen.allocations, 1, 2);
    assert_int_equal(fake_seen.window_bytes + fake_seen.set_aside_bytes, 0);
    assert_false(fake_seen.lines_persist);
}

TEST(the_bytes_counted_are_those_that_the_kernel_asked_for)
{
    static const struct {
        const char *label;
        int64_t working_set, loaded, stored;
    } rows[] = {{"read", 100003, 99968, 0},
                {"write", 100003, 0, 99968},
                {"copy", 100003, 49984, 49984},
                {"scale+streaming", 128, 64, 64},
                {"add", 300 * KIB, 200 * KIB, 100 * KIB},
                {"triad", 100003, 66560, 33280},
                {"read+stride=256", 256 * KIB, 8 * KIB, 0},
                {"copy+stride=64", 256 * KIB, 16 * KIB, 16 * KIB},
                {"write+random", 96 * KIB, 0, 8 * KIB},
                {"read+chase", 640, 80, 0},
                {"read+chase", 256 * KIB, 8 * KIB, 0},
                {"copy+offset=4", 100003, 49984, 49984},
                {"copy+sync=cube", 34 * KIB, 17 * KIB, 17 * KIB},
                {"copy+sync=proxy-shared", 34 * KIB, 17 * KIB, 17 * KIB}};
    EACH_ROW (row, rows) {
        assert_int_equal(prepare(row->label, row->working_set), 0);
        shim_loaded_bytes = shim_stored_bytes = 0;
        bws_timing timing = run(3);
        assert_int_equal(shim_loaded_bytes, 3 * row->loaded);
        assert_int_equal(shim_stored_bytes, 3 * row->stored);
        assert_int_equal(timing.bytes, 3 * (row->loaded + row->stored));
        assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
    }
}

TEST(launch_cost_is_left_out_and_a_link_counts_each_byte_once)
{
    static const struct {
        const char *label;
        double bytes_per_s;
        bws_memory_type source, destination;
    } rows[] = {{"copy", 4e6, BWS_MEMORY_DEVICE, BWS_MEMORY_DEVICE},
                {"read+memory=host", 1e6, BWS_MEMORY_PINNED_HOST, BWS_MEMORY_DEVICE},
                {"write+memory=host", 1e6, BWS_MEMORY_DEVICE, BWS_MEMORY_PINNED_HOST},
                {"read+memory=gpu1", 2e6, BWS_MEMORY_DEVICE, BWS_MEMORY_DEVICE},
                {"write+memory=gpu1", 2e6, BWS_MEMORY_DEVICE, BWS_MEMORY_DEVICE}};
    EACH_ROW (row, rows) {
        assert_int_equal(prepare(row->label, 64 * KIB), 0);
        bws_timing timing = run(2);
        assert_int_equal(timing.bytes, 128 * KIB);
        assert_float_equal(1e9 * 128 * KIB / (double)timing.duration_ns, row->bytes_per_s, 10);
        assert_int_equal(outcome.metrics.source, row->source);
        assert_int_equal(outcome.metrics.destination, row->destination);
        assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
        assert_nothing_is_left();
    }
}

/* The fake GPU runs one block at a time, and its L2 holds 8 KiB. */
TEST(passes_over_memory_share_a_launch_only_where_they_cannot_overlap)
{
    static const struct {
        int64_t working_set;
        int threads_at_once, launches;
        unsigned tiles_per_block;
    } rows[] = {{8 * KIB, 256, 1, 4},
                {256 * KIB, 256, 1, 4},
                {256 * KIB, 1024, 1, 1},
                {256 * KIB, 2048, 5, 1}};
    EACH_ROW (row, rows) {
        r->device->resident_threads = row->threads_at_once;
        assert_int_equal(prepare("read", row->working_set), 0);
        fake_seen.launches = -1; /* one holds the GPU back */
        run(5);
        assert_int_equal(fake_seen.launches, row->launches);
        assert_int_equal(r->device->job.tiles_per_block, row->tiles_per_block);
        assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
    }
    r->device->resident_threads = 256;
}

TEST(every_launch_shape_gives_the_same_result)
{
    static const bws_cuda_shape shapes[] = {{32, 3}, {128, 16}, {1024, 2}};
    static const char *const labels[] = {"read",
                                         "triad",
                                         "write+random",
                                         "copy+sync=cube",
                                         "read+sync=plane",
                                         "write+sync=storage",
                                         "copy+sync=proxy-shared"};
    EACH_ROW (shape, shapes)
        EACH_ROW (label, labels) {
            assert_int_equal(prepare(*label, 15003), 0);
            bws_cuda_adopt(r->device, *shape);
            run(2);
            assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
        }
}

TEST(a_bulk_variant_moves_the_bytes_that_are_counted)
{
    static const char *const labels[] = {"read", "copy"};
    EACH_ROW (label, labels) {
        assert_int_equal(prepare(*label, 7 * KIB), 0);
        bws_cuda_adopt(r->device, (bws_cuda_shape){32, 3, true});
        shim_loaded_bytes = shim_stored_bytes = 0;
        assert_int_equal(run(5).bytes, 35 * KIB);
        assert_int_equal(shim_loaded_bytes + shim_stored_bytes, 35 * KIB);
        assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
    }
}

TEST(only_shapes_that_can_run_are_raced)
{
    static const struct {
        const char *quirks, *label;
        int64_t working_set;
        size_t shapes, bulk;
    } rows[] = {{"", "read+tuned", 8 * KIB, 26, 6},
                {"", "copy+tuned", 8 * KIB, 26, 6},
                {"", "triad+tuned", 8 * KIB, 20, 0},
                {"", "copy+tuned+streaming", 8 * KIB, 20, 0},
                {"", "copy+tuned+offset=8", 8 * KIB, 20, 0},
                {"", "copy+tuned+sync=cube", 8 * KIB, 10, 0},
                {"*:*:sm:80", "copy+tuned", 8 * KIB, 20, 0},
                {"*:*:registers:80", "triad+tuned", 8 * KIB, 15, 0},
                /* With more than one tile a block, two passes could be under way at once. */
                {"", "read+tuned", 64 * KIB, 6, 2}};
    EACH_ROW (row, rows) {
        setenv("FAKE_QUIRKS", row->quirks, 1);
        assert_int_equal(prepare(row->label, row->working_set), 0);
        bws_cuda_shapes shapes = bws_cuda_shapes_to_race(r->device);
        size_t bulk = 0;
        BWS_EACH (shape, shapes)
            bulk += shape->is_bulk;
        assert_int_equal(shapes.count, row->shapes);
        assert_int_equal(bulk, row->bulk);
        assert_int_equal(shapes.at->threads, BWS_CUDA_THREADS);
        free(shapes.at);
    }
}

static bws_cuda_shape fastest;
static uint64_t draws;
static double spent_ms;

static double uniform(void)
{
    return (double)(bws_data_word(0, ++draws) >> 8 & 0xffffff) / 0x1p24;
}

/* 3 TB/s for the fastest shape, and 3% to 9% less for the others. Each launch is off by up to 2%,
 * and one in twenty is a third slower. */
static double scripted_ms(const void *kernel, unsigned threads, const bws_cuda_job *job)
{
    if (kernel == bws_cuda_kernel("hold"))
        return 0.3; /* with the time that the host takes to wake */
    double bytes = (double)job->count * 16;
    bool is_bulk = kernel == bws_cuda_kernel("bulk_copy");
    if (kernel != bws_cuda_kernel("fill"))
        bytes *= 2 * threads * BWS_CUDA_DEPTH;
    bool is_fastest = threads == fastest.threads && is_bulk == fastest.is_bulk &&
                      job->tiles_per_block == fastest.tiles_per_block;
    double share = is_fastest ? 1 : 0.97 - 0.02 * ((threads / 128 + job->tiles_per_block) % 4);
    share *= 0.98 + 0.04 * uniform();
    return 1e3 * bytes / (3e12 * share * (uniform() < 0.05 ? 0.67 : 1));
}

static double count_ms(const void *kernel, unsigned threads, const bws_cuda_job *job)
{
    double ms = scripted_ms(kernel, threads, job);
    spent_ms += ms;
    return ms;
}

TEST(the_race_finds_the_fastest_shape_through_noise_in_under_a_second)
{
    fake_kernel_ms = count_ms;
    bws_cuda_device *d = r->device;
    static const int64_t working_sets[] = {256 * BWS_MIB, 2200 * BWS_MIB}; /* never touched */
    EACH_ROW (bytes, working_sets) {
        int found = 0;
        for (size_t trial = 0; trial < 100; trial++) {
            assert_int_equal(prepare("copy+tuned", *bytes), 0);
            bws_cuda_shapes shapes = bws_cuda_shapes_to_race(d);
            assert_int_equal(shapes.count, 26);
            fastest = shapes.at[trial % shapes.count];
            free(shapes.at);
            spent_ms = 0;
            bws_cuda_backend.tune(d, 0, BWS_MAX_RACE_NS, &outcome);
            assert_in_range(spent_ms, 800, 999);
            found += !strcmp(outcome.kernel_id,
                             bws_phrase_of("cuda-%s-%ux%u-r1", fastest.is_bulk ? "bulk" : "sm",
                                           fastest.threads, fastest.tiles_per_block)
                                 .text);
        }
        assert_in_range(found, 99, 100);
    }
}

TEST(a_tie_goes_to_the_usual_shape_and_the_winner_must_do_the_work_again)
{
    assert_int_equal(prepare("copy+tuned", 64 * KIB), 0);
    bws_cuda_backend.tune(r->device, 0, 200 * BWS_MILLISECOND, &outcome);
    assert_string_equal(outcome.kernel_id, "cuda-sm-256x1-r1");
    assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), -1);
    assert_int_equal(outcome.status, BWS_CORRUPT);
}

TEST(an_error_in_the_race_ends_it_and_fails_the_probe)
{
    assert_int_equal(prepare("read+tuned", 64 * KIB), 0);
    setenv("FAKE_QUIRKS", "*:*:cudaLaunchKernel:719", 1);
    bws_cuda_backend.tune(r->device, 0, BWS_MAX_RACE_NS, &outcome);
    unsetenv("FAKE_QUIRKS");
    assert_int_equal(bws_cuda_backend.run(r->device, 1, 0, &(bws_timing){0}, &outcome), -1);
    assert_contains(outcome.reason, "CUDA error 719");
}

/* A thread multiplies 24 times for each of its elements, so these are in the first of two passes.
 */
TEST(the_smallest_slip_of_a_tensor_core_spoils_the_soak)
{
    assert_int_equal(probe("copy+soak", 256 * KIB), BWS_OK);
    assert_string_equal(outcome.kernel_id, "cuda-soak-r2");
    for (uint64_t call = 1000; call < 1024; call++) {
        shim_products_until_slip = call;
        assert_int_equal(probe("copy+soak", 32 * KIB), BWS_CORRUPT);
    }
}

TEST(each_scope_is_needed_for_its_result)
{
    static const struct {
        const char *label;
        shim_fence fence;
    } rows[] = {{"copy+sync=cube", SHIM_BLOCK_BARRIER},
                {"read+sync=cube", SHIM_BLOCK_BARRIER},
                {"copy+sync=plane", SHIM_WARP_BARRIER},
                {"copy+sync=storage", SHIM_BLOCK_BARRIER},
                {"copy+sync=proxy-shared", SHIM_PROXY_FENCE}};
    EACH_ROW (row, rows) {
        shim_ignored_fence = row->fence;
        assert_int_equal(probe(row->label, 64 * KIB), BWS_CORRUPT);
    }
    shim_ignored_fence = SHIM_BLOCK_BARRIER;
    assert_int_equal(probe("copy+sync=plane", 64 * KIB), BWS_OK);
}

/* Only the last tile of an 80 GiB buffer is mapped, so an index cut to 32 bits would crash. */
TEST(indexes_have_64_bits)
{
    const uint64_t bytes = 80 * BWS_GIB, tile_bytes = 16 * KIB, last_word = bytes / 8 - 1;
    char *buffer = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer == MAP_FAILED)
        skip();
    assert_int_equal(mprotect(buffer + bytes - 64 * KIB, 64 * KIB, PROT_READ | PROT_WRITE), 0);
    static bws_cuda_report report;
    bws_cuda_job job = {.buffers[BWS_CUDA_TO] = buffer,
                        .report = &report,
                        .kind = BWS_WRITE,
                        .unit_bytes = 16,
                        .elements = bytes / 16,
                        .tiles = bytes / tile_bytes,
                        .first = bytes / tile_bytes - 1,
                        .count = 1,
                        .tiles_per_block = 1};
    shim_launch(bws_cuda_kernel("write_16"), 1, 256, &job);
    assert_int_equal(((uint64_t *)buffer)[last_word], bws_written_word(0, 0, last_word));

    buffer[bytes - 1] ^= 1;
    job.count = 2048;
    job.first = last_word + 1 - job.count;
    shim_launch(bws_cuda_kernel("check"), 2, 256, &job);
    assert_int_equal(report.wrong_words, 1);
    assert_int_equal(report.wrong_byte, bytes - 8);
    munmap(buffer, bytes);
}

TEST(a_long_sample_is_cut_into_launches_that_beat_the_heartbeat)
{
    setenv("FAKE_QUIRKS", "*:*:idle", 1);
    assert_int_equal(prepare("read", 1024 * KIB), 0);
    unsigned beats = r->heartbeat.beats;
    fake_seen.launches = -1;
    assert_int_equal(run(40 * KIB).bytes, 40 * BWS_GIB);
    assert_int_equal(fake_seen.launches, 5);
    assert_int_equal(r->heartbeat.beats - beats, 5);
    assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), -1);
    assert_contains(outcome.reason, "validation did not reach every word");
}

TEST(an_l2_window_is_applied_recorded_and_taken_away)
{
    assert_int_equal(prepare("copy+l2=0.25+miss=normal", 2 * 33 * KIB), 0);
    assert_int_equal(fake_seen.hit_property, cudaAccessPropertyPersisting);
    assert_int_equal(fake_seen.miss_property, cudaAccessPropertyNormal);
    assert_int_equal(outcome.l2.window_bytes, 68 * KIB); /* 69 were asked for */
    assert_int_equal(outcome.l2.set_aside_bytes, 12 * KIB);
    assert_true(outcome.l2.hit_ratio == 0.25);
    run(1);
    assert_true(fake_seen.lines_persist);
    assert_int_equal(bws_cuda_backend.finish(r->device, &outcome), 0);
    assert_nothing_is_left();
}

TEST(what_cannot_run_has_its_status_and_reason_and_harms_no_later_probe)
{
    static const struct {
        const char *quirk, *label;
        bws_status status;
        const char *reason;
    } rows[] = {
        {"sm:80", "copy+sync=proxy-shared", BWS_SKIPPED, "need sm_90"},
        {"sm:75", "read+l2=1", BWS_SKIPPED, "need sm_80"},
        {"mps", "read+l2=1", BWS_SKIPPED, "MIG or MPS"},
        {"mps", "read+l2=1+hit=streaming", BWS_OK, ""},
        {"", "read+l2=1+memory=host", BWS_SKIPPED, "own memory"},
        {"", "read+memory=numa0", BWS_SKIPPED, "+memory=host"},
        {"", "triad+offset=4", BWS_SKIPPED, "misaligned word"},
        {"", "write+streaming+random", BWS_SKIPPED, "sequential"},
        {"", "read+sync=storage", BWS_SKIPPED, "read has none"},
        {"", "read+tuned+memory=host", BWS_SKIPPED, "no launch shape"},
        {"no-peers", "read+memory=gpu1", BWS_SKIPPED, "no direct path"},
        {"flip", "read+l2=1", BWS_CORRUPT, "1 wrong word; 1 wrong bit at byte 0 of the source"},
        {"flip", "write+memory=host", BWS_CORRUPT, "of the destination"},
        {"cudaIpcOpenMemHandle:999", "read+memory=gpu1", BWS_SKIPPED, "map the peer GPU's memory"},
        {"cudaHostRegister:304", "read+memory=host", BWS_SKIPPED, "pin host memory"},
        {"cudaHostGetDevicePointer:999", "read+memory=host", BWS_FAILED, "map host memory"},
        {"cudaStreamGetAttribute:999", "read+l2=1", BWS_FAILED, "window back"},
        {"cudaFuncGetAttributes:222", "read", BWS_SKIPPED, "load the kernel"},
        {"cudaFuncGetAttributes:221", "read", BWS_SKIPPED, "rebuild bwsurvey"},
        {"cudaLaunchKernel:807", "read", BWS_SKIPPED, "CUDA error 807"},
        {"cudaLaunchKernel:719", "read", BWS_FAILED, "CUDA error 719"},
        {"cudaMemcpyAsync:700", "read", BWS_FAILED, "CUDA error 700"},
        {"cudaEventRecord:999", "copy+memory=host", BWS_FAILED, "fill the buffers"},
        {"cudaEventSynchronize:214", "read", BWS_CORRUPT, "CUDA error 214"},
        {"cudaEventElapsedTime:999", "read+l2=1", BWS_FAILED, "read the timer"}};
    EACH_ROW (row, rows) {
        char quirk[64];
        setenv("FAKE_QUIRKS", BWS_FORMAT(quirk, "*:*:%s", row->quirk), 1);
        if (probe(row->label, 64 * KIB) != row->status)
            fail_msg("%s with %s: %d, %s", row->label, quirk, outcome.status, outcome.reason);
        assert_contains(outcome.reason, row->reason);
        assert_nothing_is_left();
        unsetenv("FAKE_QUIRKS");
        assert_int_equal(probe("copy", 64 * KIB), BWS_OK);
    }
    assert_int_equal(probe("read+l2=1", 1024 * KIB + 64), BWS_SKIPPED);
    assert_contains(outcome.reason, "past the device's maximum of 1048576");
}

TEST(a_smaller_task_runs_where_the_largest_does_not_fit)
{
    r->target.largest_working_set_bytes = INT64_MAX / 2;
    assert_int_equal(probe("write", 2048 * KIB), BWS_OK);
    assert_int_equal(outcome.metrics.fragmentation_events, 1);
    r->target.largest_working_set_bytes = 0;
}

TEST(a_peer_with_too_little_memory_says_so_and_lends_again)
{
    assert_int_equal(probe("copy+memory=gpu1", 81 * BWS_GIB), BWS_SKIPPED);
    assert_contains(outcome.reason, "out of memory");
    assert_int_equal(probe("copy+memory=gpu1", 64 * KIB), BWS_OK);
    assert_nothing_is_left();
}

#define CASE(name) cmocka_unit_test_setup(name, be_healthy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_bytes_counted_are_those_that_the_kernel_asked_for),
        CASE(launch_cost_is_left_out_and_a_link_counts_each_byte_once),
        CASE(passes_over_memory_share_a_launch_only_where_they_cannot_overlap),
        CASE(every_launch_shape_gives_the_same_result),
        CASE(a_bulk_variant_moves_the_bytes_that_are_counted),
        CASE(only_shapes_that_can_run_are_raced),
        CASE(a_tie_goes_to_the_usual_shape_and_the_winner_must_do_the_work_again),
        CASE(an_error_in_the_race_ends_it_and_fails_the_probe),
        CASE(the_smallest_slip_of_a_tensor_core_spoils_the_soak),
        CASE(each_scope_is_needed_for_its_result),
        CASE(indexes_have_64_bits),
        CASE(a_long_sample_is_cut_into_launches_that_beat_the_heartbeat),
        CASE(an_l2_window_is_applied_recorded_and_taken_away),
        CASE(what_cannot_run_has_its_status_and_reason_and_harms_no_later_probe),
        CASE(a_peer_with_too_little_memory_says_so_and_lends_again),
        CASE(a_smaller_task_runs_where_the_largest_does_not_fit),
        CASE(the_race_finds_the_fastest_shape_through_noise_in_under_a_second)};
    unsetenv("CUDA_VISIBLE_DEVICES");
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
