/* The machine that the simulator stands for.
 *
 *   SIM_TOPOLOGY  hwloc XML for each host, or "real" for this machine; %h is the host's name.
 *                 Without it, every host is the fixed one of CMakeLists.txt.
 *   SIM_SYSFS     a folder to stand for / when /sys and /proc are read; %h likewise
 *   SIM_AFFINITY  the simulated CPUs that each rank is bound to, such as 0-1. Without it they are
 *                 all, but only the first for a rank that is really bound to one CPU. */
#ifndef SIM_HOST_H
#define SIM_HOST_H

#include "topology/topology.h"

bool sim_host_is_real(void);
bws_topology *sim_topology(bws_error *err);
/* NULL where SIM_SYSFS is unset. */
const char *sim_sysfs_root(void);
/* Adds to the symbol errors of each RDMA port there. */
void sim_add_port_errors(int64_t count);

#endif
