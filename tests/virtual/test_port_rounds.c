/* The ports' rounds, through the real protocol and the real judge. For their time and the memory at
 * another size: test_port_rounds HOSTS */
#include <stdio.h>
#include <sys/resource.h>

#include "judge/act/action.h"
#include "judge/explain/network_advice.h"
#include "judge/explain/sentences.h"
#include "model/device_kind.h"
#include "unit/testing.h"
#include "virtual/ports.h"

static int timed_hosts = 100;

typedef struct {
    virtual_job job;
    virtual_ports *ports;
    bws_judgement *judgement;
} bed;

static bed bed_of(int hosts, int ports)
{
    bed made = {{.seed = 1, .surveys_network = true},
                bws_alloc((size_t)hosts, sizeof(virtual_ports))};
    for (int i = 0; i < hosts; i++) {
        virtual_host host = {.ranks = 1, .from_stage = FIRST_ROUND};
        BWS_FORMAT(host.name, "n%d", i + 1);
        BWS_PUSH(made.job.hosts, host);
        for (int place = 0; place < ports; place++)
            made.ports[i].faults[place] = PORT_SOUND;
    }
    return made;
}

static void run(bed *made)
{
    virtual_run_with_ports(&made->job, made->ports);
    assert_int_equal(bws_survey_validate(made->job.survey, NULL), 0);
    made->judgement = bws_judge_by_default(made->job.survey);
}

static void free_bed(bed *made)
{
    bws_judgement_destroy(made->judgement);
    virtual_free(&made->job);
    free(made->ports);
}

static const bws_judged_host *judged(const bed *made, int host)
{
    return bws_judged_host_named(made->judgement, made->job.hosts.at[host].name);
}

static bws_sentence detail_of(const bws_judged_host *host)
{
    return host->findings.count ? bws_finding_detail(host->findings.at) : (bws_sentence){""};
}

static void expect_ok_but(const bed *made, int other)
{
    for (int host = 0; host < (int)made->job.hosts.count; host++)
        if (host != other && judged(made, host)->verdict != BWS_VERDICT_OK)
            fail_msg("n%d of %zu, beside n%d: %s", host + 1, made->job.hosts.count, other + 1,
                     detail_of(judged(made, host)).text);
}

static int measured_ports(const bed *made)
{
    int rows = 0;
    BWS_EACH (row, made->job.survey->measurements)
        rows += bws_is_port(row->device) && row->status == BWS_OK;
    return rows / 2;
}

static const bws_device *device_of(const bed *made, int host, const char *name)
{
    BWS_EACH (device, judged(made, host)->devices)
        if (!strcmp(device->name, name))
            return device;
    return NULL;
}

TEST(every_port_is_a_device_in_the_order_of_the_pci_addresses)
{
    bed made = bed_of(5, 4);
    run(&made);
    expect_ok_but(&made, -1);
    assert_int_equal(measured_ports(&made), 20);
    assert_string_equal(device_of(&made, 2, "port0")->port, "mlx5_7:1");
    assert_string_equal(device_of(&made, 2, "port3")->port, "mlx5_4:1");
    assert_non_null(strstr(
        made.job.messages.at,
        "a host sends 100.0 GB/s (800 Gb/s) from its 4 ports, and 10.0 GB/s (80 Gb/s) over MPI"));
    free_bed(&made);
}

