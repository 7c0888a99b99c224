/* When other work makes a host busy, and how busy hosts are ranked. */
#include "fleet.h"

#include "judge/act/pick.h"

/* One domain of each host's package, which has four domains of `cores` each. */
static bws_survey *loaded_fleet(size_t hosts, int cores, double load, double first_hosts_load)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    for (size_t i = 0; i < hosts; i++) {
        survey->devices.at[i].domains_per_package = 4;
        survey->devices.at[i].cores_total = survey->devices.at[i].cores_owned = cores;
        survey->measurements.at[i].threads = cores;
        survey->measurements.at[i].evidence.other_load_cores = i ? load : first_hosts_load;
    }
    set_speed(survey, 0, 1, 60);
    return survey;
}

TEST(the_limit_goes_by_the_package_and_by_what_the_peers_have)
{
    static const struct {
        int cores;
        double load, first_hosts_load;
        const char *want;
    } rows[] = {{24, 0, 0.25, "slow:unknown ok*4"},   {2, 0, 0.25, "unjudged:busy ok*4"},
                {48, 0, 0.5, "unjudged:busy ok*4"},   {24, 0.7, 0.7, "slow:unknown ok*4"},
                {24, 0.7, 1.2, "unjudged:busy ok*4"}, {24, 2, 2, "unjudged:busy*5"}};
    EACH_ROW (row, rows)
        assert_outcome(loaded_fleet(5, row->cores, row->load, row->first_hosts_load), row->want);
}

TEST(the_baseline_says_what_load_is_usual)
{
    static const struct {
        size_t hosts;
        double load, past_load;
        const char *want;
    } rows[] = {{1, 0.7, 0.7, "slow:unknown"},
                {1, 0.7, 0, "unjudged:busy"},
                {5, 0.7, 0, "unjudged:busy*5"}};
    EACH_ROW (row, rows) {
        bws_survey *then = loaded_fleet(5, 24, row->past_load, row->past_load);
        set_speed(then, 0, 1, 100);
        assert_against(loaded_fleet(row->hosts, 24, row->load, row->load), then, row->want);
    }
}

TEST(the_slowest_of_busy_hosts_is_picked_last)
{
    bws_survey *survey = loaded_fleet(4, 24, 8, 8);
    bws_judgement *judgement = judge(survey, NULL);
    assert_int_equal(judgement->counts[BWS_VERDICT_UNJUDGED], 4);
    bws_selection *picked = bws_select_hosts(judgement, &(bws_pick_options){.need = 3});
    assert_int_equal(picked->groups[BWS_PICKED].count, 3);
    BWS_EACH (each, picked->groups[BWS_PICKED])
        assert_string_not_equal(each->name, "cn0");
    for (size_t i = 0; i < BWS_PICK_GROUPS; i++)
        free(picked->groups[i].at);
    free(picked);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_goes_by_the_package_and_by_what_the_peers_have),
        cmocka_unit_test(the_baseline_says_what_load_is_usual),
        cmocka_unit_test(the_slowest_of_busy_hosts_is_picked_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
