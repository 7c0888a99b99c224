/* What one run's pairs say of each link. A pair has two ends and a way between them, so these
 * functions take out what is the partner's or the distance's. The judge makes observations of the
 * result, and the root chooses its retests by it. */
#ifndef BWS_JUDGE_OBSERVE_PAIRS_LINKS_H
#define BWS_JUDGE_OBSERVE_PAIRS_LINKS_H

#include "judge/judgement.h"
#include "model/fabric.h"
#include "util/stats.h"

/* Hosts whose links ought to agree. Its text is pooled. */
typedef struct {
    const char *model, *group;
    bool is_common; /* it has peers outside this run, or differs on purpose */
} bws_link_kind;

/* The fields are those of an observation. `kindest` is 0 where nothing was measured. */
typedef struct {
    double value, kindest;
    float allowance;
    bws_doubt doubt;
} bws_link_figure;

/* One transfer, as one of its ends saw it. */
typedef struct {
    struct bws_link *partner;
    double rate; /* its share of the sum, where ranks share a port */
    double latency_ns;
    int32_t round;
    int16_t switches, way;
} bws_contact;

/* One network device. */
typedef struct bws_link {
    const char *host, *device;
    const char *model; /* of its peers: the run's commonest, if hardly any host has its own */
    size_t kind;       /* its peers have the same number */
    struct {
        bws_contact *at;
        size_t count;
    } contacts; /* those that are ok */
    bws_link_figure rates[BWS_DIRECTIONS], latency;
    int32_t distance; /* the switches that `latency.value` crossed */
    int witnesses;    /* its partners with a sound latency, up to two */
    bool is_summed, is_suspect, is_erratic;
    bool counts_both_ways[BWS_DIRECTIONS]; /* the other direction has to speak for this one too */
} bws_link;

typedef struct {
    BWS_LIST(bws_link) all;
    bws_contact *contacts;
    uint32_t (*ends)[BWS_DIRECTIONS]; /* each pair's sender and receiver, as places in `all` */
} bws_links;

typedef bws_link_kind bws_kind_of_host(const void *context, const char *host, const char *device);

/* The pairs are those of one run, in any order. */
bws_links bws_weigh_links(bws_pair_list pairs, double tolerance, bws_kind_of_host *kind_of,
                          const void *context);
void bws_links_free(bws_links *links);

/* The steps of bws_weigh_links, each for the links of one kind. */
typedef BWS_LIST(bws_link *) bws_like_links;
void bws_weigh_rates(bws_like_links links, double tolerance);
/* `least` is the lowest rate that is sound. */
void bws_doubt_if_erratic(bws_link *link, double least);
void bws_weigh_latencies(bws_like_links links);

/* Whether each end has shown that rate in this direction, and is not erratic. */
bool bws_ends_reach(const bws_link *link, const bws_contact *contact, double rate);

size_t bws_count_below(bws_reals sorted, double value);
/* Those within that share of the value. */
size_t bws_count_near(bws_reals sorted, double value, double margin);

/* Counts distinct hosts, up to two. */
typedef struct {
    const bws_link *first;
    int count;
} bws_witnesses;

static inline void bws_add_witness(bws_witnesses *all, const bws_link *link)
{
    all->first = all->first ? all->first : link;
    all->count = BWS_MAX(all->count, all->first->host == link->host ? 1 : 2);
}

#endif
