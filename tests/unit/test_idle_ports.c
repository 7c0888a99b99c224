/* Which ports the byte counters show that MPI left idle. */
#include "fleet.h"

#include "judge/explain/network_advice.h"

#define MPI_BYTES 1000000

/* One host with hsn0 to hsn2, and eno1 for management. `growth` is that of their counters. */
static bws_phrase unmeasured(const int64_t growth[4])
{
    static const char *const names[] = {"hsn0", "hsn1", "hsn2", "eno1"};
    bws_survey *survey = fleet_of(1, "numa0", 100);
    bws_phrase host = host_name(0);
    bws_measurement sent = survey->measurements.at[0];
    sent.device = "net0";
    sent.access = "write+memory=remote";
    sent.bytes = MPI_BYTES;
    bws_survey_add(survey, BWS_MEASUREMENTS, &sent);
    bws_survey_add(survey, BWS_PAIRS, &(bws_pair){host.text, "net0", "other", "net0", .run = 1});
    for (int i = 0; i < 4; i++) {
        bws_survey_add(
            survey, BWS_ADAPTERS,
            &(bws_adapter){host.text, names[i], "", "", i < 3 ? 25e9 : 1e8, .run = 1, .up = 1});
        for (int reading = 0; reading < 2; reading++)
            bws_survey_add(
                survey, BWS_LINK_ERRORS,
                &(bws_link_errors){host.text, names[i], 1, reading,
                                   .sent_bytes = growth[i] < 0 ? -1 : 77 + reading * growth[i]});
    }
    bws_survey_sort(survey);
    bws_phrase found = bws_unmeasured_ports(survey, survey->hosts.at);
    bws_survey_destroy(survey);
    return found;
}

TEST(an_idle_port_is_named_only_where_the_counters_saw_what_mpi_sent)
{
    static const struct {
        int64_t growth[4];
        const char *named;
    } rows[] = {{{9000000, 300, 0, 0}, "hsn1, hsn2 (left idle by MPI)"},
                {{9000000, 4000000, 4000000, 0}, ""},
                {{9000000, -1, 0, 0}, "hsn2 (left idle by MPI)"},
                {{900, 0, 0, 5000}, ""}};
    EACH_ROW (row, rows)
        assert_string_equal(unmeasured(row->growth).text, row->named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_port_is_named_only_where_the_counters_saw_what_mpi_sent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
