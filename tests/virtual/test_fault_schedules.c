/* Seeded schedules of delay, loss and death. Each must end, keep every finished result, and blame
 * the right host. To repeat one: test_fault_schedules SEED */
#include <glob.h>
#include <math.h>
#include <unistd.h>

#include "judge/act/action.h"
#include "probe/data.h"
#include "store/journal.h"
#include "store/merge.h"
#include "unit/testing.h"
#include "util/files.h"
#include "virtual/cluster.h"

#define STAGES 3 /* of the quick profile */
#define MAX_HOSTS 200

static uint64_t first_seed = 0, end_seed = 1000;

#define EXPECT(condition, host)                                                                    \
    if (!(condition))                                                                              \
    fail_msg("seed %llu, %s with fault %d: not %s\n%s", (unsigned long long)seed, (host)->name,    \
             (host)->fault, #condition, job->messages.at ? job->messages.at : "")

/* Most are small, since their faults meet more often. The first five hosts make a sound cohort. */
static virtual_job draw_job(uint64_t seed, int max_hosts)
{
    virtual_job job = {.seed = bws_derive_seed(seed, 0)};
    double size = (double)virtual_draw(&job.seed, 1001) / 1000;
    int hosts = (int)lround(6 * pow(max_hosts / 6.0, size * size));
    for (int i = 0; i < hosts; i++) {
        virtual_host host = {.ranks = 1 + (virtual_draw(&job.seed, 4) == 0)};
        BWS_FORMAT(host.name, "n%d", i + 1);
        BWS_PUSH(job.hosts, host);
    }
    for (int64_t faults = virtual_draw(&job.seed, 4); faults; faults--) {
        /* Never two neighbours, whose silence could be their switch's. */
        virtual_host *host = &job.hosts.at[1 | virtual_draw(&job.seed, BWS_MAX(hosts - 5, 1))];
        host->fault = (virtual_fault)virtual_draw(&job.seed, FAULTS);
        host->from_stage = (int)virtual_draw(&job.seed, STAGES);
        host->ranks = host->fault == FOLLOWER_DIES ? 2 : host->ranks;
        host->delay_ns = 1 + virtual_draw(&job.seed, (host->fault == PAUSES ? 25 : 2) * BWS_SECOND);
        /* A leader gives a silent rank of its own host less time than the root gives a host. */
        if (host->fault == PAUSES && host->delay_ns > 8 * BWS_SECOND)
            host->ranks = 1;
    }
    return job;
}

static int kept_results(const bws_survey *survey, const virtual_host *host, int domain)
{
    char device[8];
    BWS_FORMAT(device, "numa%d", domain);
    int count = 0;
    BWS_EACH (row, survey->measurements)
        count +=
            row->status == BWS_OK && !strcmp(row->host, host->name) && !strcmp(row->device, device);
    return count;
}

static bool is_own_fault(virtual_fault fault)
{
    return fault == SLOW_DEVICE || fault == DIES_PLANNING || fault == DIES ||
           fault == FOLLOWER_DIES || fault == LOSES_OUTGOING || fault == WORKER_HANGS;
}

static bool verdict_fits(virtual_fault fault, bws_verdict_kind verdict)
{
    switch (fault) {
    case HEALTHY:
    case SLOW_NETWORK:
    case PAUSES:
        return verdict == BWS_VERDICT_OK;
    case LOSES_INCOMING: /* it never hears of the retests */
        return verdict >= BWS_VERDICT_UNJUDGED;
    case SLOW_DEVICE:
        return verdict == BWS_VERDICT_SLOW;
    case WORKER_CRASHES:
        return verdict == BWS_VERDICT_UNJUDGED;
    default:
        return verdict == BWS_VERDICT_MISSING;
    }
}

static void check_survey(uint64_t seed, const virtual_job *job, bool was_cut_short)
{
    EXPECT(job->survey && job->survey->hosts.count == job->hosts.count, job->hosts.at);
    EXPECT(bws_survey_validate(job->survey, NULL) == 0, job->hosts.at);
    bws_judgement *judgement = bws_judge_by_default(job->survey);
    EXPECT(!memcmp(job->verdict_counts, judgement->counts, sizeof judgement->counts),
           job->hosts.at);
    BWS_EACH (host, job->hosts) {
        const bws_judged_host *judged = bws_judged_host_named(judgement, host->name);
        EXPECT(is_own_fault(host->fault) || !bws_should_drain(judged), host);
        EXPECT(was_cut_short || verdict_fits(host->fault, judged->verdict), host);
        EXPECT(was_cut_short || is_own_fault(host->fault) == bws_should_drain(judged), host);
        /* At a sudden end, results can still be on their way. */
        if (was_cut_short && (host->fault == SLOW_NETWORK || host->fault == PAUSES))
            continue;
        for (int domain = 0; domain < VIRTUAL_DOMAINS; domain++) {
            int lost = host->finished[domain] - kept_results(job->survey, host, domain);
            EXPECT(lost == 0 || (was_cut_short && lost == 1), host);
            EXPECT(was_cut_short || host->fault || host->finished[domain] >= STAGES, host);
        }
    }
    bws_judgement_destroy(judgement);
}

static void each_fault_is_put_down_to_its_host_and_loses_nothing_else(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed; seed < end_seed; seed++) {
        virtual_job job = draw_job(seed, MAX_HOSTS);
        virtual_run(&job);
        check_survey(seed, &job, false);
        assert_false(job.root_worked_while_sampling);
        virtual_free(&job);
    }
}

