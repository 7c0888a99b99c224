/* What the judge finds, and does not, in seeded fleets with 1% noise. */
#include "fleet.h"
#include "judge/compare/steps.h"
#include "report/check/formats.h"
#include "util/stats.h"

static double uniform(uint64_t *seed)
{
    return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* The first `slowed` hosts lose `loss`. Devices differ by 1% for good, so retests do not average
 * the noise away, and one in twenty has a dip of up to 35% in one of its three attempts. */
static bws_survey *noisy_fleet(size_t hosts, size_t slowed, double loss, uint64_t *seed)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    for (size_t i = 0; i < hosts; i++) {
        double own = 100 * (1 + 0.01 * normal(seed)) * (i < slowed ? 1 - loss : 1);
        uint64_t dipped = next_random(seed) % 60;
        for (uint64_t attempt = 0; attempt < 3; attempt++) {
            double speed = own * (attempt == dipped ? 1 - 0.35 * uniform(seed) : 1);
            if (attempt)
                add_row(survey, host_name(i).text, "numa0", "copy", speed)->attempt =
                    (int32_t)attempt + 1;
            else
                set_speed(survey, i, i + 1, speed);
        }
    }
    return survey;
}

typedef struct {
    size_t found, accused, unjudged;
} tally;

static void add_to_tally(tally *sum, bws_survey *survey, bws_survey *baseline, size_t slowed)
{
    bws_judgement *judgement = judge(survey, baseline);
    for (size_t i = 0; i < judgement->hosts.count; i++)
        *(i < slowed ? &sum->found : &sum->accused) +=
            judgement->hosts.at[i].verdict == BWS_VERDICT_SLOW;
    sum->unjudged += judgement->counts[BWS_VERDICT_UNJUDGED];
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    bws_survey_destroy(baseline);
}

TEST(among_ten_thousand_the_slowed_are_found_and_no_other)
{
    tally at_ten = {0}, at_eight = {0};
    for (uint64_t round = 0, seed = 1; round < 5; round++) {
        add_to_tally(&at_ten, noisy_fleet(10000, 200, 0.10, &seed), NULL, 200);
        add_to_tally(&at_eight, noisy_fleet(10000, 200, 0.08, &seed), NULL, 200);
    }
    print_message("of 1000, found %zu at 10%% and %zu at 8%%\n", at_ten.found, at_eight.found);
    assert_int_equal(at_ten.accused + at_eight.accused + at_ten.unjudged + at_eight.unjudged, 0);
    assert_int_equal(at_ten.found, 1000);
    assert_in_range(at_eight.found, 990, 1000);
}

TEST(among_four_a_loss_of_fifteen_percent_is_found)
{
    tally sum = {0};
    for (uint64_t round = 0, seed = 2; round < 2000; round++)
        add_to_tally(&sum, noisy_fleet(4, 1, 0.15, &seed), NULL, 1);
    print_message("of 2000, found %zu\n", sum.found);
    assert_in_range(sum.found, 1900, 2000);
    assert_int_equal(sum.accused, 0);
}

TEST(a_baseline_as_noisy_as_the_survey_accuses_no_healthy_host)
{
    tally sum = {0};
    uint64_t seed = 3;
    bws_survey *then = noisy_fleet(10000, 0, 0, &seed);
    add_to_tally(&sum, noisy_fleet(10000, 100, 0.10, &seed), then, 100);
    assert_int_equal(sum.found, 100);
    assert_int_equal(sum.accused + sum.unjudged, 0);
}

TEST(two_noisy_populations_are_told_apart)
{
    uint64_t seed = 4;
    assert_outcome(noisy_fleet(2000, 1000, 0.12, &seed), "unjudged:slower_group*1000 ok*1000");
    assert_outcome(noisy_fleet(2000, 500, 0.12, &seed), "slow:unknown*500 ok*1500");
}

