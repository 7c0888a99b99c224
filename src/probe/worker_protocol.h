/* What a rank and its workers say to each other. Both ends are one binary on one host, so the
 * payloads are plain structs. */
#ifndef BWS_PROBE_WORKER_PROTOCOL_H
#define BWS_PROBE_WORKER_PROTOCOL_H

#include "probe/port.h"

#define BWS_MAX_WORKERS 4096
#define BWS_DISCOVERY_WORKER (BWS_MAX_WORKERS - 1) /* the others go by their device's index */
#define BWS_FIRST_PORT_WORKER (BWS_DISCOVERY_WORKER - BWS_MAX_PORTS)

enum {
    BWS_COMMAND_DISCOVER, /* answered by GPUS, after which the worker ends */
    BWS_COMMAND_OPEN,     /* bws_target; not answered */
    BWS_COMMAND_PREPARE,  /* bws_task; answered by READY, or by a RESULT that is not ok */
    BWS_COMMAND_START,    /* bws_start; answered by DONE where it is to contend, and by RESULT */
    BWS_COMMAND_STOP,     /* ends the contending, or a soak */
    BWS_COMMAND_CLOSE,    /* answered by GONE */
    BWS_COMMAND_LEND,     /* another device's bws_task; answered by LENT */
    BWS_COMMAND_BORROW,   /* bws_loan, for the next task; not answered */
    BWS_EVENT_GPUS,       /* bws_gpu[] */
    BWS_EVENT_READY,
    BWS_EVENT_DONE,
    BWS_EVENT_RESULT,      /* bws_outcome, then its bws_sample[] and bws_thread_timing[] */
    BWS_EVENT_GONE,        /* bws_outcome: ok where it was closed, else how it ended */
    BWS_EVENT_INTERVAL,    /* bws_interval: each of a soak's, before its RESULT */
    BWS_EVENT_LENT,        /* bws_loan */
    BWS_COMMAND_OPEN_PORT, /* bws_phrase, the kernel's name for it; answered by PORT */
    BWS_COMMAND_EXCHANGE,  /* bws_port_order; answered by PAIR */
    BWS_EVENT_PORT,        /* bws_port_state */
    BWS_EVENT_PAIR,        /* bws_pair_result */
};

typedef struct {
    int64_t instant_ns;
    bool contend; /* other devices of the host run in this slot */
} bws_start;

typedef struct {
    int32_t type, subject; /* the subject is a worker or a step, as the type has it */
    int from;              /* the sending rank, where it came over MPI */
    size_t bytes;
    void *data; /* the receiver frees it */
} bws_message;

/* Precedes each payload on a worker's socket. */
typedef struct {
    uint32_t type, bytes;
} bws_frame;

int bws_send_frame(int socket, int type, const void *data, size_t bytes);

/* The life of a worker process: follows commands until its socket closes. */
void bws_worker_main(const bws_platform *platform, int socket, bws_heartbeat *heartbeat);

#endif
