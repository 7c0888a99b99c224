/* False and true accusations over seeded surveys, on fabrics whose pairs differ as real ones do.
 * Given CSV files of whole matrices, it surveys those instead of its own. */
#include "fabric.h"
#include "import/import.h"
#include "judge/explain/sentences.h"
#include "util/files.h"
#include "util/units.h"

#define SURVEYS 200
#define MAX_HOSTS 64

typedef struct {
    const char *name;
    int hosts;
    double rates[MAX_HOSTS * MAX_HOSTS], latencies[MAX_HOSTS * MAX_HOSTS];
} matrix;

static struct {
    char **at;
    size_t count;
} files;

static matrix shuffled(const matrix *from, uint64_t *seed)
{
    int order[MAX_HOSTS] = {0}, hosts = from->hosts;
    for (int i = 1; i < hosts; i++) {
        int other = (int)(next_random(seed) % (uint64_t)(i + 1));
        order[i] = order[other];
        order[other] = i;
    }
    matrix to = {from->name, hosts};
    for (int x = 0; x < hosts; x++)
        for (int y = 0; y < hosts; y++) {
            to.rates[x * hosts + y] = from->rates[order[x] * hosts + order[y]];
            to.latencies[x * hosts + y] = from->latencies[order[x] * hosts + order[y]];
        }
    return to;
}

static fabric fabric_on(const matrix *m)
{
    fabric f = one_switch(m->hosts);
    f.noise = 0;
    f.rates = m->rates;
    f.latencies = m->latencies;
    return f;
}

/* Whether `bad`, which may be -1, is the only host that is accused. */
static bool names_only(fabric *f, int bad)
{
    bws_survey *survey = survey_of(f);
    bws_judgement *judgement = judge(survey, NULL);
    bool is_right = true;
    BWS_EACH (host, judgement->hosts)
        is_right &= (host->verdict < BWS_VERDICT_UNJUDGED) == (number_of(host->row->name) == bad);
    bws_judgement_destroy(judgement);
    bws_survey_destroy(survey);
    return is_right;
}

/* Of SURVEYS, each with the hosts in another order and one of them at `share` of its rate. */
static int count_right(const matrix *m, double share)
{
    uint64_t seed = 28;
    int right = 0;
    for (int i = 0; i < SURVEYS; i++) {
        matrix own = shuffled(m, &seed);
        fabric f = fabric_on(&own);
        int bad = share < 1 ? (int)(uniform_draw(&seed) * m->hosts) : -1;
        /* On the matrices made here, a slow link is slow in its lucky pair too. */
        for (int other = 0; bad >= 0 && !files.count && other < m->hosts; other++)
            own.rates[other * m->hosts + bad] = own.rates[bad * m->hosts + other] =
                fmin(own.rates[bad * m->hosts + other], 1);
        if (bad >= 0)
            f.ports[bad] = (port){i % 3 == 0 ? 1 : share, i % 3 == 1 ? 1 : share};
        right += names_only(&f, bad);
    }
    return right;
}

static matrix read_matrix(const char *path)
{
    bws_import import = {.survey = bws_survey_create()};
    bws_buffer bytes = {0};
    bws_error err;
    if (bws_read_file(path, BWS_MIB, &bytes, &err) || bws_import_add(&import, path, &bytes, &err) ||
        bws_import_finish(&import, "", &err))
        fail_msg("%s", err.text);
    const bws_survey *survey = import.survey;
    matrix m = {path, (int)survey->hosts.count};
    assert_in_range(m.hosts, 3, MAX_HOSTS);
    BWS_EACH (pair, survey->pairs) {
        ptrdiff_t at = (bws_survey_find_host(survey, pair->host, 1) - survey->hosts.at) * m.hosts +
                       (bws_survey_find_host(survey, pair->peer_host, 1) - survey->hosts.at);
        m.rates[at] = pair->bandwidth_bytes_per_s / LINK;
        m.latencies[at] = pair->latency_ns;
    }
    free(bytes.at);
    bws_survey_destroy(import.survey);
    bws_import_free(&import);
    return m;
}

typedef struct {
    const char *name;
    const char *leaves; /* a letter for each host */
    double far, noise;  /* the rate between leaves, and the pairs' standard deviation */
    int lucky;          /* so many pairs are 2.5 times as fast */
} design;

