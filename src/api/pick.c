#include "judge/act/pick.h"

#include "api/reserved.h"
#include "util/guard.h"

typedef struct {
    const bws_judgement *judgement;
    bws_pick_options options;
    bws_selection *selection;
} picking;

static int pick(void *context, bws_error *err)
{
    picking *job = context;
    if (!job->judgement)
        return bws_fail(err, "there is no judgement to pick from");
    for (size_t i = 0; i < job->options.among_count; i++)
        if (!job->options.among || !job->options.among[i])
            return bws_fail(err, "name %zu of those to pick among is NULL", i);
    job->selection = bws_select_hosts(job->judgement, &job->options);
    return 0;
}

bws_selection *bws_pick(const bws_judgement *judgement, const bws_pick_options *options,
                        bws_error *err)
{
    picking job = {judgement, options ? *options : (bws_pick_options){0}};
    if (bws_check_reserved(job.options.reserved, BWS_COUNT(job.options.reserved), err) ||
        bws_guarded(pick, &job, err))
        return NULL;
    return job.selection;
}

void bws_selection_free(bws_selection *selection)
{
    if (!selection)
        return;
    for (int group = 0; group < BWS_PICK_GROUPS; group++)
        free(selection->groups[group].at);
    bws_strings_free(&selection->spellings);
    free(selection);
}

size_t bws_selection_count(const bws_selection *selection, bws_pick_group group)
{
    return (unsigned)group < BWS_PICK_GROUPS ? selection->groups[group].count : 0;
}

const bws_judged_host *bws_selection_host(const bws_selection *selection, bws_pick_group group,
                                          size_t index)
{
    return index < bws_selection_count(selection, group) ? selection->groups[group].at[index].host
                                                         : NULL;
}

const char *bws_selection_name(const bws_selection *selection, bws_pick_group group, size_t index)
{
    return index < bws_selection_count(selection, group) ? selection->groups[group].at[index].name
                                                         : NULL;
}
