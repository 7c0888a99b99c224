/* What the journals keep of the ports' rounds when the root never writes its file. */
#include "judge/judge.h"
#include "model/device_kind.h"
#include "unit/testing.h"
#include "virtual/ports.h"

#define HOSTS 7
#define PORTS 4
#define SLOW_HOST 4

/* The root dies at `death_ns`, unless that is 0. */
static virtual_job play(int64_t death_ns)
{
    virtual_job job = {.seed = 1, .journal_folder = "journals", .surveys_network = true};
    virtual_ports ports[HOSTS] = {0};
    for (int i = 0; i < HOSTS; i++) {
        virtual_host host = {.ranks = 1, .from_stage = FIRST_ROUND};
        BWS_FORMAT(host.name, "n%d", i + 1);
        BWS_PUSH(job.hosts, host);
        for (int place = 0; place < PORTS; place++)
            ports[i].faults[place] = i == SLOW_HOST && place == 1 ? PORT_HALF_RATE : PORT_SOUND;
    }
    if (death_ns)
        BWS_PUSH(job.mishaps, (virtual_mishap){HOST_DEATH, 0, death_ns});
    virtual_run_with_ports(&job, ports);
    return job;
}

TEST(merged_journals_have_every_pair_and_the_slow_port)
{
    virtual_job whole = play(0), cut = play(whole.ended_ns - 1);
    assert_null(cut.survey);
    bws_survey *merged = virtual_merge(&cut);
    assert_int_equal(merged->pairs.count, whole.survey->pairs.count);
    const bws_pair *kept = merged->pairs.at;
    BWS_EACH (pair, whole.survey->pairs) {
        assert_string_equal(kept->host, pair->host);
        assert_string_equal(kept->device, pair->device);
        assert_string_equal(kept->peer_host, pair->peer_host);
        assert_string_equal(kept->peer_device, pair->peer_device);
        assert_int_equal(kept->round, pair->round);
        assert_true(kept->bandwidth_bytes_per_s == pair->bandwidth_bytes_per_s);
        kept++;
    }
    int rows = 0;
    BWS_EACH (row, merged->measurements)
        rows += bws_is_port(row->device) && row->status == BWS_OK;
    assert_int_equal(rows, 2 * HOSTS * PORTS);

    bws_judgement *judgement = bws_judge_by_default(merged);
    for (int i = 0; i < HOSTS; i++)
        assert_int_equal(bws_judged_host_named(judgement, cut.hosts.at[i].name)->verdict,
                         i == SLOW_HOST ? BWS_VERDICT_SLOW : BWS_VERDICT_UNJUDGED);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(merged);
    virtual_free(&whole);
    virtual_free(&cut);
}

int main(void)
{
    unsetenv("SLURM_JOB_ID"); /* or the hosts would be held to this job's share */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_journals_have_every_pair_and_the_slow_port)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
