/* Every format of `check` on every kind of finding. The sanitizers see any table that is too short.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "fabric.h"
#include "judge/act/pick.h"
#include "store/survey_file.h"
#include "util/files.h"

enum { LEAF = 8, HOSTS = 16 * LEAF };

static bws_measurement *memory_of(bws_survey *survey, int host)
{
    BWS_EACH (row, survey->measurements)
        if (number_of(row->host) == host && !strcmp(row->device, "numa0"))
            return row;
    abort();
}

static void fail_probe(bws_survey *survey, int host, bws_status status)
{
    memory_of(survey, host)->status = status;
    memory_of(survey, host)->bandwidth_bytes_per_s = NAN;
}

static void add_soaks(bws_survey *survey, int fading_host)
{
    for (int host = 0; host < HOSTS; host++) {
        add_row(survey, host_name((size_t)host).text, "numa0", "copy+soak", 100);
        for (int64_t i = 0; i < 60; i++)
            bws_survey_add(survey, BWS_SOAK,
                           &(bws_soak_row){.host = host_name((size_t)host).text,
                                           .device = "numa0",
                                           .run = 1,
                                           .start_ns = 5 * i * BWS_SECOND,
                                           .duration_ns = 5 * BWS_SECOND,
                                           .bandwidth_bytes_per_s =
                                               (host == fading_host && i > 30 ? 60 : 100) * GB});
    }
}

static bws_survey *with_every_fault(void)
{
    fabric f = with_sound_links((fabric){HOSTS, LEAF, 1, 0.01, .seed = 5});
    f.uplinks[15] = 0.5;
    f.ports[1] = (port){0.5, 1};
    f.ports[10] = (port){0, 0};
    f.ports[19] = (port){1, 1, true};
    bws_survey *survey = survey_of(&f);
    bws_survey_sort(survey);
    bws_host *hosts = survey->hosts.at;
    for (int host = 32; host < 40; host++)
        memory_of(survey, host)->bandwidth_bytes_per_s = 70 * GB;
    memory_of(survey, 42)->bandwidth_bytes_per_s = 50 * GB;
    SET_TEXT(survey, hosts[42].governor, "powersave");
    fail_probe(survey, 44, BWS_CORRUPT);
    fail_probe(survey, 46, BWS_FAILED);
    fail_probe(survey, 48, BWS_SKIPPED);
    memory_of(survey, 50)->evidence.other_load_cores = 4;
    hosts[52].memory_bytes /= 2;
    hosts[54].cores_total--;
    hosts[56].status = BWS_HOST_STOPPED;
    hosts[58].status = BWS_HOST_MISSING;
    add_soaks(survey, 60);
    bws_survey_add_absent_host(survey, "cn999", "never came");
    return survey;
}

/* Returns what it printed, which the caller frees. */
static char *check(char *path, char *format)
{
    char *argv[] = {"bwsurvey", "check", path, "--format", format, "--max-drain", "100%"};
    FILE *printed = tmpfile();
    assert_non_null(printed);
    fflush(stdout);
    int kept = dup(STDOUT_FILENO);
    dup2(fileno(printed), STDOUT_FILENO);
    int exit_code = bws_main(strcmp(format, "drain") ? 5 : 7, argv, &(bws_platform){0});
    dup2(kept, STDOUT_FILENO);
    close(kept);
    size_t bytes = (size_t)lseek(fileno(printed), 0, SEEK_END);
    char *text = bws_alloc(bytes + 1, 1);
    assert_int_equal(pread(fileno(printed), text, bytes, 0), bytes);
    fclose(printed);
    if (exit_code != 1 || !bytes)
        fail_msg("--format %s: exit %d, and %zu bytes", format, exit_code, bytes);
    return text;
}

static void save(bws_survey *survey, const char *path)
{
    bws_buffer image = {0};
    bws_error err;
    if (bws_survey_validate(survey, &err) ||
        bws_survey_encode(survey, BWS_KEEP_SAMPLES, &image, &err) ||
        bws_write_file(path, image.at, image.count, true, &err))
        fail_msg("%s", err.text);
    free(image.at);
    bws_survey_destroy(survey);
}

TEST(every_format_takes_every_kind_of_finding)
{
    static const char *const causes[] = {
        "corrupt_data", "absent",  "no_answer", "timeout",        "failed",
        "network_link", "unknown", "governor",  "fades",          "less_memory",
        "fewer_cores",  "busy",    "skipped",   "network_switch", "stopped"};
    char path[64], label[64];
    save(with_every_fault(), BWS_FORMAT(path, "check-formats-%d.h5", (int)getpid()));
    bws_strings formats = {0};
    bws_split(bws_check_command.formats, ',', &formats);
    BWS_EACH (format, formats)
        free(check(path, *format));
    bws_strings_free(&formats);
    char *metrics = check(path, "prometheus");
    unlink(path);
    EACH_ROW (cause, causes)
        assert_contains(metrics, BWS_FORMAT(label, "cause=\"%s\"", *cause));
    assert_contains(metrics, "bwsurvey_incidents{verdict=\"unjudged\"} 1\n");
    assert_contains(metrics, "verdict=\"unjudged\",cause=\"network_switch\"} 8\n");
    assert_contains(metrics, "verdict=\"slow\",cause=\"unknown\"} 8\n");
    free(metrics);
}

TEST(a_slow_switch_fails_the_check_and_is_picked_last)
{
    fabric f = with_sound_links((fabric){HOSTS, LEAF, 2, 0.01, .seed = 1});
    f.uplinks[0] = 0.5;
    bws_survey *survey = survey_of(&f);
    bws_judgement *judgement = judge(survey, NULL);
    assert_int_equal(judgement->counts[BWS_VERDICT_OK], HOSTS - LEAF);
    const size_t needs[] = {0, HOSTS - LEAF, HOSTS - LEAF + 1};
    EACH_ROW (need, needs) {
        bws_selection *selection = bws_select_hosts(judgement, &(bws_pick_options){*need});
        size_t under_it = 0;
        BWS_EACH (each, selection->groups[BWS_PICKED])
            under_it += number_of(each->name) < LEAF;
        assert_int_equal(selection->groups[BWS_PICKED].count, BWS_MAX(*need, HOSTS - LEAF));
        assert_int_equal(under_it, *need > HOSTS - LEAF);
        bws_selection_free(selection);
    }
    bws_judgement_destroy(judgement);
    char path[64];
    save(survey, BWS_FORMAT(path, "slow-switch-%d.h5", (int)getpid()));
    free(check(path, "text")); /* which must exit 1 */
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_takes_every_kind_of_finding),
        cmocka_unit_test(a_slow_switch_fails_the_check_and_is_picked_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
