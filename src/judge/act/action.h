/* What to do about each host. The scripts only carry it out. */
#ifndef BWS_JUDGE_ACT_ACTION_H
#define BWS_JUDGE_ACT_ACTION_H

#include "judge/act/coverage.h"

#define BWS_DEFAULT_MAX_DRAINED 0.05

typedef enum { BWS_DO_LEAVE, BWS_DO_RETEST, BWS_DO_DRAIN, BWS_DO_RESUME } bws_action_kind;

extern const char *const bws_action_names[];

/* What the survey cannot tell of a node. */
typedef struct {
    const char *node;   /* Slurm's name for it */
    const char *reason; /* why it is out of service; NULL where it is in service */
    int64_t since_ns;   /* when it was drained, or returned to service; 0 where unknown */
    bool is_over_cap;   /* see bws_apply_cap */
} bws_node_state;

typedef struct {
    const bws_judgement *judgement;
    /* One for each of the judgement's hosts, in their order, and then the cluster's other nodes. */
    BWS_LIST(bws_node_state) nodes;
    double max_share;   /* that one cause may drain */
    int64_t undated_ns; /* stands for the start of a run that has none, as an imported one */
    bool is_unreviewed; /* nobody reads the survey first, as in the node check */
} bws_cluster_state;

/* With every host in service. The caller frees `nodes`. */
bws_cluster_state bws_cluster_in_service(const bws_judgement *judgement);

static inline bool bws_has_our_reason(const bws_node_state *state)
{
    return state->reason && bws_starts_with(state->reason, BWS_OUR_REASON);
}

int64_t bws_survey_began_ns(const bws_cluster_state *cluster, const bws_judged_host *host);

/* Each text is "" where there is nothing to say, and lives as long as the judgement and the state.
 */
typedef struct {
    bws_action_kind kind;
    const char *cause;
    const char *reason; /* to drain it with; for the other actions, a sentence for people */
} bws_action;

/* For the node with that index. Unless it is NULL, `run_options` gets those that would show all its
 * faults. */
bws_action bws_action_for(const bws_cluster_state *cluster, size_t node, bws_phrase *run_options);

/* Whether something is known against it. */
bool bws_should_drain(const bws_judged_host *host);

/* Many like findings mostly share one cause that is not the hosts', such as a wrong baseline. Marks
 * the hosts that are therefore not to be drained, and fails where there are any. */
int bws_apply_cap(bws_cluster_state *cluster, bws_error *err);

/* The slots that hold a suspect observation or, with `all`, any that decides; in rising order.
 * The caller frees. */
int32_t *bws_slots_to_retest(const bws_judgement *judgement, bool all, size_t *count);

#endif