TEST(one_population_is_not_split_and_its_spread_is_as_defined)
{
    double values[300], deviations[300];
    for (uint64_t count = 1, seed = 5; count <= BWS_COUNT(values); count++) {
        for (size_t i = 0; i < count; i++)
            values[i] = count % 3 ? 100 + 8 * normal(&seed) : round(80 + 40 * uniform(&seed));
        double median = bws_median(values, count);
        for (size_t i = 0; i < count; i++)
            deviations[i] = fabs(values[i] - median);
        double want = 1.4826 * bws_median(deviations, count) / median;
        assert_true(fabs(bws_robust_spread(values, count) - want) < 1e-12);
        if (count >= 50)
            assert_int_equal(bws_find_cuts(values, count, count, 0.02).count, 2);
    }
    assert_true(isnan(bws_robust_spread(values, 0)));
}

TEST(a_mixed_partition_gives_no_finding)
{
    uint64_t seed = 6;
    bws_survey *survey = noisy_fleet(300, 0, 0, &seed);
    for (size_t i = 0; i < 300; i++) {
        bws_host *host = &survey->hosts.at[i];
        host->gpus = i % 10 == 0 ? 4 : 0;
        host->memory_bytes *= host->gpus ? 2 : i % 100 == 1 ? 8 : 1;
        survey->devices.at[i].memory_bytes = host->memory_bytes;
        for (int gpu = 0; gpu < host->gpus; gpu++) {
            char name[16];
            add_device(survey, host->name, BWS_FORMAT(name, "gpu%d", gpu));
            add_row(survey, host->name, name, "copy", 2900 * (1 + 0.01 * normal(&seed)));
        }
    }
    assert_outcome(survey, "ok*300");
}

/* Of cn0, after it is put `loss` below `*expected`; or as it is, where that is unknown. */
static bws_verdict_kind verdict_at(bws_survey *survey, double *expected, double *loss)
{
    if (!isnan(*expected))
        survey->measurements.at->bandwidth_bytes_per_s = *expected * (1 - *loss);
    bws_judgement *judgement = judge(survey, NULL);
    const bws_judged_host *host = judgement->hosts.at;
    bws_verdict_kind verdict = host->verdict;
    *expected = bws_expected(host->figures.at);
    *loss = host->detectable_loss;
    bws_judgement_destroy(judgement);
    return verdict;
}

TEST(a_loss_just_over_the_detectable_one_is_found)
{
    static const size_t sizes[] = {3, 4, 5, 6, 8, 12, 20, 31, 32, 50, 200};
    size_t promised = 0, broken = 0, tipped = 0;
    for (uint64_t round = 0, seed = 7; round < 1320; round++) {
        size_t hosts = sizes[round % BWS_COUNT(sizes)];
        double noise = 0.005 * (double)(round % 4), gap = round % 3 ? 0 : 0.04, expected = NAN,
               loss = NAN;
        bws_survey *survey = fleet_of(hosts, "numa0", 100);
        for (size_t i = 0; i < hosts; i++)
            set_speed(survey, i, i + 1, 100 * (1 - gap * (double)(i % 2) + noise * normal(&seed)));
        if (verdict_at(survey, &expected, &loss) == BWS_VERDICT_OK) {
            promised++;
            loss += 0.002;
            bool passes = verdict_at(survey, &expected, &loss) == BWS_VERDICT_OK;
            /* One figure can tip whether small or close groups are told apart. */
            *(gap > 0 && gap < 10 * noise ? &tipped : &broken) += passes;
        }
        bws_survey_destroy(survey);
    }
    assert_in_range(promised, 1100, 1320);
    assert_int_equal(broken, 0);
    assert_in_range(tipped, 0, 15);
}

/* Eight ports a host, each with a cohort of its own. A real fleet's were like these: two in five
 * lose a mean of 6.5%, and none over a third. The first `sick` hosts have one port that loses
 * `loss`. */
static bws_survey *fleet_of_ports(size_t hosts, double tailed, size_t sick, double loss,
                                  uint64_t *seed)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    for (size_t i = 0; i < 8 * hosts; i++) {
        size_t host = i / 8, port = i % 8;
        char name[16];
        add_device(survey, host_name(host).text, BWS_FORMAT(name, "net%zu", port))->kind =
            BWS_KIND_NET;
        double speed = 25 * (1 + 0.004 * normal(seed));
        if (uniform(seed) < tailed)
            speed *= 1 - fmod(-0.065 * log(uniform(seed)), 0.33);
        speed *= host < sick && port == host % 8 ? 1 - loss : 1;
        add_row(survey, host_name(host).text, name, "write+memory=remote", speed)->level =
            BWS_LEVEL_LINK;
    }
    return survey;
}

