#include "cli/run_options.h"

#include <string.h>

#include "plan/soak.h"
#include "site/job.h"
#include "util/hostlist.h"
#include "util/units.h"

#define OPTION(name, letter, type, field, ...)                                                     \
    {                                                                                              \
        name, letter, BWS_OPTION_##type, offsetof(bws_run_values, field), __VA_ARGS__              \
    }

const bws_option bws_plan_options[] = {
    OPTION("topology", 0, TEXT, topology, "FILE.xml",
           "plan for this hwloc topology, not for this host"),
    OPTION("ranks", 0, TEXT, ranks, "N", "ranks on the host; 1 by default"),
    OPTION("output", 'o', TEXT, output, "FILE", "the survey; by default a new dated name"),
    OPTION("force", 0, FLAG, force, NULL, "replace the output if it exists"),
    OPTION("profile", 0, TEXT, profile, "NAME",
           "quick, standard (the default), full or acceptance"),
    OPTION("access", 0, LIST, access, "LIST",
           "replaces the profile's accesses: copy, read, write,\nscale, add or triad, with "
           "modifiers such as\n+plain, +tuned, +streaming and +threads=N"),
    OPTION("size", 0, LIST, size, "LIST",
           "replaces its working sets: 1GiB, 1000003, 60%,\n32KiB..1GiB (doubling), L1, L2, L3 or "
           "default"),
    OPTION("devices", 0, LIST, devices, "LIST", "cpu, gpu, or names such as numa0 and gpu1"),
    OPTION("threads", 0, TEXT, threads, "N", "at most N threads a device"),
    OPTION("cpus", 0, LIST, cpus, "LIST", "the CPUs to use, such as 0-15,32"),
    OPTION("smt", 0, FLAG, smt, NULL, "use every hardware thread, not one a core"),
    OPTION("kernel", 0, TEXT, kernel, "NAME", "force an instruction set, such as avx2 or portable"),
    OPTION("iterations", 0, TEXT, iterations, "N", "at least N samples a measurement"),
    OPTION(
        "peak", 0, REPEATED, peaks, "[MODEL=]RATE",
        "a NUMA domain's theoretical peak, such as 460GB/s;\nMODEL is any part of the CPU's name"),
    OPTION("network", 0, FLAG, network, NULL,
           "at the end, also measure the links between the hosts"),
    OPTION("soak", 0, TEXT, soak, "TIME",
           "after the probes, load every CPU and GPU at once\nfor this long; it draws the "
           "machine's full power"),
    OPTION("ramp", 0, TEXT, ramp, "TIME",
           "spread the hosts' starts of the soak over this time;\n0 for none, and by default only "
           "above 16 hosts"),
    OPTION("label", 0, REPEATED, labels, "KEY=VALUE", "a note to keep in the file"),
    OPTION("journal", 0, TEXT, journal, "DIR|none",
           "where each host keeps its results until the file\nis safe; by default OUTPUT.journals"),
    OPTION("deadline", 0, TEXT, deadline, "TIME",
           "stop and write what there is after 90s, 5m, ...;\nby default it follows from the plan"),
    BWS_REFERENCE_OPTIONS,
    OPTION(
        "retest-all", 0, FLAG, retest_all, NULL,
        "treat every device as a suspect, for a host\nthat meets its peers only in a later merge"),
    OPTION("no-retest", 0, FLAG, no_retest, NULL, "do not measure suspects again"),
    OPTION("expect-hosts", 0, LIST, expect_hosts, "LIST",
           "who should answer; by default the job's allocation"),
    OPTION("no-mpi", 0, FLAG, no_mpi, NULL,
           "each task surveys its host alone; %h in the\noutput's name stands for the host"),
    BWS_FORMAT_OPTION(BWS_RUN_FORMATS),
    {0}};

