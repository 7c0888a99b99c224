#include "cluster/root_network.h"

#include "cluster/mpi_transport.h"
#include "cluster/network.h"
#include "judge/explain/network_advice.h"
#include "util/signals.h"

#define BUDGET_NS (13 * BWS_SECOND) /* for all but the closing rounds */
/* The time for an order to reach a sleeping rank, and for the latency pings. */
#define START_MARGIN_NS (100 * BWS_MILLISECOND)
#define REPORT_NS (500 * BWS_MILLISECOND)
#define SILENCE_NS (5 * BWS_HEARTBEAT_NS / 2)

struct bws_root_network {
    bws_network books;
    bws_net_device **device_of_rank;
    size_t awaited; /* results still to come in this round */
    bool is_in_round;
    int64_t began_ns, round_began_ns, round_timeout_ns;
    int64_t broadcast_ns, round_ns; /* what the last round took */
};

static bws_host_record *record_of(const bws_root *root, const bws_net_host *host)
{
    return &root->hosts.at[root->ranks[host->leader_rank].host_index];
}

bool bws_root_begin_network(bws_root *root, int64_t timeout_ns)
{
    const bws_session_config *config = root->session->config;
    if (!config->surveys_network)
        return false;
    bws_survey_sort(root->survey);
    bws_network books = {root->survey};
    BWS_EACH (host, root->hosts) {
        const bws_host *row = bws_survey_find_host(root->survey, host->name, 1);
        if (row->status == BWS_HOST_OK)
            bws_network_add_host(&books, row, host->ranks.at,
                                 host->last_report.silent_rank < 0 ? host->ranks.count : 1);
    }
    bws_run *run = root->survey->runs.at;
    int32_t was_complete = run->complete;
    run->complete = 0; /* so that a job killed during the rounds leaves an incomplete survey */
    const char *obstacle = root->stop_reason                           ? root->stop_reason
                           : bws_root_now_ns(root) > root->deadline_ns ? BWS_DEADLINE_PASSED
                           : books.hosts.count < 2                     ? "it takes two hosts"
                           : !config->hooks.keep(config->hooks.context, root->survey, timeout_ns)
                               ? "the survey so far could not be saved"
                               : NULL;
    run->complete = was_complete && (!obstacle || root->hosts.count < 2);
    if (obstacle) {
        bws_root_say(root, "warning: the network is not measured: %s", obstacle);
        bws_network_free(&books);
        return false;
    }
    root->network =
        bws_duplicate(&(struct bws_root_network){.books = books, .began_ns = bws_root_now_ns(root)},
                      sizeof *root->network);
    root->network->device_of_rank =
        bws_alloc((size_t)root->session->transport.size, sizeof(bws_net_device *));
    BWS_EACH (host, books.hosts)
        BWS_EACH (device, host->devices)
            root->network->device_of_rank[device->rank] = device;
    int64_t longest_ns =
        BWS_MAX_ROUNDS * (BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS + 3 * BWS_SECOND) + BWS_SILENCE_NS;
    bws_root_tell_leaders(root, BWS_EXTEND_TIMEOUT, 0, &longest_ns, sizeof longest_ns);
    return true;
}

void bws_root_take_pair_result(bws_root *root, const bws_message *message)
{
    struct bws_root_network *network = root->network;
    const bws_pair_result *result = message->data;
    bws_net_device *device = network ? network->device_of_rank[message->from] : NULL;
    if (!device || !network->is_in_round || result->round != network->books.rounds - 1 ||
        device->has_reported)
        return;
    device->result = *result;
    device->has_reported = true;
    network->awaited--;
}

static void send_orders(bws_root *root)
{
    struct bws_root_network *network = root->network;
    int round = network->books.rounds - 1;
    int64_t now = bws_root_now_ns(root);
    int64_t instant_ns =
        now + START_MARGIN_NS +
        BWS_MIN(2 * BWS_MAX(network->broadcast_ns, root->broadcast_ns), BWS_SECOND);
    BWS_LIST(bws_pair_order) orders = {0};
    network->awaited = 0;
    BWS_EACH (host, network->books.hosts) {
        orders.count = 0;
        bool sends_first = bws_sends_first(&network->books, host, round);
        for (size_t i = 0; i < host->devices.count; i++) {
            const bws_net_device *peer = bws_network_peer(&network->books, host, i, round);
            if (peer)
                BWS_PUSH(orders, (bws_pair_order){round, host->devices.at[i].rank, peer->rank,
                                                  sends_first, instant_ns});
        }
        if (orders.count)
            bws_send(root->session, host->leader_rank, BWS_FROM_ROOT, BWS_PAIR_ORDERS, 0, orders.at,
                     orders.count * sizeof *orders.at);
        network->awaited += orders.count;
    }
    free(orders.at);
    network->is_in_round = true;
    network->round_began_ns = now;
    network->round_timeout_ns = instant_ns + BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS + REPORT_NS;
    network->broadcast_ns = bws_root_now_ns(root) - now;
}

