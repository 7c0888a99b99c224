/* Keeping a rule's figures and failures. */
#include "accept/result.h"

#include <math.h>
#include <string.h>

#include "util/hostlist.h"

void bws_accept_hosts_settle(bws_accept_hosts *hosts)
{
    hosts->count = bws_sort_unique(hosts->at, hosts->count, sizeof *hosts->at, bws_compare_texts);
}

void bws_add_failure(bws_rule_result *result, bws_rule_failure failure, const char *reason)
{
    failure.reason = bws_strdup(reason);
    BWS_PUSH(result->failures, failure);
    result->passed = false;
}

void bws_add_gap(bws_rule_result *result, const char *host, const char *device, const char *why)
{
    bws_add_failure(result, (bws_rule_failure){host, device, NULL, NAN, NAN, NAN}, why);
}

void bws_drop_failures(bws_rule_result *result)
{
    BWS_EACH (failure, result->failures)
        free(failure->reason);
    result->failures.count = 0;
}

static int compare_failures(const void *a, const void *b)
{
    const bws_rule_failure *x = a, *y = b;
    int order = bws_natural_compare(x->host, y->host);
    return order ? order : bws_natural_compare(x->device, y->device);
}

void bws_settle_failures(bws_rule_result *result)
{
    bws_sort(result->failures.at, result->failures.count, sizeof *result->failures.at,
             compare_failures);
    result->failed_hosts.count = 0;
    BWS_EACH (failure, result->failures)
        if (*failure->host)
            BWS_PUSH(result->failed_hosts, failure->host);
    bws_accept_hosts_settle(&result->failed_hosts);
}

static const char *host_of_figure(const void *figures, size_t index)
{
    return ((const bws_rule_figure *)figures)[index].host;
}

const bws_rule_figure *bws_find_figure(const bws_rule_result *result, const char *host,
                                       const char *device)
{
    const bws_rule_figure *all = result->figures.at;
    ptrdiff_t first = bws_find_host(host, all, result->figures.count, host_of_figure);
    if (first < 0)
        return NULL;
    for (size_t i = (size_t)first; i < result->figures.count && all[i].host == all[first].host; i++)
        if (!strcmp(all[i].device, device))
            return &all[i];
    return NULL;
}

static const char *host_of_failure(const void *failures, size_t index)
{
    return ((const bws_rule_failure *)failures)[index].host;
}

const bws_rule_failure *bws_find_failure(const bws_rule_result *result, const char *host,
                                         const char *device)
{
    const bws_rule_failure *all = result->failures.at;
    ptrdiff_t first = bws_find_host(host, all, result->failures.count, host_of_failure);
    if (first < 0)
        return NULL;
    for (size_t i = (size_t)first; i < result->failures.count && all[i].host == all[first].host;
         i++)
        if (!*device || !strcmp(all[i].device, device))
            return &all[i];
    return NULL;
}

void bws_rule_result_copy(bws_rule_result *to, const bws_rule_result *from)
{
    *to = *from;
    memset(&to->figures, 0, sizeof to->figures);
    memset(&to->failures, 0, sizeof to->failures);
    to->failed_hosts = (bws_accept_hosts){0};
    to->remarks = (bws_strings){0};
    BWS_EACH (figure, from->figures)
        BWS_PUSH(to->figures, *figure);
    BWS_EACH (failure, from->failures)
        bws_add_failure(to, *failure, failure->reason);
    BWS_EACH (host, from->failed_hosts)
        BWS_PUSH(to->failed_hosts, *host);
    BWS_EACH (remark, from->remarks)
        bws_strings_add(&to->remarks, *remark);
}

void bws_rule_result_free(bws_rule_result *result)
{
    bws_drop_failures(result);
    free(result->failures.at);
    free(result->figures.at);
    free(result->failed_hosts.at);
    bws_strings_free(&result->remarks);
}
