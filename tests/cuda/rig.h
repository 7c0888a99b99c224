/* Drives the CUDA back end with no survey around it, for its checks and its benchmark. */
#ifndef BWS_TESTS_CUDA_RIG_H
#define BWS_TESTS_CUDA_RIG_H

#include "cuda/backend.h"
#include "cuda/device.h"

typedef struct {
    bws_heartbeat heartbeat;
    bws_target target;
    bws_gpus gpus;
    const bws_gpu *gpu, *peer; /* the first usable one, and the second or NULL */
    bws_cuda_device *device;
    pid_t lender; /* a process that has the peer open, as its worker would; or 0 */
    int lender_socket;
} rig;

/* NULL, with the reason in the outcome, where no GPU can be used. */
rig *rig_open(bws_outcome *outcome);
void rig_close(rig *r);

/* Any +memory=gpuN names the peer. */
bws_task rig_task(const rig *r, const char *label, int64_t working_set_bytes);

/* Starts a new outcome. */
int rig_prepare(rig *r, const bws_task *task, bws_outcome *outcome);

#endif
