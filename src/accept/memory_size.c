/* The statistic memory: the sizes in the survey's inventory. */
#include <string.h>

#include "accept/steps.h"

/* A rule that names all NUMA domains, or no device, is about the host's own total. */
static bool is_about_whole_hosts(const bws_rule *rule)
{
    BWS_EACH (pattern, rule->devices)
        if (strcmp(*pattern, "numa*") != 0 && strcmp(*pattern, "*") != 0)
            return false;
    return rule->per != BWS_PER_DEVICE && !rule->memory_kinds.count;
}

static void add_size(bws_trial *t, const char *host, const char *device, int64_t bytes)
{
    bws_rule_result *result = t->result;
    t->rows++;
    if (bytes < 0) {
        bws_add_gap(result, host, device, "the size of its memory is unknown");
        t->has_gap[bws_name_id(host)] = true;
    } else {
        BWS_PUSH(result->figures, (bws_rule_figure){host, device, (double)bytes});
    }
}

/* Adds up the parts of each host, or of the cluster. A sum that lacks a part is no figure. */
static void sum_sizes(bws_trial *t)
{
    bws_rule_result *result = t->result;
    bws_rule_per per = t->rule->per;
    const char *last_host = "";
    size_t kept = 0;
    for (size_t i = 0; i < result->figures.count; i++) {
        bws_rule_figure part = result->figures.at[i];
        result->hosts += part.host != last_host;
        result->devices += *part.device != '\0';
        last_host = part.host;
        if (per == BWS_PER_CLUSTER ? result->failures.count > 0
                                   : per == BWS_PER_HOST && t->has_gap[bws_name_id(part.host)])
            continue;
        if (kept && (per == BWS_PER_CLUSTER ||
                     (per == BWS_PER_HOST && result->figures.at[kept - 1].host == part.host)))
            result->figures.at[kept - 1].value += part.value;
        else
            result->figures.at[kept++] =
                (bws_rule_figure){per == BWS_PER_CLUSTER ? "" : part.host,
                                  per == BWS_PER_DEVICE ? part.device : "", part.value};
    }
    result->figures.count = kept;
}

int bws_find_memory_sizes(bws_trial *t, bws_error *err)
{
    t->has_gap = bws_alloc(bws_names_count(t->survey->names), sizeof *t->has_gap);
    if (is_about_whole_hosts(t->rule)) {
        BWS_EACH (host, t->survey->hosts)
            if (bws_trial_covers_host(t, host->name, host->run))
                add_size(t, host->name, "", host->memory_bytes);
    } else {
        BWS_EACH (device, t->survey->devices)
            if (bws_rule_covers_device(t->rule, device) && !bws_is_unsupported_gpu(device) &&
                bws_trial_covers_host(t, device->host, device->run))
                add_size(t, device->host, device->name, device->memory_bytes);
    }
    if (t->rows && !t->result->figures.count)
        return bws_fail(err, "the survey does not give the size of that memory; a host's is "
                             "imported from the column host_memory_bytes");
    sum_sizes(t);
    return 0;
}
