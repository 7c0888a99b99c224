/* The table through which a worker drives one RDMA port. */
#ifndef BWS_PROBE_PORT_H
#define BWS_PROBE_PORT_H

#include "model/fabric.h"
#include "probe/backend.h"
#include "probe/transfer.h"

#define BWS_MAX_PORTS 64 /* of a host */
#define BWS_PORT_ROUNDS 20

/* All that a partner needs to reach the port. Each round has a queue pair of its own, so the
 * address is sent only once, and a late packet of one round cannot land in another. */
typedef struct {
    uint8_t gid[16];
    uint64_t buffer;
    uint32_t key, queue_pairs[BWS_PORT_ROUNDS];
    uint16_t lid, partition;
    uint8_t mtu, needs_gid;
    uint8_t scheme; /* such as InfiniBand, or RoCE v2 on IPv4; only like ones can connect */
} bws_port_address;

typedef struct {
    bws_device_status status; /* excluded where verbs cannot drive it */
    bool is_blameless;
    char reason[160];
    bws_port_address address; /* where the status is ok */
} bws_port_state;

typedef struct {
    int32_t round, sends_first;
    int64_t instant_ns;
    bws_port_address peer;
} bws_port_order;

#define bws_port_fail(state, new_status, ...)                                                      \
    ((state)->status = (new_status), BWS_FORMAT((state)->reason, __VA_ARGS__), -1)

/* Either call may crash or hang. What `open` takes is released when the worker ends. */
struct bws_port_driver {
    /* `name` is the kernel's, such as mlx5_0:1. Returns NULL where the state is not ok. */
    void *(*open)(const char *name, bws_heartbeat *heartbeat, bws_port_state *state);
    /* Measures latency, and then bandwidth in each direction in turn. */
    bws_pair_result (*exchange)(void *port, const bws_port_order *order, bws_heartbeat *heartbeat);
};

#endif
