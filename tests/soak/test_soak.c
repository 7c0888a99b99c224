#include <math.h>

#include "judge/explain/incidents.h"
#include "judge/observe/soak_series.h"
#include "plan/soak.h"
#include "soaked_fleet.h"
#include "unit/testing.h"

#define HEALTHY .seconds = 240, .jitter = 0.02, .sag = 0.036

typedef struct {
    int first, last; /* hosts */
    soak_script script;
} odd_hosts;

static bws_survey *fleet(int hosts, soak_script usual, const odd_hosts *odd, size_t odd_count)
{
    bws_survey *survey = soaked_survey();
    for (int host = 0; host < hosts; host++) {
        soak_script script = usual;
        for (size_t i = 0; i < odd_count; i++)
            script = host >= odd[i].first && host <= odd[i].last ? odd[i].script : script;
        script.seed = (uint64_t)host << 32;
        soak_intervals intervals = run_script(script, hosts);
        add_soaked_host(survey, host);
        add_soaked_device(survey, host, "numa0", intervals);
        free(intervals.at);
    }
    bws_survey_sort(survey);
    return survey;
}

/* That of cn0: its cause and detail, or "ok" and its note. The others must all be ok. */
static bws_sentence verdict_of(bws_survey *survey, const bws_survey *baseline)
{
    bws_judgement *judgement = bws_judge_survey(survey, baseline, NULL, BWS_DEFAULT_TOLERANCE);
    const bws_judged_host *host = judgement->hosts.at;
    bws_sentence said;
    BWS_FORMAT(
        said.text, "%s: %.400s", host->findings.count ? host->findings.at->cause : "ok",
        (host->findings.count ? bws_finding_detail(host->findings.at) : bws_host_note(host)).text);
    for (size_t i = 1; i < judgement->hosts.count; i++)
        assert_int_equal(host[i].verdict, BWS_VERDICT_OK);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    return said;
}

TEST(one_device_against_its_cohort)
{
    static const struct {
        soak_script own, usual;
        const char *cause, *words;
    } rows[] = {
        {{HEALTHY}, {HEALTHY}, "ok:", "the cohort of numa0 lost 3% in the soak"},
        {{HEALTHY, .loss = 0.12, .loss_at = 120},
         {HEALTHY},
         "fades:",
         "from about 120 s into the soak, and ended 11% below its start, where its cohort lost 3%; "
         "clock 29"},
        {{HEALTHY, .loss = 0.2, .loss_at = 200},
         {HEALTHY},
         "fades:",
         "temperature 62 to 120 C (cohort 71)"},
        {{HEALTHY, .loss = 0.06, .loss_at = 120}, {HEALTHY}, "ok:", ""},
        {{HEALTHY, .stall_every = 31, .stall_for = 0.4},
         {HEALTHY},
         "fades:",
         "stalled 7 times in a soak of 240 s, first at about 31 s"},
        {{HEALTHY, .stall_every = 100, .stall_for = 3}, {HEALTHY}, "ok:", ""},
        {{HEALTHY, .loss = 0.15},
         {HEALTHY},
         "fades:",
         "12% below its cohort's 96.3: it fell as soon as the soak began"},
        {{HEALTHY, .loss = 0.07}, {HEALTHY}, "ok:", ""},
        /* What all do is stated. */
        {{.seconds = 240, .loss = 0.3, .loss_at = 60},
         {.seconds = 240, .loss = 0.3, .loss_at = 60},
         "ok:",
         "lost 30%"},
        {{HEALTHY, .stall_every = 25, .stall_for = 1},
         {HEALTHY, .stall_every = 31, .stall_for = 1},
         "ok:",
         "stalled about 7 times each"},
        /* It only came down to the others. */
        {{HEALTHY, .offset = 0.1, .loss = 0.12, .loss_at = 60}, {HEALTHY}, "ok:", ""},
        /* It stayed as it was while the others gained. */
        {{.seconds = 240}, {.seconds = 240, .sag = -0.2}, "ok:", ""},
        {{HEALTHY, .loss = 0.3, .loss_at = 60, .is_preempted = true}, {HEALTHY}, "ok:", ""},
        {{HEALTHY, .stall_every = 20, .stall_for = 2, .is_preempted = true}, {HEALTHY}, "ok:", ""},
        /* One that ends early is held to what the others had done by then. */
        {{HEALTHY, .loss = 0.15, .loss_at = 50, .dies_at = 100},
         {HEALTHY, .loss = 0.15, .loss_at = 150},
         "fades:",
         "from about 49 s"},
        {{HEALTHY, .loss = 0.15, .loss_at = 5, .dies_at = 15}, {HEALTHY}, "ok:", "too short"},
        {{HEALTHY}, {HEALTHY, .drift = 0.04}, "ok:", "would have passed"},
    };
    EACH_ROW (row, rows) {
        bws_sentence said =
            verdict_of(fleet(12, row->usual, &(odd_hosts){0, 0, row->own}, 1), NULL);
        if (!bws_starts_with(said.text, row->cause) || !strstr(said.text, row->words))
            fail_msg("row %td: %s", row - rows, said.text);
    }
}

