/* What the judge makes of a survey, as plain data. */
#ifndef BWS_JUDGE_JUDGEMENT_H
#define BWS_JUDGE_JUDGEMENT_H

#include <math.h>

#include "judge/quantity.h"
#include "model/query.h"
#include "util/arena.h"

#define BWS_DEFAULT_TOLERANCE 0.05
#define BWS_MIN_COHORT 3 /* devices, to call one slow; and hosts, to call one ok */

typedef struct bws_cohort bws_cohort;
typedef struct bws_judged_host bws_judged_host;

/* What is known of a deciding observation that is low. */
typedef enum __attribute__((packed)) {
    BWS_NO_LOSS,
    BWS_LONE_LOSS,     /* never retested, and most probes of its memory or link do not show it */
    BWS_DOUBTFUL_LOSS, /* never retested, and too small or in too few probes to be sure of */
    BWS_PROVEN_LOSS
} bws_loss;

/* Who else may be the cause, if a network link's figure is low. */
typedef enum __attribute__((packed)) {
    BWS_NO_DOUBT,
    BWS_DOUBT_PARTNERS, /* under two of them did better with others */
    BWS_DOUBT_SWITCH,   /* none of those was on its own switch */
    BWS_DOUBT_DISTANCE, /* sound hosts are as slow in the far rounds */
    BWS_DOUBT_ERRATIC   /* some of its transfers were sound */
} bws_doubt;

/* One quantity of a host, of a device or of a part, in one run, with its attempts combined. */
typedef struct bws_observation {
    /* A source sets these. */
    const bws_judged_host *host;
    const bws_device *device;   /* or NULL */
    const bws_measurement *row; /* the probe, which a retest repeats; or NULL */
    const char *part;           /* "", or such as "cpu17", "mlx5_0:1" or a switch */
    const char *variant;        /* "", or what else its peers share. Both are pooled */
    const char *text;           /* of a quantity in text, whose value is the text's id; or NULL */
    double value;               /* the median attempt, which peers are held to. NaN if unknown */
    double kindest;             /* its best defensible value; only this can be called low */
    float allowance;            /* a loss that passes, as the way to a far partner may cost it */
    uint16_t attempts;
    bws_doubt doubt;
    bws_quantity_id quantity;
    bool decides : 1, is_link : 1;
    bool is_busy : 1, is_partly_owned : 1; /* these are neither peers nor ever slow */
    bool is_summed : 1;  /* it is an even share of what its host's ranks had together */
    bool is_no_peer : 1; /* it is judged, but others are not held to it */

    /* The comparison sets these. */
    bool is_rare : 1; /* few enough share its exact value for that to be a fault */
    bool is_weighed : 1, is_on_slow_path : 1;
    /* Like devices form a faster mode, and a retest or half of this device's probes confirm that it
     * is in the slower one. */
    bool is_in_slower_mode : 1;
    bws_loss loss;
    bws_cohort *cohort;
    const struct bws_observation *past; /* its own in the baseline, or NULL */
    double noise, host_noise;           /* the loss that chance explains, of it and of its host */
    double detectable_loss;             /* of its memory or link, in most probes; 0 if unknown */
} bws_observation;

typedef BWS_LIST(bws_observation) bws_observations;
typedef BWS_LIST(bws_observation *) bws_members;

static inline const bws_quantity *bws_quantity_of(const bws_observation *observation)
{
    return &bws_quantities[observation->quantity];
}

/* What findings and tables give as its value. */
static inline double bws_quoted_value(const bws_observation *each)
{
    return bws_is_figure(each->quantity) ? each->value : each->kindest;
}

static inline bool bws_counts_in_cohort(const bws_observation *each)
{
    return !each->is_busy && !each->is_partly_owned && !each->is_no_peer && !isnan(each->value);
}

/* Members of a cohort whose values lie together. Its statistics are of scores: see bws_score. */
typedef struct bws_mode {
    double median;
    double spread; /* the robust standard deviation, over the median */
    size_t devices, hosts;
    const bws_observation *typical; /* the middle one, or one with the usual exact value; or NULL */
    double least;                   /* where the next slower mode ends */
    double fall, spread_after_fall; /* the median's loss and the spread, if one device slowed */
    const struct bws_mode *held_to; /* itself where it is sound, or else a faster one */
    const struct bws_mode *faster;  /* one so much faster that this is unjudged; or NULL */
    const char *host_list;          /* for people; only in a split cohort that decides */
} bws_mode;

/* A member that counts in its cohort. Observations lie far apart in memory, so this repeats what
 * the statistics read. */
typedef struct {
    bws_observation *observation;
    const bws_judged_host *host;
    double score; /* of a noisy value, see bws_score; or the exact value */
} bws_peer;

typedef BWS_LIST(bws_peer) bws_peers;

/* Observations that ought to agree. */
struct bws_cohort {
    bws_peer_key key;
    bws_peers peers;    /* of a noisy quantity, those of one host come together */
    bws_members others; /* they are judged, but do not shape its statistics */
    bool decides;
    bws_mode all;
    const bws_cohort *past;    /* in the baseline, or NULL */
    double events, max_events; /* BWS_EVENTS: their sum, and the most that one member adds to it */
    /* The rest is of noisy quantities only. */
    BWS_LIST(bws_mode) modes; /* one or more, the fastest first */
    double allowance;         /* the most that a peer has */
    double par;               /* the median; where no member counts, that of those which do not */
    double spread;            /* within its modes; unknown under three devices */
    double tail_spread;       /* the least that a low tail of most hosts allows; else 0 */
    double noise;             /* the loss that chance explains; likewise */
    double detectable_loss;   /* the greater of that and the tolerance */
    double change_spread;     /* of its members' ratios to their own past */
};

