#include "model/fabric.h"

#include <math.h>

#include "model/device_kind.h"
#include "model/query.h"
#include "util/key_index.h"
#include "util/text.h"

const char *const bws_network_accesses[BWS_DIRECTIONS] = {"write+memory=remote",
                                                          "read+memory=remote"};

/* MPI takes the fastest port that is up, and RDMA where it has the choice. */
static bool is_preferred(const bws_adapter *x, const bws_adapter *y)
{
    int order = BWS_COMPARE(x->up != 0, y->up != 0);
    order = order ? order : BWS_COMPARE(fmax(x->rate_bytes_per_s, 0), fmax(y->rate_bytes_per_s, 0));
    return (order ? order : bws_is_rdma(x) - bws_is_rdma(y)) > 0;
}

const char *bws_network_model(const bws_survey *survey, const bws_host *host, bws_names *names)
{
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host);
    const bws_adapter *chosen = NULL;
    for (size_t i = rows.first; i < rows.end; i++) {
        const bws_adapter *adapter = &survey->adapters.at[i];
        if (*adapter->model && (!chosen || is_preferred(adapter, chosen)))
            chosen = adapter;
    }
    char model[300];
    return bws_intern(names, BWS_FORMAT(model, "network%s%s%s%s", chosen ? " adapter " : "",
                                        chosen ? chosen->model : "", *host->cpu_model ? " on " : "",
                                        host->cpu_model));
}

const char *bws_link_model(const bws_survey *survey, const bws_host *host, const char *device,
                           bws_names *names)
{
    const char *model = bws_network_model(survey, host, names);
    if (!bws_is_port(device))
        return model;
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host);
    size_t ports = 0;
    for (size_t i = rows.first; i < rows.end; i++)
        ports += bws_is_rdma(&survey->adapters.at[i]);
    return bws_intern(names,
                      bws_phrase_of("%s, %zu RDMA port%s", model, ports, bws_plural(ports)).text);
}

typedef struct {
    const bws_host *host;
    const char *device;
    const bws_pair *best[BWS_DIRECTIONS];
    int passed[BWS_DIRECTIONS], failed[BWS_DIRECTIONS];
    bool is_damaged[BWS_DIRECTIONS]; /* with a partner whose own failures do not explain it */
} bare_link;

typedef BWS_LIST(bare_link) bare_links;

static bool mostly_passed(const bare_link *link, int way)
{
    return link->passed[way] > link->failed[way];
}

/* A transfer may time out by chance, but none is damaged by chance. */
static void mark_damage(const bws_survey *survey, const bws_pair *pair, const bws_key_index *index,
                        bare_links links)
{
    size_t ends[BWS_DIRECTIONS];
    for (int way = 0; way < BWS_DIRECTIONS; way++) {
        const char *name = way == BWS_SENT ? pair->host : pair->peer_host,
                   *device = way == BWS_SENT ? pair->device : pair->peer_device;
        ends[way] = bws_find_key(
            index, (const void *[]){bws_survey_find_host(survey, name, pair->run), device});
    }
    for (int way = 0; way < BWS_DIRECTIONS; way++)
        if (ends[way] < links.count &&
            (ends[!way] >= links.count || mostly_passed(&links.at[ends[!way]], !way)))
            links.at[ends[way]].is_damaged[way] = true;
}

static bare_links find_bare_links(const bws_survey *survey)
{
    bare_links links = {0};
    bws_key_index index = {2 * sizeof(void *)};
    BWS_EACH (pair, survey->pairs)
        for (int way = 0; way < BWS_DIRECTIONS && pair->status != BWS_SKIPPED; way++) {
            const char *name = way == BWS_SENT ? pair->host : pair->peer_host,
                       *device = way == BWS_SENT ? pair->device : pair->peer_device;
            const bws_host *host = bws_survey_find_host(survey, name, pair->run);
            if (!host || bws_survey_find_device(survey, name, pair->run, device))
                continue;
            size_t number = bws_key_number(&index, (const void *[]){host, device});
            if (number >= links.count)
                BWS_PUSH(links, (bare_link){host, device});
            bare_link *link = &links.at[number];
            (pair->status == BWS_OK ? link->passed : link->failed)[way]++;
            if (!link->best[way] || link->best[way]->status != BWS_OK ||
                pair->bandwidth_bytes_per_s > link->best[way]->bandwidth_bytes_per_s)
                link->best[way] = pair;
        }
    BWS_EACH (pair, survey->pairs)
        if (pair->status == BWS_CORRUPT)
            mark_damage(survey, pair, &index, links);
    bws_key_index_free(&index);
    return links;
}

/* Nobody watched a failure's two ends, so it is held against neither. */
static void add_row(bws_survey *survey, bws_measurement row, const bare_link *link, int way)
{
    if (mostly_passed(link, way) && !link->is_damaged[way]) {
        row.bandwidth_bytes_per_s = link->best[way]->bandwidth_bytes_per_s;
        row.latency_ns = link->best[way]->latency_ns;
    } else {
        row.status = BWS_FAILED;
        row.blameless = 1;
        row.reason = link->is_damaged[way] ? "data was damaged in a transfer, at either end"
                                           : "half or more of its transfers failed, at either end";
    }
    bws_survey_add(survey, BWS_MEASUREMENTS, &row);
}

