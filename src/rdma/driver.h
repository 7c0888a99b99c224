#ifndef BWS_RDMA_DRIVER_H
#define BWS_RDMA_DRIVER_H

#include "probe/port.h"

/* Reliable connections and RDMA writes through libibverbs, on InfiniBand and RoCE. */
extern const bws_port_driver bws_verbs_driver;

#endif
