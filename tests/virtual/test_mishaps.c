/* Seeded signals, aborts, cuts and pauses of any rank, at any time from the plans to the last
 * network round. For more schedules, or to repeat some: test_mishaps COUNT [FIRST_SEED] */
#include <stdio.h>

#include "judge/act/action.h"
#include "judge/judge.h"
#include "probe/data.h"
#include "unit/testing.h"
#include "virtual/rank.h"

#define PROBES 3 /* of the quick profile */
#define SOAK_NS (6 * BWS_SECOND)
#define NOTICE_NS                                                                                  \
    (3 * BWS_SECOND) /* a host that is lost later than this before the end may be ok */

static uint64_t first_seed = 0, seeds = 2000, seed;
static bool knows_switches;
static int failures;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
bws_phrase __wrap_bws_switch_path(void);
bws_phrase __wrap_bws_switch_path(void)
{
    return knows_switches ? bws_phrase_of("top.s%d", current_rank()->host->leaf) : (bws_phrase){""};
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static virtual_job job_of(int hosts, int per_switch, int ranks)
{
    virtual_job job = {.seed = bws_derive_seed(seed, 1), .journal_folder = "journals"};
    for (int i = 0; i < hosts; i++) {
        virtual_host host = {.ranks = ranks, .from_stage = FIRST_ROUND, .leaf = i / per_switch};
        BWS_FORMAT(host.name, "n%d", i + 1);
        BWS_PUSH(job.hosts, host);
    }
    return job;
}

static virtual_mishap draw_mishap(const virtual_job *job, uint64_t *draws)
{
    int ranks = job->hosts.at->ranks;
    int64_t span_ns = 3 * BWS_SECOND + job->soak_ns + (job->surveys_network ? 8 * BWS_SECOND : 0);
    virtual_mishap mishap = {(virtual_mishap_kind)virtual_draw(draws, MISHAPS)};
    mishap.rank =
        (int)virtual_draw(draws, virtual_draw(draws, 4) ? ranks * (int)job->hosts.count : ranks);
    mishap.at_ns = 100 * BWS_MILLISECOND + virtual_draw(draws, span_ns); /* after every HELLO */
    /* Any longer, and a pause cannot be told from a death; but the root's may last. */
    int64_t longest_ns = mishap.kind == ABORT ? 3 * BWS_SECOND
                         : !mishap.rank       ? 40 * BWS_SECOND
                         : job->deadline_ns   ? job->deadline_ns / 4 - 3 * BWS_SECOND / 2
                                              : 8 * BWS_SECOND;
    mishap.for_ns = 1 + virtual_draw(draws, longest_ns);
    return mishap;
}

static virtual_job draw_job(void)
{
    static const virtual_fault faults[] = {HEALTHY,   HEALTHY,         HEALTHY,     SLOW_DEVICE,
                                           SLOW_LINK, LINK_DROPS_DATA, SLOW_JOURNAL};
    uint64_t draws = bws_derive_seed(seed, 0);
    int per_switch = 2 + (int)virtual_draw(&draws, 5);
    int switches = 6 / per_switch + 1 + (int)virtual_draw(&draws, 3);
    virtual_job job = job_of(per_switch * switches, per_switch, 1 + (virtual_draw(&draws, 3) == 0));
    knows_switches = virtual_draw(&draws, 3);
    job.surveys_network = virtual_draw(&draws, 4);
    job.soak_ns = virtual_draw(&draws, 2) * SOAK_NS;
    job.aborts_stuck_senders = virtual_draw(&draws, 4) == 0;
    if (virtual_draw(&draws, 5) == 0)
        job.deadline_ns = 10 * BWS_SECOND + virtual_draw(&draws, 20 * BWS_SECOND);
    virtual_host *host = &job.hosts.at[virtual_draw(&draws, (int64_t)job.hosts.count)];
    host->fault = faults[virtual_draw(&draws, job.surveys_network ? BWS_COUNT(faults) : 4)];
    host->delay_ns = virtual_draw(&draws, 8 * BWS_SECOND);
    for (int64_t count = 1 + (virtual_draw(&draws, 4) == 0); count; count--)
        BWS_PUSH(job.mishaps, draw_mishap(&job, &draws));
    return job;
}

static void complain(const virtual_job *job, const virtual_host *host, const char *what,
                     const bws_judged_host *judged)
{
    printf("seed %llu: %s %s: %s\n", (unsigned long long)seed, host->name, what,
           judged && judged->findings.count ? judged->findings.at->why : "");
    printf("  %zu hosts of %d ranks, fault %d, network from %.1f s, end at %.1f s\n",
           job->hosts.count, host->ranks, host->fault, (double)job->rounds_began_ns / 1e9,
           (double)job->ended_ns / 1e9);
    BWS_EACH (mishap, job->mishaps)
        printf("  mishap %d of rank %d at %.1f s for %.1f s\n", mishap->kind, mishap->rank,
               (double)mishap->at_ns / 1e9, (double)mishap->for_ns / 1e9);
    failures++;
}

/* When the host died or lost its link; else INT64_MAX. */
static int64_t lost_ns(const virtual_job *job, const virtual_host *host)
{
    int64_t at_ns = INT64_MAX;
    BWS_EACH (mishap, job->mishaps)
        if (mishap->kind >= LINK_CUT && mishap->rank / host->ranks == host - job->hosts.at)
            at_ns = BWS_MIN(at_ns, mishap->at_ns);
    return at_ns;
}

/* Whether it did not do all that was asked, or was lost well before the root had all of that. */
static bool missed_work(const virtual_job *job, const virtual_host *host)
{
    int64_t end_ns = job->pairs.count ? job->pairs.at[job->pairs.count - 1].at_ns
                     : job->survey    ? host->last_result_ns
                                      : 0;
    return host->finished[0] < PROBES + (job->soak_ns > 0) ||
           (job->surveys_network && !job->pairs.count) || lost_ns(job, host) < end_ns - NOTICE_NS;
}

static void check_verdicts(const virtual_job *job, bws_survey *survey)
{
    bws_judgement *judgement = bws_judge_by_default(survey);
    BWS_EACH (host, job->hosts) {
        const bws_judged_host *judged = bws_judged_host_named(judgement, host->name);
        bool is_faulty = host->fault != HEALTHY && host->fault != SLOW_JOURNAL;
        /* The job may end before a host has begun its journal. */
        if (!judged || (!job->survey && !host->journal.count && !bws_should_drain(judged)))
            continue;
        if (!is_faulty && lost_ns(job, host) == INT64_MAX && judged->verdict < BWS_VERDICT_UNJUDGED)
            complain(job, host, "is sound, and has a finding", judged);
        if ((is_faulty || missed_work(job, host)) && judged->verdict == BWS_VERDICT_OK)
            complain(job, host, "is bad, and ok", judged);
    }
    bws_judgement_destroy(judgement);
}

static bool has_transfer(const bws_survey *survey, const virtual_pair *pair, const char *from,
                         const char *to)
{
    BWS_EACH (row, survey->pairs)
        if (row->round == pair->round + 1 && row->status == BWS_OK && !strcmp(row->host, from) &&
            !strcmp(row->peer_host, to) && row->device[strlen("net")] == '0' + pair->device)
            return true;
    return false;
}

static void check_pairs(const virtual_job *job, const bws_survey *merged)
{
    BWS_EACH (pair, job->pairs) {
        /* A follower's pair needs its leader, which may be in an exchange of its own. */
        if (pair->device && pair->at_ns + BWS_SECOND > pair->host->last_led_ns)
            continue;
        if (!has_transfer(merged, pair, pair->host->name, pair->peer_host->name) ||
            !has_transfer(merged, pair, pair->peer_host->name, pair->host->name)) {
            complain(job, pair->host, "lost a finished pair", NULL);
            return;
        }
    }
}

TEST(no_sound_host_has_a_finding_no_bad_one_is_ok_and_no_pair_is_lost)
{
    size_t from_journals = 0, pairs = 0;
    for (seed = first_seed; seed < first_seed + seeds; seed++) {
        virtual_job job = draw_job();
        virtual_run(&job);
        if (job.survey) {
            assert_int_equal(bws_survey_validate(job.survey, NULL), 0);
            check_verdicts(&job, job.survey);
        }
        bws_survey *merged = virtual_merge(&job);
        if (merged) {
            check_verdicts(&job, merged);
            check_pairs(&job, merged);
        }
        assert_true(merged || !job.pairs.count);
        from_journals += merged && !job.survey;
        pairs += job.pairs.count;
        bws_survey_destroy(merged);
        virtual_free(&job);
    }
    printf("%llu schedules, %zu with journals only; %zu exchanges\n", (unsigned long long)seeds,
           from_journals, pairs);
    assert_int_equal(failures, 0);
}

static const char *first_why(const bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts)
        if (host->findings.count)
            return host->findings.at->why;
    return "";
}