static const design designs[] = {
    {"flat", "aaaaaaaaaaaaaaaa", 1, 0.005},
    {"cloud", "aaaaaaaa", 1, 0.03},
    {"one lucky pair", "aaaaaaaa", 1, 0.08, 1},
    {"three lucky pairs", "aaaaaaaaaaaa", 1, 0.05, 3},
    {"two leaves", "aaaaaabbb", 0.8, 0.005},
    {"a host alone on its leaf", "aaaaaabbc", 0.9, 0.005},
    {"two hosts far from the rest", "aaaaaaaaaaaaaaaaaaaaaabb", 0.88, 0.005},
    {"small leaves, far apart", "aaabbbcccdde", 0.6, 0.01}};

static matrix make_matrix(const design *from)
{
    uint64_t seed = 5;
    matrix m = {from->name, (int)strlen(from->leaves)};
    for (int x = 0; x < m.hosts; x++)
        for (int y = 0; y < x; y++) {
            bool is_far = from->leaves[x] != from->leaves[y],
                 is_lucky = x == y + 1 && x % 2 && x / 2 < from->lucky;
            m.rates[x * m.hosts + y] = m.rates[y * m.hosts + x] =
                (is_lucky ? 2.5
                 : is_far ? from->far
                          : 1) *
                (1 + from->noise * normal_draw(&seed));
            m.latencies[x * m.hosts + y] = m.latencies[y * m.hosts + x] = is_far ? 1600 : 1000;
        }
    return m;
}

static bool pairs_agree(const matrix *m)
{
    double least = INFINITY, most = 0;
    for (int i = 0; i < m->hosts * m->hosts; i++) {
        least = m->rates[i] > 0 ? fmin(least, m->rates[i]) : least;
        most = fmax(most, m->rates[i]);
    }
    return least > 0.89 * most;
}

TEST(only_a_slow_host_is_accused_on_any_matrix)
{
    int matrices = (int)(files.count ? files.count : BWS_COUNT(designs)), at_half = 0;
    bool is_good = true;
    for (int i = 0; i < matrices; i++) {
        matrix m = files.count ? read_matrix(files.at[i]) : make_matrix(&designs[i]);
        int sound = count_right(&m, 1), half = count_right(&m, 0.5), most = count_right(&m, 0.75);
        print_message("%s: right in %d sound, %d at half and %d at three quarters of %d\n", m.name,
                      sound, half, most, SURVEYS);
        is_good &= sound >= 0.99 * SURVEYS && (!pairs_agree(&m) || most >= 0.99 * SURVEYS);
        at_half += half;
    }
    assert_true(is_good);
    assert_true(at_half >= 0.95 * SURVEYS * matrices);
}

/* By their best partners, hosts spread by up to 9% and the worst is 6% above the median; in a
 * cloud, by up to 3% and 16%. A far partner adds up to 43%. */
static matrix latencies_of_a_fleet(uint64_t *seed)
{
    matrix m = {"", 6 + (int)(next_random(seed) % 27)};
    bool is_cloud = next_random(seed) % 2;
    int leaf = next_random(seed) % 2 ? m.hosts : 3 + (int)(next_random(seed) % 10);
    double spread = (is_cloud ? 0.03 : 0.09) * uniform_draw(seed), own[MAX_HOSTS] = {0},
           far = 0.43 * uniform_draw(seed);
    for (int x = 0; x < m.hosts; x++) {
        own[x] = fmin(spread * normal_draw(seed), 0.06);
        own[x] = is_cloud && uniform_draw(seed) < 0.05 ? 0.16 : own[x];
        for (int y = 0; y < x; y++) {
            bool is_far = BWS_MIN(x, m.hosts - 3) / leaf != BWS_MIN(y, m.hosts - 3) / leaf;
            double scatter = (is_cloud ? 0.08 : 0.01) * fabs(normal_draw(seed));
            m.rates[x * m.hosts + y] = m.rates[y * m.hosts + x] = 1;
            m.latencies[x * m.hosts + y] = m.latencies[y * m.hosts + x] =
                1000 * (1 + fmax(own[x], own[y]) + is_far * far + scatter);
        }
    }
    /* Hosts that are strewn over many leaves meet no neighbour, and would spread by more. */
    return 3 * leaf >= m.hosts && next_random(seed) % 2 ? shuffled(&m, seed) : m;
}

