#include "rdma/port.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <unistd.h>

#include "probe/binding.h"
#include "probe/window.h"
#include "util/files.h"

/* A lost packet is sent again after 4.096 us * 2^16, or 268 ms, and at most seven times. That
 * outlasts a partner that needs a second to look up this port's MAC address. */
#define ACK_TIMEOUT 16
#define RETRIES 7
#define RNR_TIMER 12 /* 0.64 ms; receives are posted before a connection is made */
#define HOP_LIMIT 255
#define FULL_MEMBER 0x8000

/* The best last. RoCE v1 and link-local addresses do not cross a router. */
enum {
    NO_SCHEME,
    ROCE_V1,
    ROCE_V2_LOCAL_IPV6,
    ROCE_V2_LOCAL_IPV4,
    ROCE_V2_IPV6,
    ROCE_V2_IPV4,
    INFINIBAND
};

static int skip(bws_port_state *state, const char *what)
{
    bool may_be_limit = errno == ENOMEM || errno == EAGAIN;
    return bws_port_fail(state, errno == EOPNOTSUPP ? BWS_DEVICE_EXCLUDED : BWS_DEVICE_SKIPPED,
                         "cannot %s: %s%s", what, strerror(errno),
                         may_be_limit ? "; raise the limit on locked memory (ulimit -l)" : "");
}

/* libibverbs goes on to try another path, and reports only how that one failed. */
static void explain_closed_file(const struct ibv_device *device, bws_port_state *state)
{
    int problem = errno;
    bws_phrase what = bws_phrase_of("open /dev/infiniband/%s", device->dev_name);
    int fd = open(strchr(what.text, '/'), O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        errno = problem;
    }
    skip(state, what.text);
}

static int open_device(bws_port *port, const char *name, bws_heartbeat *heartbeat,
                       bws_port_state *state)
{
    struct ibv_device **all = port->verbs.get_device_list(NULL), **device = all;
    bws_beat(heartbeat);
    atomic_store(&heartbeat->in_slow_call, false);
    if (!all)
        return skip(state, "list the RDMA devices");
    while (*device && strcmp((*device)->name, name) != 0)
        device++;
    if (!*device && access("/dev/infiniband", X_OK))
        skip(state, "open /dev/infiniband");
    else if (!*device)
        (void)bws_port_fail(
            state, BWS_DEVICE_EXCLUDED,
            "libibverbs has no provider for it, or its file in /dev/infiniband is hidden");
    else if ((*device)->transport_type != IBV_TRANSPORT_IB)
        (void)bws_port_fail(state, BWS_DEVICE_EXCLUDED, "it is neither InfiniBand nor RoCE");
    else if (!(port->context = port->verbs.open_device(*device)))
        explain_closed_file(*device, state);
    port->verbs.free_device_list(all);
    return port->context ? 0 : -1;
}

static uint8_t scheme_of(const struct ibv_gid_entry *entry)
{
    struct in6_addr address;
    memcpy(&address, entry->gid.raw, sizeof address);
    uint8_t ipv4 = address.s6_addr[12] == 169 && address.s6_addr[13] == 254 ? ROCE_V2_LOCAL_IPV4
                                                                            : ROCE_V2_IPV4;
    return entry->gid_type == IBV_GID_TYPE_IB        ? INFINIBAND
           : entry->gid_type == IBV_GID_TYPE_ROCE_V1 ? ROCE_V1
           : IN6_IS_ADDR_V4MAPPED(&address)          ? ipv4
           : IN6_IS_ADDR_LINKLOCAL(&address)         ? ROCE_V2_LOCAL_IPV6
                                                     : ROCE_V2_IPV6;
}

/* Two limited members of a partition cannot reach each other. */
static void find_partition(bws_port *port, int keys)
{
    for (int index = 0; index < keys; index++) {
        uint16_t key;
        if (port->verbs.query_pkey(port->context, port->number, index, &key) ||
            ntohs(key) <= FULL_MEMBER)
            continue;
        port->pkey_index = (uint16_t)index;
        port->address.partition = ntohs(key);
        return;
    }
}

