/* libibverbs, which is loaded at run time so that the program also starts where it is absent. */
#ifndef BWS_RDMA_LIBRARY_H
#define BWS_RDMA_LIBRARY_H

#include <infiniband/verbs.h>

/* The calls that post work and poll for it are inline in the header, and need no symbol. */
#define BWS_VERBS_CALLS(X)                                                                         \
    X(get_device_list, ibv_get_device_list)                                                        \
    X(free_device_list, ibv_free_device_list)                                                      \
    X(open_device, ibv_open_device)                                                                \
    X(query_port, ibv_query_port)                                                                  \
    X(query_gid, _ibv_query_gid_ex)                                                                \
    X(query_pkey, ibv_query_pkey)                                                                  \
    X(alloc_pd, ibv_alloc_pd)                                                                      \
    X(reg_mr, ibv_reg_mr_iova2)                                                                    \
    X(create_comp_channel, ibv_create_comp_channel)                                                \
    X(create_cq, ibv_create_cq)                                                                    \
    X(get_cq_event, ibv_get_cq_event)                                                              \
    X(ack_cq_events, ibv_ack_cq_events)                                                            \
    X(create_qp, ibv_create_qp)                                                                    \
    X(modify_qp, ibv_modify_qp)                                                                    \
    X(destroy_qp, ibv_destroy_qp)

typedef struct {
#define BWS_VERBS_FIELD(field, symbol) __typeof__ (&(symbol))(field);
    BWS_VERBS_CALLS(BWS_VERBS_FIELD)
} bws_verbs;

/* Returns NULL, or why it cannot be loaded. */
const char *bws_load_verbs(bws_verbs *verbs);

#endif