#define TEN_MINUTES .seconds = 600, .jitter = 0.02, .sag = 0.036

TEST(a_device_that_recovers_is_judged_by_the_whole_soak_and_its_worst_stretch)
{
    static const struct {
        soak_script own;
        const char *cause, *words;
    } rows[] = {
        {{TEN_MINUTES, .loss = 0.4, .loss_at = 90, .loss_for = 430},
         "fades:",
         "38% below its cohort's 96.5: it ran slowly for 4"},
        {{TEN_MINUTES, .loss = 0.4, .loss_at = 60, .loss_for = 90, .loss_every = 190},
         "fades:",
         "it ran slowly for"},
        {{TEN_MINUTES, .loss = 0.15, .loss_at = 300, .loss_for = 80},
         "fades:",
         "of a soak of 10 min, first at about 299 s"},
        {{TEN_MINUTES, .loss = 0.4, .loss_for = 300}, "fades:", "it ran slowly for"},
        /* Spells too short for a stretch, and too shallow for a stall. */
        {{TEN_MINUTES, .loss = 0.19, .loss_at = 90, .loss_for = 45, .loss_every = 100},
         "fades:",
         "it ran slowly for"},
        {{TEN_MINUTES, .loss = 0.4, .loss_at = 300, .loss_for = 30}, "ok:", ""},
        {{TEN_MINUTES, .loss = 0.4, .loss_at = 90, .loss_for = 430, .is_preempted = true},
         "ok:",
         ""},
    };
    EACH_ROW (row, rows) {
        bws_sentence said = verdict_of(
            fleet(12, (soak_script){TEN_MINUTES}, &(odd_hosts){0, 0, row->own}, 1), NULL);
        if (!bws_starts_with(said.text, row->cause) || !strstr(said.text, row->words))
            fail_msg("row %td: %s", row - rows, said.text);
    }
}

TEST(a_long_soak_still_shows_an_early_fade_and_short_stalls)
{
    soak_script usual = {.seconds = 7200}, fades = usual, stalls = usual, seldom = usual;
    fades.loss = 0.1, fades.loss_at = 45;
    stalls.stall_every = 31, stalls.stall_for = 0.3;
    seldom.stall_every = 600, seldom.stall_for = 0.3;
    const odd_hosts odd[] = {{0, 0, fades}, {0, 0, stalls}, {1, 1, seldom}};
    assert_contains(verdict_of(fleet(5, usual, odd, 1), NULL).text, "10% below its start");
    assert_contains(verdict_of(fleet(5, usual, odd + 1, 2), NULL).text, "in a soak of 120 min");
}

TEST(stalls_that_no_worker_counted_show_as_dips)
{
    odd_hosts odd = {0, 0, {HEALTHY, .stall_every = 31, .stall_for = 2}};
    bws_survey *survey = fleet(6, (soak_script){HEALTHY}, &odd, 1);
    BWS_EACH (row, survey->soak)
        row->stalls = -1, row->sensors = bws_basic_sensors(NAN, NAN, NAN);
    bws_sentence said = verdict_of(survey, NULL);
    assert_contains(said.text, "stalled 7 times");
    assert_contains(said.text, "could not be read");
}

