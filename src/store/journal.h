/* A host's journal: its results, appended as they come, so that a killed job or a crashed node
 * loses none. */
#ifndef BWS_STORE_JOURNAL_H
#define BWS_STORE_JOURNAL_H

#include "model/survey.h"
#include "util/text.h"

typedef enum {
    BWS_RECORD_ROWS,     /* as bws_wire_put_row writes them */
    BWS_RECORD_EXPECTED, /* the names of the job's hosts; only in the root's journal */
    BWS_RECORD_FINISHED  /* no payload: the host has done all of its first attempts */
} bws_record_type;

typedef struct bws_journal bws_journal;

/* Makes no file yet. The file's name holds the run's start, so it never replaces an earlier one. */
bws_journal *bws_journal_create(const char *folder, const char *host, int64_t start_unix_ns);
const char *bws_journal_path(const bws_journal *journal);

/* Appends the record with one write, and has it synced in the background. The first call makes the
 * file, and its folder if need be. Also fails if an earlier sync did. */
int bws_journal_append(bws_journal *journal, bws_record_type type, const bws_buffer *payload,
                       bws_error *err);

/* Waits up to a second for the last sync. Accepts NULL. */
void bws_journal_close(bws_journal *journal);

void bws_journal_encode_header(bws_buffer *out);
void bws_journal_encode_record(bws_buffer *out, bws_record_type type, const bws_buffer *payload);

bool bws_is_journal(const char *path);

/* Decodes one host's part of a run. A torn end is dropped, so `*survey` is NULL if not even the
 * first record is whole. Appends to `expected` the hosts that the root's journal lists. */
int bws_journal_decode(const bws_buffer *bytes, bws_survey **survey, bws_strings *expected,
                       bws_error *err);

#endif