/* Blaming nobody would pass the test above, so each stage must also name the right hosts. */
TEST(a_silence_is_weighed_alike_in_the_probes_the_soak_and_the_rounds)
{
    static const struct {
        virtual_mishap_kind kind;
        int rank;
        const char *verdicts; /* of each host: missing, cut_off, other unjudged, or '.' for ok */
    } rows[] = {{HOST_DEATH, 5, ".....m......"}, {LINK_CUT, 5, ".....m......"},
                {UPLINK_CUT, 5, "....cccc...."}, {UPLINK_CUT, 0, "....cccccccc"},
                {LINK_CUT, 0, "cccccccccccc"},   {SIGNAL, 5, ".....u......"},
                {CRASH, 5, ".....u......"}};
    static const int64_t times_ms[] = {1000, 4000, 11500};
    seed = 0;
    for (int with_switches = 0; with_switches < 2; with_switches++)
        EACH_ROW (row, rows)
            EACH_ROW (time_ms, times_ms) {
                knows_switches = with_switches;
                virtual_job job = job_of(12, 4, 1);
                job.soak_ns = SOAK_NS;
                job.surveys_network = true;
                BWS_PUSH(job.mishaps, (virtual_mishap){row->kind, row->rank,
                                                       *time_ms * BWS_MILLISECOND, 5 * BWS_SECOND});
                virtual_run(&job);
                bws_judgement *judgement = bws_judge_by_default(job.survey);
                char found[13] = "";
                BWS_EACH (host, judgement->hosts)
                    found[host - judgement->hosts.at] =
                        (char)(host->verdict == BWS_VERDICT_OK                ? '.'
                               : bws_should_drain(host)                       ? 'm'
                               : !strcmp(host->findings.at->cause, "cut_off") ? 'c'
                                                                              : 'u');
                if (strcmp(found, row->verdicts) != 0)
                    fail_msg("mishap %d of rank %d at %d ms gives %s: %s", row->kind, row->rank,
                             (int)*time_ms, found, first_why(judgement));
                bws_judgement_destroy(judgement);
                virtual_free(&job);
            }
}

