#include <math.h>

#include "cuda/device.h"

/* About 0.1 ms. The GPU idles this long while the host queues a sample behind it, so that the time
 * between the two events holds no launch cost. */
#define HOLD_CYCLES 200000

void bws_cuda_launch(bws_cuda_device *d, const void *kernel, const bws_cuda_job *job,
                     uint64_t blocks, unsigned threads)
{
    void *arguments[] = {(void *)job};
    if (!d->error)
        d->error = cudaLaunchKernel(kernel, (dim3){(unsigned)blocks, 1, 1}, (dim3){threads, 1, 1},
                                    arguments, 0, d->stream);
}

void bws_cuda_record(bws_cuda_device *d, cudaEvent_t event)
{
    if (!d->error)
        d->error = cudaEventRecord(event, d->stream);
}

void bws_cuda_await(bws_cuda_device *d, cudaEvent_t event)
{
    if (!d->error)
        d->error = cudaEventSynchronize(event);
    bws_beat(d->heartbeat);
}

/* Waits for the mark before the newest, so the heartbeat shows real progress and the GPU never
 * idles.
 */
void bws_cuda_pace(bws_cuda_device *d, double work)
{
    d->unmarked_work += work;
    if (d->is_unpaced || d->unmarked_work < 1)
        return;
    d->unmarked_work = 0;
    bws_cuda_record(d, d->marks[d->marks_made++ % 2]);
    if (d->marks_made > 1)
        bws_cuda_await(d, d->marks[d->marks_made % 2]);
}

int bws_cuda_wait(bws_cuda_device *d, const char *what, bws_outcome *outcome)
{
    bws_cuda_record(d, d->stop);
    bws_cuda_await(d, d->stop);
    d->unmarked_work = 0;
    d->marks_made = 0;
    return bws_cuda_try(d->error, what, outcome);
}

void bws_cuda_start_timer(bws_cuda_device *d, bool hold)
{
    if (hold)
        bws_cuda_launch(d, bws_cuda_kernel("hold"), &(bws_cuda_job){.count = HOLD_CYCLES}, 1, 1);
    bws_cuda_record(d, d->start);
}

int bws_cuda_read_timer(bws_cuda_device *d, int64_t *duration_ns, bws_outcome *outcome)
{
    if (bws_cuda_wait(d, "run the passes", outcome))
        return -1;
    float duration_ms = 0;
    d->error = cudaEventElapsedTime(&duration_ms, d->start, d->stop);
    *duration_ns = llround((double)duration_ms * 1e6);
    return bws_cuda_try(d->error, "read the timer", outcome);
}
