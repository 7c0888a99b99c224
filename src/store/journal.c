/* A journal is the magic line, followed by records. A record's head holds three little-endian
 * 32-bit words: the body's length, a checksum of that length, and a checksum of the body. The body
 * is a type byte and the payload. */
#include "store/journal.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/wire.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/hostlist.h"
#include "util/timed_call.h"

#define FAMILY "bwsurvey journal "
#define MAGIC FAMILY "1\n"
#define RECORD_HEAD_BYTES 12

struct bws_journal {
    int fd;
    char folder[PATH_MAX], path[PATH_MAX];
    /* A thread syncs what is appended, so that a slow disk never holds up the next probe. */
    pthread_t syncer;
    bool has_syncer;
    sem_t appended;
    atomic_bool is_closing;
    atomic_int sync_error;
};

static uint32_t checksum(const void *data, size_t bytes)
{
    uint32_t hash = 0x811c9dc5; /* FNV-1a */
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x01000193;
    return hash;
}

static void put_word(char *at, uint32_t word)
{
    memcpy(at, &(uint32_t){htole32(word)}, sizeof word);
}

static uint32_t get_word(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return le32toh(word);
}

void bws_journal_encode_header(bws_buffer *out)
{
    bws_buffer_add(out, MAGIC, strlen(MAGIC));
}

void bws_journal_encode_record(bws_buffer *out, bws_record_type type, const bws_buffer *payload)
{
    size_t start = out->count, length = payload->count + 1;
    bws_buffer_add(out, (char[RECORD_HEAD_BYTES + 1]){[RECORD_HEAD_BYTES] = (char)type},
                   RECORD_HEAD_BYTES + 1);
    bws_buffer_add(out, payload->at, payload->count);
    char *head = out->at + start;
    put_word(head, (uint32_t)length);
    put_word(head + 4, checksum(head, 4));
    put_word(head + 8, checksum(head + RECORD_HEAD_BYTES, length));
}

bws_journal *bws_journal_create(const char *folder, const char *host, int64_t start_unix_ns)
{
    bws_journal *journal = bws_alloc(1, sizeof *journal);
    char safe_name[32];
    if (!bws_host_name_is_plain(host) || strlen(host) > 200 || *host == '.')
        host = BWS_FORMAT(safe_name, "host-%08" PRIx32, checksum(host, strlen(host)));
    journal->fd = -1;
    sem_init(&journal->appended, 0, 0);
    BWS_FORMAT(journal->folder, "%s", folder);
    BWS_FORMAT(journal->path, "%s/%s.%" PRIx64 ".journal", folder, host, (uint64_t)start_unix_ns);
    return journal;
}

const char *bws_journal_path(const bws_journal *journal)
{
    return journal->path;
}

static void sync_data(bws_journal *journal)
{
    /* EINVAL means that the file system has no such thing. */
    if (fdatasync(journal->fd) && errno != EINVAL)
        journal->sync_error = errno;
}

static void *keep_syncing(void *argument)
{
    bws_journal *journal = argument;
    char parent[PATH_MAX];
    bws_sync_folder(journal->folder);
    bws_sync_folder(BWS_FORMAT(parent, "%s/..", journal->folder)); /* the folder may be new too */
    for (bool is_last = false; !is_last;) {
        sem_wait(&journal->appended);
        while (sem_trywait(&journal->appended) == 0)
            continue;
        is_last = journal->is_closing;
        sync_data(journal);
    }
    return NULL;
}

int bws_journal_append(bws_journal *journal, bws_record_type type, const bws_buffer *payload,
                       bws_error *err)
{
    bws_buffer record = {0};
    if (journal->fd < 0) {
        mkdir(journal->folder, 0777);
        journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (journal->fd < 0)
            return bws_fail(err, "%s", strerror(errno));
        journal->has_syncer = pthread_create(&journal->syncer, NULL, keep_syncing, journal) == 0;
        bws_journal_encode_header(&record);
    }
    bws_journal_encode_record(&record, type, payload);
    int problem = bws_write_all(journal->fd, record.at, record.count) ? errno : journal->sync_error;
    free(record.at);
    if (journal->has_syncer)
        sem_post(&journal->appended);
    else
        sync_data(journal);
    return problem ? bws_fail(err, "%s", strerror(problem)) : 0;
}

