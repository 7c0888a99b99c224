/* One open GPU, and the steps of a probe on it. Functions that take an outcome return -1 after
 * putting the status and the reason in it. */
#ifndef BWS_CUDA_DEVICE_H
#define BWS_CUDA_DEVICE_H

#include <cuda_runtime_api.h>

#include "cuda/job.h"
#include "cuda/nvml.h"
#include "probe/backend.h"
#include "probe/binding.h"

typedef struct {
    unsigned threads, tiles_per_block;
    bool is_bulk; /* tiles go through shared memory, by bulk asynchronous copies */
} bws_cuda_shape;

typedef BWS_LIST(bws_cuda_shape) bws_cuda_shapes;

typedef struct {
    const bws_target *target;
    bws_heartbeat *heartbeat;
    bws_nvml *nvml;
    bws_nvml_gpu watched;
    bws_nvml_watch watch;
    int ordinal, resident_threads;
    bool is_coherent; /* it uses the host's page tables, over NVLink and not PCIe, as on GH200 */
    cudaStream_t stream;
    cudaEvent_t start, stop, marks[2];
    bws_cuda_report *report;
    uint64_t seed;

    char *local; /* the GPU's own buffers, kept from task to task */
    size_t local_bytes;
    bws_arena host; /* those of a +memory task */
    bool host_is_pinned;
    bws_loan loan;         /* for the next task on a peer */
    char *borrowed, *lent; /* a peer's buffers as mapped here, and those that a peer uses */
    bool has_l2_window;
    size_t usual_set_aside_bytes;

    bws_task task;
    bws_cuda_job job;
    const void *kernel; /* NULL where the copy engine does the work */
    bws_cuda_shape shape;
    bool launch_each_pass;
    size_t buffer_bytes,
        span_bytes; /* of each buffer, and from the first's start to the last's end */
    uint64_t passes_done, last_passes;

    cudaError_t error; /* the first since the task began; nothing is queued after it */
    bool is_unpaced;   /* queue without waiting */
    double unmarked_work;
    uint64_t marks_made;
} bws_cuda_device;

/* errors.c: what a CUDA error means for a measurement. */

/* Whether it comes from the job's limits or this build, and says nothing against the GPU. */
bool bws_cuda_is_blameless(cudaError_t error);

/* Returns 0 for success. Otherwise -1, with "cannot WHAT: the error" and a status in the outcome.
 */
int bws_cuda_try(cudaError_t error, const char *what, bws_outcome *outcome);

/* identity.c: telling GPUs apart. Ordinals differ between processes, so nothing else uses them. */

/* Describes a GPU without making a context on it: many ranks do this at once, and a context takes
 * memory, or the whole of a GPU in exclusive mode. */
cudaError_t bws_cuda_describe(int ordinal, bws_gpu *gpu);

/* Gives -1 where this process does not see that GPU. */
cudaError_t bws_cuda_find(const char *uuid, int *ordinal);

/* queue.c: work for the stream. Errors are kept in the device until bws_cuda_wait. */

void bws_cuda_launch(bws_cuda_device *d, const void *kernel, const bws_cuda_job *job,
                     uint64_t blocks, unsigned threads);
void bws_cuda_record(bws_cuda_device *d, cudaEvent_t event);
void bws_cuda_await(bws_cuda_device *d, cudaEvent_t event);
/* Call it after queueing `work`, where 1 is as much as should pass between two heartbeats. */
void bws_cuda_pace(bws_cuda_device *d, double work);
/* Sleeps until all that was queued is done, which the `stop` event then marks. */
int bws_cuda_wait(bws_cuda_device *d, const char *what, bws_outcome *outcome);
/* Times what is queued between the two. With `hold`, the time has no launch cost in it. */
void bws_cuda_start_timer(bws_cuda_device *d, bool hold);
int bws_cuda_read_timer(bws_cuda_device *d, int64_t *duration_ns, bws_outcome *outcome);

/* passes.c */

/* Chooses the task's kernel and shape, and describes them in the outcome. */
int bws_cuda_choose(bws_cuda_device *d, bws_outcome *outcome);
/* Takes the shape, or as much of it as the task allows. The kernel is NULL if none has that shape.
 */
void bws_cuda_adopt(bws_cuda_device *d, bws_cuda_shape shape);
void bws_cuda_describe_task(const bws_cuda_device *d, bws_outcome *outcome);
/* From the start of a pass, and on into the next ones. */
void bws_cuda_queue_tiles(bws_cuda_device *d, uint64_t tiles);
void bws_cuda_queue_passes(bws_cuda_device *d, uint64_t passes);
uint64_t bws_cuda_pass_bytes(const bws_cuda_device *d);

/* heats.c */

/* Those that can run the prepared task. Its present shape is first. The caller frees the list. */
bws_cuda_shapes bws_cuda_shapes_to_race(bws_cuda_device *d);
void bws_cuda_tune(void *state, int64_t instant_ns, int64_t duration_ns, bws_outcome *outcome);

/* buffers.c */

int bws_cuda_place_buffers(bws_cuda_device *d, bws_outcome *outcome);
int bws_cuda_lend_buffers(bws_cuda_device *d, const bws_task *task, bws_loan *loan,
                          bws_outcome *outcome);
void bws_cuda_release_remote(bws_cuda_device *d);

/* contents.c */

int bws_cuda_fill(bws_cuda_device *d, bws_outcome *outcome);
/* Checks every word of every buffer, and all that was loaded. Leaves the buffers spent. */
int bws_cuda_validate(bws_cuda_device *d, bws_outcome *outcome);

/* l2_policy.c */

int bws_cuda_set_window(bws_cuda_device *d, bws_outcome *outcome);
cudaError_t bws_cuda_clear_window(bws_cuda_device *d);

#endif
