/* A verdict for each host of a survey, as `bwsurvey check` gives it. */
#ifndef BWSURVEY_JUDGE_H
#define BWSURVEY_JUDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bwsurvey/api.h"
#include "bwsurvey/survey.h"

/* Threads may share a judgement. Its hosts and their text last as long as it does. */
typedef struct bws_judgement bws_judgement;
typedef struct bws_judged_host bws_judged_host;

/* Hosts whose configuration differs on purpose, from a CSV with the columns `hosts` and `group`. */
typedef struct bws_host_groups bws_host_groups;

BWS_API bws_host_groups *bws_host_groups_open(const char *path, bws_error *err);
BWS_API void bws_host_groups_close(bws_host_groups *groups); /* accepts NULL */

/* All zero is the defaults. */
typedef struct {
    const bws_survey *baseline; /* an earlier survey to compare with too, or NULL */
    bool has_tolerance;
    double tolerance; /* the loss that is never a finding, from 0 to under 1; else 0.05 */
    const bws_host_groups *groups; /* each is judged apart; or NULL */
    uint64_t reserved[15];         /* zero; room for later options */
} bws_judge_options;

/* `options` may be NULL. The survey, baseline and groups must stay open while the judgement lives.
 */
BWS_API bws_judgement *bws_judge(const bws_survey *survey, const bws_judge_options *options,
                                 bws_error *err);
BWS_API void bws_judgement_free(bws_judgement *judgement); /* accepts NULL */

/* Whether the baseline had anything that a deciding probe could be compared with. */
BWS_API bool bws_judgement_used_baseline(const bws_judgement *judgement);

/* Hosts are in natural order: cn2 before cn10. NULL where there is no such host. */
BWS_API size_t bws_judgement_host_count(const bws_judgement *judgement);
BWS_API const bws_judged_host *bws_judgement_host(const bws_judgement *judgement, size_t index);
BWS_API const bws_judged_host *bws_judgement_find_host(const bws_judgement *judgement,
                                                       const char *name);

BWS_API const char *bws_judged_host_name(const bws_judged_host *host);
/* A word of docs/verdicts.md, such as "ok", "unjudged" or "slow". */
BWS_API const char *bws_judged_host_verdict(const bws_judged_host *host);
/* Whether the verdict is "ok" or, unless `strict`, "unjudged". */
BWS_API bool bws_judged_host_is_sound(const bws_judged_host *host, bool strict);
/* Its worst deciding figure over what was expected, and the least loss that would have been seen
 * on all its devices. NaN where unknown. */
BWS_API double bws_judged_host_relative_speed(const bws_judged_host *host);
BWS_API double bws_judged_host_detectable_loss(const bws_judged_host *host);

/* A reason for a verdict other than "ok". Unknown is NaN for a real number and -1 for a count. */
typedef struct {
    const char *verdict, *cause; /* the stable codes of docs/verdicts.md */
    const char *device, *access; /* "" where it is not about one */
    int64_t working_set_bytes;
    double bandwidth_bytes_per_s, expected_bytes_per_s; /* where it is about a bandwidth */
    char detail[512];                                   /* a sentence for people */
    const char *quantity, *unit; /* such as "network_latency" and "ns"; "" where it is about none */
    double value, expected;      /* in that unit */
    uint64_t reserved[4];        /* zero; room for later fields */
} bws_finding_info;

/* Findings come worst first, so the first gives the host its verdict. */
BWS_API size_t bws_judged_host_finding_count(const bws_judged_host *host);
BWS_API int bws_judged_host_finding(const bws_judged_host *host, size_t index,
                                    bws_finding_info *info, bws_error *err);

#endif
