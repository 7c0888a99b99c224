#include "judge/act/pick.h"

#include <math.h>
#include <string.h>

#include "util/hostlist.h"

/* For pointers into one list of hosts. The best comes first, and equals keep their order. */
static int compare_merit(const void *a, const void *b)
{
    const bws_chosen_host *x = *(bws_chosen_host *const *)a, *y = *(bws_chosen_host *const *)b;
    int order = BWS_COMPARE(y->host->verdict, x->host->verdict);
    /* fmax makes an unknown speed 0. */
    order = order ? order
                  : BWS_COMPARE(fmax(y->host->relative_speed, 0), fmax(x->host->relative_speed, 0));
    return order ? order : BWS_COMPARE(x, y);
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
    bws_host_choice spares = groups[BWS_PICK_SPARE];
    if (spares.count < need)
        return;
    bws_chosen_host **ranked = bws_alloc(spares.count, sizeof *ranked);
    for (size_t i = 0; i < spares.count; i++)
        ranked[i] = &spares.at[i];
    bws_sort(ranked, spares.count, sizeof *ranked, compare_merit);
    groups[BWS_PICK_SPARE] = (bws_host_choice){0};
    BWS_EACH (each, spares) {
        bool is_picked = !need || compare_merit(&each, &ranked[need - 1]) <= 0;
        BWS_PUSH(groups[is_picked ? BWS_PICKED : BWS_PICK_SPARE], *each);
    }
    free(spares.at);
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
