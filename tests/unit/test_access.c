#include "testing.h"

#include "bwsurvey/bwsurvey.h"
#include "util/units.h"

TEST(kinds_have_their_buffers_and_default_working_sets)
{
    static const struct {
        const char *name;
        unsigned buffers;
    } rows[] = {{"copy", 2}, {"read", 1}, {"write", 1}, {"scale", 2}, {"add", 3}, {"triad", 3}};
    EACH_ROW (row, rows) {
        bws_access_kind kind;
        assert_int_equal(bws_access_kind_parse(row->name, &kind, NULL), 0);
        assert_string_equal(bws_access_kind_name(kind), row->name);
        assert_int_equal(bws_access_kind_buffers(kind), row->buffers);
        assert_int_equal(bws_access_kind_default_working_set(kind, 0),
                         row->buffers * 512 * BWS_MIB);
    }
    assert_null(bws_access_kind_name((bws_access_kind)99));
    assert_int_equal(bws_access_kind_buffers((bws_access_kind)-1), 0);
}

TEST(the_default_buffer_doubles_to_four_times_the_cache)
{
    assert_int_equal(bws_access_kind_default_working_set(BWS_READ, 128 * BWS_MIB), 512 * BWS_MIB);
    assert_int_equal(bws_access_kind_default_working_set(BWS_READ, 128 * BWS_MIB + 1), BWS_GIB);
    assert_int_equal(bws_access_kind_default_working_set(BWS_COPY, 576 * BWS_MIB), 8 * BWS_GIB);
}

TEST(labels_have_one_printed_form)
{
    static const struct {
        const char *typed, *printed;
    } rows[] = {
        {" COPY ", "copy"},
        {"triad+streaming+PLAIN", "triad+plain+streaming"},
        {"write+threads=2+streaming+tuned", "write+tuned+streaming+threads=2"},
        {"triad+Threads=4+streaming", "triad+streaming+threads=4"},
        {"read+memory=NUMA8+offset=4+stride=4KiB", "read+stride=4096+offset=4+memory=numa8"},
        {"read + chase + threads = 2", "read+chase+threads=2"},
        {"read+threads=2+LOADED=.50+chase", "read+chase+loaded=0.5+threads=2"},
        {"read+chase+loaded=1.0", "read+chase+loaded"},
        {"read+chase+loaded+memory=numa2", "read+chase+loaded+memory=numa2"},
        {"read+ALONE+memory=host", "read+memory=host+alone"},
        {"write+memory=host+random", "write+random+memory=host"},
        {"copy+miss=normal+hit=streaming+l2=.50+sync=proxy-shared",
         "copy+sync=proxy-shared+l2=0.5+hit=streaming+miss=normal"},
        {"read+l2=1+hit=persisting+miss=streaming", "read+l2=1"},
    };
    EACH_ROW (row, rows) {
        bws_access access, again;
        char label[BWS_ACCESS_LABEL_SIZE];
        assert_int_equal(bws_access_parse(row->typed, &access, NULL), 0);
        assert_string_equal(bws_access_label(&access, label), row->printed);
        assert_int_equal(bws_access_parse(label, &again, NULL), 0);
        assert_string_equal(bws_access_label(&again, label), row->printed);
    }
}

TEST(a_wrong_label_is_refused_with_its_cause)
{
    static const struct {
        const char *label, *cause;
    } rows[] = {
        {"", "not an access kind"},
        {"cpoy", "'cpoy'"},
        {"copy+", "not a modifier"},
        {"copy+fast", "'+fast'"},
        {"read+streaming", "read has none"},
        {"copy+streaming=1", "takes no value"},
        {"copy+plain+tuned", "only one of +plain and +tuned"},
        {"copy+tuned=1", "takes no value"},
        {"read+random+plain", "are sequential"},
        {"copy+threads", "needs =VALUE"},
        {"copy+threads=0", "from 1"},
        {"copy+threads=2+threads=3", "twice"},
        {"read+stride=12", "multiple of 8"},
        {"read+random+chase", "only one of"},
        {"write+chase", "only read"},
        {"read+loaded", "needs read+chase"},
        {"read+chase+loaded+threads=1", "two threads"},
        {"read+chase+loaded=0", "from 0.01 to 1"},
        {"read+chase+loaded=50", "from 0.01 to 1"},
        {"read+chase+loaded=nan", "from 0.01 to 1"},
        {"read+chase+loaded=", "from 0.01 to 1"},
        {"read+offset=4096", "1 to 4095"},
        {"read+alone", "needs +memory=host"},
        {"read+memory=host+alone=1", "takes no value"},
        {"read+memory=disk", "'disk'"},
        {"read+l2=1.5", "outside 0 to 1"},
        {"read+hit=normal", "need +l2"},
        {"read+l2=1+miss=persisting", "cannot be persisting"},
        {"copy+sync=none", "not a scope"},
        {NULL, "missing"},
    };
    EACH_ROW (row, rows) {
        bws_access access;
        bws_error err;
        assert_int_equal(bws_access_parse(row->label, &access, &err), -1);
        assert_contains(err.text, row->cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_have_their_buffers_and_default_working_sets),
        cmocka_unit_test(the_default_buffer_doubles_to_four_times_the_cache),
        cmocka_unit_test(labels_have_one_printed_form),
        cmocka_unit_test(a_wrong_label_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
