/* A NUMA domain's theoretical peak, from the firmware's list of memory modules. */
#ifndef BWS_TOPOLOGY_SMBIOS_H
#define BWS_TOPOLOGY_SMBIOS_H

#include "topology/topology.h"

/* Sets every domain's peak or none. The table, which only root may read, does not say which module
 * serves which domain, so it takes a host whose channels and domains are all alike. `root` goes in
 * front of /sys. */
void bws_read_smbios_peaks(const char *root, bws_topology *topology);

#endif
