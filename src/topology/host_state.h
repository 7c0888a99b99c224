/* What hwloc does not tell: free memory, the job's limits, and settings that explain a result. */
#ifndef BWS_TOPOLOGY_HOST_STATE_H
#define BWS_TOPOLOGY_HOST_STATE_H

#include "topology/topology.h"

/* `root` goes in front of /proc and /sys: "" for this host. */
void bws_read_host_state(const char *root, bws_topology *topology);

/* Sets the channels' population, and the peak of every DDR domain or of none. `root` goes in front
 * of /sys and /run. */
void bws_read_peaks(const char *root, bws_topology *topology);

#endif
