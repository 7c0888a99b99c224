#include "fleet.h"

#include "judge/explain/sentences.h"

/* Ports, each as NAME@BUS/PCIE_LANES and then any of: ! down, ? state unknown, - one lane at a
 * quarter of the rate, * another model. */
#define USUAL "mlx5_0:1@3b/16 mlx5_1:1@5e/8 mlx5_2:1@86/16! eno1@01/4*"

static void add_ports(bws_survey *survey, size_t host, const char *ports)
{
    bws_strings all = {0};
    if (*ports)
        bws_split(ports, ' ', &all);
    bws_phrase name = host_name(host);
    BWS_EACH (port, all) {
        char *bus = strchr(*port, '@'), *marks;
        *bus++ = '\0';
        long lanes = strtol(bus + 3, &marks, 10);
        bws_phrase address = bws_phrase_of("0000:%.2s:00.0", bus);
        bool is_narrow = strchr(marks, '-');
        bws_adapter row = {name.text,
                           *port,
                           strchr(marks, '*') ? "8086:1521" : "15b3:101b",
                           address.text,
                           is_narrow ? 6.25e9 : 25e9,
                           .run = 1,
                           .up = (int8_t)(strchr(marks, '?') ? -1 : !strchr(marks, '!')),
                           .link_width = is_narrow ? 1 : 4,
                           .pcie_width = (int8_t)lanes,
                           .pcie_generation = 4};
        survey->hosts.at[host].rdma_ports += bws_is_rdma(&row);
        bws_survey_add(survey, BWS_ADAPTERS, &row);
    }
    bws_strings_free(&all);
}

/* The first `odd` hosts have `own`. */
static bws_survey *fleet_with(size_t hosts, size_t odd, const char *own, const char *usual)
{
    bws_survey *survey = fleet_of(hosts, "numa0", 100);
    for (size_t host = 0; host < hosts; host++)
        add_ports(survey, host, host < odd ? own : usual);
    return survey;
}

/* `words` are in cn0's finding, or else in its note; "" means that it has neither. */
static void expect(bws_survey *survey, const char *outcome, const char *words)
{
    bws_judgement *judgement = judge(survey, NULL);
    const bws_judged_host *host = judgement->hosts.at;
    bws_sentence said =
        host->findings.count ? bws_finding_detail(host->findings.at) : bws_host_note(host);
    bws_judgement_destroy(judgement);
    assert_contains(said.text, words);
    if (!*words)
        assert_string_equal(said.text, "");
    assert_outcome(survey, outcome);
}

#define DOWN "odd:port_down ok*7"
#define PCIE "odd:pcie_link ok*7"

TEST(ports_are_matched_by_their_address)
{
    static const struct {
        const char *own, *outcome, *words;
    } rows[] = {
        {"mlx5_0:1@3b/16 mlx5_1:1@5e/8! mlx5_2:1@86/16! eno1@01/4*", DOWN,
         "(mlx5_1:1 is down; working RDMA ports: 1, against 2"},
        {"mlx5_0:1@3b/16! mlx5_1:1@5e/8! mlx5_2:1@86/16! eno1@01/4*", DOWN,
         "mlx5_0:1 is down; mlx5_1:1 is down; working RDMA ports: 0"},
        {"mlx5_0:1@3b/16- mlx5_1:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", DOWN,
         "mlx5_0:1 port rate: 50 Gb/s, against 200"},
        {"mlx5_0:1@5e/8 mlx5_1:1@86/16! eno1@01/4*", DOWN, "at 0000:3b:00.0 is gone"},
        {"eno1@01/4*", DOWN, "working RDMA ports: 0"},
        {"", DOWN, "working RDMA ports: 0"},
        /* Another card that works makes up for none of them. */
        {"irdma0:1@1a/8* mlx5_0:1@3b/16 mlx5_1:1@5e/8! mlx5_2:1@86/16! eno1@01/4*", DOWN,
         "mlx5_1:1 is down"},
        /* Other names. */
        {"mlx5_1:1@3b/16 mlx5_0:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", "ok*8", ""},
        {"mlx5_1:1@3b/8 mlx5_0:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", PCIE,
         "mlx5_1:1 PCIe lanes: 8, against 16"},
        {"mlx5_0:1@1a/8 mlx5_1:1@3b/8 mlx5_2:1@5e/8 mlx5_3:1@86/16! eno1@01/4*", PCIE,
         "mlx5_1:1 PCIe lanes: 8, against 16"},
        /* Other bus numbers, one of which is a wider slot's on the peers. */
        {"mlx5_0:1@1a/16 mlx5_1:1@3b/8 mlx5_2:1@5e/16! eno1@02/4*", "ok*8", ""},
        {"mlx5_0:1@1a/16 mlx5_1:1@3b/4 mlx5_2:1@5e/16! eno1@02/4*", PCIE, "lanes: 4, against 8"},
        {"mlx5_0:1@1a/16- mlx5_1:1@3b/8 mlx5_2:1@5e/16! eno1@02/4*", DOWN, "mlx5_0:1 port rate"},
        /* The cable is in another port; an unused card is out; the cards are of another model. */
        {"mlx5_0:1@3b/16! mlx5_1:1@5e/8 mlx5_2:1@86/16 eno1@01/4*", "ok*8", ""},
        {"mlx5_0:1@3b/16 mlx5_1:1@5e/8 eno1@01/4*", "ok*8", ""},
        {"mlx5_0:1@3b/8* mlx5_1:1@5e/8* eno1@01/4*", "ok*8", ""},
        {"mlx5_0:1@3b/16? mlx5_1:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", "ok*8", ""},
        /* Beside RDMA ports, Ethernet is for management. */
        {"mlx5_0:1@3b/16 mlx5_1:1@5e/8 mlx5_2:1@86/16! eno1@01/4*!", "ok*8", "eno1 is down"},
    };
    EACH_ROW (row, rows)
        expect(fleet_with(8, 1, row->own, USUAL), row->outcome, row->words);
}