TEST(stalls_between_two_fades_do_not_hide_the_worse_one)
{
    static const char *const devices[] = {"numa0", "numa1", "numa2"};
    const soak_script faults[] = {{HEALTHY, .loss = 0.15, .loss_at = 100},
                                  {HEALTHY, .stall_every = 31, .stall_for = 0.4},
                                  {HEALTHY, .loss = 0.4, .loss_at = 150}};
    bws_survey *survey = soaked_survey();
    for (int host = 0; host < 12; host++) {
        add_soaked_host(survey, host);
        for (size_t i = 0; i < BWS_COUNT(devices); i++) {
            soak_script script = host ? (soak_script){HEALTHY} : faults[i];
            script.seed = (uint64_t)host << 32;
            soak_intervals intervals = run_script(script, 12);
            add_soaked_device(survey, host, devices[i], intervals);
            free(intervals.at);
        }
    }
    bws_judgement *judgement = bws_judge_by_default(survey);
    const bws_judged_host *host = judgement->hosts.at;
    assert_int_equal(host->findings.count, 3);
    assert_string_equal(host->findings.at[0].device, "numa2");
    assert_string_equal(host->findings.at[1].device, "numa0");
    assert_string_equal(host->findings.at[2].quantity, "soak_stalls");
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

static const odd_hosts fading = {0, 0, {HEALTHY, .loss = 0.15, .loss_at = 100}};

TEST(a_fade_beside_other_work_is_not_the_devices)
{
    bws_survey *survey = fleet(6, (soak_script){HEALTHY}, &fading, 1);
    survey->measurements.at[1].evidence.other_load_cores = 3;
    assert_contains(verdict_of(survey, NULL).text, "busy: numa0: it slowed down in the soak");
}

TEST(a_soak_that_is_low_throughout_is_held_to_the_probes_and_to_the_same_load)
{
    const odd_hosts low = {0, 0, {HEALTHY, .offset = -0.2}};
    bws_survey *survey = fleet(12, (soak_script){HEALTHY}, &low, 1);
    survey->measurements.at[0].bandwidth_bytes_per_s *= 0.8;
    bws_judgement *judgement = bws_judge_by_default(survey);
    assert_int_equal(judgement->hosts.at->findings.count, 1);
    assert_string_equal(judgement->hosts.at->findings.at->access, "copy");
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);

    survey = fleet(12, (soak_script){HEALTHY}, &low, 1);
    survey->measurements.at[1].kernel_id = bws_intern(survey->names, "another-soak-r2");
    assert_contains(verdict_of(survey, NULL).text, "ok:");

    /* A lucky probe raises no bar. */
    survey = fleet(12, (soak_script){HEALTHY}, NULL, 0);
    survey->measurements.at[0].bandwidth_bytes_per_s *= 1.2;
    assert_contains(verdict_of(survey, NULL).text, "ok:");
}

TEST(a_host_alone_is_held_to_the_other_hosts_of_a_baseline)
{
    bws_survey *baseline = fleet(8, (soak_script){HEALTHY}, &fading, 1);
    assert_contains(verdict_of(fleet(1, fading.script, NULL, 0), baseline).text, "fades:");
    assert_contains(verdict_of(fleet(1, (soak_script){HEALTHY}, NULL, 0), baseline).text, "ok:");
    bws_survey *harder = fleet(1, fading.script, NULL, 0);
    harder->measurements.at[1].kernel_id = bws_intern(harder->names, "another-soak-r2");
    assert_contains(verdict_of(harder, baseline).text, "under three hosts");
    baseline->soak.count = 0;
    bws_survey_sort(baseline);
    assert_contains(verdict_of(fleet(1, fading.script, NULL, 0), baseline).text,
                    "under three hosts");
    bws_survey_destroy(baseline);
}

TEST(a_place_that_runs_hotter_in_every_host_is_the_design)
{
    bws_survey *survey = soaked_survey();
    soak_intervals cool = run_script((soak_script){HEALTHY}, 1), hot = run_script(fading.script, 1);
    for (int host = 0; host < 6; host++) {
        add_soaked_host(survey, host);
        add_soaked_device(survey, host, "numa0", cool);
        add_soaked_device(survey, host, "numa1", cool);
        add_soaked_device(survey, host, "numa2", hot);
    }
    free(cool.at);
    free(hot.at);
    bws_survey_sort(survey);
    assert_contains(verdict_of(survey, NULL).text, "ok: the cohort of numa2 lost 14%");
}

TEST(neighbours_that_fade_are_one_incident)
{
    /* A rack of 40 with two hosts that stay cool; a pair; and one on its own. */
    const odd_hosts odd[] = {{40, 59, {HEALTHY, .loss = 0.12, .loss_at = 150}},
                             {60, 79, {HEALTHY, .loss = 0.25, .loss_at = 90}},
                             {51, 52, {HEALTHY}},
                             {120, 121, fading.script},
                             {180, 180, {HEALTHY, .loss = 0.13, .loss_at = 90}}};
    bws_survey *survey = fleet(200, (soak_script){HEALTHY}, odd, BWS_COUNT(odd));
    bws_judgement *judgement = bws_judge_by_default(survey);
    bws_record_verdicts(survey, judgement);
    const char *expected[] = {"cn[40-50,53-79]", "cn[120-121]", "cn180"};
    assert_int_equal(survey->incidents.count, BWS_COUNT(expected));
    for (size_t i = 0; i < BWS_COUNT(expected); i++) {
        assert_string_equal(survey->incidents.at[i].hosts, expected[i]);
        assert_string_equal(survey->incidents.at[i].cause, "fades");
    }
    assert_contains(survey->incidents.at->detail, "they are neighbours");
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
}

