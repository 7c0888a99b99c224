#include "plan/soak.h"
#include "testing.h"

TEST(a_soak_ramps_by_itself_above_sixteen_hosts)
{
    static const struct {
        int hosts;
        int64_t soak_s, given_s, want_s; /* -1 where none is given */
    } rows[] = {{16, 600, -1, 0},     {17, 600, -1, 10}, {800, 600, -1, 50}, {100000, 600, -1, 120},
                {100000, 60, -1, 30}, {800, 600, 0, 0},  {2, 600, 7, 7}};
    EACH_ROW (row, rows) {
        bws_request request = {.soak_ns = row->soak_s * BWS_SECOND,
                               .ramp_ns = BWS_MAX(row->given_s, 0) * BWS_SECOND,
                               .chooses_ramp = row->given_s < 0};
        assert_int_equal(bws_soak_ramp_ns(&request, row->hosts), row->want_s * BWS_SECOND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_soak_ramps_by_itself_above_sixteen_hosts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