/* Half a pair, or a single slow partner, is the thinnest evidence that the judge can get. */
TEST(an_abort_early_in_the_rounds_accuses_no_partner_of_a_slow_host)
{
    failures = 0;
    knows_switches = false;
    for (seed = 0; seed < 240; seed++) {
        virtual_job job = job_of(14, 14, 1);
        job.surveys_network = true;
        job.hosts.at[seed % 2 ? 4 : 7].fault = SLOW_LINK;
        BWS_PUSH(job.mishaps,
                 (virtual_mishap){ABORT, (int)(seed / 2 % 2) * 3,
                                  (1500 + (int64_t)seed * 10) * BWS_MILLISECOND, 3 * BWS_SECOND});
        virtual_run(&job);
        bws_survey *merged = virtual_merge(&job);
        check_verdicts(&job, merged);
        check_pairs(&job, merged);
        bws_survey_destroy(merged);
        virtual_free(&job);
    }
    assert_int_equal(failures, 0);
}

TEST(the_deadline_ends_the_rounds_without_the_root)
{
    virtual_job job = job_of(8, 4, 2);
    job.surveys_network = true;
    job.deadline_ns = 20 * BWS_SECOND;
    BWS_PUSH(job.mishaps, (virtual_mishap){CRASH, 0, 4 * BWS_SECOND});
    virtual_run(&job);
    assert_true(job.pairs.count && !job.survey);
    assert_in_range(job.ended_ns, job.deadline_ns, job.deadline_ns + 8 * BWS_SECOND);
    virtual_free(&job);
}

int main(int argc, char **argv)
{
    unsetenv("SLURM_JOB_ID"); /* or the hosts would be held to this job's share */
    seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : seeds;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sound_host_has_a_finding_no_bad_one_is_ok_and_no_pair_is_lost),
        cmocka_unit_test(a_silence_is_weighed_alike_in_the_probes_the_soak_and_the_rounds),
        cmocka_unit_test(an_abort_early_in_the_rounds_accuses_no_partner_of_a_slow_host),
        cmocka_unit_test(the_deadline_ends_the_rounds_without_the_root)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
