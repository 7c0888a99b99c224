/* The root's time and memory in a whole survey of a virtual cluster: the product's own protocol,
 * judge and writer, with 8 NUMA domains a host and the standard profile.
 *   bench-scale HOSTS FILE [all-real] [retests]
 * Two hosts are real, and the others are copies of the second, so that the process's memory is the
 * root's. With `all-real` every host runs the protocol. With `retests` one device is slow. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/saving.h"
#include "copies.h"
#include "judge/judge.h"
#include "report/show/views.h"
#include "util/units.h"
#include "virtual/cluster.h"

static char path[PATH_MAX];

static double seconds_since(int64_t start_ns, int64_t now_ns)
{
    return (double)(now_ns - start_ns) / 1e9;
}

/* As `run` does. */
static void deliver(bws_survey *survey, bws_judgement *judgement, int64_t timeout_ns)
{
    int64_t judged_ns = bws_now_ns();
    FILE *screen = fopen("/dev/null", "w");
    if (!screen)
        abort();
    bws_print_run_screen(screen, judgement);
    fclose(screen);
    bws_record_verdicts(survey, judgement);
    size_t ok = judgement->counts[BWS_VERDICT_OK], slow = judgement->counts[BWS_VERDICT_SLOW];
    bws_judgement_destroy(judgement);
    int64_t summed_ns = bws_now_ns();
    if (bws_save_or_rescue(survey, path, sizeof path, true, timeout_ns) != BWS_SAVED)
        abort();
    int64_t closed_ns = bws_now_ns(), closed_cpu_ns = cpu_time_ns();

    struct rusage usage;
    struct stat file = {0};
    getrusage(RUSAGE_SELF, &usage);
    stat(path, &file);
    printf("{\"hosts_ok\": %zu, \"hosts_slow\": %zu, \"measurements\": %zu, \"received_mb\": %.1f, "
           "\"judging_s\": %.3f, \"summing_up_s\": %.3f, \"writing_s\": %.3f, "
           "\"last_result_to_file_s\": %.3f, \"last_result_to_file_cpu_s\": %.3f, "
           "\"earlier_cpu_s\": %.3f, \"file_mb\": %.1f, \"peak_memory_mb\": %.0f}\n",
           ok, slow, survey->measurements.count, (double)fleet.received_bytes / 1e6,
           seconds_since(fleet.last_result_ns, judged_ns), seconds_since(judged_ns, summed_ns),
           seconds_since(summed_ns, closed_ns), seconds_since(fleet.last_result_ns, closed_ns),
           seconds_since(fleet.last_result_cpu_ns, closed_cpu_ns),
           seconds_since(0, fleet.last_result_cpu_ns), (double)file.st_size / 1e6,
           (double)usage.ru_maxrss * 1024 / 1e6);
}

int main(int argc, char **argv)
{
    bool all_real = false, retests = false;
    for (int i = 3; i < argc; i++) {
        all_real |= !strcmp(argv[i], "all-real");
        retests |= !strcmp(argv[i], "retests");
    }
    uint64_t hosts;
    if (argc != 3 + all_real + retests || bws_parse_count(argv[1], 3, 1000000, &hosts, NULL)) {
        fputs("usage: bench-scale HOSTS FILE [all-real] [retests]\n", stderr);
        return 2;
    }
    BWS_FORMAT(path, "%s", argv[2]);
    fleet.copies = all_real ? 0 : (int)hosts - 2;
    virtual_job job = {.profile = "standard",
                       .domains = VIRTUAL_MAX_DOMAINS,
                       .wrap_root = with_copies,
                       .deliver = deliver};
    for (int i = 0; i < (int)hosts - fleet.copies; i++) {
        virtual_host host = {.ranks = 1, .fault = retests && !i ? SLOW_DEVICE : HEALTHY};
        BWS_FORMAT(host.name, HOST_NAME_FORMAT, i);
        BWS_PUSH(job.hosts, host);
    }
    virtual_run(&job);
    fputs(job.messages.count ? job.messages.at : "", stderr);
    bool is_complete = job.survey && bws_survey_is_complete(job.survey);
    virtual_free(&job);
    forget_copies();
    return !is_complete;
}
