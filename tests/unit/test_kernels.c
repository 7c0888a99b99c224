/* Every kernel that this CPU has, and the validation that guards them. */
#include "testing.h"

#include <stdio.h>

#include "cpu/slice.h"
#include "probe/expected.h"
#include "util/units.h"

#define GUARD 4096
#define UNTOUCHED 0x5a

static bws_heartbeat heartbeat;
static size_t line_bytes = 64;

static bws_slice make_slice(const char *label, bws_kernel kernel, size_t bytes)
{
    bws_slice slice = {
        .kernel = kernel, .bytes = bytes, .line_bytes = line_bytes, .heartbeat = &heartbeat};
    assert_int_equal(bws_access_parse(label, &slice.access, NULL), 0);
    bws_access_kind kind = slice.access.kind;
    const bool has[] = {bws_kind_stores(kind), bws_kind_loads(kind), bws_kind_loads_two(kind)};
    for (int role = 0; role < BWS_ROLES; role++)
        if (has[role])
            slice.buffers[role] =
                (char *)memset(aligned_alloc(64, bytes + 2 * GUARD), UNTOUCHED, bytes + 2 * GUARD) +
                GUARD + slice.access.offset_bytes;
    bws_slice_fill(&slice, 42);
    return slice;
}

/* Also checks that nothing was written beside the buffers. */
static bool validate_and_free(bws_slice *slice, bws_error *err)
{
    bool valid = bws_slice_validate(slice, err) == 0;
    for (int role = 0; role < BWS_ROLES; role++) {
        char *buffer = slice->buffers[role];
        for (size_t i = 0; buffer && i < 1024; i++)
            assert_true(buffer[-1 - (long)i] == UNTOUCHED && buffer[slice->bytes + i] == UNTOUCHED);
        if (buffer)
            free(buffer - GUARD - slice->access.offset_bytes);
    }
    return valid;
}

static bws_kernel best_kernel(const char *label)
{
    bws_access access;
    assert_int_equal(bws_access_parse(label, &access, NULL), 0);
    return bws_choose_kernels("", NULL)->kernels[access.kind][access.streaming][true];
}

static void check_passes(const char *label, bws_kernel kernel, size_t bytes, const char *which)
{
    bws_error err;
    bws_slice slice = make_slice(label, kernel, bytes);
    bws_slice_run(&slice, 1);
    bws_slice_run(&slice, 2);
    if (!validate_and_free(&slice, &err))
        fail_msg("%s %s, %zu bytes: %s", which, label, bytes, err.text);
}

TEST(every_kernel_is_right_at_awkward_sizes)
{
    static const size_t lines[] = {1, 2, 3, 7, 8, 9, 255, 256, 257, 511, 1031};
    enum { LOOPS = 2 + BWS_SHAPES }; /* near, far and the shapes */
    FILE *notes = fopen("kernels.notes", "w");
    assert_non_null(notes);
    for (const bws_kernel_set *const *set = bws_kernel_sets; *set; set++) {
        if ((*set)->is_supported())
            fprintf(notes, "%s kernels: tested, %u bytes wide\n", (*set)->name,
                    (*set)->vector_bytes());
        else
            fprintf(notes, "%s kernels: NOT TESTED: this CPU cannot run them\n", (*set)->name);
        for (int variant = 0; (*set)->is_supported() && variant < BWS_ACCESS_KINDS * 2 * LOOPS;
             variant++) {
            bws_access_kind kind = variant / LOOPS / 2;
            bool streaming = variant / LOOPS % 2;
            int loop = variant % LOOPS;
            bws_kernel kernel = loop < 2 ? (*set)->kernels[kind][streaming][loop]
                                         : (*set)->shaped[kind][streaming][loop - 2];
            assert_true(kernel || streaming || loop > 2 + BWS_SHAPE_plain);
            char label[64];
            for (size_t i = 0; kernel && i < BWS_COUNT(lines); i++)
                check_passes(BWS_FORMAT(label, "%s%s", bws_access_kind_name(kind),
                                        streaming ? "+streaming"
                                        : i % 2   ? "+offset=3"
                                                  : ""),
                             kernel, lines[i] * 64, (*set)->name);
        }
    }
    fclose(notes);
}

TEST(a_slice_of_several_chunks_is_right)
{
    const char *const labels[] = {"read", "write", "triad", "write+random", "read+chase"};
    EACH_ROW (label, labels)
        check_passes(*label, best_kernel(*label), 16 * BWS_MIB + 192, "chunked");
}

static const char *const every_access[] = {"read",
                                           "write",
                                           "copy",
                                           "scale",
                                           "add",
                                           "triad",
                                           "read+stride=72",
                                           "write+stride=128",
                                           "triad+stride=16",
                                           "read+random",
                                           "write+random",
                                           "copy+random",
                                           "scale+random+offset=1",
                                           "add+random",
                                           "read+chase"};

TEST(patterns_are_right_at_awkward_sizes)
{
    EACH_ROW (label, every_access)
        for (size_t lines = 2; lines < 700; lines = lines * 2 + lines % 3 + 1)
            check_passes(*label, best_kernel(*label), lines * line_bytes, "best");
}

