#include "cluster/root_network.h"

#include "cluster/mpi_transport.h"
#include "cluster/network.h"
#include "judge/explain/network_advice.h"
#include "model/switch_path.h"
#include "util/signals.h"

/* For all but the closing rounds. The ports' budget includes the time of MPI's rounds. */
#define BUDGET_NS (13 * BWS_SECOND)
#define PORTS_BUDGET_NS (18 * BWS_SECOND)
#define OPENING_NS (3 * BWS_MAX_STALL_NS)
/* The time for an order to reach a sleeping rank, and for the latency pings. */
#define START_MARGIN_NS (100 * BWS_MILLISECOND)
#define REPORT_NS (500 * BWS_MILLISECOND)
#define LAST_ROWS_NS (3 * BWS_SECOND)

struct bws_root_network {
    bws_network books, ports; /* of the ranks over MPI, whose rounds come first, and of the ports */
    bws_network *current;
    bws_net_host **ports_of_host; /* by the root's index; NULL where it has none */
    bws_net_device **device_of_rank;
    enum { BETWEEN_ROUNDS, IN_ROUND, OPENING, ENDING } step;
    size_t awaited; /* reports still to come in this step */
    int64_t began_ns, round_began_ns, step_timeout_ns;
    int64_t broadcast_ns, round_ns; /* what the last round took */
};

static bws_host_record *record_of(const bws_root *root, const bws_net_host *host)
{
    return &root->hosts.at[root->ranks[host->leader_rank].host_index];
}

static void list_ports(bws_root *root)
{
    struct bws_root_network *network = root->network;
    network->current = &network->books;
    network->ports = bws_network_of_ports(&network->books);
    network->ports_of_host = bws_alloc(root->hosts.count, sizeof(bws_net_host *));
    BWS_EACH (host, network->ports.hosts)
        network->ports_of_host[record_of(root, host) - root->hosts.at] = host;
}

static void take_result(struct bws_root_network *network, bws_net_device *device,
                        const bws_pair_result *result)
{
    if (network->step != IN_ROUND || result->round != network->current->rounds - 1 ||
        (network->current == &network->ports) != (device->port != NULL) ||
        !(device->met >> result->round & 1) || device->has_reported)
        return;
    device->result = *result;
    device->has_reported = true;
    network->awaited--;
}

static void take_port_state(struct bws_root_network *network, bws_net_device *device,
                            const bws_port_state *state)
{
    bws_net_port *port = device->port;
    /* One that opens after the rounds began has missed those that would clear it. */
    if (network->step == OPENING || state->status != BWS_DEVICE_OK)
        port->state = *state;
    network->awaited -= network->step == OPENING && !port->has_answered;
    port->has_answered = true;
    if (state->status != BWS_DEVICE_OK)
        take_result(network, device, &device->result);
}