/* What an observation is held against. */
typedef enum {
    BWS_AGAINST_COHORT,
    BWS_AGAINST_OWN_PAST,
    BWS_AGAINST_MODELS_PAST,
    BWS_AGAINST_PEAK
} bws_reference;

/* A reason for a verdict other than ok. */
typedef struct {
    bws_verdict_kind verdict;
    bws_reference against;
    const char *cause;           /* a stable code */
    const char *why;             /* see bws_finding_detail */
    const char *changes;         /* of its host since the baseline, beside a loss; or NULL */
    const char *device, *access; /* "" where it is not about one */
    int64_t working_set_bytes;
    const bws_observation *observation;                 /* NULL where it is about none */
    const char *quantity, *unit;                        /* of that, or "" */
    double value, expected;                             /* likewise, or NaN */
    double bandwidth_bytes_per_s, expected_bytes_per_s; /* the same, where they are bandwidths */
    double loss;     /* of a noisy value, or NaN: 0.9 is ten times worse than expected */
    bool is_symptom; /* a remote read that is slow only because a domain is */
} bws_finding;

/* A finding of an earlier run in a merged survey, which no later run measured again. */
typedef struct {
    const bws_device *device;   /* NULL where there is none */
    const bws_measurement *row; /* or NULL */
    bws_verdict_kind verdict;
    const char *cause;
} bws_old_fault;

struct bws_judged_host {
    const bws_host *row;
    const struct bws_judgement *judgement;
    bws_verdict_kind verdict;
    struct {
        const bws_device *at;
        size_t count;
    } devices;
    struct {
        const bws_measurement *at;
        size_t count;
    } measurements;
    union {
        struct {
            bws_observations figures; /* in the order of the measurements */
            bws_observations facts;   /* all its other observations */
        };
        bws_observations observations[2];
    };
    uint32_t first_fact[BWS_QUANTITY_COUNT]; /* of each quantity, from 1; 0 where it has none */
    BWS_LIST(struct bws_soak) soaks;         /* see observe/soak.h */
    BWS_LIST(bws_finding) findings;          /* worst first */
    bool has_low_fact;                       /* one with a `loss` */
    bool all_rows_ok;  /* set with its figures, which spares later looks at its measurements */
    const char *group; /* that the site declares, or "" */
    int64_t usual_memory_bytes;           /* of its configuration; 0 where unknown */
    int64_t lost_cores;                   /* how many it lacks, where that is a finding */
    const char *slow_switch;              /* why a switch above it is taken for slow, or NULL */
    const bws_observation *unjudged_link; /* one that has nothing to be compared with, or NULL */
    const bws_observation *transient;     /* one with an unconfirmed dip, or NULL */
    bws_old_fault old_fault;
    double detectable_loss; /* the smallest that would have been seen on all its devices */
    double relative_speed;  /* its worst deciding figure, over what was expected */
};

/* Two loops, so `break` does not leave it. */
#define BWS_EACH_OBSERVATION(each, host)                                                           \
    for (int each##_list = 0; each##_list < 2; each##_list++)                                      \
        BWS_EACH (each, (host)->observations[each##_list])

/* Expected, but never heard from: nothing is known against it. */
static inline bool bws_is_absent(const bws_judged_host *host)
{
    return host->row->absent > 0;
}

/* It points into the survey and the baseline, which must not change while it lives. */
typedef struct bws_judgement {
    const bws_survey *survey;
    double tolerance;
    const struct bws_host_groups *groups; /* or NULL */
    double sigmas;                        /* how many robust standard deviations make the noise */
    bool is_detailed;                     /* it has what is only shown */
    const bws_host *shown;                /* the host that also has what is unknown; or NULL */
    bool has_whole_runs;                  /* no host of its runs is left out for a later run */
    BWS_LIST(bws_judged_host) hosts;      /* in natural order */
    bws_observations stand_ins;        /* peers for the others, which are not judged themselves */
    BWS_LIST(bws_cohort *) cohorts;    /* by their keys */
    double *usual_loads;               /* see observe/load.h */
    bool has_distinct_devices;         /* some are set apart by their name */
    size_t counts[BWS_VERDICT_OK + 1]; /* hosts with each verdict */
    struct bws_judgement *past;        /* the baseline, compared but not explained; or NULL */
    bws_names *words;
    bws_arena *arenas; /* two, for its hosts' figures and facts */
} bws_judgement;

/* The first of the host's facts with that quantity and device, which may be NULL. Or NULL. */
const bws_observation *bws_find_fact(const bws_judged_host *host, bws_quantity_id quantity,
                                     const bws_device *device);

/* By its short or its full name. NULL where there is none. */
const bws_judged_host *bws_judged_host_named(const bws_judgement *judgement, const char *name);

typedef struct {
    char text[512];
} bws_sentence;

/* Text that lives as long as the judgement. */
const char *bws_words(const bws_judgement *judgement, const char *format, ...) BWS_PRINTF(2);

/* For an array of pointers into one table: the order of that table. */
static inline int bws_compare_pointers(const void *a, const void *b)
{
    return BWS_COMPARE(*(const char *const *)a, *(const char *const *)b);
}

/* For people; "-" for NULL and for an unknown value. */
bws_phrase bws_value_text(const bws_observation *observation);

/* Its size class or, where that is unknown, its working set in bytes. */
bws_phrase bws_cohort_size(const bws_peer_key *key);

#endif
