/* Checks every kernel on whatever the runtime offers: a real GPU under scripts/gpu-check, or the
 * shim. It needs no test library, since a machine with a GPU may have none.
 *
 *   device_checks [SIZE]    also checks the main kernels at that working set */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "rig.h"
#include "util/units.h"

static const char *const kinds[] = {"read", "write", "copy", "scale", "add", "triad"};
static const char *const modifiers[] = {"",
                                        "+streaming",
                                        "+stride=24",
                                        "+stride=4096",
                                        "+random",
                                        "+random+offset=8",
                                        "+chase",
                                        "+offset=1",
                                        "+offset=2",
                                        "+offset=4",
                                        "+offset=8",
                                        "+offset=4080",
                                        "+sync=cube",
                                        "+sync=plane",
                                        "+sync=storage",
                                        "+sync=proxy-shared",
                                        "+l2=0.5",
                                        "+soak",
                                        "+tuned",
                                        "+memory=host",
                                        "+memory=gpu1",
                                        "+random+memory=host",
                                        "+chase+memory=host",
                                        "+offset=3+memory=host"};

/* A buffer's: one line, either side of a tile, and an odd number of tiles with a tail. */
static const int64_t buffer_sizes[] = {64, 16320, 16384, 16448, 83003};

typedef struct {
    rig *rig;
    int passed, skipped, failed;
    int accesses_done;
    bool context_lost;
} tally;

#define RACE_NS (100 * BWS_MILLISECOND)
#define RESUME "BWS_CHECKS_RESUME" /* the tally, from this program to its next start */

typedef enum { NOTHING, FLIP_LAST_BIT, SKIP_PASSES, EXHAUST_MEMORY } sabotage;

static int flip_last_bit(bws_cuda_device *d, bws_outcome *outcome)
{
    char byte = 0,
         *buffer = d->job.buffers[d->job.buffers[BWS_CUDA_TO] ? BWS_CUDA_TO : BWS_CUDA_FROM];
    char *last = buffer + d->buffer_bytes - 1;
    d->error = cudaMemcpyAsync(&byte, last, 1, cudaMemcpyDefault, d->stream);
    if (bws_cuda_wait(d, "fetch a byte", outcome))
        return -1;
    byte ^= 0x40;
    d->error = cudaMemcpyAsync(last, &byte, 1, cudaMemcpyDefault, d->stream);
    return bws_cuda_wait(d, "flip a bit", outcome);
}

/* `shape` is NULL for the usual one. */
static void probe(rig *r, const bws_task *task, const bws_cuda_shape *shape, sabotage harm,
                  bws_outcome *outcome)
{
    bws_timing timing;
    if (rig_prepare(r, task, outcome))
        return;
    if (shape)
        bws_cuda_adopt(r->device, *shape);
    else if (task->access.loop == BWS_LOOP_TUNED)
        bws_cuda_backend.tune(r->device, 0, RACE_NS, outcome);
    if (harm == SKIP_PASSES)
        r->device->passes_done = 1;
    for (uint64_t passes = 1; harm != SKIP_PASSES && passes <= (harm ? 1 : 2); passes++)
        if (bws_cuda_backend.run(r->device, passes, 0, &timing, outcome))
            return;
    if (harm != FLIP_LAST_BIT || flip_last_bit(r->device, outcome) == 0)
        bws_cuda_backend.finish(r->device, outcome);
}

static void check_task(tally *t, const char *label, const bws_task *task,
                       const bws_cuda_shape *shape, sabotage harm)
{
    static const char *const harms[] = {"", " with a flipped bit", " with no pass run",
                                        " with too little memory"};
    if (t->context_lost)
        return;
    bws_outcome outcome;
    probe(t->rig, task, shape, harm, &outcome);
    t->context_lost = outcome.status == BWS_FAILED;
    if (outcome.status == (harm == EXHAUST_MEMORY ? BWS_SKIPPED : harm ? BWS_CORRUPT : BWS_OK)) {
        t->passed++;
        return;
    }
    bool skipped = outcome.status == BWS_SKIPPED;
    ++*(skipped ? &t->skipped : &t->failed);
    if (!skipped || harm == FLIP_LAST_BIT)
        printf("%s %s at %" PRId64 " bytes%s: %s\n", skipped ? "skipped" : "FAILED", label,
               task->working_set_bytes, harms[harm],
               outcome.status == BWS_OK ? "it was not noticed" : outcome.reason);
}

static void check(tally *t, const char *label, int64_t bytes, sabotage harm)
{
    bws_task task = rig_task(t->rig, label, bytes);
    check_task(t, label, &task, NULL, harm);
}