static int find_address(bws_port *port, bws_port_state *state)
{
    struct ibv_port_attr link = {0};
    if ((errno = port->verbs.query_port(port->context, port->number, (void *)&link)))
        return skip(state, "query it");
    if (link.state != IBV_PORT_ACTIVE)
        return bws_port_fail(state, BWS_DEVICE_SKIPPED, "it went down during the survey");
    port->address.needs_gid =
        link.link_layer == IBV_LINK_LAYER_ETHERNET || link.flags & IBV_QPF_GRH_REQUIRED;
    find_partition(port, link.pkey_tbl_len);
    port->address.lid = link.lid;
    port->address.mtu = (uint8_t)link.active_mtu;
    for (int index = 0; index < BWS_MIN(link.gid_tbl_len, UINT8_MAX + 1); index++) {
        struct ibv_gid_entry entry;
        if (port->verbs.query_gid(port->context, port->number, (uint32_t)index, &entry, 0,
                                  sizeof entry) ||
            scheme_of(&entry) <= port->address.scheme)
            continue;
        port->gid_index = (uint8_t)index;
        port->address.scheme = scheme_of(&entry);
        memcpy(port->address.gid, entry.gid.raw, sizeof port->address.gid);
    }
    return port->address.scheme
               ? 0
               : bws_port_fail(state, BWS_DEVICE_EXCLUDED, "it has no address (GID)");
}

/* Keeps to those of the job's CPUs that are near the adapter, if there are any. */
static void move_near(const char *device)
{
    bws_cpu_set near;
    cpu_set_t own;
    if (bws_cpu_set_parse(bws_read_setting("%s/local_cpulist", device).text, &near,
                          &(bws_error){0}) ||
        sched_getaffinity(0, sizeof own, &own))
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (!bws_cpu_set_has(&near, cpu))
            CPU_CLR(cpu, &own);
    if (CPU_COUNT(&own))
        sched_setaffinity(0, sizeof own, &own);
}

static int register_memory(bws_port *port, int numa_index, bws_port_state *state)
{
    /* A job that may not use the adapter's domain takes any, as its MPI would. */
    bws_arena arena;
    bws_outcome outcome = bws_outcome_blank();
    if (bws_arena_map(&arena, sizeof *port->memory, numa_index, true, &outcome))
        return bws_port_fail(state, BWS_DEVICE_SKIPPED, "%s", outcome.reason);
    port->memory = memset(arena.start, 0, sizeof *port->memory);
    struct ibv_pd *domain = port->verbs.alloc_pd(port->context);
    if (!domain)
        return skip(state, "make a protection domain");
    /* Some CPUs reach a port's rate only with relaxed ordering. Other drivers ignore the flag. */
    port->region = port->verbs.reg_mr(
        domain, port->memory, sizeof *port->memory, (uintptr_t)port->memory,
        IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_RELAXED_ORDERING);
    if (!port->region)
        return skip(state, "register memory");
    port->address.buffer = (uintptr_t)port->memory->incoming;
    port->address.key = port->region->rkey;
    return 0;
}

static int create_queues(bws_port *port, bws_port_state *state)
{
    port->channel = port->verbs.create_comp_channel(port->context);
    if (!port->channel || fcntl(port->channel->fd, F_SETFL, O_NONBLOCK) ||
        !(port->completions = port->verbs.create_cq(
              port->context, BWS_MAX_IN_FLIGHT + BWS_PORT_NOTES, NULL, port->channel, 0)))
        return skip(state, "make a completion queue");
    for (int round = 0; round < BWS_PORT_ROUNDS; round++) {
        struct ibv_qp_init_attr wanted = {.send_cq = port->completions,
                                          .recv_cq = port->completions,
                                          .cap = {.max_send_wr = BWS_MAX_IN_FLIGHT,
                                                  .max_recv_wr = BWS_PORT_NOTES,
                                                  .max_send_sge = 1,
                                                  .max_recv_sge = 1},
                                          .qp_type = IBV_QPT_RC,
                                          .sq_sig_all = 1};
        if (!(port->queue_pairs[round] = port->verbs.create_qp(port->region->pd, &wanted)))
            return skip(state, "make a reliable connection");
        port->address.queue_pairs[round] = port->queue_pairs[round]->qp_num;
    }
    return 0;
}

