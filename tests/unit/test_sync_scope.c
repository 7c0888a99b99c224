#include "testing.h"

#include "bwsurvey/access.h"

TEST(each_scope_has_one_name_in_any_letter_case)
{
    static const struct {
        const char *typed, *name;
        bws_sync_scope scope;
    } rows[] = {{"cube", "cube", BWS_SYNC_CUBE},
                {"PLANE", "plane", BWS_SYNC_PLANE},
                {"Storage", "storage", BWS_SYNC_STORAGE},
                {"proxy-shared", "proxy-shared", BWS_SYNC_PROXY_SHARED}};
    EACH_ROW (row, rows) {
        bws_sync_scope scope;
        assert_int_equal(bws_sync_scope_parse(row->typed, &scope, NULL), 0);
        assert_int_equal(scope, row->scope);
        assert_string_equal(bws_sync_scope_name(scope), row->name);

        char label[BWS_ACCESS_LABEL_SIZE];
        bws_access access = {.kind = BWS_COPY, .sync = scope};
        assert_contains(bws_access_label(&access, label), row->name);
        assert_int_equal(bws_access_parse(label, &access, NULL), 0);
        assert_int_equal(access.sync, scope);
    }
    assert_string_equal(bws_sync_scope_name(BWS_SYNC_NONE), "none");
    assert_null(bws_sync_scope_name((bws_sync_scope)5));
}

TEST(other_words_are_refused_with_the_choices)
{
    static const char *const words[] = {"none", "", "warp", "proxy_shared", NULL};
    EACH_ROW (word, words) {
        bws_sync_scope scope = BWS_SYNC_CUBE;
        bws_error err;
        assert_int_equal(bws_sync_scope_parse(*word, &scope, &err), -1);
        assert_contains(err.text, "cube, plane, storage or proxy-shared");
        assert_int_equal(scope, BWS_SYNC_CUBE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_scope_has_one_name_in_any_letter_case),
                                       cmocka_unit_test(other_words_are_refused_with_the_choices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
