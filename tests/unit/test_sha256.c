#include "unit/testing.h"

#include <stdio.h>
#include <unistd.h>

#include "util/sha256.h"

/* As sha256sum gives them for runs of 'a', at the lengths where the padding changes. */
TEST(matches_sha256sum)
{
    static const struct {
        size_t bytes;
        const char *want;
    } rows[] = {
        {0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
        {55, "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318"},
        {56, "b35439a4ac6f0948b6d6f9e3c6af0f5f590ce20f1bde7090ef7970686ec6738a"},
        {64, "ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb"},
        {1000, "41edece42d63e8d9bf515a9ba6932e1c20cbc9f5a5d134645adb5db1b9737ea3"},
    };
    char data[1000];
    memset(data, 'a', sizeof data);
    EACH_ROW (row, rows)
        assert_string_equal(bws_sha256(data, row->bytes).text, row->want);
}

/* The file is read in pieces of 64 KiB. */
TEST(a_file_has_the_digest_of_its_bytes)
{
    static const size_t sizes[] = {0, 63, 65535, 65536, 65537, 131072, 150000};
    static char data[150000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)(i % 251);
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(write(fileno(file), data, sizeof data), sizeof data);
    EACH_ROW (bytes, sizes)
        assert_string_equal(bws_sha256_of_file(fileno(file), *bytes).text,
                            bws_sha256(data, *bytes).text);
    assert_string_equal(bws_sha256_of_file(fileno(file), sizeof data + 1).text, "");
    fclose(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_sha256sum),
                                       cmocka_unit_test(a_file_has_the_digest_of_its_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
