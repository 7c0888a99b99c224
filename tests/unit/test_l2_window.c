#include "testing.h"

#include <math.h>

#include "bwsurvey/l2_window.h"

static const double elements[4];

TEST(the_default_is_empty_and_valid_on_any_device)
{
    bws_l2_window window = bws_l2_window_default();
    char text[128];
    bws_l2_window_format(&window, text, sizeof text);
    assert_string_equal(text, "0 bytes at 0x0, hit ratio 0, hit normal, miss normal");
    assert_int_equal(bws_l2_window_check(&window, 0, NULL), 0);
}

TEST(the_size_comes_from_the_pointers_type_and_is_held_to_the_maximum)
{
    bws_l2_window window;
    bws_error err;
    assert_int_equal(
        BWS_L2_WINDOW_OF(elements, 4, 0.5, BWS_L2_PERSISTING, BWS_L2_STREAMING, &window, &err), 0);
    assert_ptr_equal(window.base, elements);
    assert_int_equal(window.bytes, 32);
    assert_int_equal(bws_l2_window_check(&window, 32, &err), 0);
    assert_int_equal(bws_l2_window_check(&window, 31, &err), -1);
    assert_contains(err.text, "maximum of 31");
    char text[128], cut[8];
    int length = bws_l2_window_format(&window, text, sizeof text);
    assert_contains(text, "hit ratio 0.5, hit persisting, miss streaming");
    assert_int_equal(bws_l2_window_format(&window, cut, sizeof cut), length);
    assert_string_equal(cut, "32 byte");
}

TEST(a_bad_window_is_refused_and_leaves_the_result_alone)
{
    static const struct {
        const double *base;
        uint64_t count;
        double ratio;
        bws_l2_property miss;
        const char *error;
    } rows[] = {{elements, 4, -0.01, BWS_L2_NORMAL, "outside 0 to 1"},
                {elements, 4, 1.01, BWS_L2_NORMAL, "outside 0 to 1"},
                {elements, 4, NAN, BWS_L2_NORMAL, "outside 0 to 1"},
                {elements, 4, 1, BWS_L2_PERSISTING, "cannot be persisting"},
                {elements, 4, 1, (bws_l2_property)3, "none of"},
                {elements, UINT64_MAX / 4, 1, BWS_L2_NORMAL, "overflow"},
                {NULL, 4, 1, BWS_L2_NORMAL, "no base"}};
    EACH_ROW (row, rows) {
        bws_l2_window window = bws_l2_window_default(), before = window;
        bws_error err;
        assert_int_equal(BWS_L2_WINDOW_OF(row->base, row->count, row->ratio, BWS_L2_PERSISTING,
                                          row->miss, &window, &err),
                         -1);
        assert_contains(err.text, row->error);
        assert_true(bws_l2_window_equal(&window, &before));
    }
}

TEST(every_field_counts_in_equality)
{
    static const bws_l2_window windows[] = {{elements, 8, 1, BWS_L2_NORMAL, BWS_L2_NORMAL},
                                            {elements + 1, 8, 1, BWS_L2_NORMAL, BWS_L2_NORMAL},
                                            {elements, 16, 1, BWS_L2_NORMAL, BWS_L2_NORMAL},
                                            {elements, 8, 0, BWS_L2_NORMAL, BWS_L2_NORMAL},
                                            {elements, 8, 1, BWS_L2_STREAMING, BWS_L2_NORMAL},
                                            {elements, 8, 1, BWS_L2_NORMAL, BWS_L2_STREAMING}};
    EACH_ROW (a, windows)
        EACH_ROW (b, windows)
            assert_int_equal(bws_l2_window_equal(a, b), a == b);
}

TEST(properties_have_names_that_parse)
{
    static const char *const names[] = {"normal", "streaming", "persisting"};
    bws_l2_property property;
    EACH_ROW (name, names) {
        assert_int_equal(bws_l2_property_parse(*name, &property, NULL), 0);
        assert_int_equal(property, name - names);
        assert_string_equal(bws_l2_property_name(property), *name);
    }
    assert_int_equal(bws_l2_property_parse("persist", &property, NULL), -1);
    assert_int_equal(bws_l2_property_parse(NULL, &property, NULL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_empty_and_valid_on_any_device),
        cmocka_unit_test(the_size_comes_from_the_pointers_type_and_is_held_to_the_maximum),
        cmocka_unit_test(a_bad_window_is_refused_and_leaves_the_result_alone),
        cmocka_unit_test(every_field_counts_in_equality),
        cmocka_unit_test(properties_have_names_that_parse)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
