/* As much of cmocka's interface as the kernel tests use, so that a cross build needs no library of
 * the other architecture. The first failure ends the program. */
#ifndef BWS_TESTS_CROSS_CMOCKA_H
#define BWS_TESTS_CROSS_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(function)                                                                 \
    {                                                                                              \
#function, function                                                                        \
    }

#define fail_msg(...)                                                                              \
    (printf("%s:%d: ", __FILE__, __LINE__), printf(__VA_ARGS__), putchar('\n'), exit(1))
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uint64_t)(a) == (uint64_t)(b))
#define assert_in_range(value, least, most) assert_true((value) >= (least) && (value) <= (most))

static inline int run_group(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **))
{
    assert_true(!set_up || set_up(NULL) == 0);
    for (size_t i = 0; i < count; i++) {
        tests[i].run(NULL);
        printf("passed: %s\n", tests[i].name);
    }
    return 0;
}

#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_group(tests, sizeof(tests) / sizeof(*(tests)), set_up)

#endif
