/* What hwloc does not tell: free memory, the job's limits, and settings that explain a result. */
#ifndef BWS_TOPOLOGY_HOST_STATE_H
#define BWS_TOPOLOGY_HOST_STATE_H

#include "topology/topology.h"

/* `root` goes in front of /proc and /sys: "" for this host. */
void bws_read_host_state(const char *root, bws_topology *topology);

/* Sets every domain's peak or none. The table, which only root may read, does not say which module
 * serves which domain, so it takes a host whose channels and domains are all alike. `root` goes in
 * front of /sys. */
void bws_read_smbios_peaks(const char *root, bws_topology *topology);

#endif
