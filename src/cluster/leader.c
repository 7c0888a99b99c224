#include "cluster/leader.h"

#include "cluster/root.h"
#include "cluster/view.h"
#include "model/switch_path.h"
#include "model/wire.h"
#include "plan/inventory.h"

#define SETUP_POLL_NS BWS_MILLISECOND
#define RESULT_POLL_NS (4 * BWS_MILLISECOND)
#define LAST_RESULTS_NS (500 * BWS_MILLISECOND) /* to reach the root before the deadline */

static int look_at_host(bws_leader *leader, bws_error *err)
{
    const bws_session *session = leader->session;
    const bws_session_config *config = session->config;
    size_t ranks = session->host_ranks.count;
    leader->ranks[0].has_view = !bws_view_begin(&leader->ranks[0].view, &session->workers,
                                                config->platform, config->request);
    bws_buffer *views = bws_alloc(ranks, sizeof *views);
    for (size_t local = 0; local < ranks; local++) {
        const bws_led_rank *rank = &leader->ranks[local];
        while (!rank->has_view && !rank->is_lost && bws_leader_listen(leader, SETUP_POLL_NS))
            continue;
        views[local] = rank->view;
    }
    leader->topology =
        bws_topology_from_views(config->platform, config->launcher.launched, views, ranks, err);
    free(views);
    return leader->topology ? 0 : -1;
}

static int make_plan(bws_leader *leader, bws_error *err)
{
    const bws_session *session = leader->session;
    const bws_request *request = session->config->request;
    const bws_backend *cpu = session->config->platform->cpu;
    if (*request->kernel && cpu->check_kernel && cpu->check_kernel(request->kernel, err))
        return -1;
    leader->plan = bws_plan_create(leader->topology, (int)session->host_ranks.count, request, err);
    if (!leader->plan)
        return -1;
    if (leader->plan->devices.count >= BWS_DISCOVERY_WORKER)
        return bws_fail(err, "the host has more than %d devices", BWS_DISCOVERY_WORKER - 1);
    BWS_EACH (planned, leader->plan->devices) {
        bws_led_device device = {.plan = planned, .loss = bws_outcome_blank()};
        if (planned->rank > 0 && leader->ranks[planned->rank].is_lost)
            bws_leader_lose_device(leader, &device);
        BWS_PUSH(leader->devices, device);
    }
    bws_leader_plan_soak(leader);
    BWS_EACH (warning, leader->plan->warnings)
        bws_leader_say(leader, BWS_WARNING, "%s", *warning);
    return 0;
}

/* Lists this host with its devices skipped, since the request may still suit the other hosts. */
static void skip_every_device(bws_leader *leader, const char *reason)
{
    bws_request nothing = {.devices = leader->session->config->request->devices};
    bws_plan_destroy(leader->plan);
    leader->plan = bws_plan_create(leader->topology, 1, &nothing, NULL);
    BWS_EACH (device, leader->plan->devices)
        if (device->status == BWS_DEVICE_OK) {
            device->status = BWS_DEVICE_SKIPPED;
            BWS_FORMAT(device->reason, "%s", reason);
        }
    bws_leader_say(leader, BWS_REFUSAL, "%s", reason);
}

static void put_tables(bws_buffer *rows, const bws_survey *survey, bws_table_id first,
                       bws_table_id last)
{
    for (bws_table_id table = first; table <= last; table++)
        for (size_t i = 0; i < survey->tables[table].count; i++)
            bws_wire_put_row(rows, table, bws_survey_row(survey, table, i), NULL);
}

/* Sends the host's inventory and planned slots to the root. `inventory` keeps the inventory's rows
 * for the journal. */
static void announce(bws_leader *leader, bws_buffer *inventory)
{
    const bws_session *session = leader->session;
    bws_survey *own = bws_survey_create();
    bws_slots slots = {0};
    bws_error err;
    if (look_at_host(leader, &err)) {
        bws_survey_add_missing_host(own, session->host.text, err.text);
        own->hosts.at->status = BWS_HOST_STOPPED; /* a failure of hwloc is not the host's fault */
    } else {
        if (make_plan(leader, &err))
            skip_every_device(leader, err.text);
        bws_host *host = bws_add_inventory(own, session->host.text, leader->topology, leader->plan,
                                           session->host_ranks.at, session->host_ranks.count);
        host->clock_uncertainty_ns = leader->clock.uncertainty_ns;
        host->switches = bws_intern(own->names, bws_switch_path().text);
        host->leaf_switch = bws_intern(own->names, bws_last_switch(host->switches));
        bws_slots_add_plan(&slots, leader->plan);
    }
    put_tables(inventory, own, BWS_HOSTS, BWS_DEVICES);
    bws_leader_read_health(leader, inventory);
    bws_report(leader->session, BWS_ROWS, 0, inventory->at, inventory->count);
    bws_report(leader->session, BWS_PLANNED, 0, slots.at, slots.count * sizeof(bws_slot_summary));
    free(slots.at);
    bws_survey_destroy(own);
}

