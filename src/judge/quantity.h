/* What the judge knows of each thing that it observes. quantity_table.h has the rows. */
#ifndef BWS_JUDGE_QUANTITY_H
#define BWS_JUDGE_QUANTITY_H

#include "model/rows.h"
#include "util/text.h"

typedef enum __attribute__((packed)) {
#define QUANTITY(id, ...) BWS_Q_##id,
#include "judge/quantity_table.h"
#undef QUANTITY
    BWS_QUANTITY_COUNT
} bws_quantity_id;

typedef enum {
    BWS_IN_TEXT,
    BWS_IN_COUNT,
    BWS_IN_FLAG,
    BWS_IN_MASK,
    BWS_IN_SHARE,
    BWS_IN_PERCENT,
    BWS_IN_BYTES,
    BWS_IN_BANDWIDTH,
    BWS_IN_NETWORK_BANDWIDTH,
    BWS_IN_PORT_RATE,
    BWS_IN_NS,
    BWS_IN_MHZ,
    BWS_IN_MTS,
    BWS_IN_WATTS,
    BWS_IN_CELSIUS
} bws_unit;

/* What a low value leads to. */
typedef enum {
    BWS_SHOWN,    /* nothing: it is observed only for a host's page */
    BWS_EXPLAINS, /* causes read it */
    BWS_NOTED,    /* a note */
    BWS_DECIDES   /* a retest where it has a probe, and then a finding */
} bws_quantity_role;

/* What is expected of a value. All but the first are exact: they make no allowance for noise. */
typedef enum {
    BWS_NOISY,         /* the peers' median, less their noise. Values must be positive */
    BWS_MEDIAN,        /* the peers' median */
    BWS_MAJORITY,      /* the value that over half of the peers have, if there is one */
    BWS_COMMONEST,     /* the commonest value */
    BWS_CONFIGURATION, /* the same, but a value that many share is another configuration */
    BWS_EVENTS         /* a count of rare events: the others' mean, and what chance adds to it */
} bws_scale;

typedef enum {
    BWS_HIGHER_IS_BETTER,
    BWS_LOWER_IS_BETTER,
    BWS_SAME_IS_BETTER,
    BWS_NONE_IS_BETTER /* no value is ever low */
} bws_direction;

/* What peers share, besides the site's group, the class of their device and their `variant`. */
enum {
    BWS_BY_PROBE = 1 << 0, /* the access, size, threads and kernel, and the host's memory size */
    BWS_BY_NAME = 1 << 1,  /* the name of the part, or else of the device */
    BWS_BY_CPU_MODEL = 1 << 2,
    BWS_BY_GPU_COUNT = 1 << 3,
    /* A host with another number of GPUs has another board, whose slots and firmware may differ. */
    BWS_BY_BOARD = BWS_BY_CPU_MODEL | BWS_BY_GPU_COUNT,
    BWS_BY_SLOT = BWS_BY_BOARD | BWS_BY_NAME
};

/* What a value is held to in a baseline. */
enum {
    BWS_OWN_PAST = 1 << 0,   /* its own value, or its peers' where it was low then */
    BWS_PEERS_PAST = 1 << 1, /* its peers' value, where the first does not apply */
    BWS_ANY_PAST = BWS_OWN_PAST | BWS_PEERS_PAST
};

typedef struct {
    const char *name; /* public and stable */
    const char *words;
    bws_unit unit;
    bws_quantity_role role;
    bws_scale scale;
    bws_direction better;
    unsigned peers, past;
    double min_loss;  /* a loss up to this passes; for a noisy value, the tolerance too */
    double sure_loss; /* a noisy value that loses less needs a second attempt to be a finding */
    double min_loss_in_vm; /* what passes in a virtual machine, whose neighbours add to a latency */
    double min_errors;     /* a count of errors from which it is a note, or a finding */
    double slack;          /* exact values within this share of each other are the same */
    bool may_split;        /* its cohort may fall into a faster and a slower mode */
    bool ignores_noise;    /* its peers only set the median, since retests rule out chance */
    bool is_share;         /* no more than 1 is ever expected */
    bool needs_no_peers;   /* with nothing to compare with, 1 is expected */
    /* The finding for a low value. With no `cause`, a row of explain/causes.c must read it. */
    struct {
        bws_verdict_kind verdict;
        const char *cause, *words;
    } low;
} bws_quantity;

extern const bws_quantity bws_quantities[BWS_QUANTITY_COUNT];

/* A figure is the bandwidth of one probe on one device. */
static inline bool bws_is_figure(bws_quantity_id quantity)
{
    return quantity <= BWS_Q_NETWORK_BANDWIDTH;
}

/* As files and JSON have them. A count, a share and text have the unit "". */
const char *bws_unit_name(bws_unit unit);
const char *bws_direction_name(bws_direction better);

/* For people; "-" where it is unknown. */
bws_phrase bws_amount_text(bws_unit unit, double number);

#endif
