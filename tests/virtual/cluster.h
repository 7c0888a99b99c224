/* A whole job in one process. Every rank runs the product's own protocol as a coroutine, on a
 * virtual clock, a virtual network and scripted devices, so minutes of timeouts take milliseconds
 * and a seed always gives the same run. */
#ifndef BWS_TESTS_VIRTUAL_CLUSTER_H
#define BWS_TESTS_VIRTUAL_CLUSTER_H

#include "cluster/session.h"

#define VIRTUAL_DOMAINS 2
#define VIRTUAL_MAX_DOMAINS 8

/* Those from DIES on begin when the host starts its stage `from_stage`. */
typedef enum {
    HEALTHY,
    SLOW_NETWORK, /* each of its messages takes up to `delay_ns` */
    SLOW_DEVICE,  /* numa1 runs at 70% */
    NEVER_STARTS,
    DIES_PLANNING,
    DIES,
    FOLLOWER_DIES,
    LOSES_OUTGOING, /* nothing more arrives from it */
    LOSES_INCOMING, /* nothing more arrives at it */
    PAUSES,         /* for `delay_ns` */
    WORKER_HANGS,   /* of numa1 */
    WORKER_CRASHES,
    FAULTS,
    SLOW_LINK,        /* in the network rounds, its pairs run at half the rate */
    LINK_DROPS_DATA,  /* its pairs time out, while the protocol's messages still arrive */
    FOLLOWER_CRASHES, /* and tells its leader so */
    SLOW_JOURNAL      /* each write in the network rounds takes `delay_ns` */
} virtual_fault;

#define FIRST_ROUND 1000 /* as a `from_stage`: the first network round, and so on from there */

typedef struct {
    char name[16];
    int ranks; /* 1 or 2 */
    virtual_fault fault;
    int from_stage;
    int64_t delay_ns;
    int leaf; /* its switch */

    bool is_struck;                    /* the fault has begun */
    int finished[VIRTUAL_MAX_DOMAINS]; /* results of each device, until it died or was cut off */
    bws_buffer journal;                /* where journals.c is linked */
    int64_t last_result_ns;
    int64_t last_led_ns; /* when its leader last ran */
} virtual_host;

/* What befalls the job at a set time, whatever stage it is in. */
typedef enum {
    SIGNAL,     /* the rank gets SIGTERM */
    CRASH,      /* it gets SIGABRT, and can still say so */
    ABORT,      /* it ends; the launcher sends the others SIGTERM, and SIGKILL `for_ns` later */
    RANK_PAUSE, /* for `for_ns` */
    HOST_PAUSE, /* likewise, with the other ranks of its host */
    UPLINK_CUT, /* of its host's switch */
    LINK_CUT,   /* of its host */
    HOST_DEATH,
    MISHAPS
} virtual_mishap_kind;

typedef struct {
    virtual_mishap_kind kind;
    int rank;
    int64_t at_ns, for_ns;
} virtual_mishap;

/* A rank's exchange that succeeded. */
typedef struct {
    const virtual_host *host, *peer_host;
    int round, device;
    int64_t at_ns;
} virtual_pair;

typedef struct {
    uint64_t seed;
    BWS_LIST(virtual_host) hosts;
    int64_t deadline_ns, sigterm_ns; /* 0 for none */
    const char *journal_folder;      /* NULL for none */
    const char *profile;             /* NULL for quick */
    int domains;                     /* of each host; 0 for VIRTUAL_DOMAINS */
    bool surveys_network;            /* which takes a program that links exchange.c */
    int64_t soak_ns;                 /* 0 for none */
    bool chooses_ramp;
    BWS_LIST(virtual_mishap) mishaps;
    bool aborts_stuck_senders; /* a rank ends 8 s after a send that is lost, as under UCX */
    /* Optional, for a benchmark. */
    bws_transport (*wrap_root)(bws_transport transport);
    void (*deliver)(bws_survey *survey, bws_judgement *judgement,
                    int64_t timeout_ns); /* destroys that */

    bws_survey *survey;                        /* NULL where the root delivered none */
    size_t verdict_counts[BWS_VERDICT_OK + 1]; /* in the judgement that the root delivered */
    bool root_worked_while_sampling;
    BWS_LIST(virtual_pair) pairs;
    int64_t rounds_began_ns;
    bws_buffer messages; /* all that the ranks said */
    int64_t ended_ns;    /* when the root, or without it the last living rank, was done */
} virtual_job;

/* Returns once every rank has ended by itself. Aborts if one never does. */
void virtual_run(virtual_job *job);
void virtual_free(virtual_job *job);

/* In journals.c: the root's survey, if any, merged with the journals that are left. NULL where
 * there is neither. */
bws_survey *virtual_merge(const virtual_job *job);

/* From 0 up to but not including `limit`. */
int64_t virtual_draw(uint64_t *seed, int64_t limit);

#endif
