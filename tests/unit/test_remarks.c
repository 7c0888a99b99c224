/* What is held to the hardware's own limits, with no peers. */
#include "fleet.h"
#include "judge/explain/remarks.h"
#include "judge/explain/sentences.h"

/* Each remark as "CAUSE*HOSTS: DETAIL". Frees the survey. */
static bws_sentence remarks_on(bws_survey *survey)
{
    bws_judgement *judgement = judge(survey, NULL);
    bws_remarks remarks = bws_find_remarks(judgement);
    bws_sentence all = {""};
    BWS_EACH (remark, remarks) {
        size_t used = strlen(all.text);
        bws_format(all.text + used, sizeof all.text - used, "%s*%zu: %s\n", remark->cause,
                   remark->hosts.count, remark->detail.text);
    }
    bws_remarks_free(&remarks);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    return all;
}

/* "" for none. */
static void assert_remark(bws_survey *survey, const char *start)
{
    bws_sentence all = remarks_on(survey);
    if (!bws_starts_with(all.text, start) || (!*start && *all.text) ||
        strchr(all.text, '\n') != strrchr(all.text, '\n'))
        fail_msg("'%s', not '%s'", all.text, start);
}

static bws_survey *with_peak(size_t hosts, const char *device, double gb_per_s)
{
    bws_survey *survey = fleet_of(hosts, device, gb_per_s);
    BWS_EACH (each, survey->devices)
        each->peak_bytes_per_s = 400 * GB;
    return survey;
}

TEST(memory_under_half_of_its_peak_is_a_remark_and_no_finding)
{
    assert_remark(with_peak(8, "numa0", 100),
                  "below_peak*8: numa0 gets at most 25% of its peak of 400");
    assert_outcome(with_peak(8, "numa0", 100), "ok*8");
    assert_remark(with_peak(1, "numa0", 199), "below_peak*1");
    assert_remark(with_peak(1, "numa0", 200), "");
    assert_remark(fleet_of(1, "numa0", 1), "");
}

TEST(only_a_fair_probe_is_held_to_the_peak)
{
    for (int change = 0; change < 6; change++) {
        bws_survey *survey = with_peak(1, "numa0", 100);
        bws_measurement *row = survey->measurements.at;
        if (change == 0)
            SET_TEXT(survey, row->access, "write");
        else if (change == 1)
            row->threads = 4;
        else if (change == 2)
            row->evidence.other_load_cores = 8;
        else if (change == 3)
            survey->devices.at->cores_owned = 4;
        else if (change == 4)
            row->level = BWS_LEVEL_L3;
        else
            add_row(survey, "cn0", "numa0", "copy+streaming", 300);
        assert_remark(survey, "");
    }
}

TEST(a_remark_is_what_half_of_the_like_hosts_share)
{
    bws_survey *survey = with_peak(10, "numa0", 300);
    set_speed(survey, 0, 4, 100);
    assert_remark(survey, "");
    survey = with_peak(10, "numa0", 300);
    set_speed(survey, 0, 6, 100);
    set_speed(survey, 1, 2, 120);
    assert_remark(survey, "below_peak*6: for example on cn0, numa0 gets at most 25%");
    survey = with_peak(10, "numa0", 300);
    set_speed(survey, 0, 3, 100);
    for (size_t i = 0; i < 3; i++)
        SET_TEXT(survey, survey->hosts.at[i].cpu_model, "older");
    assert_remark(survey, "below_peak*3");
}

TEST(a_link_is_held_to_its_card)
{
    static const struct {
        const char *access;
        int8_t width, generation;
        const char *remark;
    } rows[] = {
        {"read+memory=host", 16, 5, ""},
        {"read+memory=host", 4, 5, "pcie_link*3: gpu0 has a PCIe link of x4, and could use x16"},
        {"read+memory=host", 16, 4, "pcie_link*3: gpu0 has a PCIe link of generation 4"},
        {"read", 16, 1, ""}, /* the link is idle */
        {"read+memory=host", -1, -1, ""},
    };
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(3, "gpu0", 3000);
        for (size_t i = 0; i < 3; i++) {
            bws_evidence *seen =
                &add_row(survey, host_name(i).text, "gpu0", row->access, 10)->evidence;
            seen->pcie_width = row->width, seen->pcie_max_width = 16;
            seen->pcie_generation = row->generation, seen->pcie_max_generation = 5;
        }
        assert_remark(survey, row->remark);
    }
}

static void add_port(bws_survey *survey, const char *name, double gb_per_s, int8_t up, int8_t lanes)
{
    bws_adapter port;
    bws_row_clear(BWS_ADAPTERS, &port);
    port.host = "cn0", port.run = 1, port.name = name, port.up = up;
    port.rate_bytes_per_s = gb_per_s * GB, port.pcie_width = lanes, port.pcie_max_width = 16;
    bws_survey_add(survey, BWS_ADAPTERS, &port);
}