static bool begin_round(bws_root *root)
{
    struct bws_root_network *network = root->network;
    int64_t now = bws_root_now_ns(root), left_ns = BUDGET_NS - (now - network->began_ns);
    if (!bws_network_begin_round(&network->books, left_ns > network->round_ns))
        return false;
    int rounds = network->books.rounds,
        expected = BWS_MAX(rounds, BWS_NEAR_ROUNDS + BWS_MAX_FAR_ROUNDS);
    const bws_session_hooks *hooks = &root->session->config->hooks;
    hooks->progress(hooks->context, (size_t)rounds - 1, (size_t)expected, "network",
                    (expected - rounds + 1) * (START_MARGIN_NS + BWS_EXCHANGE_NS));
    send_orders(root);
    return true;
}

static const char *crash_on(const bws_root *root, const bws_net_host *host)
{
    BWS_EACH (device, host->devices) {
        int signal_number = root->ranks[device->rank].crash_signal;
        if (signal_number)
            return bws_intern(root->survey->names,
                              bws_crash_text(device->rank, signal_number).text);
    }
    return record_of(root, host)->has_crashed ? record_of(root, host)->problem : NULL;
}

/* Returns the shortest silence among the hosts that are silent, or INT64_MAX. */
static int64_t find_silent_hosts(bws_root *root)
{
    int64_t shortest_ns = INT64_MAX;
    BWS_EACH (host, root->network->books.hosts) {
        const bws_host_record *record = record_of(root, host);
        int64_t silence_ns = root->awake_ns - record->heard_ns;
        /* A host that missed a round's report counts as silent sooner. */
        bool is_overdue = false;
        BWS_EACH (device, host->devices)
            is_overdue |= device->met && !device->has_reported;
        int64_t limit_ns = is_overdue ? 3 * BWS_HEARTBEAT_NS / 2 : SILENCE_NS;
        host->crash = crash_on(root, host);
        host->is_silent = host->crash || (record != root->hosts.at && silence_ns > limit_ns);
        if (host->is_silent && !host->crash)
            shortest_ns = BWS_MIN(shortest_ns, silence_ns);
    }
    return shortest_ns;
}

/* A silent host is blamed only if another host on its switch and most hosts overall still answer.
 * Otherwise the break may be at a switch, or at the root. */
static void weigh_silences(bws_root *root)
{
    bws_net_host *hosts = root->network->books.hosts.at;
    size_t count = root->network->books.hosts.count, silent = 0;
    for (size_t i = 0; i < count; i++)
        silent += hosts[i].is_silent;
    for (size_t first = 0, end; first < count; first = end) {
        bool any_answers = false;
        for (end = first; end < count && hosts[end].switches == hosts[first].switches; end++)
            any_answers |= !hosts[end].is_silent;
        for (bws_net_host *host = hosts + first; host < hosts + end; host++) {
            if (!host->is_silent)
                continue;
            bws_host_record *record = record_of(root, host);
            record->last_report.silent_rank = host->leader_rank;
            host->is_blameless =
                !any_answers || 2 * silent >= count || host->crash || root->stop_reason;
            root->survey->runs.at[0].complete = 0;
        }
    }
}

static void finish(bws_root *root)
{
    struct bws_root_network *network = root->network;
    weigh_silences(root);
    bws_network_add_rows(&network->books, root->stop_reason);
    root->survey->runs.at[0].complete &= !root->stop_reason;
    bws_strings advice = bws_network_advice(root->survey);
    BWS_EACH (text, advice)
        bws_root_say(root, "warning: %s", *text);
    bws_phrase why_no_rdma = advice.count ? bws_mpi_why_no_rdma() : (bws_phrase){""};
    if (*why_no_rdma.text)
        bws_root_say(root, "%s", why_no_rdma.text);
    bws_strings_free(&advice);
    bws_network_free(&network->books);
    free(network->device_of_rank);
    free(network);
    root->network = NULL;
}

bool bws_root_tend_network(bws_root *root)
{
    struct bws_root_network *network = root->network;
    int64_t now = bws_root_now_ns(root);
    int stop_signal = root->session->clock.stop_signal();
    if (stop_signal || now > root->deadline_ns)
        root->stop_reason =
            bws_intern(root->survey->names,
                       stop_signal ? bws_stop_reason(stop_signal).text : BWS_DEADLINE_PASSED);
    if (network->is_in_round) {
        if (network->awaited && now < network->round_timeout_ns && !root->stop_reason)
            return true;
        bws_network_end_round(&network->books, root->stop_reason != NULL);
        network->round_ns = now - network->round_began_ns;
        network->is_in_round = false;
    }
    int64_t silence_ns = find_silent_hosts(root);
    if (!root->stop_reason && (begin_round(root) || silence_ns < root->session->stall_ns))
        return true;
    finish(root);
    return false;
}
