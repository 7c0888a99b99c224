#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "report/check/formats.h"
#include "util/clock.h"
#include "util/hostlist.h"

/* A command may be run long after it was printed, so it starts with a guard that holds the node's
 * record to the rules of bws_action_for. Slurm does not record when a node returned to service, so
 * both commands keep, in the node's comment, the start of the latest survey that was acted on.
 *
 * The guard is an awk program. It has `began`, that survey's start, and `known`, the tags or keys
 * of this command. To go ahead, it prints the tags that `known` lacks, a bar and the new comment.
 * It fails where Slurm gave no record. */
#define READ_RECORD                                                                                \
    "sub(/^ *Reason=/,\"\"){r=$0} sub(/^ *Comment=/,\"\"){c=$0} END{if(!NR)exit 1; "               \
    "ours=r~/^" BWS_OUR_REASON "/; split(c,acted,\"bwsurvey@\"); stale=acted[2]>=began; "          \
    "for(t=!ours||r~/" BWS_TAG_PATTERN "/?r:\" [" BWS_UNTAGGED_CAUSE ":" BWS_KEY_ALL "]\";"        \
    "match(t,/" BWS_TAG_PATTERN "/);t=substr(t,RSTART+RLENGTH)){"                                  \
    "tag=key=substr(t,RSTART,RLENGTH); sub(/[^:]*/,\"\",key); if(!index(known,key))rest=rest "     \
    "tag} "
#define GO_AHEAD                                                                                   \
    "if(!stale&&!sub(/bwsurvey@[^ ]*/,\"bwsurvey@\" began,c))"                                     \
    "c=c (c==\"\"?\"\":\" \") \"bwsurvey@\" began; print rest \"|\" c}"
#define DRAIN_GUARD READ_RECORD "if(r==\"\"?stale:!ours)exit; " GO_AHEAD
/* Slurm ends a reason with [USER@TIME]. */
#define RESUME_GUARD                                                                               \
    READ_RECORD "n=split(r,at,\"@\"); "                                                            \
                "if(!ours||rest!=\"\"||stale||n>1&&substr(at[n],1,19)>began)exit 1; " GO_AHEAD

static void print_command(FILE *out, const bws_cluster_state *cluster, size_t index,
                          const char *guard, const char *known, const char *change)
{
    const char *node = cluster->nodes.at[index].node;
    int64_t began_ns = bws_survey_began_ns(cluster, &cluster->judgement->hosts.at[index]);
    fprintf(out,
            "kept=$(TZ=UTC0 SLURM_TIME_FORMAT=standard scontrol show node %s | "
            "awk -v began=%.19s.%03" PRId64 "Z -v known='%s' '%s') && if [ \"$kept\" ]; then "
            "scontrol update Comment=\"${kept#*|}\" NodeName=%s %s ; fi\n",
            node, bws_iso_time(began_ns).text, began_ns % BWS_SECOND / BWS_MILLISECOND, known,
            guard, node, change);
}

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

/* A letter at a time, since a reason with many tags is longer than a phrase. */
static void print_field(FILE *out, const char *text, char end)
{
    if (!*text)
        fputc('-', out);
    for (size_t bytes; *text; text += bytes) {
        bytes = BWS_MAX(bws_utf8_length(text, strnlen(text, 4)), 1);
        fputs(bws_printable(bws_phrase_of("%.*s", (int)bytes, text).text).text, out);
    }
    fputc(end, out);
}

void bws_print_actions(FILE *out, bws_cluster_state *cluster, bws_strings *notes)
{
    bws_error err;
    if (bws_apply_cap(cluster, &err))
        bws_strings_add(notes, err.text);
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        if (i >= cluster->judgement->hosts.count && !bws_has_our_reason(&cluster->nodes.at[i]))
            continue;
        bws_phrase run_options;
        bws_action action = bws_action_for(cluster, i, &run_options);
        print_field(out, cluster->nodes.at[i].node, '\t');
        print_field(out, bws_action_names[action.kind], '\t');
        print_field(out, action.cause, '\t');
        print_field(out, run_options.text, '\t');
        print_field(out, action.reason, '\n');
    }
}

/* As the guard looks for them. A key from someone's own reason must not end the shell's quotes. */
static void add_known_key(bws_buffer *known, const char *key)
{
    if (!strpbrk(key, "'\\"))
        bws_buffer_printf(known, ":%s]", key);
}

static void print_drain_command(FILE *out, const bws_cluster_state *cluster, size_t index,
                                const char *reason)
{
    bws_tags tags = {0};
    bws_buffer known = {0}, change = {0};
    bws_read_tags(cluster->judgement, reason, &tags);
    BWS_EACH (tag, tags)
        add_known_key(&known, tag->key);
    bws_buffer_printf(&change, "State=DRAIN Reason=");
    bws_add_shell_word(&change, reason);
    bws_buffer_printf(&change, "\"${kept%%%%|*}\"");
    print_command(out, cluster, index, DRAIN_GUARD, known.at ? known.at : "", change.at);
    free(tags.at);
    free(known.at);
    free(change.at);
}

int bws_print_drain_commands(FILE *out, bws_cluster_state *cluster, bws_strings *notes,
                             bws_error *err)
{
    int rc = bws_apply_cap(cluster, err);
    size_t absent = 0;
    for (size_t i = 0; i < cluster->judgement->hosts.count; i++) {
        absent += bws_is_absent(&cluster->judgement->hosts.at[i]);
        bws_action action = bws_action_for(cluster, i, NULL);
        if (action.kind == BWS_DO_DRAIN &&
            can_name(out, cluster->nodes.at[i].node, "drained", notes))
            print_drain_command(out, cluster, i, action.reason);
    }
    if (absent)
        bws_strings_printf(notes, "not draining %zu host%s that the survey never reached", absent,
                           bws_plural(absent));
    return rc;
}

static void print_resume_command(FILE *out, const bws_cluster_state *cluster, size_t index)
{
    bws_keys keys = bws_covered_keys(&cluster->judgement->hosts.at[index]);
    bws_buffer known = {0};
    BWS_EACH (key, keys)
        add_known_key(&known, *key);
    print_command(out, cluster, index, RESUME_GUARD, known.at, "State=RESUME");
    free(keys.at);
    free(known.at);
}

void bws_print_resume_commands(FILE *out, const bws_cluster_state *cluster, bws_strings *notes)
{
    size_t held = 0;
    for (size_t i = 0; i < cluster->judgement->hosts.count; i++) {
        const bws_node_state *state = &cluster->nodes.at[i];
        if (bws_action_for(cluster, i, NULL).kind != BWS_DO_RESUME)
            held += state->reason != NULL;
        else if (can_name(out, state->node, "resumed", notes))
            print_resume_command(out, cluster, i);
    }
    if (held)
        bws_strings_printf(notes,
                           "not resuming %zu host%s; --format actions with --reasons says why",
                           held, bws_plural(held));
}
