#include "cluster/mpi_transport.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cluster/mpi_reports.h"
#include "site/launcher.h"
#include "site/mpi_settings.h"
#include "util/clock.h"

#define FINALIZE_TIMEOUT_S 10
/* How long an abort is put off, so that the ranks can remove their journals. */
#define FAREWELL_NS (300 * BWS_MILLISECOND)

typedef struct {
    int32_t type, subject;
} envelope;

typedef struct {
    bool use_mpi;
    int rank, size;
    bws_mpi_transfers sending, receiving[BWS_CHANNELS];
    bool has_greeted_root;
    bws_report_sender to_root;
    bws_report_receiver *from_hosts; /* the root's; NULL where it is the only rank */
} mpi_state;

/* MPI_Init and MPI_Finalize wait for every rank, and have no time limit of their own. */
static const char *alarm_words;
static int alarm_exit_code;

static void give_up(int number)
{
    (void)number;
    ssize_t ignored = write(STDERR_FILENO, alarm_words, strlen(alarm_words));
    (void)ignored;
    /* The launcher ends the job at this exit, and may drop words that it has not yet passed on. */
    if (*alarm_words)
        sleep(1);
    _exit(alarm_exit_code);
}

static void set_alarm(unsigned seconds, const char *words, int exit_code)
{
    alarm_words = words;
    alarm_exit_code = exit_code;
    signal(SIGALRM, give_up);
    alarm(seconds);
}

/* A rank's first message to the root is not split into fragments, so that a root of another version
 * can read it and report the mismatch. */
static void send_message(void *context, int to, bws_channel channel, int type, int subject,
                         const void *data, size_t bytes)
{
    mpi_state *mpi = context;
    bws_buffer whole = {0};
    bws_buffer_add(&whole, &(envelope){type, subject}, sizeof(envelope));
    bws_buffer_add(&whole, data, bytes);
    if (to == mpi->rank) {
        BWS_PUSH(mpi->receiving[channel].all,
                 (bws_mpi_transfer){MPI_REQUEST_NULL, to, whole.count, whole.at});
    } else if (channel == BWS_TO_ROOT && mpi->has_greeted_root) {
        if (bytes || !bws_is_last_waiting(&mpi->to_root, whole.at, whole.count))
            bws_queue_report(&mpi->to_root, whole.at, whole.count);
        free(whole.at);
        bws_send_reports(&mpi->to_root, &mpi->sending);
    } else {
        mpi->has_greeted_root |= channel == BWS_TO_ROOT;
        bws_start_send(&mpi->sending, to, (int)channel, whole.at, whole.count);
    }
}

static bool start_receive(mpi_state *mpi, bws_channel channel)
{
    int bytes = 0;
    MPI_Message handle;
    MPI_Status status;
    /* The root's messages to itself bypass MPI, and probing for them would only waste its CPU. */
    if (!mpi->use_mpi || mpi->size == 1 || (mpi->rank == 0 && channel == BWS_FROM_ROOT))
        return false;
    if (!bws_probe_message(MPI_ANY_SOURCE, (int)channel, &handle, &status))
        return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    bws_mpi_transfer item = {MPI_REQUEST_NULL, status.MPI_SOURCE, (size_t)bytes,
                             bws_alloc((size_t)bytes, 1)};
    item.has_failed = MPI_Imrecv(item.data, bytes, MPI_BYTE, &handle, &item.request) != MPI_SUCCESS;
    BWS_PUSH(mpi->receiving[channel].all, item);
    return true;
}

/* Takes the first finished receive that has no earlier one from the same rank before it. */
static bool take_received(bws_mpi_transfers *queue, bws_mpi_transfer *item)
{
    bws_mpi_transfer *all = queue->all.at;
    for (size_t i = 0; i < queue->all.count; i++) {
        bool must_wait = !bws_transfer_is_over(&all[i]);
        for (size_t earlier = 0; earlier < i && !must_wait; earlier++)
            must_wait = all[earlier].peer == all[i].peer;
        if (must_wait)
            continue;
        *item = all[i];
        memmove(&all[i], &all[i + 1], (--queue->all.count - i) * sizeof *item);
        return true;
    }
    return false;
}

static bool open_envelope(bws_mpi_transfer item, bws_message *message)
{
    if (item.has_failed || item.bytes < sizeof(envelope)) {
        free(item.data);
        return false;
    }
    envelope head;
    memcpy(&head, item.data, sizeof head);
    memmove(item.data, item.data + sizeof head, item.bytes - sizeof head);
    *message =
        (bws_message){head.type, head.subject, item.peer, item.bytes - sizeof head, item.data};
    return true;
}

static bool receive_message(void *context, bws_channel channel, bws_message *message)
{
    mpi_state *mpi = context;
    bws_send_reports(&mpi->to_root, &mpi->sending);
    bws_reap_sends(&mpi->sending);
    bws_mpi_transfer item;
    if (channel == BWS_TO_ROOT && mpi->from_hosts &&
        bws_take_report(mpi->from_hosts, &mpi->sending, &item))
        return open_envelope(item, message);
    do {
        if (take_received(&mpi->receiving[channel], &item))
            return open_envelope(item, message);
    } while (start_receive(mpi, channel));
    return false;
}

static const int crash_signals[] = {SIGSEGV, SIGABRT, SIGFPE, SIGILL};
static struct {
    envelope message;
    int to, tag;
    struct sigaction before[BWS_COUNT(crash_signals)];
} crash_report;

/* MPI is not safe in a signal handler, but the process is dying anyway. If the send hangs, the
 * alarm ends it. */
