#include "judge/act/action.h"

#include <math.h>
#include <string.h>

#include "judge/observe/soak.h"

#define USUAL_SOAK_S 300

const char *const bws_action_names[] = {"leave", "retest", "drain", "resume"};

/* What a survey must measure to show a fault, beyond the memory that every profile measures. */
enum { NEEDS_CACHES = 1, NEEDS_LINKS = 2, NEEDS_NETWORK = 4, NEEDS_SOAK = 8 };

typedef struct {
    unsigned needs;
    bws_phrase gap; /* one thing that was not measured and judged, for people; or "" */
} fault_coverage;

static unsigned needs_of(const bws_tag *fault)
{
    bws_access access = {0};
    if (*fault->access && bws_access_parse(fault->access, &access, NULL))
        access = (bws_access){0};
    return (strcmp(fault->cause, "slow_core") ? 0 : NEEDS_CACHES) | (access.soak ? NEEDS_SOAK : 0) |
           (bws_kind_of_device(fault->device) == BWS_KIND_NET ? NEEDS_NETWORK
            : access.memory != BWS_AT_LOCAL                   ? NEEDS_LINKS
                                                              : 0);
}

static bool times_cores(const bws_observation *figure)
{
    return figure->row->evidence.slowest_thread_percent >= 0;
}

/* A GPU's link is judged either with or without +alone, and both show its faults. */
static bool is_same_access(const char *a, const char *b)
{
    const char *alone_a = strstr(a, "+alone"), *alone_b = strstr(b, "+alone");
    size_t length = alone_a ? (size_t)(alone_a - a) : strlen(a);
    return length == (alone_b ? (size_t)(alone_b - b) : strlen(b)) && !strncmp(a, b, length);
}

/* Adds what it takes to show the fault, and notes a gap if this survey could not have shown it.
 * Without `is_exact`, any probe of a device's memory stands for any other. */
static void require(fault_coverage *coverage, const bws_judged_host *host, const bws_tag *fault,
                    bool is_exact)
{
    unsigned needs = needs_of(fault);
    is_exact |= *fault->access && (needs & (NEEDS_LINKS | NEEDS_NETWORK));
    bool is_judged = !*fault->device, has_cores = !(needs & NEEDS_CACHES);
    BWS_EACH (figure, host->figures) {
        if (strcmp(figure->device->name, fault->device) != 0)
            continue;
        has_cores |= times_cores(figure);
        const bws_observation *soak = bws_find_fact(host, BWS_Q_SOAK_KEPT, figure->device);
        if (needs & NEEDS_SOAK)
            is_judged |= soak && !isnan(bws_expected(soak));
        else if (figure->decides &&
                 (!is_exact || is_same_access(figure->row->access, fault->access)))
            is_judged |= !isnan(bws_expected(figure));
    }
    coverage->needs |= needs;
    if (!has_cores)
        BWS_FORMAT(coverage->gap.text, "each core of %s", fault->device);
    else if (!is_judged)
        BWS_FORMAT(coverage->gap.text, "%s%s%s", fault->device, *fault->access ? " " : "",
                   fault->access);
}

static bool has_device(const bws_judged_host *host, const char *name)
{
    BWS_EACH (device, host->devices)
        if (!strcmp(device->name, name))
            return true;
    return false;
}

/* Requires all that `model`, a host of the baseline, measured on the devices that `host` has too.
 */
static void require_all_of(fault_coverage *coverage, const bws_judged_host *host,
                           const bws_judged_host *model)
{
    BWS_EACH (figure, model->figures) {
        bws_finding probe = {.cause = times_cores(figure) ? "slow_core" : "",
                             .device = figure->device->name,
                             .access = figure->row->access};
        bws_tag fault = bws_tag_of(&probe);
        if ((figure->decides || needs_of(&fault) & (NEEDS_SOAK | NEEDS_CACHES)) &&
            (figure->device->kind == BWS_KIND_NET || has_device(host, probe.device)))
            require(coverage, host, &fault, figure->decides);
    }
}

/* Of the fault in the reason's tag or, with no tag, of everything that the baseline measured. */
static fault_coverage coverage_of(const bws_judgement *judgement, const bws_judged_host *host,
                                  const char *reason)
{
    fault_coverage coverage = {0};
    bws_tag fault;
    if (bws_read_tag(reason, &fault)) {
        require(&coverage, host, &fault, false);
    } else if (judgement->past) {
        const bws_judged_host *own = bws_judged_host_named(judgement->past, host->row->name);
        if (own)
            require_all_of(&coverage, host, own);
        /* The host may be new, or may have died before the baseline's survey ended. */
        const bws_device *done = NULL;
        BWS_EACH (figure, host->figures) {
            const bws_cohort *then = figure->cohort->past;
            if (figure->device == done || !figure->decides || !then || !then->all.typical)
                continue;
            require_all_of(&coverage, host, then->all.typical->host);
            done = figure->device;
        }
    }
    return coverage;
}

static double soak_seconds(const bws_judgement *like)
{
    BWS_EACH (host, like->hosts)
        BWS_EACH (soak, host->soaks)
            if (soak->figure)
                return soak->span_ns / 1e9;
    return USUAL_SOAK_S;
}

