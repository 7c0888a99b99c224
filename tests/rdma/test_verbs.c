/* What a port asks of a scripted libibverbs, on the kinds of link that soft-RoCE cannot show. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>

#include "rdma/port.h"
#include "unit/testing.h"

#define TABLE_LENGTH 6

typedef struct {
    const char *library; /* a real one to load in place of the script */
    enum ibv_transport_type transport;
    bool is_ethernet, needs_grh;
    uint16_t lid, keys[TABLE_LENGTH];
    enum ibv_mtu mtu;
    const char *gids[TABLE_LENGTH]; /* on Ethernet, RoCE v1 at the even places and v2 at the odd */
} scripted_port;

static scripted_port script;
static struct ibv_qp_attr asked[IBV_QPS_RTS + 1];

static struct ibv_device **get_device_list(int *count)
{
    static struct ibv_device device = {.name = "scripted"}, *all[] = {&device, NULL};
    device.transport_type = script.transport;
    if (count)
        *count = 1;
    return all;
}

static void free_device_list(struct ibv_device **all)
{
    (void)all;
}

static int poll_cq(struct ibv_cq *queue, int most, struct ibv_wc *done)
{
    (void)queue, (void)most, (void)done;
    return 0;
}

static int post_recv(struct ibv_qp *pair, struct ibv_recv_wr *request, struct ibv_recv_wr **refused)
{
    (void)pair, (void)request, (void)refused;
    return 0;
}

static struct ibv_context context = {.ops = {.poll_cq = poll_cq, .post_recv = post_recv}};

static struct ibv_context *open_device(struct ibv_device *device)
{
    (void)device;
    return &context;
}

static int query_port(struct ibv_context *of, uint8_t number, struct _compat_ibv_port_attr *link)
{
    (void)of, (void)number;
    *(struct ibv_port_attr *)link = (struct ibv_port_attr){
        .state = IBV_PORT_ACTIVE,
        .active_mtu = script.mtu,
        .gid_tbl_len = TABLE_LENGTH,
        .pkey_tbl_len = TABLE_LENGTH,
        .lid = script.lid,
        .link_layer = script.is_ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
        .flags = script.needs_grh ? IBV_QPF_GRH_REQUIRED : 0};
    return 0;
}

static int query_gid(struct ibv_context *of, uint32_t number, uint32_t index,
                     struct ibv_gid_entry *entry, uint32_t flags, size_t size)
{
    (void)of, (void)number, (void)flags, (void)size;
    if (!script.gids[index])
        return ENODATA;
    assert_int_equal(inet_pton(AF_INET6, script.gids[index], entry->gid.raw), 1);
    entry->gid_type = !script.is_ethernet ? IBV_GID_TYPE_IB
                      : index % 2         ? IBV_GID_TYPE_ROCE_V2
                                          : IBV_GID_TYPE_ROCE_V1;
    return 0;
}

static int query_pkey(struct ibv_context *of, uint8_t number, int index, __be16 *key)
{
    (void)of, (void)number;
    *key = htons(script.keys[index]);
    return 0;
}

static struct ibv_pd *alloc_pd(struct ibv_context *of)
{
    (void)of;
    static struct ibv_pd domain;
    return &domain;
}

static struct ibv_mr *reg_mr(struct ibv_pd *domain, void *start, size_t bytes, uint64_t address,
                             unsigned access)
{
    (void)domain, (void)start, (void)bytes, (void)address, (void)access;
    static struct ibv_mr region;
    return &region;
}

static struct ibv_comp_channel *create_comp_channel(struct ibv_context *of)
{
    (void)of;
    static struct ibv_comp_channel channel = {.fd = -1};
    if (channel.fd < 0)
        channel.fd = open("/dev/null", O_RDONLY);
    return &channel;
}

static struct ibv_cq *create_cq(struct ibv_context *of, int entries, void *tag,
                                struct ibv_comp_channel *channel, int vector)
{
    (void)of, (void)entries, (void)tag, (void)channel, (void)vector;
    static struct ibv_cq queue = {.context = &context};
    return &queue;
}

static struct ibv_qp *create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted)
{
    (void)domain, (void)wanted;
    static struct ibv_qp pair = {.context = &context};
    return &pair;
}

