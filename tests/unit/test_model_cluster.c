/* A small cluster that is left to bwsurvey for years. The faults and the people are made up, and
 * every decision is the real code's. */
#include "fleet.h"
#include "judge/act/action.h"
#include "judge/act/pick.h"
#include "util/clock.h"

#define HOSTS 12
#define CLUSTERS 50
#define MONTHS 20 /* of each */
#define STEPS_A_MONTH 10
#define KEPT_FILES 5
#define MAX_SHARE 0.1
#define NODE_CHECK_CAP 2 /* that share of the hosts, rounded up */
#define FEW 3
#define ALL_HOSTS ((1U << HOSTS) - 1)
#define ADMINS_REASON "coolant leak [unknown:numa0/copy]"

enum { SLOW_NUMA0, SLOW_NUMA1, CORRUPT, LOST_DIMM, SLOW_WRITES, SLOW_LINK, FAULTS };
#define HAS(faults, fault) ((faults) >> (fault)&1)
#define SEEN_BY_QUICK ((1U << SLOW_WRITES) - 1)
#define SEEN_BY_STANDARD ((1U << FAULTS) - 1)

typedef struct {
    unsigned faults;
    unsigned found; /* those for which it was drained, and which have not gone since */
    int64_t onsets[FAULTS];
    char reason[1024]; /* "" in service */
    int64_t drained_ns, acted_on_ns;
} node;

typedef struct {
    bws_survey *survey;
    bws_judgement *judgement;
    int64_t began_ns;
    unsigned measured[HOSTS]; /* each host's faults that it could see */
    bool is_node_check, saw_change;
} file;

typedef struct {
    uint64_t seed;
    int64_t now_ns;
    node nodes[HOSTS];
    double fleet_speed;       /* under 1 after a bad update */
    bws_survey *baselines[2]; /* quick and standard */
    file files[KEPT_FILES];
} model;

static struct {
    size_t drains, resumes, capped, stale, uncovered, merged, admins, left_out;
} seen;

static unsigned below(model *m, unsigned count)
{
    return (unsigned)(next_random(&m->seed) % count);
}

static bool is_ours(const node *each)
{
    return bws_starts_with(each->reason, BWS_OUR_REASON);
}

static unsigned in_service(const model *m)
{
    unsigned hosts = 0;
    for (int i = 0; i < HOSTS; i++)
        hosts |= (unsigned)!*m->nodes[i].reason << i;
    return hosts;
}

static void measure(const model *m, bws_survey *survey, size_t index, bool is_standard,
                    bool is_busy)
{
    unsigned faults = m->nodes[index].faults;
    bws_phrase name = host_name(index);
    add_host(survey, name.text)->memory_bytes -= HAS(faults, LOST_DIMM) * 32 * GIB;
    for (int domain = 0; domain < 2; domain++) {
        const char *device = domain ? "numa1" : "numa0";
        double speed = 100 * m->fleet_speed *
                       (HAS(faults, SLOW_NUMA0 + domain) ? 0.7 - 0.03 * (double)index : 1);
        add_device(survey, name.text, device);
        bws_measurement *copy = add_row(survey, name.text, device, "copy", speed);
        copy->evidence.other_load_cores = is_busy ? 8 : 0;
        if (domain && HAS(faults, CORRUPT)) {
            copy->status = BWS_CORRUPT;
            copy->bandwidth_bytes_per_s = NAN;
        }
        if (!is_standard)
            continue;
        add_row(survey, name.text, device, "write", speed * (HAS(faults, SLOW_WRITES) ? 0.6 : 1));
        add_row(survey, name.text, device, domain ? "read+memory=numa0" : "read+memory=numa1",
                50 * m->fleet_speed * (HAS(faults, SLOW_LINK) ? 0.5 : 1))
            ->level = BWS_LEVEL_LINK;
    }
}

static bws_survey *survey_of(model *m, unsigned hosts, bool is_standard, unsigned busy)
{
    bws_survey *survey = bws_survey_create();
    bws_survey_add(survey, BWS_RUNS,
                   &(bws_run){.run = 1,
                              .complete = 1,
                              .start_unix_ns = m->now_ns += 60 * BWS_SECOND,
                              .profile = is_standard ? "standard" : "quick"});
    for (size_t i = 0; i < HOSTS; i++)
        if (HAS(hosts, i))
            measure(m, survey, i, is_standard, HAS(busy, i));
    bws_error err;
    if (bws_survey_validate(survey, &err))
        fail_msg("%s", err.text);
    return survey;
}

static void close_file(file *each)
{
    bws_judgement_destroy(each->judgement);
    bws_survey_destroy(each->survey);
}

