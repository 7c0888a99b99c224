/* Journals in memory and on the virtual clock, which the linker puts in front of the real ones. A
 * dead rank writes nothing. */
#include <unistd.h>

#include "store/journal.h"
#include "store/merge.h"
#include "util/timed_call.h"
#include "virtual/rank.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(bws_journal_append) __wrap_bws_journal_append;
__typeof__(bws_call_with_timeout) __wrap_bws_call_with_timeout;
int __wrap_unlink(const char *path);

int __wrap_bws_journal_append(bws_journal *journal, bws_record_type type, const bws_buffer *payload,
                              bws_error *err)
{
    (void)journal, (void)err;
    virtual_rank *rank = current_rank();
    if (rank->is_dead)
        return 0;
    if (!rank->host->journal.count)
        bws_journal_encode_header(&rank->host->journal);
    bws_journal_encode_record(&rank->host->journal, type, payload);
    return 0;
}

int __wrap_bws_call_with_timeout(bws_timed_call *call, bws_error *err)
{
    const virtual_host *host = current_rank()->host;
    bool is_slow = host->fault == SLOW_JOURNAL && current_job()->rounds_began_ns;
    int rc = call->function(call->argument, err);
    for (int64_t end_ns = virtual_time_ns() + host->delay_ns; is_slow && call->while_waiting &&
                                                              virtual_time_ns() < end_ns &&
                                                              call->while_waiting(call->context);)
        virtual_sleep_ns(20 * BWS_MILLISECOND);
    return rc;
}

int __wrap_unlink(const char *path)
{
    if (*path && !current_rank()->is_dead)
        current_rank()->host->journal.count = 0;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

bws_survey *virtual_merge(const virtual_job *job)
{
    bws_merger *merger = bws_merger_create();
    bool has_any = job->survey != NULL;
    if (job->survey)
        bws_merge_survey(merger, job->survey);
    BWS_EACH (host, job->hosts) {
        bws_strings expected = {0};
        bws_survey *part;
        if (bws_journal_decode(&host->journal, &part, &expected, NULL))
            abort();
        if (part)
            bws_merge_journal(merger, part, &expected);
        has_any |= part != NULL;
        bws_survey_destroy(part);
        bws_strings_free(&expected);
    }
    bws_survey *merged = bws_merger_finish(merger, &(bws_strings){0}, NULL);
    if (has_any && !merged)
        abort();
    return merged;
}
