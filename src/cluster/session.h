/* One survey, from every rank's start to the root's file.
 *
 * The lowest rank of each host leads it: it plans, commands the host's workers, and sends each
 * slot's results straight to the root. Other ranks only relay between their leader and their own
 * workers. Rank 0 is the root as well as a leader. */
#ifndef BWS_CLUSTER_SESSION_H
#define BWS_CLUSTER_SESSION_H

#include "cluster/protocol.h"

/* Starts this rank's session. The caller then sets its transport and its workers. */
bws_session bws_session_begin(const bws_session_config *config, bws_clock clock);

/* Runs this rank's role to the end, and leaves the outcome in the session. */
void bws_session_play(bws_session *session);

/* The role of any rank but its host's leader. */
void bws_relay_for_leader(bws_session *session);

/* Begins and plays, with the real clock, MPI and workers. Returns the exit code of all ranks. */
int bws_run_session(const bws_session_config *config);

#endif