TEST(without_rdma_the_other_interfaces_decide)
{
    const char *usual = "hsn0@3b/16 hsn1@5e/16";
    expect(fleet_with(8, 1, "hsn0@3b/16 hsn1@5e/16!", usual), DOWN, "hsn1 is down");
    expect(fleet_with(8, 1, "hsn0@3b/16", usual), DOWN, "hsn1 at 0000:5e:00.0 is gone");
    expect(fleet_with(8, 1, "hsn0@3b/16- hsn1@5e/16", usual), DOWN, "hsn0 port rate");
}

TEST(many_hosts_with_other_cards_are_another_configuration)
{
    const char *usual = "mlx5_0:1@3b/16 mlx5_1:1@5e/16";
    expect(fleet_with(10, 3, "mlx5_0:1@3b/16", usual), "ok*10", "");
    expect(fleet_with(10, 3, "mlx5_0:1@1a/8 mlx5_1:1@3b/8", usual), "ok*10", "");
    expect(fleet_with(10, 3, "mlx5_0:1@3b/16 mlx5_1:1@5e/16!", usual), "odd:port_down*3 ok*7",
           "mlx5_1:1 is down");
}

TEST(adapters_that_were_not_read_are_not_gone)
{
    const int32_t counts[] = {-1, 3}; /* an older file, and a read that timed out */
    EACH_ROW (count, counts) {
        bws_survey *survey = fleet_with(8, 1, "", USUAL);
        survey->hosts.at->rdma_ports = *count;
        expect(survey, "ok*8", "");
    }
}

TEST(a_lone_host_is_held_to_the_baseline)
{
    static const char *const rows[][2] = {
        {USUAL, "ok"},
        {"mlx5_0:1@1a/16 mlx5_1:1@3b/8 mlx5_2:1@5e/16! eno1@02/4*", "ok"},
        {"mlx5_0:1@3b/16 mlx5_1:1@5e/8! mlx5_2:1@86/16! eno1@01/4*", "odd:port_down"},
        {"mlx5_0:1@3b/16- mlx5_1:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", "odd:port_down"},
        {"mlx5_1:1@3b/8 mlx5_0:1@5e/8 mlx5_2:1@86/16! eno1@01/4*", "odd:pcie_link"},
        {"eno1@01/4*", "odd:port_down"}};
    EACH_ROW (row, rows)
        assert_against(fleet_with(1, 1, (*row)[0], ""), fleet_with(8, 0, "", USUAL), (*row)[1]);
    assert_against(fleet_with(1, 1, USUAL, ""), fleet_of(8, "numa0", 100), "ok");
}

static bws_survey *fleet_with_errors(const char *port, int counter, const int64_t own[3],
                                     const int64_t usual[3])
{
    bws_survey *survey = fleet_with(8, 0, "", USUAL);
    for (size_t host = 0; host < 8; host++)
        for (int reading = 0; reading < 3; reading++) {
            bws_phrase name = host_name(host);
            bws_link_errors row = {name.text, port, 1, reading};
            row.counts[counter] = (host ? usual : own)[reading];
            bws_survey_add(survey, BWS_LINK_ERRORS, &row);
        }
    return survey;
}