static void a_deadline_or_a_signal_ends_it_in_time_and_accuses_no_healthy_host(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed; seed < BWS_MIN(end_seed, first_seed + 300); seed++) {
        virtual_job drawn = draw_job(seed, 40), *job = &drawn;
        int64_t end_ns = 2 * BWS_SECOND + virtual_draw(&job->seed, 12 * BWS_SECOND);
        *(seed % 2 ? &job->deadline_ns : &job->sigterm_ns) = end_ns;
        /* A host that is silent for long enough before the end cannot be told from a dead one. */
        BWS_EACH (host, job->hosts)
            host->delay_ns = BWS_MIN(host->delay_ns, 400 * BWS_MILLISECOND);
        virtual_run(job);
        EXPECT(job->ended_ns < end_ns + (seed % 2 ? 1 : 3) * BWS_SECOND, job->hosts.at);
        check_survey(seed, job, true);
        virtual_free(job);
    }
}

static bws_survey *merge_and_remove(const char *folder)
{
    char pattern[64];
    glob_t found;
    assert_int_equal(glob(BWS_FORMAT(pattern, "%s/*", folder), 0, NULL, &found), 0);
    bws_merger *merger = bws_merger_create();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        bws_buffer bytes = {0};
        bws_strings expected = {0};
        bws_survey *part;
        assert_int_equal(bws_read_file(found.gl_pathv[i], SIZE_MAX, &bytes, NULL), 0);
        assert_int_equal(bws_journal_decode(&bytes, &part, &expected, NULL), 0);
        bws_merge_journal(merger, part, &expected);
        bws_survey_destroy(part);
        bws_strings_free(&expected);
        free(bytes.at);
        unlink(found.gl_pathv[i]);
    }
    globfree(&found);
    rmdir(folder);
    return bws_merger_finish(merger, &(bws_strings){0}, NULL);
}

static void without_the_root_the_others_finish_into_their_journals(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed; seed < BWS_MIN(end_seed, first_seed + 30); seed++) {
        virtual_job drawn = draw_job(seed, 12), *job = &drawn;
        char folder[] = "/tmp/bwsurvey-journals-XXXXXX";
        job->journal_folder = mkdtemp(folder);
        job->deadline_ns = 60 * BWS_SECOND;
        job->hosts.at[0].fault = DIES;
        job->hosts.at[0].from_stage = (int)(seed % STAGES);
        virtual_run(job);
        EXPECT(!job->survey && job->ended_ns < 75 * BWS_SECOND, job->hosts.at);
        job->survey = merge_and_remove(folder);
        BWS_EACH (host, job->hosts)
            for (int domain = 0; domain < VIRTUAL_DOMAINS; domain++)
                EXPECT(kept_results(job->survey, host, domain) >=
                           (host->fault ? host->finished[domain] : STAGES),
                       host);
        virtual_free(job);
    }
}

static void a_soak_of_over_sixteen_hosts_ramps_by_itself(void **state)
{
    (void)state;
    for (int hosts = 16; hosts <= 17; hosts++) {
        virtual_job job = {.soak_ns = 4 * BWS_SECOND, .chooses_ramp = true};
        for (int i = 0; i < hosts; i++) {
            virtual_host host = {.ranks = 1};
            BWS_FORMAT(host.name, "n%d", i + 1);
            BWS_PUSH(job.hosts, host);
        }
        virtual_run(&job);
        int64_t spread_ns = job.hosts.at[hosts - 1].last_result_ns - job.hosts.at->last_result_ns;
        assert_int_equal(llround((double)spread_ns / 1e9), hosts > 16 ? 2 : 0);
        assert_true(bws_survey_is_complete(job.survey));
        virtual_free(&job);
    }
}

int main(int argc, char **argv)
{
    unsetenv("SLURM_JOB_ID"); /* or the hosts would be held to this job's share */
    if (argc > 1) {
        first_seed = strtoull(argv[1], NULL, 10);
        end_seed = first_seed + 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_put_down_to_its_host_and_loses_nothing_else),
        cmocka_unit_test(a_deadline_or_a_signal_ends_it_in_time_and_accuses_no_healthy_host),
        cmocka_unit_test(a_soak_of_over_sixteen_hosts_ramps_by_itself),
        cmocka_unit_test(without_the_root_the_others_finish_into_their_journals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