TEST(one_flipped_bit_anywhere_is_caught)
{
    uint64_t seed = 7;
    const size_t bytes = 70000 / 64 * 64;
    EACH_ROW (label, every_access)
        for (int trial = 0; trial < 24; trial++) {
            bws_slice slice = make_slice(*label, best_kernel(*label), bytes);
            bws_slice_run(&slice, 2);
            int role = trial % BWS_ROLES;
            while (!slice.buffers[role])
                role = (role + 1) % BWS_ROLES;
            size_t at = trial < 3 ? 0 : trial < 6 ? bytes - 1 : next_random(&seed) % bytes;
            ((unsigned char *)slice.buffers[role])[at] ^= 1U << trial % 8;
            bws_error err;
            assert_false(validate_and_free(&slice, &err));
            assert_contains(err.text, "1 wrong bit at");
        }
}

static bws_kernel honest_kernel;

static uint64_t do_nothing(const bws_kernel_args *args)
{
    (void)args;
    return 0;
}

static uint64_t skip_last_line(const bws_kernel_args *args)
{
    bws_kernel_args fewer = *args;
    fewer.bytes -= 64;
    return honest_kernel(&fewer);
}

static uint64_t skip_a_pass(const bws_kernel_args *args)
{
    bws_kernel_args fewer = *args;
    fewer.passes--;
    return honest_kernel(&fewer);
}

static bool passes_validation(const char *label, bws_kernel kernel)
{
    honest_kernel = best_kernel(label);
    bws_slice slice = make_slice(label, kernel, 4096);
    bws_slice_run(&slice, 4);
    return validate_and_free(&slice, NULL);
}

TEST(a_kernel_that_does_nothing_or_too_little_is_caught)
{
    for (bws_access_kind kind = 0; kind < BWS_ACCESS_KINDS; kind++) {
        assert_false(passes_validation(bws_access_kind_name(kind), do_nothing));
        assert_false(passes_validation(bws_access_kind_name(kind), skip_last_line));
    }
    assert_false(passes_validation("read", skip_a_pass));
    assert_false(passes_validation("write", skip_a_pass));
    EACH_ROW (label, every_access) {
        bws_slice slice = make_slice(*label, best_kernel(*label), 1 << 23);
        slice.passes_done = 1; /* claimed, and not done */
        assert_false(validate_and_free(&slice, NULL));
    }
}

/* Both what is filled in and what `write` stores. */
TEST(data_is_random_in_every_line)
{
    enum { BYTES = 1 << 20 };
    const char *const labels[] = {"read", "write"};
    EACH_ROW (label, labels) {
        bws_slice slice = make_slice(*label, best_kernel(*label), BYTES);
        bws_slice_run(&slice, 1);
        const bws_word *words =
            (bws_word *)slice.buffers[slice.buffers[BWS_TO] ? BWS_TO : BWS_FROM];
        size_t ones[64] = {0}, count = BYTES / 8;
        for (size_t i = 0; i < count; i++) {
            assert_true(words[i] &&
                        (i < 8 || (words[i] != words[i - 1] && words[i] != words[i - 8])));
            for (int bit = 0; bit < 64; bit++)
                ones[bit] += words[i] >> bit & 1;
        }
        int balanced = 0;
        for (int bit = 0; bit < 64; bit++)
            balanced += ones[bit] > count * 48 / 100 && ones[bit] < count * 52 / 100;
        assert_in_range(balanced, 60, 64);
        assert_true(validate_and_free(&slice, NULL));
    }
}

TEST(a_chase_is_one_cycle_through_every_line)
{
    for (uint64_t lines = 1; lines < 3000; lines += lines / 2 + 1) {
        bws_slice slice = make_slice("read+chase", NULL, lines * line_bytes);
        uintptr_t start = (uintptr_t)slice.buffers[BWS_FROM], at = start;
        uint64_t hops = 0;
        do {
            assert_int_equal((at - start) % line_bytes, 0);
            at = *(const bws_word *)(slice.buffers[BWS_FROM] + (at - start));
        } while (++hops <= lines && at != start);
        assert_int_equal(hops, lines);
        assert_true(validate_and_free(&slice, NULL));
    }
}

TEST(only_the_bytes_asked_for_are_counted)
{
    static const struct {
        const char *label;
        uint64_t bytes;
    } rows[] = {{"read", 6400},       {"write", 6400},          {"copy", 12800},
                {"triad", 19200},     {"read+stride=128", 400}, {"copy+stride=640", 160},
                {"read+random", 512}, {"read+chase", 800}};
    EACH_ROW (row, rows) {
        bws_slice slice = make_slice(row->label, best_kernel(row->label), 6400);
        assert_int_equal(bws_slice_pass_bytes(&slice), row->bytes);
        bws_slice_run(&slice, 1);
        assert_true(validate_and_free(&slice, NULL));
    }
}

static int use_long_lines(void **state __attribute__((unused)))
{
    line_bytes = 256;
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_is_right_at_awkward_sizes),
        cmocka_unit_test(a_slice_of_several_chunks_is_right),
        cmocka_unit_test(patterns_are_right_at_awkward_sizes),
        cmocka_unit_test(one_flipped_bit_anywhere_is_caught),
        cmocka_unit_test(a_kernel_that_does_nothing_or_too_little_is_caught),
        cmocka_unit_test(data_is_random_in_every_line),
        cmocka_unit_test(a_chase_is_one_cycle_through_every_line),
        cmocka_unit_test(only_the_bytes_asked_for_are_counted),
    };
    const struct CMUnitTest with_long_lines[] = {
        cmocka_unit_test(patterns_are_right_at_awkward_sizes),
        cmocka_unit_test(a_chase_is_one_cycle_through_every_line),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + cmocka_run_group_tests(with_long_lines, use_long_lines, NULL);
}
