/* The most that each switch's uplink carried. A tree is often narrower at the top by design, so a
 * switch's peers are at its own level. It decides only where the rest of the path offered it more.
 */
#include "judge/observe/sources.h"
#include "model/switch_path.h"
#include "util/key_index.h"
#include "util/stats.h"

#define MIN_TURNS 2
#define MAX_LEVELS 8

enum { OUT, IN, WAYS };

/* One direction of a switch's link to its parent. Rates are in bytes a second. */
typedef struct {
    double most;  /* that it carried in any turn */
    int held_up;  /* turns in which it was offered well over that */
    double total; /* these two are of one turn */
    int flows;
} uplink;

typedef struct {
    const char *path, *model; /* the model is of its hosts' net devices */
    int depth, hosts;
    bws_judged_host *host; /* the first under it whose run is being judged, or NULL */
    uplink ways[WAYS];
} network_switch;

typedef struct {
    const bws_pair *pair;
    size_t devices[WAYS]; /* the rows of its two ends */
    size_t first, end;    /* its hops */
} crossing;

typedef struct {
    uint32_t switch_id;
    int way;
} hop;

/* What one run saw. */
typedef struct {
    bws_judgement *judgement;
    int32_t run;
    bws_names *paths;
    BWS_LIST(network_switch) switches; /* by the id of the path */
    BWS_LIST(crossing) crossings;      /* by turn */
    BWS_LIST(hop) hops;
    double (*best)[WAYS]; /* of each row of /devices, with any partner */
    double max_loss;
} fabric;

static uint32_t switch_above(fabric *f, const bws_host *host, int up)
{
    const char *path =
        bws_intern_bytes(f->paths, host->switches, bws_switch_prefix(host->switches, up));
    uint32_t id = bws_name_id(path);
    while (f->switches.count <= id)
        BWS_PUSH(f->switches, (network_switch){.path = path, .depth = bws_switch_levels(path)});
    return id;
}

static int levels_above(const bws_host *host)
{
    return BWS_MIN(bws_switch_levels(host->switches), MAX_LEVELS);
}

static void add_host(fabric *f, const bws_host *host, const bws_device *device)
{
    for (int up = 0; up < levels_above(host); up++) {
        uint32_t id = switch_above(f, host, up);
        f->switches.at[id].hosts++;
        f->switches.at[id].model = device->model;
    }
}

/* `is_new` where it is the first pair of its host. */
static void add_pair(fabric *f, const bws_pair *pair, bool is_new)
{
    const bws_survey *survey = f->judgement->survey;
    const bws_host *hosts[] = {bws_survey_find_host(survey, pair->host, f->run),
                               bws_survey_find_host(survey, pair->peer_host, f->run)};
    const bws_device *devices[] = {
        bws_survey_find_device(survey, pair->host, f->run, pair->device),
        bws_survey_find_device(survey, pair->peer_host, f->run, pair->peer_device)};
    if (!devices[OUT] || !devices[IN])
        return;
    if (is_new)
        add_host(f, hosts[OUT], devices[OUT]);
    crossing added = {pair, .first = f->hops.count};
    int between = bws_switches_between(hosts[OUT]->switches, hosts[IN]->switches);
    for (int way = 0; way < WAYS; way++) {
        added.devices[way] = (size_t)(devices[way] - survey->devices.at);
        double *best = &f->best[added.devices[way]][way];
        *best = fmax(*best, pair->bandwidth_bytes_per_s);
        int below_turn = (between - 1 + bws_switch_levels(hosts[way]->switches) -
                          bws_switch_levels(hosts[!way]->switches)) /
                         2;
        for (int up = 0; between > 1 && up < BWS_MIN(below_turn, MAX_LEVELS); up++)
            BWS_PUSH(f->hops, (hop){switch_above(f, hosts[way], up), way});
    }
    added.end = f->hops.count;
    if (added.end > added.first)
        BWS_PUSH(f->crossings, added);
}

static int compare_turns(const void *a, const void *b)
{
    const bws_pair *x = ((const crossing *)a)->pair, *y = ((const crossing *)b)->pair;
    return x->round != y->round ? BWS_COMPARE(x->round, y->round) : BWS_COMPARE(x->turn, y->turn);
}

static uplink *uplink_of(const fabric *f, size_t index)
{
    return &f->switches.at[f->hops.at[index].switch_id].ways[f->hops.at[index].way];
}

static void note_most(fabric *f, const crossing *first, const crossing *end)
{
    for (const crossing *each = first; each < end; each++)
        for (size_t i = each->first; i < each->end; i++) {
            uplink *link = uplink_of(f, i);
            link->total += each->pair->bandwidth_bytes_per_s;
            link->most = fmax(link->most, link->total);
        }
}

/* The rate that the two ends and the other hops have shown that they could give it. */
static double offered_to(const fabric *f, const crossing *each, size_t own)
{
    double rate = fmin(f->best[each->devices[OUT]][OUT], f->best[each->devices[IN]][IN]);
    for (size_t i = each->first; i < each->end; i++) {
        const hop *x = &f->hops.at[i], *y = &f->hops.at[own];
        /* Two switches above the same hosts would each excuse the other. */
        if (x->way != y->way ||
            f->switches.at[x->switch_id].hosts != f->switches.at[y->switch_id].hosts)
            rate = fmin(rate, uplink_of(f, i)->most / uplink_of(f, i)->flows);
    }
    return rate;
}

