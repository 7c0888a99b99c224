/* The root's state for the network rounds. This code reads no clock and sends no message. network.c
 * chooses the rounds and takes their results, network_suspects.c picks who is retested,
 * network_ports.c adds the RDMA ports, and network_rows.c makes each device's rows. */
#ifndef BWS_CLUSTER_NETWORK_H
#define BWS_CLUSTER_NETWORK_H

#include "cluster/exchange.h"
#include "model/survey.h"
#include "plan/pairing.h"

#define BWS_RETEST_ROUNDS 3
#define BWS_CLOSING_ROUNDS 2 /* for links that failed late */
#define BWS_MAX_ROUNDS                                                                             \
    (BWS_NEAR_ROUNDS + BWS_RETEST_ROUNDS + BWS_MAX_FAR_ROUNDS + BWS_CLOSING_ROUNDS)

_Static_assert(BWS_MAX_ROUNDS <= BWS_PORT_ROUNDS, "a port has a queue pair for each round");

#define BWS_LONE_PORT "it reaches its like on no other host"

typedef struct {
    const char *name, *adapter_model, *pci_address; /* pooled, from /adapters */
    double rate_bytes_per_s;
    bool is_up, has_answered;
    bws_port_state state;
} bws_net_port;

/* A rank that takes part, or an RDMA port. It is the device netN or portN, and is paired with the
 * device of that name on other hosts. */
typedef struct {
    int rank;
    const char *name;
    bws_transfer best[BWS_DIRECTIONS]; /* over its partners; skipped until one is ok */
    uint32_t met, timed_out, corrupt;  /* a bit for each round */
    bws_pair_result result;            /* of the round under way */
    bool has_reported;
    bws_net_port *port; /* NULL for a rank */
} bws_net_device;

typedef struct {
    const char *name, *switches, *model; /* pooled */
    int leader_rank;
    BWS_LIST(bws_net_device) devices;
    int partners[BWS_MAX_ROUNDS];
    bool is_silent;    /* it stopped answering, and gets no more partners */
    bool is_blameless; /* the silence may not be its own fault */
    const char *crash; /* the text of a rank's crash; pooled, or NULL */
} bws_net_host;

typedef struct {
    bws_survey *survey;
    double tolerance;             /* by which hosts are retested; 0 for the default */
    BWS_LIST(bws_net_host) hosts; /* in the order of their switches, once the rounds begin */
    int *leaves;
    int earlier_rounds; /* of the run, before these */
    int rounds;         /* begun so far */
    int near_rounds, retest_rounds, far_rounds, closing_rounds;
} bws_network;

/* The survey must be sorted. `ranks` are all of the host's, the leader first. */
void bws_network_add_host(bws_network *network, const bws_host *host, const int *ranks,
                          size_t count);

/* The same hosts with their RDMA ports as the devices, none of them open yet. The survey must be
 * sorted. */
bws_network bws_network_of_ports(const bws_network *ranks);
bool bws_ports_match(const bws_net_port *x, const bws_net_port *y);
/* Takes out each port whose likes have not worked on any host, as on a separate storage network. */
void bws_retire_lone_ports(bws_network *network);

/* The first round does this, if it was not done before. The hosts do not move afterwards. */
void bws_network_put_in_order(bws_network *network);

/* Pairs the hosts for one more round, or returns false. Without `has_spare_time` it skips the
 * rounds between far hosts, which test the switches. */
bool bws_network_begin_round(bws_network *network, bool has_spare_time);

/* The device's partner in a round, or NULL. */
bws_net_device *bws_network_peer(const bws_network *network, const bws_net_host *host,
                                 size_t device, int round);
bool bws_sends_first(const bws_network *network, const bws_net_host *host, int round);

/* Adds the round's rows to /pairs, from each device's `result`. If the round `was_cut_short`,
 * unfinished transfers are left out and do not count as timeouts. */
void bws_network_end_round(bws_network *network, bool was_cut_short);

/* A bit for each round in which the device timed out since its last round without a timeout. */
uint32_t bws_latest_timeouts(const bws_net_device *device);
static inline bool bws_is_closed(const bws_net_device *device)
{
    return device->port && device->port->state.status != BWS_DEVICE_OK;
}
bool bws_may_take_part(const bws_net_device *device);

/* Pairs each slow or failed host with one that can clear it; with `only_failures`, just the failed
 * hosts. Returns whether any pair was made. */
bool bws_pair_suspects(const bws_network *network, bool only_failures, int *partner);

/* Adds the devices and their measurements. `stop_reason` is NULL where the rounds ended well. */
void bws_network_add_rows(bws_network *network, const char *stop_reason);

void bws_network_free(bws_network *network);

#endif
