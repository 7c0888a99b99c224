/* An open RDMA port, and its reliable connection of one round. */
#ifndef BWS_RDMA_PORT_H
#define BWS_RDMA_PORT_H

#include "probe/port.h"
#include "rdma/library.h"

#define BWS_PORT_WORDS (BWS_PORT_BUFFER_BYTES / sizeof(uint64_t))
#define BWS_PORT_NOTES 2 /* that each end receives in a round: one for each direction */

/* All that the adapter reads or writes. */
typedef struct {
    uint64_t outgoing[BWS_PORT_WORDS], incoming[BWS_PORT_WORDS];
    bws_transfer note_out, notes_in[BWS_PORT_NOTES];
} bws_port_memory;

typedef struct {
    bws_verbs verbs;
    struct ibv_context *context;
    uint8_t number, gid_index;
    uint16_t pkey_index;
    bws_port_memory *memory;
    struct ibv_mr *region;
    struct ibv_comp_channel *channel;
    struct ibv_cq *completions;
    struct ibv_qp *queue_pairs[BWS_PORT_ROUNDS]; /* NULL once its round is past */
    bws_port_address address;
} bws_port;

void *bws_port_open(const char *name, bws_heartbeat *heartbeat, bws_port_state *state);

/* Ends the connections of earlier rounds. Returns this round's, ready to send and with its notes
 * awaited, or NULL. */
struct ibv_qp *bws_port_connect(bws_port *port, const bws_port_order *order);

/* Drops the work that is still queued, so that it does not load the link any longer. */
void bws_port_break_off(const bws_port *port, struct ibv_qp *connection);

#endif