static file *new_file(model *m, unsigned hosts, bool is_standard, unsigned busy,
                      const bws_survey *baseline)
{
    file *made = &m->files[below(m, KEPT_FILES)];
    close_file(made);
    *made = (file){survey_of(m, hosts, is_standard, busy), .saw_change = m->fleet_speed < 1};
    made->began_ns = m->now_ns;
    made->judgement = bws_judge_survey(made->survey, baseline, NULL, BWS_DEFAULT_TOLERANCE);
    for (int i = 0; i < HOSTS; i++)
        made->measured[i] = m->nodes[i].faults & (is_standard ? SEEN_BY_STANDARD : SEEN_BY_QUICK);
    return made;
}

static size_t index_of(const char *name)
{
    return strtoul(name + strlen("cn"), NULL, 10);
}

static bws_cluster_state state_now(const model *m, const bws_judgement *judgement)
{
    bws_cluster_state cluster = bws_cluster_in_service(judgement);
    cluster.max_share = MAX_SHARE;
    for (size_t i = 0; i < HOSTS; i++)
        if (!bws_judged_host_named(judgement, host_name(i).text))
            BWS_PUSH(cluster.nodes, (bws_node_state){bws_words(judgement, "cn%zu", i)});
    BWS_EACH (state, cluster.nodes) {
        const node *each = &m->nodes[index_of(state->node)];
        state->reason = *each->reason ? each->reason : NULL;
        state->since_ns = *each->reason ? each->drained_ns : each->acted_on_ns;
    }
    return cluster;
}

static void drain(model *m, const file *from, size_t index, const char *reason)
{
    node *each = &m->nodes[index];
    assert_true(!*each->reason || is_ours(each));
    assert_true(from->measured[index] || from->saw_change);
    assert_true(*each->reason || from->began_ns > each->acted_on_ns);
    seen.merged += *each->reason && reason != each->reason;
    seen.drains++;
    assert_true(strlen(reason) < sizeof each->reason);
    memmove(each->reason, reason, strlen(reason) + 1);
    each->drained_ns = m->now_ns += BWS_SECOND;
    each->acted_on_ns = BWS_MAX(each->acted_on_ns, from->began_ns);
    for (int fault = 0; fault < FAULTS; fault++)
        if (each->onsets[fault] < from->began_ns)
            each->found |= from->measured[index] & each->faults & 1U << fault;
}

static void resume(node *each, const file *from, size_t index)
{
    assert_true(is_ours(each));
    assert_int_equal(each->found | from->measured[index], 0);
    seen.resumes++;
    *each->reason = '\0';
    each->acted_on_ns = from->began_ns;
}

/* Carries out the decisions for the first `lines` hosts, as a script does until it is killed. */
static void act_on(model *m, const file *from, size_t lines)
{
    bws_cluster_state cluster = state_now(m, from->judgement);
    seen.capped += bws_apply_cap(&cluster, NULL) != 0;
    size_t newly = 0, ours = 0;
    for (size_t i = 0; i < BWS_MIN(lines, from->judgement->hosts.count); i++) {
        size_t index = index_of(cluster.nodes.at[i].node);
        bws_action action = bws_action_for(&cluster, i, NULL);
        seen.admins += from->measured[index] && !strcmp(m->nodes[index].reason, ADMINS_REASON);
        seen.stale += strstr(action.reason, "began") != NULL;
        seen.uncovered += strstr(action.reason, "has not measured") != NULL;
        newly += action.kind == BWS_DO_DRAIN && !*m->nodes[index].reason;
        if (action.kind == BWS_DO_DRAIN)
            drain(m, from, index, action.reason);
        if (action.kind == BWS_DO_RESUME)
            resume(&m->nodes[index], from, index);
    }
    for (int i = 0; i < HOSTS; i++)
        ours += is_ours(&m->nodes[i]);
    assert_true(newly <= FEW);
    assert_true(!newly || !from->is_node_check || ours <= NODE_CHECK_CAP);
    free(cluster.nodes.at);
}

static void pick(const file *from)
{
    bws_selection *selection = bws_select_hosts(from->judgement, &(bws_pick_options){0});
    BWS_EACH (each, selection->groups[BWS_PICKED])
        assert_int_equal(from->measured[index_of(each->name)], 0);
    BWS_EACH (each, selection->groups[BWS_PICK_UNSOUND])
        seen.left_out += each->host->verdict == BWS_VERDICT_UNJUDGED;
    bws_selection_free(selection);
}

static void survey_fleet(model *m)
{
    /* Some sites survey their drained nodes too. */
    unsigned hosts = below(m, 3) ? in_service(m) : ALL_HOSTS;
    bool is_standard = below(m, 2);
    unsigned busy = is_standard ? 0 : 1U << below(m, HOSTS);
    if (!hosts)
        return;
    file *made = new_file(m, hosts, is_standard, busy, m->baselines[1]);
    /* What other work hides is not found, but the host is not picked either. */
    pick(made);
    for (int i = 0; i < HOSTS; i++)
        if (HAS(busy, i))
            made->measured[i] &= 1U << CORRUPT | 1U << LOST_DIMM;
    act_on(m, made, below(m, 4) ? HOSTS : below(m, HOSTS));
}