void bws_add_link_rows(bws_survey *survey, const char *kernel_id, int64_t working_set_bytes)
{
    bws_survey_sort(survey);
    bare_links links = find_bare_links(survey);
    if (!links.count)
        return;
    /* These are looked up first, since a new name unsorts the pool. */
    bws_names *models = bws_names_create();
    const char **model = bws_alloc(links.count, sizeof *model);
    int32_t *ranks = bws_alloc(survey->hosts.count, sizeof *ranks);
    BWS_EACH (link, links) {
        model[link - links.at] = bws_link_model(survey, link->host, link->device, models);
        ranks[link->host - survey->hosts.at] += !bws_is_port(link->device);
    }
    bws_device device;
    bws_measurement row;
    bws_row_clear(BWS_DEVICES, &device);
    bws_row_clear(BWS_MEASUREMENTS, &row);
    device.kind = BWS_KIND_NET;
    row.level = BWS_LEVEL_LINK;
    row.attempt = 1;
    BWS_EACH (link, links) {
        row.host = device.host = link->host->name;
        row.device = device.name = link->device;
        row.run = device.run = link->host->run;
        row.model = device.model = model[link - links.at];
        bool is_own_port = *kernel_id && bws_is_port(link->device);
        row.kernel_id = is_own_port ? BWS_PORT_KERNEL : kernel_id;
        row.working_set_bytes = is_own_port ? (int64_t)BWS_PORT_BUFFER_BYTES : working_set_bytes;
        row.threads = bws_is_port(link->device) ? 1 : ranks[link->host - survey->hosts.at];
        bws_survey_add(survey, BWS_DEVICES, &device);
        for (int way = 0; way < BWS_DIRECTIONS; way++) {
            row.access = bws_network_accesses[way];
            if (link->best[way])
                add_row(survey, row, link, way);
        }
    }
    free(links.at);
    free(model);
    free(ranks);
    bws_names_destroy(models);
    bws_survey_sort(survey);
}

int32_t bws_network_run(const bws_survey *survey)
{
    size_t *hosts = bws_alloc(survey->runs.count, sizeof *hosts), most = 0;
    int32_t chosen = 0;
    BWS_EACH (pair, survey->pairs) {
        bool is_first =
            pair == survey->pairs.at || pair[-1].host != pair->host || pair[-1].run != pair->run;
        const bws_run *run = is_first && bws_is_latest_run(survey, pair->host, pair->run)
                                 ? bws_survey_find_run(survey, pair->run)
                                 : NULL;
        size_t count = run ? ++hosts[run - survey->runs.at] : 0;
        if (run && (count > most || (count == most && run->run > chosen))) {
            most = count;
            chosen = run->run;
        }
    }
    free(hosts);
    return chosen;
}

int bws_compare_places(const char *switches, const char *host, const char *other_switches,
                       const char *other_host)
{
    return switches != other_switches ? bws_natural_compare(switches, other_switches)
                                      : bws_natural_compare(host, other_host);
}

static int compare_hosts(const void *a, const void *b)
{
    const bws_host *x = *(const bws_host *const *)a, *y = *(const bws_host *const *)b;
    return bws_compare_places(x->switches, x->name, y->switches, y->name);
}

static int compare_rounds(const void *a, const void *b)
{
    return BWS_COMPARE((*(const bws_pair *const *)a)->round, (*(const bws_pair *const *)b)->round);
}

/* Of a host, by the id of its name. */
typedef struct {
    bool takes_part, is_in_second_half;
    int32_t sent_in, met_in; /* the last such round */
} place;

/* Returns how many hosts make a half. */
static size_t halve(const bws_survey *survey, int32_t run, place *places)
{
    BWS_LIST(const bws_host *) hosts = {0};
    BWS_EACH (host, survey->hosts)
        if (host->run == run && places[bws_name_id(host->name)].takes_part)
            BWS_PUSH(hosts, host);
    bws_sort(hosts.at, hosts.count, sizeof(bws_host *), compare_hosts);
    for (size_t i = hosts.count / 2; i < hosts.count; i++)
        places[bws_name_id(hosts.at[i]->name)].is_in_second_half = true;
    free(hosts.at);
    return hosts.count / 2;
}

static double sum_across(bws_pair_list round, size_t half, place *places)
{
    double sums[2] = {0};
    size_t senders = 0, hosts = 0;
    BWS_EACH (each, round) {
        const bws_pair *pair = *each;
        place *from = &places[bws_name_id(pair->host)], *to = &places[bws_name_id(pair->peer_host)];
        if (from->is_in_second_half == to->is_in_second_half || pair->status != BWS_OK)
            return NAN;
        sums[from->is_in_second_half] += pair->bandwidth_bytes_per_s;
        senders += from->sent_in != pair->round;
        hosts += (size_t)(from->met_in != pair->round) + (to->met_in != pair->round);
        from->sent_in = from->met_in = to->met_in = pair->round;
    }
    /* An imported round may have each pair in one direction only. */
    return hosts != 2 * half  ? NAN
           : senders == hosts ? fmin(sums[0], sums[1])
           : senders == half  ? sums[0] + sums[1]
                              : NAN;
}

double bws_bisection(const bws_survey *survey, int32_t run)
{
    if (!survey->pairs.count)
        return NAN;
    place *places = bws_alloc(bws_names_count(survey->names), sizeof *places);
    bws_pair_list pairs = {0};
    BWS_EACH (pair, survey->pairs)
        if (pair->run == run && pair->round > 0 && !bws_is_port(pair->device)) {
            places[bws_name_id(pair->host)].takes_part = true;
            places[bws_name_id(pair->peer_host)].takes_part = true;
            BWS_PUSH(pairs, pair);
        }
    size_t half = halve(survey, run, places);
    bws_stable_sort(pairs.at, pairs.count, sizeof(bws_pair *), compare_rounds);
    double least = NAN;
    for (size_t first = 0, end; first < pairs.count; first = end) {
        for (end = first; end < pairs.count && pairs.at[end]->round == pairs.at[first]->round;)
            end++;
        least =
            fmin(least, sum_across((bws_pair_list){pairs.at + first, end - first}, half, places));
    }
    free(pairs.at);
    free(places);
    return least;
}
