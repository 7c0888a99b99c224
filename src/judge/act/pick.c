#include "judge/act/pick.h"

#include <math.h>
#include <string.h>

#include "util/hostlist.h"

typedef struct {
    bws_chosen_host chosen;
    size_t place;
    bool is_picked;
} candidate;

static double speed_of(const candidate *each)
{
    double speed = each->chosen.host->relative_speed;
    return isnan(speed) ? 0 : speed;
}

static int compare_places(const void *a, const void *b)
{
    return BWS_COMPARE(((const candidate *)a)->place, ((const candidate *)b)->place);
}

static int compare_merit(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    int order = BWS_COMPARE(y->chosen.host->verdict, x->chosen.host->verdict);
    order = order ? order : BWS_COMPARE(speed_of(y), speed_of(x));
    return order ? order : compare_places(a, b);
}

bool bws_verdict_is_sound(bws_verdict_kind verdict, bool strict)
{
    return verdict == BWS_VERDICT_OK || (!strict && verdict == BWS_VERDICT_UNJUDGED);
}

static bws_pick_group group_of(bws_chosen_host each, const bws_pick_options *options)
{
    if (!bws_verdict_is_sound(each.host->verdict, options->strict))
        return BWS_PICK_UNSOUND;
    return options->any_name || bws_host_name_is_plain(each.name) ? BWS_PICK_SPARE
                                                                  : BWS_PICK_UNLISTABLE;
}

static void pick_best_spares(bws_host_choice *groups, size_t need)
{
    size_t count = groups[BWS_PICK_SPARE].count;
    if (count < need)
        return;
    candidate *ranked = bws_alloc(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = (candidate){groups[BWS_PICK_SPARE].at[i], i};
    bws_sort(ranked, count, sizeof *ranked, compare_merit);
    for (size_t i = 0; i < count; i++)
        ranked[i].is_picked = !need || i < need;
    bws_sort(ranked, count, sizeof *ranked, compare_places);
    groups[BWS_PICK_SPARE].count = 0;
    for (size_t i = 0; i < count; i++) {
        bws_pick_group group = ranked[i].is_picked ? BWS_PICKED : BWS_PICK_SPARE;
        BWS_PUSH(groups[group], ranked[i].chosen);
    }
    free(ranked);
}

bws_selection *bws_select_hosts(const bws_judgement *judgement, const bws_pick_options *options)
{
    bws_selection *selection = bws_alloc(1, sizeof *selection);
    bool *is_placed = bws_alloc(judgement->hosts.count, sizeof *is_placed);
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
        bws_pick_group group = group_of(each, options);
        BWS_PUSH(selection->groups[group], each);
    }
    BWS_EACH (host, judgement->hosts) {
        bws_chosen_host each = {host, host->row->name};
        bws_pick_group group = options->among_count ? BWS_PICK_OUTSIDE : group_of(each, options);
        if (!is_placed[host - judgement->hosts.at])
            BWS_PUSH(selection->groups[group], each);
    }
    free(is_placed);
    pick_best_spares(selection->groups, options->need);
    return selection;
}