static void check_node(model *m, size_t index)
{
    file *made = new_file(m, 1U << index, false, 0, m->baselines[0]);
    made->is_node_check = true;
    act_on(m, made, 1);
}

/* As slurm/retest.sh does it, with the options that the decision names. */
static void retest(model *m, size_t index, const bws_survey *baseline, bool is_killed)
{
    node *each = &m->nodes[index];
    if (!is_ours(each))
        return;
    bws_judgement *plan = bws_judge_survey(baseline, NULL, NULL, BWS_DEFAULT_TOLERANCE);
    bws_cluster_state cluster = state_now(m, plan);
    bws_phrase options;
    bws_action_for(&cluster, index, &options);
    free(cluster.nodes.at);
    bws_judgement_destroy(plan);
    unsigned hosts = 1U << index;
    for (int i = 0, peers = 0; strstr(options.text, "--network") && i < HOSTS && peers < 3; i++)
        if (!*m->nodes[i].reason && !m->nodes[i].faults)
            hosts |= 1U << i, peers++;
    each->drained_ns = m->now_ns += BWS_SECOND;
    file *made = new_file(m, hosts, strstr(options.text, "standard"), 0, baseline);
    act_on(m, made, is_killed ? 0 : HOSTS);
}

static void mend(node *each, unsigned faults)
{
    each->faults &= ~faults;
    each->found &= ~faults;
}

static void take_step(model *m)
{
    size_t index = below(m, HOSTS);
    node *each = &m->nodes[index];
    unsigned fault = below(m, FAULTS), event = below(m, 20);
    const file *old = &m->files[below(m, KEPT_FILES)];
    m->now_ns += 3600 * BWS_SECOND;
    if (event < 4) {
        /* A fault comes or goes by itself, and a host that has one tends to get another. */
        for (int tries = 0; tries < 3 && !each->faults; tries++)
            each = &m->nodes[below(m, HOSTS)];
        each->onsets[fault] = m->now_ns;
        each->faults ^= 1U << fault;
        each->found &= each->faults;
    } else if (event < 9) {
        /* A repair of all its faults, or of some, or of none. */
        for (int tries = 0; tries < HOSTS && !is_ours(&m->nodes[index]); tries++)
            index = (index + 1) % HOSTS;
        mend(&m->nodes[index], below(m, 2) ? SEEN_BY_STANDARD : below(m, 1U << FAULTS));
        retest(m, index, m->baselines[below(m, 2)], !below(m, 5));
    } else if (event < 13) {
        survey_fleet(m);
    } else if (event < 15) {
        check_node(m, index);
    } else if (event < 18 && old->survey) {
        act_on(m, old, HOSTS);
    } else if (event == 18) {
        m->fleet_speed = below(m, 4) ? 1 : 0.85;
    } else if (event == 19) {
        /* An administrator takes a node, mends it, and hands it back. */
        for (size_t i = 0; i < HOSTS; i++)
            if (!strcmp(m->nodes[i].reason, ADMINS_REASON)) {
                mend(&m->nodes[i], SEEN_BY_STANDARD);
                BWS_FORMAT(m->nodes[i].reason, "%s", below(m, 2) ? "" : "bwsurvey: mended");
                m->nodes[i].drained_ns = m->now_ns;
            }
        BWS_FORMAT(each->reason, ADMINS_REASON);
    }
}

static void play(uint64_t seed)
{
    model m = {seed, .now_ns = 1700000000 * BWS_SECOND, .fleet_speed = 1};
    for (int is_standard = 0; is_standard < 2; is_standard++)
        m.baselines[is_standard] = survey_of(&m, ALL_HOSTS, is_standard, 0);
    for (int step = 0; step < MONTHS * STEPS_A_MONTH; step++)
        take_step(&m);

    m.fleet_speed = 1;
    for (size_t i = 0; i < HOSTS; i++) {
        mend(&m.nodes[i], SEEN_BY_STANDARD);
        retest(&m, i, m.baselines[1], false);
        assert_false(is_ours(&m.nodes[i]));
    }
    for (int i = 0; i < KEPT_FILES; i++)
        close_file(&m.files[i]);
    bws_survey_destroy(m.baselines[0]);
    bws_survey_destroy(m.baselines[1]);
}

TEST(a_thousand_months_do_no_harm)
{
    for (uint64_t seed = 1; seed <= CLUSTERS; seed++)
        play(seed);
    /* Each rule had work to do. */
    const size_t counts[] = {seen.drains,    seen.resumes, seen.capped, seen.stale,
                             seen.uncovered, seen.merged,  seen.admins, seen.left_out};
    EACH_ROW (count, counts)
        assert_in_range(*count, 10, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_thousand_months_do_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
