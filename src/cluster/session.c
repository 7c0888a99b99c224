#include "cluster/session.h"

#include "cluster/leader.h"
#include "cluster/mpi_transport.h"
#include "cluster/root.h"
#include "model/wire.h"
#include "site/mpi_settings.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/units.h"

#define START_TIMEOUT_NS (120 * BWS_SECOND)
#define START_TIMEOUT_PER_RANK_NS (10 * BWS_MILLISECOND)
#define MIN_STALL_NS (2 * BWS_SECOND)

static void say_hello(bws_session *session)
{
    const char *problem = session->config->usage_error;
    bws_buffer hello = {0};
    bws_wire_put_text(&hello,
                      bws_phrase_of("%s (protocol %d)", bws_version(), BWS_PROTOCOL_VERSION).text);
    bws_wire_put_text(&hello, session->config->arguments);
    bws_wire_put_text(&hello, session->host.text);
    bws_wire_put_text(&hello, problem ? problem : "");
    bws_wire_put_text(&hello, session->boot_id.text);
    bws_send(session, 0, BWS_TO_ROOT, BWS_HELLO, 0, hello.at, hello.count);
    free(hello.at);
}

static bool await_role(bws_session *session)
{
    bool has_role = false;
    while (!has_role && !session->is_over &&
           (bws_is_root(session) || session->clock.now_ns() < session->give_up_ns)) {
        bws_root_poll(session->root);
        bws_message message;
        if (!bws_receive(session, BWS_FROM_ROOT, &message)) {
            session->clock.sleep_ns(BWS_MILLISECOND);
            continue;
        }
        has_role = !bws_session_hear(session, &message) && message.type == BWS_ROLE;
        if (has_role) {
            session->role = *(const bws_role *)message.data;
            const int *ranks = (const int *)((const bws_role *)message.data + 1);
            for (size_t i = 0; i < (message.bytes - sizeof(bws_role)) / sizeof(int); i++)
                BWS_PUSH(session->host_ranks, ranks[i]);
        }
        free(message.data);
    }
    return has_role;
}

static void play_role(bws_session *session)
{
    bool leads = session->role.leader == session->transport.rank;
    if (!bws_is_root(session))
        session->transport.report_crashes(leads ? 0 : session->role.leader,
                                          leads ? BWS_TO_ROOT : BWS_IN_HOST, BWS_CRASHED);
    (leads ? bws_lead_host : bws_relay_for_leader)(session);
    if (bws_is_root(session) && session->bye.everyone_answers)
        session->bye.everyone_answers = bws_root_see_ranks_off(session->root);
}

bws_session bws_session_begin(const bws_session_config *config, bws_clock clock)
{
    int64_t deadline_ns = config->deadline_ns;
    return (bws_session){
        .config = config,
        .clock = clock,
        .start_ns = clock.now_ns(),
        .start_timeout_ns =
            deadline_ns ? deadline_ns
                        : START_TIMEOUT_NS + config->launcher.tasks * START_TIMEOUT_PER_RANK_NS,
        .stall_ns = deadline_ns ? BWS_MAX(MIN_STALL_NS, BWS_MIN(BWS_MAX_STALL_NS, deadline_ns / 4))
                                : BWS_MAX_STALL_NS,
        .exit_code = BWS_EXIT_NOTHING};
}

void bws_session_play(bws_session *session)
{
    session->give_up_ns =
        (session->config->deadline_ns ? session->start_ns : session->clock.now_ns()) +
        session->start_timeout_ns + 5 * BWS_SECOND;
    session->root = session->transport.rank == 0 ? bws_root_create(session) : NULL;
    say_hello(session);
    if (await_role(session))
        play_role(session);
    bws_root_destroy(session->root);
    free(session->host_ranks.at);
}

static bws_transport start_mpi(const bws_session_config *config, int64_t timeout_ns)
{
    static char last_words[400];
    BWS_FORMAT(
        last_words,
        "bwsurvey: MPI did not start within %s: some host never reached MPI_Init. To survey the "
        "others and name it, use slurm/no-mpi.sbatch\n",
        bws_duration_text(timeout_ns).text);
    /* Rank 0 times out first and prints the message. Rank 1 does so if rank 0 is stuck. */
    int rank = config->launcher.rank;
    return bws_mpi_open(config->use_mpi, timeout_ns + (int64_t)BWS_MIN(rank, 2) * 3 * BWS_SECOND,
                        rank < 2 ? last_words : "");
}

int bws_run_session(const bws_session_config *config)
{
    bws_session session = bws_session_begin(
        config, (bws_clock){bws_now_ns, bws_wall_ns, bws_sleep_ns, bws_stop_signal});
    session.host = bws_host_name();
    session.boot_id = bws_read_setting("/proc/sys/kernel/random/boot_id");
    session.workers = bws_real_workers(config->platform, session.stall_ns);
    bws_turn_off_gpu_aware_mpi();
    session.transport = start_mpi(config, session.start_timeout_ns);
    bws_catch_stop_signals();

    if (config->use_mpi && session.transport.size < config->launcher.tasks) {
        /* MPI did not join the tasks into one job, so all would write the same file. */
        bws_error err;
        bws_error_set(&err, BWS_WRONG_MPI_FORMAT, config->launcher.tasks);
        if (config->launcher.rank == 0)
            config->hooks.say(config->hooks.context, err.text);
        session.exit_code = BWS_EXIT_USAGE;
        session.bye.everyone_answers = true;
    } else {
        bws_session_play(&session);
    }

    bws_worker_pool_destroy(session.workers.pool);
    /* Any rank's abort ends the whole job, so give the root time to finish and abort first. */
    if (session.is_over && !session.bye.everyone_answers && session.transport.rank != 0)
        for (int64_t end = bws_now_ns() + 5 * BWS_SECOND; bws_now_ns() < end && !bws_stop_signal();)
            bws_sleep_ns(50 * BWS_MILLISECOND);
    bws_mpi_close(&session.transport, session.bye.everyone_answers, session.exit_code);
    return session.exit_code;
}