TEST(a_bad_port_is_named_as_the_kernel_names_it_and_no_other_host_is)
{
    static const struct {
        port_fault fault;
        bws_verdict_kind verdict;
        const char *cause;
    } rows[] = {{PORT_HALF_RATE, BWS_VERDICT_SLOW, "network_link"},
                {PORT_DROPS_ALL, BWS_VERDICT_MISSING, "timeout"},
                {PORT_DAMAGES, BWS_VERDICT_CORRUPT, "corrupt_data"},
                {PORT_DOWN, BWS_VERDICT_ODD, "port_down"},
                {PORT_HANGS_OPENING, BWS_VERDICT_MISSING, "timeout"},
                {PORT_HANGS, BWS_VERDICT_MISSING, "timeout"},
                {PORT_CRASHES, BWS_VERDICT_UNJUDGED, "survey_failed"},
                {PORT_LOCKED, BWS_VERDICT_UNJUDGED, "skipped"}};
    EACH_ROW (row, rows)
        for (int hosts = 4; hosts < 14; hosts += 3)
            for (int bad = 0; bad < hosts; bad += 3) {
                bed made = bed_of(hosts, 4);
                made.ports[bad].faults[1] = row->fault;
                run(&made);
                expect_ok_but(&made, bad);
                const bws_judged_host *host = judged(&made, bad);
                if (host->verdict != row->verdict ||
                    strcmp(host->findings.at->cause, row->cause) != 0 ||
                    !strstr(detail_of(host).text, "mlx5_6:1"))
                    fail_msg("fault %d on n%d of %d: %s", row->fault, bad + 1, hosts,
                             detail_of(host).text);
                assert_true(measured_ports(&made) >= 4 * hosts - 1);
                free_bed(&made);
            }
}

TEST(ports_that_reach_no_like_are_no_fault_and_hide_none)
{
    const port_fault everywhere[] = {PORT_DROPS_ALL, PORT_NO_VERBS};
    EACH_ROW (fault, everywhere) {
        bed made = bed_of(8, 3);
        for (int host = 0; host < 8; host++)
            made.ports[host].faults[0] = *fault;
        made.ports[5].faults[2] = PORT_HALF_RATE;
        run(&made);
        expect_ok_but(&made, 5);
        assert_int_equal(judged(&made, 5)->verdict, BWS_VERDICT_SLOW);
        assert_int_equal(device_of(&made, 0, "port0")->status, BWS_DEVICE_EXCLUDED);
        assert_non_null(strstr(made.job.messages.at,
                               "ports were not measured on 8 hosts, such as n1: mlx5_7:1 ("));
        free_bed(&made);
    }
}

TEST(a_port_with_no_cable_anywhere_gets_no_number)
{
    bed made = bed_of(4, 4);
    for (int host = 0; host < 4; host++)
        made.ports[host].faults[0] = made.ports[host].faults[2] = PORT_DOWN;
    run(&made);
    expect_ok_but(&made, -1);
    assert_string_equal(device_of(&made, 0, "port1")->port, "mlx5_4:1");
    assert_int_equal(measured_ports(&made), 8);
    free_bed(&made);
}

TEST(a_rail_that_is_slower_on_all_hosts_accuses_none)
{
    bed made = bed_of(6, 4);
    for (int host = 0; host < 6; host++)
        made.ports[host].faults[3] = PORT_HALF_RATE;
    run(&made);
    expect_ok_but(&made, -1);
    free_bed(&made);
}

TEST(a_port_that_is_faster_beside_a_dead_one_sets_no_standard)
{
    for (int hosts = 5; hosts <= 9; hosts++)
        for (int bad = 0; bad < hosts; bad++) {
            bed made = bed_of(hosts, 2);
            for (int host = 0; host < hosts; host++)
                made.ports[host].shares_slot = true;
            made.ports[bad].faults[0] = PORT_DROPS_ALL;
            run(&made);
            expect_ok_but(&made, bad);
            free_bed(&made);
        }
}

TEST(ports_meet_those_of_like_hosts_however_the_hosts_are_mixed)
{
    bed made = bed_of(12, 4);
    for (int host = 0; host < 12; host += 2)
        made.ports[host] = (virtual_ports){{PORT_SOUND}};
    run(&made);
    assert_int_equal(measured_ports(&made), 6 * 4 + 6);
    BWS_EACH (pair, made.job.survey->pairs)
        assert_int_equal(pair->status, BWS_OK);
    free_bed(&made);
}