TEST(latency_accuses_no_healthy_fleet_and_names_a_host_at_one_and_a_half_times)
{
    enum { FLEETS = 1000 };
    uint64_t seed = 3;
    int accusing = 0, named = 0;
    for (int i = 0; i < FLEETS; i++) {
        matrix m = latencies_of_a_fleet(&seed);
        fabric f = fabric_on(&m);
        accusing += !names_only(&f, -1);
        int bad = (int)(next_random(&seed) % (uint64_t)m.hosts);
        for (int other = 0; other < m.hosts; other++)
            m.latencies[other * m.hosts + bad] = m.latencies[bad * m.hosts + other] *= 1.5;
        f = fabric_on(&m);
        named += names_only(&f, bad);
    }
    print_message("%d healthy fleets accuse; %d slow hosts are named\n", accusing, named);
    assert_in_range(accusing, 0, 5);
    assert_in_range(named, 990, FLEETS);
}

TEST(pings_that_wait_for_a_core_accuse_nobody)
{
    uint64_t seed = 9;
    for (int i = 0; i < SURVEYS; i++) {
        matrix m = {"", 8 + i % 9};
        for (int x = 0; x < m.hosts; x++)
            for (int y = 0; y < x; y++) {
                m.rates[x * m.hosts + y] = m.rates[y * m.hosts + x] = 1;
                m.latencies[x * m.hosts + y] = m.latencies[y * m.hosts + x] =
                    uniform_draw(&seed) < 0.4 ? 8000 : 8000 * pow(500, uniform_draw(&seed));
            }
        fabric f = fabric_on(&m);
        if (!names_only(&f, -1))
            fail_msg("survey %d", i);
    }
}

TEST(ranks_that_share_a_port_are_judged_by_their_sum)
{
    for (int i = 0; i < SURVEYS; i++)
        for (int bad = -1; bad <= 0; bad++) {
            fabric f = one_switch(4 + i % 9);
            f.seed = (uint64_t)i + 1;
            f.ranks = i % 2 ? 2 : 4;
            f.noise = 0.015;
            f.ports[0].sends = bad ? 1 : 0.7;
            if (!names_only(&f, bad))
                fail_msg("survey %d, with host %d slow", i, bad);
        }
}

/* As with 1% of the packets lost, in turns of 150 packets. */
TEST(a_link_with_a_few_sound_transfers_is_not_ok)
{
    int named = 0, others_unjudged = 0;
    for (int seed = 0; seed < SURVEYS; seed++) {
        fabric f = one_switch(seed % 2 ? 12 : 4);
        int bad = seed / 2 % 4;
        f.seed = (uint64_t)seed + 1;
        f.ports[bad] = (port){0.6, 0.6, .luck = 0.22};
        bws_survey *survey = survey_of(&f);
        bws_judgement *judgement = judge(survey, NULL);
        BWS_EACH (host, judgement->hosts)
            if (number_of(host->row->name) == bad) {
                named += host->verdict != BWS_VERDICT_OK;
            } else if (host->verdict != BWS_VERDICT_OK) {
                assert_int_equal(host->verdict, BWS_VERDICT_UNJUDGED);
                assert_contains(bws_finding_detail(host->findings.at).text, "between other hosts");
                others_unjudged++;
            }
        bws_judgement_destroy(judgement);
        bws_survey_destroy(survey);
    }
    assert_in_range(named, 195, 200);
    assert_in_range(others_unjudged, 0, 15);
}

int main(int argc, char **argv)
{
    files.at = argv + 1;
    files.count = (size_t)argc - 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_slow_host_is_accused_on_any_matrix),
        cmocka_unit_test(latency_accuses_no_healthy_fleet_and_names_a_host_at_one_and_a_half_times),
        cmocka_unit_test(pings_that_wait_for_a_core_accuse_nobody),
        cmocka_unit_test(ranks_that_share_a_port_are_judged_by_their_sum),
        cmocka_unit_test(a_link_with_a_few_sound_transfers_is_not_ok),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
