#include <math.h>

#include "testing.h"

#include "model/size_class.h"
#include "util/clock.h"
#include "util/cpu_set.h"
#include "util/units.h"

TEST(sizes)
{
    static const struct {
        const char *text;
        uint64_t bytes;
        const char *cause;
    } rows[] = {
        {"1000003", 1000003, NULL},      {"5GiB", 5368709120, NULL}, {"1.5 gib", 1610612736, NULL},
        {"2GB", 2000000000, NULL},       {"1G", 0, "1GiB"},          {"-1", 0, "not a size"},
        {"0x10", 0, "not a size"},       {"nan", 0, "not a size"},   {"1.5", 0, "whole number"},
        {"99999999TiB", 0, "too large"}, {"", 0, "not a size"},      {"1GiBs", 0, "not a size"},
    };
    EACH_ROW (row, rows) {
        uint64_t bytes = 0;
        bws_error err = {{0}};
        assert_int_equal(bws_parse_bytes(row->text, &bytes, &err), row->cause ? -1 : 0);
        assert_int_equal(bytes, row->bytes);
        assert_contains(err.text, row->cause ? row->cause : "");
    }
}

TEST(size_ranges_double)
{
    bws_size_classes sizes = {0};
    assert_int_equal(bws_size_classes_parse("l2, 60%,32KiB..200KiB", &sizes, NULL), 0);
    const char *const names[] = {"L2", "60%", "32768", "65536", "131072"};
    assert_int_equal(sizes.count, BWS_COUNT(names));
    for (size_t i = 0; i < BWS_COUNT(names); i++)
        assert_string_equal(bws_size_class_name(&sizes.at[i]).text, names[i]);
    const char *const wrong[] = {"0", "2MiB..1MiB", "1MiB..", "101%", "0%", "1MiB,", "L4"};
    EACH_ROW (text, wrong)
        assert_int_equal(bws_size_classes_parse(*text, &sizes, NULL), -1);
    free(sizes.at);
}

TEST(durations)
{
    static const struct {
        const char *text;
        int64_t ms;
    } rows[] = {{"90", 90000},    {"500ms", 500},       {"5m", 300000}, {"1.5h", 5400000},
                {"01:30", 90000}, {"1:00:05", 3605000}, {"0", -1},      {"5x", -1},
                {"1:2:3:4", -1},  {"1:30s", -1},        {"1:", -1},     {"1e99", -1}};
    EACH_ROW (row, rows) {
        int64_t ns = -BWS_MILLISECOND;
        assert_int_equal(bws_parse_duration(row->text, &ns, NULL), row->ms < 0 ? -1 : 0);
        assert_int_equal(ns, row->ms * BWS_MILLISECOND);
    }
}

TEST(cpu_lists)
{
    bws_cpu_set set;
    assert_int_equal(bws_cpu_set_parse("8191, 62-65,0,1", &set, NULL), 0);
    char *text = bws_cpu_set_text(&set);
    assert_string_equal(text, "0-1,62-65,8191");
    free(text);
    const char *const wrong[] = {"", "3-1", "8192", "1-", "a", "1,,2"};
    EACH_ROW (list, wrong)
        assert_int_equal(bws_cpu_set_parse(*list, &set, NULL), -1);
}

TEST(natural_order_is_a_total_order)
{
    const char *const rising[] = {"",      "a",      "cn02",
                                  "cn2",   "cn2a",   "cn9",
                                  "cn010", "cn10",   "cn99999999999999999999999",
                                  "gpu1",  "gpu1.2", "gpu1.10"};
    EACH_ROW (a, rising)
        EACH_ROW (b, rising)
            assert_int_equal(BWS_COMPARE(bws_natural_compare(*a, *b), 0), BWS_COMPARE(a, b));
}

TEST(reals_read_back_exactly_from_the_fewest_digits)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double value = i % 10 ? (double)(next_random(&seed) >> (i % 64)) / 977e4
                              : nextafter(pow(10, i / 10 % 23 - 9), i % 20 ? 0 : INFINITY);
        char text[32], wanted[32];
        int digits = 15;
        while (strtod(BWS_FORMAT(wanted, "%.*g", digits, value), NULL) != value)
            digits++;
        assert_string_equal(bws_real_text(value, text), wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes),
        cmocka_unit_test(size_ranges_double),
        cmocka_unit_test(durations),
        cmocka_unit_test(cpu_lists),
        cmocka_unit_test(natural_order_is_a_total_order),
        cmocka_unit_test(reals_read_back_exactly_from_the_fewest_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
