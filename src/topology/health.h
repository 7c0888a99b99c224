/* What the kernel and the firmware say of a host's parts, as rows of a survey. What cannot be read
 * gives no row, or an unknown cell. A driver may block any of these reads. */
#ifndef BWS_TOPOLOGY_HEALTH_H
#define BWS_TOPOLOGY_HEALTH_H

#include "model/survey.h"

typedef struct {
    const char *root; /* goes in front of /sys */
    const char *host;
    int32_t reading; /* as in the table of ECC counts */
    bws_survey *rows;
} bws_health_query;

/* The host's total, and each DIMM that has errors. */
void bws_read_ecc_counts(const bws_health_query *query);
void bws_read_dimms(const bws_health_query *query);
void bws_read_adapters(const bws_health_query *query);
void bws_read_link_errors(const bws_health_query *query);

typedef struct {
    const char *name;      /* such as mlx5_0:1 or eno1 */
    const char *adapter;   /* its folder in /sys/class */
    const char *rdma_port; /* its own folder below that; NULL for another interface */
} bws_port_path;

typedef void bws_port_visitor(const bws_health_query *query, const bws_port_path *port);

/* Each port of an RDMA device, and each other interface that is hardware. Returns how many RDMA
 * ports there are. With no `visit` it only counts, and asks no driver. */
int32_t bws_visit_ports(const bws_health_query *query, bws_port_visitor *visit);

#endif
