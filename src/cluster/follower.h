/* A follower is any rank but its host's leader. It relays messages between the leader and its own
 * workers, and sleeps in between. */
#ifndef BWS_CLUSTER_FOLLOWER_H
#define BWS_CLUSTER_FOLLOWER_H

#include "cluster/protocol.h"

void bws_relay_for_leader(bws_session *session);

#endif