TEST(a_low_tail_that_most_hosts_share_accuses_nobody)
{
    size_t accusing = 0;
    for (uint64_t round = 0, seed = 8; round < 200; round++) {
        tally sum = {0};
        add_to_tally(&sum, fleet_of_ports(100 + round / 2, 0.4, 0, 0, &seed), NULL, 0);
        accusing += sum.accused > 0;
    }
    print_message("of 200 fleets, %zu accuse\n", accusing);
    assert_in_range(accusing, 0, 1);
}

TEST(a_fault_is_found_beyond_a_tail_and_where_most_hosts_have_one)
{
    uint64_t seed = 9;
    tally beyond = {0}, most = {0};
    add_to_tally(&beyond, fleet_of_ports(150, 0.4, 2, 0.5, &seed), NULL, 2);
    assert_int_equal(beyond.found, 2);
    add_to_tally(&most, fleet_of_ports(150, 0, 120, 0.1, &seed), NULL, 120);
    assert_int_equal(most.found, 120);
    assert_int_equal(beyond.accused + most.accused + most.unjudged, 0);
}

/* On one line. Frees the survey. */
static char *screen_of(bws_survey *survey)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bws_judgement *judgement = judge(survey, NULL);
    bws_print_judgement(out, judgement, 40);
    fclose(out);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    char *to = text;
    for (const char *from = text; *from; from++)
        if (!strchr(" \n", *from) || !strchr(" \n", from[1]))
            *to++ = (char)(*from == '\n' ? ' ' : *from);
    *to = 0;
    return text;
}

TEST(no_host_is_accused_of_less_than_the_screen_says_would_be_seen)
{
    bws_survey *survey = fleet_of(40, "numa0", 100);
    for (size_t i = 0; i < 40; i++) {
        add_device(survey, host_name(i).text, "gpu0");
        add_row(survey, host_name(i).text, "gpu0", "copy", 980 + 20 * (double)(i % 3));
    }
    set_speed(survey, 0, 1, 91);
    char *text = screen_of(survey);
    assert_contains(text, "9.0% below");
    assert_contains(text,
                    "a loss of over 5.0% to 14.8% would have been seen, depending on the device");
    free(text);
}

TEST(a_split_names_populations_and_not_unrelated_faults)
{
    for (size_t older = 0; older <= 800; older += 800) {
        bws_survey *survey = fleet_of(2000, "numa0", 100);
        for (size_t i = 0; i < 4; i++)
            set_speed(survey, 3 * i, 3 * i + 3, 20 + 15 * (double)i);
        set_speed(survey, 2000 - older, 2000, 90);
        char *text = screen_of(survey);
        if (older)
            assert_contains(text,
                            "two groups: cn[12-1199] at 100.0 GB/s; cn[1200-1999] at 90.0 GB/s ok");
        else
            assert_null(strstr(text, "split"));
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(among_ten_thousand_the_slowed_are_found_and_no_other),
        cmocka_unit_test(among_four_a_loss_of_fifteen_percent_is_found),
        cmocka_unit_test(a_baseline_as_noisy_as_the_survey_accuses_no_healthy_host),
        cmocka_unit_test(two_noisy_populations_are_told_apart),
        cmocka_unit_test(one_population_is_not_split_and_its_spread_is_as_defined),
        cmocka_unit_test(a_mixed_partition_gives_no_finding),
        cmocka_unit_test(a_loss_just_over_the_detectable_one_is_found),
        cmocka_unit_test(a_low_tail_that_most_hosts_share_accuses_nobody),
        cmocka_unit_test(a_fault_is_found_beyond_a_tail_and_where_most_hosts_have_one),
        cmocka_unit_test(no_host_is_accused_of_less_than_the_screen_says_would_be_seen),
        cmocka_unit_test(a_split_names_populations_and_not_unrelated_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
