/* Scripted RDMA ports for the virtual hosts. The port in place K of a host is on rail K, and the
 * kernel calls it mlx5_N:1, where N is 7 - K. */
#ifndef BWS_TESTS_VIRTUAL_PORTS_H
#define BWS_TESTS_VIRTUAL_PORTS_H

#include "virtual/cluster.h"

#define VIRTUAL_MAX_PORTS 8
#define VIRTUAL_PORT_RATE 25e9

typedef enum {
    PORT_ABSENT,
    PORT_SOUND,
    PORT_HALF_RATE,
    PORT_DROPS_ALL,
    PORT_DAMAGES,
    PORT_DOWN,
    PORT_HANGS_OPENING,
    PORT_HANGS, /* in its first round, as does the next */
    PORT_CRASHES,
    PORT_LOCKED, /* by the limit on locked memory */
    PORT_NO_VERBS
} port_fault;

typedef struct {
    port_fault faults[VIRTUAL_MAX_PORTS];
    int bus;          /* of the first */
    bool shares_slot; /* each two, which get 55% of their rate while both carry data */
} virtual_ports;

/* Runs the job with these, one for each host. */
void virtual_run_with_ports(virtual_job *job, const virtual_ports *ports);

#endif
