#include "judge/compare/exact.h"

#include <math.h>
#include <search.h>
#include <string.h>

#include "judge/internal.h"

enum { CPU_MODEL, GROUP, PART, PART_MODEL, KEY_TEXTS };

typedef struct {
    int32_t kind, of, gpus;
    const char *texts[KEY_TEXTS];
} peer_key;

struct bws_peer_values {
    peer_key key; /* first, so that the two share an address */
    BWS_LIST(bws_value) values;
    bws_usual usual;
    const bws_peer_values *past;
};

struct bws_fleet_facts {
    const bws_judgement *judgement;
    bws_facts facts;
    size_t *starts; /* of each host's, and then their count */
    BWS_LIST(bws_peer_values *) peers;
    bws_fleet_facts *past;
};

static int compare_keys(const void *a, const void *b)
{
    const peer_key *x = a, *y = b;
    int order = BWS_COMPARE(x->kind, y->kind);
    order = order ? order : BWS_COMPARE(x->of, y->of);
    order = order ? order : BWS_COMPARE(x->gpus, y->gpus);
    for (int i = 0; !order && i < KEY_TEXTS; i++)
        order = x->texts[i] == y->texts[i] ? 0 : strcmp(x->texts[i], y->texts[i]);
    return order;
}

static int compare_peers(const void *a, const void *b)
{
    return compare_keys(*(bws_peer_values *const *)a, *(bws_peer_values *const *)b);
}

/* A host with another number of GPUs has another board, whose slots and firmware may differ. */
static peer_key key_of(const bws_judged_host *host, const bws_fact *fact)
{
    return (peer_key){(int32_t)fact->kind,
                      (int32_t)fact->of,
                      host->row->gpus,
                      {[CPU_MODEL] = host->row->cpu_model,
                       [GROUP] = host->group,
                       [PART] = bws_fact_types[fact->kind].is_by_model ? "" : fact->part,
                       [PART_MODEL] = fact->model}};
}

static void join_peers(bws_fleet_facts *fleet, void **tree, const bws_judged_host *host,
                       bws_fact *fact)
{
    peer_key key = key_of(host, fact);
    bws_peer_values **found = tfind(&key, tree, compare_keys), *peers = found ? *found : NULL;
    if (!peers) {
        peers = bws_duplicate(&(bws_peer_values){key}, sizeof *peers);
        BWS_PUSH(fleet->peers, peers);
        if (!tsearch(peers, tree, compare_keys))
            bws_out_of_memory();
    }
    if (!isnan(fact->value.number))
        BWS_PUSH(peers->values, fact->value);
    fact->peers = peers;
}

static int compare_values(const void *a, const void *b)
{
    return BWS_COMPARE(((const bws_value *)a)->number, ((const bws_value *)b)->number);
}

/* A value that most have is also the median. Of two middle ones it takes that which accuses fewer.
 */
static void find_usual(bws_peer_values *peers)
{
    size_t count = peers->values.count, alike = 0;
    peers->usual = (bws_usual){{NAN}, count};
    if (!count)
        return;
    bws_sort(peers->values.at, count, sizeof(bws_value), compare_values);
    bws_value median = peers->values.at[(count - (peers->key.kind != BWS_FACT_ECC_GROWTH)) / 2];
    BWS_EACH (value, peers->values)
        alike += value->number == median.number;
    if (2 * alike > count || bws_fact_types[peers->key.kind].varies)
        peers->usual.value = median;
    free(peers->values.at);
}

static bws_fleet_facts *gather(const bws_judgement *judgement, bool all)
{
    bws_fleet_facts *fleet = bws_duplicate(&(bws_fleet_facts){judgement}, sizeof *fleet);
    fleet->starts = bws_alloc(judgement->hosts.count + 1, sizeof *fleet->starts);
    void *tree = NULL;
    for (size_t i = 0; i < judgement->hosts.count; i++) {
        bws_list_facts(judgement->survey, &judgement->hosts.at[i], all, &fleet->facts);
        fleet->starts[i + 1] = fleet->facts.count;
        for (size_t fact = fleet->starts[i]; fact < fleet->facts.count; fact++)
            join_peers(fleet, &tree, &judgement->hosts.at[i], &fleet->facts.at[fact]);
    }
    BWS_EACH (peers, fleet->peers) {
        tdelete(*peers, &tree, compare_keys);
        find_usual(*peers);
    }
    bws_sort(fleet->peers.at, fleet->peers.count, sizeof *fleet->peers.at, compare_peers);
    return fleet;
}

bws_fleet_facts *bws_gather_facts(const bws_judgement *judgement, bool all)
{
    bws_fleet_facts *fleet = gather(judgement, all);
    fleet->past = judgement->past ? gather(judgement->past, all) : NULL;
    if (!fleet->past || !fleet->past->peers.count)
        return fleet;
    BWS_EACH (peers, fleet->peers) {
        bws_peer_values **then = bsearch(peers, fleet->past->peers.at, fleet->past->peers.count,
                                         sizeof *peers, compare_peers);
        (*peers)->past = then ? *then : NULL;
    }
    return fleet;
}

void bws_fleet_facts_destroy(bws_fleet_facts *fleet)
{
    if (!fleet)
        return;
    bws_fleet_facts_destroy(fleet->past);
    BWS_EACH (peers, fleet->peers)
        free(*peers);
    free(fleet->peers.at);
    free(fleet->facts.at);
    free(fleet->starts);
    free(fleet);
}

bws_host_facts bws_facts_of(const bws_fleet_facts *fleet, const bws_judged_host *host)
{
    const size_t *start = &fleet->starts[host - fleet->judgement->hosts.at];
    size_t count = start[1] - start[0];
    return (bws_host_facts){count ? fleet->facts.at + *start : NULL, count};
}

const bws_fact *bws_find_fact(bws_host_facts facts, bws_fact_kind kind, const char *part)
{
    BWS_EACH (fact, facts)
        if (fact->kind == kind && fact->part == part)
            return fact;
    return NULL;
}

bws_usual bws_usual_now(const bws_fact *fact)
{
    bws_usual usual = fact->peers->usual;
    return usual.parts >= BWS_MIN_COHORT ? usual : (bws_usual){{NAN}, usual.parts};
}

bws_usual bws_usual_value(const bws_fact *fact)
{
    const bws_peer_values *past = fact->peers->past;
    return past && fact->peers->usual.parts < BWS_MIN_COHORT ? past->usual : bws_usual_now(fact);
}

double bws_expected_value(const bws_fact *fact)
{
    const bws_peer_values *past = fact->peers->past;
    return fmax(bws_usual_now(fact).value.number, past ? past->usual.value.number : NAN);
}
