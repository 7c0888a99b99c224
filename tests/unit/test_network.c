/* Who is blamed, on fabrics whose faults are known. */
#include "fabric.h"
#include "judge/explain/incidents.h"
#include "judge/explain/network_advice.h"

static void assert_alone(fabric *f, int culprit, const char *cause)
{
    bws_survey *survey = survey_of(f);
    bws_judgement *judgement = judge(survey, NULL);
    BWS_EACH (host, judgement->hosts) {
        const char *found = host->findings.count ? host->findings.at->cause : "";
        if (strcmp(found, number_of(host->row->name) == culprit ? cause : "") != 0)
            fail_msg("of %d hosts with cn%d at fault, %s has '%s'", f->hosts, culprit,
                     host->row->name, found);
    }
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

TEST(a_half_rate_host_is_named_alone_at_any_count_and_place)
{
    for (int hosts = 4; hosts <= 21; hosts++)
        for (int bad = 0; bad < hosts; bad++) {
            fabric f = one_switch(hosts);
            f.ports[bad] = (bad + hosts) % 2 ? (port){0.5, 1} : (port){1, 0.5};
            assert_alone(&f, bad, "network_link");
        }
}

TEST(a_host_with_a_long_latency_is_named_alone_and_a_far_one_is_not)
{
    static const struct {
        int hosts, hosts_a_leaf;
        bool hides_switches;
        double delay_ns;
        const char *cause;
    } rows[] = {{3, 3, true, 13000, "network_latency"},
                {8, 8, true, 13000, "network_latency"},
                {8, 8, true, 650, "network_latency"},
                {8, 8, true, 300, ""},
                {33, 8, false, 13000, "network_latency"},
                {16, 2, false, 13000, "network_latency"},
                {33, 8, false, 0, ""}, /* the last host is alone on its switch */
                {33, 8, true, 0, ""}};
    EACH_ROW (row, rows)
        for (int bad = 0; bad < BWS_MIN(row->hosts, 4); bad++) {
            fabric f = tree_of(row->hosts, row->hosts_a_leaf, 1, 1);
            f.hides_switches = row->hides_switches;
            f.hop_ns = 300;
            f.ports[bad].delay_ns = row->delay_ns;
            assert_alone(&f, bad, row->cause);
        }
}

TEST(a_host_that_is_busy_unlike_its_peers_is_not_accused_for_its_link)
{
    const port faults[] = {{0.5, 0.5}, {1, 1, .delay_ns = 13000}};
    EACH_ROW (fault, faults) {
        fabric f = one_switch(8);
        f.ports[0] = *fault;
        bws_survey *survey = fleet_of(8, "numa0", 100);
        survey->measurements.at->evidence.other_load_cores = 8;
        assert_outcome(with_rounds(&f, survey), "unjudged:busy ok*7");
    }
}

TEST(three_hosts_are_enough)
{
    for (int bad = 0; bad < 3; bad++) {
        fabric f = one_switch(3);
        f.ports[bad] = (port){0.5, 0.5};
        assert_alone(&f, bad, "network_link");
    }
}

TEST(with_two_hosts_neither_is_accused)
{
    const port faults[] = {{0.5, 1}, {1, 0.5}, {0.5, 0.5}, {0, 0}, {1, 1, true}};
    EACH_ROW (fault, faults) {
        fabric f = one_switch(2);
        f.ports[1] = *fault;
        bws_phrase got = outcome_against(survey_of(&f), NULL);
        assert_int_equal(strncmp(got.text, "unjudged:", strlen("unjudged:")), 0);
        assert_contains(got.text, "*2");
    }
}

TEST(a_dead_or_corrupting_link_is_named_alone_whenever_it_fails)
{
    for (int round = 0; round < 4; round++)
        for (int bad = 0; bad < 9; bad++) {
            fabric f = one_switch(9);
            f.ports[bad] = (port){0, 0, .from_round = round};
            assert_alone(&f, bad, "timeout");
            f = one_switch(9);
            f.ports[bad] = (port){1, 1, true, round};
            assert_alone(&f, bad, "corrupt_data");
        }
}

TEST(a_sound_host_among_bad_neighbours_is_cleared_by_its_retest)
{
    fabric f = one_switch(24);
    f.ports[4] = f.ports[5] = f.ports[7] = (port){0.5, 0.5};
    assert_outcome(survey_of(&f), "ok*4 slow:network_link*2 ok slow:network_link ok*16");
}

TEST(a_dead_link_is_found_on_a_switch_with_two_hosts)
{
    fabric f = tree_of(8, 6, 1, 1);
    f.ports[7] = (port){0, 0};
    assert_alone(&f, 7, "timeout");
}

TEST(many_slow_hosts_do_not_hide_each_other)
{
    fabric f = one_switch(16);
    for (int i = 0; i < 16; i += 3)
        f.ports[i] = (port){0.5, 0.5};
    bws_survey *survey = survey_of(&f);
    bws_judgement *judgement = judge(survey, NULL);
    BWS_EACH (host, judgement->hosts)
        assert_int_equal(host->verdict,
                         number_of(host->row->name) % 3 ? BWS_VERDICT_OK : BWS_VERDICT_SLOW);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

TEST(a_host_as_slow_as_the_far_rounds_is_accused_only_where_the_switches_are_known)
{
    for (int hides = 0; hides <= 1; hides++) {
        fabric f = tree_of(32, 8, 2, 1);
        f.hides_switches = hides;
        f.ports[9] = (port){0.5, 0.5};
        assert_alone(&f, 9, hides ? "slow_pair" : "network_link");
    }
}

static bws_survey *survey_with_adapters(fabric *f, int without)
{
    bws_survey *survey = fleet_of((size_t)f->hosts, "numa0", 100);
    for (int i = 0; i < f->hosts; i++) {
        bws_phrase host = host_name((size_t)i);
        bws_adapter adapter = {
            host.text, "irdma0:1", i % 2 ? "onboard A" : "onboard B", .rate_bytes_per_s = GB / 8,
            .run = 1,  .up = 1};
        bws_survey_add(survey, BWS_ADAPTERS, &adapter);
        adapter = (bws_adapter){host.text, "mlx5_0:1", "fast", .rate_bytes_per_s = LINK,
                                .run = 1,  .up = 1};
        if (i != without)
            bws_survey_add(survey, BWS_ADAPTERS, &adapter);
    }
    return with_rounds(f, survey);
}

TEST(the_fastest_port_chooses_the_peers_and_a_host_without_it_is_not_excused)
{
    fabric f = one_switch(5);
    f.ports[2] = (port){0.011, 0.011};
    assert_outcome(survey_with_adapters(&f, 2), "ok*2 slow:network_link ok*2");
    f = one_switch(5);
    f.ports[1] = (port){0.5, 0.5};
    assert_outcome(survey_with_adapters(&f, -1), "ok slow:network_link ok*3");
}

TEST(a_fabric_that_slowed_as_a_whole_shows_against_its_baseline_and_accuses_no_host)
{
    fabric before = one_switch(6), same = one_switch(6), again = one_switch(6), now = one_switch(6);
    assert_string_equal(outcome_against(survey_of(&same), survey_of(&before)).text, "ok*6");
    for (int i = 0; i < 6; i++)
        now.ports[i] = (port){0.7, 0.7};
    assert_string_equal(outcome_against(survey_of(&now), survey_of(&again)).text,
                        "unjudged:slow_pair*6");
}

TEST(the_bisection_is_what_crosses_between_the_halves_at_any_count)
{
    for (int hosts = 2; hosts <= 70; hosts++) {
        fabric f = one_switch(hosts);
        f.noise = 0;
        bws_survey *survey = survey_of(&f);
        int pairs = hosts / 2;
        if (bws_bisection(survey, 1) != pairs * LINK)
            fail_msg("%d hosts: %g", hosts, bws_bisection(survey, 1));
        bws_survey_destroy(survey);
    }
    fabric f = tree_of(32, 16, 4, 1);
    f.noise = 0;
    bws_survey *survey = survey_of(&f);
    assert_true(bws_bisection(survey, 1) == 4 * LINK);
    bws_survey_destroy(survey);
}

TEST(an_oversubscribed_tree_accuses_nobody)
{
    uint64_t seed = 7;
    for (int i = 0; i < 150; i++) {
        int hosts = 4 + (int)(next_random(&seed) % (i % 10 ? 120 : 1200));
        fabric f = tree_of(hosts, 2 + (int)(next_random(&seed) % 40),
                           1 + (double)(next_random(&seed) % 4), seed);
        f.hides_switches = i % 3 == 0;
        bws_survey *survey = survey_of(&f);
        bws_judgement *judgement = judge(survey, NULL);
        BWS_EACH (host, judgement->hosts)
            if (bws_is_in_incident(host))
                fail_msg("%d hosts, %d a leaf, %g to 1, case %d: %s: %s", hosts, f.hosts_a_leaf,
                         f.oversubscription, i, host->row->name, host->findings.at->why);
        bws_judgement_destroy(judgement);
        bws_survey_destroy(survey);
    }
}

TEST(ten_bad_hosts_and_a_bad_switch_are_found_among_ten_thousand)
{
    enum { HOSTS = 10000, LEAF = 32, BAD_LEAF = 100 };
    const int bad[] = {0, 1, 777, 2048, BAD_LEAF * LEAF + 5, 4999, 5000, 7001, 9983, 9999};
    fabric f = tree_of(HOSTS, LEAF, 2, 18);
    f.uplinks[BAD_LEAF] = 0.5;
    for (size_t i = 0; i < BWS_COUNT(bad); i++)
        f.ports[bad[i]] = (port){i % 3 == 0 ? 1 : 0.5, i % 3 == 1 ? 1 : 0.7};
    bws_survey *survey = survey_of(&f);
    assert_in_range(f.rounds, 1, 20);
    bws_judgement *judgement = judge(survey, NULL);
    size_t named = 0;
    BWS_EACH (host, judgement->hosts) {
        int number = number_of(host->row->name);
        bool is_bad = named < BWS_COUNT(bad) && number == bad[named];
        named += is_bad;
        assert_string_equal(host->findings.count ? host->findings.at->cause : "",
                            is_bad                      ? "network_link"
                            : number / LEAF == BAD_LEAF ? "network_switch"
                                                        : "");
        assert_int_equal(host->verdict < BWS_VERDICT_UNJUDGED, is_bad);
    }
    bws_incidents incidents = bws_find_incidents(judgement);
    const bws_incident *largest = incidents.at;
    assert_int_equal(largest->hosts.count, LEAF - 1);
    assert_contains(largest->detail, "the switch leaf100 ");
    bws_incidents_free(&incidents);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

TEST(a_slow_switch_is_named_wherever_it_is)
{
    for (int leaves = 4; leaves <= 9; leaves++)
        for (int bad = 0; bad < leaves; bad++) {
            fabric f = tree_of(8 * leaves, 8, 1 + bad % 2, 5);
            f.uplinks[bad] = 0.5;
            bws_survey *survey = survey_of(&f);
            bws_judgement *judgement = judge(survey, NULL);
            BWS_EACH (host, judgement->hosts) {
                assert_true(host->verdict >= BWS_VERDICT_UNJUDGED);
                if ((host->slow_switch != NULL) != (number_of(host->row->name) / 8 == bad))
                    fail_msg("leaf %d of %d: %s", bad, leaves, host->row->name);
            }
            bws_judgement_destroy(judgement);
            bws_survey_destroy(survey);
        }
}

/* The fabric's links read 10 GB/s. Returns all that is said of them, given these adapters. */
static bws_phrase advice_on(const char *adapter, int ports, double gb_per_s, double latency_ns)
{
    fabric f = one_switch(4);
    bws_survey *survey = survey_of(&f);
    BWS_EACH (row, survey->measurements)
        row->latency_ns = latency_ns;
    char name[32];
    for (int i = 0; i < 4 * ports; i++)
        bws_survey_add(survey, BWS_ADAPTERS,
                       &(bws_adapter){.host = host_name((size_t)i % 4).text,
                                      .name = BWS_FORMAT(name, "%s%d", adapter, i / 4),
                                      .run = 1,
                                      .up = 1,
                                      .rate_bytes_per_s = gb_per_s * GB});
    bws_survey_sort(survey);
    bws_strings advice = bws_network_advice(survey);
    assert_in_range(advice.count, 0, 1);
    bws_phrase said;
    BWS_FORMAT(said.text, "%s", advice.count ? advice.at[0] : "");
    bws_strings_free(&advice);
    bws_survey_destroy(survey);
    return said;
}

TEST(a_figure_that_does_not_fit_the_adapters_is_warned_of)
{
    bws_phrase said = advice_on("mlx5_0:", 1, 50, 25000);
    assert_contains(said.text, "fallen back to TCP");
    said = advice_on("mlx5_0:", 4, 12.5, 1500);
    assert_contains(said.text, "4 ports of 100 Gb/s, but its 1 rank seems to have used only 1");
    assert_int_equal(*advice_on("mlx5_0:", 1, 12.5, 1500).text, 0);
    assert_int_equal(*advice_on("eth", 1, 50, 25000).text, 0);
    assert_int_equal(*advice_on("mlx5_0:", 2, 6.25, 1500).text, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_half_rate_host_is_named_alone_at_any_count_and_place),
        cmocka_unit_test(a_host_with_a_long_latency_is_named_alone_and_a_far_one_is_not),
        cmocka_unit_test(a_host_that_is_busy_unlike_its_peers_is_not_accused_for_its_link),
        cmocka_unit_test(three_hosts_are_enough),
        cmocka_unit_test(with_two_hosts_neither_is_accused),
        cmocka_unit_test(a_dead_or_corrupting_link_is_named_alone_whenever_it_fails),
        cmocka_unit_test(a_sound_host_among_bad_neighbours_is_cleared_by_its_retest),
        cmocka_unit_test(a_dead_link_is_found_on_a_switch_with_two_hosts),
        cmocka_unit_test(many_slow_hosts_do_not_hide_each_other),
        cmocka_unit_test(
            a_host_as_slow_as_the_far_rounds_is_accused_only_where_the_switches_are_known),
        cmocka_unit_test(the_fastest_port_chooses_the_peers_and_a_host_without_it_is_not_excused),
        cmocka_unit_test(
            a_fabric_that_slowed_as_a_whole_shows_against_its_baseline_and_accuses_no_host),
        cmocka_unit_test(the_bisection_is_what_crosses_between_the_halves_at_any_count),
        cmocka_unit_test(an_oversubscribed_tree_accuses_nobody),
        cmocka_unit_test(ten_bad_hosts_and_a_bad_switch_are_found_among_ten_thousand),
        cmocka_unit_test(a_slow_switch_is_named_wherever_it_is),
        cmocka_unit_test(a_figure_that_does_not_fit_the_adapters_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
