/* Soaks of scripted devices, through the real soak loop, judge and writer.
 *   bench-soak fleets N               how often just the two faulty hosts of 200 are named
 *   bench-soak racks N                how often a hot rack among 200 hosts is one incident
 *   bench-soak root HOSTS TIME FILE   the root's memory and the file's size; 8 devices a host */
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/saving.h"
#include "judge/explain/incidents.h"
#include "soak/soaked_fleet.h"
#include "util/clock.h"
#include "util/units.h"

enum { FLEET_HOSTS = 200, FADING_HOST = 37, STALLING_HOST = 151, DEVICES = 8 };
enum { RACK_FIRST = 80, RACK_HOSTS = 40 };

/* One draw a statement, since C leaves the order of an initializer's open. */
static soak_script healthy(uint64_t *seed, double seconds)
{
    soak_script script = {
        .seconds = seconds, .seed = ++*seed << 32, .jitter = 0.02, .drift = 0.003};
    script.offset = 0.01 * next_normal(seed);
    script.sag = 0.03 + 0.005 * next_normal(seed);
    return script;
}

static void add_two_faults(soak_script *script, int host, uint64_t *seed)
{
    (void)seed;
    script->loss = host == FADING_HOST ? 0.1 : 0;
    script->loss_at = 120;
    script->stall_every = host == STALLING_HOST ? 30 : 0;
    script->stall_for = 0.5;
}

/* Its hosts differ in when and how far they fall, so a few stay within the tolerance. */
static void add_hot_rack(soak_script *script, int host, uint64_t *seed)
{
    if (host < RACK_FIRST || host >= RACK_FIRST + RACK_HOSTS)
        return;
    script->loss = 0.12 + 0.03 * next_normal(seed);
    script->loss_at = 150 + 30 * next_normal(seed);
}

static bws_survey *fleet_with(void (*add_faults)(soak_script *, int, uint64_t *), uint64_t *seed)
{
    bws_survey *survey = soaked_survey();
    for (int host = 0; host < FLEET_HOSTS; host++) {
        soak_script script = healthy(seed, 300);
        add_faults(&script, host, seed);
        soak_intervals intervals = run_script(script, FLEET_HOSTS);
        add_soaked_host(survey, host);
        add_soaked_device(survey, host, "numa0", intervals);
        free(intervals.at);
    }
    return survey;
}

static void score_fleets(uint64_t fleets)
{
    unsigned right = 0, fades = 0, stalls = 0, others = 0;
    for (uint64_t fleet = 0, seed = 0; fleet < fleets; fleet++) {
        bws_survey *survey = fleet_with(add_two_faults, &seed);
        bws_judgement *judgement = bws_judge_by_default(survey);
        bool fade = judgement->hosts.at[FADING_HOST].verdict == BWS_VERDICT_SLOW,
             stall = judgement->hosts.at[STALLING_HOST].verdict == BWS_VERDICT_SLOW;
        size_t accused = FLEET_HOSTS - judgement->counts[BWS_VERDICT_OK] - fade - stall;
        fades += fade;
        stalls += stall;
        others += (unsigned)accused;
        right += fade && stall && !accused;
        bws_judgement_destroy(judgement);
        bws_survey_destroy(survey);
    }
    printf("{\"exactly_right\": %u, \"fades_named\": %u, \"stalls_named\": %u, \"others_named\": "
           "%u}\n",
           right, fades, stalls, others);
}

static void score_racks(uint64_t fleets)
{
    unsigned single = 0, inside = 0, others = 0;
    for (uint64_t fleet = 0, seed = 0; fleet < fleets; fleet++) {
        bws_survey *survey = fleet_with(add_hot_rack, &seed);
        bws_judgement *judgement = bws_judge_by_default(survey);
        bws_record_verdicts(survey, judgement);
        single += survey->incidents.count == 1;
        for (int host = 0; host < FLEET_HOSTS; host++)
            *(host >= RACK_FIRST && host < RACK_FIRST + RACK_HOSTS ? &inside : &others) +=
                judgement->hosts.at[host].verdict != BWS_VERDICT_OK;
        bws_judgement_destroy(judgement);
        bws_survey_destroy(survey);
    }
    printf("{\"one_incident\": %u, \"rack_hosts_named\": %u, \"others_named\": %u}\n", single,
           inside, others);
}

/* One device's soak stands for all, with noise of each one's own so that it does not compress. */
static int weigh_root(int hosts, int64_t soak_ns, const char *path)
{
    uint64_t seed = 0;
    soak_intervals model = run_script(healthy(&seed, (double)soak_ns / 1e9), hosts), own = model;
    own.at = bws_alloc(model.count, sizeof *own.at);
    bws_survey *survey = soaked_survey();
    char name[16];
    for (int host = 0; host < hosts; host++) {
        add_soaked_host(survey, host);
        for (int device = 0; device < DEVICES; device++) {
            for (size_t i = 0; i < model.count; i++) {
                bws_interval *each = memcpy(&own.at[i], &model.at[i], sizeof *each);
                each->sample.start_ns += (int64_t)(1e7 * next_normal(&seed));
                each->sample.duration_ns +=
                    (int64_t)(3e-3 * (double)each->sample.duration_ns * next_normal(&seed));
                each->sensors.clock_hz += 1e6 * next_normal(&seed);
                each->sensors.temperature_celsius += next_normal(&seed);
                each->sensors.power_watts += next_normal(&seed);
                each->paused_share = 1e-3 * fabs(next_normal(&seed));
            }
            add_soaked_device(survey, host, BWS_FORMAT(name, "numa%d", device), own);
        }
    }
    int64_t last_result_ns = bws_now_ns();
    int exit_code = bws_save_survey(survey, path, true);
    struct rusage usage;
    struct stat file = {0};
    getrusage(RUSAGE_SELF, &usage);
    stat(path, &file);
    printf("{\"intervals\": %zu, \"peak_memory_mb\": %.0f, \"file_mb\": %.1f, "
           "\"judging_and_writing_s\": %.1f}\n",
           survey->soak.count, (double)usage.ru_maxrss * 1024 / 1e6, (double)file.st_size / 1e6,
           (double)(bws_now_ns() - last_result_ns) / 1e9);
    bws_survey_destroy(survey);
    free(model.at);
    free(own.at);
    return exit_code;
}

int main(int argc, char **argv)
{
    uint64_t count;
    int64_t soak_ns;
    bool has_count = argc > 2 && bws_parse_count(argv[2], 1, 99999, &count, NULL) == 0;
    if (has_count && argc == 3 && !strcmp(argv[1], "fleets")) {
        score_fleets(count);
        return 0;
    }
    if (has_count && argc == 3 && !strcmp(argv[1], "racks")) {
        score_racks(count);
        return 0;
    }
    if (has_count && argc == 5 && !strcmp(argv[1], "root") &&
        !bws_parse_duration(argv[3], &soak_ns, NULL))
        return weigh_root((int)count, soak_ns, argv[4]);
    fputs("usage: bench-soak fleets N | racks N | root HOSTS TIME FILE\n", stderr);
    return 2;
}