static void note_hold_ups(fabric *f, const crossing *first, const crossing *end)
{
    for (const crossing *each = first; each < end; each++)
        for (size_t i = each->first; i < each->end; i++)
            uplink_of(f, i)->flows++;
    for (const crossing *each = first; each < end; each++)
        for (size_t i = each->first; i < each->end; i++)
            uplink_of(f, i)->total += offered_to(f, each, i);
    BWS_EACH (each, f->switches)
        for (uplink *link = each->ways; link < each->ways + WAYS; link++)
            link->held_up += link->most < (1 - f->max_loss) * link->total;
}

static void for_each_turn(fabric *f, void (*note)(fabric *, const crossing *, const crossing *))
{
    const crossing *last = f->crossings.at + f->crossings.count;
    for (const crossing *first = f->crossings.at, *end; first < last; first = end) {
        for (end = first; end < last && !compare_turns(first, end);)
            end++;
        BWS_EACH (each, f->switches)
            for (uplink *link = each->ways; link < each->ways + WAYS; link++)
                link->total = link->flows = 0;
        note(f, first, end);
    }
}

static double usual_hosts(const fabric *f, const network_switch *own)
{
    bws_reals hosts = {0};
    BWS_EACH (other, f->switches)
        if (other->depth == own->depth && other->model == own->model)
            BWS_PUSH(hosts, other->hosts);
    double usual = bws_median(hosts.at, hosts.count);
    free(hosts.at);
    return usual;
}

static void observe_uplinks(fabric *f)
{
    BWS_EACH (host, f->judgement->hosts)
        for (int up = 0; host->row->run == f->run && up < levels_above(host->row); up++) {
            uint32_t id = switch_above(f, host->row, up);
            f->switches.at[id].host = f->switches.at[id].host ? f->switches.at[id].host : host;
        }
    BWS_EACH (each, f->switches)
        for (int way = 0; way < WAYS && each->host; way++) {
            const uplink *link = &each->ways[way];
            if (!(link->most > 0))
                continue;
            bool was_held_up = link->held_up >= MIN_TURNS;
            /* A switch with fewer hosts may have fewer uplinks by design. */
            double scale = was_held_up ? fmax(usual_hosts(f, each) / each->hosts, 1) : 1;
            bws_observe(
                each->host,
                (bws_observation){.quantity = way == OUT ? BWS_Q_UPLINK_OUT : BWS_Q_UPLINK_IN,
                                  .part = bws_intern(f->judgement->words, each->path),
                                  .variant = bws_words(f->judgement, "%d %d %s", f->run,
                                                       each->depth, each->model),
                                  .value = link->most,
                                  .kindest = link->most * scale})
                ->decides = was_held_up;
        }
}

static int by_run_and_row(const void *a, const void *b)
{
    const bws_pair *x = *(const bws_pair *const *)a, *y = *(const bws_pair *const *)b;
    return x->run != y->run ? BWS_COMPARE(x->run, y->run) : BWS_COMPARE(x, y);
}

typedef BWS_LIST(const bws_pair *) pair_list;

/* All that crossed a switch in the judged runs, since hosts that were surveyed again later also
 * shared the uplinks. */
static pair_list pairs_by_run(const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    pair_list pairs = {0};
    bws_key_index runs = {sizeof(int64_t)};
    BWS_EACH (host, judgement->hosts)
        bws_key_number(&runs, &(int64_t){host->row->run});
    BWS_EACH (host, survey->hosts) {
        if (!*host->switches || bws_find_key(&runs, &(int64_t){host->run}) == BWS_NO_KEY)
            continue;
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host);
        for (size_t i = rows.first; i < rows.end; i++)
            if (survey->pairs.at[i].status == BWS_OK && survey->pairs.at[i].switches > 0)
                BWS_PUSH(pairs, &survey->pairs.at[i]);
    }
    bws_key_index_free(&runs);
    bws_sort(pairs.at, pairs.count, sizeof *pairs.at, by_run_and_row);
    return pairs;
}

void bws_observe_switches(bws_judgement *judgement)
{
    if (!judgement->survey->pairs.count)
        return;
    pair_list pairs = pairs_by_run(judgement);
    double(*best)[WAYS] = bws_alloc(judgement->survey->devices.count, sizeof *best);
    double max_loss = fmax(bws_quantities[BWS_Q_UPLINK_OUT].min_loss, judgement->tolerance);
    for (size_t first = 0, i; first < pairs.count; first = i) {
        fabric f = {judgement, pairs.at[first]->run, bws_names_create(), .best = best,
                    .max_loss = max_loss};
        for (i = first; i < pairs.count && pairs.at[i]->run == f.run; i++)
            add_pair(&f, pairs.at[i], i == first || pairs.at[i]->host != pairs.at[i - 1]->host);
        bws_sort(f.crossings.at, f.crossings.count, sizeof(crossing), compare_turns);
        for_each_turn(&f, note_most);
        for_each_turn(&f, note_hold_ups);
        if (f.crossings.count)
            observe_uplinks(&f);
        free(f.switches.at);
        free(f.crossings.at);
        free(f.hops.at);
        bws_names_destroy(f.paths);
    }
    free(best);
    free(pairs.at);
}
