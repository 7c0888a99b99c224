/* What a rule is about. */
#include "accept/rules.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "model/device_kind.h"
#include "util/hostlist.h"

#define MAX_DEVICES_OF_A_KIND 256

const char *const bws_rule_per_names[] = {"device", "host", "cluster"};
const char *const bws_statistic_names[] = {"median", "mean",  "best",    "worst",
                                           "spread", "count", "latency", "memory"};
const char *const bws_limit_base_names[] = {"", "peak", "baseline", "start"};

void bws_rules_free(bws_rules *rules)
{
    BWS_EACH (rule, *rules) {
        free(rule->name);
        bws_strings_free(&rule->devices);
        bws_strings_free(&rule->memory_kinds);
        bws_strings_free(&rule->host_patterns);
        bws_strings_free(&rule->host_names);
    }
    free(rules->at);
    *rules = (bws_rules){0};
}

static bool matches_any(const bws_strings *patterns, const char *text, int flags)
{
    BWS_EACH (pattern, *patterns)
        if (fnmatch(*pattern, text, flags) == 0)
            return true;
    return false;
}

/* A pattern may have a domain that the host's name lacks, or lack the one that it has. */
static bool matches_host(const char *pattern, const char *host)
{
    bws_phrase short_name = bws_short_host_name(host);
    if (fnmatch(pattern, host, 0) == 0)
        return true;
    return strcmp(short_name.text, host) ? fnmatch(pattern, short_name.text, 0) == 0
                                         : fnmatch(bws_short_host_name(pattern).text, host, 0) == 0;
}

bool bws_rule_covers_host(const bws_rule *rule, const char *host)
{
    BWS_EACH (pattern, rule->host_patterns)
        if (matches_host(*pattern, host))
            return true;
    return (!rule->host_names.count && !rule->host_patterns.count) ||
           bws_find_listed_host(host, &rule->host_names) >= 0;
}

static bool covers_name(const bws_rule *rule, const char *device)
{
    return !rule->devices.count || matches_any(&rule->devices, device, FNM_CASEFOLD);
}

/* A rule about all devices means the same whether or not the survey had --network. */
static bool suits_kind(const bws_rule *rule, bws_device_kind kind)
{
    const char *net = bws_device_kinds[BWS_KIND_NET].name;
    if (*rule->access || bws_rule_is_about_network(rule))
        return bws_rule_is_about_network(rule) == (kind == BWS_KIND_NET);
    BWS_EACH (pattern, rule->devices)
        if (!strncasecmp(*pattern, net, strlen(net)))
            return true;
    return kind != BWS_KIND_NET;
}

bool bws_rule_names_ports(const bws_rule *rule)
{
    BWS_EACH (pattern, rule->devices)
        if (!strncasecmp(*pattern, "port", strlen("port")))
            return true;
    return false;
}

static bool suits_ports(const bws_rule *rule)
{
    return bws_rule_names_ports(rule) && (!*rule->access || bws_rule_is_about_network(rule));
}

bool bws_rule_covers_device(const bws_rule *rule, const bws_device *device)
{
    /* A rule about MPI's figure means the same whether or not the ports were measured. */
    bool suits = bws_is_port(device->name) ? suits_ports(rule) : suits_kind(rule, device->kind);
    return suits && covers_name(rule, device->name) &&
           (!rule->memory_kinds.count ||
            matches_any(&rule->memory_kinds, device->memory_kind, FNM_CASEFOLD));
}

bool bws_rule_covers_kind(const bws_rule *rule, bws_device_kind kind)
{
    char name[32];
    if (kind == BWS_KIND_NET && suits_ports(rule))
        return true;
    if (!suits_kind(rule, kind))
        return false;
    BWS_EACH (pattern, rule->devices) /* such as gpu0.1 or gpu0.* */
        if (!strncasecmp(*pattern, bws_device_kinds[kind].name,
                         strlen(bws_device_kinds[kind].name)) &&
            bws_device_kinds[kind].has_instances && strchr(*pattern, '.'))
            return true;
    for (int i = 0; i < MAX_DEVICES_OF_A_KIND; i++)
        if (covers_name(rule, BWS_FORMAT(name, "%s%d", bws_device_kinds[kind].name, i)))
            return true;
    return false;
}

bool bws_rule_takes_benchmarks(const bws_rule *rule)
{
    bws_access access = rule->parsed_access;
    char label[BWS_ACCESS_LABEL_SIZE];
    /* +plain asks for STREAM's loop, and the site's compiler has chosen the kind of stores. */
    if (access.loop == BWS_LOOP_PLAIN) {
        access.loop = BWS_LOOP_DEFAULT;
        access.streaming = false;
    }
    return access.kind != BWS_READ && access.kind != BWS_WRITE &&
           !strcmp(bws_access_label(&access, label), bws_access_kind_name(access.kind));
}

static bool has_access(const bws_rule *rule, const bws_measurement *row)
{
    if (!*rule->access || !strcmp(rule->access, row->access))
        return true;
    return (bws_starts_with(row->kernel_id, "stream") ||
            bws_starts_with(row->kernel_id, "babelstream")) &&
           !strcmp(row->access, bws_access_kind_name(rule->parsed_access.kind)) &&
           bws_rule_takes_benchmarks(rule);
}

bool bws_rule_covers_measurement(const bws_rule *rule, const bws_measurement *row)
{
    return row->attempt == 1 && has_access(rule, row) &&
           (!rule->working_set_bytes || rule->working_set_bytes == row->working_set_bytes) &&
           (!*rule->size_class || !strcmp(rule->size_class, row->size_class));
}

const char *bws_flag_for_rule(const bws_rule *rule)
{
    if (rule->parsed_access.soak)
        return "--soak TIME";
    bool is_only_net = bws_rule_covers_kind(rule, BWS_KIND_NET) &&
                       !bws_rule_covers_kind(rule, BWS_KIND_NUMA) &&
                       !bws_rule_covers_kind(rule, BWS_KIND_GPU);
    return is_only_net ? "--network" : NULL;
}

bool bws_rule_is_about_rates(const bws_rule *rule)
{
    return rule->statistic < BWS_STATISTIC_COUNT;
}

bool bws_rule_is_about_network(const bws_rule *rule)
{
    return rule->parsed_access.memory == BWS_AT_REMOTE;
}

bool bws_rule_is_about_memory(const bws_rule *rule)
{
    return rule->statistic != BWS_STATISTIC_COUNT && rule->statistic != BWS_STATISTIC_MEMORY &&
           !rule->working_set_bytes && !*rule->size_class && !bws_rule_is_about_network(rule);
}

bool bws_rule_has_limit(const bws_rule *rule, bws_limit_base base)
{
    return (rule->at_least.is_given && rule->at_least.base == base) ||
           (rule->at_most.is_given && rule->at_most.base == base);
}

bool bws_rule_may_need_samples(const bws_rule *rule)
{
    return rule->statistic == BWS_STATISTIC_MEAN || rule->statistic == BWS_STATISTIC_BEST ||
           rule->statistic == BWS_STATISTIC_WORST;
}
