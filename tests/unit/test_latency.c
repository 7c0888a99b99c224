#include "fleet.h"

#include "judge/act/action.h"
#include "judge/explain/sentences.h"

#define CHASE_SLOT 1

static bws_measurement *add_chase(bws_survey *survey, size_t host, int attempt, double latency_ns)
{
    bws_measurement *row = add_row(survey, host_name(host).text, "numa0", "read+chase", 0.08);
    row->threads = 1;
    row->slot = CHASE_SLOT;
    row->attempt = attempt;
    row->latency_ns = latency_ns;
    return row;
}

/* cn0 has these attempts, up to a zero. The others have 100 ns. */
static bws_survey *chased_fleet(size_t hosts, bool is_virtual, const double *attempts)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    for (size_t host = 0; host < hosts; host++) {
        survey->hosts.at[host].virtual_machine = (int8_t)is_virtual;
        for (int i = 0; i < 3 && attempts[i]; i++)
            add_chase(survey, host, i + 1, host ? 100 : attempts[i]);
    }
    return survey;
}

TEST(it_takes_a_retest_or_twice_the_peers_latency)
{
    static const struct {
        bool is_virtual;
        double attempts[3];
        const char *outcome, *note;
    } rows[] = {
        {false, {1000}, "slow:memory_latency ok*7", ""},
        {false, {201}, "slow:memory_latency ok*7", ""},
        {false,
         {199},
         "ok*8",
         "numa0 latency: 199 ns, against 100 ns on most such hosts, but it was not retested"},
        {false, {135, 135, 100}, "slow:memory_latency ok*7", ""},
        {false, {300, 100, 100}, "ok*8", ""},
        {false, {140, 100}, "ok*8", ""},
        {false,
         {129, 129, 129},
         "ok*8",
         "numa0 latency: 129 ns, against 100 ns on most such hosts"},
        {false, {108}, "ok*8", ""},
        {false, {50, 50, 50}, "ok*8", ""},
        {true, {179, 179, 179}, "ok*8", "numa0 latency: 179 ns, against 100 ns on most such hosts"},
        {true, {201}, "slow:memory_latency ok*7", ""},
    };
    EACH_ROW (row, rows) {
        bws_survey *survey = chased_fleet(8, row->is_virtual, row->attempts);
        bws_judgement *judgement = judge(survey, NULL);
        bws_sentence note = bws_host_note(judgement->hosts.at);
        assert_string_equal(note.text, row->note);
        bws_judgement_destroy(judgement);
        assert_outcome(survey, row->outcome);
    }
}

TEST(what_is_not_the_memorys_fault_is_not_blamed_on_it)
{
    const double slow[3] = {250};
    bws_survey *survey = chased_fleet(8, false, slow);
    BWS_EACH (row, survey->measurements)
        row->evidence.huge_page_share = strcmp(row->host, "cn0") != 0;
    assert_outcome(survey, "slow:no_huge_pages ok*7");

    survey = chased_fleet(8, false, slow);
    survey->measurements.at[8].evidence.other_load_cores = 3;
    assert_outcome(survey, "ok*8");

    survey = chased_fleet(8, false, slow);
    for (size_t i = 8; i < 16; i++)
        survey->measurements.at[i].level = BWS_LEVEL_L3;
    assert_outcome(survey, "ok*8");
}

TEST(a_latency_under_load_is_not_judged)
{
    bws_survey *survey = fleet_of(8, "numa0", 100);
    for (size_t host = 0; host < 8; host++)
        add_row(survey, host_name(host).text, "numa0", "read+chase+loaded", host ? 100 : 10)
            ->latency_ns = host ? 100 : 1000;
    assert_outcome(survey, "ok*8");
}

TEST(a_lone_host_is_held_to_a_baseline_that_has_latencies)
{
    const double sound[3] = {100}, slow[3] = {150, 150, 150};
    assert_against(chased_fleet(1, false, slow), chased_fleet(8, false, sound),
                   "slow:memory_latency");
    assert_against(chased_fleet(1, false, sound), chased_fleet(8, false, sound), "ok");
    assert_against(chased_fleet(1, false, sound), fleet_of(8, "numa0", 100), "ok");
}

