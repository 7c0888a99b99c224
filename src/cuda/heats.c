/* +tuned: the launch shapes that race, and their heats. */
#include <math.h>

#include "cuda/device.h"
#include "probe/race.h"
#include "util/clock.h"

#define MIN_THREADS 128
#define MAX_THREADS 1024
#define MAX_TILES_PER_BLOCK 16
#define HEATS 400 /* in a race: three rounds of all the shapes before any is dropped */
/* A heat is a whole pass or 1 GiB of each buffer at least, so that L2 serves it no better. */
#define MIN_HEAT_ELEMENTS (UINT64_C(1) << 26)

typedef struct {
    bws_cuda_device *device;
    bws_cuda_shapes shapes;
    double heat_ns, elements_per_ns; /* the rate is the last heat's */
    int64_t elapsed_ns;              /* by the GPU's clock, as a probe's least time is */
} race;

/* A kernel that needs many registers cannot have the largest blocks. */
static bool can_launch(const bws_cuda_device *d)
{
    struct cudaFuncAttributes built;
    return d->kernel && cudaFuncGetAttributes(&built, d->kernel) == cudaSuccess &&
           d->shape.threads <= (unsigned)built.maxThreadsPerBlock &&
           (!d->shape.is_bulk || built.ptxVersion >= BWS_CUDA_BULK_SM);
}

static bool is_same(bws_cuda_shape a, bws_cuda_shape b)
{
    return a.threads == b.threads && a.tiles_per_block == b.tiles_per_block &&
           a.is_bulk == b.is_bulk;
}

bws_cuda_shapes bws_cuda_shapes_to_race(bws_cuda_device *d)
{
    bws_cuda_shapes shapes = {0};
    bws_cuda_shape first = d->shape;
    BWS_PUSH(shapes, first);
    for (int bulk = 0; bulk < 2; bulk++)
        for (unsigned threads = MIN_THREADS; threads <= MAX_THREADS; threads *= 2)
            for (unsigned tiles = 1; tiles <= MAX_TILES_PER_BLOCK; tiles *= bulk ? 4 : 2) {
                bws_cuda_shape shape = {threads, tiles, bulk};
                bws_cuda_adopt(d, shape);
                if (is_same(d->shape, shape) && !is_same(shape, first) && can_launch(d))
                    BWS_PUSH(shapes, shape);
            }
    bws_cuda_adopt(d, first);
    return shapes;
}

static bws_heat run_heat(void *context, size_t entrant)
{
    race *r = context;
    bws_cuda_device *d = r->device;
    bws_cuda_adopt(d, r->shapes.at[entrant]);
    uint64_t pass = d->job.elements, tile = (uint64_t)d->shape.threads * BWS_CUDA_DEPTH;
    uint64_t wanted = BWS_MAX((uint64_t)(r->elements_per_ns * r->heat_ns), MIN_HEAT_ELEMENTS);
    if (pass <= MIN_HEAT_ELEMENTS)
        wanted = pass * (uint64_t)fmax(1, round(r->elements_per_ns * r->heat_ns / (double)pass));
    uint64_t passes = wanted / pass, more_tiles = wanted % pass / tile;

    bws_cuda_start_timer(d, true);
    bws_cuda_queue_tiles(d, passes * d->job.tiles + more_tiles);
    int64_t duration_ns;
    bws_outcome unused = bws_outcome_blank();
    if (bws_cuda_read_timer(d, &duration_ns, &unused) || duration_ns <= 0)
        return (bws_heat){1, INT64_MAX}; /* ends the race; the first sample says why */
    r->elements_per_ns = (double)(passes * pass + more_tiles * tile) / (double)duration_ns;
    r->elapsed_ns += duration_ns;
    return (bws_heat){r->elements_per_ns, r->elapsed_ns};
}

void bws_cuda_tune(void *state, int64_t instant_ns, int64_t duration_ns, bws_outcome *outcome)
{
    bws_cuda_device *d = state;
    atomic_store(&d->heartbeat->in_slow_call, true); /* this loads kernels */
    race r = {d, bws_cuda_shapes_to_race(d), (double)duration_ns / HEATS};
    atomic_store(&d->heartbeat->in_slow_call, false);
    if (instant_ns) {
        bws_wait_until(instant_ns);
        outcome->start_skew_ns = bws_now_ns() - instant_ns;
    }
    bws_cuda_adopt(d, r.shapes.at[bws_race(r.shapes.count, run_heat, &r, 0, duration_ns)]);
    bws_cuda_describe_task(d, outcome);
    free(r.shapes.at);
    /* The race left right results, on which a winner that stored nothing would pass. An error stays
     * in the device, for the first sample to report. */
    bws_outcome unused = bws_outcome_blank();
    if (!d->error)
        bws_cuda_fill(d, &unused);
}
