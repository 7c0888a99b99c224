#include <strings.h>

#include "report/check/formats.h"
#include "util/hostlist.h"

/* No quoting keeps scontrol from reading a comma, a space or ALL as other nodes. */
static bool can_name(FILE *out, const char *name, const char *action, bws_strings *notes)
{
    if (bws_host_name_is_plain(name) && strcasecmp(name, "ALL") != 0)
        return true;
    fprintf(out, "# not %s, since Slurm would misread its name: %s\n", action,
            bws_printable(name).text);
    bws_strings_printf(
        notes, "warning: '%s' is left out, since Slurm would not read it as one host's name",
        bws_printable(name).text);
    return false;
}

bws_node_state *bws_nodes_in_service(const bws_judgement *judgement)
{
    bws_node_state *states = bws_alloc(judgement->hosts.count, sizeof *states);
    for (size_t i = 0; i < judgement->hosts.count; i++)
        states[i].node = judgement->hosts.at[i].row->name;
    return states;
}

static void print_field(FILE *out, const char *text, char end)
{
    fprintf(out, "%s%c", *text ? bws_printable(text).text : "-", end);
}

void bws_print_actions(FILE *out, const bws_judgement *judgement, bws_node_state *states,
                       double max_share, bws_strings *notes)
{
    bws_error err;
    bool is_over_cap = bws_check_drain(judgement, states, max_share, &err);
    if (is_over_cap)
        bws_strings_add(notes, err.text);
    for (size_t i = 0; i < judgement->hosts.count; i++) {
        states[i].is_over_cap = is_over_cap;
        bws_action action = bws_action_for(judgement, &judgement->hosts.at[i], &states[i]);
        print_field(out, states[i].node, '\t');
        print_field(out, bws_action_names[action.kind], '\t');
        print_field(out, action.fault.cause, '\t');
        print_field(out, action.run_options.text, '\t');
        print_field(out, action.reason.text, '\n');
    }
}

int bws_print_drain_commands(FILE *out, const bws_judgement *judgement,
                             const bws_node_state *states, double max_share, bws_strings *notes,
                             bws_error *err)
{
    if (bws_check_drain(judgement, states, max_share, err))
        return -1;
    size_t absent = 0;
    for (size_t i = 0; i < judgement->hosts.count; i++) {
        absent += bws_is_absent(&judgement->hosts.at[i]);
        bws_action action = bws_action_for(judgement, &judgement->hosts.at[i], &states[i]);
        if (action.kind != BWS_DO_DRAIN || !can_name(out, states[i].node, "drained", notes))
            continue;
        bws_buffer quoted = {0};
        bws_add_shell_word(&quoted, action.reason.text);
        fprintf(out, "scontrol update NodeName=%s State=DRAIN Reason=%s\n", states[i].node,
                quoted.at);
        free(quoted.at);
    }
    if (absent)
        bws_strings_printf(notes, "not draining %zu host%s that the survey never reached", absent,
                           bws_plural(absent));
    return 0;
}

void bws_print_resume_commands(FILE *out, const bws_judgement *judgement,
                               const bws_node_state *states, bws_strings *notes)
{
    size_t held = 0;
    for (size_t i = 0; i < judgement->hosts.count; i++) {
        const char *node = states[i].node;
        if (bws_action_for(judgement, &judgement->hosts.at[i], &states[i]).kind != BWS_DO_RESUME)
            held += states[i].reason != NULL;
        else if (can_name(out, node, "resumed", notes))
            fprintf(out,
                    "scontrol show node %s | grep -q '^ *Reason=" BWS_OUR_REASON "' && "
                    "scontrol update NodeName=%s State=RESUME\n",
                    node, node);
    }
    if (held)
        bws_strings_printf(notes,
                           "not resuming %zu host%s; --format actions with --reasons says why",
                           held, bws_plural(held));
}