static void report_crash(int number)
{
    for (size_t i = 0; i < BWS_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &crash_report.before[i], NULL);
    set_alarm(2, "", 128 + number);
    crash_report.message.subject = number;
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Send(&crash_report.message, sizeof(envelope), MPI_BYTE, crash_report.to,
                 crash_report.tag, MPI_COMM_WORLD);
    raise(number);
}

static void report_crashes(int to, bws_channel channel, int type)
{
    crash_report.message.type = type;
    crash_report.to = to;
    crash_report.tag = (int)channel;
    for (size_t i = 0; i < BWS_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = report_crash},
                  &crash_report.before[i]);
}

static void start_mpi(mpi_state *mpi, int64_t timeout_ns, const char *last_words)
{
    set_alarm((unsigned)((timeout_ns + BWS_SECOND - 1) / BWS_SECOND), last_words, 3);
    bws_adjust_cray_settings();
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    alarm(0);
    /* A send to a dead rank must not end a root that still has a file to write. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &mpi->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &mpi->size);
#ifdef OPEN_MPI
    /* Under srun, Open MPI 4.1's TCP transport can crash a rank that gets a message while it is
     * still in MPI_Init. So every rank waits a moment before it sends. */
    if (mpi->size > 1 && bws_is_in_slurm_step())
        bws_sleep_ns(200 * BWS_MILLISECOND);
#endif
}

bws_transport bws_mpi_open(bool use_mpi, int64_t timeout_ns, const char *last_words)
{
    mpi_state *mpi = bws_alloc(1, sizeof *mpi);
    mpi->use_mpi = use_mpi;
    mpi->size = 1;
    if (use_mpi)
        start_mpi(mpi, timeout_ns, last_words);
    mpi->to_root.window = bws_report_window(mpi->size);
    if (mpi->rank == 0 && mpi->size > 1)
        mpi->from_hosts = bws_report_receiver_create(mpi->size, mpi->to_root.window);
    return (bws_transport){mpi,          mpi->rank,       mpi->size,
                           send_message, receive_message, report_crashes};
}

/* Waits until the last fragments are sent, which takes long if the root has many ranks to read. */
static void finish_reports(mpi_state *mpi, int64_t timeout_ns)
{
    for (int64_t end = bws_now_ns() + timeout_ns;
         bws_send_reports(&mpi->to_root, &mpi->sending) && bws_now_ns() < end;)
        bws_sleep_ns(BWS_MILLISECOND);
}

static void flush(mpi_state *mpi, bool linger)
{
    for (int64_t end = bws_now_ns() + FAREWELL_NS;
         (linger || mpi->sending.all.count) && bws_now_ns() < end;) {
        bws_reap_sends(&mpi->sending);
        bws_sleep_ns(linger || mpi->sending.all.count ? BWS_MILLISECOND : 0);
    }
}

void bws_mpi_close(bws_transport *transport, bool everyone_answers, int exit_code)
{
    mpi_state *mpi = transport->context;
    fflush(NULL);
    if (mpi->use_mpi) {
        if (everyone_answers)
            finish_reports(mpi, FINALIZE_TIMEOUT_S * BWS_SECOND);
        flush(mpi, !everyone_answers);
        set_alarm(FINALIZE_TIMEOUT_S + (unsigned)mpi->size / 1000, "", exit_code);
        /* With a code of 0, some launchers leave the other ranks running. */
        if (!everyone_answers)
            MPI_Abort(MPI_COMM_WORLD, exit_code ? exit_code : 1);
        bws_report_receiver_destroy(mpi->from_hosts);
        MPI_Finalize();
        alarm(0);
        /* Slurm 22.05's srun has hung when the two components of a step, as for nodes with and
         * without GPUs, ended at the same moment. No variable tells such a step from another. */
        if (mpi->rank == 0 && mpi->size > 1 && bws_is_in_slurm_step())
            bws_sleep_ns(300 * BWS_MILLISECOND);
    }
    bws_report_sender_free(&mpi->to_root);
    bws_transfers_free(&mpi->sending);
    for (int channel = 0; channel < BWS_CHANNELS; channel++)
        bws_transfers_free(&mpi->receiving[channel]);
    free(mpi);
}

bws_phrase bws_mpi_library(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(text, &length);
    bws_phrase first_line;
    BWS_FORMAT(first_line.text, "%.*s", (int)strcspn(text, ",\n"), text);
    return first_line;
}

/* One of Open MPI's lists of components, such as "ob1,cm" or "^ucx". Other MPIs give "". */
static bws_phrase read_components(const char *framework)
{
    char list[4096] = ""; /* Open MPI asks for 2,048 bytes */
    int index, bytes;
    MPI_T_cvar_handle handle;
    if (MPI_T_cvar_get_index(framework, &index) == MPI_SUCCESS &&
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &bytes) == MPI_SUCCESS) {
        if (bytes < (int)sizeof list)
            MPI_T_cvar_read(handle, list);
        MPI_T_cvar_handle_free(&handle);
    }
    bws_phrase result;
    BWS_FORMAT(result.text, "%s", list);
    return result;
}

static bool is_turned_off(const char *list, const char *component)
{
    return *list && (*list == '^') == (strstr(list, component) != NULL);
}

bws_phrase bws_mpi_why_no_rdma(void)
{
    bws_phrase why = {""};
    int provided;
    if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return why;
    bws_phrase pml = read_components("pml"), mtl = read_components("mtl");
    MPI_T_finalize();
    if (is_turned_off(pml.text, "ucx") &&
        (is_turned_off(pml.text, "cm") || is_turned_off(mtl.text, "ofi")))
        BWS_FORMAT(
            why.text,
            "Open MPI's settings turn off UCX and libfabric (pml=%s, mtl=%s). For InfiniBand "
            "or RoCE, export OMPI_MCA_pml=ucx",
            pml.text, mtl.text);
    return why;
}
