/* Reads the host's error counters, DIMMs and adapters. A faulty device's driver can block a read of
 * sysfs, so each read has a timeout, after which its values stay unknown. */
#include "cluster/leader.h"
#include "model/wire.h"
#include "topology/health.h"
#include "util/timed_call.h"

#define READ_TIMEOUT_NS BWS_SECOND

typedef struct {
    void (*read)(const bws_health_query *query);
    const char *root;
    bws_phrase host; /* a copy, since an abandoned read may outlive the session */
    int32_t reading;
    bws_buffer rows;
} health_read;

static int read_rows(void *argument, bws_error *err)
{
    (void)err;
    health_read *what = argument;
    bws_survey *found = bws_survey_create();
    what->read(&(bws_health_query){what->root, what->host.text, what->reading, found});
    for (bws_table_id table = 0; table < BWS_TABLES; table++)
        for (size_t i = 0; i < found->tables[table].count; i++)
            bws_wire_put_row(&what->rows, table, bws_survey_row(found, table, i), NULL);
    bws_survey_destroy(found);
    return 0;
}

static bool read_in_time(bws_leader *leader, void (*read)(const bws_health_query *),
                         const char *subject, bws_buffer *rows)
{
    const bws_session *session = leader->session;
    health_read what = {read, session->config->platform->sysfs_root, session->host,
                        leader->health_readings};
    bws_timed_call call = {
        read_rows, &what, sizeof what, READ_TIMEOUT_NS, bws_leader_keep_listening, leader};
    bws_error err;
    if (bws_call_with_timeout(&call, &err)) {
        bws_leader_say(leader, BWS_WARNING, "the %s in /sys stay unknown: %s", subject, err.text);
        return false;
    }
    bws_buffer_add(rows, what.rows.at, what.rows.count);
    free(what.rows.at);
    return true;
}

void bws_leader_read_health(bws_leader *leader, bws_buffer *rows)
{
    if (!leader->session->config->platform->sysfs_root)
        return;
    if (!leader->ecc_counts_are_stuck)
        leader->ecc_counts_are_stuck =
            !read_in_time(leader, bws_read_ecc_counts, "ECC counts", rows);
    if (!leader->link_errors_are_stuck)
        leader->link_errors_are_stuck =
            !read_in_time(leader, bws_read_link_errors, "ports' error counts", rows);
    if (leader->health_readings == 0) {
        read_in_time(leader, bws_read_dimms, "DIMMs", rows);
        read_in_time(leader, bws_read_adapters, "network adapters", rows);
    }
    leader->health_readings++;
}
