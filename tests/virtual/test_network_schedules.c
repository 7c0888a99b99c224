/* Seeded faults that strike during the network rounds. For the rounds' time at another size:
 * test_network_schedules HOSTS */
#include <stdio.h>

#include "judge/act/action.h"
#include "unit/testing.h"
#include "virtual/cluster.h"

static int timed_hosts = 300;

static virtual_job job_of(uint64_t seed, int hosts)
{
    virtual_job job = {.seed = seed, .surveys_network = true};
    for (int i = 0; i < hosts; i++) {
        virtual_host host = {.ranks = 1, .from_stage = FIRST_ROUND};
        BWS_FORMAT(host.name, "n%d", i + 1);
        BWS_PUSH(job.hosts, host);
    }
    return job;
}

static int memory_results(const bws_survey *survey)
{
    int count = 0;
    BWS_EACH (row, survey->measurements)
        count += row->status == BWS_OK && row->level != BWS_LEVEL_LINK;
    return count;
}

TEST(no_sound_host_is_accused_and_no_memory_result_is_lost)
{
    const virtual_fault faults[] = {SLOW_LINK,      LINK_DROPS_DATA, DIES,   FOLLOWER_DIES,
                                    LOSES_OUTGOING, LOSES_INCOMING,  PAUSES, SLOW_NETWORK};
    for (uint64_t seed = 0; seed < 250; seed++) {
        uint64_t draws = seed;
        int hosts = 7 + (int)virtual_draw(&draws, 20), count = 1 + (int)(seed % 3 == 0);
        virtual_job job = job_of(seed, hosts);
        BWS_EACH (host, job.hosts)
            host->ranks = 1 + (int)(seed % 2);
        for (int i = 0; i < count; i++) {
            virtual_host *host = &job.hosts.at[1 + virtual_draw(&draws, hosts - 1)];
            host->fault = faults[virtual_draw(&draws, BWS_COUNT(faults))];
            host->from_stage += (int)virtual_draw(&draws, 4);
            host->delay_ns =
                1 + virtual_draw(&draws, (host->fault == PAUSES ? 6 : 1) * BWS_SECOND / 2);
        }
        virtual_run(&job);
        assert_int_equal(bws_survey_validate(job.survey, NULL), 0);
        assert_true(memory_results(job.survey) >= 3 * VIRTUAL_DOMAINS * hosts);
        bws_judgement *judgement = bws_judge_by_default(job.survey);
        BWS_EACH (host, job.hosts) {
            const bws_judged_host *judged = bws_judged_host_named(judgement, host->name);
            bool is_sound = host->fault == HEALTHY || host->fault == PAUSES ||
                            host->fault == SLOW_NETWORK || !host->is_struck ||
                            (host->fault == FOLLOWER_DIES && host->ranks == 1);
            bool is_right =
                is_sound ? !bws_should_drain(judged) : judged->verdict != BWS_VERDICT_OK;
            if (count == 1)
                is_right &= is_sound ? judged->verdict == BWS_VERDICT_OK : bws_should_drain(judged);
            if (!is_right)
                fail_msg("seed %d, %s with fault %d is %s: %s", (int)seed, host->name, host->fault,
                         bws_verdict_names[judged->verdict],
                         judged->findings.count ? judged->findings.at->why : "");
        }
        bws_judgement_destroy(judgement);
        virtual_free(&job);
    }
}

TEST(a_root_that_is_cut_off_is_suspected_and_accuses_nobody)
{
    for (int round = 0; round < 4; round++) {
        virtual_job job = job_of(1, 12);
        job.hosts.at->fault = LOSES_INCOMING;
        job.hosts.at->from_stage += round;
        virtual_run(&job);
        bws_judgement *judgement = bws_judge_by_default(job.survey);
        BWS_EACH (host, judgement->hosts)
            assert_string_equal(host->findings.count ? host->findings.at->cause : "", "cut_off");
        bws_judgement_destroy(judgement);
        virtual_free(&job);
    }
}

TEST(our_own_crash_in_a_follower_drains_nobody)
{
    for (int host = 0; host < 2; host++)
        for (int round = 0; round < 4; round++) {
            virtual_job job = job_of(1, 12);
            BWS_EACH (each, job.hosts)
                each->ranks = 2;
            job.hosts.at[host].fault = FOLLOWER_CRASHES;
            job.hosts.at[host].from_stage += round;
            virtual_run(&job);
            assert_int_equal(bws_survey_validate(job.survey, NULL), 0);
            bws_judgement *judgement = bws_judge_by_default(job.survey);
            const bws_judged_host *judged =
                bws_judged_host_named(judgement, job.hosts.at[host].name);
            assert_int_equal(judgement->counts[BWS_VERDICT_OK], 11);
            assert_int_equal(judged->verdict, BWS_VERDICT_UNJUDGED);
            assert_non_null(strstr(judged->findings.at->why, "bwsurvey itself crashed"));
            bws_judgement_destroy(judgement);
            virtual_free(&job);
        }
}

TEST(the_rounds_end_within_fifteen_virtual_seconds)
{
    const virtual_fault faults[] = {HEALTHY, SLOW_LINK, LINK_DROPS_DATA, DIES};
    EACH_ROW (fault, faults) {
        virtual_job job = job_of(1, timed_hosts);
        for (size_t step = job.hosts.count / 11 + 1, i = step; i < job.hosts.count; i += step)
            job.hosts.at[i].fault = *fault;
        virtual_run(&job);
        printf("%d hosts, fault %d: %.1f s\n", timed_hosts, *fault,
               (double)(job.ended_ns - job.rounds_began_ns) / 1e9);
        assert_in_range(job.ended_ns - job.rounds_began_ns, BWS_SECOND, 15 * BWS_SECOND);
        virtual_free(&job);
    }
}

int main(int argc, char **argv)
{
    unsetenv("SLURM_JOB_ID"); /* or the hosts would be held to this job's share */
    if (argc > 1)
        timed_hosts = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sound_host_is_accused_and_no_memory_result_is_lost),
        cmocka_unit_test(a_root_that_is_cut_off_is_suspected_and_accuses_nobody),
        cmocka_unit_test(our_own_crash_in_a_follower_drains_nobody),
        cmocka_unit_test(the_rounds_end_within_fifteen_virtual_seconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
