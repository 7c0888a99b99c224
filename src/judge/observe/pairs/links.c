/* From pairs to links, their kinds and their contacts. */
#include "judge/observe/pairs/links.h"

#include "model/device_kind.h"
#include "util/key_index.h"
#include "util/stats.h"

/* Ranks with a port each stay this close to their mean. */
#define MAX_UNEVENNESS 0.05
/* A rank this far above the usual share has taken it from another. */
#define GREEDY 1.1

typedef struct {
    const char *model, *group;
    int64_t ranks;
    const char *port;
} kind_key;

static uint32_t number_link(bws_links *links, bws_key_index *index, const char *host,
                            const char *device)
{
    size_t number = bws_key_number(index, (const char *[]){host, device});
    if (number >= links->all.count)
        BWS_PUSH(links->all, (bws_link){host, device});
    return (uint32_t)number;
}

static bws_links list_links(bws_pair_list pairs)
{
    bws_links links = {.contacts = bws_alloc(BWS_DIRECTIONS * pairs.count, sizeof(bws_contact))};
    bws_key_index index = {2 * sizeof(const char *)};
    BWS_RESERVE(links.all, 1);
    uint32_t(*ends)[BWS_DIRECTIONS] = links.ends = bws_alloc(pairs.count, sizeof *ends);
    /* The senders come first, which puts the links in the order of their hosts. */
    for (size_t i = 0; i < pairs.count; i++)
        ends[i][BWS_SENT] = number_link(&links, &index, pairs.at[i]->host, pairs.at[i]->device);
    for (size_t i = 0; i < pairs.count; i++) {
        const bws_pair *pair = pairs.at[i];
        ends[i][BWS_RECEIVED] = number_link(&links, &index, pair->peer_host, pair->peer_device);
        for (int way = 0; way < BWS_DIRECTIONS; way++)
            links.all.at[ends[i][way]].contacts.count += pair->status == BWS_OK;
    }
    bws_key_index_free(&index);
    return links;
}

/* They lie in the order of `sorted`, since the links of one kind are weighed together. */
static void add_contacts(bws_links links, bws_pair_list pairs, bws_like_links sorted)
{
    uint32_t(*ends)[BWS_DIRECTIONS] = links.ends;
    bws_contact *next = links.contacts;
    BWS_EACH (link, sorted) {
        (*link)->contacts.at = next;
        next += (*link)->contacts.count;
        (*link)->contacts.count = 0;
    }
    for (size_t i = 0; i < pairs.count; i++)
        for (int way = 0; way < BWS_DIRECTIONS && pairs.at[i]->status == BWS_OK; way++) {
            const bws_pair *pair = pairs.at[i];
            bws_link *link = &links.all.at[ends[i][way]];
            link->contacts.at[link->contacts.count++] =
                (bws_contact){&links.all.at[ends[i][!way]],
                              pair->bandwidth_bytes_per_s,
                              pair->latency_ns,
                              pair->round,
                              (int16_t)BWS_MIN(pair->switches, INT16_MAX),
                              (int16_t)way};
        }
}

/* A host is never excused by differing from all others, so a rare kind joins the commonest. */
static void set_kinds(bws_links *links, bws_kind_of_host *kind_of, const void *context)
{
    bws_key_index hosts = {sizeof(const char *)}, kinds = {sizeof(kind_key)};
    struct host {
        const char *name;
        int64_t ranks;
        size_t kind;
    } *host = bws_alloc(links->all.count, sizeof *host);
    struct kind {
        bws_link_kind like;
        size_t hosts;
    } *kind = bws_alloc(links->all.count, sizeof *kind);
    BWS_EACH (link, links->all) {
        if (bws_is_port(link->device))
            continue;
        struct host *own = &host[bws_key_number(&hosts, &link->host)];
        *own = (struct host){link->host, own->ranks + 1};
    }
    size_t commonest = 0;
    for (struct host *each = host; each < host + hosts.keys.count; each++) {
        bws_link_kind like = kind_of(context, each->name, "");
        each->kind = bws_key_number(&kinds, &(kind_key){like.model, like.group, each->ranks});
        kind[each->kind].like = like;
        commonest = ++kind[each->kind].hosts > kind[commonest].hosts ? each->kind : commonest;
    }
    BWS_EACH (link, links->all) {
        /* A host's rails and slots may differ by design, so a port's peers have its name. */
        if (bws_is_port(link->device)) {
            bws_link_kind like = kind_of(context, link->host, link->device);
            link->kind =
                bws_key_number(&kinds, &(kind_key){like.model, like.group, .port = link->device});
            link->model = like.model;
            continue;
        }
        size_t own = host[bws_find_key(&hosts, &link->host)].kind;
        link->kind =
            kind[own].hosts >= BWS_MIN_COHORT || kind[own].like.is_common ? own : commonest;
        link->model = kind[link->kind].like.model;
    }
    free(host);
    free(kind);
    bws_key_index_free(&hosts);
    bws_key_index_free(&kinds);
}