bool bws_root_begin_network(bws_root *root)
{
    const bws_session_config *config = root->session->config;
    if (!config->surveys_network)
        return false;
    bws_survey_sort(root->survey);
    bws_network books = {root->survey, .tolerance = config->tolerance ? *config->tolerance : 0};
    BWS_EACH (host, root->hosts) {
        const bws_host *row = bws_survey_find_host(root->survey, host->name, 1);
        if (row->status == BWS_HOST_OK)
            bws_network_add_host(&books, row, host->ranks.at,
                                 host->last_report.silent_rank < 0 ? host->ranks.count : 1);
    }
    const char *obstacle = root->stop_reason                           ? root->stop_reason
                           : bws_root_now_ns(root) > root->deadline_ns ? BWS_DEADLINE_PASSED
                           : books.hosts.count < 2                     ? "it takes two hosts"
                                                                       : NULL;
    if (obstacle) {
        root->survey->runs.at[0].complete &= root->hosts.count < 2;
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
    list_ports(root);
    int64_t longest_ns =
        BWS_MAX_ROUNDS * (BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS + 3 * BWS_SECOND) + BWS_SILENCE_NS;
    longest_ns *= root->network->ports.hosts.count ? 2 : 1;
    if (!config->deadline_ns) /* else the ranks know already how long to wait */
        bws_root_tell_leaders(root, BWS_EXTEND_TIMEOUT, 0, &longest_ns, sizeof longest_ns);
    return true;
}

void bws_root_take_network_report(bws_root *root, bws_host_record *host, const bws_message *message)
{
    struct bws_root_network *network = root->network;
    if (!network)
        return;
    if (message->type == BWS_ROUNDS_END) {
        network->awaited--;
        return;
    }
    const bws_pair_result *result = message->data;
    if (message->type != BWS_PAIR_RESULT) {
        bws_net_device *device =
            &network->ports_of_host[host - root->hosts.at]->devices.at[message->subject];
        if (message->type == BWS_PORT_STATE)
            take_port_state(network, device, message->data);
        else
            take_result(network, device, result);
        return;
    }
    if (message->subject)
        host->problem = bws_intern(root->survey->names, bws_stop_reason(message->subject).text);
    host->has_stuck_send |=
        result->sent.status == BWS_TIMEOUT || result->received.status == BWS_TIMEOUT;
    take_result(network, network->device_of_rank[message->from], result);
}

static bws_pair_order order_for(const bws_network *books, const bws_net_host *host,
                                const bws_net_device *device, const bws_net_device *peer,
                                int64_t instant_ns)
{
    int round = books->rounds - 1;
    const bws_net_host *partner = &books->hosts.at[host->partners[round]];
    bws_pair_order order = {round,
                            device->rank,
                            peer->rank,
                            bws_sends_first(books, host, round),
                            instant_ns,
                            (int32_t)(device - host->devices.at),
                            .earlier_rounds = books->earlier_rounds,
                            .switches = bws_switches_between(host->switches, partner->switches)};
    if (peer->port)
        order.peer_address = peer->port->state.address;
    BWS_FORMAT(order.device, "%s", device->name);
    BWS_FORMAT(order.peer_device, "%s", peer->name);
    BWS_FORMAT(order.peer_host.text, "%s", partner->name);
    return order;
}

static void send_orders(bws_root *root)
{
    struct bws_root_network *network = root->network;
    const bws_network *books = network->current;
    int round = books->rounds - 1,
        type = books == &network->ports ? BWS_PORT_ORDERS : BWS_PAIR_ORDERS;
    int64_t now = bws_root_now_ns(root);
    int64_t instant_ns =
        now + START_MARGIN_NS +
        BWS_MIN(2 * BWS_MAX(network->broadcast_ns, root->broadcast_ns), BWS_SECOND);
    BWS_LIST(bws_pair_order) orders = {0};
    network->awaited = 0;
    BWS_EACH (host, books->hosts) {
        orders.count = 0;
        for (size_t i = 0; i < host->devices.count; i++) {
            const bws_net_device *peer = bws_network_peer(books, host, i, round);
            if (peer)
                BWS_PUSH(orders, order_for(books, host, &host->devices.at[i], peer, instant_ns));
        }
        if (orders.count)
            bws_send(root->session, host->leader_rank, BWS_FROM_ROOT, type, 0, orders.at,
                     orders.count * sizeof *orders.at);
        network->awaited += orders.count;
    }
    free(orders.at);
    network->step = IN_ROUND;
    network->round_began_ns = now;
    network->step_timeout_ns = instant_ns + BWS_EXCHANGE_NS + BWS_PAIR_TIMEOUT_NS + REPORT_NS;
    network->broadcast_ns = bws_root_now_ns(root) - now;
}

static bool begin_round(bws_root *root)
{
    struct bws_root_network *network = root->network;
    bool is_of_ports = network->current == &network->ports;
    int64_t left_ns =
        network->began_ns + (is_of_ports ? PORTS_BUDGET_NS : BUDGET_NS) - bws_root_now_ns(root);
    if (!bws_network_begin_round(network->current, left_ns > network->round_ns))
        return false;
    int rounds = network->current->rounds,
        expected = BWS_MAX(rounds, BWS_NEAR_ROUNDS + BWS_MAX_FAR_ROUNDS);
    const bws_session_hooks *hooks = &root->session->config->hooks;
    hooks->progress(hooks->context, (size_t)rounds - 1, (size_t)expected,
                    is_of_ports ? "RDMA ports" : "network",
                    (expected - rounds + 1) * (START_MARGIN_NS + BWS_EXCHANGE_NS));
    send_orders(root);
    return true;
}

/* Has the leaders start a worker for each port that is up. Returns false if that is not due. */
static bool open_ports(bws_root *root)
{
    struct bws_root_network *network = root->network;
    if (network->current == &network->ports || !network->ports.hosts.count)
        return false;
    network->current = &network->ports;
    network->ports.earlier_rounds = network->books.rounds;
    network->awaited = 0;
    BWS_EACH (host, network->ports.hosts) {
        bws_phrase names[BWS_MAX_PORTS];
        for (size_t i = 0; i < host->devices.count; i++) {
            bws_net_port *port = host->devices.at[i].port;
            names[i] = bws_phrase_of("%s", port->is_up ? port->name : "");
            port->has_answered = !port->is_up || host->is_silent;
            network->awaited += !port->has_answered;
        }
        if (!host->is_silent)
            bws_send(root->session, host->leader_rank, BWS_FROM_ROOT, BWS_OPEN_PORTS, 0, names,
                     host->devices.count * sizeof *names);
    }
    network->step = OPENING;
    network->step_timeout_ns = bws_root_now_ns(root) + OPENING_NS;
    return true;
}

/* A host's ports share its fate. */
static void pass_on_to_ports(const bws_root *root, const bws_net_host *host)
{
    bws_net_host *ports = root->network->ports_of_host[record_of(root, host) - root->hosts.at];
    if (!ports)
        return;
    ports->is_silent = host->is_silent;
    ports->is_blameless = host->is_blameless;
    ports->crash = host->crash;
}

/* A crash or a signal that took the host out of the rounds; else NULL. */
static const char *mishap_of(const bws_root *root, const bws_net_host *host)
{
    BWS_EACH (device, host->devices) {
        int signal_number = root->ranks[device->rank].crash_signal;
        if (signal_number)
            return bws_intern(root->survey->names,
                              bws_crash_text(device->rank, signal_number).text);
    }
    return record_of(root, host)->problem;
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
        int64_t limit_ns = is_overdue ? 3 * BWS_HEARTBEAT_NS / 2 : BWS_OVERDUE_NS;
        host->crash = mishap_of(root, host);
        host->is_silent = host->crash || (record != root->hosts.at && silence_ns > limit_ns);
        pass_on_to_ports(root, host);
        if (host->is_silent && !host->crash)
            shortest_ns = BWS_MIN(shortest_ns, silence_ns);
    }
    return shortest_ns;
}

