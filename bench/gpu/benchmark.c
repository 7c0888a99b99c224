/* The back end's speed beside NVIDIA's own routines, as +tuned, and with each
 * synchronisation scope and L2 window.
 *
 *   gpu_benchmark [BUFFER_SIZE]    by default, the survey's */
#include <math.h>
#include <stdio.h>

#include "probe/sampler.h"
#include "reduction.h"
#include "rig.h"
#include "util/clock.h"
#include "util/stats.h"
#include "util/units.h"

#define SAMPLES 5
#define DURATION_NS (100 * BWS_MILLISECOND)
#define PAIRS 10                               /* even, so that ours runs last */
#define CALLS 20                               /* in each half of a pair */
#define SUM_BYTES 256                          /* keeps CUB's scratch aligned */
#define WINDOW_BYTES ((int64_t)(96 * BWS_MIB)) /* as in the full profile */

typedef struct {
    rig *rig;
    int64_t buffer_bytes;
    char *scratch; /* on the GPU: CUB's sum, and then its own */
    size_t scratch_bytes;
    bool failed;
} bench;

static int prepare(bench *b, const char *label, bws_task *task, bws_outcome *outcome)
{
    bws_access_kind kind = rig_task(b->rig, label, 0).access.kind;
    *task = rig_task(b->rig, label, b->buffer_bytes * bws_access_kind_buffers(kind));
    task->min_samples = SAMPLES;
    task->duration_ns = task->access.loop ? BWS_MAX_RACE_NS / 2 : DURATION_NS;
    return rig_prepare(b->rig, task, outcome);
}

static void note_failure(bench *b, const char *label, const bws_outcome *outcome)
{
    if (outcome->status != BWS_OK && outcome->status != BWS_SKIPPED) {
        b->failed = true;
        fprintf(stderr, "FAILED %s: %s\n", label, outcome->reason);
    }
}

/* The median sample, taken and validated as a survey's is. NaN where there is none. */
static double measure(bench *b, const char *label, bws_outcome *outcome)
{
    bws_task task;
    bws_samples samples = {0};
    bws_sampler sampler = {.backend = &bws_cuda_backend, .state = b->rig->device};
    double median = NAN;
    if (!prepare(b, label, &task, outcome) &&
        !bws_take_samples(&sampler, &task, 0, &samples, outcome) &&
        !bws_cuda_backend.finish(b->rig->device, outcome)) {
        double *rates = bws_alloc(samples.count, sizeof *rates);
        for (size_t i = 0; i < samples.count; i++)
            rates[i] = bws_sample_rate(&samples.at[i]);
        median = bws_median(rates, samples.count);
        free(rates);
    }
    free(samples.at);
    note_failure(b, label, outcome);
    return median;
}

/* One pass over the prepared buffers, by our kernel or by NVIDIA's routine for the same kind. */
static void queue_call(bench *b, bool ours)
{
    bws_cuda_device *d = b->rig->device;
    char *to = d->job.buffers[BWS_CUDA_TO], *from = d->job.buffers[BWS_CUDA_FROM];
    if (d->error)
        return;
    if (ours)
        bws_cuda_queue_passes(d, 1);
    else if (d->job.kind == BWS_COPY)
        d->error = cudaMemcpyAsync(to, from, d->buffer_bytes, cudaMemcpyDefault, d->stream);
    else if (d->job.kind == BWS_WRITE)
        d->error = cudaMemsetAsync(to, 0x5a, d->buffer_bytes, d->stream);
    else
        d->error =
            bench_cub_sum(b->scratch + SUM_BYTES, &b->scratch_bytes, (const uint64_t *)from,
                          d->buffer_bytes / BWS_WORD_BYTES, (uint64_t *)b->scratch, d->stream);
}

