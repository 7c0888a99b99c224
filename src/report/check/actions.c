#include <strings.h>

#include "judge/act/action.h"
#include "report/check/formats.h"
#include "util/hostlist.h"

/* slurm/node-check.sh and slurm/retest.sh also know a drain of ours by this. */
#define OUR_REASON "bwsurvey:"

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

static void print_drain(FILE *out, const bws_judged_host *host)
{
    bws_sentence reason;
    BWS_FORMAT(reason.text, OUR_REASON " %s: %s", bws_verdict_names[host->verdict],
               bws_finding_detail(host->findings.at).text);
    bws_buffer quoted = {0};
    bws_add_shell_word(&quoted, bws_printable(reason.text).text);
    fprintf(out, "scontrol update NodeName=%s State=DRAIN Reason=%s\n", host->row->name, quoted.at);
    free(quoted.at);
}

int bws_print_drain_commands(FILE *out, const bws_judgement *judgement, double max_share,
                             bws_strings *notes, bws_error *err)
{
    size_t absent;
    if (bws_check_drain(judgement, max_share, &absent, err))
        return -1;
    if (absent)
        bws_strings_printf(notes, "not draining %zu host%s that the survey never reached", absent,
                           bws_plural(absent));
    BWS_EACH (host, judgement->hosts)
        if (bws_should_drain(host) && can_name(out, host->row->name, "drained", notes))
            print_drain(out, host);
    return 0;
}

void bws_print_resume_commands(FILE *out, const bws_judgement *judgement, bws_strings *notes)
{
    BWS_EACH (host, judgement->hosts)
        if (host->verdict == BWS_VERDICT_OK && can_name(out, host->row->name, "resumed", notes))
            fprintf(out,
                    "scontrol show node %s | grep -q '^ *Reason=" OUR_REASON "' && "
                    "scontrol update NodeName=%s State=RESUME\n",
                    host->row->name, host->row->name);
    size_t others = judgement->hosts.count - judgement->counts[BWS_VERDICT_OK];
    if (others)
        bws_strings_printf(notes, "not resuming %zu host%s whose verdict is not ok", others,
                           bws_plural(others));
}
