#include "judge/act/action.h"

#include <string.h>

#include "util/clock.h"

const char *const bws_action_names[] = {"leave", "retest", "drain", "resume"};

bws_cluster_state bws_cluster_in_service(const bws_judgement *judgement)
{
    bws_cluster_state cluster = {judgement, .max_share = BWS_DEFAULT_MAX_DRAINED};
    BWS_EACH (host, judgement->hosts)
        BWS_PUSH(cluster.nodes, (bws_node_state){host->row->name});
    return cluster;
}

int64_t bws_survey_began_ns(const bws_cluster_state *cluster, const bws_judged_host *host)
{
    const bws_run *run = bws_survey_find_run(cluster->judgement->survey, host->row->run);
    return run && run->start_unix_ns > 0 ? run->start_unix_ns : cluster->undated_ns;
}

static bool is_fault(const bws_judged_host *host, const bws_finding *finding)
{
    /* Fragmented memory is what earlier jobs left behind, and no fault of the host. */
    return !bws_is_absent(host) && finding->verdict < BWS_VERDICT_UNJUDGED &&
           strcmp(finding->cause, "no_huge_pages") != 0;
}

bool bws_should_drain(const bws_judged_host *host)
{
    BWS_EACH (finding, host->findings)
        if (is_fault(host, finding))
            return true;
    return false;
}

static bool is_hang(const bws_finding *finding)
{
    return !strcmp(finding->cause, "timeout");
}

/* Whether it was as slow in the baseline, and another host with it. That may be on purpose. */
static bool is_in_slower_group(const bws_finding *finding)
{
    const bws_observation *now = finding->observation;
    if (!now || !now->past || !bws_is_figure(now->quantity))
        return false;
    double then = now->past->value, margin = now->host->judgement->tolerance * then;
    BWS_EACH (peer, now->past->cohort->peers)
        if (finding->against == BWS_AGAINST_MODELS_PAST && now->kindest >= then - margin &&
            peer->host != now->past->host && fabs(peer->observation->value - then) <= margin / 2)
            return true;
    return false;
}

/* The worst finding that is a reason to drain, or NULL. */
static const bws_finding *worst_fault(const bws_judged_host *host, bool is_unreviewed)
{
    BWS_EACH (finding, host->findings)
        if (is_fault(host, finding) &&
            !(is_unreviewed && (is_hang(finding) || is_in_slower_group(finding))))
            return finding;
    return NULL;
}

/* For a host whose findings are no reason to drain it. */
static bws_action ask_for_retest(const bws_judged_host *host, bool is_unreviewed)
{
    const bws_judgement *judgement = host->judgement;
    const bws_finding *worst = host->findings.at;
    if (is_unreviewed && is_in_slower_group(worst))
        return (bws_action){BWS_DO_LEAVE, "slower_group",
                            "it is as slow as in the baseline, where others were too"};
    /* The node check drains where this line comes twice, so its words must not vary. */
    if (is_hang(worst) && host->figures.count)
        return (bws_action){BWS_DO_RETEST, worst->cause,
                            bws_words(judgement, "%s hung while others answered", worst->device)};
    return (bws_action){BWS_DO_RETEST, is_hang(worst) ? "survey_failed" : worst->cause,
                        bws_words(judgement, "%s: %s", bws_verdict_names[worst->verdict],
                                  bws_finding_detail(worst).text)};
}

/* `tags` gets those of its findings, and then the `earlier` ones of its reason. */
static bws_action act_on_findings(const bws_cluster_state *cluster, const bws_judged_host *host,
                                  const bws_node_state *state, const bws_tags *earlier,
                                  bws_tags *tags)
{
    const bws_finding *fault = worst_fault(host, cluster->is_unreviewed);
    if (fault)
        bws_add_tags_of(host, fault, tags);
    /* A low figure that proves nothing drains no host, but must be measured again with the rest. */
    BWS_EACH (finding, host->findings)
        if (!fault || is_fault(host, finding) ||
            (finding->observation && finding->observation->loss))
            bws_add_tags_of(host, finding, tags);
    BWS_EACH (tag, *earlier)
        bws_add_tag(tags, *tag);

    if (!fault)
        return ask_for_retest(host, cluster->is_unreviewed);
    if (!state->reason && state->since_ns && bws_survey_began_ns(cluster, host) <= state->since_ns)
        return (bws_action){BWS_DO_LEAVE, fault->cause,
                            "it has returned to service since this survey began"};
    if (!state->reason && state->is_over_cap)
        return (bws_action){BWS_DO_LEAVE, fault->cause,
                            "more hosts would be drained than --max-drain allows"};
    return (bws_action){BWS_DO_DRAIN, fault->cause,
                        tags->count == earlier->count
                            ? state->reason
                            : bws_drain_reason(cluster->judgement, fault, tags)};
}

/* An ok verdict resumes a host only if the survey could have seen all that it was drained for. */
static bws_action act_on_reason(const bws_cluster_state *cluster, const bws_judged_host *host,
                                const bws_node_state *state, const bws_tags *tags)
{
    const char *cause = tags->at->cause, *gap;
    if (!host)
        return (bws_action){BWS_DO_RETEST, cause, "this survey lacks it"};
    /* Slurm keeps whole seconds. */
    if (bws_survey_began_ns(cluster, host) / BWS_SECOND < state->since_ns / BWS_SECOND)
        return (bws_action){BWS_DO_RETEST, cause, "this survey began before it was drained"};
    if ((gap = bws_first_gap(host, tags)))
        return (bws_action){
            BWS_DO_RETEST, cause,
            bws_words(cluster->judgement, "this survey has not measured and judged %s", gap)};
    return (bws_action){BWS_DO_RESUME, cause, ""};
}

bws_action bws_action_for(const bws_cluster_state *cluster, size_t node, bws_phrase *run_options)
{
    const bws_judgement *judgement = cluster->judgement;
    const bws_node_state *state = &cluster->nodes.at[node];
    const bws_judged_host *host = node < judgement->hosts.count ? &judgement->hosts.at[node] : NULL;
    bool has_findings = host && host->findings.count;
    if (run_options)
        *run_options = (bws_phrase){""};
    if (state->reason && !bws_has_our_reason(state))
        return (bws_action){
            BWS_DO_LEAVE, "",
            bws_words(judgement, "it is out of service for another reason: %s", state->reason)};
    if (!state->reason && !has_findings)
        return (bws_action){BWS_DO_LEAVE, "", ""};

    bws_tags earlier = {0}, all = {0};
    if (state->reason)
        bws_read_tags(judgement, state->reason, &earlier);
    bws_action action = has_findings ? act_on_findings(cluster, host, state, &earlier, &all)
                                     : act_on_reason(cluster, host, state, &earlier);
    if (run_options)
        *run_options = bws_retest_options(judgement, host, has_findings ? &all : &earlier);
    free(earlier.at);
    free(all.at);
    return action;
}
