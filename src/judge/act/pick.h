/* The best hosts for a job. bwsurvey/pick.h has the rules. */
#ifndef BWS_JUDGE_ACT_PICK_H
#define BWS_JUDGE_ACT_PICK_H

#include "bwsurvey/pick.h"
#include "judge/judge.h"

#define BWS_PICK_GROUPS (BWS_PICK_OUTSIDE + 1)

typedef struct {
    const bws_judged_host *host;
    const char *name; /* as the caller spells it */
} bws_chosen_host;

typedef BWS_LIST(bws_chosen_host) bws_host_choice;

struct bws_selection {
    bws_host_choice groups[BWS_PICK_GROUPS];
    bws_strings spellings; /* those that differ from the survey's */
};

bool bws_verdict_is_sound(bws_verdict_kind verdict, bool strict);

bws_selection *bws_select_hosts(const bws_judgement *judgement, const bws_pick_options *options)
    __attribute__((returns_nonnull));

#endif