TEST(errors_are_a_finding_where_only_its_own_grew)
{
    static const struct {
        const char *port;
        int counter;
        int64_t own[3], usual[3];
        const char *outcome, *words;
    } rows[] = {
        {"mlx5_0:1",
         BWS_SYMBOL_ERRORS,
         {7, 7, 19},
         {3, 3, 3},
         "odd:link_errors ok*7",
         "mlx5_0:1 port errors during the run: 12, against 0"},
        {"mlx5_0:1", BWS_LINK_DOWNS, {0, 1, 1}, {0}, "odd:link_errors ok*7", "run: 1,"},
        {"mlx5_1:1",
         BWS_PCIE_ERRORS,
         {0, 40, 90},
         {0},
         "odd:link_errors ok*7",
         "mlx5_1:1 PCIe errors during the run: 90"},
        {"mlx5_0:1",
         BWS_LINK_DOWNS,
         {0, 2, 2},
         {0, 1, 1},
         "ok*8",
         "mlx5_0:1 port errors during the run: 2"},
        {"mlx5_0:1",
         BWS_LINK_DOWNS,
         {255, 255, 255},
         {255, 255, 255},
         "ok*8",
         "mlx5_0:1 port errors: 255"},
        {"mlx5_0:1", BWS_INTEGRITY_ERRORS, {15, 15, 15}, {0}, "ok*8", "port errors: 15, against 0"},
        {"mlx5_0:1", BWS_LINK_DOWNS, {2, 2, 2}, {0}, "ok*8", ""},
        {"mlx5_0:1", BWS_SYMBOL_ERRORS, {900, 0, 0}, {0}, "ok*8", ""},
        {"mlx5_0:1", BWS_SYMBOL_ERRORS, {-1, 2, 2}, {0}, "ok*8", ""},
        {"mlx5_2:1", BWS_SYMBOL_ERRORS, {0, 5, 9}, {0}, "ok*8", ""}, /* it has no cable */
    };
    EACH_ROW (row, rows)
        expect(fleet_with_errors(row->port, row->counter, row->own, row->usual), row->outcome,
               row->words);
    /* What all hosts gain today is not held against an idle baseline. */
    const int64_t none[3] = {0}, some[3] = {0, 0, 5};
    assert_against(fleet_with_errors("mlx5_0:1", BWS_SYMBOL_ERRORS, some, some),
                   fleet_with_errors("mlx5_0:1", BWS_SYMBOL_ERRORS, none, none), "ok*8");
}

TEST(errors_of_most_ports_under_a_switch_are_not_the_hosts)
{
    const int64_t none[3] = {0}, some[3] = {0, 0, 5};
    for (size_t with_errors = 1; with_errors <= 3; with_errors += 2) {
        bws_survey *survey = fleet_with_errors("mlx5_0:1", BWS_LINK_DOWNS, some, none);
        for (size_t host = 0; host < 8; host++) {
            SET_TEXT(survey, survey->hosts.at[host].leaf_switch, host < 4 ? "s1" : "s2");
            survey->link_errors.at[3 * host + 2].counts[BWS_LINK_DOWNS] = host < with_errors;
        }
        expect(survey, with_errors == 1 ? "odd:link_errors ok*7" : "ok*8", "during the run: 1");
    }
}

TEST(ports_with_no_pci_address_are_counted_too)
{
    bws_survey *survey = fleet_with(4, 1, "n0r0:1@00/0 n0r1:1@00/0!", "rxe0:1@00/0 rxe1:1@00/0");
    BWS_EACH (port, survey->adapters)
        port->model = port->pci_address = survey->no_text;
    expect(survey, "odd:port_down ok*3", "n0r1:1 is down");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_are_matched_by_their_address),
        cmocka_unit_test(without_rdma_the_other_interfaces_decide),
        cmocka_unit_test(many_hosts_with_other_cards_are_another_configuration),
        cmocka_unit_test(adapters_that_were_not_read_are_not_gone),
        cmocka_unit_test(a_lone_host_is_held_to_the_baseline),
        cmocka_unit_test(errors_are_a_finding_where_only_its_own_grew),
        cmocka_unit_test(errors_of_most_ports_under_a_switch_are_not_the_hosts),
        cmocka_unit_test(ports_with_no_pci_address_are_counted_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