TEST(the_fastest_working_port_is_held_to_its_rate_and_its_card)
{
    static const struct {
        double each_rank;
        int8_t lanes;
        const char *remark;
    } rows[] = {
        {7, 16, ""},
        {5, 16,
         "below_peak*1: the host sends 10.0 GB/s (80 Gb/s), which is 40% of the rate of its port "
         "mlx5_0:1"},
        {7, 8, "pcie_link*1: mlx5_0:1 has a PCIe link of x8"},
    };
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(1, "numa0", 100);
        add_port(survey, "eth0", 0.125, 1, 1);
        add_port(survey, "mlx5_0:1", 25, 1, row->lanes);
        add_port(survey, "mlx5_1:1", 50, 0, 4);
        for (int rank = 0; rank < 2; rank++) {
            bws_phrase name = bws_phrase_of("net%d", rank);
            add_device(survey, "cn0", name.text)->kind = BWS_KIND_NET;
            add_row(survey, "cn0", name.text, "write+memory=remote", row->each_rank)->level =
                BWS_LEVEL_LINK;
        }
        assert_remark(survey, row->remark);
    }
}

TEST(channels_that_are_empty_or_uneven)
{
    static const struct {
        int32_t filled, empty;
        int64_t least_gib;
        const char *remark;
    } rows[] = {{16, 0, 32, ""},
                {16, -1, 32, ""},
                {12, 4, 32, "memory_population*1: only 12 of 16 memory channels hold a DIMM"},
                {16, 0, 16, "memory_population*1: the memory channels hold from 16 GiB to 32 GiB"},
                {15, -1, 32, "memory_population*1: 2 sockets have 15 filled memory channels"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(1, "numa0", 100);
        bws_host *host = survey->hosts.at;
        host->packages = 2, host->filled_channels = row->filled, host->empty_channels = row->empty;
        host->least_channel_bytes = row->least_gib * GIB, host->most_channel_bytes = 32 * GIB;
        assert_remark(survey, row->remark);
    }
}

TEST(settings_that_cost_bandwidth)
{
    static const struct {
        const char *governor, *huge_pages;
        int16_t clock_mhz;
        const char *remark;
    } rows[] = {{"performance", "always", 1000, ""},
                {"powersave", "madvise", 3000, ""},
                {"powersave", "", 1500,
                 "governor*1: the CPU governor is powersave, and the cores ran at 1500 of 3500"},
                {"powersave", "", -1, "governor*1: the CPU governor is powersave, which may"},
                {"", "never", -1, "no_huge_pages*1"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(1, "numa0", 100);
        SET_TEXT(survey, survey->hosts.at->governor, row->governor);
        SET_TEXT(survey, survey->hosts.at->huge_pages, row->huge_pages);
        survey->hosts.at->max_clock_mhz = 3500;
        survey->measurements.at->evidence.clock_mhz = row->clock_mhz;
        assert_remark(survey, row->remark);
    }
}

TEST(a_gpu_under_half_of_its_peak_is_slow_with_no_peers)
{
    assert_outcome(with_peak(8, "gpu0", 199), "slow:below_peak*8");
    assert_outcome(with_peak(8, "gpu0", 200), "ok*8");
    bws_survey *survey = with_peak(1, "gpu0", 100);
    bws_judgement *judgement = judge(survey, NULL);
    const bws_finding *finding = judgement->hosts.at->findings.at;
    assert_true(finding->value == 100 * GB && finding->expected == 400 * GB);
    bws_sentence detail = bws_finding_detail(finding);
    assert_contains(detail.text, "75% below its memory's peak of 400");
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);

    survey = with_peak(8, "gpu0", 300);
    set_speed(survey, 0, 1, 100);
    assert_outcome(survey, "slow:unknown ok*7");
}

TEST(a_gpu_is_not_blamed_for_what_is_not_its_own)
{
    for (int change = 0; change < 6; change++) {
        bws_survey *survey = with_peak(1, "gpu0", 100);
        bws_measurement *row = survey->measurements.at;
        if (change == 0)
            row->evidence.gpu_processes = 1;
        else if (change == 1)
            survey->devices.at->peak_bytes_per_s = NAN; /* a MIG slice */
        else if (change == 2)
            row->working_set_bytes = GIB / 64;
        else if (change == 3)
            SET_TEXT(survey, row->model, "GRID A100-4C");
        else if (change == 4)
            SET_TEXT(survey, row->access, "read+memory=host");
        else
            add_row(survey, "cn0", "gpu0", "read", 300);
        bws_phrase outcome = outcome_against(survey, NULL);
        assert_contains(outcome.text, "unjudged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_under_half_of_its_peak_is_a_remark_and_no_finding),
        cmocka_unit_test(only_a_fair_probe_is_held_to_the_peak),
        cmocka_unit_test(a_remark_is_what_half_of_the_like_hosts_share),
        cmocka_unit_test(a_link_is_held_to_its_card),
        cmocka_unit_test(the_fastest_working_port_is_held_to_its_rate_and_its_card),
        cmocka_unit_test(channels_that_are_empty_or_uneven),
        cmocka_unit_test(settings_that_cost_bandwidth),
        cmocka_unit_test(a_gpu_under_half_of_its_peak_is_slow_with_no_peers),
        cmocka_unit_test(a_gpu_is_not_blamed_for_what_is_not_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
