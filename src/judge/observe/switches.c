/* The most that each switch's uplink carried. Trees are often narrower at the top by design, so its
 * peers are at its own depth. It can be slow only if the rest of the path offered it more. */
#include "judge/observe/switches.h"

#include "judge/observe/sources.h"
#include "model/switch_path.h"
#include "util/key_index.h"
#include "util/stats.h"

#define MIN_TURNS 2
#define MAX_LEVELS 8

enum { OUT = BWS_SENT, IN = BWS_RECEIVED, WAYS };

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

/* What is known of a link. */
typedef struct {
    const bws_host *host; /* these two are NULL where the survey lacks them */
    const bws_device *device;
    double best[WAYS];                  /* with any partner */
    uint32_t above[MAX_LEVELS], levels; /* its switches, the nearest first */
} end;

/* One transfer's use of one uplink. The hops of a transfer stay together. */
typedef struct {
    uint32_t pair, switch_id;
    int way;
} hop;

typedef BWS_LIST(hop) hop_list;

/* What one run saw. */
typedef struct {
    bws_judgement *judgement;
    int32_t run;
    bws_pair_list pairs;
    const bws_links *links;
    end *ends; /* in the order of the links */
    bws_names *paths;
    BWS_LIST(network_switch) switches; /* by the id of the path */
    bws_key_index turn_keys;
    BWS_LIST(hop_list) turns; /* by the numbers of those keys */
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

/* No real fabric is deeper, so such a host's place counts as unknown. */
static int levels_above(const bws_host *host)
{
    int levels = bws_switch_levels(host->switches);
    return levels <= MAX_LEVELS ? levels : 0;
}

static void find_ends(fabric *f)
{
    const bws_survey *survey = f->judgement->survey;
    f->ends = bws_alloc(f->links->all.count, sizeof *f->ends);
    BWS_EACH (link, f->links->all) {
        end *own = &f->ends[link - f->links->all.at];
        own->host = bws_survey_find_host(survey, link->host, f->run);
        own->device = bws_survey_find_device(survey, link->host, f->run, link->device);
        own->levels = own->device ? (uint32_t)levels_above(own->host) : 0;
        for (uint32_t up = 0; up < own->levels; up++)
            own->above[up] = switch_above(f, own->host, (int)up);
    }
}

static end *end_of(const fabric *f, uint32_t pair, int way)
{
    return &f->ends[f->links->ends[pair][way]];
}

static void add_host(fabric *f, const end *own)
{
    for (uint32_t up = 0; up < own->levels; up++) {
        f->switches.at[own->above[up]].hosts++;
        f->switches.at[own->above[up]].model = own->device->model;
    }
}

static hop_list *turn_of(fabric *f, const bws_pair *pair)
{
    size_t number = bws_key_number(&f->turn_keys, (int32_t[]){pair->round, pair->turn});
    if (number >= f->turns.count)
        BWS_PUSH(f->turns, (hop_list){0});
    return &f->turns.at[number];
}

static bool is_under(const end *own, uint32_t switch_id)
{
    for (uint32_t up = 0; up < own->levels; up++)
        if (own->above[up] == switch_id)
            return true;
    return false;
}

/* `is_new` where it is the first pair of its host. */
static void add_pair(fabric *f, uint32_t number, bool is_new)
{
    const bws_pair *pair = f->pairs.at[number];
    end *ends[] = {end_of(f, number, OUT), end_of(f, number, IN)};
    if (!ends[OUT]->device || !ends[IN]->device)
        return;
    if (is_new)
        add_host(f, ends[OUT]);
    for (int way = 0; way < WAYS; way++) {
        end *own = ends[way];
        own->best[way] = BWS_MAX(own->best[way], pair->bandwidth_bytes_per_s);
        for (uint32_t up = 0;
             ends[!way]->levels && up < own->levels && !is_under(ends[!way], own->above[up]);
             up++) {
            hop_list *turn = turn_of(f, pair);
            BWS_PUSH(*turn, (hop){number, own->above[up], way});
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
        link->total += f->pairs.at[each->pair]->bandwidth_bytes_per_s;
        link->most = fmax(link->most, link->total);
    }
}

/* The rate that the transfer's two ends and its other hops have shown that they can carry. */
static double offered_to(const fabric *f, hop_list turn, const hop *own)
{
    double rate = fmin(end_of(f, own->pair, OUT)->best[OUT], end_of(f, own->pair, IN)->best[IN]);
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
void bws_observe_switches(bws_judgement *judgement, bws_pair_list pairs, const bws_links *links)
{
    fabric f = {judgement,
                pairs.at[0]->run,
                pairs,
                links,
                .paths = bws_names_create(),
                .turn_keys = {sizeof(int32_t[2])}};
    BWS_RESERVE(f.switches, 1);
    find_ends(&f);
    const char *last_host = NULL;
    for (uint32_t i = 0; i < pairs.count; i++)
        if (pairs.at[i]->status == BWS_OK && pairs.at[i]->switches > 0) {
            add_pair(&f, i, pairs.at[i]->host != last_host);
            last_host = pairs.at[i]->host;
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
    free(f.ends);
}