void *bws_port_open(const char *name, bws_heartbeat *heartbeat, bws_port_state *state)
{
    static bws_port port;                         /* a worker has one */
    atomic_store(&heartbeat->in_slow_call, true); /* the libraries may be on a slow file system */
    const char *problem = bws_load_verbs(&port.verbs), *colon = strrchr(name, ':');
    if (problem) {
        (void)bws_port_fail(state, BWS_DEVICE_EXCLUDED, "it needs libibverbs 32 or later: %s",
                            problem);
        return NULL;
    }
    bws_phrase adapter = bws_phrase_of("%.*s", (int)(colon - name), name),
               device = bws_phrase_of("/sys/class/infiniband/%s/device", adapter.text);
    port.number = (uint8_t)strtol(colon + 1, NULL, 10);
    move_near(device.text);
    if (open_device(&port, adapter.text, heartbeat, state) || find_address(&port, state) ||
        register_memory(&port, (int)bws_read_field("", "%s/numa_node", device.text), state) ||
        create_queues(&port, state))
        return NULL;
    state->address = port.address;
    return &port;
}

static int await_notes(const bws_port *port, struct ibv_qp *connection)
{
    for (int note = 0; note < BWS_PORT_NOTES; note++) {
        struct ibv_sge place = {(uintptr_t)&port->memory->notes_in[note], sizeof(bws_transfer),
                                port->region->lkey};
        struct ibv_recv_wr request = {.sg_list = &place, .num_sge = 1}, *refused;
        if (ibv_post_recv(connection, &request, &refused))
            return -1;
    }
    return 0;
}

static void end_earlier_rounds(bws_port *port, int round)
{
    while (round--) {
        if (port->queue_pairs[round])
            port->verbs.destroy_qp(port->queue_pairs[round]);
        port->queue_pairs[round] = NULL;
    }
    for (struct ibv_wc stale; ibv_poll_cq(port->completions, 1, &stale) > 0;)
        continue;
}

struct ibv_qp *bws_port_connect(bws_port *port, const bws_port_order *order)
{
    end_earlier_rounds(port, order->round);
    const bws_port_address *peer = &order->peer;
    bool is_global = port->address.needs_gid || peer->needs_gid;
    /* A partner with this port's own address is on another network. The adapter would loop the
     * packets back, and like hosts give their queue pairs the same numbers. */
    if (is_global ? !memcmp(peer->gid, port->address.gid, sizeof peer->gid)
                  : peer->lid == port->address.lid)
        return NULL;
    struct ibv_qp *connection = port->queue_pairs[order->round];
    struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT,
                               .pkey_index = port->pkey_index,
                               .port_num = port->number,
                               .qp_access_flags = IBV_ACCESS_REMOTE_WRITE};
    struct ibv_qp_attr receive = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = (enum ibv_mtu)BWS_MIN(port->address.mtu, peer->mtu),
        .dest_qp_num = peer->queue_pairs[order->round],
        .max_dest_rd_atomic = 1,
        .min_rnr_timer = RNR_TIMER,
        .ah_attr = {.grh = {.sgid_index = port->gid_index, .hop_limit = HOP_LIMIT},
                    .dlid = peer->lid,
                    .is_global = is_global,
                    .port_num = port->number}};
    memcpy(receive.ah_attr.grh.dgid.raw, peer->gid, sizeof peer->gid);
    struct ibv_qp_attr send = {.qp_state = IBV_QPS_RTS,
                               .timeout = ACK_TIMEOUT,
                               .retry_cnt = RETRIES,
                               .rnr_retry = RETRIES,
                               .max_rd_atomic = 1};
    /* On RoCE the second step looks up the peer's MAC address, and fails if nothing answers. */
    if (!connection ||
        port->verbs.modify_qp(connection, &init,
                              IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                                  IBV_QP_ACCESS_FLAGS) ||
        await_notes(port, connection) ||
        port->verbs.modify_qp(connection, &receive,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
                                  IBV_QP_MIN_RNR_TIMER) ||
        port->verbs.modify_qp(connection, &send,
                              IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                  IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC))
        return NULL;
    return connection;
}

void bws_port_break_off(const bws_port *port, struct ibv_qp *connection)
{
    port->verbs.modify_qp(connection, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
}
