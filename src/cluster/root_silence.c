/* Whose fault a silence is, in every stage. The root cannot see where a path is broken, so it
 * blames a host only if it went on hearing most hosts, and those beside that one. */
#include "cluster/root_state.h"

#include "util/stats.h"

/* A signal can end some ranks seconds before the root hears of it. */
#define SIGNAL_SPREAD_NS (5 * BWS_SECOND)

/* When the root last heard each host, and what follows from that. */
typedef struct {
    const bws_root *root;
    const bws_host_record **records; /* by row of the hosts table; NULL for an absent host */
    int64_t *switch_ns;              /* any host of a leaf switch, by its path's id */
    int64_t most_ns;                 /* over half of the hosts */
    int64_t spread_ns;               /* how far apart one break can leave two hosts' last reports */
    int64_t proof_ns;                /* the least silence that is no mere pause */
} hearing;

static int64_t heard_ns(const bws_root *root, const bws_host_record *host)
{
    return host == root->hosts.at ? root->awake_ns : host->heard_ns;
}

static hearing recall(const bws_root *root)
{
    const bws_survey *survey = root->survey;
    hearing heard = {root, bws_alloc(survey->hosts.count, sizeof *heard.records),
                     bws_alloc(bws_names_count(survey->names), sizeof *heard.switch_ns),
                     .spread_ns = BWS_MIN(BWS_OVERDUE_NS, 3 * root->session->stall_ns / 4),
                     .proof_ns =
                         BWS_MAX(root->session->stall_ns,
                                 root->session->clock.stop_signal() ? SIGNAL_SPREAD_NS : 0)};
    bws_reals times = {0};
    BWS_PUSH(times, (double)root->awake_ns);
    BWS_EACH (host, root->hosts) {
        const bws_host *row = bws_survey_find_host(survey, host->name, 1);
        int64_t *latest_ns = &heard.switch_ns[bws_name_id(row->switches)];
        *latest_ns = BWS_MAX(*latest_ns, heard_ns(root, host));
        heard.records[row - survey->hosts.at] = host;
        if (!host->has_crashed && host != root->hosts.at)
            BWS_PUSH(times, (double)host->heard_ns);
    }
    bws_sort_reals(times.at, times.count);
    heard.most_ns = (int64_t)times.at[(times.count - 1) / 2];
    free(times.at);
    return heard;
}

/* Until when the root knows that the path to the host worked, up to its own link. With no topology,
 * the hosts next to it by name stand for those on its switch, unless they were lost long before. */
static int64_t path_worked_ns(const hearing *heard, const bws_host_record *host)
{
    const bws_survey *survey = heard->root->survey;
    const bws_host *row = bws_survey_find_host(survey, host->name, 1);
    if (*row->switches)
        return BWS_MIN(heard->most_ns, heard->switch_ns[bws_name_id(row->switches)]);
    int64_t until_ns = heard->most_ns;
    size_t place = (size_t)(row - survey->hosts.at), beside[] = {place - 1, place + 1};
    for (size_t i = 0; i < BWS_COUNT(beside); i++) {
        const bws_host_record *other =
            beside[i] < survey->hosts.count ? heard->records[beside[i]] : NULL;
        if (other && !other->has_crashed &&
            heard_ns(heard->root, other) > host->heard_ns - heard->proof_ns)
            until_ns = BWS_MIN(until_ns, heard_ns(heard->root, other));
    }
    return until_ns;
}

static bool hears_no_other(const hearing *heard)
{
    const bws_root *root = heard->root;
    size_t others = 0, silent = 0;
    BWS_EACH (host, root->hosts)
        if (host != root->hosts.at && !host->has_crashed) {
            others++;
            silent += root->awake_ns - host->heard_ns > heard->spread_ns;
        }
    return others && silent == others;
}

/* By MPI, or by the SIGKILL that follows a signal. */
static bool may_have_been_ended(const bws_host_record *host)
{
    return host->has_stuck_send || host->last_report.status == BWS_HOST_STOPPED;
}

static bws_silence silence_of(const hearing *heard, const bws_host_record *host)
{
    int64_t lately_ns = heard->root->awake_ns - heard->spread_ns;
    if (host->has_crashed || heard_ns(heard->root, host) >= lately_ns)
        return BWS_NO_SILENCE;
    int64_t worked_ns = path_worked_ns(heard, host);
    if (worked_ns - host->heard_ns >= heard->proof_ns && !may_have_been_ended(host))
        return BWS_OWN_SILENCE;
    return worked_ns < lately_ns ? BWS_SHARED_SILENCE : BWS_UNPROVEN_SILENCE;
}

void bws_root_weigh_silences(bws_root *root)
{
    hearing heard = recall(root);
    BWS_EACH (host, root->hosts)
        host->silence = silence_of(&heard, host);
    if (hears_no_other(&heard))
        root->hosts.at->silence = BWS_SHARED_SILENCE;
    free(heard.records);
    free(heard.switch_ns);
}

void bws_root_cut_off(bws_root *root, const bws_host_record *host, const char *activity)
{
    const char *own = root->hosts.at->name;
    bws_phrase reason =
        host == root->hosts.at
            ? bws_phrase_of("it has the root, and every other host stopped answering%s, so its "
                            "own link may be at fault",
                            activity)
        : root->hosts.at->silence == BWS_SHARED_SILENCE
            ? bws_phrase_of("the root lost every host%s, so the link of its own host, %.80s, may "
                            "be at fault",
                            activity, own)
            : bws_phrase_of("it stopped answering%s, and a switch or an uplink may be at fault",
                            activity);
    bws_host *row = bws_survey_find_host(root->survey, host->name, 1);
    row->status = BWS_HOST_STOPPED;
    row->cut_off = 1;
    row->reason = bws_intern(root->survey->names, reason.text);
}
