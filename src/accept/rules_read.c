/* Reading a rules file. Whatever could weaken a contract unseen is refused. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "accept/rules.h"
#include "model/device_kind.h"
#include "model/size_class.h"
#include "util/csv.h"
#include "util/hostlist.h"
#include "util/units.h"

#define MAX_RULES 10000

/* In reading order: a limit's unit depends on the statistic. */
enum {
    NAME,
    PER,
    DEVICES,
    ACCESS,
    STATISTIC,
    AT_LEAST,
    AT_MOST,
    HOSTS,
    MEMORY_KIND,
    WORKING_SET,
    ITERATIONS,
    SOAK_TIME
};

static const bws_csv_column columns[] = {{"name", true},
                                         {"per", true},
                                         {"devices", true},
                                         {"access", true},
                                         {"statistic", true},
                                         {"at_least", false, true},
                                         {"at_most", false, true},
                                         {"hosts"},
                                         {"memory_kind"},
                                         {"working_set", false, true},
                                         {"iterations", false, true},
                                         {"soak_time", false, true}};

/* "numa0, gpu*". As in --devices, cpu and gpu stand for all of their kind. */
static void read_devices(char *text, bws_strings *patterns)
{
    for (char *piece, pattern[16]; (piece = strsep(&text, ",; "));) {
        bws_device_kind kind = bws_kind_of_selector(piece);
        if (!strcasecmp(piece, "port"))
            bws_strings_add(patterns, "port*");
        else if (*piece)
            bws_strings_add(patterns,
                            kind ? BWS_FORMAT(pattern, "%s*", bws_device_kinds[kind].name) : piece);
    }
}

static int read_hosts(const char *list, bws_rule *rule, bws_error *err)
{
    bws_strings entries = {0};
    int rc = bws_hostlist_expand(list, &entries, err);
    bws_sort_hosts(&entries);
    for (size_t i = 0; !rc && i < entries.count; i++)
        if (!i || strcmp(entries.at[i - 1], entries.at[i]) != 0)
            bws_strings_add(strpbrk(entries.at[i], "*?") ? &rule->host_patterns : &rule->host_names,
                            entries.at[i]);
    if (!rc && !entries.count)
        rc = bws_fail(err, "'%s' names no host", list);
    bws_strings_free(&entries);
    return rc;
}

static int read_working_set(const char *text, bws_rule *rule, bws_error *err)
{
    bws_size_classes sizes = {0};
    int rc = bws_size_classes_parse(text, &sizes, err);
    if (!rc && (sizes.count != 1 || strstr(text, "..")))
        rc = bws_fail(err, "'%s' is not one size", text);
    if (!rc && sizes.at->kind == BWS_SIZE_BYTES)
        rule->working_set_bytes = (int64_t)sizes.at->bytes;
    else if (!rc)
        BWS_FORMAT(rule->size_class, "%s", bws_size_class_name(sizes.at).text);
    free(sizes.at);
    return rc;
}

static int read_iterations(const char *text, bws_rule *rule, bws_error *err)
{
    double count;
    if (bws_parse_number(text, &count, NULL) || count != floor(count) || count > INT32_MAX)
        return bws_fail(err, "'%s' is not a number of samples", text);
    rule->min_samples = (int32_t)count;
    return 0;
}

/* A bare number, or 10:00, could be in seconds, minutes or hours. */
static int read_soak_time(const char *text, bws_rule *rule, bws_error *err)
{
    return isalpha((unsigned char)text[strlen(text) - 1])
               ? bws_parse_duration(text, &rule->min_soak_ns, err)
               : bws_fail(err, "'%s' needs a unit, as in 90s, 10m or 2h", text);
}