/* An untimed call goes first, and hides the others' launch cost. */
static int time_calls(bench *b, bool ours, double *rate, bws_outcome *outcome)
{
    bws_cuda_device *d = b->rig->device;
    queue_call(b, ours);
    bws_cuda_start_timer(d, false);
    for (int call = 0; call < CALLS; call++)
        queue_call(b, ours);
    int64_t duration_ns;
    if (bws_cuda_read_timer(d, &duration_ns, outcome))
        return -1;
    *rate = 1e9 * CALLS * (double)bws_cuda_pass_bytes(d) / (double)duration_ns;
    return 0;
}

static int provide_scratch(bench *b, bws_outcome *outcome)
{
    void *start = NULL;
    cudaError_t error = bench_cub_sum(NULL, &b->scratch_bytes, NULL,
                                      (size_t)b->buffer_bytes / BWS_WORD_BYTES, NULL, NULL);
    if (!error)
        error = cudaMalloc(&start, SUM_BYTES + b->scratch_bytes);
    b->scratch = start;
    return bws_cuda_try(error, "allocate CUB's scratch", outcome);
}

/* With the shape that last won. Every other pair runs backwards, which takes out drift. */
static int time_pairs(bench *b, const char *label, double theirs[PAIRS], double ratios[PAIRS],
                      bws_outcome *outcome)
{
    bws_cuda_shape winner = b->rig->device->shape;
    bws_task task;
    if (prepare(b, label, &task, outcome) || (!b->scratch && provide_scratch(b, outcome)))
        return -1;
    bws_cuda_adopt(b->rig->device, winner);
    for (int pair = 0; pair < PAIRS; pair++) {
        double rates[2];
        bool ours = pair % 2 == 0;
        if (time_calls(b, ours, &rates[ours], outcome) ||
            time_calls(b, !ours, &rates[!ours], outcome))
            return -1;
        theirs[pair] = rates[false];
        ratios[pair] = rates[true] / rates[false];
    }
    return bws_cuda_backend.finish(b->rig->device, outcome);
}

static bws_phrase share_text(double share)
{
    bws_phrase phrase = {"-"};
    if (!isnan(share))
        BWS_FORMAT(phrase.text, "%.1f%%", 100 * share);
    return phrase;
}

static void print_rate(const char *name, double rate, double reference)
{
    printf("%-26s %9s %10s\n", name, bws_gbps_text(rate).text, share_text(rate / reference).text);
}

static void print_row(const char *name, double rate, double reference, const bws_outcome *outcome)
{
    if (isnan(rate))
        printf("%-26s %s\n", name, outcome->reason);
    else if (strstr(name, "+chase"))
        printf("%-26s %9.1f ns a load\n", name, 1e9 * BWS_WORD_BYTES / rate);
    else
        print_rate(name, rate, strstr(name, "+memory") ? NAN : reference);
}

static void compare_accesses(bench *b)
{
    bws_strings labels = {0};
    bws_split("copy,write,read,scale,add,triad,copy+streaming,write+streaming,triad+streaming,"
              "read+offset=4,read+stride=64,read+random,read+chase,"
              "read+memory=host,write+memory=host,read+memory=gpu1,write+memory=gpu1",
              ',', &labels);
    bws_outcome outcome;
    double peak = b->rig->gpu->peak_bytes_per_s;
    printf("\n%-26s %9s %10s\n", "access", "GB/s", "of peak");
    for (size_t i = 0; i < labels.count; i++)
        print_row(labels.at[i], measure(b, labels.at[i], &outcome), peak, &outcome);
    bws_strings_free(&labels);
}

/* Each modifier's speed as a share of the plain access's. */
static void compare_modifiers(bench *b, const char *plain, const char *list)
{
    bws_strings modifiers = {0};
    bws_split(list, ',', &modifiers);
    bws_outcome outcome;
    double plain_rate = measure(b, plain, &outcome);
    printf("\n%-26s %9s %10s, which gives %s GB/s on buffers of %s\n", "modifier", "GB/s", plain,
           bws_gbps_text(plain_rate).text, bws_bytes_text(b->buffer_bytes).text);
    for (size_t i = 0; i < modifiers.count; i++) {
        char label[BWS_ACCESS_LABEL_SIZE];
        double rate = measure(b, BWS_FORMAT(label, "%s+%s", plain, modifiers.at[i]), &outcome);
        print_row(label, rate, plain_rate, &outcome);
    }
    bws_strings_free(&modifiers);
}