TEST(a_row_that_cannot_be_true_ends_its_series)
{
    const double rates[] = {0, -1, NAN, INFINITY};
    EACH_ROW (rate, rates) {
        bws_survey *survey = fleet(4, (soak_script){.seconds = 20}, NULL, 0);
        for (size_t i = 30; i < 40; i++)
            survey->soak.at[i].bandwidth_bytes_per_s = *rate;
        assert_contains(verdict_of(survey, NULL).text, "ok:");
    }
}

TEST(intervals_cover_the_soak_and_their_number_is_bounded)
{
    static const struct {
        double seconds;
        int hosts;
        size_t intervals;
    } rows[] = {{1, 1, 2},        {10, 1, 20},       {60, 1, 120},      {3600, 2000, 120},
                {3600, 3000, 80}, {3600, 10000, 48}, {86400, 10000, 48}};
    EACH_ROW (row, rows) {
        soak_intervals all = run_script((soak_script){.seconds = row->seconds}, row->hosts);
        int64_t end_ns = 0;
        BWS_EACH (interval, all) {
            assert_int_equal(interval->sample.start_ns, end_ns);
            assert_true(fabs(bws_sample_rate(&interval->sample) / 100e9 - 1) < 1e-6);
            end_ns += interval->sample.duration_ns;
        }
        assert_in_range(all.count, row->intervals - row->intervals / 10, row->intervals);
        assert_in_range(end_ns, 1e9 * row->seconds, 1e9 * (row->seconds + 0.11));
        assert_true(all.at->sample.duration_ns < 3.2e9);
        free(all.at);
    }
}

TEST(the_soak_takes_the_largest_size_that_was_asked_for)
{
    static const char *const rows[][2] = {
        {NULL, "default"},        {"L1,L2", "default"},        {"1MiB,1GiB,L3", "1073741824"},
        {"4KiB..16KiB", "16384"}, {"1MiB,default", "default"}, {"90%,10%,default", "90%"}};
    EACH_ROW (row, rows) {
        bws_request request = {0};
        assert_int_equal(bws_request_set_probes(&request, "standard", NULL, (*row)[0], 0, NULL), 0);
        assert_int_equal(bws_request_add_soak(&request, BWS_SECOND, 0, NULL), 0);
        bws_phrase size = bws_size_class_name(&request.probes.at[request.probes.count - 1].size);
        assert_string_equal(size.text, (*row)[1]);
        bws_request_free(&request);
    }
}

/* In a soak of 60 s with intervals of one second, a long stretch has 20 of them. */
TEST(the_worst_stretch_is_the_lowest_peak_of_any_window)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 300; trial++) {
        bws_soak_row rows[60];
        for (int i = 0; i < 60; i++)
            rows[i] = (bws_soak_row){.start_ns = i * BWS_SECOND,
                                     .duration_ns = BWS_SECOND,
                                     .bandwidth_bytes_per_s = 100 + (trial % 3 - 1) * i +
                                                              (double)(next_random(&seed) % 30)};
        double want = INFINITY;
        for (int first = 0; first + 20 <= 60; first++) {
            double peak = 0;
            for (int i = first; i < first + 20; i++)
                peak = fmax(peak, rows[i].bandwidth_bytes_per_s);
            want = fmin(want, peak);
        }
        assert_true(bws_summarize_soak((bws_soak_series){rows, 60}).worst_stretch.measured == want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_device_against_its_cohort),
        cmocka_unit_test(a_device_that_recovers_is_judged_by_the_whole_soak_and_its_worst_stretch),
        cmocka_unit_test(the_worst_stretch_is_the_lowest_peak_of_any_window),
        cmocka_unit_test(a_long_soak_still_shows_an_early_fade_and_short_stalls),
        cmocka_unit_test(stalls_that_no_worker_counted_show_as_dips),
        cmocka_unit_test(stalls_between_two_fades_do_not_hide_the_worse_one),
        cmocka_unit_test(a_fade_beside_other_work_is_not_the_devices),
        cmocka_unit_test(a_soak_that_is_low_throughout_is_held_to_the_probes_and_to_the_same_load),
        cmocka_unit_test(a_host_alone_is_held_to_the_other_hosts_of_a_baseline),
        cmocka_unit_test(a_place_that_runs_hotter_in_every_host_is_the_design),
        cmocka_unit_test(neighbours_that_fade_are_one_incident),
        cmocka_unit_test(a_row_that_cannot_be_true_ends_its_series),
        cmocka_unit_test(intervals_cover_the_soak_and_their_number_is_bounded),
        cmocka_unit_test(the_soak_takes_the_largest_size_that_was_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
