#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "judge/judge.h"
#include "plan/soak.h"
#include "probe/data.h"
#include "virtual/rank.h"

#define STACK_BYTES ((size_t)192 << 10)
#define LATENCY_NS (5 * BWS_MICROSECOND)
/* A sleep may always last longer than was asked. Here it lasts until something arrives, or for this
 * long, which spares most of the polling. */
#define IDLE_SLEEP_NS (200 * BWS_MILLISECOND)
#define FOR_EVER_NS (7200 * BWS_SECOND)

typedef struct {
    int64_t at_ns;
    int rank;
} wakeup;

static struct {
    virtual_job *job;
    virtual_rank *ranks, *current;
    int rank_count;
    bool is_over; /* so the dead may run again, cut off, to free what they hold */
    int64_t now_ns;
    BWS_LIST(wakeup) wakeups; /* a binary heap; those that differ from `wake_ns` are stale */
    ucontext_t scheduler;
    bws_request request;
    bws_strings host_names;
} world;

int64_t virtual_draw(uint64_t *seed, int64_t limit)
{
    *seed = bws_derive_seed(*seed, 1);
    return (int64_t)((*seed >> 8) % (uint64_t)limit);
}

virtual_rank *current_rank(void)
{
    return world.current;
}

virtual_job *current_job(void)
{
    return world.job;
}

static bool has_come(int64_t at_ns)
{
    return at_ns && world.now_ns >= at_ns;
}

static void set_earlier(int64_t *when_ns, int64_t at_ns)
{
    *when_ns = *when_ns ? BWS_MIN(*when_ns, at_ns) : at_ns;
}

bool loses_send(virtual_rank *from, const virtual_rank *to)
{
    bool is_cut =
        (from->host != to->host && (has_come(from->link_cut_ns) || has_come(to->link_cut_ns))) ||
        (from->host->leaf != to->host->leaf &&
         (has_come(from->uplink_cut_ns) || has_come(to->uplink_cut_ns)));
    if (is_cut && world.job->aborts_stuck_senders)
        set_earlier(&from->death_ns, world.now_ns + 8 * BWS_SECOND);
    return is_cut;
}

int virtual_domains(void)
{
    return world.job->domains ? world.job->domains : VIRTUAL_DOMAINS;
}

int64_t virtual_time_ns(void)
{
    return world.now_ns;
}

static void wake_at(virtual_rank *rank, int64_t at_ns)
{
    rank->wake_ns = BWS_MAX(at_ns, rank->paused_until_ns);
    wakeup added = {rank->wake_ns, rank->number};
    size_t at = BWS_PUSH(world.wakeups, added);
    for (; at && world.wakeups.at[(at - 1) / 2].at_ns > added.at_ns; at = (at - 1) / 2)
        world.wakeups.at[at] = world.wakeups.at[(at - 1) / 2];
    world.wakeups.at[at] = added;
}

