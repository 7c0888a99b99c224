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
    SLOW_LINK,       /* in the network rounds, its pairs run at half the rate */
    LINK_DROPS_DATA, /* its pairs time out, while the protocol's messages still arrive */
    FOLLOWER_CRASHES /* and tells its leader so */
} virtual_fault;

#define FIRST_ROUND 1000 /* as a `from_stage`: the first network round, and so on from there */

typedef struct {
    char name[16];
    int ranks; /* 1 or 2 */
    virtual_fault fault;
    int from_stage;
    int64_t delay_ns;

    bool is_struck;                    /* the fault has begun */
    int finished[VIRTUAL_MAX_DOMAINS]; /* results of each device, until it died or was cut off */
} virtual_host;

typedef struct {
    uint64_t seed;
    BWS_LIST(virtual_host) hosts;
    int64_t deadline_ns, sigterm_ns; /* 0 for none */
    const char *journal_folder;      /* NULL for none */
    const char *profile;             /* NULL for quick */
    int domains;                     /* of each host; 0 for VIRTUAL_DOMAINS */
    bool surveys_network;            /* which takes a program that links exchange.c */
    /* Optional, for a benchmark. */
    bws_transport (*wrap_root)(bws_transport transport);
    void (*deliver)(bws_survey *survey, bws_judgement *judgement,
                    int64_t timeout_ns); /* destroys that */

    bws_survey *survey;                        /* NULL where the root delivered none */
    size_t verdict_counts[BWS_VERDICT_OK + 1]; /* in the judgement that the root delivered */
    bool root_worked_while_sampling;
    int results_kept; /* in the survey that was saved before the network rounds */
    int64_t kept_ns;
    bws_buffer messages; /* all that the ranks said */
    int64_t ended_ns;    /* when the root, or without it the last living rank, was done */
} virtual_job;

/* Returns once every rank has ended by itself. Aborts if one never does. */
void virtual_run(virtual_job *job);
void virtual_free(virtual_job *job);

/* From 0 up to but not including `limit`. */
int64_t virtual_draw(uint64_t *seed, int64_t limit);

#endif