static int read_word(int column, char *text, bws_rule *rule, bws_error *err)
{
    int found;
    switch (column) {
    case PER:
        found = bws_find_name(text, bws_rule_per_names, BWS_COUNT(bws_rule_per_names));
        rule->per = (bws_rule_per)BWS_MAX(found, 0);
        return found < 0 ? bws_fail(err, "'%s' is none of device, host, cluster", text) : 0;
    case STATISTIC:
        found = bws_find_name(text, bws_statistic_names, BWS_COUNT(bws_statistic_names));
        rule->statistic = (bws_statistic)BWS_MAX(found, 0);
        return found < 0 ? bws_fail(err,
                                    "'%s' is none of median, mean, best, worst, spread, count, "
                                    "latency, memory",
                                    text)
                         : 0;
    case DEVICES:
        read_devices(text, &rule->devices);
        return 0;
    case ACCESS:
        if (bws_access_parse(text, &rule->parsed_access, err))
            return -1;
        bws_access_label(&rule->parsed_access, rule->access);
        return 0;
    case MEMORY_KIND:
        bws_split(text, ',', &rule->memory_kinds);
        return 0;
    case WORKING_SET:
        return read_working_set(text, rule, err);
    case SOAK_TIME:
        return read_soak_time(text, rule, err);
    default:
        return read_iterations(text, rule, err);
    }
}

static int read_cell(bws_csv *csv, int column, bws_rule *rule, bws_error *err)
{
    const char *cell = bws_csv_cell(csv, (size_t)column);
    if (column == HOSTS) /* which may be longer than any word */
        return cell[strspn(cell, " ")] ? read_hosts(cell, rule, err) : 0;
    bws_phrase word;
    if (columns[column].is_number ? bws_csv_quantity(csv, (size_t)column, &word, err)
                                  : bws_csv_word(csv, (size_t)column, &word, err))
        return -1;
    if (*word.text && (column == AT_LEAST || column == AT_MOST))
        return bws_read_limit(csv, (size_t)column, word.text, rule,
                              column == AT_LEAST ? &rule->at_least : &rule->at_most, err);
    return *word.text || column == PER || column == STATISTIC
               ? read_word(column, word.text, rule, err)
               : 0;
}

static int check_network_sense(const bws_rule *rule, bws_error *err)
{
    if (!bws_rule_is_about_network(rule) || rule->statistic == BWS_STATISTIC_COUNT)
        return 0;
    if (rule->per == BWS_PER_CLUSTER && bws_rule_has_limit(rule, BWS_OF_PEAK))
        return bws_fail(err, "the bisection has no peak; write the limit as in 80%% of 25 Tb/s");
    if (rule->per == BWS_PER_CLUSTER && bws_rule_may_need_samples(rule))
        return bws_fail(err, "the network's figure per cluster is its bisection; use median");
    if (rule->statistic == BWS_STATISTIC_MEAN ||
        (rule->statistic == BWS_STATISTIC_BEST && rule->per == BWS_PER_HOST))
        return bws_fail(err,
                        "the network's samples are not kept, so there is no %s per %s; use median",
                        bws_statistic_names[rule->statistic], bws_rule_per_names[rule->per]);
    return 0;
}

static int check_sense(const bws_rule *rule, bws_error *err)
{
    const bws_limit *least = &rule->at_least, *most = &rule->at_most;
    if (!least->is_given && !most->is_given)
        return bws_fail(err, "the rule has no limit; fill in at_least or at_most");
    if (least->is_given && most->is_given && least->base == most->base &&
        least->value > most->value)
        return bws_fail(err, "at_least is above at_most");
    if (!*rule->access && bws_rule_is_about_rates(rule))
        return bws_fail(err,
                        "the rule has no access; only count, latency and memory can do without");
    if (rule->statistic == BWS_STATISTIC_MEMORY &&
        (*rule->access || rule->working_set_bytes || *rule->size_class || rule->min_samples))
        return bws_fail(err, "the size of memory takes no access, working_set or iterations");
    if (rule->statistic == BWS_STATISTIC_LATENCY && !most->is_given)
        return bws_fail(err, "the limit of a latency goes in at_most");
    if (rule->statistic == BWS_STATISTIC_LATENCY && !bws_rule_is_about_network(rule) &&
        rule->parsed_access.pattern != BWS_PATTERN_CHASE)
        return bws_fail(err,
                        "a latency's access is empty for the network, and read+chase for memory");
    if (bws_rule_has_limit(rule, BWS_OF_START) && !rule->parsed_access.soak)
        return bws_fail(err, "a share of the start goes only with the access " BWS_SOAK_ACCESS);
    if (rule->statistic == BWS_STATISTIC_COUNT && rule->per == BWS_PER_DEVICE)
        return bws_fail(err, "a count is of devices per host, or of hosts per cluster");
    if (rule->statistic == BWS_STATISTIC_SPREAD && rule->per == BWS_PER_CLUSTER)
        return bws_fail(err, "a spread is between hosts or devices, so per is host or device");
    if (rule->statistic == BWS_STATISTIC_SPREAD && !most->is_given)
        return bws_fail(err, "the limit of a spread goes in at_most");
    if (rule->min_soak_ns && !rule->parsed_access.soak)
        return bws_fail(err, "soak_time goes only with the access " BWS_SOAK_ACCESS);
    return check_network_sense(rule, err);
}

