/* Finds the job's hosts, and checks that all ranks have the same version and flags. */

#include "cluster/clock_sync.h"
#include "cluster/root.h"
#include "cluster/root_state.h"
#include "model/wire.h"
#include "util/hostlist.h"

void bws_root_take_hello(bws_root *root, const bws_message *message)
{
    bws_rank_record *rank = &root->ranks[message->from];
    bws_wire_reader in = bws_wire_reader_of(message->data, message->bytes);
    rank->version = bws_wire_get_text(&in, root->survey->names);
    rank->arguments = bws_wire_get_text(&in, root->survey->names);
    rank->host = bws_wire_get_text(&in, root->survey->names);
    rank->problem = bws_wire_get_text(&in, root->survey->names);
    rank->boot_id = bws_wire_get_text(&in, root->survey->names);
    root->hellos++;
}

static void list_hosts(bws_root *root)
{
    int *host_of_name = bws_alloc(bws_names_count(root->survey->names), sizeof(int)); /* 1-based */
    for (int rank = 0; rank < root->session->transport.size; rank++) {
        bws_rank_record *record = &root->ranks[rank];
        if (!record->host)
            continue;
        int *known = &host_of_name[bws_name_id(record->host)];
        if (!*known)
            *known = 1 + (int)BWS_PUSH(root->hosts, (bws_host_record){.name = record->host,
                                                                      .ready_stage = -1,
                                                                      .last_report.silent_rank = -1,
                                                                      .heard_ns = root->awake_ns});
        record->host_index = *known - 1;
        BWS_PUSH(root->hosts.at[record->host_index].ranks, rank);
    }
    free(host_of_name);
}

/* Returns false and says why, if the ranks differ or any has a bad command line. */
static bool ranks_agree(bws_root *root)
{
    enum { MAX_KINDS = 4 };
    bws_diagnostics versions = {0}, arguments = {0}, problems = {0};
    BWS_EACH (host, root->hosts)
        BWS_EACH (rank, host->ranks) {
            const bws_rank_record *record = &root->ranks[*rank];
            if (versions.count < MAX_KINDS)
                bws_add_diagnostic(&versions, record->version, host->name);
            if (arguments.count < MAX_KINDS)
                bws_add_diagnostic(&arguments, record->arguments, host->name);
            if (*record->problem && problems.count < MAX_KINDS)
                bws_add_diagnostic(&problems, record->problem, host->name);
        }
    const bws_diagnostics *differing = versions.count > 1    ? &versions
                                       : arguments.count > 1 ? &arguments
                                                             : NULL;
    if (differing) {
        bws_root_say(root, "the ranks differ in their %s, so nothing was measured:",
                     differing == &versions ? "version" : "flags");
        BWS_EACH (kind, *differing)
            bws_root_say_diagnostic(root, kind, "  ", SIZE_MAX);
    } else if (problems.count) {
        bws_root_say_diagnostic(root, problems.at, "", root->hosts.count);
    }
    bool agree = !differing && !problems.count;
    bws_free_diagnostics(&versions);
    bws_free_diagnostics(&arguments);
    bws_free_diagnostics(&problems);
    return agree;
}

/* A launcher can export one node's name to all ranks, which would merge their hosts into one. */
static bool names_are_unique(const bws_root *root)
{
    BWS_EACH (host, root->hosts)
        BWS_EACH (rank, host->ranks) {
            const char *first = root->ranks[host->ranks.at[0]].boot_id,
                       *own = root->ranks[*rank].boot_id;
            if (!*first || !*own || first == own)
                continue;
            bws_root_say(root,
                         "ranks %d and %d are on different machines, but both go by the name %s; "
                         "keep the launcher "
                         "from copying BWSURVEY_HOST or SLURMD_NODENAME",
                         host->ranks.at[0], *rank, host->name);
            return false;
        }
    return true;
}

