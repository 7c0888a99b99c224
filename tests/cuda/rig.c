#include "rig.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plan/gpu_rules.h"

#define MAX_GPUS 64

/* In a child, since the back end opens a GPU in a process that has not started CUDA. */
static void discover(rig *r)
{
    bws_gpu *shared = mmap(NULL, MAX_GPUS * sizeof *shared, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    pid_t child = fork();
    if (child == 0) {
        bws_cuda_backend.discover(&r->gpus, &r->heartbeat);
        for (size_t i = 0; i < r->gpus.count && i < MAX_GPUS; i++)
            shared[i] = r->gpus.at[i];
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    for (size_t i = 0; i < MAX_GPUS && *shared[i].pci_address; i++)
        BWS_PUSH(r->gpus, shared[i]);
    munmap(shared, MAX_GPUS * sizeof *shared);
}

/* Opens the peer only when it is first needed. */
static void lend_until_closed(rig *r, int socket)
{
    bws_target target = {.kind = BWS_KIND_GPU, .numa_index = -1};
    BWS_FORMAT(target.uuid, "%s", r->peer->uuid);
    void *state = NULL;
    bws_outcome opening = bws_outcome_blank();
    for (bws_task task; recv(socket, &task, sizeof task, 0) == sizeof task;) {
        if (!state)
            bws_cuda_backend.open(&target, &r->heartbeat, &state, &opening);
        bws_loan loan = {0};
        bws_outcome outcome = opening;
        if (outcome.status != BWS_OK || bws_cuda_backend.lend(state, &task, &loan, &outcome))
            BWS_FORMAT(loan.refusal, "%s", outcome.reason);
        send(socket, &loan, sizeof loan, MSG_NOSIGNAL);
    }
    if (state)
        bws_cuda_backend.close(state);
}

static void start_lender(rig *r)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) || (r->lender = fork()) < 0)
        abort();
    close(ends[r->lender ? 1 : 0]);
    r->lender_socket = ends[0];
    if (r->lender)
        return;
    lend_until_closed(r, ends[1]);
    _exit(0);
}

static void borrow(rig *r, const bws_task *task)
{
    bws_loan loan = {.refusal = "the peer GPU's process was lost"};
    bws_cuda_release_remote(r->device); /* before the lender frees it */
    if (send(r->lender_socket, task, sizeof *task, MSG_NOSIGNAL) > 0)
        recv(r->lender_socket, &loan, sizeof loan, 0);
    bws_cuda_backend.borrow(r->device, &loan);
}

rig *rig_open(bws_outcome *outcome)
{
    static rig only;
    rig *r = &only;
    *r = (rig){.target = {.kind = BWS_KIND_GPU, .numa_index = -1}};
    *outcome = bws_outcome_blank();
    discover(r);
    BWS_EACH (gpu, r->gpus)
        if (gpu->status == BWS_DEVICE_OK && !r->peer)
            *(r->gpu ? &r->peer : &r->gpu) = gpu;
    if (r->peer)
        start_lender(r);
    void *state = NULL;
    if (r->gpu) {
        BWS_FORMAT(r->target.uuid, "%s", r->gpu->uuid);
        BWS_FORMAT(r->target.peer_uuids, "%s", r->peer ? r->peer->uuid : "");
        bws_cuda_backend.open(&r->target, &r->heartbeat, &state, outcome);
    } else {
        bws_outcome_set(outcome, BWS_SKIPPED, "%s",
                        r->gpus.count ? r->gpus.at[0].reason
                                      : "neither the PCI bus nor an NVIDIA driver shows a GPU");
    }
    r->device = state;
    if (outcome->status == BWS_OK)
        return r;
    rig_close(r);
    return NULL;
}

void rig_close(rig *r)
{
    if (r->device)
        bws_cuda_backend.close(r->device);
    if (r->lender) {
        close(r->lender_socket);
        waitpid(r->lender, NULL, 0);
    }
    free(r->gpus.at);
}

bws_task rig_task(const rig *r, const char *label, int64_t working_set_bytes)
{
    bws_task task = {.working_set_bytes = working_set_bytes, .threads = -1};
    if (bws_access_parse(label, &task.access, NULL))
        abort();
    task.level = task.access.memory != BWS_AT_LOCAL                        ? BWS_LEVEL_LINK
                 : working_set_bytes <= bws_gpu_l2_holds(r->gpu->l2_bytes) ? BWS_LEVEL_L2
                 : working_set_bytes < 4 * r->gpu->l2_bytes                ? BWS_LEVEL_MIXED
                                                                           : BWS_LEVEL_MEMORY;
    BWS_FORMAT(task.peer_uuid, "%s", r->peer ? r->peer->uuid : "");
    return task;
}

int rig_prepare(rig *r, const bws_task *task, bws_outcome *outcome)
{
    *outcome = bws_outcome_blank();
    if (task->access.memory == BWS_AT_GPU && r->lender)
        borrow(r, task);
    return bws_cuda_backend.prepare(r->device, task, outcome);
}
