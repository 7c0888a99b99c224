/* Odd hardware, and the causes given for slowness. */
#include <stdio.h>

#include "fleet.h"
#include "judge/explain/causes.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* One line for each different entry, in order. Frees the entries. */
static char *as_set(bws_strings *entries)
{
    bws_buffer text = {0};
    char **each = bws_duplicate(entries->at, entries->count * sizeof *each);
    size_t count = bws_sort_unique(each, entries->count, sizeof *each, compare_texts);
    for (size_t i = 0; i < count; i++)
        bws_buffer_printf(&text, "%s\n", each[i]);
    free(each);
    bws_strings_free(entries);
    return bws_buffer_take(&text);
}

TEST(the_manual_lists_each_cause_under_its_verdict_and_no_other)
{
    bws_strings built = {0}, listed = {0};
    for (const bws_cause *cause = bws_causes; cause->code; cause++)
        bws_strings_printf(&built, "%s %s", bws_verdict_names[cause->verdict], cause->code);
    EACH_ROW (quantity, bws_quantities)
        if (quantity->low.cause)
            bws_strings_printf(&built, "%s %s", bws_verdict_names[quantity->low.verdict],
                               quantity->low.cause);
    FILE *manual = fopen(BWS_DOCS "/verdicts.md", "r");
    assert_non_null(manual);
    char line[1024], verdict[32] = "", code[32];
    for (bool in_section = false; fgets(line, sizeof line, manual);) {
        if (*line == '#')
            in_section = strcmp(line, "## Causes\n") == 0;
        if (in_section && (sscanf(line, "| `%31[a-z]` | `%31[^`]`", verdict, code) == 2 ||
                           sscanf(line, "| | `%31[^`]`", code) == 1))
            bws_strings_printf(&listed, "%s %s", verdict, code);
    }
    fclose(manual);
    char *want = as_set(&built), *got = as_set(&listed);
    assert_string_equal(got, want);
    free(want);
    free(got);
}

