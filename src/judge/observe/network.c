/* What the network rounds' pairs say of each transfer and of each link. */
#include "judge/observe/sources.h"
#include "judge/observe/switches.h"
#include "util/key_index.h"

/* A transfer's peers ran at the same time, and crossed as many switches. */
void bws_observe_transfers(bws_judgement *judgement)
{
    bws_key_index keys = {sizeof(int64_t[3])};
    BWS_LIST(const char *) variants = {0}; /* by the numbers of the keys */
    BWS_EACH (host, judgement->hosts) {
        bws_row_range rows = bws_rows_of_host(judgement->survey, BWS_PAIRS, host->row);
        for (size_t i = rows.first; i < rows.end; i++) {
            const bws_pair *pair = &judgement->survey->pairs.at[i];
            size_t peers =
                bws_key_number(&keys, (int64_t[]){pair->run, pair->round, pair->switches});
            if (peers >= variants.count)
                BWS_PUSH(variants, bws_words(judgement, "%zu", peers));
            bool is_measured = pair->status == BWS_OK && pair->bandwidth_bytes_per_s > 0;
            bws_observe(
                host, (bws_observation){.quantity = BWS_Q_TRANSFER_BANDWIDTH,
                                        .part = pair->peer_host,
                                        .variant = variants.at[peers],
                                        .value = is_measured ? pair->bandwidth_bytes_per_s : NAN});
        }
    }
    bws_key_index_free(&keys);
    free(variants.at);
}

typedef struct {
    const char *model, *group;
} kind_key;

/* The kinds of the judged hosts, over all runs. */
typedef struct {
    bws_judgement *judgement;
    bws_key_index kinds;
    BWS_LIST(size_t) hosts; /* by the numbers of the kinds */
    int32_t run;            /* that is being observed */
} census;

static int compare_with_name(const void *name, const void *host)
{
    return BWS_COMPARE(bws_name_id(name), bws_name_id(((const bws_judged_host *)host)->row->name));
}

/* In whichever run it is judged. */
static bws_judged_host *judged_host(const bws_judgement *judgement, const char *name)
{
    return bsearch(name, judgement->hosts.at, judgement->hosts.count, sizeof(bws_judged_host),
                   compare_with_name);
}

static bws_link_kind kind_of(const void *context, const char *name, const char *device)
{
    const census *all = context;
    const bws_judgement *judgement = all->judgement;
    const bws_host *row = bws_survey_find_host(judgement->survey, name, all->run);
    const bws_judged_host *host = judged_host(judgement, name);
    kind_key key = {row ? bws_link_model(judgement->survey, row, device, judgement->words) : NULL,
                    host ? host->group : judgement->survey->no_text};
    size_t number = bws_find_key(&all->kinds, &key);
    return (bws_link_kind){
        key.model, key.group,
        *key.group || (number < all->hosts.count && all->hosts.at[number] >= BWS_MIN_COHORT)};
}

/* The device's rows hold its best transfers, and the pairs say what to make of those. */
static void revise_figure(bws_observation *figure, const bws_link *link)
{
    bool sends = bws_access_of(figure->host->judgement->survey, figure->row)->kind == BWS_WRITE;
    const bws_link_figure *rate = &link->rates[sends ? BWS_SENT : BWS_RECEIVED];
    figure->variant = link->model ? link->model : figure->variant;
    figure->doubt = rate->doubt;
    if (!(rate->kindest > 0))
        return;
    figure->value = rate->value;
    figure->kindest = rate->kindest;
    figure->allowance = rate->allowance;
    figure->is_summed = link->is_summed;
}

static void observe_latency(bws_judged_host *host, const bws_device *device, const bws_link *link)
{
    if (!link->witnesses)
        return;
    const char *peers =
        bws_words(host->judgement, "%d %d %zu", host->row->run, link->distance, link->kind);
    bws_observe(host, (bws_observation){.quantity = BWS_Q_NETWORK_LATENCY,
                                        .device = device,
                                        .variant = peers,
                                        .value = link->latency.value,
                                        .kindest = link->latency.kindest,
                                        .allowance = link->latency.allowance,
                                        .attempts = (uint16_t)link->witnesses})
        ->decides = link->witnesses > 1;
}

static void observe_run(census *all, bws_pair_list pairs)
{
    bws_judgement *judgement = all->judgement;
    all->run = pairs.at[0]->run;
    bws_links links = bws_weigh_links(pairs, judgement->tolerance, kind_of, all);
    BWS_EACH (link, links.all) {
        bws_judged_host *host = judged_host(judgement, link->host);
        if (!host || host->row->run != all->run || !link->contacts.count)
            continue;
        BWS_EACH (figure, host->figures)
            if (figure->device->name == link->device && figure->is_link)
                revise_figure(figure, link);
        BWS_EACH (device, host->devices)
            if (device->name == link->device)
                observe_latency(host, device, link);
    }
    bws_observe_switches(judgement, pairs, &links);
    bws_links_free(&links);
}

static int compare_runs(const void *a, const void *b)
{
    return BWS_COMPARE((*(const bws_pair *const *)a)->run, (*(const bws_pair *const *)b)->run);
}

/* All the pairs of each run that a judged host is of, run by run. They include those of hosts that
 * were surveyed again later. */
static bws_pair_list judged_pairs(const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    bws_pair_list pairs = {0};
    bws_key_index runs = {sizeof(int64_t)};
    BWS_EACH (host, judgement->hosts)
        bws_key_number(&runs, &(int64_t){host->row->run});
    /* A history has many batches of whole runs, and must not read all hosts for each. */
    size_t count = judgement->has_whole_runs ? judgement->hosts.count : survey->hosts.count;
    for (size_t at = 0; at < count; at++) {
        const bws_host *host =
            judgement->has_whole_runs ? judgement->hosts.at[at].row : &survey->hosts.at[at];
        if (bws_find_key(&runs, &(int64_t){host->run}) == BWS_NO_KEY)
            continue;
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host);
        for (size_t i = rows.first; i < rows.end; i++)
            BWS_PUSH(pairs, &survey->pairs.at[i]);
    }
    if (runs.keys.count > 1)
        bws_stable_sort(pairs.at, pairs.count, sizeof(bws_pair *), compare_runs);
    bws_key_index_free(&runs);
    return pairs;
}

void bws_observe_network(bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    if (!survey->pairs.count)
        return;
    census all = {judgement, {sizeof(kind_key)}};
    BWS_EACH (host, judgement->hosts) {
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host->row);
        if (rows.first == rows.end)
            continue;
        kind_key key = {bws_network_model(survey, host->row, judgement->words), host->group};
        size_t number = bws_key_number(&all.kinds, &key);
        if (number == all.hosts.count)
            BWS_PUSH(all.hosts, 0);
        all.hosts.at[number]++;
    }
    bws_pair_list pairs = judged_pairs(judgement);
    for (size_t first = 0, end; first < pairs.count; first = end) {
        for (end = first; end < pairs.count && pairs.at[end]->run == pairs.at[first]->run;)
            end++;
        observe_run(&all, (bws_pair_list){pairs.at + first, end - first});
    }
    free(pairs.at);
    bws_key_index_free(&all.kinds);
    free(all.hosts.at);
}