void bws_journal_close(bws_journal *journal)
{
    if (journal && journal->has_syncer) {
        journal->is_closing = true;
        sem_post(&journal->appended);
        if (!bws_join_within(journal->syncer, BWS_SECOND)) {
            pthread_detach(journal->syncer); /* it still uses the journal */
            return;
        }
    }
    if (journal && journal->fd >= 0)
        close(journal->fd);
    free(journal);
}

bool bws_is_journal(const char *path)
{
    char start[sizeof FAMILY] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : read(fd, start, strlen(FAMILY));
    if (fd >= 0)
        close(fd);
    const char *ending = strrchr(path, '.');
    /* A journal that was cut off, or zeroed by a crash, inside its first line is known by its name.
     */
    return got >= 0 && bws_starts_with(FAMILY, start) &&
           (!strcmp(start, FAMILY) || (ending && !strcmp(ending, ".journal")));
}

static int apply_record(const char *body, size_t length, bws_survey *survey, bws_strings *expected,
                        bws_error *err)
{
    bws_wire_reader in = bws_wire_reader_of(body + 1, length - 1);
    switch (*body) {
    case BWS_RECORD_ROWS:
        return bws_wire_get_rows(&in, survey, err);
    case BWS_RECORD_EXPECTED:
        while (in.next < in.end && !in.broken)
            bws_strings_add(expected, bws_wire_get_text(&in, survey->names));
        return in.broken ? bws_fail(err, "its list of hosts is damaged") : 0;
    case BWS_RECORD_FINISHED:
        return 0;
    default:
        return bws_fail(err, "a record is of an unknown type");
    }
}

/* The length of the record that starts there, or 0 if no sound head does. */
static size_t length_at(const bws_buffer *bytes, size_t at)
{
    const char *head = bytes->at + at;
    return get_word(head + 4) == checksum(head, 4) ? get_word(head) : 0;
}

static bool is_any_head_after(const bws_buffer *bytes, size_t at)
{
    while (++at + RECORD_HEAD_BYTES < bytes->count)
        if (length_at(bytes, at))
            return true;
    return false;
}

/* Returns how many whole records there are, or -1. A crash can leave the end of the file cut off or
 * zeroed from any byte on, so a bad record counts as damage only if another record follows it. */
static int apply_records(const bws_buffer *bytes, bws_survey *survey, bws_strings *expected,
                         bool *finished, bws_error *err)
{
    int records = 0;
    for (size_t at = strlen(MAGIC), length; at + RECORD_HEAD_BYTES < bytes->count;
         at += RECORD_HEAD_BYTES + length, records++) {
        const char *head = bytes->at + at, *body = head + RECORD_HEAD_BYTES;
        length = length_at(bytes, at);
        bool is_whole = length && length <= bytes->count - at - RECORD_HEAD_BYTES &&
                        get_word(head + 8) == checksum(body, length);
        if (!is_whole && is_any_head_after(bytes, at))
            return bws_fail(err, "the record at byte %zu is damaged", at);
        if (!is_whole)
            break;
        if (apply_record(body, length, survey, expected, err))
            return -1;
        *finished |= *body == BWS_RECORD_FINISHED;
    }
    return records;
}

int bws_journal_decode(const bws_buffer *bytes, bws_survey **survey, bws_strings *expected,
                       bws_error *err)
{
    *survey = NULL;
    size_t written = bytes->count ? strnlen(bytes->at, BWS_MIN(bytes->count, strlen(MAGIC))) : 0;
    if (written && memcmp(bytes->at, MAGIC, written) != 0)
        return bws_fail(err, "it is not a journal, or is one of a newer format");
    bws_survey *part = bws_survey_create();
    bool finished = false;
    int records = apply_records(bytes, part, expected, &finished, err);
    if (records > 0 && (part->runs.count != 1 || part->hosts.count != 1))
        records = bws_fail(err, "it does not describe one run on one host");
    if (records > 0 && bws_survey_validate(part, err))
        records = -1;
    if (records <= 0) {
        bws_survey_destroy(part);
        return records;
    }
    part->runs.at[0].complete = 0;
    if (!finished && part->hosts.at[0].status == BWS_HOST_OK) {
        part->hosts.at[0].status = BWS_HOST_STOPPED;
        part->hosts.at[0].reason =
            bws_intern(part->names, "the job ended before this host had finished");
    }
    bws_survey_settle_devices(part);
    *survey = part;
    return 0;
}