static int modify_qp(struct ibv_qp *pair, struct ibv_qp_attr *attributes, int mask)
{
    (void)pair, (void)mask;
    asked[attributes->qp_state] = *attributes;
    return 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(bws_load_verbs) __real_bws_load_verbs, __wrap_bws_load_verbs;
void *__real_dlopen(const char *name, int flags), *__wrap_dlopen(const char *name, int flags);

void *__wrap_dlopen(const char *name, int flags)
{
    (void)name;
    return __real_dlopen(script.library, flags);
}

const char *__wrap_bws_load_verbs(bws_verbs *verbs)
{
    if (script.library)
        return __real_bws_load_verbs(verbs);
    *verbs = (bws_verbs){get_device_list,
                         free_device_list,
                         open_device,
                         query_port,
                         query_gid,
                         query_pkey,
                         alloc_pd,
                         reg_mr,
                         create_comp_channel,
                         create_cq,
                         .create_qp = create_qp,
                         .modify_qp = modify_qp};
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bws_port_state last_state;

/* A worker has one port, so this takes a copy and leaves it blank for the next. */
static bws_port opened(scripted_port as)
{
    script = as;
    last_state = (bws_port_state){BWS_DEVICE_OK};
    bws_port copy = {0}, *port = bws_port_open("scripted:1", &(bws_heartbeat){0}, &last_state);
    assert_int_equal(port != NULL, last_state.status == BWS_DEVICE_OK);
    if (port) {
        copy = *port;
        *port = (bws_port){0};
    }
    return copy;
}

static bool connects(bws_port own, bws_port peer)
{
    memset(asked, 0, sizeof asked);
    return bws_port_connect(&own, &(bws_port_order){.peer = peer.address}) != NULL;
}

static bws_port infiniband(uint16_t lid, const char *gid, bool needs_grh)
{
    return opened((scripted_port){.lid = lid, .gids = {gid}, .needs_grh = needs_grh});
}

static bws_port roce(const char *gid)
{
    return opened((scripted_port){.is_ethernet = true, .gids = {gid, gid}});
}

TEST(a_port_that_verbs_cannot_drive_is_excluded_with_the_cause)
{
    static const struct {
        scripted_port port;
        const char *cause;
    } rows[] = {{{"libabsent.so.1"}, "it needs libibverbs 32 or later: libabsent.so.1"},
                {{"libm.so.6"}, "undefined symbol: ibv_"},
                {{.transport = IBV_TRANSPORT_IWARP}, "neither InfiniBand nor RoCE"},
                {{.transport = IBV_TRANSPORT_UNSPECIFIED}, "neither InfiniBand nor RoCE"}, /* EFA */
                {{.is_ethernet = true}, "no address"}};
    EACH_ROW (row, rows) {
        opened(row->port);
        assert_int_equal(last_state.status, BWS_DEVICE_EXCLUDED);
        assert_contains(last_state.reason, row->cause);
    }
}

TEST(infiniband_goes_by_the_lid_in_a_full_partition_with_the_smaller_mtu)
{
    scripted_port own = {.lid = 7, .keys = {0x7fff, 0x8000, 0x8012}, IBV_MTU_4096, {"fe80::7"}},
                  peer = {.lid = 9, .keys = {0x8012}, IBV_MTU_2048, {"fe80::9"}};
    assert_true(connects(opened(own), opened(peer)));
    assert_int_equal(asked[IBV_QPS_INIT].pkey_index, 2);
    assert_int_equal(asked[IBV_QPS_RTR].path_mtu, IBV_MTU_2048);
    assert_int_equal(asked[IBV_QPS_RTR].ah_attr.dlid, 9);
    assert_false(asked[IBV_QPS_RTR].ah_attr.is_global);
    peer.needs_grh = true;
    assert_true(connects(opened(own), opened(peer)));
    assert_true(asked[IBV_QPS_RTR].ah_attr.is_global);
    assert_int_equal(asked[IBV_QPS_RTR].ah_attr.grh.dgid.raw[15], 9);
}

TEST(roce_goes_by_the_gid_that_reaches_farthest)
{
    static const struct {
        const char *second, *third;
        int index;
    } rows[] = {{NULL, NULL, 1},
                {"2001:db8::1", NULL, 3},
                {"2001:db8::1", "::ffff:192.0.2.1", 5},
                {"::ffff:192.0.2.1", "::ffff:198.51.100.1", 3},
                {"::ffff:169.254.3.4", NULL, 3},
                {"::ffff:169.254.3.4", "::ffff:192.0.2.1", 5}};
    EACH_ROW (row, rows) {
        scripted_port own = {
            .is_ethernet = true,
            .gids = {"fe80::1", "fe80::1", row->second, row->second, row->third, row->third}};
        assert_true(connects(opened(own), roce("::ffff:192.0.2.2")));
        assert_true(asked[IBV_QPS_RTR].ah_attr.is_global);
        assert_int_equal(asked[IBV_QPS_RTR].ah_attr.grh.sgid_index, row->index);
    }
}

TEST(a_port_does_not_connect_to_its_own_address)
{
    assert_false(connects(infiniband(1, "fe80::7", false), infiniband(1, "fe80::9", false)));
    assert_false(connects(roce("::ffff:192.0.2.1"), roce("::ffff:192.0.2.1")));
    /* The virtual ports of one adapter share its LID. */
    assert_true(connects(infiniband(1, "fe80::7", true), infiniband(1, "fe80::9", true)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_that_verbs_cannot_drive_is_excluded_with_the_cause),
        cmocka_unit_test(infiniband_goes_by_the_lid_in_a_full_partition_with_the_smaller_mtu),
        cmocka_unit_test(roce_goes_by_the_gid_that_reaches_farthest),
        cmocka_unit_test(a_port_does_not_connect_to_its_own_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
