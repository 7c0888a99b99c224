/* The root runs the whole survey. It never blocks: rank 0 calls bws_root_poll whenever it would
 * otherwise sleep. root_handshake.c finds the hosts, root.c runs the schedule, and root_end.c
 * closes the survey. */
#ifndef BWS_CLUSTER_ROOT_H
#define BWS_CLUSTER_ROOT_H

#include "cluster/protocol.h"

bws_root *bws_root_create(bws_session *session);
void bws_root_destroy(bws_root *root); /* accepts NULL */
void bws_root_poll(bws_root *root);    /* accepts NULL */

/* After BYE, waits briefly for every rank to answer. Returns whether all did; warns if not. */
bool bws_root_see_ranks_off(bws_root *root);

/* Appends the name of every host that is present or expected, as wire texts. */
void bws_root_put_hosts(const bws_root *root, bws_buffer *out);

#endif
