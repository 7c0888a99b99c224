/* A contract's rules, as a spreadsheet keeps them. docs/acceptance.md describes the file. */
#ifndef BWS_ACCEPT_RULES_H
#define BWS_ACCEPT_RULES_H

#include "bwsurvey/access.h"
#include "model/rows.h"
#include "util/csv.h"

typedef enum { BWS_PER_DEVICE, BWS_PER_HOST, BWS_PER_CLUSTER } bws_rule_per;

typedef enum {
    BWS_STATISTIC_MEDIAN,
    BWS_STATISTIC_MEAN,
    BWS_STATISTIC_BEST,
    BWS_STATISTIC_WORST,
    BWS_STATISTIC_SPREAD,
    BWS_STATISTIC_COUNT,
    BWS_STATISTIC_LATENCY,
    BWS_STATISTIC_MEMORY
} bws_statistic;

extern const char *const bws_rule_per_names[3], *const bws_statistic_names[8];

/* What a limit is a share of, where that differs from figure to figure. */
typedef enum { BWS_ABSOLUTE, BWS_OF_PEAK, BWS_OF_BASELINE, BWS_OF_START } bws_limit_base;

extern const char *const bws_limit_base_names[4];

typedef struct {
    bool is_given, is_in_bits;
    bws_limit_base base;
    double value;          /* bytes a second, bytes, ns, a fraction or a count */
    char unit[16];         /* as it was written */
    double unit_size;      /* what one of that unit is in the terms of `value` */
    double bid_share, bid; /* of "90% of 210 GB/s"; otherwise 0 */
} bws_limit;

typedef struct {
    char *name;
    size_t line;
    bws_rule_per per;
    bws_statistic statistic;
    bws_limit at_least, at_most;
    char access[BWS_ACCESS_LABEL_SIZE]; /* "" in a count, a size or the network's latency */
    bws_access parsed_access;
    /* What narrows the rule. Empty, or 0, is no narrowing. */
    bws_strings devices, memory_kinds, host_patterns;
    bws_strings host_names; /* in natural order */
    int64_t working_set_bytes;
    char size_class[32];
    int32_t min_samples;
    int64_t min_soak_ns;
} bws_rule;

typedef BWS_LIST(bws_rule) bws_rules;

/* Decodes `bytes` in place. Free `rules` whether it succeeds or not. */
int bws_rules_read(bws_buffer *bytes, bws_rules *rules, bws_strings *notes, bws_error *err);
void bws_rules_free(bws_rules *rules);
/* One cell of that file. `text` is what bws_csv_quantity gave for the column, and is cut up.
 * `limit` is one of the rule's two. */
int bws_read_limit(bws_csv *csv, size_t column, char *text, bws_rule *rule, bws_limit *limit,
                   bws_error *err);

bool bws_rule_covers_host(const bws_rule *rule, const char *host);
bool bws_rule_names_ports(const bws_rule *rule);
bool bws_rule_covers_device(const bws_rule *rule, const bws_device *device);
/* Whether it would cover some device of that kind. */
bool bws_rule_covers_kind(const bws_rule *rule, bws_device_kind kind);
/* Attempt 1, with the rule's access and size. */
bool bws_rule_covers_measurement(const bws_rule *rule, const bws_measurement *row);
/* Whether the output of STREAM or BabelStream has a figure for its access. */
bool bws_rule_takes_benchmarks(const bws_rule *rule);

/* The option of `run` that its access takes, where no profile has that; else NULL. */
const char *bws_flag_for_rule(const bws_rule *rule);

/* Whether its figures come from bandwidths. */
bool bws_rule_is_about_rates(const bws_rule *rule);
bool bws_rule_is_about_network(const bws_rule *rule);
/* A bandwidth with no working_set, which no cache's figure meets. */
bool bws_rule_is_about_memory(const bws_rule *rule);
bool bws_rule_has_limit(const bws_rule *rule, bws_limit_base base);
bool bws_rule_may_need_samples(const bws_rule *rule);

#endif
