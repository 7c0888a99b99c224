/* For LD_PRELOAD: makes the system fail under a rank. FAULT_HOST is a shell pattern for the hosts,
 * and FAULT is one of:
 *
 *   stall_journal   writes to a journal never return     stall_output   nor do those of the survey
 *   freeze_output   it stops while writing the survey    no_fork        fork fails
 *   no_worker       only its first fork works            bad_rows       its results are garbled
 *   freeze_member   it stops after sending its view      freeze_leader  after its last result
 *   no_probe        MPI lacks MPI_Improbe                bad_probe      it fails for a while
 *   cray            MPI_Init refuses what Cray's would
 *   small_queue     the job aborts if over 128 receives are posted before one is tested */
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cluster/protocol.h"

static bool has_fault(const char *name)
{
    const char *fault = getenv("FAULT"), *pattern = getenv("FAULT_HOST"),
               *host = getenv("BWSURVEY_HOST");
    return fault && !strcmp(fault, name) && pattern && host && !fnmatch(pattern, host, 0);
}

static bool is_open_on(int fd, const char *pattern)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && !fnmatch(pattern, path, 0);
}

ssize_t write(int fd, const void *data, size_t bytes)
{
    bool is_survey = bytes > 1 && is_open_on(fd, "*/out/.bwsurvey-*");
    while ((has_fault("stall_journal") && is_open_on(fd, "*.journal")) ||
           (has_fault("stall_output") && is_survey))
        sleep(1);
    while (has_fault("freeze_output") && is_survey)
        raise(SIGSTOP);
    return ((__typeof__(&write))dlsym(RTLD_NEXT, "write"))(fd, data, bytes);
}

pid_t fork(void)
{
    static int forks;
    if (has_fault("no_fork") || (has_fault("no_worker") && forks++)) {
        errno = EAGAIN;
        return -1;
    }
    return ((__typeof__(&fork))dlsym(RTLD_NEXT, "fork"))();
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm world,
              MPI_Request *request)
{
    int32_t message = count >= 8 ? *(const int32_t *)data : 0;
    if (has_fault("bad_rows") && message == BWS_ROWS)
        ((char *)data)[2 * sizeof message] = 99; /* no table has that number */
    int rc = PMPI_Isend(data, count, type, to, tag, world, request);
    if ((has_fault("freeze_member") && message == BWS_VIEW) ||
        (has_fault("freeze_leader") && message == BWS_FINISHED))
        raise(SIGSTOP);
    return rc;
}

int MPI_Improbe(int source, int tag, MPI_Comm world, int *found, MPI_Message *handle,
                MPI_Status *status)
{
    static int calls;
    calls++;
    if (has_fault("no_probe") || (has_fault("bad_probe") && calls > 4 && calls < 20))
        return MPI_ERR_UNSUPPORTED_OPERATION;
    return PMPI_Improbe(source, tag, world, found, handle, status);
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return text && !strcmp(text, value);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (has_fault("cray") &&
        (is_set_to("MPICH_OFI_NIC_POLICY", "NUMA") || !is_set_to("FI_CXI_RX_MATCH_MODE", "hybrid")))
        _exit(99);
    return PMPI_Init_thread(argc, argv, required, provided);
}

static int receives_in_a_row;

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm world,
              MPI_Request *request)
{
    if (has_fault("small_queue") && ++receives_in_a_row > 128)
        PMPI_Abort(world, 99);
    return PMPI_Irecv(data, count, type, from, tag, world, request);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    receives_in_a_row = 0;
    return PMPI_Test(request, done, status);
}
