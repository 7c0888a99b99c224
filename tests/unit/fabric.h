/* A switched tree, on which the root's own rounds are played. Flows share a link evenly. */
#ifndef BWS_TESTS_FABRIC_H
#define BWS_TESTS_FABRIC_H

#include "cluster/network.h"
#include "fleet.h"

#define LINK (10 * GB)
#define LEAVES_A_POD 16

typedef struct {
    double sends, receives; /* shares of LINK; 0 lets nothing through */
    bool corrupts;
    int from_round;  /* before which it is sound */
    double delay_ns; /* that it adds to each latency */
    double luck;     /* the share of its transfers that are sound all the same */
} port;

typedef struct {
    int hosts, hosts_a_leaf;
    double oversubscription; /* at each level of the tree */
    double noise;
    bool hides_switches;
    uint64_t seed;
    port *ports;
    double *uplinks; /* each leaf's share of the design */
    double hop_ns;   /* the latency of each switch */
    /* Where given, these replace the tree: by sender and receiver, as shares of LINK and in ns. */
    const double *rates, *latencies;
    int ranks;  /* that share each host's port unevenly; 0 for one */
    int rounds; /* that the survey took */
} fabric;

static inline fabric with_sound_links(fabric f)
{
    f.ports = bws_alloc((size_t)f.hosts, sizeof *f.ports);
    f.uplinks = bws_alloc((size_t)f.hosts, sizeof *f.uplinks);
    for (int i = 0; i < f.hosts; i++) {
        f.ports[i] = (port){1, 1};
        f.uplinks[i] = 1;
    }
    return f;
}

static inline int number_of(const char *host)
{
    return (int)strtol(host + strlen("cn"), NULL, 10);
}

typedef struct {
    int leaf[BWS_DIRECTIONS], pod[BWS_DIRECTIONS];
} flow_counts;

static inline double uniform_draw(uint64_t *seed)
{
    return ldexp((double)next_random(seed), -64);
}

static inline double normal_draw(uint64_t *seed)
{
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += uniform_draw(seed);
    return sum;
}

static inline bws_transfer transfer_between(fabric *f, const flow_counts *flows, int from, int to,
                                            int round)
{
    const port sound = {1, 1};
    port sender = round < f->ports[from].from_round ? sound : f->ports[from];
    port receiver = round < f->ports[to].from_round ? sound : f->ports[to];
    double share = fmin(sender.sends, receiver.receives);
    if (fmin(share, fmin(sender.receives, receiver.sends)) == 0)
        return (bws_transfer){BWS_TIMEOUT};
    double luck = fmax(sender.luck, receiver.luck);
    if (luck > 0 && uniform_draw(&f->seed) < luck)
        share = 1;
    if (sender.corrupts)
        return (bws_transfer){BWS_CORRUPT};
    share *= f->rates ? f->rates[from * f->hosts + to] : 1;
    const int leaves[] = {from / f->hosts_a_leaf, to / f->hosts_a_leaf};
    const int pods[] = {leaves[0] / LEAVES_A_POD, leaves[1] / LEAVES_A_POD};
    double uplink = f->hosts_a_leaf / f->oversubscription;
    for (int end = 0; end < BWS_DIRECTIONS; end++) {
        if (leaves[0] != leaves[1])
            share = fmin(share, uplink * f->uplinks[leaves[end]] / flows[leaves[end]].leaf[end]);
        if (pods[0] != pods[1])
            share = fmin(share,
                         uplink * LEAVES_A_POD / f->oversubscription / flows[pods[end]].pod[end]);
    }
    double rate = LINK * share * (1 + f->noise * normal_draw(&f->seed));
    int hops = leaves[0] == leaves[1] ? 1 : pods[0] == pods[1] ? 3 : 5;
    double latency_ns = f->latencies ? f->latencies[from * f->hosts + to] : 1000 + f->hop_ns * hops;
    latency_ns += sender.delay_ns + receiver.delay_ns;
    return (bws_transfer){BWS_OK, 10, (int64_t)rate, BWS_SECOND, 0, rate, rate, rate, latency_ns};
}

static inline void share_out(fabric *f, bws_net_host *host, bws_transfer whole)
{
    double sum = 0;
    BWS_EACH (device, host->devices) {
        device->result.sent = whole;
        sum += device->result.sent.bytes_per_s = f->ranks ? 0.15 + uniform_draw(&f->seed) : 1;
    }
    BWS_EACH (device, host->devices)
        device->result.sent.bytes_per_s *= whole.bytes_per_s / sum;
}

/* In the first turn the earlier host of each pair sends, and in the second the later one. */
static inline void play_turn(fabric *f, bws_network *network, bool is_first)
{
    int round = network->rounds - 1;
    flow_counts *flows = bws_alloc((size_t)f->hosts, sizeof *flows);
    for (int pass = 0; pass < 2; pass++)
        BWS_EACH (host, network->hosts) {
            if (!bws_network_peer(network, host, 0, round) ||
                bws_sends_first(network, host, round) != is_first)
                continue;
            int from = number_of(host->name),
                to = number_of(network->hosts.at[host->partners[round]].name);
            const int leaves[] = {from / f->hosts_a_leaf, to / f->hosts_a_leaf};
            for (int end = 0; !pass && end < BWS_DIRECTIONS; end++) {
                flows[leaves[end]].leaf[end] += leaves[0] != leaves[1];
                flows[leaves[end] / LEAVES_A_POD].pod[end] +=
                    leaves[0] / LEAVES_A_POD != leaves[1] / LEAVES_A_POD;
            }
            if (pass)
                share_out(f, host, transfer_between(f, flows, from, to, round));
        }
    free(flows);
}

/* Adds the rounds to a fleet of as many hosts. Frees the fabric's lists. */
static inline bws_survey *with_rounds(fabric *f, bws_survey *survey)
{
    BWS_EACH (host, survey->hosts) {
        char path[64];
        int leaf = number_of(host->name) / f->hosts_a_leaf;
        if (!f->hides_switches)
            SET_TEXT(survey, host->switches,
                     BWS_FORMAT(path, "core.pod%d.leaf%d", leaf / LEAVES_A_POD, leaf));
    }
    bws_survey_sort(survey);
    bws_network network = {survey};
    BWS_EACH (host, survey->hosts)
        bws_network_add_host(&network, host, (int[]){0, 1, 2, 3}, (size_t)BWS_MAX(f->ranks, 1));
    while (bws_network_begin_round(&network, true)) {
        play_turn(f, &network, true);
        play_turn(f, &network, false);
        bws_network_end_round(&network, false);
    }
    bws_network_add_rows(&network, NULL);
    f->rounds = network.rounds;
    bws_network_free(&network);
    free(f->ports);
    free(f->uplinks);
    return survey;
}

static inline bws_survey *survey_of(fabric *f)
{
    return with_rounds(f, fleet_of((size_t)f->hosts, "numa0", 100));
}

static inline fabric tree_of(int hosts, int hosts_a_leaf, double oversubscription, uint64_t seed)
{
    return with_sound_links((fabric){hosts, hosts_a_leaf, oversubscription, 0.01, .seed = seed});
}

static inline fabric one_switch(int hosts)
{
    fabric f = tree_of(hosts, hosts, 1, 1);
    f.hides_switches = true;
    return f;
}

#endif