static void find_absent_hosts(bws_root *root)
{
    const bws_session_config *config = root->session->config;
    bws_strings present = {0};
    BWS_EACH (host, root->hosts)
        bws_strings_add(&present, host->name);
    bws_sort_hosts(&present);
    bool *is_expected = bws_alloc(present.count, sizeof *is_expected);
    size_t expected_and_present = 0;
    bws_names *absent = bws_names_create();
    BWS_EACH (name, config->expected_hosts) {
        ptrdiff_t at = bws_find_listed_host(*name, &present);
        if (at >= 0) {
            expected_and_present += !is_expected[at];
            is_expected[at] = true;
        } else if (bws_add_name(absent, *name)) {
            bws_strings_add(&root->absent, *name);
        }
    }
    /* If a host is not in Slurm's list, hosts may go by other names, so report none as absent. */
    if (!config->expected_by_user && expected_and_present < root->hosts.count)
        bws_strings_free(&root->absent);
    bws_names_destroy(absent);
    free(is_expected);
    bws_strings_free(&present);
}

static void give_roles(bws_root *root)
{
    bws_role role = {.hosts = (int32_t)root->hosts.count,
                     .root_wall_offset_ns = root->session->clock.wall_ns() - bws_root_now_ns(root)};
    BWS_FORMAT(role.root_host, "%s", root->hosts.at->name);
    for (; role.host_index < role.hosts; role.host_index++) {
        const bws_host_record *host = &root->hosts.at[role.host_index];
        role.leader = host->ranks.at[0];
        role.clock_parent =
            role.host_index ? root->hosts.at[bws_clock_parent(role.host_index)].ranks.at[0] : -1;
        int round = 0;
        for (int64_t child; (child = bws_clock_child(role.host_index, round)) < role.hosts; round++)
            role.clock_children[round] = root->hosts.at[child].ranks.at[0];
        role.clock_children[round] = -1;

        bws_buffer message = {0};
        bws_buffer_add(&message, &role, sizeof role);
        bws_buffer_add(&message, host->ranks.at, host->ranks.count * sizeof(int));
        BWS_EACH (rank, host->ranks)
            bws_send(root->session, *rank, BWS_FROM_ROOT, BWS_ROLE, 0, message.at,
                     *rank == role.leader ? message.count : sizeof role);
        free(message.at);
    }
}

void bws_root_shake_hands(bws_root *root)
{
    const bws_session *session = root->session;
    const bws_session_hooks *hooks = &session->config->hooks;
    int size = session->transport.size;
    int64_t timeout_ns = session->clock.stop_signal() ? BWS_HEARTBEAT_NS : session->stall_ns;
    bool time_is_up = root->awake_ns > timeout_ns + size * BWS_MILLISECOND;
    if (!root->ranks[0].host || (root->hellos < size && !time_is_up))
        return;
    list_hosts(root);
    bws_rank_list unheard = {0};
    for (int rank = 0; rank < size; rank++)
        if (!root->ranks[rank].host)
            BWS_PUSH(unheard, rank);
    bws_root_name_ranks(root, &unheard, "never answered; --expect-hosts would name the host");
    free(unheard.at);
    bws_error err;
    if (!ranks_agree(root) || !names_are_unique(root)) {
        bws_root_refuse(root, BWS_EXIT_USAGE);
    } else if (hooks->check_output(hooks->context, root->journal_folder,
                                   sizeof root->journal_folder, session->stall_ns, &err)) {
        bws_root_say(root, "%s", err.text);
        bws_root_refuse(root, BWS_EXIT_USAGE);
    } else {
        find_absent_hosts(root);
        give_roles(root);
        root->phase = BWS_PLANNING;
        root->phase_began_ns = root->awake_ns;
    }
}

void bws_root_put_hosts(const bws_root *root, bws_buffer *out)
{
    BWS_EACH (host, root->hosts)
        bws_wire_put_text(out, host->name);
    BWS_EACH (name, root->absent)
        bws_wire_put_text(out, *name);
}