int bws_add_label(bws_survey *survey, const char *text, bws_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || *bws_end_of_utf8(text))
        return bws_fail(err, "'%s' is not KEY=VALUE in UTF-8", text);
    const char *key = bws_intern_bytes(survey->names, text, (size_t)(equals - text));
    BWS_EACH (label, survey->labels)
        if (label->key == key)
            return bws_fail(err, "the key '%s' is given twice", key);
    bws_survey_add(survey, BWS_LABELS, &(bws_label){1, key, equals + 1});
    return 0;
}

static int read_soak(const bws_run_values *values, bws_request *request, bws_error *err)
{
    int64_t soak_ns, ramp_ns = 0;
    BWS_EACH (probe, request->probes)
        if (probe->access.soak)
            return bws_fail(err, "--access: " BWS_SOAK_ACCESS " is run by --soak TIME");
    if (!values->soak)
        return values->ramp ? bws_fail(err, "--ramp needs --soak") : 0;
    request->chooses_ramp = !values->ramp;
    if (values->ramp && strcmp(values->ramp, "0") != 0 && strcmp(values->ramp, "0s") != 0 &&
        bws_parse_duration(values->ramp, &ramp_ns, err))
        return bws_fail_in(err, "--ramp");
    if (bws_parse_duration(values->soak, &soak_ns, err) ||
        bws_request_add_soak(request, soak_ns, ramp_ns, err))
        return bws_fail_in(err, "--soak");
    return 0;
}

static int read_request(const bws_run_values *values, bws_request *request, bws_error *err)
{
    uint64_t iterations = 0, threads = 0;
    if (values->iterations &&
        bws_parse_count(values->iterations, 1, BWS_MAX_ITERATIONS, &iterations, err))
        return bws_fail_in(err, "--iterations");
    if (values->threads && bws_parse_count(values->threads, 1, BWS_MAX_CPUS, &threads, err))
        return bws_fail_in(err, "--threads");
    if (bws_request_set_probes(request, values->profile ? values->profile : "standard",
                               values->access, values->size, (int)iterations, err) ||
        read_soak(values, request, err))
        return -1;
    BWS_EACH (probe, request->probes)
        if (probe->access.memory == BWS_AT_REMOTE)
            return bws_fail(err, "--access: +memory=remote is measured by --network");
    if (values->devices && bws_request_set_devices(request, values->devices, err))
        return bws_fail_in(err, "--devices");
    if (values->cpus && bws_cpu_set_parse(values->cpus, &request->cpus, err))
        return bws_fail_in(err, "--cpus");
    BWS_EACH (peak, values->peaks)
        if (bws_request_add_peak(request, *peak, err))
            return bws_fail_in(err, "--peak");
    request->max_threads = (int)threads;
    request->has_cpus = values->cpus != NULL;
    request->smt = values->smt;
    BWS_FORMAT(request->kernel, "%s", values->kernel ? values->kernel : "");
    return 0;
}

int bws_read_run_values(const bws_run_values *values, bws_request *request,
                        bws_session_config *config, bws_error *err)
{
    if (read_request(values, request, err))
        return -1;
    BWS_EACH (label, values->labels)
        if (bws_add_label(config->survey, *label, err))
            return bws_fail_in(err, "--label");
    /* This fails, and so adds nothing, where the user gave a label of that name. */
    char partition[256];
    if (bws_job_partition())
        bws_add_label(config->survey, BWS_FORMAT(partition, "partition=%s", bws_job_partition()),
                      NULL);
    if (values->deadline && bws_parse_duration(values->deadline, &config->deadline_ns, err))
        return bws_fail_in(err, "--deadline");
    config->skips_retests = values->no_retest;
    config->retests_all = values->retest_all;
    if (values->network && values->no_mpi)
        return bws_fail(err, "--network sends over MPI, so it cannot go with --no-mpi");
    config->surveys_network = values->network;
    config->expected_by_user = values->expect_hosts != NULL;
    if (values->expect_hosts &&
        bws_hostlist_expand(values->expect_hosts, &config->expected_hosts, err))
        return bws_fail_in(err, "--expect-hosts");
    return 0;
}