/* Marks each host whose rounds did not end well, and says whether its silence counts against it. */
static void record_host(bws_root *root, bws_net_host *host)
{
    bws_host_record *record = record_of(root, host);
    bws_host *row = bws_survey_find_host(root->survey, host->name, 1);
    host->is_blameless = record->silence != BWS_OWN_SILENCE || host->crash;
    pass_on_to_ports(root, host);
    if (host->is_silent && (!record->problem || record->has_crashed))
        record->last_report.silent_rank = host->leader_rank;
    if (record->silence == BWS_SHARED_SILENCE) {
        bws_root_cut_off(root, record, " during the network rounds");
    } else if ((host->is_silent && host->is_blameless) || root->stop_reason) {
        row->status = BWS_HOST_STOPPED;
        row->reason =
            host->crash ? host->crash
            : root->stop_reason
                ? root->stop_reason
                : bws_intern(
                      root->survey->names,
                      "its rank fell silent in the network rounds, perhaps because MPI aborted it");
    }
    root->survey->runs.at[0].complete &= row->status == BWS_HOST_OK && !host->is_silent;
}

static void finish(bws_root *root)
{
    struct bws_root_network *network = root->network;
    bws_survey_sort(root->survey);
    bws_root_weigh_silences(root);
    BWS_EACH (host, network->books.hosts)
        record_host(root, host);
    bws_network_add_rows(&network->books, root->stop_reason);
    if (network->ports.hosts.count)
        bws_network_add_rows(&network->ports, root->stop_reason);
    bws_strings advice = bws_network_advice(root->survey);
    BWS_EACH (text, advice)
        bws_root_say(root, "warning: %s", *text);
    bws_phrase why_no_rdma = advice.count ? bws_mpi_why_no_rdma() : (bws_phrase){""};
    if (*why_no_rdma.text)
        bws_root_say(root, "%s", why_no_rdma.text);
    bws_strings_free(&advice);
    bws_network_free(&network->books);
    bws_network_free(&network->ports);
    free(network->ports_of_host);
    free(network->device_of_rank);
    free(network);
    root->network = NULL;
}

static void end_round(bws_root *root)
{
    struct bws_root_network *network = root->network;
    BWS_EACH (host, network->current->hosts)
        BWS_EACH (device, host->devices)
            record_of(root, host)->lacks_results |= device->met && !device->has_reported;
    bws_network_end_round(network->current, root->stop_reason != NULL);
    network->round_ns = bws_root_now_ns(root) - network->round_began_ns;
    network->step = BETWEEN_ROUNDS;
}

/* Has the hosts read their error counters again, now that the links have carried data. */
static void ask_for_last_rows(bws_root *root)
{
    struct bws_root_network *network = root->network;
    network->awaited = 0;
    BWS_EACH (host, network->books.hosts)
        if (!host->is_silent) {
            bws_send(root->session, host->leader_rank, BWS_FROM_ROOT, BWS_ROUNDS_END, 0, NULL, 0);
            network->awaited++;
        }
    network->step = ENDING;
    network->step_timeout_ns =
        bws_root_now_ns(root) + LAST_ROWS_NS + (int64_t)network->awaited * 100 * BWS_MICROSECOND;
}

bool bws_root_tend_network(bws_root *root)
{
    struct bws_root_network *network = root->network;
    int64_t now = bws_root_now_ns(root);
    int stop_signal = root->session->clock.stop_signal();
    if (stop_signal || now > root->deadline_ns) {
        network->step_timeout_ns = BWS_MIN(network->step_timeout_ns, now + REPORT_NS);
        if (network->step != ENDING)
            root->stop_reason =
                bws_intern(root->survey->names,
                           stop_signal ? bws_stop_reason(stop_signal).text : BWS_DEADLINE_PASSED);
    }
    if (network->step != BETWEEN_ROUNDS && network->awaited && now < network->step_timeout_ns)
        return true;
    if (network->step == IN_ROUND)
        end_round(root);
    if (network->step == OPENING)
        network->step = BETWEEN_ROUNDS;
    if (network->step == BETWEEN_ROUNDS) {
        int64_t silence_ns = find_silent_hosts(root);
        if (!root->stop_reason) {
            /* A silence is proven once the other hosts have reported beyond its limit. */
            if (!begin_round(root) && !open_ports(root) &&
                silence_ns >= root->session->stall_ns + BWS_OVERDUE_NS)
                ask_for_last_rows(root);
            return true;
        }
    }
    finish(root);
    return false;
}
