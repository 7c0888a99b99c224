#include "cluster/root_state.h"

#include <stdarg.h>
#include <stdio.h>

#include "judge/judge.h"
#include "util/hostlist.h"

#define HOSTS_WIDTH 100
#define MAX_DIAGNOSTICS 64 /* more than are shown; each host's text may differ */

void bws_root_say(const bws_root *root, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    root->session->config->hooks.say(root->session->config->hooks.context, text);
}

void bws_root_tell_leaders(const bws_root *root, int type, int subject, const void *data,
                           size_t bytes)
{
    BWS_EACH (host, root->hosts)
        bws_send(root->session, host->ranks.at[0], BWS_FROM_ROOT, type, subject, data, bytes);
}

bws_judgement *bws_root_judge(const bws_root *root)
{
    const bws_session_hooks *hooks = &root->session->config->hooks;
    return hooks->judge ? hooks->judge(hooks->context, root->survey)
                        : bws_judge_by_default(root->survey);
}

void bws_root_drop_judgement(bws_root *root)
{
    bws_judgement_destroy(root->judgement);
    root->judgement = NULL;
}

void bws_add_diagnostic(bws_diagnostics *diagnostics, const char *pooled_text, const char *host)
{
    size_t i = 0;
    while (i < diagnostics->count && diagnostics->at[i].text != pooled_text)
        i++;
    if (i == MAX_DIAGNOSTICS)
        return;
    if (i == diagnostics->count)
        BWS_PUSH(*diagnostics, (bws_diagnostic){.text = pooled_text});
    bws_diagnostic *diagnostic = &diagnostics->at[i];
    if (!diagnostic->hosts.count || diagnostic->hosts.at[diagnostic->hosts.count - 1] != host)
        BWS_PUSH(diagnostic->hosts, host);
}

void bws_root_say_diagnostic(const bws_root *root, const bws_diagnostic *diagnostic,
                             const char *lead, size_t all_hosts)
{
    bws_sort(diagnostic->hosts.at, diagnostic->hosts.count, sizeof(char *), bws_compare_texts);
    if (diagnostic->hosts.count >= all_hosts)
        bws_root_say(root, "%s%s", lead, diagnostic->text);
    else
        bws_root_say(
            root, "%son %s: %s", lead,
            bws_hostlist_brief(diagnostic->hosts.at, diagnostic->hosts.count, HOSTS_WIDTH).text,
            diagnostic->text);
}

void bws_root_name_ranks(const bws_root *root, const bws_rank_list *ranks, const char *did_what)
{
    enum { MAX_NAMED = 8 };
    bws_buffer names = {0};
    for (size_t i = 0; i < BWS_MIN(ranks->count, MAX_NAMED); i++) {
        const char *host = root->ranks[ranks->at[i]].host;
        bws_buffer_printf(&names, "%srank %d%s%s", i ? ", " : "", ranks->at[i], host ? " on " : "",
                          host ? host : "");
    }
    if (ranks->count > MAX_NAMED)
        bws_buffer_printf(&names, " and %zu more", ranks->count - MAX_NAMED);
    if (ranks->count)
        bws_root_say(root, "warning: %s %s", names.at, did_what);
    free(names.at);
}

void bws_free_diagnostics(bws_diagnostics *diagnostics)
{
    BWS_EACH (diagnostic, *diagnostics)
        free(diagnostic->hosts.at);
    free(diagnostics->at);
}