static wakeup next_wakeup(void)
{
    wakeup *heap = world.wakeups.at, first = heap[0], last = heap[--world.wakeups.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < world.wakeups.count; at = child) {
        child += child + 1 < world.wakeups.count && heap[child + 1].at_ns < heap[child].at_ns;
        if (heap[child].at_ns >= last.at_ns)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

void enqueue(virtual_rank *to, queue *into, int64_t due_ns, bws_message message)
{
    size_t at = BWS_PUSH(into->items, (pending){0});
    for (; at > into->first && into->items.at[at - 1].due_ns > due_ns; at--)
        into->items.at[at] = into->items.at[at - 1];
    into->items.at[at] = (pending){due_ns, message};
    if (to != world.current && due_ns < to->wake_ns)
        wake_at(to, due_ns);
}

bool dequeue(queue *from, bws_message *message)
{
    if (from->first == from->items.count || from->items.at[from->first].due_ns > world.now_ns)
        return false;
    *message = from->items.at[from->first++].message;
    if (from->first == from->items.count)
        from->first = from->items.count = 0;
    return true;
}

static int64_t next_due_ns(const queue *from, int64_t at_latest_ns)
{
    for (size_t i = from->first; i < from->items.count; i++)
        if (from->items.at[i].due_ns > world.now_ns)
            return BWS_MIN(from->items.at[i].due_ns, at_latest_ns);
    return at_latest_ns;
}

void virtual_sleep_ns(int64_t duration_ns)
{
    virtual_rank *rank = world.current;
    int64_t until_ns =
        next_due_ns(&rank->events, world.now_ns + BWS_MAX(duration_ns, IDLE_SLEEP_NS));
    for (int channel = 0; channel < BWS_CHANNELS; channel++)
        until_ns = next_due_ns(&rank->inboxes[channel], until_ns);
    wake_at(rank, until_ns);
    swapcontext(&rank->context, &world.scheduler);
}

void virtual_work_ns(int64_t duration_ns)
{
    virtual_rank *rank = world.current;
    for (int64_t end_ns = world.now_ns + duration_ns; world.now_ns < end_ns;) {
        wake_at(rank, end_ns);
        swapcontext(&rank->context, &world.scheduler);
    }
}

static int64_t now_ns(void)
{
    return world.now_ns + world.current->clock_offset_ns;
}

static int stop_signal(void)
{
    return has_come(world.job->sigterm_ns) || has_come(world.current->signal_ns) ? SIGTERM : 0;
}

static bool suffers(const virtual_host *host, virtual_fault fault)
{
    return host->fault == fault && host->is_struck;
}

static void send(void *context, int to, bws_channel channel, int type, int subject,
                 const void *data, size_t bytes)
{
    if (to >= world.rank_count) /* one that `wrap_root` made up */
        return;
    virtual_rank *from = context, *receiver = &world.ranks[to];
    bool leaves_host = from->host != receiver->host;
    if (from != receiver && (from->is_dead || loses_send(from, receiver) || receiver->is_dead))
        return;
    if (leaves_host &&
        (suffers(from->host, LOSES_OUTGOING) || suffers(receiver->host, LOSES_INCOMING)))
        return;
    /* Each rank's messages keep their order, as MPI's do. */
    int64_t due_ns = world.now_ns + LATENCY_NS;
    if (leaves_host && receiver->host->fault == SLOW_NETWORK)
        due_ns += receiver->host->delay_ns;
    if (leaves_host && from->host->fault == SLOW_NETWORK) {
        due_ns += virtual_draw(&world.job->seed, from->host->delay_ns);
        due_ns = from->last_due_ns = BWS_MAX(due_ns, from->last_due_ns);
    }
    enqueue(receiver, &receiver->inboxes[channel], due_ns,
            (bws_message){type, subject, from->number, bytes, bws_duplicate(data, bytes)});
}

static bool receive(void *context, bws_channel channel, bws_message *message)
{
    virtual_rank *rank = context;
    world.job->root_worked_while_sampling |=
        channel == BWS_TO_ROOT && world.now_ns < rank->sampling_until_ns;
    return dequeue(&rank->inboxes[channel], message);
}

static void report_crashes(int to, bws_channel channel, int type)
{
    world.current->crash_report.to = to;
    world.current->crash_report.channel = channel;
    world.current->crash_report.type = type;
}

static void say(void *context, const char *text)
{
    if (!((virtual_rank *)context)->is_dead)
        bws_buffer_printf(&world.job->messages, "%s\n", text);
}

static void progress(void *context, size_t stage, size_t stages, const char *probe, int64_t left_ns)
{
    (void)context, (void)stage, (void)stages, (void)left_ns;
    if (!strcmp(probe, "network"))
        set_earlier(&world.job->rounds_began_ns, world.now_ns);
}

static int check_output(void *context, char *journal_folder, size_t size, int64_t timeout_ns,
                        bws_error *err)
{
    (void)context, (void)timeout_ns, (void)err;
    bws_format(journal_folder, size, "%s",
               world.job->journal_folder ? world.job->journal_folder : "");
    return 0;
}

static int deliver(void *context, bws_survey *survey, bws_judgement *judgement, int64_t timeout_ns,
                   bool *is_safe)
{
    memcpy(world.job->verdict_counts, judgement->counts, sizeof judgement->counts);
    if (world.job->deliver)
        world.job->deliver(survey, judgement, timeout_ns);
    else
        bws_judgement_destroy(judgement);
    *is_safe = !((virtual_rank *)context)->is_dead;
    if (*is_safe) {
        world.job->survey = survey;
        world.job->ended_ns = world.now_ns;
    }
    return BWS_EXIT_DONE;
}

static void play_rank(void)
{
    virtual_rank *rank = world.current;
    bws_session_config config = {.platform = &scripted_platform,
                                 .launcher = {true, true, rank->number, world.rank_count},
                                 .use_mpi = true,
                                 .arguments = "run",
                                 .request = &world.request,
                                 .survey = bws_survey_create(),
                                 .deadline_ns = world.job->deadline_ns,
                                 .expected_hosts = world.host_names,
                                 .expected_by_user = true,
                                 .surveys_network = world.job->surveys_network,
                                 .hooks = {rank, say, progress, check_output, deliver}};
    bws_run run;
    bws_row_clear(BWS_RUNS, &run);
    run.run = 1;
    run.start_unix_ns = 1;
    run.network = (int8_t)world.job->surveys_network;
    run.soak_ns = world.job->soak_ns;
    bws_survey_add(config.survey, BWS_RUNS, &run);
    bws_session session = bws_session_begin(
        &config, (bws_clock){now_ns, virtual_time_ns, virtual_sleep_ns, stop_signal});
    BWS_FORMAT(session.host.text, "%s", rank->host->name);
    session.transport =
        (bws_transport){rank, rank->number, world.rank_count, send, receive, report_crashes};
    if (!rank->number && world.job->wrap_root)
        session.transport = world.job->wrap_root(session.transport);
    session.workers = scripted_workers;
    bws_session_play(&session);
    if (config.survey != world.job->survey)
        bws_survey_destroy(config.survey);
    rank->has_ended = true;
}

static void create_rank(virtual_rank *rank, virtual_host *host, char *stack)
{
    rank->number = (int)(rank - world.ranks);
    rank->host = host;
    rank->clock_offset_ns = rank->number && rank[-1].host == host
                                ? rank[-1].clock_offset_ns
                                : virtual_draw(&world.job->seed, 1000 * BWS_SECOND);
    rank->is_dead = host->fault == NEVER_STARTS;
    getcontext(&rank->context);
    rank->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    rank->context.uc_link = &world.scheduler;
    makecontext(&rank->context, play_rank, 0);
    wake_at(rank, virtual_draw(&world.job->seed, 100 * BWS_MILLISECOND));
}

static void plan_mishap(const virtual_mishap *mishap, virtual_rank *rank)
{
    const virtual_rank *victim = &world.ranks[mishap->rank];
    bool is_victim = rank == victim, is_on_host = rank->host == victim->host;
    if (mishap->kind == ABORT) {
        set_earlier(&rank->signal_ns, mishap->at_ns + 100 * BWS_MILLISECOND);
        set_earlier(&rank->death_ns, mishap->at_ns + (is_victim ? 0 : mishap->for_ns));
    } else if (mishap->kind == SIGNAL && is_victim) {
        set_earlier(&rank->signal_ns, mishap->at_ns);
    } else if (mishap->kind == CRASH && is_victim) {
        set_earlier(&rank->crash_ns, mishap->at_ns);
    } else if ((mishap->kind == RANK_PAUSE && is_victim) ||
               (mishap->kind == HOST_PAUSE && is_on_host)) {
        rank->pause_ns = mishap->at_ns;
        rank->resume_ns = mishap->at_ns + mishap->for_ns;
    } else if (mishap->kind == UPLINK_CUT && rank->host->leaf == victim->host->leaf) {
        set_earlier(&rank->uplink_cut_ns, mishap->at_ns);
    } else if (mishap->kind == LINK_CUT && is_on_host) {
        set_earlier(&rank->link_cut_ns, mishap->at_ns);
    } else if (mishap->kind == HOST_DEATH && is_on_host) {
        set_earlier(&rank->death_ns, mishap->at_ns);
    }
}

/* Returns whether the rank may run now. */
static bool meet_mishaps(virtual_rank *rank)
{
    rank->is_dead |= has_come(rank->death_ns);
    if (!rank->is_dead && has_come(rank->crash_ns) && rank->crash_report.type)
        send(rank, rank->crash_report.to, rank->crash_report.channel, rank->crash_report.type,
             SIGABRT, NULL, 0);
    rank->is_dead |= has_come(rank->crash_ns) && (rank->crash_report.type || !rank->number);
    if (rank->is_dead || !has_come(rank->pause_ns) || has_come(rank->resume_ns))
        return !rank->is_dead;
    rank->paused_until_ns = rank->resume_ns;
    wake_at(rank, rank->resume_ns);
    return false;
}

static void run_until_none_wakes(void)
{
    while (world.wakeups.count) {
        wakeup next = next_wakeup();
        virtual_rank *rank = &world.ranks[next.rank];
        if (rank->has_ended || next.at_ns != rank->wake_ns || (rank->is_dead && !world.is_over))
            continue;
        if (next.at_ns > FOR_EVER_NS) {
            fprintf(stderr, "rank %d never ends\n", rank->number);
            abort();
        }
        world.now_ns = next.at_ns;
        world.current = rank;
        if (!world.is_over && !meet_mishaps(rank))
            continue;
        if (!world.is_over && (!rank->number || rank[-1].host != rank->host))
            rank->host->last_led_ns = world.now_ns;
        rank->wake_ns = -1;
        swapcontext(&world.scheduler, &rank->context);
    }
}

static void free_queue(queue *each)
{
    for (size_t i = each->first; i < each->items.count; i++)
        free(each->items.at[i].message.data);
    free(each->items.at);
}

void virtual_run(virtual_job *job)
{
    memset(&world, 0, sizeof world);
    world.job = job;
    bws_request_set_probes(&world.request, job->profile ? job->profile : "quick", NULL, NULL, 0,
                           NULL);
    if (job->soak_ns)
        bws_request_add_soak(&world.request, job->soak_ns, 0, NULL);
    world.request.chooses_ramp = job->chooses_ramp;
    BWS_EACH (host, job->hosts) {
        world.rank_count += host->ranks;
        bws_strings_add(&world.host_names, host->name);
    }
    size_t count = (size_t)world.rank_count;
    char *stacks = mmap(NULL, count * STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED)
        abort();
    virtual_rank *next = world.ranks = bws_alloc(count, sizeof *world.ranks);
    BWS_EACH (host, job->hosts)
        for (int local = 0; local < host->ranks; local++, next++)
            create_rank(next, host, stacks + (size_t)(next - world.ranks) * STACK_BYTES);
    BWS_EACH (mishap, job->mishaps)
        for (size_t i = 0; i < count; i++)
            plan_mishap(mishap, &world.ranks[i]);

    run_until_none_wakes();
    if (!job->survey)
        job->ended_ns = world.now_ns;
    world.is_over = true;
    for (size_t i = 0; i < count; i++)
        wake_at(&world.ranks[i], world.now_ns);
    run_until_none_wakes();

    for (size_t i = 0; i < count; i++) {
        free_queue(&world.ranks[i].events);
        for (int channel = 0; channel < BWS_CHANNELS; channel++)
            free_queue(&world.ranks[i].inboxes[channel]);
    }
    munmap(stacks, count * STACK_BYTES);
    free(world.ranks);
    free(world.wakeups.at);
    bws_request_free(&world.request);
    bws_strings_free(&world.host_names);
}

void virtual_free(virtual_job *job)
{
    bws_survey_destroy(job->survey);
    BWS_EACH (host, job->hosts)
        free(host->journal.at);
    free(job->hosts.at);
    free(job->mishaps.at);
    free(job->pairs.at);
    free(job->messages.at);
}

/* All ranks share one thread, so a real yield would only hand the core to other programs. */
int sched_yield(void)
{
    return 0;
}
