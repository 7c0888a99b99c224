/* The root during the network rounds, which come after every schedule. */
#ifndef BWS_CLUSTER_ROOT_NETWORK_H
#define BWS_CLUSTER_ROOT_NETWORK_H

#include "cluster/root_state.h"

/* Starts the rounds. Returns false if there will be none. */
bool bws_root_begin_network(bws_root *root);

void bws_root_take_network_report(bws_root *root, bws_host_record *host,
                                  const bws_message *message);

/* Returns false once the rounds are over, and their rows are in the survey. */
bool bws_root_tend_network(bws_root *root);

#endif