TEST(an_imported_network_latency_has_the_same_rule)
{
    static const struct {
        bool is_virtual;
        double latency_ns;
        const char *outcome;
    } rows[] = {{false, 200000, "slow:network_latency ok*7"},
                {false, 30000, "slow:network_latency ok*7"},
                {true, 30000, "ok*8"},
                {true, 41000, "slow:network_latency ok*7"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(8, "net0", 10);
        for (size_t host = 0; host < 8; host++) {
            survey->hosts.at[host].virtual_machine = (int8_t)row->is_virtual;
            survey->devices.at[host].kind = BWS_KIND_NET;
            add_row(survey, host_name(host).text, "net0", "copy", 10)->attempt = 2;
        }
        BWS_EACH (each, survey->measurements)
            each->latency_ns = strcmp(each->host, "cn0") != 0 ? 20000 : row->latency_ns;
        assert_outcome(survey, row->outcome);
    }
}

static double uniform(uint64_t *seed)
{
    return (double)(next_random(seed) >> 11) * 0x1p-53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log1p(-uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* As published for real fleets: of 153 bare-metal nodes, which spread by 0.9%, 7 lay 10% to 21%
 * above the rest; of 2,000 virtual machines, which spread by 1.5%, 29 lay 50% to 79% above. */
static double healthy_latency(bool is_virtual, uint64_t *seed)
{
    double tail = uniform(seed), place = uniform(seed);
    if (!is_virtual)
        return tail < 7.0 / 153 ? 110 + 11 * place : 100 + 0.9 * normal(seed);
    return tail < 29.0 / 2000 ? 150 + 29 * place
           : tail < 0.06      ? 110 + 40 * place
                              : 100 + 1.5 * normal(seed);
}

/* As `run` does it. One attempt in 500 is disturbed, by up to 150%. With `factor`, cn0 has that
 * many times the usual latency. Returns how many others are accused. */
static size_t survey_fleet(size_t hosts, bool is_virtual, double factor, uint64_t *seed,
                           bool *is_named)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    double *own = bws_alloc(hosts, sizeof *own);
    for (size_t host = 0; host < hosts; host++) {
        survey->hosts.at[host].virtual_machine = (int8_t)is_virtual;
        own[host] = !host && factor ? 100 * factor : healthy_latency(is_virtual, seed);
    }
    bws_judgement *judgement = NULL;
    size_t suspects = 1, accused = 0;
    for (int attempt = 1; attempt <= 3 && suspects; attempt++) {
        for (size_t host = 0; host < hosts; host++) {
            double disturbance = uniform(seed) < 0.002 ? 1.5 * uniform(seed) : 0;
            add_chase(survey, host, attempt, own[host] * (1 + disturbance + 0.005 * normal(seed)));
        }
        if (attempt == 2)
            continue;
        bws_judgement_destroy(judgement);
        judgement = judge(survey, NULL);
        free(bws_slots_to_retest(judgement, false, &suspects));
    }
    *is_named = judgement->hosts.at->verdict == BWS_VERDICT_SLOW;
    BWS_EACH (host, judgement->hosts)
        accused += host->verdict != BWS_VERDICT_OK && !(factor && host == judgement->hosts.at);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    free(own);
    return accused;
}

TEST(real_spreads_accuse_nobody_and_hide_no_fault)
{
    static const size_t sizes[] = {3, 4, 6, 8, 12, 16, 24, 32, 64, 153};
    size_t accusing[2] = {0}, named = 0;
    uint64_t seed = 1;
    for (size_t fleet = 0; fleet < 1000; fleet++) {
        size_t hosts = sizes[fleet % BWS_COUNT(sizes)];
        bool is_named;
        for (int is_virtual = 0; is_virtual <= 1; is_virtual++)
            accusing[is_virtual] += survey_fleet(hosts, is_virtual, 0, &seed, &is_named) > 0;
        /* Among fewer, one peer in the tail is enough to pass for noise. */
        survey_fleet(BWS_MAX(hosts, 8), false, 1.5, &seed, &is_named);
        named += is_named;
    }
    print_message(
        "of 1000 fleets: %zu bare and %zu virtual ones accuse; 1.5 times is named in %zu\n",
        accusing[0], accusing[1], named);
    assert_in_range(accusing[0] + accusing[1], 0, 5);
    assert_in_range(named, 990, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_a_retest_or_twice_the_peers_latency),
        cmocka_unit_test(what_is_not_the_memorys_fault_is_not_blamed_on_it),
        cmocka_unit_test(a_latency_under_load_is_not_judged),
        cmocka_unit_test(a_lone_host_is_held_to_a_baseline_that_has_latencies),
        cmocka_unit_test(an_imported_network_latency_has_the_same_rule),
        cmocka_unit_test(real_spreads_accuse_nobody_and_hide_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
