/* The most that each switch's uplink carried. Trees are often narrower at the top by design, so its
 * peers are at its own depth. It can be slow only if the rest of the path offered it more. */
#include "judge/observe/pairs/runs.h"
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
    double usual_hosts;    /* under like switches; 0 until it is needed */
    bws_judged_host *host; /* the first under it whose run is being judged, or NULL */
    uplink ways[WAYS];
} network_switch;

/* One transfer's use of one uplink. The hops of a transfer stay together. */
typedef struct {
    const bws_pair *pair;
    const double *best[WAYS]; /* the most that its sender sent and its receiver received */
    uint32_t switch_id;
    int way;
} hop;

typedef BWS_LIST(hop) hop_list;

/* What one run saw. */
typedef struct {
    bws_judgement *judgement;
    int32_t run;
    bws_names *paths;
    BWS_LIST(network_switch) switches; /* by the id of the path */
    bws_key_index turn_keys;
    BWS_LIST(hop_list) turns; /* by the numbers of those keys */
    double (*best)[WAYS];     /* of each row of /devices, with any partner */
} fabric;

static uint32_t switch_above(fabric *f, const bws_host *host, int up)
{
    const char *path =
        bws_intern_bytes(f->paths, host->switches, bws_switch_prefix(host->switches, up));
    uint32_t id = bws_name_id(path);
    while (f->switches.count <= id)
        BWS_PUSH(f->switches,
                 (network_switch){path, f->judgement->survey->no_text, bws_switch_levels(path)});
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

static hop_list *turn_of(fabric *f, const bws_pair *pair)
{
    size_t number = bws_key_number(&f->turn_keys, (int32_t[]){pair->round, pair->turn});
    if (number >= f->turns.count)
        BWS_PUSH(f->turns, (hop_list){0});
    return &f->turns.at[number];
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
    double *best[] = {&f->best[devices[OUT] - survey->devices.at][OUT],
                      &f->best[devices[IN] - survey->devices.at][IN]};
    int between = bws_switches_between(hosts[OUT]->switches, hosts[IN]->switches);
    for (int way = 0; way < WAYS; way++) {
        *best[way] = fmax(*best[way], pair->bandwidth_bytes_per_s);
        int uplinks = (between - 1 + bws_switch_levels(hosts[way]->switches) -
                       bws_switch_levels(hosts[!way]->switches)) /
                      2;
        for (int up = 0; between > 1 && up < BWS_MIN(uplinks, MAX_LEVELS); up++) {
            hop_list *turn = turn_of(f, pair);
            BWS_PUSH(*turn,
                     (hop){pair, {best[OUT], best[IN]}, switch_above(f, hosts[way], up), way});
        }
    }
}

static uplink *uplink_of(const fabric *f, const hop *each)
{
    return &f->switches.at[each->switch_id].ways[each->way];
}

static void note_most(fabric *f, hop_list turn)
{
    BWS_EACH (each, turn) {
        uplink *link = uplink_of(f, each);
        link->total += each->pair->bandwidth_bytes_per_s;
        link->most = fmax(link->most, link->total);
    }
}

/* The rate that the transfer's two ends and its other hops have shown that they can carry. */
static double offered_to(const fabric *f, hop_list turn, const hop *own)
{
    double rate = fmin(*own->best[OUT], *own->best[IN]);
    const hop *other = own;
    while (other > turn.at && other[-1].pair == own->pair)
        other--;
    for (; other < turn.at + turn.count && other->pair == own->pair; other++)
        /* Two switches above the same hosts would each excuse the other. */
        if (other->way != own->way ||
            f->switches.at[other->switch_id].hosts != f->switches.at[own->switch_id].hosts)
            rate = fmin(rate, uplink_of(f, other)->most / uplink_of(f, other)->flows);
    return rate;
}

static void note_hold_ups(fabric *f, hop_list turn)
{
    double max_loss = fmax(bws_quantities[BWS_Q_UPLINK_OUT].min_loss, f->judgement->tolerance);
    BWS_EACH (each, turn)
        uplink_of(f, each)->flows++;
    BWS_EACH (each, turn)
        uplink_of(f, each)->total += offered_to(f, turn, each);
    BWS_EACH (each, turn) {
        uplink *link = uplink_of(f, each);
        link->held_up += link->most < (1 - max_loss) * link->total;
        link->total = 0; /* so that the turn counts once */
    }
}

static void for_each_turn(fabric *f, void (*note)(fabric *, hop_list))
{
    BWS_EACH (turn, f->turns) {
        BWS_EACH (each, *turn)
            uplink_of(f, each)->total = uplink_of(f, each)->flows = 0;
        note(f, *turn);
    }
}

/* The median is taken once for all like switches, since a fabric may have thousands. */
static double usual_hosts(fabric *f, const network_switch *own)
{
    if (own->usual_hosts > 0)
        return own->usual_hosts;
    bws_reals hosts = {0};
    BWS_EACH (other, f->switches)
        if (other->depth == own->depth && other->model == own->model)
            BWS_PUSH(hosts, other->hosts);
    double usual = bws_median(hosts.at, hosts.count);
    BWS_EACH (other, f->switches)
        if (other->depth == own->depth && other->model == own->model)
            other->usual_hosts = usual;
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

/* Hosts that were surveyed again later also shared the uplinks. */
static void observe_run(bws_judgement *judgement, bws_pair_list pairs, void *best)
{
    fabric f = {judgement, pairs.at[0]->run, bws_names_create(), .turn_keys = {sizeof(int32_t[2])},
                .best = best};
    const char *last_host = NULL;
    BWS_EACH (pair, pairs)
        if ((*pair)->status == BWS_OK && (*pair)->switches > 0) {
            add_pair(&f, *pair, (*pair)->host != last_host);
            last_host = (*pair)->host;
        }
    for_each_turn(&f, note_most);
    for_each_turn(&f, note_hold_ups);
    if (f.turns.count)
        observe_uplinks(&f);
    free(f.switches.at);
    BWS_EACH (turn, f.turns)
        free(turn->at);
    free(f.turns.at);
    bws_key_index_free(&f.turn_keys);
    bws_names_destroy(f.paths);
}

void bws_observe_switches(bws_judgement *judgement)
{
    if (!judgement->survey->pairs.count)
        return;
    double(*best)[WAYS] = bws_alloc(judgement->survey->devices.count, sizeof *best);
    bws_visit_runs(judgement, observe_run, best);
    free(best);
}
