#include "testing.h"

#include "cluster/clock_sync.h"

/* A host serves one child a round, from the round after it was served itself. */
TEST(every_host_gets_the_clock_in_a_logarithmic_number_of_rounds)
{
    static const struct {
        int hosts, rounds;
    } rows[] = {{1, 0}, {2, 1}, {3, 2}, {16, 4}, {17, 5}, {10000, 14}, {100000, 17}};
    EACH_ROW (row, rows) {
        int *served_in = bws_alloc((size_t)row->hosts, sizeof(int)), last = 0, served = 1;
        for (int host = 0; host < row->hosts; host++)
            for (int round = 0; bws_clock_child(host, round) < row->hosts; round++, served++) {
                int child = (int)bws_clock_child(host, round);
                assert_int_equal(bws_clock_parent(child), host);
                served_in[child] = served_in[host] + round + 1;
                last = BWS_MAX(last, served_in[child]);
            }
        assert_int_equal(served, row->hosts);
        assert_int_equal(last, row->rounds);
        free(served_in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_host_gets_the_clock_in_a_logarithmic_number_of_rounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
