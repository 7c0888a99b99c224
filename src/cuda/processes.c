/* Counts the processes on a GPU that may take bandwidth from the survey. */
#include <sys/stat.h>
#include <unistd.h>

#include "cuda/nvml.h"
#include "util/files.h"

#define SPARE_ENTRIES 64 /* for processes that start between two calls */

typedef BWS_LIST(pid_t) pids;

static bool has(const pids *list, pid_t pid)
{
    BWS_EACH (known, *list)
        if (*known == pid)
            return true;
    return false;
}

/* Adds those that are not there yet. */
static bool add_listed(bws_nvml_process_lister list, bws_nvml_handle device, pids *found)
{
    unsigned count = 0;
    int rc = list ? list(device, &count, NULL) : -1;
    if (rc != BWS_NVML_INSUFFICIENT_SIZE)
        return rc == 0;
    count += SPARE_ENTRIES;
    bws_nvml_process *processes = bws_alloc(count, sizeof *processes);
    rc = list(device, &count, processes);
    for (unsigned i = 0; !rc && i < count; i++)
        if (!processes[i].pid || !has(found, (pid_t)processes[i].pid))
            BWS_PUSH(*found, (pid_t)processes[i].pid);
    free(processes);
    return rc == 0;
}

static bool runs_this_program(pid_t pid)
{
    char path[32];
    struct stat ours, theirs;
    return !stat("/proc/self/exe", &ours) &&
           !stat(BWS_FORMAT(path, "/proc/%d/exe", (int)pid), &theirs) &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static pid_t parent_of(pid_t pid)
{
    return (pid_t)bws_read_field("PPid:", "/proc/%d/status", (int)pid);
}

/* A rank is the eldest of a line of processes that run this program. */
static pid_t rank_of(pid_t pid)
{
    for (pid_t parent; runs_this_program(parent = parent_of(pid));)
        pid = parent;
    return pid;
}

/* MPI may open the GPU in any rank, but no rank works on it. Another survey's workers do. */
static bool is_ours(pid_t pid)
{
    return runs_this_program(pid) && (rank_of(pid) == pid || rank_of(pid) == rank_of(getpid()));
}

int32_t bws_nvml_other_processes(const bws_nvml_gpu *gpu)
{
    if (!gpu->nvml)
        return -1;
    pids found = {0};
    add_listed(gpu->nvml->mps_processes, gpu->device, &found);
    size_t mps_clients = found.count;
    bool is_known = add_listed(gpu->nvml->processes, gpu->device, &found) && found.count;
    /* The MPS server holds its clients' context, and is listed although it has no work of its own.
     */
    int32_t others = (int32_t)found.count - (mps_clients && found.count > mps_clients);
    if (has(&found, getpid()))
        BWS_EACH (pid, found)
            others -= is_ours(*pid);
    else
        others--; /* in a container NVML gives the host's IDs, and one of them is this process */
    free(found.at);
    return is_known ? BWS_MAX(others, 0) : -1;
}