/* Whichever of them wins a race must be right. */
static void check_shapes(tally *t, const char *label, int64_t bytes)
{
    bws_outcome outcome;
    bws_task task = rig_task(t->rig, label, bytes);
    task.level = BWS_LEVEL_L2; /* where no shape is left out for fear that passes overlap */
    if (t->context_lost || rig_prepare(t->rig, &task, &outcome))
        return;
    bws_cuda_shapes shapes = bws_cuda_shapes_to_race(t->rig->device);
    BWS_EACH (shape, shapes) {
        bws_phrase name = bws_phrase_of("%s as %s%ux%u", label, shape->is_bulk ? "bulk " : "",
                                        shape->threads, shape->tiles_per_block);
        check_task(t, name.text, &task, shape, NOTHING);
    }
    free(shapes.at);
}

static void check_access(tally *t, const char *label)
{
    bws_access access;
    if (bws_access_parse(label, &access, NULL)) /* such as write+chase */
        return;
    int64_t buffers = bws_access_kind_buffers(access.kind);
    if (access.loop == BWS_LOOP_TUNED)
        check_shapes(t, label, buffers * 83003);
    for (size_t i = 0; !access.loop && i < BWS_COUNT(buffer_sizes); i++)
        check(t, label, buffers * buffer_sizes[i], NOTHING);
    check(t, label, buffers * 70016, FLIP_LAST_BIT);
    check(t, label, buffers * 70016, SKIP_PASSES);
}

/* Runs the checks of the access with this index. Returns false after the last one. */
static bool check_next(tally *t, size_t index, int64_t large_bytes)
{
    static const char *const at_large[] = {"read", "write", "copy", "read+random", "copy+soak"};
    size_t small_count = BWS_COUNT(kinds) * BWS_COUNT(modifiers);
    char label[BWS_ACCESS_LABEL_SIZE];
    if (index < small_count) {
        check_access(t, BWS_FORMAT(label, "%s%s", kinds[index / BWS_COUNT(modifiers)],
                                   modifiers[index % BWS_COUNT(modifiers)]));
        return true;
    }
    if (index ==
        small_count) { /* a refused allocation must blame nobody, and spoil no later task */
        check(t, "read", 2 * t->rig->gpu->memory_bytes, EXHAUST_MEMORY);
        check(t, "read", buffer_sizes[0], NOTHING);
        return true;
    }
    size_t large = index - small_count - 1;
    if (!large_bytes || large >= BWS_COUNT(at_large))
        return false;
    check(t, at_large[large], large_bytes, NOTHING);
    check(t, at_large[large], large_bytes, FLIP_LAST_BIT);
    return true;
}

/* After a fault in a kernel, CUDA fails every later call of the process. So that the other kernels
 * are still checked, a new one takes over. Returns only if it cannot. */
static void restart(const tally *t, char **argv)
{
    char text[64];
    setenv(RESUME,
           BWS_FORMAT(text, "%d %d %d %d", t->accesses_done, t->passed, t->skipped, t->failed), 1);
    execv("/proc/self/exe", argv);
    perror("cannot go on with the checks");
}

static void resume(tally *t)
{
    char *text = getenv(RESUME);
    int *fields[] = {&t->accesses_done, &t->passed, &t->skipped, &t->failed};
    for (size_t i = 0; text && i < BWS_COUNT(fields); i++)
        *fields[i] = (int)strtol(text, &text, 10);
}

int main(int argc, char **argv)
{
    uint64_t large_bytes = 0;
    bws_error err;
    if (argc > 1 && bws_parse_bytes(argv[1], &large_bytes, &err)) {
        fprintf(stderr, "%s\n", err.text);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a hang leaves what came before it */
    bws_outcome outcome;
    tally t = {.rig = rig_open(&outcome)};
    resume(&t);
    if (!t.rig) {
        fprintf(stderr, "No GPU can be used: %s\n", outcome.reason);
        return t.failed ? 1 : 3;
    }
    if (!t.accesses_done)
        printf("Checking %s at %s\n", t.rig->gpu->model, t.rig->gpu->pci_address);
    while (!t.context_lost && check_next(&t, (size_t)t.accesses_done, (int64_t)large_bytes))
        t.accesses_done++;
    rig_close(t.rig);
    if (t.context_lost)
        restart(&t, argv);
    printf("%d passed, %d skipped, %d failed\n", t.passed, t.skipped, t.failed);
    return t.failed || !t.passed;
}
