/* What a power cut or a stalled disk does to a journal. */
#include "testing.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/journal.h"
#include "util/clock.h"
#include "util/files.h"

static sem_t sync_began, sync_may_end;
static _Atomic off_t synced_bytes;
static atomic_int sync_error;

int scripted_sync(int fd) __asm__("__wrap_fdatasync");
int scripted_sync(int fd)
{
    struct stat file;
    synced_bytes = fstat(fd, &file) ? -1 : file.st_size;
    sem_post(&sync_began);
    sem_wait(&sync_may_end);
    errno = sync_error;
    return errno ? -1 : 0;
}

static void await_sync_of_all(const bws_journal *journal)
{
    struct stat file;
    assert_int_equal(stat(bws_journal_path(journal), &file), 0);
    struct timespec until = {bws_wall_ns() / BWS_SECOND + 60};
    assert_int_equal(sem_timedwait(&sync_began, &until), 0);
    assert_int_equal(synced_bytes, file.st_size);
}

static int append(bws_journal *journal, bws_error *err)
{
    return bws_journal_append(journal, BWS_RECORD_FINISHED, &(bws_buffer){0}, err);
}

TEST(every_record_is_synced_and_none_waits_for_the_disk)
{
    bws_journal *journal = bws_journal_create(".", "cn1", bws_wall_ns());
    assert_int_equal(append(journal, NULL), 0);
    await_sync_of_all(journal);
    for (int i = 0; i < 3; i++) /* while that sync is stalled */
        assert_int_equal(append(journal, NULL), 0);
    sync_error = ENOSPC;
    sem_post(&sync_may_end);
    await_sync_of_all(journal);

    bws_error err;
    assert_int_equal(append(journal, &err), -1);
    assert_contains(err.text, strerror(ENOSPC));
    unlink(bws_journal_path(journal));
    for (int i = 0; i < 3; i++)
        sem_post(&sync_may_end);
    bws_journal_close(journal);
}

/* The rows of all its tables, or -1 if it is refused. */
static long rows_in(const bws_buffer *bytes)
{
    bws_survey *part;
    bws_strings expected = {0};
    long rows = bws_journal_decode(bytes, &part, &expected, NULL);
    for (bws_table_id table = 0; part && table < BWS_TABLES; table++)
        rows += (long)part->tables[table].count;
    bws_survey_destroy(part);
    bws_strings_free(&expected);
    return rows;
}

static bws_buffer released_journal(void)
{
    bws_buffer bytes = {0};
    const char *path = TEST_DATA "/soak-0.2.0.journals/cn1.18f6f0a952270a15.journal";
    assert_int_equal(bws_read_file(path, SIZE_MAX, &bytes, NULL), 0);
    return bytes;
}

TEST(an_end_that_is_cut_off_or_zeroed_costs_only_the_records_in_it)
{
    bws_buffer bytes = released_journal();
    long before = rows_in(&bytes);
    assert_true(before > 100);
    for (size_t end = bytes.count; end--;) {
        if (end % 7 && end > 64)
            continue;
        long rows = rows_in(&(bws_buffer){bytes.at, end});
        assert_in_range(rows, 0, before);
        memset(bytes.at + end, 0, bytes.count - end);
        assert_in_range(rows_in(&bytes), rows, before); /* a record may really end in zeros */
        before = rows_in(&bytes);
    }
    assert_int_equal(before, 0);
    free(bytes.at);
}

TEST(damage_before_the_last_record_is_refused)
{
    bws_buffer bytes = released_journal();
    for (size_t at = 20; at < bytes.count - 1000; at += 37) {
        bytes.at[at] ^= 4;
        assert_int_equal(rows_in(&bytes), -1);
        bytes.at[at] ^= 4;
    }
    free(bytes.at);
}

int main(void)
{
    sem_init(&sync_began, 0, 0);
    sem_init(&sync_may_end, 0, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_is_synced_and_none_waits_for_the_disk),
        cmocka_unit_test(an_end_that_is_cut_off_or_zeroed_costs_only_the_records_in_it),
        cmocka_unit_test(damage_before_the_last_record_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