/* The options of `run` that meet the needs, and that measure as `like` did. */
static bws_phrase run_options_for(const bws_judgement *like, const bws_judged_host *host,
                                  unsigned needs)
{
    const bws_judged_host *own = bws_judged_host_named(like, host->row->name);
    const bws_run *run = own ? bws_survey_find_run(like->survey, own->row->run) : NULL;
    const char *profile = run ? run->profile : bws_latest_profile(like->survey);
    bool is_enough = !strcmp(profile, "full") ||
                     (!strcmp(profile, "acceptance") && !(needs & NEEDS_CACHES)) ||
                     (!strcmp(profile, "quick") && !(needs & (NEEDS_CACHES | NEEDS_LINKS)));
    bws_phrase soak = {""};
    if (needs & NEEDS_SOAK)
        BWS_FORMAT(soak.text, " --soak %.0fs", fmax(soak_seconds(like), 1));
    return bws_phrase_of("--profile %s%s%s", is_enough ? profile : "standard",
                         needs & NEEDS_NETWORK ? " --network" : "", soak.text);
}

const char *bws_latest_profile(const bws_survey *survey)
{
    const char *profile = "";
    for (size_t i = survey->runs.count; i-- && !*profile;)
        profile = survey->runs.at[i].profile;
    return profile;
}

/* The worst finding that is a reason to drain, or NULL. */
static const bws_finding *worst_fault(const bws_judged_host *host, bool spares_failures)
{
    if (bws_is_absent(host))
        return NULL;
    /* Fragmented memory is what earlier jobs left behind, and no fault of the host. */
    BWS_EACH (finding, host->findings)
        if (finding->verdict < BWS_VERDICT_UNJUDGED &&
            strcmp(finding->cause, "no_huge_pages") != 0 &&
            !(spares_failures && finding->verdict == BWS_VERDICT_MISSING))
            return finding;
    return NULL;
}

bool bws_should_drain(const bws_judged_host *host)
{
    return worst_fault(host, false) != NULL;
}

static bws_action act_on_findings(const bws_judgement *judgement, const bws_judged_host *host,
                                  const bws_node_state *state)
{
    const bws_finding *fault = worst_fault(host, state->is_unreviewed),
                      *worst = fault ? fault : host->findings.at;
    unsigned needs = 0;
    BWS_EACH (finding, host->findings) {
        bws_tag tag = bws_tag_of(finding);
        needs |= needs_of(&tag);
    }
    bws_action action = {BWS_DO_RETEST, bws_tag_of(worst), run_options_for(judgement, host, needs)};
    if (!fault) {
        BWS_FORMAT(action.reason.text, "%s: %s", bws_verdict_names[worst->verdict],
                   bws_finding_detail(worst).text);
    } else if (state->is_over_cap && !state->reason) {
        action.kind = BWS_DO_LEAVE;
        action.reason = (bws_phrase){"more hosts would be drained than --max-drain allows"};
    } else {
        action.kind = BWS_DO_DRAIN;
        action.reason = bws_drain_reason(fault);
    }
    return action;
}

/* An ok verdict resumes a host only if the survey could have seen what it was drained for. */
static bws_action act_on_reason(const bws_judgement *judgement, const bws_judged_host *host,
                                const char *reason)
{
    fault_coverage coverage = coverage_of(judgement, host, reason);
    bws_action action = {*coverage.gap.text ? BWS_DO_RETEST : BWS_DO_RESUME};
    bws_read_tag(reason, &action.fault);
    action.run_options =
        run_options_for(judgement->past ? judgement->past : judgement, host, coverage.needs);
    if (*coverage.gap.text)
        BWS_FORMAT(action.reason.text, "this survey has not measured and judged %s",
                   coverage.gap.text);
    return action;
}

bws_action bws_action_for(const bws_judgement *judgement, const bws_judged_host *host,
                          const bws_node_state *state)
{
    bws_action leave = {BWS_DO_LEAVE};
    if (state->reason && !bws_starts_with(state->reason, BWS_OUR_REASON)) {
        BWS_FORMAT(leave.reason.text, "it is out of service for another reason: %s", state->reason);
        return leave;
    }
    if (host->findings.count)
        return act_on_findings(judgement, host, state);
    return state->reason ? act_on_reason(judgement, host, state->reason) : leave;
}

int bws_check_drain(const bws_judgement *judgement, const bws_node_state *states, double max_share,
                    bws_error *err)
{
    size_t drained = 0, surveyed = 0;
    BWS_EACH (host, judgement->hosts) {
        const bws_node_state *state = &states[host - judgement->hosts.at];
        drained += !state->reason && worst_fault(host, state->is_unreviewed);
        surveyed += !bws_is_absent(host);
    }
    if (drained > 1 && (double)drained > max_share * (double)surveyed + 1e-9)
        return bws_fail(err,
                        "refusing to drain %zu of %zu hosts, which is over %g%%: so many mostly "
                        "share one cause. Read 'bwsurvey check', then raise --max-drain",
                        drained, surveyed, 100 * max_share);
    return 0;
}
