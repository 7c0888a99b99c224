/* The judge's false accusations and misses on seeded fleets of known truth, with one attempt of
 * four probes. Exits 1 where a shape misses its target by more than chance explains.
 *
 * Usage: bench-scorecard [HOSTS_PER_SHAPE [SEED]] */
#include <math.h>
#include <stdio.h>

#include "judge/judge.h"
#include "util/units.h"

typedef struct {
    const char *name;
    double target;
    size_t least_hosts, most_hosts;
    double noise;
    size_t sick;
    double loss;
    double other_vendor; /* the share of hosts that are 4% lower */
    double dips;         /* the share of figures that lose 6 to 30% */
    double numa0_lower;  /* if set, hosts have two domains, and only numa1 gets sick */
} shape;

static const shape shapes[] = {
    {"3 to 16 healthy hosts", 0.99, 3, 16, 0.02},
    {"3 to 16 healthy hosts", 0.99, 3, 16, 0.05},
    {"3 healthy hosts", 0.99, 3, 3, 0.05},
    {"4 healthy hosts", 0.99, 4, 4, 0.05},
    {"6 healthy hosts", 0.99, 6, 6, 0.05},
    {"3 to 8 hosts, one 30% down", 0.99, 3, 8, 0.005, 1, 0.30},
    {"4 hosts, one 15% down", 0.95, 4, 4, 0.01, 1, 0.15},
    {"8 hosts, one 8% down", 0.95, 8, 8, 0.005, 1, 0.08},
    {"200 of two vendors 4% apart, 50/50, one 10% down", 0.95, 200, 200, 0.005, 1, 0.10, 0.5},
    {"200 of two vendors 4% apart, 80/20, one 10% down", 0.95, 200, 200, 0.005, 1, 0.10, 0.2},
    {"200 of two vendors 4% apart, 20/80, one 10% down", 0.95, 200, 200, 0.005, 1, 0.10, 0.8},
    {"200 of two vendors 4% apart, 50/50, one 10% down", 0.90, 200, 200, 0.01, 1, 0.10, 0.5},
    {"200 of two vendors 4% apart, 80/20, one 10% down", 0.85, 200, 200, 0.01, 1, 0.10, 0.2},
    {"200 with dips in 3% of figures, one 10% down", 0.95, 200, 200, 0.01, 1, 0.10, .dips = 0.03},
    {"64 with `numa0` 7% lower, one `numa1` 10% down", 0.95, 64, 64, 0.01, 1, 0.10,
     .numa0_lower = 0.07},
    {"8 with `numa0` 7% lower, one `numa1` 10% down", 0.95, 8, 8, 0.005, 1, 0.10,
     .numa0_lower = 0.07},
    {"3 of 9 hosts 70% down", 1, 9, 9, 0.01, 3, 0.70},
    {"80 of 200 hosts 30% down", 1, 200, 200, 0.01, 80, 0.30},
    {"32 of 500 hosts 12% down", 1, 500, 500, 0.01, 32, 0.12},
};

static double normal(unsigned short *seed)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static void add_device(bws_survey *survey, const char *host, const char *name, const double *rates)
{
    static const char *const accesses[] = {"add", "copy", "scale", "triad"};
    bws_device device;
    bws_survey_blank_row(survey, BWS_DEVICES, &device);
    device.host = host;
    device.name = bws_intern(survey->names, name);
    device.run = 1;
    device.kind = BWS_KIND_NUMA;
    bws_survey_add_pooled(survey, BWS_DEVICES, &device);
    bws_measurement row;
    bws_survey_blank_row(survey, BWS_MEASUREMENTS, &row);
    row.host = host;
    row.device = device.name;
    row.run = row.attempt = 1;
    row.working_set_bytes = BWS_GIB;
    for (size_t i = 0; i < BWS_COUNT(accesses); i++) {
        row.access = bws_intern(survey->names, accesses[i]);
        row.bandwidth_bytes_per_s = rates[i];
        bws_survey_add_pooled(survey, BWS_MEASUREMENTS, &row);
    }
}