TEST(what_may_not_be_the_hosts_fault_drains_none)
{
    for (int kind = 0; kind < 2; kind++) {
        bed made = bed_of(8, 2);
        /* A driver that hangs on every host; and a port in another slot, which nothing answers. */
        for (int host = 0; host < 8 && !kind; host++)
            made.ports[host].faults[1] = PORT_HANGS_OPENING;
        if (kind)
            made.ports[3] = (virtual_ports){{PORT_SOUND, PORT_DROPS_ALL}, .bus = 0x80};
        run(&made);
        BWS_EACH (host, made.judgement->hosts)
            assert_false(bws_should_drain(host));
        free_bed(&made);
    }
}

TEST(a_signal_or_a_death_at_any_time_costs_no_other_host)
{
    bed whole = bed_of(7, 2);
    run(&whole);
    for (int64_t at_ns = whole.job.rounds_began_ns; at_ns < whole.job.ended_ns;
         at_ns += 1930 * BWS_MILLISECOND)
        for (virtual_mishap_kind kind = 0; kind < MISHAPS; kind++) {
            if (kind == UPLINK_CUT)
                continue;
            bed made = bed_of(7, 2);
            BWS_PUSH(made.job.mishaps, (virtual_mishap){kind, 3, at_ns, 4 * BWS_SECOND});
            run(&made);
            bool is_at_fault = kind == LINK_CUT || kind == HOST_DEATH;
            for (int host = 0; host < 7; host++)
                if (bws_should_drain(judged(&made, host)) && !(is_at_fault && host == 3))
                    fail_msg("mishap %d: n%d: %s", kind, host + 1,
                             detail_of(judged(&made, host)).text);
            free_bed(&made);
        }
    free_bed(&whole);
}

TEST(the_rounds_of_eight_ports_end_within_twenty_virtual_seconds)
{
    const port_fault faults[] = {PORT_SOUND, PORT_HALF_RATE, PORT_DROPS_ALL};
    EACH_ROW (fault, faults) {
        bed made = bed_of(timed_hosts, 8);
        for (int bad = 1; bad <= 10; bad++)
            made.ports[bad * timed_hosts / 11].faults[bad % 8] = *fault;
        run(&made);
        int64_t duration_ns = made.job.ended_ns - made.job.rounds_began_ns;
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%d hosts, fault %d: %.1f s; peak of all ranks %ld MiB\n", timed_hosts, *fault,
               (double)duration_ns / 1e9, usage.ru_maxrss / 1024);
        assert_in_range(duration_ns, BWS_SECOND, 20 * BWS_SECOND);
        assert_int_equal(made.judgement->counts[BWS_VERDICT_OK],
                         timed_hosts - (*fault == PORT_SOUND ? 0 : 10));
        free_bed(&made);
    }
}

int main(int argc, char **argv)
{
    unsetenv("SLURM_JOB_ID"); /* or the hosts would be held to this job's share */
    if (argc > 1)
        timed_hosts = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_port_is_a_device_in_the_order_of_the_pci_addresses),
        cmocka_unit_test(a_bad_port_is_named_as_the_kernel_names_it_and_no_other_host_is),
        cmocka_unit_test(ports_that_reach_no_like_are_no_fault_and_hide_none),
        cmocka_unit_test(a_port_with_no_cable_anywhere_gets_no_number),
        cmocka_unit_test(a_rail_that_is_slower_on_all_hosts_accuses_none),
        cmocka_unit_test(a_port_that_is_faster_beside_a_dead_one_sets_no_standard),
        cmocka_unit_test(ports_meet_those_of_like_hosts_however_the_hosts_are_mixed),
        cmocka_unit_test(what_may_not_be_the_hosts_fault_drains_none),
        cmocka_unit_test(a_signal_or_a_death_at_any_time_costs_no_other_host),
        cmocka_unit_test(the_rounds_of_eight_ports_end_within_twenty_virtual_seconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
