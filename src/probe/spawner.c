#include "probe/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"

/* A process stuck in a driver cannot be killed, so it is not waited for beyond this. */
#define EXIT_TIMEOUT_NS BWS_SECOND
#define HEARTBEAT_BYTES (BWS_MAX_WORKERS * sizeof(bws_heartbeat))

struct bws_spawner {
    pid_t pid;
    int socket;
    bws_heartbeat *heartbeats; /* may be MAP_FAILED */
    bws_worker_end end;
};

/* A request is a worker's number: with a socket to start it, and without one to kill it. */
typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} control_message;

static int send_request(const bws_spawner *spawner, int worker, int socket)
{
    control_message control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&worker, sizeof worker}, .msg_iovlen = 1};
    if (socket >= 0) {
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
        control.header.cmsg_len = CMSG_LEN(sizeof socket);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &socket, sizeof socket);
    }
    return sendmsg(spawner->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -1 : 0;
}

static bool receive_request(int from, int *worker, int *socket)
{
    control_message control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){worker, sizeof *worker},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(from, &message, 0) != sizeof *worker)
        return false;
    *socket = -1;
    if (message.msg_controllen)
        memcpy(socket, CMSG_DATA(&control.header), sizeof *socket);
    return true;
}

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
}

/* When memory runs out, the kernel should take a worker and spare its rank. */
static void volunteer_for_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        bws_write_all(fd, "1000", 4);
        close(fd);
    }
}

/* Returns whether any child is left. */
static bool reap(pid_t *pids, bws_heartbeat *heartbeats)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        for (int worker = 0; worker < BWS_MAX_WORKERS; worker++)
            if (pids[worker] == pid) {
                pids[worker] = 0;
                heartbeats[worker].wait_status = status;
                atomic_store(&heartbeats[worker].reaped, true);
            }
    return pid == 0;
}

static void serve(const bws_platform *platform, int requests, bws_heartbeat *heartbeats)
{
    static pid_t pids[BWS_MAX_WORKERS];
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    struct pollfd waits[] = {{requests, POLLIN, 0},
                             {signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN, 0}};
    for (pid_t self = getpid();;) {
        poll(waits, 2, -1);
        struct signalfd_siginfo ended;
        while (read(waits[1].fd, &ended, sizeof ended) > 0)
            reap(pids, heartbeats);
        int worker, socket;
        if (!waits[0].revents)
            continue;
        if (!receive_request(requests, &worker, &socket))
            break;
        if (worker < 0 || worker >= BWS_MAX_WORKERS)
            continue;
        if (pids[worker] > 0)
            kill(pids[worker], SIGKILL);
        if (socket < 0)
            continue;
        pids[worker] = fork();
        if (pids[worker] < 0) {
            heartbeats[worker].start_error = errno;
            atomic_store(&heartbeats[worker].reaped, true);
        } else if (pids[worker] == 0) {
            die_with(self);
            close(requests);
            close(waits[1].fd);
            volunteer_for_oom_killer();
            bws_worker_main(platform, socket, &heartbeats[worker]);
            _exit(0);
        }
        close(socket);
    }
    for (int worker = 0; worker < BWS_MAX_WORKERS; worker++)
        if (pids[worker] > 0)
            kill(pids[worker], SIGKILL);
    for (int64_t end = bws_now_ns() + EXIT_TIMEOUT_NS;
         reap(pids, heartbeats) && bws_now_ns() < end;)
        bws_sleep_ns(BWS_MILLISECOND);
}

static void become_spawner(pid_t rank)
{
    die_with(rank);
    /* Launchers signal every process of a job, and only the rank should act on it. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nowhere > STDERR_FILENO) {
        dup2(nowhere, STDIN_FILENO);
        dup2(nowhere, STDOUT_FILENO);
        close(nowhere);
    }
}

bws_spawner *bws_spawner_start(const bws_platform *platform)
{
    int ends[2] = {-1, -1};
    bws_heartbeat *heartbeats =
        mmap(NULL, HEARTBEAT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t rank = getpid(), pid = -1;
    fflush(NULL);
    if (heartbeats != MAP_FAILED &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0)
        pid = fork();
    bws_spawner spawner = {pid, ends[0], heartbeats};
    if (pid < 0)
        spawner.end = (bws_worker_end){.has_ended = true, .start_error = errno};
    close(ends[pid ? 1 : 0]);
    if (pid == 0) {
        become_spawner(rank);
        serve(platform, ends[1], heartbeats);
        _exit(0);
    }
    return bws_duplicate(&spawner, sizeof spawner);
}

void bws_spawner_stop(bws_spawner *spawner)
{
    if (!spawner)
        return;
    close(spawner->socket);
    int64_t end = bws_now_ns() + EXIT_TIMEOUT_NS + 200 * BWS_MILLISECOND;
    while (!spawner->end.has_ended && waitpid(spawner->pid, NULL, WNOHANG) == 0 &&
           bws_now_ns() < end)
        bws_sleep_ns(BWS_MILLISECOND);
    if (spawner->heartbeats != MAP_FAILED)
        munmap(spawner->heartbeats, HEARTBEAT_BYTES);
    free(spawner);
}

int bws_spawn_worker(bws_spawner *spawner, int worker)
{
    bws_heartbeat *heartbeat = bws_worker_heartbeat(spawner, worker);
    heartbeat->start_error = 0;
    atomic_store(&heartbeat->reaped, false);
    atomic_store(&heartbeat->in_slow_call, false);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        heartbeat->start_error = errno;
        atomic_store(&heartbeat->reaped, true);
        return -1;
    }
    int rc = send_request(spawner, worker, ends[1]);
    close(ends[1]);
    if (rc)
        close(ends[0]);
    return rc ? -1 : ends[0];
}

void bws_kill_worker(bws_spawner *spawner, int worker)
{
    send_request(spawner, worker, -1);
}

bws_worker_end bws_worker_end_of(bws_spawner *spawner, int worker)
{
    const bws_heartbeat *heartbeat = bws_worker_heartbeat(spawner, worker);
    if (atomic_load(&heartbeat->reaped))
        return (bws_worker_end){true, heartbeat->wait_status, heartbeat->start_error};
    if (!spawner->end.has_ended)
        spawner->end.has_ended =
            waitpid(spawner->pid, &spawner->end.wait_status, WNOHANG) == spawner->pid;
    return spawner->end;
}

bws_heartbeat *bws_worker_heartbeat(bws_spawner *spawner, int worker)
{
    static bws_heartbeat of_no_worker;
    return spawner->heartbeats != MAP_FAILED ? &spawner->heartbeats[worker] : &of_no_worker;
}