/* The sick hosts come first. */
static void add_host(bws_survey *survey, const shape *of, bool is_shared, unsigned short *seed)
{
    char name[32];
    bool is_sick = survey->hosts.count < of->sick;
    bws_host host;
    bws_survey_blank_row(survey, BWS_HOSTS, &host);
    host.name = bws_intern(survey->names, BWS_FORMAT(name, "cn%zu", survey->hosts.count));
    host.run = 1;
    bws_survey_add_pooled(survey, BWS_HOSTS, &host);
    double usual = erand48(seed) < of->other_vendor ? 96e9 : 100e9;
    for (int last = of->numa0_lower > 0, number = 0; number <= last; number++) {
        double own = usual * (1 - (number < last ? of->numa0_lower
                                   : is_sick     ? of->loss
                                                 : 0)),
               luck = normal(seed), rates[4];
        for (size_t i = 0; i < BWS_COUNT(rates); i++) {
            rates[i] = own * (1 + of->noise * (is_shared ? luck : normal(seed)));
            if (erand48(seed) < of->dips)
                rates[i] *= 0.94 - 0.24 * erand48(seed);
        }
        add_device(survey, host.name, BWS_FORMAT(name, "numa%d", number), rates);
    }
}

typedef struct {
    double fleets, exact, accusing, missing;
} tally;

static tally score(const shape *of, bool is_shared, size_t budget, unsigned short *seed)
{
    tally sum = {0};
    for (size_t spent = 0, round = 0; spent < budget; round++) {
        size_t hosts = of->least_hosts + round % (of->most_hosts - of->least_hosts + 1);
        bws_survey *survey = bws_survey_create();
        while (survey->hosts.count < hosts)
            add_host(survey, of, is_shared, seed);
        bws_judgement *judgement = bws_judge_by_default(survey);
        size_t found = 0;
        for (size_t i = 0; i < of->sick; i++)
            found += judgement->hosts.at[i].verdict == BWS_VERDICT_SLOW;
        bool accuses = judgement->counts[BWS_VERDICT_SLOW] > found, misses = found < of->sick;
        sum = (tally){sum.fleets + 1, sum.exact + !(accuses || misses), sum.accusing + accuses,
                      sum.missing + misses};
        bws_judgement_destroy(judgement);
        bws_survey_destroy(survey);
        spent += BWS_MAX(hosts, 20);
    }
    return sum;
}

int main(int argc, char **argv)
{
    uint64_t budget = 100000, first_seed = 1;
    bws_error err;
    if ((argc > 1 && bws_parse_count(argv[1], 1, UINT32_MAX, &budget, &err)) ||
        (argc > 2 && bws_parse_count(argv[2], 0, UINT16_MAX, &first_seed, &err)))
        return fprintf(stderr, "bench-scorecard [HOSTS_PER_SHAPE [SEED]]: %s\n", err.text), 2;
    puts("| fleet | noise | fleets | independent: exact | accusing | missing | shared: exact | "
         "accusing | missing |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    int exit_code = 0;
    for (const shape *of = shapes; of < shapes + BWS_COUNT(shapes); of++) {
        printf("| %s | %g%% |", of->name, 100 * of->noise);
        for (int is_shared = 0; is_shared <= 1; is_shared++) {
            unsigned short seed[3] = {(unsigned short)is_shared, (unsigned short)first_seed,
                                      (unsigned short)(of - shapes)};
            tally sum = score(of, is_shared, budget, seed);
            if (!is_shared)
                printf(" %.0f |", sum.fleets);
            printf(" %.1f%% | %.1f%% | %.1f%% |", 100 * sum.exact / sum.fleets,
                   100 * sum.accusing / sum.fleets, 100 * sum.missing / sum.fleets);
            if (sum.exact <
                of->target * sum.fleets - 3 * sqrt(sum.fleets * of->target * (1 - of->target))) {
                printf(" under %g%% |", 100 * of->target);
                exit_code = 1;
            }
        }
        putchar('\n');
    }
    return exit_code;
}
