#include "judge/act/pick.h"

#include <math.h>
#include <string.h>

#include "util/hostlist.h"

/* What a busy host, or one of a pair, may lose against the others and still be picked. */
#define MAX_UNJUDGED_LOSS 0.2

/* The best first. The last two are taken only where the others are too few. */
typedef enum { SOUND, UNJUDGED, OF_SLOWER_GROUP, UNDER_SLOW_SWITCH } merit;

static bool has_cause(const bws_judged_host *host, const char *cause)
{
    BWS_EACH (finding, host->findings)
        if (!strcmp(finding->cause, cause))
            return true;
    return false;
}

static merit merit_of(const bws_judged_host *host)
{
    return host->verdict == BWS_VERDICT_OK     ? SOUND
           : has_cause(host, "network_switch") ? UNDER_SLOW_SWITCH
           : has_cause(host, "slower_group")   ? OF_SLOWER_GROUP
                                               : UNJUDGED;
}

/* For pointers into one list of hosts. The best comes first, and equals keep their order. */
static int compare_merit(const void *a, const void *b)
{
    const bws_chosen_host *x = *(bws_chosen_host *const *)a, *y = *(bws_chosen_host *const *)b;
    int order = BWS_COMPARE(merit_of(x->host), merit_of(y->host));
    /* fmax makes an unknown speed 0. */
    order = order ? order
                  : BWS_COMPARE(fmax(y->host->relative_speed, 0), fmax(x->host->relative_speed, 0));
    return order ? order : BWS_COMPARE(x, y);
}

bool bws_verdict_is_sound(bws_verdict_kind verdict, bool strict)
{
    return verdict == BWS_VERDICT_OK || (!strict && verdict == BWS_VERDICT_UNJUDGED);
}

/* Low, though perhaps not by the host's fault. A job would wait for it all the same. */
static bool looks_low(const bws_observation *each)
{
    if (!each->decides || !bws_is_figure(each->quantity) || each->is_in_slower_mode)
        return each->loss >= BWS_DOUBTFUL_LOSS;
    bws_comparison with = bws_compare(each);
    return !with.peer ? each->value < (1 - MAX_UNJUDGED_LOSS) * each->cohort->par
           : each->is_busy || each->is_partly_owned ? bws_falls_short(each->value, &with)
                                                    : each->loss >= BWS_DOUBTFUL_LOSS;
}

static bool is_in_doubt(const bws_judged_host *host)
{
    static const char *const causes[] = {"not_measured", "cut_off", "slow_pair", "not_retested"};
    for (size_t i = 0; i < BWS_COUNT(causes); i++)
        if (has_cause(host, causes[i]))
            return true;
    BWS_EACH (finding, host->findings) /* such as a fade beside other work */
        if (!strcmp(finding->cause, "busy") && finding->loss > host->judgement->tolerance &&
            !bws_is_figure(finding->observation->quantity))
            return true;
    /* Under a slow switch, the network's figures are the switch's. */
    BWS_EACH_OBSERVATION (each, host)
        if (!(host->slow_switch && (!each->device || each->device->kind == BWS_KIND_NET)) &&
            looks_low(each))
            return true;
    return false;
}

/* For each host, whether it must not be picked. The caller frees. */
static bool *find_unfit(const bws_judgement *judgement, bool strict)
{
    bool *is_unfit = bws_alloc(judgement->hosts.count, sizeof *is_unfit);
    BWS_EACH (host, judgement->hosts)
        is_unfit[host - judgement->hosts.at] =
            !bws_verdict_is_sound(host->verdict, strict) ||
            (host->verdict == BWS_VERDICT_UNJUDGED && is_in_doubt(host));
    BWS_EACH (pair, judgement->survey->pairs)
        for (int end = 0; end < 2 && pair->status != BWS_OK && pair->status != BWS_SKIPPED; end++) {
            const bws_judged_host *host =
                bws_judged_host_named(judgement, end ? pair->peer_host : pair->host);
            if (host && host->row->run == pair->run && host->verdict == BWS_VERDICT_UNJUDGED)
                is_unfit[host - judgement->hosts.at] = true;
        }
    return is_unfit;
}

static bws_pick_group group_of(bws_chosen_host each, const bool *is_unfit,
                               const bws_pick_options *options)
{
    if (is_unfit[each.host - each.host->judgement->hosts.at])
        return BWS_PICK_UNSOUND;
    return options->any_name || bws_host_name_is_plain(each.name) ? BWS_PICK_SPARE
                                                                  : BWS_PICK_UNLISTABLE;
}

static void pick_best_spares(bws_host_choice *groups, size_t need)
{
    bws_host_choice spares = groups[BWS_PICK_SPARE];
    if (spares.count < need)
        return;
    bws_chosen_host **ranked = bws_alloc(spares.count, sizeof *ranked);
    for (size_t i = 0; i < spares.count; i++)
        ranked[i] = &spares.at[i];
    bws_sort(ranked, spares.count, sizeof *ranked, compare_merit);
    groups[BWS_PICK_SPARE] = (bws_host_choice){0};
    BWS_EACH (each, spares) {
        merit own = merit_of(each->host);
        bool is_picked = need ? compare_merit(&each, &ranked[need - 1]) <= 0
                              : own <= UNJUDGED ||
                                    (own == UNDER_SLOW_SWITCH && merit_of(ranked[0]->host) == own);
        BWS_PUSH(groups[is_picked ? BWS_PICKED : BWS_PICK_SPARE], *each);
    }
    free(spares.at);
    free(ranked);
}

bws_selection *bws_select_hosts(const bws_judgement *judgement, const bws_pick_options *options)
{
    bws_selection *selection = bws_alloc(1, sizeof *selection);
    bool *is_placed = bws_alloc(judgement->hosts.count, sizeof *is_placed);
    bool *is_unfit = find_unfit(judgement, options->strict);
    for (size_t i = 0; i < options->among_count; i++) {
        const bws_judged_host *host = bws_judged_host_named(judgement, options->among[i]);
        if (!host || is_placed[host - judgement->hosts.at])
            continue;
        is_placed[host - judgement->hosts.at] = true;
        bws_chosen_host each = {host, host->row->name};
        if (strcmp(each.name, options->among[i]) != 0) {
            bws_strings_add(&selection->spellings, options->among[i]);
            each.name = selection->spellings.at[selection->spellings.count - 1];
        }
        bws_pick_group group = group_of(each, is_unfit, options);
        BWS_PUSH(selection->groups[group], each);
    }
    BWS_EACH (host, judgement->hosts) {
        bws_chosen_host each = {host, host->row->name};
        bws_pick_group group =
            options->among_count ? BWS_PICK_OUTSIDE : group_of(each, is_unfit, options);
        if (!is_placed[host - judgement->hosts.at])
            BWS_PUSH(selection->groups[group], each);
    }
    free(is_placed);
    free(is_unfit);
    pick_best_spares(selection->groups, options->need);
    return selection;
}