/* What all the ranks of a host sent to another host at once, or received from it. */
typedef struct {
    double sum, most, deviations;
    int ranks;
} flow;

typedef struct {
    bws_key_index index;
    BWS_LIST(flow) all;
} flow_index;

static flow *flow_of(flow_index *flows, const bws_link *link, const bws_contact *contact)
{
    const struct {
        const char *host, *partner;
        int32_t round, way;
    } key = {link->host, contact->partner->host, contact->round, contact->way};
    size_t number = bws_key_number(&flows->index, &key);
    if (number == flows->all.count)
        BWS_PUSH(flows->all, (flow){0});
    return &flows->all.at[number];
}

/* Ranks divide a port unevenly, and only their sum is steady. Which port MPI gave a rank is not
 * known, so the rates themselves must show that they share one. */
static void share_ports(bws_like_links links)
{
    flow_index flows = {{2 * sizeof(const char *) + 2 * sizeof(int32_t)}};
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts) {
            flow *own = flow_of(&flows, *link, contact);
            *own =
                (flow){own->sum + contact->rate, fmax(own->most, contact->rate), 0, own->ranks + 1};
        }
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts) {
            flow *own = flow_of(&flows, *link, contact);
            own->deviations += fabs(contact->rate - own->sum / own->ranks);
        }
    bws_reals unevenness = {0}, shares = {0};
    BWS_EACH (each, flows.all) {
        BWS_PUSH(unevenness, each->deviations / each->sum);
        BWS_PUSH(shares, each->sum / each->ranks);
    }
    bool all_share = bws_median(unevenness.at, unevenness.count) > MAX_UNEVENNESS;
    bws_sort_reals(shares.at, shares.count);
    double greedy = shares.count ? GREEDY * shares.at[3 * shares.count / 4] : 0;
    BWS_EACH (link, links)
        BWS_EACH (contact, (*link)->contacts) {
            const flow *own = flow_of(&flows, *link, contact);
            if (own->ranks > 1 && (all_share || own->most > greedy)) {
                contact->rate = own->sum / own->ranks;
                (*link)->is_summed = true;
            }
        }
    free(unevenness.at);
    free(shares.at);
    free(flows.all.at);
    bws_key_index_free(&flows.index);
}

static int compare_kinds(const void *a, const void *b)
{
    const bws_link *x = *(bws_link *const *)a, *y = *(bws_link *const *)b;
    return x->kind != y->kind ? BWS_COMPARE(x->kind, y->kind) : BWS_COMPARE(x, y);
}

bws_links bws_weigh_links(bws_pair_list pairs, double tolerance, bws_kind_of_host *kind_of,
                          const void *context)
{
    bws_links links = list_links(pairs);
    set_kinds(&links, kind_of, context);
    bws_like_links sorted = {0};
    BWS_EACH (link, links.all)
        if (link->contacts.count)
            BWS_PUSH(sorted, link);
    bws_sort(sorted.at, sorted.count, sizeof(bws_link *), compare_kinds);
    add_contacts(links, pairs, sorted);
    for (size_t first = 0, end; first < sorted.count; first = end) {
        bool has_several_ranks = false;
        for (end = first; end < sorted.count && sorted.at[end]->kind == sorted.at[first]->kind;
             end++)
            has_several_ranks |= sorted.at[end]->device != sorted.at[first]->device;
        bws_like_links like = {sorted.at + first, end - first};
        if (has_several_ranks)
            share_ports(like);
        bws_weigh_rates(like, tolerance);
        bws_weigh_latencies(like);
    }
    free(sorted.at);
    return links;
}

void bws_links_free(bws_links *links)
{
    free(links->all.at);
    free(links->contacts);
    free(links->ends);
}

size_t bws_count_below(bws_reals sorted, double value)
{
    size_t first = 0;
    for (size_t end = sorted.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (sorted.at[middle] < value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

size_t bws_count_near(bws_reals sorted, double value, double margin)
{
    return bws_count_below(sorted, (1 + margin) * value) -
           bws_count_below(sorted, (1 - margin) * value);
}