static void open_journal(bws_leader *leader, const bws_schedule *schedule,
                         const bws_buffer *inventory)
{
    const bws_session *session = leader->session;
    leader->journal =
        bws_journal_create(schedule->journal_folder, session->host.text, schedule->start_unix_ns);
    /* `merge` recognises the journals of one run by the root's start time. */
    bws_survey *header = session->config->survey;
    bws_run run = header->runs.at[0];
    bws_phrase start_time = bws_iso_time(schedule->start_unix_ns);
    run.start_unix_ns = schedule->start_unix_ns;
    run.start_time = start_time.text;
    bws_buffer rows = {0}, hosts = {0};
    bws_wire_put_row(&rows, BWS_RUNS, &run, NULL);
    put_tables(&rows, header, BWS_LABELS, BWS_LABELS);
    bws_buffer_add(&rows, inventory->at, inventory->count);
    bws_leader_keep(leader, BWS_RECORD_ROWS, &rows);
    if (bws_is_root(session)) {
        bws_root_put_hosts(session->root, &hosts);
        bws_leader_keep(leader, BWS_RECORD_EXPECTED, &hosts);
    }
    free(rows.at);
    free(hosts.at);
}

void bws_leader_deliver(bws_leader *leader, bws_buffer *rows)
{
    if (rows->count) {
        bws_report(leader->session, BWS_ROWS, 0, rows->at, rows->count);
        bws_leader_keep(leader, BWS_RECORD_ROWS, rows);
    }
    free(rows->at);
}

static void follow(bws_leader *leader, const bws_schedule *schedule, size_t stage_count)
{
    const bws_stage *stages = (const bws_stage *)(schedule + 1);
    leader->origin_ns = schedule->origin_ns;
    leader->is_alone = false;
    for (size_t i = 0; i < stage_count; i++) {
        bws_buffer rows = {0};
        bws_leader_run_stage(leader, &stages[i], schedule->first_stage + (int32_t)i, &rows);
        bws_leader_deliver(leader, &rows);
    }
    bws_buffer counts = {0};
    bws_leader_read_health(leader, &counts);
    bws_leader_deliver(leader, &counts);
    bool has_done_all = leader->session->config->request->soak_ns
                            ? stage_count && stages->kind == BWS_SOAK_STAGE
                            : schedule->first_stage == 0;
    if (has_done_all && leader->state.status == BWS_HOST_OK)
        bws_leader_keep(leader, BWS_RECORD_FINISHED, &(bws_buffer){0});
    bws_report(leader->session, BWS_FINISHED, 0, &leader->state, sizeof leader->state);
}

void bws_lead_host(bws_session *session)
{
    bws_leader leader = {.session = session,
                         .ranks = bws_alloc(session->host_ranks.count, sizeof(bws_led_rank)),
                         .deadline_ns = session->config->deadline_ns
                                            ? session->start_ns + session->config->deadline_ns
                                            : INT64_MAX,
                         .go_stage = -1,
                         .state = {.silent_rank = -1}};
    leader.clock = bws_sync_clock(session);
    bws_buffer inventory = {0};
    announce(&leader, &inventory);

    while (!session->is_over &&
           (bws_is_root(session) || session->clock.now_ns() < session->give_up_ns)) {
        bws_leader_tend_rounds(&leader);
        bws_schedule *schedule = leader.schedule.data;
        if (!schedule) {
            bws_leader_listen(&leader, leader.go_stage >= 0 ? RESULT_POLL_NS : SETUP_POLL_NS);
            continue;
        }
        size_t stage_count = (leader.schedule.bytes - sizeof *schedule) / sizeof(bws_stage);
        leader.schedule.data = NULL;
        if (schedule->first_stage == 0) {
            leader.deadline_ns = session->clock.now_ns() + schedule->left_ns -
                                 BWS_MIN(LAST_RESULTS_NS, schedule->left_ns / 8);
            if (*BWS_FORMAT(leader.journal_folder, "%s", schedule->journal_folder))
                open_journal(&leader, schedule, &inventory);
        }
        follow(&leader, schedule, stage_count);
        free(schedule);
    }

    bws_session_leave(session, session->role.host_index == 1);
    bws_leader_journal_pairs(&leader);
    bws_leader_close_journal(&leader);
    for (size_t local = 0; local < session->host_ranks.count; local++)
        free(leader.ranks[local].view.at);
    BWS_EACH (device, leader.devices)
        free(device->result);
    free(leader.rounds.orders.data);
    free(leader.rounds.rows.at);
    free(leader.rounds.port_orders);
    free(leader.ranks);
    free(leader.devices.at);
    free(leader.schedule.data);
    free(leader.soak_rows.at);
    free(inventory.at);
    bws_plan_destroy(leader.plan);
    bws_topology_destroy(leader.topology);
}
