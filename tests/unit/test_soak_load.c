/* The CPUs' soak kernels, on real memory. */
#include "testing.h"

#include "cpu/slice.h"

#define BYTES ((size_t)67 * BWS_KERNEL_UNIT_BYTES) /* so that the last round is short */

static bws_heartbeat heartbeat;

/* Flips a bit of the copy after the first pass if asked to. Returns what validation does. */
static int soak(const bws_kernel_set *set, uint64_t more_passes, bool flips, bws_error *err)
{
    char id[64], *to = bws_alloc(BYTES, 1), *from = bws_alloc(BYTES, 1);
    bws_slice slice = {.access = {.kind = BWS_COPY, .soak = true},
                       .kernel = bws_soak_kernel(set, id, sizeof id),
                       .buffers = {[BWS_TO] = to, [BWS_FROM] = from},
                       .bytes = BYTES,
                       .heartbeat = &heartbeat};
    assert_contains(id, "-soak-r");
    bws_slice_fill(&slice, 7);
    bws_slice_run(&slice, 1);
    if (flips)
        to[BYTES - 8] ^= 4;
    bws_slice_run(&slice, more_passes);
    int rc = bws_slice_validate(&slice, err);
    free(to);
    free(from);
    return rc;
}

TEST(an_error_in_the_first_pass_is_there_after_the_last)
{
    for (const bws_kernel_set *const *set = bws_kernel_sets; *set; set++)
        for (uint64_t passes = 0; (*set)->is_supported() && passes < 5; passes++) {
            bws_error err;
            if (soak(*set, passes, false, &err))
                fail_msg("%s: %s", (*set)->name, err.text);
            assert_int_equal(soak(*set, passes, true, &err), -1);
            assert_contains(err.text, "1 wrong bit at byte 4280");
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_in_the_first_pass_is_there_after_the_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