static int read_rule(bws_csv *csv, bws_rule *rule, bws_error *err)
{
    char unnamed[32];
    const char *name = bws_csv_cell(csv, NAME);
    rule->line = bws_csv_line(csv);
    rule->name = bws_strdup(*name ? name : BWS_FORMAT(unnamed, "line %zu", rule->line));
    for (int column = PER; column < (int)BWS_COUNT(columns); column++)
        if (read_cell(csv, column, rule, err))
            return bws_fail_in(err, "line %zu, %s", rule->line, columns[column].name);
    if (rule->statistic == BWS_STATISTIC_LATENCY && !*rule->access)
        rule->parsed_access.memory = BWS_AT_REMOTE;
    return check_sense(rule, err) ? bws_fail_in(err, "line %zu", rule->line) : 0;
}

/* Whether the two differ by a suffix, or by two letters at most: host, at_leest, workingset. */
static bool is_near(const char *a, const char *b)
{
    size_t x = strlen(a), y = strlen(b), same = 0;
    while (same < x && a[same] == b[same])
        same++;
    if (same >= 4 && same == BWS_MIN(x, y))
        return true;
    while (x > same && y > same && a[x - 1] == b[y - 1])
        x--, y--;
    return BWS_MAX(x, y) - same <= 2;
}

/* A column of notes is harmless, but a misspelt one would drop a part of every rule. */
static int refuse_misspelt_columns(const bws_csv *csv, bws_error *err)
{
    BWS_EACH (other, *bws_csv_other_columns(csv))
        for (size_t column = 0; column < BWS_COUNT(columns); column++)
            if (!bws_csv_has_column(csv, column) && is_near(*other, columns[column].name))
                return bws_fail(err, "line %zu: the column '%s' is unknown; is it %s?",
                                bws_csv_line(csv), *other, columns[column].name);
    return 0;
}

static int read_rules(bws_csv *csv, bws_rules *rules, bws_error *err)
{
    size_t hosts = 0;
    int more;
    while ((more = bws_csv_next(csv, err)) > 0) {
        BWS_PUSH(*rules, (bws_rule){0});
        bws_rule *rule = &rules->at[rules->count - 1];
        if (read_rule(csv, rule, err))
            return -1;
        hosts += rule->host_names.count + rule->host_patterns.count;
        if (rules->count > MAX_RULES || hosts > BWS_MAX_HOSTS)
            return bws_fail(err, "line %zu: the limit is %d rules, which name %d hosts in all",
                            rule->line, MAX_RULES, BWS_MAX_HOSTS);
    }
    return more || rules->count ? more : bws_fail(err, "it holds no rule");
}

int bws_rules_read(bws_buffer *bytes, bws_rules *rules, bws_strings *notes, bws_error *err)
{
    if (bws_decode_text(bytes, notes, err))
        return -1;
    bws_csv *csv = bws_csv_open(bytes->at, columns, BWS_COUNT(columns), err);
    int rc = !csv || refuse_misspelt_columns(csv, err) || read_rules(csv, rules, err) ? -1 : 0;
    if (!rc)
        bws_csv_note_other_columns(csv, notes);
    bws_csv_close(csv);
    return rc;
}