static void compare_costs(bench *b)
{
    compare_modifiers(b, "copy", "sync=plane,sync=cube,sync=storage,sync=proxy-shared");
    int64_t usual_bytes = b->buffer_bytes;
    b->buffer_bytes = BWS_MIN(usual_bytes, WINDOW_BYTES);
    compare_modifiers(b, "read",
                      "l2=0,l2=0.2,l2=0.4,l2=0.6,l2=0.8,l2=1,l2=1+hit=normal,l2=1+hit=streaming");
    b->buffer_bytes = usual_bytes;
}

static void compare_with_routine(bench *b, const char *label, const char *routine)
{
    bws_outcome outcome;
    double theirs[PAIRS], ratios[PAIRS];
    if (time_pairs(b, label, theirs, ratios, &outcome)) {
        note_failure(b, routine, &outcome);
        print_row(routine, NAN, NAN, &outcome);
        return;
    }
    print_rate(routine, bws_median(theirs, PAIRS), b->rig->gpu->peak_bytes_per_s);
    double median = bws_median(ratios, PAIRS); /* sorts them */
    printf("  %s over %s: %.3f (%.3f to %.3f in %d pairs)\n", label, routine, median, ratios[0],
           ratios[PAIRS - 1], PAIRS);
}

static void compare_tuned(bench *b)
{
    static const struct {
        const char *label, *routine;
    } rows[] = {{"read+tuned", "CUB reduction"},
                {"write+tuned", "cudaMemsetAsync"},
                {"copy+tuned", "cudaMemcpyAsync"},
                {"triad+tuned", NULL}};
    printf("\n%-26s %9s %10s\n", "tuned", "GB/s", "of peak");
    for (size_t i = 0; i < BWS_COUNT(rows); i++) {
        bws_outcome outcome;
        double rate = measure(b, rows[i].label, &outcome);
        print_row(rows[i].label, rate, b->rig->gpu->peak_bytes_per_s, &outcome);
        if (isnan(rate))
            continue;
        printf("  %s is %s\n", rows[i].label, outcome.kernel_id);
        if (rows[i].routine)
            compare_with_routine(b, rows[i].label, rows[i].routine);
    }
}

int main(int argc, char **argv)
{
    uint64_t bytes = 0;
    bws_error err = {"a buffer needs at least 64KiB"};
    if (argc > 1 && (bws_parse_bytes(argv[1], &bytes, &err) || bytes < 64 * BWS_KIB)) {
        fprintf(stderr, "%s\n", err.text);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a hang leaves what came before it */
    bws_outcome outcome;
    bench b = {.rig = rig_open(&outcome)};
    if (!b.rig) {
        fprintf(stderr, "No GPU can be used: %s\n", outcome.reason);
        return 3;
    }
    const bws_gpu *gpu = b.rig->gpu;
    b.buffer_bytes = (int64_t)(bytes ? bytes
                                     : bws_access_kind_default_working_set(
                                           BWS_READ, (uint64_t)BWS_MAX(gpu->l2_bytes, 0)));
    printf("%s: peak %s GB/s, L2 %s, buffers of %s, %d loads a thread\n", gpu->model,
           bws_gbps_text(gpu->peak_bytes_per_s).text, bws_bytes_text(gpu->l2_bytes).text,
           bws_bytes_text(b.buffer_bytes).text, BWS_CUDA_DEPTH);
    compare_accesses(&b);
    compare_tuned(&b);
    compare_costs(&b);
    cudaFree(b.scratch);
    rig_close(b.rig);
    return b.failed;
}
