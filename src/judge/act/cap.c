/* How many hosts may be drained. */
#include <string.h>

#include "judge/act/action.h"
#include "judge/explain/incidents.h"

/* Faults that make no incident can still be too many to be unrelated. */
#define FEW_FAULTS 3
#define MAX_UNRELATED_SHARE 0.25

#define ADVICE "so many mostly share one cause. Read 'bwsurvey check', then raise --max-drain"

static bool is_over(size_t count, size_t allowed, double share, size_t of)
{
    return count > allowed && (double)count > share * (double)of + 1e-9;
}

static bws_node_state *state_of(bws_cluster_state *cluster, const bws_judged_host *host)
{
    return &cluster->nodes.at[host - cluster->judgement->hosts.at];
}

/* Those that we have drained count too, or each new call could drain a few more. */
static bool counts(bws_cluster_state *cluster, const bws_judged_host *host)
{
    const bws_node_state *state = state_of(cluster, host);
    return bws_should_drain(host) && (!state->reason || bws_has_our_reason(state));
}

/* Holds back the hosts in service whose worst finding has that cause, or any for NULL. Returns
 * whether there are any. */
static bool hold_back(bws_cluster_state *cluster, const char *cause)
{
    bool is_any = false;
    BWS_EACH (host, cluster->judgement->hosts)
        if (bws_should_drain(host) && !state_of(cluster, host)->reason &&
            (!cause || !strcmp(host->findings.at->cause, cause)))
            is_any = state_of(cluster, host)->is_over_cap = true;
    return is_any;
}

/* A survey of one or two hosts sees no incident, so all that we have drained are taken for one. */
static int cap_by_cluster(bws_cluster_state *cluster, bws_error *err)
{
    size_t drained = 0, nodes = cluster->nodes.count;
    BWS_EACH (state, cluster->nodes)
        drained += bws_has_our_reason(state);
    if (!drained || (double)drained < cluster->max_share * (double)nodes - 1e-9 ||
        !hold_back(cluster, NULL))
        return 0;
    return bws_fail(err,
                    "refusing to drain more: bwsurvey has drained %zu of %zu nodes, and the cap "
                    "is %g%%",
                    drained, nodes, 100 * cluster->max_share);
}

static int cap_incidents(bws_cluster_state *cluster, size_t surveyed, bws_error *err)
{
    bws_incidents incidents = bws_find_incidents(cluster->judgement);
    int rc = 0;
    BWS_EACH (incident, incidents) {
        size_t count = 0;
        BWS_EACH (host, incident->hosts)
            count += counts(cluster, *host);
        if (!is_over(count, 1, cluster->max_share, surveyed))
            continue;
        /* Hosts with the same cause may belong to it, although their losses differ. */
        BWS_EACH (host, incident->hosts) {
            const bws_node_state *state = state_of(cluster, *host);
            if (bws_should_drain(*host) && !state->reason && !state->is_over_cap &&
                hold_back(cluster, (*host)->findings.at->cause) && !rc)
                rc = bws_fail(err,
                              "refusing to drain %zu of %zu hosts for one incident, which is over "
                              "%g%%: " ADVICE,
                              count, surveyed, 100 * cluster->max_share);
        }
    }
    bws_incidents_free(&incidents);
    return rc;
}

int bws_apply_cap(bws_cluster_state *cluster, bws_error *err)
{
    size_t surveyed = 0, left = 0;
    BWS_EACH (host, cluster->judgement->hosts)
        surveyed += !bws_is_absent(host);
    if (surveyed < BWS_MIN_COHORT && cluster->nodes.count > cluster->judgement->hosts.count)
        return cap_by_cluster(cluster, err);
    int rc = cap_incidents(cluster, surveyed, err);
    BWS_EACH (host, cluster->judgement->hosts)
        left += counts(cluster, host) && !state_of(cluster, host)->is_over_cap;
    double share = fmax(cluster->max_share, MAX_UNRELATED_SHARE);
    if (is_over(left, FEW_FAULTS, share, surveyed) && hold_back(cluster, NULL) && !rc)
        return bws_fail(err, "refusing to drain %zu of %zu hosts, which is over %g%%: " ADVICE,
                        left, surveyed, 100 * share);
    return rc;
}