TEST(less_hardware_is_odd_only_where_it_is_rare)
{
    static const struct {
        size_t hosts, unusual;
        int64_t gib;
        const char *want;
    } rows[] = {{5, 1, 248, "odd:less_memory ok*4"},
                {5, 1, 249, "ok*5"},
                {4, 1, 128, "ok*4"},
                {20, 2, 128, "ok*20"},
                {21, 2, 128, "odd:less_memory*2 ok*19"},
                {50, 1, 1024, "unjudged:small_cohort ok*49"},
                {50, 30, 1024, "ok*50"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = fleet_of(row->hosts, "numa0", 100);
        for (size_t i = 0; i < row->hosts; i++) /* no two hosts have quite the same */
            survey->hosts.at[i].memory_bytes =
                (i < row->unusual ? row->gib : 256) * GIB - 4096 * (int64_t)i;
        assert_outcome(survey, row->want);
    }
}

TEST(cores_gpus_and_numa_domains_are_compared_within_a_cpu_model)
{
    bws_survey *survey = fleet_of(40, "numa0", 100);
    bws_host *hosts = survey->hosts.at;
    for (size_t i = 0; i < 10; i++)
        hosts[i].gpus = i ? 4 : 3;
    hosts[1].cores_total = 63;
    hosts[2].numa_domains = 2;
    hosts[3].cores_total = 128;
    hosts[4].cores_total = 8;
    SET_TEXT(survey, hosts[4].cpu_model, "small");
    assert_outcome(survey, "odd:fewer_gpus odd:fewer_cores odd:numa_mode ok*37");

    survey = fleet_of(20, "numa0", 100);
    for (size_t i = 1; i < 20; i++)
        survey->hosts.at[i].gpus = 4;
    assert_outcome(survey, "ok*20");
}

TEST(damage_is_no_way_out_of_a_cohort)
{
    bws_survey *survey = fleet_of(30, "numa0", 100);
    set_speed(survey, 0, 2, 70);
    survey->hosts.at[0].memory_bytes = survey->devices.at[0].memory_bytes = 224 * GIB;
    for (size_t i = 1; i < 3; i++)
        survey->hosts.at[i].cores_total = survey->measurements.at[i].threads = 63;
    assert_outcome(survey, "slow:memory_channel slow:fewer_cores odd:fewer_cores ok*27");
}

TEST(without_an_inventory_a_device_with_no_rows_leaves_its_host_unjudged)
{
    bws_survey *survey = fleet_of(6, "gpu0", 100);
    for (size_t i = 0; i < 6; i++) {
        survey->hosts.at[i].gpus = -1;
        if (i) {
            add_device(survey, host_name(i).text, "gpu1");
            add_row(survey, host_name(i).text, "gpu1", "copy", 100);
        }
    }
    assert_outcome(survey, "unjudged:fewer_devices ok*5");
}

static bws_survey *with_one_slow(const char *device)
{
    bws_survey *survey = fleet_of(4, device, 100);
    set_speed(survey, 0, 1, 70);
    return survey;
}

static bws_survey *with_caches(double first_gb_per_s)
{
    bws_survey *survey = with_one_slow("numa0");
    for (size_t i = 0; i < 4; i++) {
        bws_measurement *row =
            add_row(survey, host_name(i).text, "numa0", "read", i ? 900 : first_gb_per_s);
        row->level = BWS_LEVEL_L1;
    }
    return survey;
}

TEST(caches_tell_cores_from_memory)
{
    assert_outcome(with_caches(600), "slow:slow_cores ok*3");
    assert_outcome(with_caches(900), "slow:memory_channel ok*3");
    for (int caches_slow = 0; caches_slow <= 1; caches_slow++) {
        bws_survey *survey = with_caches(caches_slow ? 600 : 900);
        SET_TEXT(survey, survey->hosts.at->governor, "powersave");
        assert_outcome(survey, caches_slow ? "slow:governor ok*3" : "slow:memory_channel ok*3");
    }
}

TEST(a_retest_names_the_same_cause_as_its_baseline)
{
    for (int caches_slow = 0; caches_slow <= 1; caches_slow++) {
        double cache_gb_per_s = caches_slow ? 600 : 900;
        bws_survey *alone = fleet_of(1, "numa0", 70);
        add_row(alone, "cn0", "numa0", "read", cache_gb_per_s)->level = BWS_LEVEL_L1;
        assert_against(alone, with_caches(cache_gb_per_s),
                       caches_slow ? "slow:slow_cores" : "slow:memory_channel");
    }
}

TEST(what_the_peers_share_is_no_cause)
{
    for (int shared = 0; shared <= 1; shared++) {
        bws_survey *survey = with_one_slow("numa0");
        for (size_t i = 0; i < 4; i++)
            survey->measurements.at[i].evidence.huge_page_share = i && !shared;
        assert_outcome(survey, shared ? "slow:unknown ok*3" : "slow:no_huge_pages ok*3");

        survey = with_one_slow("gpu0");
        for (size_t i = 0; i < 4; i++)
            survey->measurements.at[i].evidence.throttle_reasons = i && !shared ? 0 : 0x4;
        assert_outcome(survey, shared ? "slow:unknown ok*3" : "slow:gpu_throttled ok*3");
    }
}

TEST(a_smaller_domain_points_to_a_dimm_even_among_four_hosts)
{
    bws_survey *survey = with_one_slow("numa0");
    survey->devices.at->memory_bytes = 224 * GIB;
    assert_outcome(survey, "slow:memory_channel ok*3");
}

TEST(a_gpus_evidence_names_its_cause)
{
    static const struct {
        bool is_link;
        int8_t width, generation;
        int32_t throttle, corrected, uncorrected;
        const char *want;
    } rows[] = {{true, 8, 4, 0, 0, 0, "slow:pcie_link ok*3"},
                {true, 16, 3, 0, 0, 0, "slow:pcie_link ok*3"},
                {true, 16, 4, 0, 0, 0, "slow:unknown ok*3"},
                {false, 8, 4, 0, 0, 0, "slow:unknown ok*3"},
                {false, 16, 4, 0x40, 0, 0, "slow:gpu_throttled ok*3"},
                {false, 16, 4, 0x1, 0, 0, "slow:unknown ok*3"}, /* idle */
                {false, 16, 4, 0, 900, 0, "slow:ecc_errors ok*3"},
                {false, 16, 4, 0x40, 0, 1, "slow:ecc_errors ok*3"},
                {true, -1, -1, -1, -1, -1, "slow:unknown ok*3"}};
    EACH_ROW (row, rows) {
        bws_survey *survey = with_one_slow("gpu0");
        BWS_EACH (each, survey->measurements) {
            each->evidence.pcie_width = each->evidence.pcie_max_width = 16;
            each->evidence.pcie_generation = 4;
            each->evidence.pcie_max_generation = 5;
            each->level = row->is_link ? BWS_LEVEL_LINK : BWS_LEVEL_MEMORY;
            SET_TEXT(survey, each->access, row->is_link ? "read+memory=host" : "read");
        }
        bws_evidence *own = &survey->measurements.at->evidence;
        own->pcie_width = row->width;
        own->pcie_generation = row->generation;
        own->throttle_reasons = row->throttle;
        own->ecc_corrected = row->corrected;
        own->ecc_uncorrected = row->uncorrected;
        assert_outcome(survey, row->want);
    }
}

TEST(a_remote_read_of_a_slower_groups_memory_does_not_blame_the_link)
{
    bws_survey *survey = fleet_of(16, "numa0", 100);
    set_speed(survey, 10, 16, 88);
    for (size_t i = 0; i < 16; i++) {
        add_device(survey, host_name(i).text, "numa1");
        add_row(survey, host_name(i).text, "numa1", "copy", i < 10 ? 100 : 88);
        add_row(survey, host_name(i).text, "numa1", "read+memory=numa0", i < 15 ? 100 : 88);
    }
    add_row(survey, host_name(15).text, "numa1", "read+memory=numa0", 88)->attempt = 2;
    assert_outcome(survey, "ok*10 unjudged:slower_group*5 slow:memory_channel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_each_cause_under_its_verdict_and_no_other),
        cmocka_unit_test(less_hardware_is_odd_only_where_it_is_rare),
        cmocka_unit_test(cores_gpus_and_numa_domains_are_compared_within_a_cpu_model),
        cmocka_unit_test(damage_is_no_way_out_of_a_cohort),
        cmocka_unit_test(without_an_inventory_a_device_with_no_rows_leaves_its_host_unjudged),
        cmocka_unit_test(caches_tell_cores_from_memory),
        cmocka_unit_test(a_retest_names_the_same_cause_as_its_baseline),
        cmocka_unit_test(what_the_peers_share_is_no_cause),
        cmocka_unit_test(a_smaller_domain_points_to_a_dimm_even_among_four_hosts),
        cmocka_unit_test(a_remote_read_of_a_slower_groups_memory_does_not_blame_the_link),
        cmocka_unit_test(a_gpus_evidence_names_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
