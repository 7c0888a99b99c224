/* What to do about each host. The scripts only carry it out. */
#ifndef BWS_JUDGE_ACT_ACTION_H
#define BWS_JUDGE_ACT_ACTION_H

#include "judge/act/tag.h"

typedef enum { BWS_DO_LEAVE, BWS_DO_RETEST, BWS_DO_DRAIN, BWS_DO_RESUME } bws_action_kind;

extern const char *const bws_action_names[];

/* What the survey cannot tell of a host. */
typedef struct {
    const char *node;   /* Slurm's name for it */
    const char *reason; /* why it is out of service; NULL where it is in service */
    bool is_over_cap;   /* see bws_check_drain */
    bool is_unreviewed; /* nobody reads the survey first, so a crash or a hang drains nothing */
} bws_node_state;

/* Each text is "" where there is nothing to say. */
typedef struct {
    bws_action_kind kind;
    bws_tag fault;
    bws_phrase run_options; /* that would show the fault */
    bws_phrase reason;      /* to drain it with; for the other actions, a sentence for people */
} bws_action;

bws_action bws_action_for(const bws_judgement *judgement, const bws_judged_host *host,
                          const bws_node_state *state);

#define BWS_DEFAULT_MAX_DRAINED 0.05

/* Whether something is known against it. */
bool bws_should_drain(const bws_judged_host *host);
/* Fails where more than one host in service would be drained, and more than `max_share` of those
 * that were surveyed. `states` has one for each host. */
int bws_check_drain(const bws_judgement *judgement, const bws_node_state *states, double max_share,
                    bws_error *err);

/* That of the last run which has one; "" where none has. */
const char *bws_latest_profile(const bws_survey *survey);

/* The slots that hold a suspect observation or, with `all`, any that decides; in rising order.
 * The caller frees. */
int32_t *bws_slots_to_retest(const bws_judgement *judgement, bool all, size_t *count);

#endif
